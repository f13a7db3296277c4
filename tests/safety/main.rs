//! Time limits, doubt, nesting, long-lived calls and shared limits. One `mod` is one case.
#![allow(clippy::enum_glob_use, clippy::needless_pass_by_value, clippy::wildcard_imports)]
#![allow(clippy::ignored_unit_patterns, clippy::unnecessary_wraps, clippy::unused_async)]

mod breaker;
mod carry;
mod doubt;
mod endpoints;
mod futures;
mod hedge;
mod limited;
mod limits_together;
mod nested_attempts;
mod nested_deadlines;
mod nested_effects;
mod nested_scopes;
mod own_loops;
mod pacer;
mod per_key;
mod random_trees;
mod service;
mod steps;
mod stored_retrier;
mod streams;
mod time;

use ::futures::future::join_all;
use limited::{ApiError, Limited, draw};
use retry_core::{Breaker, Policy, Reason, Retrier, RetryError, Transient, Verdict, retrying};
use std::io::{self, ErrorKind, ErrorKind::*};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// A provider that fails as scripted and then succeeds. It can be shared with other tasks.
struct Provider(Vec<Option<ErrorKind>>, Mutex<usize>);

impl Provider {
    /// `None` is a success.
    fn script(answers: &[Option<ErrorKind>]) -> Self {
        Self(answers.to_vec(), Mutex::new(0))
    }

    fn failing(kinds: &[ErrorKind]) -> Self {
        Self(kinds.iter().copied().map(Some).collect(), Mutex::new(0))
    }

    fn down() -> Self {
        Self::failing(&[TimedOut; 5000])
    }

    fn call(&self) -> io::Result<()> {
        let mut calls = self.1.lock().unwrap();
        *calls += 1;
        self.0.get(*calls - 1).copied().flatten().map_or(Ok(()), |kind| Err(kind.into()))
    }

    fn calls(&self) -> usize {
        *self.1.lock().unwrap()
    }
}

/// Counts requests. Clones share the count.
#[derive(Clone, Default)]
struct Count(Arc<AtomicU32>);

impl Count {
    fn add(&self) -> u32 {
        self.0.fetch_add(1, Relaxed) + 1
    }

    fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    fn succeed(&self) -> io::Result<()> {
        self.add();
        Ok(())
    }

    fn fail(&self, kind: ErrorKind) -> io::Result<()> {
        self.add();
        Err(kind.into())
    }
}

/// Retryable, and certainly without effect.
fn refused() -> io::Result<()> {
    Err(ConnectionRefused.into())
}

/// Starts a call every 10 ms, and gives their results.
async fn arrivals<T>(count: u32, call: impl AsyncFn() -> T) -> Vec<T> {
    use ::futures::StreamExt;
    let ticks = ::futures::stream::iter(0..count).then(|_| sleep(secs(0.01)));
    ticks.map(|()| call()).buffer_unordered(usize::MAX).collect().await
}

fn failures<T, E>(results: &[Result<T, E>]) -> usize {
    results.iter().filter(|result| result.is_err()).count()
}

fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// The reason, the count of attempts and the doubt of a call that failed.
fn summary<T: std::fmt::Debug, E>(result: Result<T, RetryError<E>>) -> (Reason, u32, bool) {
    let error = result.unwrap_err();
    (error.reason(), error.attempts(), error.in_doubt())
}
