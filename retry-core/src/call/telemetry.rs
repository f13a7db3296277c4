//! Events and counters. They never carry arguments or error text, which can hold card numbers.
#![cfg_attr(not(all(feature = "tracing", feature = "metrics")), allow(unused_variables))]

use crate::{Reason, Verdict};
use core::time::Duration;

#[inline]
pub(crate) fn retry(function: &'static str, attempt: u32, delay: Duration, verdict: &Verdict) {
    let reason = match verdict {
        Verdict { throttled: true, .. } => "throttled",
        Verdict { hint: Some(_), .. } => "server_hint",
        _ => "transient",
    };
    #[cfg(feature = "tracing")]
    tracing::info!(target: "retry_core", function, attempt, delay_s = delay.as_secs_f64(), reason, "retrying");
    #[cfg(feature = "metrics")]
    {
        metrics::counter!("retry_retries_total", "function" => function, "reason" => reason)
            .increment(1);
        metrics::histogram!("retry_delay_seconds", "function" => function).record(delay);
    }
}

#[inline]
pub(crate) fn give_up(function: &'static str, attempt: u32, reason: Reason, in_doubt: bool) {
    let reason = reason.label();
    #[cfg(feature = "tracing")]
    tracing::warn!(target: "retry_core", function, attempt, reason, in_doubt, "giving up");
    #[cfg(feature = "metrics")]
    {
        metrics::counter!("retry_give_ups_total", "function" => function, "reason" => reason)
            .increment(1);
        metrics::histogram!("retry_give_up_attempts", "function" => function).record(attempt);
    }
}
