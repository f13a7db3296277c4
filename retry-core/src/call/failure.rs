//! After a failure: count it, and then offer a retry or stop for a reason.

use super::config::{Config, Idempotent};
use super::nesting::Findings;
use super::running::Running;
use super::wait::Retry;
use super::{Call, Stage, telemetry};
use crate::classify::give_up::Doubt;
use crate::policy::backoff::{BackoffInputs, ErasedBackoff, Failure};
use crate::policy::delay::whole_nanos;
use crate::{Budget, Context, Jitter, Reason, Verdict};
use core::time::Duration;

impl Call {
    /// Counts a failure, and offers a retry unless the call must stop.
    ///
    /// Nothing is taken from the budget yet, so a hook that panics can leak nothing.
    pub fn failed(
        &mut self,
        attempt: &Running,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Option<Retry> {
        self.decide(attempt, verdict, cancelled, None, config)
    }

    /// [`failed`](Self::failed), with a backoff in place of the policy's.
    pub fn failed_with<E, D: Into<Option<Duration>>>(
        &mut self,
        attempt: &Running,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
        error: Option<&E>,
        mut backoff: impl FnMut(&Failure<'_, E>) -> D,
    ) -> Option<Retry> {
        let backoff = &mut |inputs| backoff(&Failure { inputs, error }).into();
        self.decide(attempt, verdict, cancelled, Some(backoff), config)
    }

    /// Pays for `retry`, and tells whether the call goes on. The budget or the time may have run out
    /// during the hook.
    pub fn confirm(&mut self, mut retry: Retry, config: &Config<'_>) -> bool {
        #[cfg(feature = "test-util")]
        self.outer.catch_up(&retry.scope);
        if let Err(reason) = self.pay(&mut retry, config) {
            self.give_up(reason, config);
            return false;
        }
        telemetry::retry(config.name(), self.failures, retry.delay, &retry.verdict);
        self.previous_delay = whole_nanos(retry.delay);
        self.slept = self.slept.saturating_add(self.previous_delay);
        self.stage = Stage::BackoffDue;
        #[cfg(feature = "std")]
        if retry.verdict.throttled {
            self.outer.back_off();
        }
        true
    }

    fn pay(&self, retry: &mut Retry, config: &Config<'_>) -> Result<(), Reason> {
        if retry.hooked {
            retry.fit(self.room(config))?;
        }
        match self.budget(config) {
            Some(budget) if !budget.withdraw() => Err(Reason::BudgetExhausted),
            _ => Ok(()),
        }
    }

    /// The budget that pays for the next retry, unless that is free.
    fn budget<'a>(&self, config: &Config<'a>) -> Option<&'a Budget> {
        config.shared.budget.filter(|_| !self.is_free)
    }

    fn decide(
        &mut self,
        attempt: &Running,
        verdict: &Verdict,
        cancelled: bool,
        backoff: Option<ErasedBackoff<'_>>,
        config: &Config<'_>,
    ) -> Option<Retry> {
        let failed = Failed::new(attempt, verdict);
        self.count_in_limits(attempt, &failed, config);
        let context = self.count_failure(attempt, &failed, config);
        let retry = match self.obstacle(&failed, cancelled, config) {
            Some(reason) => Err(reason),
            None => self.offer(verdict, context, backoff, config),
        };
        retry.inspect_err(|&reason| self.give_up(reason, config)).ok()
    }

    /// Adds the attempt to the call's counts and to its doubt. Gives the context for the backoff.
    pub(super) fn count_failure(
        &mut self,
        attempt: &Running,
        failed: &Failed<'_>,
        config: &Config<'_>,
    ) -> Context {
        let context = self.context_after(failed.inside);
        self.failures = context.retries.saturating_add(1);
        self.previous_delay = context.previous_delay;
        self.backoff_from = self.backoff_from.min(context.retries);
        self.is_free = failed.inside.progress;
        self.doubt = self.doubt.or(failed.doubt(config.idempotent));

        self.outer.set_effect(self.doubt.is_some());
        if failed.is_unsafe_step() && !config.idempotent.answers_for_all() {
            self.outer.forbid_repeat();
        }
        if failed.inside.progress {
            self.outer.forget_give_up(config);
        }
        self.outer.keep_for_next_attempt(&attempt.scope);
        #[cfg(feature = "test-util")]
        self.outer.catch_up(&attempt.scope);
        Context { retries: context.retries - self.backoff_from, ..context }
    }

    /// Counts a failure at one endpoint, and tells whether the next one may be asked.
    #[cfg(os)]
    pub(crate) fn may_fail_over(
        &mut self,
        attempt: &Running,
        verdict: &Verdict,
        config: &Config<'_>,
    ) -> bool {
        let failed = Failed::new(attempt, verdict);
        self.count_failure(attempt, &failed, config);
        verdict.may_succeed_elsewhere()
            && !self.is_unsafe_to_repeat(&failed, config)
            && !self.outer.is_cancelled(config)
            && self.room(config).is_some()
    }

    /// Whether another attempt could repeat an effect, or would find an argument half-used.
    pub(super) fn is_unsafe_to_repeat(&self, failed: &Failed<'_>, config: &Config<'_>) -> bool {
        self.is_single_use || failed.forbids_repeat(self.writes, config.idempotent)
    }

    /// The reason to stop, if there is one that does not depend on the length of the wait.
    ///
    /// A verdict can be retryable and yet not say retry, when a condition's own limit is reached.
    fn obstacle(
        &self,
        failed: &Failed<'_>,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Option<Reason> {
        let (verdict, policy) = (failed.verdict, config.policy);
        Some(if !verdict.is_retryable() {
            Reason::NotRetryable
        } else if self.is_unsafe_to_repeat(failed, config) {
            Reason::NotIdempotent
        } else if !verdict.is_retry() || !policy.allows_retry(self.failures) {
            Reason::AttemptsExhausted
        } else if !policy.is_unlimited() && self.outer.gave_up_before(config) {
            Reason::AlreadyRetried
        } else if verdict.hint.is_some_and(|hint| hint > policy.max_retry_after()) {
            Reason::RetryAfterTooLong
        } else if cancelled || self.outer.is_cancelled(config) {
            Reason::Cancelled
        } else {
            return None;
        })
    }

    fn offer(
        &mut self,
        verdict: &Verdict,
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
            verdict: *verdict,
            backoff,
            random: if schedule.jitter == Jitter::None { 0.0 } else { random },
            delay: backoff,
            scope: self.outer.hook_scope(self.deadline(config), config.inherit),
            hooked: false,
        };
        retry.fit(self.room(config))?;
        if self.budget(config).is_some_and(|budget| budget.available() == 0) {
            return Err(Reason::BudgetExhausted);
        }
        Ok(retry)
    }
}

/// All that is known about an attempt that failed.
pub(super) struct Failed<'a> {
    pub verdict: &'a Verdict,
    pub was_cut: bool,
    pub is_counted: bool,
    ran_several_steps: bool,
    pub inside: Findings,
}

impl<'a> Failed<'a> {
    pub fn new(attempt: &Running, verdict: &'a Verdict) -> Self {
        let Running { scope, was_cut, ran_several_steps, is_counted, .. } = attempt;
        Self {
            verdict,
            was_cut: *was_cut,
            is_counted: *is_counted,
            ran_several_steps: *ran_several_steps,
            inside: scope.findings(),
        }
    }

    /// Whether a retry could repeat something that is not safe to repeat.
    fn forbids_repeat(&self, writes: bool, idempotent: Idempotent) -> bool {
        match idempotent {
            _ if self.inside.no_retry => true,
            Idempotent::Yes | Idempotent::ReadOnly => false,
            Idempotent::No => self.doubt_since_progress().is_some(),
            Idempotent::Unstated => {
                self.inside.unrepeatable
                    || self.is_unsafe_step()
                    || (writes && self.ran_several_steps)
            }
        }
    }

    /// Why the attempt may have taken effect, unless it is known to have had none.
    fn doubt(&self, idempotent: Idempotent) -> Option<Doubt> {
        if self.inside.no_retry {
            return Some(Doubt::NoRetry);
        }
        let doubt = self.doubt_since_progress().or(self.inside.progress.then_some(Doubt::Progress));
        doubt.filter(|_| idempotent != Idempotent::ReadOnly)
    }

    /// The same for what came after the last progress. A verdict is *certain* if it says that the step
    /// which failed had no effect. The reasons that `effect = from_error` would not remove come first.
    fn doubt_since_progress(&self) -> Option<Doubt> {
        Some(match self.verdict.is_certain() {
            _ if self.was_cut => Doubt::TimedOut,
            false if self.verdict.was_retried() => Doubt::InnerCall,
            false => Doubt::Unmarked,
            true if self.inside.effect => Doubt::InnerCall,
            true if self.ran_several_steps => Doubt::EarlierStep,
            true => return None,
        })
    }

    /// Whether the step that failed is not safe to repeat, and may have taken effect.
    fn is_unsafe_step(&self) -> bool {
        self.verdict.not_idempotent && !self.verdict.is_certain()
    }
}
