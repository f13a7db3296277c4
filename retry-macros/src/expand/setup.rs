//! Each option as an expression that the loop can use.

use super::condition::Condition;
use super::policy::Policy;
use super::value::Values;
use crate::expressions::{is_global, place_root};
use crate::function::Function;
use crate::options::Options;
use crate::tokens::name_of;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;
use syn::spanned::Spanned;

pub struct Setup<'a> {
    pub options: &'a Options,
    pub function: &'a Function,
    pub krate: TokenStream,
    /// The statements that run once per call.
    pub once: TokenStream,
    pub policy: Policy,
    pub when: Option<Condition>,
    pub when_ok: Option<Condition>,
    pub budget: Option<TokenStream>,
    /// A `&CancelToken` or a pinned future, after `cancel_start` has run.
    pub cancel: Option<TokenStream>,
    pub cancel_start: TokenStream,
    pub on_retry: Option<TokenStream>,
    pub or_else: Option<TokenStream>,
    pub own_sleep: Option<TokenStream>,
    pub clock: TokenStream,
    rng: TokenStream,
    backoff: Option<TokenStream>,
    idempotent: TokenStream,
}

impl<'a> Setup<'a> {
    pub fn new(options: &'a Options, function: &'a Function) -> Self {
        let krate =
            options.krate.as_ref().map_or_else(|| quote!(::retry_core), ToTokens::to_token_stream);
        let per_call = options.per_call.iter().map(|(name, value)| code!(let #name = #value;));
        let mut values = Values { options, function, once: per_call.collect() };
        let mut source = |given, option, function| match values.callable(given) {
            Some(own) => code_at!(own.span()=> __retry::source(#own)),
            None => real(&krate, function, option),
        };
        let clock = source(
            options.clock.as_ref(),
            "clock",
            if function.site.is_async { "clock_async" } else { "clock" },
        );
        let rng = source(options.rng.as_ref(), "rng", "random");
        let (cancel, cancel_start) = cancel(&mut values, function.site.is_async).unzip();
        Self {
            policy: Policy::new(&mut values, function),
            when: Condition::new(&mut values, options.when.as_ref()),
            when_ok: Condition::new(&mut values, options.when_ok.as_ref()),
            budget: budget(&mut values),
            on_retry: values.callable(options.on_retry.as_ref()),
            or_else: values.callable(options.or_else.as_ref()),
            own_sleep: values.callable(options.sleep.as_ref()),
            backoff: backoff(&mut values),
            idempotent: match options.idempotent.as_ref().map(|given| &given.value) {
                None => code!(true),
                Some(literal @ Expr::Lit(_)) => literal.to_token_stream(),
                Some(value) => values.once("idempotent", &value.to_token_stream()),
            },
            cancel_start: cancel_start.unwrap_or_default(),
            once: values.once,
            options,
            function,
            krate,
            cancel,
            clock,
            rng,
        }
    }

    /// The core's `&Setup`, for the step.
    pub fn for_step(&self) -> TokenStream {
        let cancelled = match &self.cancel {
            None => code!(false),
            Some(cancel) if self.function.site.is_async => code!(__retry::has_ended(#cancel)),
            Some(cancel) => code!(#cancel.is_cancelled()),
        };
        self.literal(self.backoff.as_ref(), &cancelled)
    }

    /// The core's `&Setup`, for the check after `on_retry`. It must not poll `cancel` again.
    pub fn after_step(&self) -> TokenStream {
        self.literal(None, &code!(false))
    }

    /// With constant options this is a constant too, and costs the function no code.
    fn literal(&self, backoff: Option<&TokenStream>, cancelled: &TokenStream) -> TokenStream {
        let (backoff, budget) = (optional(backoff), optional(self.budget.as_ref()));
        let Self { clock, rng, idempotent, policy: Policy { reference, timeout, .. }, .. } = self;
        let timeout = timeout.clone().unwrap_or_else(|| code!(__retry::Duration::ZERO));
        let name = name_of(&self.function.sig.ident);
        code!(&__retry::Setup {
            function: #name, cancelled: #cancelled, policy: #reference, backoff: #backoff, budget: #budget,
            idempotent: #idempotent, timeout: #timeout, clock: &#clock, rng: &#rng,
        })
    }

    /// Sleeps, or in an async function gives the future that does.
    pub fn sleep(&self, delay: &TokenStream) -> TokenStream {
        match (&self.own_sleep, self.function.site.is_async) {
            (Some(own), true) => {
                code_at!(own.span()=> __retry::Awaitable::awaitable(__retry::own_sleep_async(#delay, #own)))
            }
            (Some(own), false) => {
                code_at!(own.span()=> __retry::own_sleep(#delay, #own))
            }
            (None, is_async) => {
                let sleep = self.real(if is_async { "sleep_async" } else { "sleep" }, "sleep");
                code!(#sleep(#delay))
            }
        }
    }

    pub fn real(&self, function: &str, option: &str) -> TokenStream {
        real(&self.krate, function, option)
    }
}

pub fn optional(value: Option<&TokenStream>) -> TokenStream {
    value.map_or_else(
        || code!(__retry::None),
        |value| code_at!(value.span()=> __retry::Some(#value)),
    )
}

/// A function of the platform, or where there is none, an error that asks for `option`.
fn real(krate: &TokenStream, function: &str, option: &str) -> TokenStream {
    let [function, option] = [function, option].map(|name| Ident::new(name, Span::mixed_site()));
    code!(#krate::__private::real!(#function for #option))
}

fn backoff(values: &mut Values) -> Option<TokenStream> {
    let value = &values.options.backoff.as_ref()?.value;
    let error = code!(__retry::Outcome::view(&__outcome).err());
    Some(if let Expr::Closure(_) = value {
        code_at!(value.span()=> &__retry::backoff_closure(#error, #value))
    } else {
        let strategy = values.borrowed("backoff", value);
        code_at!(value.span()=> &__retry::backoff(#error, #strategy))
    })
}

fn budget(values: &mut Values) -> Option<TokenStream> {
    let value = &values.options.budget.as_ref()?.value;
    let span = value.span();
    if place_root(value).is_none() {
        let name = values.once("budget", &code_at!(span=> __retry::shared_budget((#value,)).0));
        return Some(code_at!(span=> &#name));
    }
    let budget = values.borrowed("budget", value);
    if is_global(value) {
        values.once.extend(code_at!(span=> __retry::static_budget(#budget);));
    }
    Some(budget)
}

/// The expression for `cancel`, and the statement that must come before it.
fn cancel(values: &mut Values, is_async: bool) -> Option<(TokenStream, TokenStream)> {
    let value = &values.options.cancel.as_ref()?.value;
    let span = value.span();
    Some(match value {
        _ if !is_async => {
            let token = values.borrowed("cancel", value);
            (code_at!(span=> __retry::token(#token)), TokenStream::new())
        }
        // A token's future has no state of its own. Made where it is used, it can borrow from `self`.
        Expr::MethodCall(call)
            if call.method == "cancelled"
                && call.args.is_empty()
                && place_root(&call.receiver).is_some() =>
        {
            (code_at!(span=> ::core::pin::pin!(#value)), TokenStream::new())
        }
        _ => {
            let future =
                values.once("cancel", &code_at!(span=> __retry::Awaitable::awaitable(#value)));
            (code!(__cancel.as_mut()), code!(let mut __cancel = ::core::pin::pin!(#future);))
        }
    })
}
