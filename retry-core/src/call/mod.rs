//! One call: every decision and all the accounting, with no I/O.

mod accounting;
mod aids;
pub(crate) mod attempt;
pub(crate) mod body_steps;
pub(crate) mod config;
mod deadline;
pub(crate) mod event;
mod failure;
#[cfg(os)]
pub(crate) mod hedging;
pub(crate) mod nesting;
#[cfg(feature = "std")]
mod pacing;
pub(crate) mod race;
pub(crate) mod retry;
mod running;
pub(crate) mod telemetry;
mod waiting;

use crate::classify::give_up::Doubt;
use crate::platform::Moment;
use crate::policy::delay::{Nanos, whole_nanos};
use crate::{GiveUp, Jitter, Policy, Reason, RetryError, Verdict};
use config::{Config, Idempotent};
use core::time::Duration;
use nesting::Outer;
use running::Running;
use waiting::Stage;

/// The state of one call. It owns the attempt and the wait, so that every front end is this loop:
///
/// ```text
/// let mut call = Call::start(writes, config);
/// loop {
///     while call.must_wait(config) { call.pause(budget, sleep).await }
///     let outcome = call.run_async(body).await;
///     if call.ends(verdict_on_a_failure, config) { break outcome }
/// }
/// ```
///
/// A sync one has [`block`](Self::block) and [`run`](Self::run). `Retrier::run` is a whole one to start from.
///
/// `must_wait` begins the attempt as it says no, and `ends` pays for the retry as it says no. Neither may be
/// asked only to look. The call is a step of the attempt around it from `start` until it is dropped.
///
/// | for | a front end adds |
/// | --- | --- |
/// | a breaker, a pacer, `cancel` or a late `no_retry` | [`keep`](Self::keep) on the outcome, and [`is_refused`](Self::is_refused) after the wait. The result is then what was kept, or else `Rejected` |
/// | a timeout | [`timed`](race::timed) around the body with [`timeout`](Self::timeout), and then [`or_cut`](Self::or_cut) |
/// | a hook or a backoff | [`decide`](Self::decide) and [`ends_with`](Self::ends_with) in place of `ends` |
/// | a `RetryError` | [`report`](Self::report) on the outcome |
/// | returning to its caller between `ends` and the pause | `refund` when it is dropped |
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Call {
    outer: Outer,
    /// The attempt in progress, or else the last one.
    attempt: Running,
    stage: Stage,
    /// From when the call's own deadline counts, if it has one.
    started: Option<Moment>,
    slept: Nanos,
    previous_delay: Nanos,
    failures: u32,
    /// How many of those failures the backoff leaves out, because it has started over since.
    backoff_from: u32,
    /// Why no attempt can follow this one, if the front end could not make it.
    last: Option<Reason>,
    /// See [`start`](Self::start).
    writes: bool,
    /// Why the call has stopped, once it has.
    reason: Reason,
    /// Why the call may have taken effect: the reason of the first attempt that left doubt.
    doubt: Option<Doubt>,
    /// Whether the budget has paid for a retry that has yet to begin.
    is_paid: bool,
    /// Whether the front end has kept the last outcome, so that a retry can be refused.
    is_kept: bool,
    /// Whether the last failure spoke against the provider's health.
    is_outage: bool,
    /// Whether the breaker has counted the call as failed.
    has_voted: bool,
    /// Whether a test has thrown a success away.
    lost_an_answer: bool,
    /// The call's handle on its pacer.
    #[cfg(feature = "std")]
    place: Option<std::boxed::Box<crate::limit::pacer::Place>>,
}

#[allow(clippy::missing_errors_doc, reason = "results only pass through")]
impl Call {
    /// Starts a call inside the current attempt. It reads the clock only for a deadline.
    ///
    /// `writes` is the `judges_writes()` of its condition. It says that the errors come from writes, as those of
    /// SQL do, so that a body with several steps is not repeated.
    #[inline]
    #[must_use]
    pub fn start(writes: bool, config: &Config<'_>) -> Self {
        let mut call = Self { writes, ..Self::detached() };
        if nesting::is_any() {
            call.outer = Outer::enter(writes, config);
        }
        if config.policy.deadline.is_some() {
            call.start_deadline(config);
        }
        call
    }

    /// A call that is inside no other, and whose deadline waits for `start_deadline`.
    #[inline]
    pub(crate) fn detached() -> Self {
        Self {
            outer: Outer::default(),
            attempt: Running::default(),
            stage: Stage::Attempt,
            started: None,
            slept: 0,
            previous_delay: 0,
            failures: 0,
            backoff_from: 0,
            last: None,
            writes: false,
            reason: Reason::NotRetryable,
            doubt: None,
            is_paid: false,
            is_kept: false,
            is_outage: false,
            has_voted: false,
            lost_an_answer: false,
            #[cfg(feature = "std")]
            place: None,
        }
    }

    /// Takes over the `failures` of a call that began `age` ago, in another process.
    pub(crate) fn resume(&mut self, failures: u32, age: Duration, policy: &Policy) {
        self.outer.skip(age);
        self.failures = failures;
        if let Some(last) = failures.checked_sub(1) {
            self.doubt = Some(Doubt::Repeat);
            // Decorrelated jitter grows from the last wait, for which the longest plain one stands in.
            let plain = policy.with_jitter(Jitter::None).schedule;
            self.previous_delay = whole_nanos(plain.delay(last, 0, 1.0));
        }
    }

    /// Counts an attempt, which has succeeded unless there is a verdict on its `failure`. Tells whether
    /// the call ends with it.
    #[inline]
    pub fn ends(&mut self, failure: Option<Verdict>, config: &Config<'_>) -> bool {
        let Some(verdict) = failure else { return self.accept_success(config) };
        let retry = self.decide(Some(verdict), config);
        self.ends_with(retry, config)
    }

    /// Counts a success, and tells whether the call ends. Only a test that loses answers makes it go on.
    #[inline]
    fn accept_success(&mut self, config: &Config<'_>) -> bool {
        if aids::loses_answers() && self.lose_answer(config) {
            return false;
        }
        self.succeed(config);
        true
    }

    /// Ends the call with a success.
    #[inline]
    pub(crate) fn succeed(&mut self, config: &Config<'_>) {
        self.stage = Stage::Ended;
        if config.has_limits() {
            self.count_success(config);
        }
        if self.failures > 0 {
            telemetry::recovered(config.name(), self.failures.saturating_add(1), self.doubt);
        }
        self.outer.succeeded(&self.attempt.scope, config);
    }

    /// Ends the call with a failure.
    pub(crate) fn give_up(&mut self, reason: Reason, config: &Config<'_>) {
        if reason != Reason::NotRetryable && self.failures > 0 {
            self.outer.record_give_up(config);
        }
        (self.stage, self.reason) = (Stage::Ended, reason);
        self.refund(config.shared.budget);
        self.count_give_up(config);
        #[cfg(feature = "std")]
        drop(self.place.take());
        // A refusal says nothing of the same request in an earlier attempt of a call further out.
        if config.idempotent != Idempotent::ReadOnly && self.outer.may_be_a_repeat() {
            self.doubt.get_or_insert(Doubt::Repeat);
        }
        telemetry::give_up(config.name(), self.failures, reason, self.doubt);
    }

    /// Makes the next backoff the first again. The count of attempts stays.
    pub(crate) fn restart_backoff(&mut self) {
        (self.backoff_from, self.previous_delay) = (self.failures, 0);
    }

    pub(crate) fn failures(&self) -> u32 {
        self.failures
    }

    /// Gives a call that has stopped to its `or_else`. If that makes it a success after all, the
    /// calls around it count it as an effect.
    pub fn or_else<T, E, F>(
        &mut self,
        outcome: Result<T, E>,
        (inherit, idempotent): (bool, Idempotent),
        hook: impl FnOnce(RetryError<E>) -> Result<T, F>,
    ) -> Result<T, F> {
        self.report(outcome).or_else(|error| {
            let result = self.outer.passage(None, inherit).run(|| hook(error));
            result.inspect(|_| self.outer.set_effect(idempotent != Idempotent::ReadOnly))
        })
    }

    /// Adds to the last error why retrying stopped.
    pub fn report<T, E>(&self, outcome: Result<T, E>) -> Result<T, RetryError<E>> {
        match outcome {
            Ok(value) => Ok(value),
            Err(last) => Err(RetryError { last, attempts: self.failures, give_up: self.why() }),
        }
    }

    /// Why the call has stopped.
    pub(crate) fn why(&self) -> GiveUp {
        GiveUp { reason: self.reason, doubt: self.doubt, is_outage: self.is_outage }
    }
}
