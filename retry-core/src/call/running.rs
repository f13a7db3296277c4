//! During an attempt: how it begins, and how its body is run.

use super::config::{Config, Idempotent};
use super::nesting::{Findings, LazyScope, Scoped};
use super::{Call, Stage};
use crate::limit::breaker;
use crate::{Attempt, Context, Reason};
use core::future::{Pending, pending};

/// What a call knows of one attempt.
#[derive(Default)]
pub(super) struct Running {
    pub scope: LazyScope,
    pub was_cut: bool,
    pub ran_several_steps: bool,
    /// Whether the limits have counted it as a success while it was still running.
    pub is_counted: bool,
    /// What its breaker had counted when it began.
    pub start: breaker::Start,
}

impl Call {
    /// Begins an attempt. From here on the call counts as an effect, until a failure says otherwise.
    #[inline]
    pub(crate) fn begin(&mut self, config: &Config<'_>) {
        (self.stage, self.is_paid, self.is_kept) = (Stage::Attempt, false, false);
        self.outer.set_effect(config.idempotent != Idempotent::ReadOnly);
        let deadline = self.deadline(config);
        let attempt = &mut self.attempt;
        self.outer.open(&mut attempt.scope, deadline, config);
        (attempt.was_cut, attempt.ran_several_steps, attempt.is_counted) = (false, false, false);
        if let Some(breaker) = config.shared.breaker {
            attempt.start = breaker.begin(self.outer.shares_admission);
        }
    }

    /// Runs a sync body, so that the calls which start in it are inside this attempt.
    #[inline]
    pub fn run<R>(&mut self, body: impl FnOnce() -> R) -> R {
        let _entered = self.attempt.scope.enter();
        body()
    }

    /// [`run`](Self::run) for an async body.
    #[inline]
    pub fn run_async<F>(&mut self, body: F) -> Scoped<&mut LazyScope, F, Pending<()>> {
        self.run_until(pending(), body)
    }

    /// [`run_async`](Self::run_async), where the calls inside are cancelled once `cancel` is ready.
    #[inline]
    pub fn run_until<F, X>(&mut self, cancel: X, body: F) -> Scoped<&mut LazyScope, F, X> {
        Scoped::new(&mut self.attempt.scope, cancel, body)
    }

    /// The result of a [`timed`](super::race::timed) body: its `outcome`, or an error if it was cut.
    #[allow(clippy::missing_errors_doc, reason = "the result only passes through")]
    pub fn or_cut<T, E>(
        &mut self,
        outcome: Option<Result<T, E>>,
        timed_out: impl FnOnce() -> E,
    ) -> Result<T, E> {
        self.attempt.was_cut = outcome.is_none();
        outcome.unwrap_or_else(|| Err(timed_out()))
    }

    /// The [`Attempt`] that `bind_attempt` gives to the body.
    pub fn bind(&mut self, config: &Config<'_>) -> Attempt {
        Attempt {
            number: self.failures.saturating_add(1),
            attempts_left: config.policy.attempts_after(self.failures.saturating_add(1)),
            remaining: self.remaining(config),
            #[cfg(feature = "std")]
            scope: self.attempt.scope.share(),
        }
    }

    /// Allows no further attempt and no hedge, since the front end could not make one. It has no copy of the
    /// request, or would find an argument half-used.
    pub fn make_last(&mut self, reason: Reason) {
        self.last.get_or_insert(reason);
    }

    /// Whether another attempt could follow this one, so that its arguments need a spare. If not, that holds
    /// even if the policy changes meanwhile.
    pub fn needs_spare(&mut self, config: &Config<'_>) -> bool {
        if !self.may_retry(config) {
            self.make_last(Reason::AttemptsExhausted);
        }
        self.last.is_none()
    }

    pub(super) fn may_retry(&self, config: &Config<'_>) -> bool {
        self.last.is_none() && config.policy.allows_retry(self.failures.saturating_add(1))
    }

    /// Says that each attempt repeats what this one has done so far, so that no progress frees it.
    #[cfg(feature = "std")]
    pub(crate) fn repeats_so_far(&mut self) {
        self.attempt.scope.share().keep_steps();
    }

    /// Says that the progress of this attempt has led nowhere, so that it counts as any other failure.
    #[cfg(feature = "std")]
    pub(crate) fn take_back_progress(&mut self) {
        self.attempt.scope.share().take_back_progress();
    }

    /// What has happened inside the attempt.
    pub(crate) fn findings(&self) -> Findings {
        self.attempt.scope.findings()
    }

    /// What conditions are told about the attempt that just ended.
    #[must_use]
    pub fn context(&self) -> Context {
        self.context_after(self.findings())
    }

    pub(super) fn context_after(&self, inside: Findings) -> Context {
        let (retries, previous_delay) =
            if inside.progress { (0, 0) } else { (self.failures, self.previous_delay) };
        Context { retries, previous_delay, slept: self.slept }
    }
}
