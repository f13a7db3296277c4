//! Keeps work inside the current attempt when it moves to another thread or task.

use super::step::Step;
use super::{HoldsScope, LazyScope, Scoped};
use core::future::pending;

/// Keeps `work` inside the current attempt, on whichever thread it is called.
///
/// The retrying calls in it then keep that attempt's deadline, and their effects count there. Until
/// `work` has returned, it counts as a step that is not safe to repeat, so no retry overtakes it
/// unless the function says `idempotent = true`.
/// Outside any attempt, this changes nothing.
///
/// Work can also land in an attempt that it is no part of. A thread that waits inside rayon steals other
/// jobs, and their retrying calls then take its attempt's deadline and add to its doubt. A retrying function
/// in a rayon job is safe from this if its body does not use rayon itself. Only tokio's tasks are told apart,
/// so if an attempt drives another executor, the tasks that this runs count as inside it too.
///
/// ```
/// use retry_core::{carry, retrying};
/// use std::{io, thread};
///
/// #[retrying(idempotent = false)]
/// fn transfer(transfers: &mut u32) -> io::Result<()> {
///     *transfers += 1;
///     Ok(())
/// }
///
/// #[retrying]
/// fn pay(transfers: &mut u32) -> io::Result<()> {
///     thread::scope(|threads| threads.spawn(carry(|| transfer(transfers))).join().unwrap())?;
///     Err(io::ErrorKind::TimedOut.into()) // sending the receipt fails
/// }
///
/// let mut transfers = 0;
/// pay(&mut transfers).unwrap_err();
/// assert_eq!(transfers, 1);
/// ```
pub fn carry<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let mut carried = Carried::begin();
    move || {
        let output = carried.scope().run(work);
        carried.work_ended();
        output
    }
}

/// [`carry`] for a future, as in `tokio::spawn(carry_async(future))`.
///
/// A task that is aborted has not ended, so the attempt is then in doubt and is not repeated.
///
/// ```
/// use retry_core::{RetryError, carry_async, retrying, within_async};
/// use std::{io, time::Duration};
///
/// #[retrying(attempts = 10, base_s = 0.4, multiplier = 1, jitter = none)]
/// async fn quote() -> Result<u64, RetryError<io::Error>> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let request = async { tokio::spawn(carry_async(quote())).await.unwrap() };
/// let error = within_async(Duration::from_secs(1), request).await.unwrap_err();
/// assert_eq!(error.attempts(), 3);
/// # }
/// ```
pub fn carry_async<F: IntoFuture>(work: F) -> impl Future<Output = F::Output> {
    Scoped::new(Carried::begin(), pending::<()>(), work.into_future())
}

/// The scope that work was carried from, and that work as a step in it.
struct Carried {
    scope: LazyScope,
    step: Step,
}

impl Carried {
    fn begin() -> Self {
        let step = Step::new(false);
        Self { scope: LazyScope::borrowed(step.scope.clone()), step }
    }
}

impl HoldsScope for Carried {
    fn scope(&mut self) -> &mut LazyScope {
        if self.step.scope.is_none() {
            // It was carried from outside any attempt, so it is inside whichever runs it.
            self.scope = LazyScope::borrowed(super::current::current());
        }
        &mut self.scope
    }

    /// From here on, the steps inside the work speak for it.
    fn work_ended(&mut self) {
        core::mem::take(&mut self.step).had_no_effect();
    }
}
