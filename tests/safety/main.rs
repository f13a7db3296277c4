//! Time limits, doubt, nesting and long-lived calls. One `mod` is one case.
#![allow(clippy::enum_glob_use, clippy::needless_pass_by_value, clippy::wildcard_imports)]

mod breaker;
mod doubt;
mod futures;
mod nested_attempts;
mod nested_deadlines;
mod nested_effects;
mod random_trees;
mod service;
mod time;

use retry_core::{Policy, Reason, Retrier, RetryError, Transient, retrying};
use std::io::{self, ErrorKind, ErrorKind::*};
use std::sync::Mutex;
use std::time::Duration;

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

fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// The reason, the count of attempts and the doubt of a call that failed.
fn summary<T: std::fmt::Debug, E>(result: Result<T, RetryError<E>>) -> (Reason, u32, bool) {
    let error = result.unwrap_err();
    (error.reason(), error.attempts(), error.in_doubt())
}
