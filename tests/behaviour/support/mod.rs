//! The helpers and the imports that the topics share.

#[macro_use]
mod world;
mod limited;
mod provider;

pub use futures::future::join_all;
pub use limited::*;
pub use provider::*;
pub use retry_core::{
    Breaker, Hedge, Policy, PolicyBuilder, Reason, Retrier, RetryError, Transient, Verdict,
    retrying,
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

/// A hedge that has tokens, and a delay of 10 ms.
pub async fn trained_hedge() -> Hedge {
    let hedge = Hedge::new(0.5);
    for _ in 0..20 {
        let read = || async {
            sleep(secs(0.01)).await;
            io::Result::Ok(())
        };
        Retrier::new(Policy::DEFAULT).read_only().hedge(&hedge).retry_async(read).await.unwrap();
    }
    assert_eq!(hedge.delay(), Some(secs(0.01)));
    hedge
}

/// A new breaker has no probe to give in the first second of its clock, so tests of probes begin this late.
pub const PROBES_BEGUN: Duration = Duration::from_secs(1000);

/// Fails other calls until the breaker admits only its one attempt a second.
pub fn trip(breaker: &Breaker) {
    while breaker.health() > 0.0 {
        let _ =
            retry_core::Retries::new(Policy::DISABLED).breaker(breaker).failed(Verdict::retry());
    }
}
