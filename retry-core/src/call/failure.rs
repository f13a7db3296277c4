//! After an attempt: count it, and then offer a retry or stop for a reason.

use super::Call;
use super::config::{Config, Idempotent};
use super::nesting::Findings;
use super::retry::Retry;
use crate::classify::give_up::Doubt;
use crate::policy::backoff::{ErasedBackoff, Failure};
use crate::{Context, Reason, Verdict};
use core::time::Duration;

impl Call {
    /// The first half of [`ends`](Self::ends). It counts the attempt, and offers a retry if one may follow.
    pub fn decide(&mut self, failure: Option<Verdict>, config: &Config<'_>) -> Option<Retry> {
        self.decide_by(failure, None, config)
    }

    /// [`decide`](Self::decide), with a backoff in place of the policy's.
    pub fn decide_with<E, D: Into<Option<Duration>>>(
        &mut self,
        failure: Option<Verdict>,
        config: &Config<'_>,
        error: Option<&E>,
        mut backoff: impl FnMut(&Failure<'_, E>) -> D,
    ) -> Option<Retry> {
        let backoff = &mut |inputs| backoff(&Failure { inputs, error }).into();
        self.decide_by(failure, Some(backoff), config)
    }

    fn decide_by(
        &mut self,
        failure: Option<Verdict>,
        backoff: Option<ErasedBackoff<'_>>,
        config: &Config<'_>,
    ) -> Option<Retry> {
        let Some(verdict) = failure else {
            self.accept_success(config);
            return None;
        };
        self.is_paid = false;
        let failed = self.failed(verdict);
        self.count_in_limits(&failed, config);
        let context = self.count_failure(&failed, config);
        let retry = match self.obstacle(&failed, config) {
            Some(reason) => Err(reason),
            None => self.offer(verdict, context, backoff, config),
        };
        retry.inspect_err(|&reason| self.give_up(reason, config)).ok()
    }

    /// Counts a failure at one endpoint, and tells whether the next one may be asked.
    pub(crate) fn may_fail_over(&mut self, verdict: Verdict, config: &Config<'_>) -> bool {
        let failed = self.failed(verdict);
        self.count_failure(&failed, config);
        verdict.may_succeed_elsewhere()
            && !failed.forbids_repeat(self.writes, config.idempotent)
            && !self.outer.said_no_retry()
            && !self.outer.is_cancelled(config)
            && self.room_for(Duration::ZERO, config).is_some()
    }

    /// Counts a success as a failure for a test, and tells whether it could. It does so once, where a repeat is allowed.
    pub(super) fn lose_answer(&mut self, config: &Config<'_>) -> bool {
        let failed = self.failed(Verdict::retry());
        let is_lost = !self.lost_an_answer && self.would_repeat(&failed, config);
        if is_lost {
            self.lost_an_answer = true;
            self.count_failure(&failed, config);
        }
        is_lost
    }

    /// Whether a failure that a test makes up would be retried if it were real.
    pub(super) fn would_repeat(&self, failed: &Failed, config: &Config<'_>) -> bool {
        self.may_retry(config) && !failed.forbids_repeat(self.writes, config.idempotent)
    }

    pub(super) fn failed(&self, verdict: Verdict) -> Failed {
        let (was_cut, ran_several_steps) = (self.attempt.was_cut, self.attempt.ran_several_steps);
        Failed { verdict, was_cut, ran_several_steps, inside: self.findings() }
    }

    /// Adds the attempt to the call's counts and to its doubt. Gives the context for the backoff.
    fn count_failure(&mut self, failed: &Failed, config: &Config<'_>) -> Context {
        let context = self.context_after(failed.inside);
        self.failures = context.retries.saturating_add(1);
        self.previous_delay = context.previous_delay;
        self.backoff_from = self.backoff_from.min(context.retries);
        self.doubt = self.doubt.or(failed.doubt(config.idempotent));

        self.outer.set_effect(self.doubt.is_some());
        if failed.is_unsafe_step() && !config.idempotent.is_stated_safe() {
            self.outer.forbid_repeat();
        }
        if failed.inside.progress {
            self.outer.forget_give_up(config);
        }
        self.outer.catch_up(&self.attempt.scope);
        Context { retries: context.retries - self.backoff_from, ..context }
    }

    /// The reason to stop, if there is one that does not depend on the length of the wait.
    ///
    /// A verdict can be retryable and yet not say retry, when a condition's own limit is reached.
    fn obstacle(&self, failed: &Failed, config: &Config<'_>) -> Option<Reason> {
        let (verdict, policy) = (failed.verdict, config.policy);
        Some(if !verdict.is_retryable() {
            Reason::NotRetryable
        } else if failed.forbids_repeat(self.writes, config.idempotent) {
            Reason::NotIdempotent
        } else if let Some(reason) = self.last {
            reason
        } else if !verdict.is_retry() || !policy.allows_retry(self.failures) {
            Reason::AttemptsExhausted
        } else if !policy.is_unlimited() && self.outer.gave_up_before(config) {
            Reason::AlreadyRetried
        } else if verdict.stated_hint().is_some_and(|hint| hint > policy.max_retry_after()) {
            Reason::RetryAfterTooLong
        } else if config.is_cancelled() || self.outer.is_cancelled(config) {
            Reason::Cancelled
        } else {
            return None;
        })
    }
}

/// All that is known about an attempt that failed.
pub(super) struct Failed {
    pub verdict: Verdict,
    pub was_cut: bool,
    pub ran_several_steps: bool,
    pub inside: Findings,
}

impl Failed {
    /// Whether a retry could repeat something that is not safe to repeat.
    fn forbids_repeat(&self, writes: bool, idempotent: Idempotent) -> bool {
        match idempotent {
            _ if self.inside.no_retry => true,
            Idempotent::Yes | Idempotent::ReadOnly => false,
            Idempotent::No => self.doubt_since_progress().is_some(),
            Idempotent::Unstated | Idempotent::ByRequest => {
                self.inside.unrepeatable
                    || self.is_unsafe_step()
                    || ((writes || self.verdict.tag.is_some()) && self.ran_several_steps)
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
