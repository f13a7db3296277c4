//! The state of one call. Every front end drives it, and it drives the step.
#![allow(clippy::missing_errors_doc, reason = "results only pass through")]

pub(crate) mod interrupt;
pub(crate) mod skipping;
pub(crate) mod step;
mod telemetry;
#[cfg(feature = "test-util")]
pub mod test_util;

use crate::policy::delay::{Nanos, time_left, whole_nanos};
use crate::{Attempt, Budget, Context, Policy, Reason, RetryError, RetryEvent, Verdict};
use core::time::Duration;
use step::Setup;

/// The eight bytes that every call needs. A call whose options never ask about time keeps
/// only these, which keeps its future small.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    failures: u32,
    in_doubt: bool,
    reason: Reason,
}

impl Tally {
    /// Before the first attempt.
    pub const NEW: Self = Self { failures: 0, in_doubt: false, reason: Reason::NotRetryable };

    /// See [`Call::failed`].
    #[cold]
    #[inline(never)]
    pub fn failed(&mut self, verdict: &Verdict, setup: &Setup<'_>) -> Option<Duration> {
        let context = Context { retries: self.failures, ..Context::default() };
        self.take_step(Duration::ZERO, context, verdict, setup)
    }

    #[inline(always)]
    #[allow(
        clippy::inline_always,
        reason = "each of its two callers drops the parts that it cannot reach"
    )]
    fn take_step(
        &mut self,
        start: Duration,
        context: Context,
        verdict: &Verdict,
        setup: &Setup<'_>,
    ) -> Option<Duration> {
        self.failures = self.failures.saturating_add(1);
        self.in_doubt |= !verdict.is_certain();
        match step::step(setup, start, context, verdict) {
            Ok(delay) => {
                telemetry::retry(setup.function, self.failures, delay, verdict);
                Some(delay)
            }
            Err(reason) => {
                self.give_up(reason, setup.function);
                None
            }
        }
    }

    #[inline]
    fn give_up(&mut self, reason: Reason, function: &'static str) {
        self.reason = reason;
        telemetry::give_up(function, self.failures, reason, self.in_doubt);
    }

    /// Adds to the last error why retrying stopped.
    #[inline]
    pub fn report<T, E>(self, outcome: Result<T, E>) -> Result<T, RetryError<E>> {
        let Self { failures: attempts, in_doubt, reason } = self;
        outcome.map_err(|last| RetryError {
            last,
            attempts,
            give_up: crate::GiveUp { reason, in_doubt },
        })
    }
}

/// A [`Tally`] and the record of time.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    tally: Tally,
    start: Duration,
    slept: Nanos,
    previous_delay: Nanos,
}

impl Call {
    pub(crate) const NEW: Self =
        Self { tally: Tally::NEW, start: Duration::ZERO, slept: 0, previous_delay: 0 };

    /// Reads the clock only if there is a deadline.
    #[inline]
    pub fn start(policy: &Policy, clock: impl FnOnce() -> Duration) -> Self {
        Self { start: policy.deadline().map_or(Duration::ZERO, |_| clock()), ..Self::NEW }
    }

    /// What conditions are told about the attempt that just ended.
    #[inline]
    #[must_use]
    pub fn context(&self) -> Context {
        Context {
            retries: self.tally.failures,
            slept: self.slept,
            previous_delay: self.previous_delay,
        }
    }

    /// The attempt that is about to start.
    #[inline]
    pub fn attempt(&self, policy: &Policy, clock: impl FnOnce() -> Duration) -> Attempt {
        let remaining = policy.deadline().map(|deadline| match self.tally.failures {
            0 => deadline,
            _ => time_left(self.start, skipping::now(clock(), self.slept), deadline)
                .unwrap_or_default(),
        });
        Attempt { number: self.tally.failures.saturating_add(1), remaining }
    }

    /// The outcome of an attempt, which is `None` if its timeout cut it.
    #[inline]
    pub fn or_cut<T, E>(
        &mut self,
        outcome: Option<Result<T, E>>,
        timed_out: impl FnOnce() -> E,
    ) -> Result<T, E> {
        outcome.unwrap_or_else(|| {
            self.tally.in_doubt = true;
            Err(timed_out())
        })
    }

    /// Counts a failure. Gives the wait before the next attempt, or `None` to stop.
    #[cold]
    pub fn failed(&mut self, verdict: &Verdict, setup: &Setup<'_>) -> Option<Duration> {
        let delay = self.tally.take_step(self.start, self.context(), verdict, setup)?;
        self.previous_delay = whole_nanos(delay);
        self.slept = self.slept.saturating_add(self.previous_delay);
        Some(delay)
    }

    /// What `on_retry` is told about the retry that `failed` granted.
    #[must_use]
    pub fn event<'a, T: ?Sized, E>(
        &self,
        outcome: Result<&'a T, &'a E>,
        delay: Duration,
    ) -> RetryEvent<'a, T, E> {
        RetryEvent { attempt: self.tally.failures, outcome, delay }
    }

    /// The wait after the time that `on_retry` took, or `None` if it no longer fits the deadline.
    /// It is the same wait, except that one above a server's hint may be trimmed towards the hint.
    pub fn after_hook(
        &mut self,
        verdict: &Verdict,
        delay: Duration,
        setup: &Setup<'_>,
    ) -> Option<Duration> {
        let slept = self.slept - self.previous_delay;
        step::fit(setup, self.start, slept, verdict.hint.unwrap_or(delay), delay)
            .inspect_err(|&reason| self.withdraw(reason, setup.function, setup.budget))
            .ok()
    }

    /// Records that `cancel` ended the sleep.
    pub fn cancelled(&mut self, function: &'static str, budget: Option<&Budget>) {
        self.withdraw(Reason::Cancelled, function, budget);
    }

    /// See [`Tally::report`].
    #[inline]
    pub fn report<T, E>(self, outcome: Result<T, E>) -> Result<T, RetryError<E>> {
        self.tally.report(outcome)
    }

    /// Takes back a granted retry, so that the budget pays only for those that happen.
    fn withdraw(&mut self, reason: Reason, function: &'static str, budget: Option<&Budget>) {
        if let Some(budget) = budget {
            budget.refund_retry();
        }
        self.tally.give_up(reason, function);
    }
}
