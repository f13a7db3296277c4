//! After a failure: wait this long, or stop for this reason.

use super::config::Config;
use super::nesting;
use super::wait::Retry;
use crate::platform::Clock;
use crate::policy::backoff::{BackoffInputs, BoundBackoff};
use crate::policy::delay::{clamp_random, spread};
use crate::{Breaker, Context, Jitter, Reason, Verdict, platform};
use core::time::Duration;

/// What is known about the attempt that failed.
pub(super) struct Failed<'a> {
    pub verdict: &'a Verdict,
    pub context: Context,
    /// Whether a repeat of everything that the attempt may have done is harmless.
    pub repeatable: bool,
    pub cancelled: bool,
}

/// Offers a retry. It takes nothing from the budget yet, so a hook that panics can leak nothing.
pub(super) fn retry(
    &Failed { verdict, context, repeatable, cancelled }: &Failed<'_>,
    backoff: Option<BoundBackoff<'_>>,
    room: impl FnOnce() -> Option<Duration>,
    config: &Config<'_>,
) -> Result<Retry, Reason> {
    let (policy, attempt) = (config.policy, context.retries.saturating_add(1));
    if !verdict.is_retryable() {
        return Err(Reason::NotRetryable);
    }
    if !repeatable {
        return Err(Reason::NotIdempotent);
    }
    if !verdict.is_retry() || !policy.allows_retry(attempt) {
        return Err(Reason::AttemptsExhausted);
    }
    if !policy.is_unlimited() && nesting::already_retried(config) {
        return Err(Reason::AlreadyRetried);
    }
    if verdict.hint.is_some_and(|hint| hint > policy.max_retry_after()) {
        return Err(Reason::RetryAfterTooLong);
    }
    if cancelled {
        return Err(Reason::Cancelled);
    }

    let random = random(config.rng);
    let backoff = match backoff {
        None => policy.schedule.delay(context.retries, context.previous_delay, random),
        Some(backoff) => backoff(BackoffInputs { context, throttled: verdict.throttled, random })
            .ok_or(Reason::AttemptsExhausted)?,
    };
    let random = if policy.schedule.jitter == Jitter::None { 0.0 } else { random };
    let mut retry =
        Retry { attempt, verdict: *verdict, backoff, random, delay: backoff, hooked: false };
    retry.delay = fit(&retry, room())?;

    if config.budget.is_some_and(|budget| budget.available() == 0) {
        return Err(Reason::BudgetExhausted);
    }
    if !breaker_admits(config) {
        return Err(Reason::BreakerOpen);
    }
    Ok(retry)
}

/// Takes `retry` from the budget, and gives its wait as it is after the time that a hook took.
pub(super) fn pay(
    retry: &Retry,
    room: impl FnOnce() -> Option<Duration>,
    config: &Config<'_>,
) -> Result<Duration, Reason> {
    let delay = if retry.hooked { fit(retry, room())? } else { retry.delay };
    match config.budget {
        Some(budget) if !budget.take_retry() => Err(Reason::BudgetExhausted),
        _ => Ok(delay),
    }
}

/// The wait within `room`. Only what is added to a hint can shrink, never the hint or the backoff.
fn fit(retry: &Retry, room: Option<Duration>) -> Result<Duration, Reason> {
    let hint = retry.verdict.hint.unwrap_or_default();
    let room = room.filter(|room| *room >= hint.max(retry.backoff));
    let slack = room.ok_or(Reason::DeadlineExceeded)?.saturating_sub(hint);
    Ok(spread(hint, slack, retry.random).max(retry.backoff))
}

#[inline(always)]
pub(super) fn breaker_admits(config: &Config<'_>) -> bool {
    #[cold]
    fn admits_one(breaker: &Breaker, clock: Clock<'_>, rng: Option<&dyn Fn() -> f64>) -> bool {
        breaker.admits_one(clock.now(), random(rng))
    }
    // If a call around this one was admitted by the same breaker, that was for this request.
    config.breaker.is_none_or(|breaker| {
        nesting::use_admission(breaker)
            || breaker.admits_all()
            || admits_one(breaker, config.clock, config.rng)
    })
}

fn random(rng: Option<&dyn Fn() -> f64>) -> f64 {
    #[cfg(feature = "test-util")]
    if let Some(fixed) = super::test_util::fixed_random() {
        return clamp_random(fixed);
    }
    clamp_random(rng.map_or_else(platform::random, |rng| rng()))
}
