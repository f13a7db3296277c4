//! The stages that the sync loop, the async loop and the tower layer share.

use super::Retrier;
use super::parts::{AsyncHook, Clock, Decides, HookFuture, Hooks, Parts, Rng};
use crate::call::Call;
use crate::call::config::{Config, Site};
use crate::call::retry::Retry;
use crate::condition::Condition;
use crate::limit::{Limits, Shared};
use crate::{Reason, Verdict, platform};

impl<E, T: ?Sized, P: Decides<E, T>> Retrier<E, T, P> {
    /// The retrier's options, with `real` as the clock unless it has its own.
    pub(crate) fn config<'a>(&'a self, site: &'a Site, real: platform::Clock<'a>) -> Config<'a> {
        Config {
            name: self.settings.name,
            policy: &self.settings.policy,
            idempotent: self.settings.idempotent,
            inherit: self.settings.inherit,
            timeout: self.settings.timeout,
            shared: self.hooks.limits(),
            rng: self.env.own_rng(),
            ..Config::new(site, self.env.own_clock().map_or(real, platform::Clock::Own))
        }
    }

    /// Starts a call.
    pub(crate) fn start(&self, config: &Config<'_>) -> Call {
        let mut call = Call::start(self.when.judges_writes(), config);
        if self.settings.is_once {
            call.make_last(Reason::AttemptsExhausted);
        }
        call
    }

    /// The verdict on a failure, or `None` for a success.
    pub(crate) fn judge(&self, call: &Call, outcome: Result<&T, &E>) -> Option<Verdict> {
        match outcome {
            Ok(value) => self.hooks.when_ok(value, &call.context()).filter(Verdict::is_failure),
            Err(error) => Some(self.when.check(error, &call.context())),
        }
    }

    /// [`Call::decide`] with the retrier's backoff. If that offers a retry, it runs the sync hooks.
    pub(crate) fn decide(
        &self,
        call: &mut Call,
        failure: Option<Verdict>,
        outcome: Result<&T, &E>,
        config: &Config<'_>,
    ) -> Option<Retry> {
        let mut retry = match self.hooks.backoff() {
            None => call.decide(failure, config),
            Some(backoff) => {
                call.decide_with(failure, config, outcome.err(), |it| backoff.delay(it))
            }
        }?;
        let event = retry.event(outcome);
        retry.run_hooks(|| self.hooks.on_retry(event));
        Some(retry)
    }

    /// Starts the async hook, if there is one and a `retry` is offered. Its future gives the `outcome` back.
    #[allow(clippy::type_complexity, reason = "either way it gives back what it took")]
    pub(super) fn start_async_hook<O>(
        &self,
        retry: Option<Retry>,
        outcome: O,
        see: impl FnOnce(&O) -> Result<&T, &E>,
    ) -> Result<(Retry, <P::Env as HookFuture>::Future<O>), (Option<Retry>, O)>
    where
        P::Env: AsyncHook<T, E>,
    {
        let Some(retry) = retry else { return Err((None, outcome)) };
        match self.env.start(outcome, |it| retry.event(see(it))) {
            Ok(hook) => Ok((retry, hook)),
            Err(outcome) => Err((Some(retry), outcome)),
        }
    }

    /// What makes the error of a cut attempt.
    pub(crate) fn timed_out(&self) -> fn() -> E {
        self.settings.timed_out.unwrap_or(|| unreachable!("only a timeout cuts an attempt"))
    }

    pub(crate) fn rejected(&self) -> E {
        (self.settings.refusal.expect("it is set along with a breaker or a pacer").rejected)()
    }
}

impl<E, T: ?Sized, P: Parts<Hooks: Hooks<E, T>>> Limits for Retrier<E, T, P> {
    fn limits(&self) -> Shared<'_> {
        self.hooks.limits()
    }
}
