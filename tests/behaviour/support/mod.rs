//! The helpers and the imports that the topics share.

#[macro_use]
mod world;
mod limited;
mod provider;

pub use futures::future::join_all;
pub use limited::*;
pub use provider::*;
pub use retry_core::{
    Breaker, Policy, PolicyBuilder, Reason, Retrier, RetryError, Transient, Verdict, retrying,
};
pub use std::cell::{Cell, RefCell};
pub use std::io::{self, ErrorKind, ErrorKind::*};
pub use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
pub use std::sync::{Arc, Mutex};
pub use std::time::Duration;
pub use tokio::time::{Instant, sleep};
pub use world::*;

/// Starts a call every 10 ms, and gives their results.
pub async fn arrivals<T>(count: u32, call: impl AsyncFn() -> T) -> Vec<T> {
    use futures::StreamExt;
    let ticks = futures::stream::iter(0..count).then(|_| sleep(secs(0.01)));
    ticks.map(|()| call()).buffer_unordered(usize::MAX).collect().await
}

pub fn failures<T, E>(results: &[Result<T, E>]) -> usize {
    results.iter().filter(|result| result.is_err()).count()
}

pub fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// The reason, the count of attempts and the doubt of a call that failed.
pub fn summary<T: std::fmt::Debug, E>(result: Result<T, RetryError<E>>) -> (Reason, u32, bool) {
    let error = result.unwrap_err();
    (error.reason(), error.attempts(), error.in_doubt())
}

/// Runs `step` in the next poll.
pub async fn later<T>(step: impl FnOnce() -> T) -> T {
    tokio::task::yield_now().await;
    step()
}
