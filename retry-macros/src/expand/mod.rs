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
mod condition;
mod parts;
mod policy;
mod questions;
mod rename;
mod value;
mod verdict;

use crate::function::{Function, Output, Wrapper};
use crate::options::{Given, Options};
use crate::syntax::expressions;
use attempt::Attempt;
use parts::Parts;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use rename::rename_self;
use syn::Expr;
use syn::spanned::Spanned;

pub fn retrying(options: &Options, function: &Function) -> TokenStream {
    let output = Output::of(function, options);
    let parts = Parts::new(options, function);
    let Attempt { once, receiver, before, run } = Attempt::new(&parts, &output);
    let Parts { krate, constants, config, cancel_start, once: values, .. } = &parts;

    let (verdict, decide, sleep) =
        (verdict::verdict(&parts, &output), decide(&parts), sleep(&parts));
    let turn = if options.cancel.is_some() {
        code!(#run let (__delay, __wait) = { let __verdict = #verdict; #decide }; #sleep)
    } else {
        // The outcome may hold a lock or not be `Send`, so its scope ends before the sleep.
        code!(let (__delay, __wait) = { #run let __verdict = #verdict; #decide }; #sleep)
    };
    let finish = finish(&parts, &output, code!(loop { #turn }));
    let mut block =
        code!(let mut __call = __retry::Call::new(#config); #cancel_start #before #finish);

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

/// Gives the delay and the wait, or leaves the loop.
fn decide(parts: &Parts) -> TokenStream {
    let config = &parts.config;
    let cancelled = match &parts.cancel {
        None => code!(false),
        Some(cancel) if parts.function.site.is_async => code!(#cancel.has_ended()),
        Some(cancel) => code!(#cancel.is_cancelled()),
    };
    let purse = parts.budget.clone().unwrap_or_else(|| code!(()));
    let failed = match &parts.backoff {
        None if parts.on_retry.is_none() => {
            let paid =
                code!(__call.failed_and_confirm(__ended, &__verdict, #cancelled, #config, #purse));
            return code!(let __retry::Some(__paid) = #paid else { break __outcome }; __paid);
        }
        None => code!(__call.failed(__ended, &__verdict, #cancelled, #config)),
        Some(backoff) => {
            let error = code!(__retry::Outcome::view(&__outcome).err());
            code_at!(backoff.span()=> __call.failed_with(__ended, &__verdict, #cancelled, #config, #error, #backoff))
        }
    };
    let (mutable, hook) = on_retry(parts)
        .map(|hook| (code!(mut), code!(let __bounds = __call.bounds(#config); #hook)))
        .unzip();
    code! {
        let __retry::Some(#mutable __offer) = #failed else { break __outcome };
        #hook
        let __retry::Some(__paid) = __call.confirm(__offer, #config, #purse) else { break __outcome };
        __paid
    }
}

fn on_retry(parts: &Parts) -> Option<TokenStream> {
    let (hook, Given { value, .. }) =
        parts.on_retry.as_ref().zip(parts.options.on_retry.as_ref())?;
    let event = code!(__offer.event(__retry::Outcome::view(&__outcome)));
    Some(match value {
        // It is written out and not called, since a call would keep the future from being `Send`.
        Expr::Closure(closure) if expressions::is_async(closure) => {
            let (parameter, body) = (closure.inputs.first(), &closure.body);
            let future =
                if closure.asyncness.is_some() { code!(async { #body }) } else { code!(#body) };
            code_at!(body.span()=> { let #parameter = #event; let (): () = __bounds.run_async(#future).await; })
        }
        _ => code_at!(hook.span()=> __retry::on_retry(__bounds, #event, #hook);),
    })
}

fn sleep(parts: &Parts) -> TokenStream {
    let (sleep, is_async) = (parts.sleep(&code!(__delay)), parts.function.site.is_async);
    let Some(cancel) = &parts.cancel else {
        let wait = is_async.then(|| code!(.await));
        return code!(#sleep #wait; __wait.done(););
    };
    let cancelled = match (is_async, &parts.own_sleep) {
        (true, _) => code!(#cancel.during(#sleep).await),
        (false, Some(_)) => code!({ #sleep; #cancel.is_cancelled() }),
        (false, None) => {
            let wait = parts.real(&code!(sleep: sleep_unless_cancelled));
            code!({ #wait(#cancel, __delay); #cancel.is_cancelled() })
        }
    };
    let config = &parts.config;
    code! {
        let __cancelled = #cancelled;
        if __cancelled {
            __call.withdraw(__wait, __retry::Reason::Cancelled, #config);
            break __outcome;
        }
        __wait.done();
    }
}

fn finish(parts: &Parts, output: &Output, mut attempts: TokenStream) -> TokenStream {
    if let Some(Given { name, .. }) = &parts.options.breaker {
        let config = &parts.config;
        let rejected = code_at!(name.span()=> __retry::Err(__retry::FromRejected::rejected()));
        attempts = code!(if __call.admit(#config) { #attempts } else { #rejected });
    }
    let result = match &parts.or_else {
        Some(hook) => {
            let (config, call) = (
                &parts.config,
                code_at!(hook.span()=> __call.or_else(__outcome, __idempotent, #hook)),
            );
            code!(let __idempotent = (#config).idempotent; #call)
        }
        None if output.reports => code!(__call.report(__outcome)),
        None => return attempts.into_token_stream(),
    };
    code!(let __outcome = #attempts; #result)
}
