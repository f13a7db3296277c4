//! One call: every decision and all the accounting, with no I/O.

pub(crate) mod attempt;
pub(crate) mod config;
mod decide;
pub(crate) mod disposable;
pub(crate) mod event;
pub(crate) mod futures;
pub(crate) mod nesting;
pub(crate) mod running;
mod telemetry;
#[cfg(feature = "test-util")]
pub mod test_util;
pub(crate) mod wait;

#[cfg(any(
    feature = "sqlx",
    all(feature = "reqwest", not(all(target_family = "wasm", target_os = "unknown")))
))]
pub(crate) use nesting::Step;

use crate::classify::verdict::Provider;
use crate::platform::{Clock, Moment};
use crate::policy::backoff::{BoundBackoff, Failure};
use crate::policy::delay::{Nanos, whole_nanos};
use crate::{Attempt, Breaker, Context, GiveUp, Reason, RetryError, Verdict};
use config::{Config, Idempotent, Name};
use core::time::Duration;
use nesting::{Bound, Bounds, Ended, Held, Limit};
use wait::{Purse, Retry, Wait};

/// The state of one call.
///
/// A front end only runs attempts and sleeps. The attribute asks in this order:
///
/// 1. [`new`](Self::new), then [`admit`](Self::admit), which may refuse the first attempt.
/// 2. [`begin`](running::begin), then [`run`](Self::run) or [`run_async`](Self::run_async).
/// 3. [`succeeded`](Self::succeeded), or else [`failed`](Self::failed), which may offer a retry.
/// 4. The `on_retry` hook, then [`confirm`](Self::confirm), which gives the wait.
/// 5. After the sleep, [`Wait::done`] and step 2 again, or else [`withdraw`](Self::withdraw).
///
/// Wherever it says stop, [`report`](Self::report) tells why. A `Retrier` takes the same steps, the
/// first two through `idle`, `start` and `enter`.
pub struct Call {
    give_ups: Held,
    /// When the call began, if it has a deadline.
    start: Option<Moment>,
    slept: Nanos,
    previous_delay: Nanos,
    failures: u32,
    reason: Reason,
    in_doubt: bool,
    #[cfg(feature = "test-util")]
    lost_an_answer: bool,
}

#[allow(clippy::missing_errors_doc, reason = "results only pass through")]
impl Call {
    /// A call that starts now. It reads the clock only if there is a deadline.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[must_use]
    pub fn new(config: &Config<'_>) -> Self {
        Self::started_at(Self::read_clock(config))
    }

    /// [`new`](Self::new) for options that are known only at run time. If they have a deadline or a
    /// breaker, [`start`](Self::start) must follow.
    #[inline(always)]
    pub(crate) fn idle() -> Self {
        Self::started_at(None)
    }

    /// Starts an idle call, and tells whether it is [admitted](Self::admit).
    #[inline(always)]
    pub(crate) fn start(&mut self, config: &Config<'_>) -> bool {
        self.start = Self::read_clock(config);
        self.admit(config)
    }

    #[inline(always)]
    fn read_clock(config: &Config<'_>) -> Option<Moment> {
        config.policy.deadline.map(|_| config.clock.now())
    }

    #[inline(always)]
    fn started_at(start: Option<Moment>) -> Self {
        Self {
            give_ups: Held::NONE,
            start,
            slept: 0,
            previous_delay: 0,
            failures: 0,
            reason: Reason::NotRetryable,
            in_doubt: false,
            #[cfg(feature = "test-util")]
            lost_an_answer: false,
        }
    }

    /// Whether the breaker lets the first attempt start.
    #[inline(always)]
    pub fn admit(&mut self, config: &Config<'_>) -> bool {
        let admitted = decide::breaker_admits(config);
        if !admitted {
            config.breaker.inspect(|breaker| nesting::claim(*breaker));
            self.stop(Reason::BreakerOpen, config.name());
        }
        admitted
    }

    /// The [`Attempt`] for the next body, and the part of its scope that hears of its progress.
    #[inline]
    #[must_use]
    pub fn bind(&self, config: &Config<'_>) -> (Bound, Attempt) {
        let remaining = self.time_left(config).into_iter().chain(nesting::time_left(config));
        let bound = Bound::fresh();
        let attempt = Attempt {
            number: self.failures.saturating_add(1),
            remaining: remaining.map(Option::unwrap_or_default).min(),
            #[cfg(feature = "std")]
            id: bound.id,
        };
        (bound, attempt)
    }

    /// After how long to cut the next attempt: at its timeout, or at the deadline if that is sooner.
    #[inline(always)]
    #[must_use]
    pub fn timeout(&self, config: &Config<'_>) -> Option<Duration> {
        let timeout = config.timeout?;
        Some(self.time_left(config).map_or(timeout, |left| timeout.min(left.unwrap_or_default())))
    }

    /// Whether another attempt could follow the next one, so that its arguments need a spare.
    ///
    /// A body that `is_bound` can report progress, which makes any attempt the first again.
    #[inline]
    #[must_use]
    pub fn may_retry(&self, is_bound: bool, config: &Config<'_>) -> bool {
        is_bound || config.policy.allows_retry(self.failures.saturating_add(1))
    }

    /// What conditions are told about the attempt that just ended.
    #[inline]
    #[must_use]
    pub fn context(&self, ended: &Ended) -> Context {
        let (retries, previous_delay) =
            if ended.made_progress() { (0, 0) } else { (self.failures, self.previous_delay) };
        Context { retries, previous_delay, slept: self.slept }
    }

    /// Counts a success, and tells whether the call ends. Only `lose_answers` makes it go on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn succeeded(&mut self, ended: Ended, config: &Config<'_>) -> bool {
        #[cfg(feature = "test-util")]
        if !self.lost_an_answer && test_util::loses_answers() && self.may_lose(&ended, config) {
            self.lost_an_answer = true;
            self.count_failure(ended, &Verdict::retry(), config);
            return false;
        }
        // An inner call that shares the budget or the breaker has counted the request already.
        if let Some(budget) = config.budget {
            nesting::claim(budget);
            if !ended.budget_was_claimed() {
                budget.earn();
            }
        }
        if let Some(breaker) = config.breaker {
            nesting::claim(breaker);
            if !breaker.is_at_rest() && !ended.breaker_was_told() {
                tell(breaker, true, config.name());
            }
        }
        if self.failures > 0 {
            telemetry::recovered(config.name(), self.failures.saturating_add(1), self.in_doubt);
        }
        ended.succeeded(config.site, config.idempotent);
        true
    }

    #[cfg(feature = "test-util")]
    fn may_lose(&self, ended: &Ended, config: &Config<'_>) -> bool {
        self.may_retry(false, config) && !ended.forbids_repeat(&Verdict::retry(), config.idempotent)
    }

    /// Counts a failure, and offers a retry unless the call must stop.
    #[cold]
    pub fn failed(
        &mut self,
        ended: Ended,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Option<Retry> {
        self.decide(ended, verdict, cancelled, None, config)
    }

    /// [`failed`](Self::failed), with a backoff in place of the policy's.
    pub fn failed_with<E, D: Into<Option<Duration>>>(
        &mut self,
        ended: Ended,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
        error: Option<&E>,
        mut backoff: impl FnMut(&Failure<'_, E>) -> D,
    ) -> Option<Retry> {
        let backoff = &mut |inputs| backoff(&Failure { inputs, error }).into();
        self.decide(ended, verdict, cancelled, Some(backoff), config)
    }

    #[cold]
    fn decide(
        &mut self,
        ended: Ended,
        verdict: &Verdict,
        cancelled: bool,
        backoff: Option<BoundBackoff<'_>>,
        config: &Config<'_>,
    ) -> Option<Retry> {
        if let Some(breaker) = config.breaker {
            nesting::claim(breaker);
            match verdict.provider {
                Provider::NotAsked if !ended.was_cut() => breaker.give_back(),
                _ if ended.breaker_was_told() => {}
                provider => {
                    let failed = provider == Provider::Failed || verdict.is_retryable();
                    tell(breaker, !(failed || ended.was_cut()), config.name());
                }
            }
        }
        let failure = decide::Failed {
            verdict,
            context: self.context(&ended),
            repeatable: !ended.forbids_repeat(verdict, config.idempotent),
            cancelled,
        };
        self.count_failure(ended, verdict, config);
        decide::retry(&failure, backoff, || self.room(config), config)
            .inspect_err(|&reason| self.give_up(reason, config))
            .ok()
    }

    /// The call's deadline, for the calls that a hook makes. A hook is not part of any attempt.
    #[must_use]
    pub fn bounds(&self, config: &Config<'_>) -> Bounds {
        let own = self.start.zip(config.policy.deadline()).filter(|_| config.clock.is_real());
        let limit = own.map(|(start, length)| Limit::new(start, length));
        Bounds { limit, is_async: matches!(config.clock, Clock::Async) }
    }

    /// Pays for `retry` and gives its wait, unless the budget or the time ran out during the hook.
    ///
    /// `purse` leads to the budget in `config`, for as long as the wait lasts.
    pub fn confirm<P: Purse>(
        &mut self,
        retry: Retry,
        config: &Config<'_>,
        purse: P,
    ) -> Option<(Duration, Wait<P>)> {
        self.pay(retry, config).map(|delay| (delay, Wait::new(purse)))
    }

    /// [`failed`](Self::failed) and then [`confirm`](Self::confirm), for a call with no hook
    /// between them. As one call, they add less code to each function.
    #[inline]
    pub fn failed_and_confirm<P: Purse>(
        &mut self,
        ended: Ended,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
        purse: P,
    ) -> Option<(Duration, Wait<P>)> {
        #[cold]
        fn both(
            call: &mut Call,
            ended: Ended,
            verdict: &Verdict,
            cancelled: bool,
            config: &Config<'_>,
        ) -> Option<Duration> {
            call.failed(ended, verdict, cancelled, config).and_then(|retry| call.pay(retry, config))
        }
        both(self, ended, verdict, cancelled, config).map(|delay| (delay, Wait::new(purse)))
    }

    #[cold]
    fn pay(&mut self, retry: Retry, config: &Config<'_>) -> Option<Duration> {
        let delay = decide::pay(&retry, || self.room(config), config)
            .inspect_err(|&reason| self.give_up(reason, config))
            .ok()?;
        telemetry::retry(config.name(), self.failures, delay, &retry.verdict);
        self.previous_delay = whole_nanos(delay);
        self.slept = self.slept.saturating_add(self.previous_delay);
        #[cfg(feature = "test-util")]
        if test_util::skips(delay) {
            nesting::skip(delay, self.start.as_mut());
            return Some(Duration::ZERO);
        }
        Some(delay)
    }

    /// Stops the call during its wait, and gives the retry back to the budget.
    pub fn withdraw<P: Purse>(&mut self, wait: Wait<P>, reason: Reason, config: &Config<'_>) {
        drop(wait);
        self.give_up(reason, config);
    }

    /// Gives a call that has stopped to its `or_else`. If that makes it a success after all, the
    /// calls around it take it as one.
    #[inline]
    pub fn or_else<T, E, F>(
        &self,
        outcome: Result<T, E>,
        idempotent: Idempotent,
        hook: impl FnOnce(RetryError<E>) -> Result<T, F>,
    ) -> Result<T, F> {
        self.report(outcome)
            .or_else(|error| hook(error).inspect(|_| nesting::took_effect(idempotent)))
    }

    /// Adds to the last error why retrying stopped.
    #[inline]
    pub fn report<T, E>(&self, outcome: Result<T, E>) -> Result<T, RetryError<E>> {
        outcome.map_err(|last| {
            let give_up = GiveUp { reason: self.reason, in_doubt: self.in_doubt };
            RetryError { last, attempts: self.failures, give_up }
        })
    }

    /// The longest wait after which a retry may still start, or `None` if it is too late already.
    pub(crate) fn room(&self, config: &Config<'_>) -> Option<Duration> {
        // Reserving no more than half of the deadline keeps a long timeout from ending all retries.
        let reserved = config.timeout.min(config.policy.deadline().map(|deadline| deadline / 2));
        let own =
            self.time_left(config).map(|left| left?.checked_sub(reserved.unwrap_or_default()));
        own.into_iter().chain(nesting::time_left(config)).min().unwrap_or(Some(Duration::MAX))
    }

    /// If the call has a deadline: the time until then, unless it has passed.
    #[inline(always)]
    #[allow(clippy::option_option, reason = "no deadline and a past one differ")]
    fn time_left(&self, config: &Config<'_>) -> Option<Option<Duration>> {
        let (length, start) = config.policy.deadline().zip(self.start)?;
        let is_first = self.failures == 0;
        Some(if is_first {
            Some(length)
        } else {
            Limit::new(start, length).left(config.clock.now())
        })
    }

    fn count_failure(&mut self, ended: Ended, verdict: &Verdict, config: &Config<'_>) {
        let context = self.context(&ended);
        self.failures = context.retries.saturating_add(1);
        self.previous_delay = context.previous_delay;
        self.in_doubt |= ended.failed(verdict, config.site, &mut self.give_ups);
    }

    #[cold]
    fn give_up(&mut self, reason: Reason, config: &Config<'_>) {
        if reason != Reason::NotRetryable {
            nesting::gave_up(config);
        }
        self.stop(reason, config.name());
    }

    #[cold]
    fn stop(&mut self, reason: Reason, name: Name) {
        self.reason = reason;
        // A refusal says nothing of the same request in an earlier attempt of a call further out.
        self.in_doubt |= nesting::may_repeat_an_effect();
        telemetry::give_up(name, self.failures, reason, self.in_doubt);
    }
}

#[cold]
fn tell(breaker: &Breaker, healthy: bool, name: Name) {
    if let Some(is_open) = breaker.record(healthy) {
        telemetry::breaker(name, is_open);
    }
}
