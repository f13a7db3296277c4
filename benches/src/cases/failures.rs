//! A call that fails twice and then succeeds. Each wait is computed, and none is slept.

use super::peers::{self, backon_policy};
use super::{Case, Group};
use crate::operation::*;
use backon::BlockingRetryable;
use retry_core::retrying;
use std::hint::black_box;
use std::time::Duration;

pub fn group() -> Group {
    let cases = [
        Case::new("bare", body),
        failing_twice("**attribute**", attribute),
        failing_twice("retry", retry),
        failing_twice("backon", backon),
    ];
    Group::new("two failures, sync", cases)
}

fn failing_twice(name: &'static str, call: impl Fn(&Script) -> Outcome + 'static) -> Case {
    Case::new(name, move |script| {
        script.fail(2);
        call(script)
    })
}

fn skip(delay: Duration) {
    black_box(delay);
}

#[retrying(sleep = skip)]
fn attribute(script: &Script) -> Outcome {
    Ok(work(script)? + 1)
}

/// Its sleep cannot be replaced, so each delay is turned to zero.
fn retry(script: &Script) -> Outcome {
    let delays = peers::retry_delays().map(skip).map(|()| Duration::ZERO);
    peers::retry(delays, || body(script))
}

fn backon(script: &Script) -> Outcome {
    (|| body(script)).retry(backon_policy()).sleep(skip).when(is_transient).call()
}
