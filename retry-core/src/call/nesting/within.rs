//! A deadline for a whole request, with no retrying call of its own.

use super::current::current;
use super::{Deadline, HoldsScope, LazyScope, Scope, Scoped, Terms};
use crate::platform::Clock;
use core::future::pending;
use core::time::Duration;
use std::sync::Arc;

/// Runs `work` so that no retrying call in it waits beyond `limit` from now.
///
/// It never interrupts `work`, and the first attempt of each call always runs, even with a `limit`
/// of zero. A nearer deadline from further out still holds. So the work can end late, by up to
/// the timeout of each step. To skip a step then, look at [`Attempt::remaining`](crate::Attempt::remaining).
///
/// Clean-up should be retried even when the time is up, so give it `inherit = false`. Do it outside any
/// function that retries the work, or an error from a refund could make that function charge again.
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
    let outer = current();
    let terms = terms(outer.as_deref(), Clock::Sync, limit);
    LazyScope::passage(outer, terms).run(work)
}

/// [`within`] for a future. The `limit` counts from its first poll.
///
/// It covers this future alone: not a sibling in a `join!`, and not a task that it spawns
/// without [`carry_async`](crate::carry_async).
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
    Scoped::new(Within { limit, entered: None }, pending::<()>(), work.into_future())
}

/// The scope of [`within_async`], and the scope around it. Both are taken at the first poll.
struct Within {
    limit: Duration,
    entered: Option<(Terms, Option<Arc<Scope>>, LazyScope)>,
}

impl HoldsScope for Within {
    /// If the future has moved to another attempt, the calls that it starts there belong to that one.
    fn scope(&mut self) -> &mut LazyScope {
        let outer = current();
        let (terms, around, scope) = self.entered.get_or_insert_with(|| {
            let terms = terms(outer.as_deref(), Clock::Async, self.limit);
            (terms.clone(), outer.clone(), LazyScope::passage(outer.clone(), terms))
        });
        if around.as_ref().map(Arc::as_ptr) != outer.as_ref().map(Arc::as_ptr) {
            (*scope, *around) = (LazyScope::passage(outer.clone(), terms.clone()), outer);
        }
        scope
    }
}

fn terms(outer: Option<&Scope>, clock: Clock<'_>, limit: Duration) -> Terms {
    let skipped = outer.map_or(Duration::ZERO, |scope| scope.state().terms.skipped);
    let deadline = Deadline::on(clock, clock.after(limit.saturating_add(skipped)));
    Terms { deadline: deadline.unwrap_or_default(), skipped, ..Terms::default() }
}
