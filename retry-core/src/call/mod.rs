//! One call: every decision and all the accounting, with no I/O.

mod accounting;
mod admission;
pub(crate) mod attempt;
pub(crate) mod body_steps;
pub(crate) mod config;
mod deadline;
pub(crate) mod event;
mod failure;
#[cfg(os)]
pub(crate) mod hedging;
#[cfg(all(feature = "reqwest", os))]
pub(crate) mod last_poll;
pub(crate) mod nesting;
#[cfg(feature = "std")]
mod pacing;
pub(crate) mod race;
pub(crate) mod running;
pub(crate) mod stopping;
pub(crate) mod telemetry;
#[cfg(feature = "test-util")]
pub mod test_util;
pub(crate) mod wait;

use crate::classify::give_up::Doubt;
use crate::platform::Moment;
use crate::policy::delay::Nanos;
use crate::{Attempt, Context, GiveUp, Reason, RetryError};
use config::{Config, Idempotent};
use nesting::{Findings, Outer};
use running::Running;

/// The state of one call.
///
/// A front end only runs attempts and sleeps. After [`start`](Self::start), each asks in this order:
///
/// 1. [`wait`](Self::wait), and then [`admit`](Self::admit) until that says go or refuse. The
///    backoff of a retry is slept here, and so is the wait for a pacer.
/// 2. [`begin`](Self::begin), with a new [`Running`] to run the body in.
/// 3. [`succeeded`](Self::succeeded), or else [`failed`](Self::failed), which may offer a retry.
/// 4. The `on_retry` hook, then [`confirm`](Self::confirm), and step 1 again.
///
/// Wherever the call stops, [`report`](Self::report) tells why.
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Call {
    outer: Outer,
    /// The call's own deadline.
    ends_at: Option<Moment>,
    slept: Nanos,
    previous_delay: Nanos,
    failures: u32,
    /// How many of those failures the backoff leaves out, because it has started over since.
    backoff_from: u32,
    /// Whether the body has an argument that a retry would find half-used.
    is_single_use: bool,
    stage: Stage,
    /// See [`start`](Self::start).
    writes: bool,
    /// Why the call has stopped, once it has.
    reason: Reason,
    /// Why the call may have taken effect: the reason of the first attempt that left doubt.
    doubt: Option<Doubt>,
    /// Whether the last failure spoke against the provider's health.
    is_outage: bool,
    /// Whether the breaker has counted the call as failed.
    has_voted: bool,
    /// Whether the last attempt reported progress, so that its retry costs no budget.
    is_free: bool,
    /// The call's place in its pacer's queue, once that pacer has been throttled.
    #[cfg(feature = "std")]
    place: Option<std::boxed::Box<crate::limit::pacer::Place>>,
    #[cfg(feature = "test-util")]
    lost_an_answer: bool,
}

/// Where a call stands on the way to its next attempt.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// No retry is paid for: the call is new, or is in an attempt.
    Attempt,
    /// A retry is paid for, and its backoff is still to be slept.
    BackoffDue,
    /// That backoff has been handed to the front end.
    BackoffOver,
}

#[allow(clippy::missing_errors_doc, reason = "results only pass through")]
impl Call {
    /// A call that is yet to [`start`](Self::start). It is filled in where it stands, as is a
    /// [`Running`], because moving a value that was just written stalls the processor.
    pub const NEW: Self = Self {
        outer: Outer::NONE,
        ends_at: None,
        slept: 0,
        previous_delay: 0,
        failures: 0,
        backoff_from: 0,
        is_single_use: false,
        stage: Stage::Attempt,
        writes: false,
        reason: Reason::NotRetryable,
        doubt: None,
        is_outage: false,
        has_voted: false,
        is_free: false,
        #[cfg(feature = "std")]
        place: None,
        #[cfg(feature = "test-util")]
        lost_an_answer: false,
    };

    /// Starts the call, inside the current attempt. It reads the clock only for a deadline.
    ///
    /// `writes` says that by the type of its error, any step of the body may be unsafe to repeat.
    #[inline]
    pub fn start(&mut self, writes: bool, config: &Config<'_>) {
        self.writes = writes;
        if nesting::is_any() {
            self.outer.enter(writes, config);
        }
        if config.policy.deadline.is_some() {
            self.set_deadline(config);
        }
    }

    /// Begins an attempt. From here on the call counts as an effect, until a failure says otherwise.
    #[inline]
    pub fn begin(&mut self, attempt: &mut Running, config: &Config<'_>) {
        self.stage = Stage::Attempt;
        self.outer.set_effect(config.idempotent != Idempotent::ReadOnly);
        self.outer.open(&mut attempt.scope, config);
        let hands_down = self.ends_at.is_some()
            || !config.inherit
            || config.has_limits()
            || config.cancel.is_some();
        if hands_down || self.outer.has_history() {
            self.hand_down(attempt, config);
        }
    }

    /// It is apart from `begin` so that a call with nothing to hand down stays short.
    fn hand_down(&mut self, attempt: &mut Running, config: &Config<'_>) {
        if let Some(breaker) = config.shared.breaker {
            attempt.start = breaker.begin(self.outer.shares_admission);
        }
        self.outer.hand_down(&mut attempt.scope, self.deadline(config), config);
    }

    /// The [`Attempt`] that `bind_attempt` gives to the body.
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub fn bind(&self, attempt: &mut Running, config: &Config<'_>) -> Attempt {
        Attempt {
            number: self.failures.saturating_add(1),
            attempts_left: config.policy.attempts_after(self.failures.saturating_add(1)),
            remaining: self.remaining(config),
            #[cfg(feature = "std")]
            scope: attempt.scope.bind(),
        }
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
    pub fn context(&self, attempt: &Running) -> Context {
        self.context_after(attempt.scope.findings())
    }

    fn context_after(&self, inside: Findings) -> Context {
        let (retries, previous_delay) =
            if inside.progress { (0, 0) } else { (self.failures, self.previous_delay) };
        Context { retries, previous_delay, slept: self.slept }
    }

    /// Counts a success, and tells whether the call ends. Only `lose_answers` makes it go on.
    #[inline]
    pub fn succeeded(&mut self, attempt: &Running, config: &Config<'_>) -> bool {
        #[cfg(feature = "test-util")]
        if self.loses_answer(attempt, config) {
            return false;
        }
        self.end_well(attempt, config);
        true
    }

    /// Counts the success that ends the call.
    #[inline]
    pub(crate) fn end_well(&mut self, attempt: &Running, config: &Config<'_>) {
        if config.has_limits() {
            self.count_success(attempt, config);
        }
        if self.failures > 0 {
            telemetry::recovered(config.name(), self.failures.saturating_add(1), self.doubt);
        }
        self.outer.forget_give_up(config);
    }

    /// Allows no retry, if the body has an argument that one would find half-used.
    #[inline]
    pub fn note_argument(&mut self, is_half_used: bool) {
        self.is_single_use |= is_half_used;
    }

    /// Makes the next backoff the first again. The count of attempts stays.
    #[cfg(feature = "stream")]
    pub(crate) fn restart_backoff(&mut self) {
        (self.backoff_from, self.previous_delay) = (self.failures, 0);
    }

    pub(crate) fn failures(&self) -> u32 {
        self.failures
    }

    /// The wait of the retry that was last confirmed.
    pub(crate) fn delay(&self) -> core::time::Duration {
        crate::policy::delay::duration(self.previous_delay)
    }

    /// Counts the success as a failure, if a test asks for that and a repeat is allowed.
    #[cfg(feature = "test-util")]
    fn loses_answer(&mut self, attempt: &Running, config: &Config<'_>) -> bool {
        self.outer.catch_up(&attempt.scope);
        let lost = crate::Verdict::retry();
        let failed = failure::Failed::new(attempt, &lost);
        let loses = self.would_repeat(&failed, config)
            && !self.lost_an_answer
            && test_util::loses_answers();
        if loses {
            self.lost_an_answer = true;
            self.count_failure(attempt, &failed, config);
        }
        loses
    }

    /// Whether a failure that a test makes up would be retried if it were real.
    #[cfg(feature = "test-util")]
    fn would_repeat(&self, failed: &failure::Failed<'_>, config: &Config<'_>) -> bool {
        self.may_retry(false, config) && !self.is_unsafe_to_repeat(failed, config)
    }

    /// Counts an attempt that a test has stopped at a later step. The next one follows at once.
    pub fn stopped_at_a_step(&mut self, attempt: &Running) {
        self.doubt.get_or_insert(Doubt::EarlierStep);
        self.outer.keep_for_next_attempt(&attempt.scope);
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
            let mut scope = self.outer.hook_scope(None, inherit);
            scope
                .run(|| hook(error))
                .inspect(|_| self.outer.set_effect(idempotent != Idempotent::ReadOnly))
        })
    }

    /// Adds to the last error why retrying stopped.
    #[inline]
    pub fn report<T, E>(&self, outcome: Result<T, E>) -> Result<T, RetryError<E>> {
        match outcome {
            Ok(value) => Ok(value),
            Err(last) => Err(RetryError { last, attempts: self.failures, give_up: self.why() }),
        }
    }

    /// Why the call has stopped.
    #[inline]
    pub(crate) fn why(&self) -> GiveUp {
        GiveUp { reason: self.reason, doubt: self.doubt, is_outage: self.is_outage }
    }

    /// Stops the call.
    pub(crate) fn give_up(&mut self, reason: Reason, config: &Config<'_>) {
        if reason != Reason::NotRetryable && self.failures > 0 {
            self.outer.record_give_up(config);
        }
        self.reason = reason;
        self.count_give_up(config);
        #[cfg(feature = "std")]
        drop(self.place.take());
        // A refusal says nothing of the same request in an earlier attempt of a call further out.
        if config.idempotent != Idempotent::ReadOnly && self.outer.may_be_a_repeat() {
            self.doubt.get_or_insert(Doubt::Repeat);
        }
        telemetry::give_up(config.name(), self.failures, reason, self.doubt);
    }
}
