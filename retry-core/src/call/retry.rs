//! The retry that a failure leads to: its wait, its hooks and its price.

use super::config::Config;
use super::nesting::{LazyScope, Scoped};
use super::{Call, Stage, telemetry};
use crate::policy::backoff::{BackoffInputs, ErasedBackoff};
use crate::policy::delay::{spread, whole_nanos};
use crate::{Budget, Context, Jitter, Reason, RetryEvent, Verdict};
use core::future::{Pending, pending};
use core::time::Duration;

/// A retry that is offered. Nothing is taken from the budget yet, so a hook that panics can leak nothing.
pub struct Retry {
    attempt: u32,
    attempts_left: Option<u32>,
    verdict: Verdict,
    backoff: Duration,
    /// How far to spread a hint, from 0 to 1.
    random: f64,
    delay: Duration,
    /// Whether it follows progress, and so costs no budget.
    is_free: bool,
    /// The scope of the hooks, which hands down the call's deadline.
    scope: LazyScope,
    /// Whether a hook has run, so that time may have passed since `delay` was fitted.
    hooked: bool,
}

impl Retry {
    /// What `on_retry` is told.
    #[must_use]
    pub fn event<'a, T: ?Sized, E>(&self, outcome: Result<&'a T, &'a E>) -> RetryEvent<'a, T, E> {
        let Self { attempt, delay, attempts_left, verdict, .. } = *self;
        RetryEvent { attempt, outcome, delay, attempts_left, verdict }
    }

    /// Runs the sync hooks. The closure tells whether there were any.
    pub fn run_hooks(&mut self, hooks: impl FnOnce() -> bool) {
        self.hooked |= self.scope.run(hooks);
    }

    /// Runs an async `on_retry`.
    pub fn run_hook_async<F>(&mut self, hook: F) -> Scoped<&mut LazyScope, F, Pending<()>> {
        self.hooked = true;
        Scoped::new(&mut self.scope, pending(), hook)
    }

    /// The budget that pays for it.
    fn budget<'a>(&self, config: &Config<'a>) -> Option<&'a Budget> {
        config.shared.budget.filter(|_| !self.is_free)
    }
}

impl Call {
    /// The second half of [`ends`](Self::ends), after the hooks. It pays for the `retry`, unless the budget
    /// or the time has run out meanwhile.
    pub fn ends_with(&mut self, retry: Option<Retry>, config: &Config<'_>) -> bool {
        if let Some(Err(reason)) = retry.map(|retry| self.confirm(retry, config)) {
            self.give_up(reason, config);
        }
        self.stage == Stage::Ended
    }

    pub(super) fn offer(
        &mut self,
        verdict: Verdict,
        context: Context,
        backoff: Option<ErasedBackoff<'_>>,
        config: &Config<'_>,
    ) -> Result<Retry, Reason> {
        let (schedule, random) = (&config.policy.schedule, config.random());
        let backoff = match backoff {
            None => schedule.delay(context.retries, context.previous_delay, random),
            Some(backoff) => {
                backoff(BackoffInputs { context, throttled: verdict.throttled, random })
                    .ok_or(Reason::AttemptsExhausted)?
            }
        };
        let mut retry = Retry {
            attempt: self.failures,
            attempts_left: config.policy.attempts_after(self.failures),
            verdict,
            backoff,
            random: if schedule.jitter == Jitter::None { 0.0 } else { random },
            delay: backoff,
            is_free: self.findings().progress,
            scope: self.outer.passage(self.deadline(config), config.inherit),
            hooked: false,
        };
        self.fit(&mut retry, config)?;
        if retry.budget(config).is_some_and(|budget| budget.available() == 0) {
            return Err(Reason::BudgetExhausted);
        }
        Ok(retry)
    }

    fn confirm(&mut self, mut retry: Retry, config: &Config<'_>) -> Result<(), Reason> {
        self.outer.catch_up(&retry.scope);
        if retry.hooked {
            self.fit(&mut retry, config)?;
        }
        if self.is_forbidden() {
            return Err(Reason::NotIdempotent);
        }
        if let Some(budget) = retry.budget(config) {
            self.is_paid = budget.withdraw();
            self.is_paid.then_some(()).ok_or(Reason::BudgetExhausted)?;
        }
        telemetry::retry(config.name(), self.failures, retry.delay, &retry.verdict);
        if retry.verdict.throttled {
            self.outer.back_off();
        }
        self.previous_delay = whole_nanos(retry.delay);
        self.slept = self.slept.saturating_add(self.previous_delay);
        self.stage = Stage::BackoffDue;
        Ok(())
    }

    /// Fits the wait into the deadline. Only our guess at a hint and what is added to a hint can shrink, never
    /// the server's hint or the backoff.
    fn fit(&self, retry: &mut Retry, config: &Config<'_>) -> Result<(), Reason> {
        let least = retry.verdict.stated_hint().unwrap_or_default().max(retry.backoff);
        let room = self.room_for(least, config).ok_or(Reason::DeadlineExceeded)?;
        let hint = retry.verdict.hint.unwrap_or_default().min(config.policy.max_retry_after());
        // A guess that does not fit takes half of the room, which leaves time for the attempt.
        let hint = if hint > room { room / 2 } else { hint };
        retry.delay = spread(hint, room.saturating_sub(hint), retry.random).max(retry.backoff);
        Ok(())
    }
}
