//! Our default policy in each peer: 3 attempts, 100 ms doubling to 5 s, with jitter if it has any.

use crate::operation::*;
use backon::ExponentialBuilder;
use retry::OperationResult;
use retry_if::ExponentialBackoffConfig;
use seatbelt::retry::{Retry, RetryLayer};
use seatbelt::{RecoveryInfo, ResilienceContext};
use std::time::Duration;
use tokio_retry::strategy;

pub const BASE: Duration = Duration::from_millis(100);
pub const CAP: Duration = Duration::from_secs(5);

pub fn hand_delay(retries: u32) -> Duration {
    (BASE * (1 << retries)).min(CAP).mul_f64(rand::random())
}

pub fn backon_policy() -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(BASE)
        .with_max_delay(CAP)
        .with_max_times(2)
        .with_jitter()
}

pub fn retry_delays() -> impl Iterator<Item = Duration> {
    let delays = retry::delay::Exponential::from_millis(100);
    delays.map(|delay| retry::delay::jitter(delay.min(CAP))).take(2)
}

pub fn retry(
    delays: impl Iterator<Item = Duration>,
    mut operation: impl FnMut() -> Outcome,
) -> Outcome {
    let outcome = retry::retry(delays, || match operation() {
        Ok(value) => OperationResult::Ok(value),
        Err(error) if is_transient(&error) => OperationResult::Retry(error),
        Err(error) => OperationResult::Err(error),
    });
    outcome.map_err(|error| error.error)
}

pub fn tokio_retry_delays() -> impl Iterator<Item = Duration> {
    let delays = strategy::ExponentialBackoff::from_millis(2).factor(50).max_delay(CAP);
    delays.map(strategy::jitter).take(2)
}

pub fn tokio_retry<F: Future<Output = Outcome>>(
    delays: impl Iterator<Item = Duration>,
    operation: impl FnMut() -> F,
) -> impl Future<Output = Outcome> {
    tokio_retry::RetryIf::start(delays, operation, is_transient)
}

pub const RETRY_IF: ExponentialBackoffConfig = ExponentialBackoffConfig {
    max_retries: 2,
    t_wait: BASE,
    backoff: 2.0,
    t_wait_max: None,
    backoff_max: Some(CAP),
};

pub fn should_retry(outcome: &Outcome) -> bool {
    outcome.as_ref().is_err_and(is_transient)
}

pub fn seatbelt_layer() -> RetryLayer<&'static Script, Outcome> {
    Retry::layer("retry", &ResilienceContext::new(tick::Clock::new_tokio()))
        .clone_input()
        .recovery_with(|outcome, _| {
            if should_retry(outcome) { RecoveryInfo::retry() } else { RecoveryInfo::never() }
        })
        .max_retry_attempts(2)
        .base_delay(BASE)
        .max_delay(CAP)
}
