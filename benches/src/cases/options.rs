//! The options that do some work even when the first attempt succeeds.

use super::{Case, Group};
use crate::operation::*;
use retry_core::{Breaker, Budget, Policy, Retrier, retrying};
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;

static BREAKER: Breaker = Breaker::new();
static BUDGET: Budget = Budget::new(10, 0.1);
static LOADED: LazyLock<Policy> = LazyLock::new(|| black_box(Policy::DEFAULT));

macro_rules! with {
    ($name:literal: $($options:tt)*) => {{
        #[retrying($($options)*)]
        async fn call(script: &Script) -> Outcome {
            Ok(work_async(script).await? + 1)
        }
        Case::new($name, |script| poll(call(script)))
    }};
}

pub fn group() -> Group {
    let retrier = Retrier::new(Policy::builder().deadline_s(10.0).build_const());
    let retrier =
        retrier.timeout(Duration::from_secs(2)).budget(&BUDGET).breaker(&BREAKER).shared();
    let cases = [
        Case::new("bare", |s| poll(body_async(s))),
        with!("none":),
        with!("`policy`, loaded at run time": policy = LOADED),
        with!("`idempotent = false`": idempotent = false),
        with!("`budget`": budget = BUDGET),
        with!("`breaker`": breaker = BREAKER),
        with!("`cancel`": cancel = std::future::pending::<()>()),
        with!("`timeout_s`": timeout_s = 2),
        with!("`timeout_s`, `deadline_s`, `budget` and `breaker`":
            timeout_s = 2, deadline_s = 10, budget = BUDGET, breaker = BREAKER),
        Case::new("those four in a shared `Retrier`", move |s| {
            poll(retrier.retry_async(|| body_async(s)))
        }),
    ];
    Group::new("options, async", cases)
}
