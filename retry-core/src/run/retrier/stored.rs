//! What the attribute's `retrier` option asks of a [`Retrier`].
#![allow(
    missing_docs,
    clippy::missing_errors_doc,
    clippy::missing_panics_doc,
    clippy::must_use_candidate
)]

use super::Retrier;
use super::parts::{Clock, Env, Hooks, Rng, Sees};
use crate::call::Call;
use crate::call::config::{Config, Idempotent};
use crate::call::retry::Retry;
use crate::condition::Condition;
use crate::{Budget, Verdict, platform};

/// A retrier that a function names. Making one lets an `&Arc` or a `&LazyLock` coerce.
pub struct Stored<'a, E, T: ?Sized, W, H>(pub &'a Retrier<E, T, (W, H, Env)>);

impl<'a, E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>> Stored<'a, E, T, W, H>
where
    for<'b> Env: Clock + Rng,
{
    /// The retrier's options, under those that the function has of its `own`.
    pub fn config(self, own: &Config<'a>) -> Config<'a> {
        let stored = self.0.config(own.site, own.clock);
        Config {
            name: own.name.or(stored.name),
            policy: stored.policy,
            idempotent: if own.idempotent == Idempotent::Unstated {
                stored.idempotent
            } else {
                own.idempotent
            },
            inherit: own.inherit && stored.inherit,
            timeout: stored.timeout,
            shared: own.shared.or(stored.shared),
            ..*own
        }
    }

    /// Starts the call, and refuses the options that this function cannot honour.
    #[track_caller]
    pub fn start(self, writes: bool, config: &Config<'_>) -> Call {
        assert!(
            config.timeout.is_none() || matches!(config.clock, platform::Clock::Async),
            "a timeout cannot interrupt a sync function: make it `async`, or give it a retrier with no timeout"
        );
        assert!(
            !self.0.hooks.limits().has_hedge(),
            "only the attribute can check that a body may run twice at once: take the hedge out of the retrier, and write `hedge = ..` on the function"
        );
        Call::start(writes || self.0.when.judges_writes(), config)
    }

    pub fn judge<U>(self, call: &Call, outcome: Result<&U, &E>) -> Option<Verdict>
    where
        T: Sees<U>,
    {
        self.0.judge(call, outcome.map(T::see))
    }

    pub fn decide<U>(
        self,
        call: &mut Call,
        failure: Option<Verdict>,
        outcome: Result<&U, &E>,
        config: &Config<'_>,
    ) -> Option<Retry>
    where
        T: Sees<U>,
    {
        self.0.decide(call, failure, outcome.map(T::see), config)
    }

    pub fn budget(self) -> Option<&'a Budget> {
        self.0.hooks.limits().budget
    }

    pub fn timed_out(self) -> fn() -> E {
        self.0.timed_out()
    }

    pub fn rejected(self) -> E {
        self.0.rejected()
    }
}
