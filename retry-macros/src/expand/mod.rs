//! Writes the loop around the body. `docs/design.md` shows the result.

/// `quote!` for our own code, whose errors are reported at a span.
macro_rules! code_at {
    ($span:expr=> $($tokens:tt)*) => {
        quote::quote_spanned!(crate::syntax::tokens::at($span)=> $($tokens)*)
    };
}

/// `quote!` for our own code, whose locals are hidden from the user's.
macro_rules! code {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}

mod attempt;
mod begin;
mod condition;
mod parts;
mod policy;
mod questions;
mod rename;
mod steps;
mod value;
mod verdict;

use crate::function::{Function, Output, Wrapper};
use crate::options::{Given, Options};
use crate::syntax::expressions;
use attempt::Attempt;
use parts::Parts;
use proc_macro2::TokenStream;
use quote::quote;
use rename::rename_self;
use syn::Expr;
use syn::spanned::Spanned;

pub fn retrying(options: &Options, function: &Function) -> TokenStream {
    let output = Output::of(function, options);
    let parts = Parts::new(options, function);
    let Attempt { once, receiver, before, run } = Attempt::new(&parts, &output);
    let Parts { krate, constants, config, cancel_start, once: values, .. } = &parts;

    let (admit, verdict) = (admit(&parts), verdict::verdict(&parts, &output));
    let (decide, writes) = (decide(&parts), verdict::writes(options, &output));
    // The outcome may hold a lock or not be `Send`. So it outlives its turn of the loop only if the
    // next attempt can be refused, and it would then be the result.
    let hold = match (&parts.retrier, &parts.cancel) {
        (Some(retrier), None) => code!(__held = #retrier.can_refuse().then_some(__outcome);),
        _ => code!(__held = __retry::Some(__outcome);),
    };
    let (declare_held, hold) =
        parts.can_refuse().then(|| (code!(let mut __held = __retry::None;), hold)).unzip();
    let attempts = code!('__call: loop { #admit #run let __verdict = #verdict; #decide #hold });
    let finish = finish(&parts, &output, attempts);
    let start = match &parts.retrier {
        Some(retrier) => code!(#retrier.start(&mut __call, #writes, #config);),
        None => code!(__call.start(#writes, #config);),
    };
    let async_io = questions::async_io(options, function);
    let mut block = code!(let mut __call = __retry::Call::NEW; #start #async_io #cancel_start #before #declare_held #finish);

    let questions = questions::refusals(options, function, &output);
    let mut once = code!(#values #questions #once);
    if function.site.wrapper == Wrapper::AsyncTrait {
        (once, block) = (rename_self(once), rename_self(block));
    } else if let Some(receiver) = receiver {
        block = [receiver, rename_self(block)].into_iter().collect();
    }
    let statements = function.site.rebuild(once, block);
    function.with_body(&code!(use #krate::__private as __retry; #constants #statements))
}

/// The function without retries, so that a mistake is one error and the body is still checked.
pub fn with_error(error: syn::Error, options: &Options, function: &Function) -> TokenStream {
    let mut errors = error.into_iter().map(syn::Error::into_compile_error);
    let (first, block, output) =
        (errors.next(), &function.site.block, Output::of(function, options));
    // A name bound to an error has a type that causes no further errors.
    let names = options.per_call.iter().map(|value| &value.name).chain(&options.bind_attempt);
    let (ty, keyword) = (&output.attempt, function.site.is_async.then(|| quote!(async)));
    let body = if output.reports {
        code! {
            let _ = #keyword || {
                if let ::core::option::Option::Some(__never) = ::core::option::Option::None::<#ty> {
                    return __never;
                }
                (#block)
            };
            loop {}
        }
    } else {
        code!((#block))
    };
    let block = code!(#(#errors)* let (#(#names,)*) = #first; #body);
    function.with_body(&function.site.rebuild(TokenStream::new(), block))
}

/// Waits until the call admits the next attempt, or leaves the loop.
fn admit(parts: &Parts) -> TokenStream {
    let (config, cancelled, sleep) =
        (&parts.config, parts.cancelled(), parts.sleep(&code!(__delay)));
    let awaited = |future| match &parts.cancel {
        Some(cancel) => code!(#cancel.during(#future).await),
        None => code!(#future.await),
    };
    let (sleep, queue) = if parts.function.site.is_async {
        let timer = parts.timer();
        (
            awaited(sleep),
            awaited(code!(__retry::timed(__retry::Some(__longest), #timer, __call.turn()))),
        )
    } else {
        (sleep, code!(__call.block_for_turn(__longest, (#config).cancel)))
    };
    let may_queue = parts.options.pacer.is_some() || parts.retrier.is_some();
    let queue = may_queue.then(|| code!(__retry::Admission::Queue(__longest) => { #queue; }));
    let limits =
        parts.retrier.as_ref().or(parts.budget.as_ref()).cloned().unwrap_or_else(|| code!(()));
    let rejected = match parts.options.gate() {
        Some(Given { name, .. }) => {
            code_at!(name.span()=> __retry::Err(__retry::FromRejected::rejected()))
        }
        None => parts
            .retrier
            .as_ref()
            .map_or_else(|| code!(__retry::never()), |it| code!(__retry::Err(#it.rejected()))),
    };
    let (refused, release) = if parts.can_refuse() {
        let last =
            code!(match __held { __retry::Some(__last) => __last, __retry::None => #rejected });
        (code!(break '__call #last), code!(__held = __retry::None;))
    } else {
        (rejected, TokenStream::new())
    };
    code! {
        {
            let __wait = __call.wait(#limits);
            loop {
                let __admission = __call.admit(#cancelled, #config);
                match __admission {
                    __retry::Admission::Go => break,
                    __retry::Admission::Wait(__delay) => { #sleep; }
                    #queue
                    _ => #refused,
                }
            }
            __wait.done();
        }
        #release
    }
}

/// Tells the call of the failure and runs the hook. It leaves the loop unless a retry follows.
fn decide(parts: &Parts) -> TokenStream {
    let (config, cancelled) = (&parts.config, parts.cancelled());
    let failed = match (&parts.retrier, &parts.backoff) {
        (Some(retrier), _) => {
            code!(#retrier.failed(&mut __call, (&__running, &__verdict), __retry::Outcome::view(&__outcome), #cancelled, #config))
        }
        (_, None) => code!(__call.failed(&__running, &__verdict, #cancelled, #config)),
        (_, Some(backoff)) => {
            let error = code!(__retry::Outcome::view(&__outcome).err());
            code_at!(backoff.span()=> __call.failed_with(&__running, &__verdict, #cancelled, #config, #error, #backoff))
        }
    };
    let (mutable, hook) = on_retry(parts).map(|hook| (code!(mut), hook)).unzip();
    code! {
        let __retry::Some(#mutable __offer) = #failed else { break __outcome };
        #hook
        if !__call.confirm(__offer, #config) { break __outcome }
    }
}

fn on_retry(parts: &Parts) -> Option<TokenStream> {
    let (hook, Given { value, .. }) =
        parts.on_retry.as_ref().zip(parts.options.on_retry.as_ref())?;
    let outcome = code!(__retry::Outcome::view(&__outcome));
    Some(match value {
        // It is written out and not called, since a call would keep the future from being `Send`.
        Expr::Closure(closure) if expressions::is_async(closure) => {
            let (parameter, body) = (closure.inputs.first(), &closure.body);
            let future =
                if closure.asyncness.is_some() { code!(async { #body }) } else { code!(#body) };
            let event = code!(__offer.event(#outcome));
            code_at!(body.span()=> { let #parameter = #event; let (): () = __offer.run_hook_async(#future).await; })
        }
        _ => code_at!(hook.span()=> __retry::on_retry(&mut __offer, #outcome, #hook);),
    })
}

/// Turns the last outcome, which `attempts` gives, into the function's result.
fn finish(parts: &Parts, output: &Output, attempts: TokenStream) -> TokenStream {
    let result = match &parts.or_else {
        Some(hook) => {
            let config = &parts.config;
            let call = code_at!(hook.span()=> __call.or_else(__outcome, __stated, #hook));
            code!(let __stated = __retry::stated(#config); #call)
        }
        None if output.reports => code!(__call.report(__outcome)),
        None => return attempts,
    };
    code!(let __outcome = #attempts; #result)
}
