//! The stages that the sync loop, the async loop and the tower layer share.

use super::Retrier;
use super::parts::{Clock, Hooks, Rng, Sees};
use crate::call::Call;
use crate::call::config::{Config, Site};
use crate::call::nesting::{Ended, Shown};
use crate::call::running::Running;
use crate::call::wait::{Purse, Retry};
use crate::condition::Condition;
use crate::{Budget, Verdict, platform};
use core::ops::ControlFlow::{self, Break, Continue};

/// An attempt after which the call may go on.
pub(crate) struct Failed<U, E> {
    pub outcome: Result<U, E>,
    /// It is `None` for an answer that a test has thrown away.
    pub judged: Option<(Ended, Verdict)>,
}

impl<E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>, V: Clock + Rng> Retrier<E, T, W, H, V> {
    #[inline(always)]
    pub(crate) fn config<'a>(&'a self, site: Site, real: platform::Clock<'a>) -> Config<'a> {
        let (budget, breaker) = self.hooks.limits();
        Config {
            site,
            name: self.settings.name,
            policy: &self.settings.policy,
            idempotent: self.settings.idempotent,
            inherit: self.settings.inherit,
            timeout: self.settings.timeout,
            budget,
            breaker,
            clock: self.env.own_clock().map_or(real, platform::Clock::Own),
            rng: self.env.own_rng(),
        }
    }

    /// The [`config`](Self::config), unless none of its options needs any work before an attempt.
    #[inline(always)]
    pub(crate) fn extras<'a>(
        &'a self,
        site: Site,
        real: platform::Clock<'a>,
    ) -> Option<Config<'a>> {
        if self.settings.has_extras { Some(self.config(site, real)) } else { None }
    }

    /// Ends an attempt, whose outcome is `None` if its timeout cut it. A success ends the call.
    #[inline(always)]
    pub(crate) fn conclude<'a, U>(
        &self,
        running: Running<'_, impl Shown>,
        outcome: Option<Result<U, E>>,
        config: impl FnOnce() -> Config<'a>,
    ) -> ControlFlow<U, Failed<U, E>>
    where
        T: Sees<U>,
    {
        // Each arm ends the attempt itself, so that a success does not pass the tests for a failure.
        match outcome {
            Some(Ok(value)) => running.end_and(
                #[inline(always)]
                |call, ended| {
                    let when_ok = || self.hooks.when_ok(T::see(&value), &call.context(&ended));
                    let judged = match T::JUDGES.then(when_ok).flatten().filter(Verdict::is_failure)
                    {
                        Some(verdict) => Some((ended, verdict)),
                        None if call.succeeded(ended, &config()) => return Break(value),
                        None => None,
                    };
                    Continue(Failed { outcome: Ok(value), judged })
                },
            ),
            failure => running.end_and(|call, mut ended| {
                let outcome = ended.or_cut(failure, || self.timed_out());
                let when = |error| self.when.check(error, &call.context(&ended));
                let verdict = outcome.as_ref().err().map(when);
                Continue(Failed { outcome, judged: Some(ended).zip(verdict) })
            }),
        }
    }

    /// Tells the call of a failure. If it offers a retry, runs the hooks.
    #[cold]
    pub(crate) fn failed(
        &self,
        call: &mut Call,
        (ended, verdict): (Ended, Verdict),
        outcome: Result<&T, &E>,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Option<Retry> {
        let mut retry = match self.hooks.backoff() {
            None => call.failed(ended, &verdict, cancelled, config),
            Some(backoff) => {
                call.failed_with(ended, &verdict, cancelled, config, outcome.err(), |it| {
                    backoff.delay(it)
                })
            }
        }?;
        call.bounds(config).run(|| self.hooks.on_retry(&mut || retry.event(outcome)));
        Some(retry)
    }

    fn timed_out(&self) -> E {
        self.settings.timed_out.expect("it is set along with the timeout")()
    }

    pub(crate) fn rejected(&self) -> E {
        self.settings.rejected.expect("it is set along with the breaker")()
    }
}

impl<E, T: ?Sized, W, H: Hooks<E, T>, V> Purse for &Retrier<E, T, W, H, V> {
    fn budget(&self) -> Option<&Budget> {
        self.hooks.limits().0
    }
}
