//! A deadline for a whole request, with no retrying call of its own.

use super::{Bounds, Limit};
use crate::platform::Clock;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

/// Runs `work` so that no retrying call in it waits beyond `limit` from now.
///
/// It never interrupts `work`, and the first attempt of each call always runs, even with a `limit`
/// of zero. A nearer deadline from further out still holds.
///
/// ```
/// use retry_core::{Reason, RetryError, retrying, within};
/// use std::{io, time::Duration};
///
/// #[retrying(attempts = 10, base_s = 5, jitter = none)]
/// fn quote() -> Result<u64, RetryError<io::Error>> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let error = within(Duration::from_secs(2), quote).unwrap_err();
/// assert_eq!((error.reason(), error.attempts()), (Reason::DeadlineExceeded, 1));
/// ```
pub fn within<R>(limit: Duration, work: impl FnOnce() -> R) -> R {
    Bounds { limit: Some(Limit::new(Clock::Sync.now(), limit)), is_async: false }.run(work)
}

/// [`within`] for a future. The `limit` counts from its first poll.
///
/// It covers this future alone: not a sibling in a `join!`, and not a task that it spawns.
///
/// ```
/// use retry_core::{RetryError, retrying, within_async};
/// use std::{io, time::Duration};
///
/// #[retrying(attempts = 10, base_s = 0.4, multiplier = 1, jitter = none)]
/// async fn quote() -> Result<u64, RetryError<io::Error>> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let error = within_async(Duration::from_secs(1), quote()).await.unwrap_err();
/// assert_eq!(error.attempts(), 3);
/// # }
/// ```
pub fn within_async<F: IntoFuture>(limit: Duration, work: F) -> impl Future<Output = F::Output> {
    Within { limit, bounds: Bounds { limit: None, is_async: true }, work: work.into_future() }
}

pin_project_lite::pin_project! {
    struct Within<F> {
        limit: Duration,
        bounds: Bounds,
        #[pin]
        work: F,
    }
}

impl<F: Future> Future for Within<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.bounds.limit.get_or_insert_with(|| Limit::new(Clock::Async.now(), *this.limit));
        this.bounds.run(|| this.work.poll(cx))
    }
}
