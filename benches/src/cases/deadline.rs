//! A success under a deadline, for which each contender must read the clock once.
//!
//! backon is absent because its `with_total_delay` adds up the waits and reads no clock.

use super::peers::{self, BASE, CAP, RETRY_IF, should_retry};
use super::{Case, Group};
use crate::operation::*;
use retry_core::retrying;
use retry_if::ExponentialBackoffConfig;
use std::time::{Duration, Instant};

const DEADLINE: Duration = Duration::from_secs(10);

pub fn sync() -> Group {
    let cases = [
        Case::new("bare", body),
        Case::new("**attribute**", attribute).goal(1.25, &["retry", "backoff"]),
        Case::new("retry", |s| peers::retry(until_deadline(peers::retry_delays()), || body(s))),
        Case::new("backoff", backoff),
    ];
    Group::new("deadline, sync", cases)
}

pub fn asynchronous() -> Group {
    let cases = [
        Case::new("bare", |s| poll(body_async(s))),
        Case::new("**attribute**", |s| poll(attribute_async(s)))
            .goal(1.25, &["tokio-retry", "retry-if"]),
        Case::new("tokio-retry", |s| {
            poll(peers::tokio_retry(until_deadline(peers::tokio_retry_delays()), || body_async(s)))
        }),
        Case::new("retry-if", |s| poll(retry_if(s))),
    ];
    Group::new("deadline, async", cases)
}

#[retrying(deadline_s = 10)]
fn attribute(script: &Script) -> Outcome {
    Ok(work(script)? + 1)
}

#[retrying(deadline_s = 10)]
async fn attribute_async(script: &Script) -> Outcome {
    Ok(work_async(script).await? + 1)
}

/// The deadline of a peer that has no such option but takes any iterator of delays.
fn until_deadline(delays: impl Iterator<Item = Duration>) -> impl Iterator<Item = Duration> {
    let start = Instant::now();
    delays.take_while(move |&delay| start.elapsed() + delay <= DEADLINE)
}

fn backoff(script: &Script) -> Result<u64, backoff::Error<SmallError>> {
    let policy = backoff::ExponentialBackoffBuilder::new()
        .with_initial_interval(BASE)
        .with_multiplier(2.0)
        .with_max_interval(CAP)
        .with_max_elapsed_time(Some(DEADLINE))
        .build();
    backoff::retry(policy, || Ok(body(script)?))
}

const WITH_DEADLINE: ExponentialBackoffConfig =
    ExponentialBackoffConfig { t_wait_max: Some(DEADLINE), ..RETRY_IF };

#[retry_if::retry(WITH_DEADLINE, should_retry)]
async fn retry_if(script: &Script) -> Outcome {
    Ok(work_async(script).await? + 1)
}
