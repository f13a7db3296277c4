//! A success that has to wait once for its answer, as any real request does.

use super::nested::{self, step_async as step};
use super::peers::{self, backon_policy, tokio_retry_delays};
use super::{Case, Group};
use crate::operation::*;
use backon::Retryable;
use retry_core::{Policy, Retrier, retry_async, retrying};
use std::hint::black_box;
use std::task::Poll;

pub fn group() -> Group {
    let shared = Retrier::new(black_box(Policy::DEFAULT)).shared();
    let cases = [
        Case::new("bare", |s| poll_twice(request(s))),
        Case::new("**attribute**", |s| poll_twice(attribute(s))),
        Case::new("**closure**", |s| poll_twice(retry_async(&Policy::DEFAULT, || request(s)))),
        Case::new("**shared `Retrier`**", move |s| poll_twice(shared.retry_async(|| request(s)))),
        Case::new("tokio-retry", |s| {
            poll_twice(peers::tokio_retry(tokio_retry_delays(), || request(s)))
        }),
        Case::new("backon", |s| {
            poll_twice((|| request(s)).retry(backon_policy()).when(is_transient))
        }),
    ];
    Group::new("one wait", cases)
}

pub fn nested() -> Group {
    let cases = [
        Case::new("bare", |s| poll_twice(step(|| step(|| request(s))))),
        Case::new("**attribute**", |s| poll_twice(outer(s))),
        Case::new("tokio-retry", |s| {
            let level = move || peers::tokio_retry(tokio_retry_delays(), move || request(s));
            poll_twice(nested::tokio_retry(move || nested::tokio_retry(level)))
        }),
        Case::new("backon", |s| {
            let level = move || (move || request(s)).retry(backon_policy()).when(is_transient);
            poll_twice(nested::backon_async(move || nested::backon_async(level)))
        }),
    ];
    Group::new("three nested calls, one wait", cases)
}

async fn request(script: &Script) -> Outcome {
    Ok(answer(script).await? + 1)
}

#[retrying]
async fn attribute(script: &Script) -> Outcome {
    Ok(answer(script).await? + 1)
}

#[retrying]
async fn outer(script: &Script) -> Outcome {
    Ok(middle(script).await? + 1)
}

#[retrying]
async fn middle(script: &Script) -> Outcome {
    Ok(attribute(script).await? + 1)
}

fn answer(script: &Script) -> impl Future<Output = Outcome> {
    let mut has_waited = false;
    std::future::poll_fn(move |_| {
        if std::mem::replace(&mut has_waited, true) {
            Poll::Ready(work(script))
        } else {
            Poll::Pending
        }
    })
}
