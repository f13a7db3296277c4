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

    let (wait, failure) = (wait(&parts), verdict::failure(&parts, &output));
    let (ends, writes) = (ends(&parts), verdict::writes(options, &output));
    // The outcome may not be `Send`. So it outlives its turn of the loop only if the next attempt can be
    // refused, and it would then be the result.
    let attempts = if parts.can_refuse() {
        let rejected = rejected(&parts);
        code!({
            let mut __held = __retry::None;
            loop {
                #wait
                if __call.is_refused() {
                    break match __held { __retry::Some(__last) => __last, __retry::None => #rejected };
                }
                __held = __retry::None;
                #run let __failure = #failure; #ends
                __held = __call.keep(__outcome, #config);
            }
        })
    } else {
        code!(loop { #wait #run let __failure = #failure; #ends })
    };
    let finish = finish(&parts, &output, attempts);
    let start = parts.retrier.as_ref().map_or(code!(__retry::Call::start), |it| code!(#it.start));
    let async_io = questions::async_io(options, function);
    let mut block =
        code!(#cancel_start let mut __call = #start(#writes, #config); #async_io #before #finish);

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

/// Waits until the call begins the next attempt, or refuses it.
fn wait(parts: &Parts) -> TokenStream {
    let (config, sleep) = (&parts.config, parts.sleep());
    let stored = parts.retrier.as_ref().map(|retrier| code!(#retrier.budget()));
    let budget = stored.unwrap_or_else(|| option(parts.budget.as_ref()));
    let pause = match &parts.cancel {
        token if !parts.function.site.is_async => {
            let token = option(token.as_ref());
            code!(__call.block(#budget, #token, #sleep))
        }
        Some(cancel) => code!(#cancel.during(__call.pause(#budget, #sleep)).await),
        None => code!(__call.pause(#budget, #sleep).await),
    };
    code!(while __call.must_wait(#config) { #pause; })
}

fn option(value: Option<&TokenStream>) -> TokenStream {
    value.map_or_else(
        || code!(__retry::None),
        |value| code_at!(value.span()=> __retry::Some(#value)),
    )
}

/// The outcome of a call whose first attempt is refused.
fn rejected(parts: &Parts) -> TokenStream {
    match (parts.options.gate(), &parts.retrier) {
        (Some(Given { name, .. }), _) => {
            code_at!(name.span()=> __retry::Err(__retry::FromRejected::rejected()))
        }
        (None, Some(retrier)) => code!(__retry::Err(#retrier.rejected())),
        (None, None) => code!(__retry::never()),
    }
}

/// Counts the attempt and runs the hook. It leaves the loop unless a retry follows.
fn ends(parts: &Parts) -> TokenStream {
    let (config, outcome, hook) =
        (&parts.config, code!(__retry::Outcome::view(&__outcome)), on_retry(parts));
    let decide = match (&parts.retrier, &parts.backoff) {
        (Some(retrier), _) => code!(#retrier.decide(&mut __call, __failure, #outcome, #config)),
        (_, Some(backoff)) => {
            code_at!(backoff.span()=> __call.decide_with(__failure, #config, #outcome.err(), #backoff))
        }
        _ if hook.is_some() => code!(__call.decide(__failure, #config)),
        _ => return code!(if __call.ends(__failure, #config) { break __outcome }),
    };
    let (mutable, hook) = hook
        .map(|hook| (code!(mut), code!(if let __retry::Some(__offer) = &mut __decided { #hook })))
        .unzip();
    code! {
        let #mutable __decided = #decide;
        #hook
        if __call.ends_with(__decided, #config) { break __outcome }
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
        _ => code_at!(hook.span()=> __retry::on_retry(__offer, #outcome, #hook);),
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
