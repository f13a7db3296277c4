//! Writes the loop around the body. `docs/design.md` shows the result.

/// `quote!` for our own code, whose errors are reported at a span.
macro_rules! code_at {
    ($span:expr=> $($tokens:tt)*) => {
        quote::quote_spanned!(crate::tokens::at($span)=> $($tokens)*)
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
mod policy;
mod rename;
mod setup;
mod value;

use crate::function::{Function, Output, Wrapper};
use crate::options::{Given, Number, Options};
use crate::tokens::name_of;
use attempt::Attempt;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use rename::rename_self;
use setup::{Setup, optional};
use syn::spanned::Spanned;

pub fn retrying(options: &Options, function: &Function) -> TokenStream {
    let output = Output::of(function, options);
    let setup = Setup::new(options, function);
    let attempt = Attempt::new(&setup, &output);

    let (start, before, run) = (start(&setup), &attempt.before, &attempt.run);
    let (verdict, step, sleep) = (condition::verdict(&setup, &output), step(&setup), sleep(&setup));
    let turn = if options.cancel.is_some() {
        code!(#run let __verdict = #verdict; let __delay = #step; #sleep)
    } else {
        // The outcome may hold a lock or not be `Send`, so its scope ends before the sleep.
        code!(let __delay = { #run let __verdict = #verdict; #step }; #sleep)
    };
    let finish = finish(&setup, &output, code!(loop { #turn }));
    let mut block = code!(#start #before #finish);

    let mut once = setup.once.clone();
    if function.site.wrapper == Wrapper::AsyncTrait {
        (once, block) = (rename_self(once), rename_self(block));
    } else if let Some(receiver) = &attempt.receiver {
        block = [receiver.clone(), rename_self(block)].into_iter().collect();
    }
    let (krate, constants) = (&setup.krate, &setup.policy.constants);
    let statements = function.site.rebuild(once, block);
    function.with_body(&code!(use #krate::__private as __retry; #constants #statements))
}

/// The function without retries, so that a mistake is one error and the body is still checked.
pub fn with_error(error: syn::Error, options: &Options, function: &Function) -> TokenStream {
    let mut errors = error.into_iter().map(syn::Error::into_compile_error);
    let (first, block, output) =
        (errors.next(), &function.site.block, Output::of(function, options));
    // A name bound to an error has a type that causes no further errors.
    let names = options.per_call.iter().map(|(name, _)| name).chain(&options.bind_attempt);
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

fn start(setup: &Setup) -> TokenStream {
    let options = setup.options;
    let Options { policy, backoff, when, when_ok, cancel, on_retry, clock, .. } = options;
    let timeless = [policy, backoff, when, when_ok, cancel, on_retry, clock]
        .iter()
        .all(|given| given.is_none())
        && options.deadline_s.is_none()
        && options.timeout_s.is_none()
        && options.bind_attempt.is_none();
    let (policy, clock, cancel) = (&setup.policy.reference, &setup.clock, &setup.cancel_start);
    if timeless
        && !matches!(options.jitter, Some(Given { value: Number::Word("decorrelated"), .. }))
    {
        code!(let mut __call = __retry::Tally::NEW;)
    } else {
        code!(let mut __call = __retry::Call::start(#policy, #clock); #cancel)
    }
}

/// Gives the delay, or leaves the loop.
fn step(setup: &Setup) -> TokenStream {
    let for_step = setup.for_step();
    let hook = setup.on_retry.as_ref().map(|hook| {
        let for_recheck = setup.after_step();
        let call = code_at!(hook.span()=> __retry::on_retry(__call.event(__retry::Outcome::view(&__outcome), __delay), #hook););
        code!(#call let __retry::Some(__delay) = __call.after_hook(&__verdict, __delay, #for_recheck) else { break __outcome };)
    });
    code!({
        let __retry::Some(__delay) = __call.failed(&__verdict, #for_step) else { break __outcome };
        #hook
        __retry::time_to_sleep(__delay)
    })
}

fn sleep(setup: &Setup) -> TokenStream {
    let sleep = setup.sleep(&code!(__delay));
    let wait = |sleep: &TokenStream| match &setup.budget {
        Some(budget) => code!(__retry::unless_dropped(#sleep, || __retry::refund(#budget)).await),
        None => code!(#sleep.await),
    };
    let Some(cancel) = &setup.cancel else {
        let sleep = if setup.function.site.is_async { wait(&sleep) } else { sleep };
        return code!(#sleep;);
    };
    let cancelled = match (setup.function.site.is_async, &setup.own_sleep) {
        (true, _) => wait(&code!(__retry::cancelled_during(#cancel, #sleep))),
        (false, Some(_)) => code!({ #sleep; #cancel.is_cancelled() }),
        (false, None) => {
            let wait = setup.real("sleep_unless_cancelled", "sleep");
            code!({ #wait(#cancel, __delay); #cancel.is_cancelled() })
        }
    };
    let (name, budget) = (name_of(&setup.function.sig.ident), optional(setup.budget.as_ref()));
    code!(let __cancelled = #cancelled; if __cancelled { __call.cancelled(#name, #budget); break __outcome; })
}

fn finish(setup: &Setup, output: &Output, attempts: TokenStream) -> TokenStream {
    let report = code!(__call.report(__outcome));
    let result = match &setup.or_else {
        Some(hook) => code_at!(hook.span()=> __retry::or_else(#report, #hook)),
        None if output.reports => report,
        None => return attempts.into_token_stream(),
    };
    code!(let __outcome = #attempts; #result)
}
