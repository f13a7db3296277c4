//! Events and counters. They never carry arguments or error text, which can hold card numbers.
#![cfg_attr(not(all(feature = "tracing", feature = "metrics")), allow(unused_variables))]

use super::config::Name;
use crate::classify::give_up::Doubt;
use crate::{Reason, Verdict};
use core::time::Duration;

pub(super) fn retry(name: Name, attempt: u32, delay: Duration, verdict: &Verdict) {
    let function = || name.text();
    let reason = match verdict {
        Verdict { throttled: true, .. } => "throttled",
        Verdict { hint: Some(_), .. } => "server_hint",
        _ => "transient",
    };
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", function = function(), attempt, delay_s = delay.as_secs_f64(), reason, "retrying");
    #[cfg(feature = "metrics")]
    {
        metrics::counter!("retry_retries_total", "function" => function(), "reason" => reason)
            .increment(1);
        metrics::histogram!("retry_delay_seconds", "function" => function()).record(delay);
    }
}

pub(super) fn give_up(name: Name, attempt: u32, reason: Reason, doubt: Option<Doubt>) {
    let (in_doubt, doubt) = (doubt.is_some(), doubt.map(Doubt::label));
    let function = || name.text();
    // A declined card is no news, and an open breaker has warned once for all that it refuses.
    let is_routine = attempt == 0 || (attempt == 1 && reason == Reason::NotRetryable && !in_doubt);
    let reason = reason.label();
    #[cfg(feature = "tracing")]
    if is_routine {
        tracing::debug!(target: "retry_core", function = function(), attempt, reason, in_doubt, doubt, "giving up");
    } else {
        tracing::warn!(target: "retry_core", function = function(), attempt, reason, in_doubt, doubt, "giving up");
    }
    #[cfg(feature = "metrics")]
    {
        let in_doubt = if in_doubt { "true" } else { "false" };
        metrics::counter!("retry_give_ups_total", "function" => function(), "reason" => reason, "in_doubt" => in_doubt)
            .increment(1);
        metrics::histogram!("retry_give_up_attempts", "function" => function()).record(attempt);
    }
}

pub(super) fn recovered(name: Name, attempts: u32, doubt: Option<Doubt>) {
    let (in_doubt, doubt) = (doubt.is_some(), doubt.map(Doubt::label));
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", function = name.text(), attempts, in_doubt, doubt, "succeeded after retries");
    #[cfg(feature = "metrics")]
    {
        let in_doubt = if in_doubt { "true" } else { "false" };
        metrics::counter!("retry_recoveries_total", "function" => name.text(), "in_doubt" => in_doubt)
            .increment(1);
    }
}

pub(super) fn breaker(name: Name, is_open: bool) {
    #[cfg(feature = "tracing")]
    if is_open {
        tracing::warn!(target: "retry_core", function = name.text(), "breaker opened");
    } else {
        tracing::info!(target: "retry_core", function = name.text(), "breaker closed");
    }
    #[cfg(feature = "metrics")]
    {
        let state = if is_open { "open" } else { "closed" };
        metrics::counter!("retry_breaker_changes_total", "function" => name.text(), "state" => state)
            .increment(1);
    }
}

#[cfg(feature = "std")]
pub(super) fn pacer_slowed(name: Name, slowdown: &crate::limit::pacer::Slowdown) {
    let (rate, pause_s, is_first) =
        ((slowdown.rate * 100.0).round() / 100.0, slowdown.pause.as_secs_f64(), slowdown.is_first);
    #[cfg(feature = "tracing")]
    if is_first {
        tracing::warn!(target: "retry_core", function = name.text(), rate, pause_s, "pacer started");
    } else {
        tracing::info!(target: "retry_core", function = name.text(), rate, pause_s, "pacer slowed down");
    }
    #[cfg(feature = "metrics")]
    {
        let state = if is_first { "started" } else { "slowed" };
        metrics::counter!("retry_pacer_changes_total", "function" => name.text(), "state" => state)
            .increment(1);
    }
}

#[cfg(feature = "std")]
pub(super) fn pacer_released(name: Name) {
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", function = name.text(), "pacer stopped");
    #[cfg(feature = "metrics")]
    metrics::counter!("retry_pacer_changes_total", "function" => name.text(), "state" => "stopped")
        .increment(1);
}

#[cfg(os)]
pub(super) fn hedged(name: Name) {
    #[cfg(feature = "tracing")]
    tracing::debug!(target: "retry_core", function = name.text(), "hedging");
    #[cfg(feature = "metrics")]
    metrics::counter!("retry_hedges_total", "function" => name.text()).increment(1);
}

#[cfg(os)]
pub(crate) fn endpoint_changed(name: Name, from: usize, to: usize) {
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", function = name.text(), from, to, "endpoint changed");
    #[cfg(feature = "metrics")]
    metrics::counter!("retry_endpoint_changes_total", "function" => name.text()).increment(1);
}

#[cfg(feature = "std")]
pub(crate) fn keys_forgotten(count: usize) {
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", count, "keys forgotten");
    #[cfg(feature = "metrics")]
    metrics::counter!("retry_keys_forgotten_total").increment(count as u64);
}
