//! The one step: after a failure, sleep this long or stop for this reason.
//!
//! It does no I/O. Time and randomness are handed in, and are asked for only when needed.

use super::skipping;
use crate::classify::verdict::Decision;
use crate::policy::delay::{Nanos, clamp_random, spread, time_left};
use crate::{Budget, Context, Jitter, Policy, Reason, Verdict, fits_deadline};
use core::time::Duration;

/// The options of a call, as the step needs them. With no generics, it is compiled once.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are named after the options")]
pub struct Setup<'a> {
    pub function: &'static str,
    pub policy: &'a Policy,
    pub backoff: Option<&'a dyn Fn(Draw) -> Option<Duration>>,
    pub idempotent: bool,
    /// Zero without `timeout_s`.
    pub timeout: Duration,
    pub budget: Option<&'a Budget>,
    pub cancelled: bool,
    pub clock: &'a dyn Fn() -> Duration,
    pub rng: &'a dyn Fn() -> f64,
}

/// What a backoff is told, apart from the error.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub(crate) context: Context,
    pub(crate) throttled: bool,
    pub(crate) random: f64,
}

#[inline(always)]
#[allow(clippy::inline_always, reason = "it has one caller")]
pub(crate) fn step(
    setup: &Setup<'_>,
    start: Duration,
    context: Context,
    verdict: &Verdict,
) -> Result<Duration, Reason> {
    let policy = setup.policy;
    if verdict.decision <= Decision::Stop {
        return Err(Reason::NotRetryable);
    }
    if (!setup.idempotent || verdict.not_idempotent) && !verdict.is_certain() {
        return Err(Reason::NotIdempotent);
    }
    if !verdict.is_retry() || !policy.allows_retry(context.retries.saturating_add(1)) {
        return Err(Reason::AttemptsExhausted);
    }
    if verdict.hint.is_some_and(|hint| hint > policy.max_retry_after()) {
        return Err(Reason::RetryAfterTooLong);
    }
    if setup.cancelled {
        return Err(Reason::Cancelled);
    }

    let random = clamp_random(skipping::fixed_random().unwrap_or_else(setup.rng));
    let backoff = match setup.backoff {
        None => policy.schedule.delay(context.retries, context.previous_delay, random),
        Some(backoff) => backoff(Draw { context, throttled: verdict.throttled, random })
            .ok_or(Reason::AttemptsExhausted)?,
    };
    let delay = if verdict.hint.is_none() && policy.deadline().is_none() {
        backoff
    } else {
        let least = verdict.hint.map_or(backoff, |hint| backoff.max(hint));
        let spread = verdict
            .hint
            .filter(|_| policy.schedule.jitter != Jitter::None)
            .map(|hint| spread(hint, random));
        fit(setup, start, context.slept, least, spread.map_or(least, |spread| least.max(spread)))?
    };

    match setup.budget {
        Some(budget) if !budget.take_retry() => Err(Reason::BudgetExhausted),
        _ => Ok(delay),
    }
}

/// The longest wait from `least` to `wanted` that leaves a whole timeout before the deadline.
pub(crate) fn fit(
    setup: &Setup<'_>,
    start: Duration,
    slept: Nanos,
    least: Duration,
    wanted: Duration,
) -> Result<Duration, Reason> {
    let Some(deadline) = setup.policy.deadline() else { return Ok(wanted) };
    let (now, last_start) =
        (skipping::now((setup.clock)(), slept), deadline.saturating_sub(setup.timeout));
    let delay = time_left(start, now, last_start).unwrap_or_default().clamp(least, wanted);
    if fits_deadline(start, now, delay, last_start) {
        Ok(delay)
    } else {
        Err(Reason::DeadlineExceeded)
    }
}
