//! The ways to run a closure.

use super::Retrier;
use super::env::{AsyncSleep, Clock, Env, Real, Rng, Sleep};
use super::hooks::{Hooks, Sees};
use crate::condition::Condition;
use crate::{Policy, RetryError, Transient};
use core::borrow::Borrow;
use core::future::pending;
use core::pin::pin;

/// Calls `operation` until it succeeds, its error is not [`Transient`] or `policy` says stop.
///
/// For any other option, use a [`Retrier`].
///
/// ```
/// use retry_core::{Policy, retry};
/// use std::io;
///
/// let mut answers = vec![Ok(42), Err(io::Error::from(io::ErrorKind::TimedOut))];
/// let policy = Policy::builder().base_s(0.001).build()?;
/// assert_eq!(retry(policy, || answers.pop().unwrap())?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The last error, with the reason for stopping.
#[inline]
pub fn retry<T, E: Transient>(
    policy: impl Borrow<Policy>,
    operation: impl FnMut() -> Result<T, E>,
) -> Result<T, RetryError<E>>
where
    // The binder defers this bound to the call, so that without `std` the error is there.
    for<'a> Real: Sleep + Clock + Rng,
{
    Retrier::run(
        || Retrier::new(*policy.borrow()),
        None::<fn() -> bool>,
        |delay| Sleep::sleep(&Real, delay),
        operation,
    )
}

/// [`retry`] for a closure that gives a future. It runs on any executor.
///
/// ```
/// use retry_core::{Policy, retry_async};
/// use std::io;
///
/// async fn balance(account: &str) -> io::Result<u64> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let error = retry_async(Policy::DEFAULT, || balance("main")).await.unwrap_err();
/// assert_eq!(error.attempts(), 3);
/// # }
/// ```
///
/// # Errors
/// The last error, with the reason for stopping.
#[inline]
pub fn retry_async<T, E: Transient, F: Future<Output = Result<T, E>>>(
    policy: impl Borrow<Policy>,
    operation: impl FnMut() -> F,
) -> impl Future<Output = Result<T, RetryError<E>>>
where
    for<'a> Real: AsyncSleep + Clock + Rng,
{
    Retrier::run_async(
        move || Retrier::new(*policy.borrow()),
        |_| pending::<()>(),
        pending(),
        operation,
    )
}

// The bounds are on the methods, where the compiler explains one that is not met.
impl<E, T: ?Sized, W, H: Hooks<E, T>, S, C, R> Retrier<E, T, W, H, Env<S, C, R>> {
    /// Calls `operation` until it succeeds or retrying stops.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[inline]
    pub fn retry<U>(&self, operation: impl FnMut() -> Result<U, E>) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        W: Condition<E>,
        C: Clock,
        R: Rng,
        S: Sleep,
    {
        Self::run(|| self, None::<fn() -> bool>, |delay| self.env.sleep.sleep(delay), operation)
    }

    /// [`retry`](Self::retry) for a closure that gives a future.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[inline]
    pub fn retry_async<U, F: Future<Output = Result<U, E>>>(
        &self,
        operation: impl FnMut() -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        W: Condition<E>,
        C: Clock,
        R: Rng,
        S: AsyncSleep,
    {
        Self::run_async(move || self, |timeout| self.timer(timeout), pending(), operation)
    }

    /// Lets `cancel` end the waiting of one call: a `&CancelToken` for `retry`, or any future
    /// for `retry_async`.
    ///
    /// ```
    /// # use retry_core::{Policy, Reason, Retrier};
    /// # #[tokio::main(flavor = "current_thread")] async fn main() {
    /// let shutdown = tokio_util::sync::CancellationToken::new();
    /// shutdown.cancel();
    ///
    /// let retrier = Retrier::new(Policy::DEFAULT);
    /// let call = || async { Err::<(), _>(retry_core::TimedOut) };
    /// let error = retrier.cancel(shutdown.cancelled()).retry_async(call).await.unwrap_err();
    /// assert_eq!((error.reason(), error.attempts()), (Reason::Cancelled, 1));
    /// # }
    /// ```
    pub fn cancel<X>(&self, cancel: X) -> Cancellable<'_, Self, X> {
        Cancellable { retrier: self, cancel }
    }
}

/// One call that can be cancelled. See [`Retrier::cancel`].
#[derive(Debug)]
#[must_use = "nothing runs until you call `retry` or `retry_async`"]
pub struct Cancellable<'a, R, X> {
    retrier: &'a R,
    cancel: X,
}

impl<E, T: ?Sized, W, H: Hooks<E, T>, S, C, R, X>
    Cancellable<'_, Retrier<E, T, W, H, Env<S, C, R>>, X>
{
    /// [`Retrier::retry`], until the token is cancelled.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[cfg(feature = "std")]
    pub fn retry<U>(self, operation: impl FnMut() -> Result<U, E>) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        W: Condition<E>,
        C: Clock,
        R: Rng,
        S: Sleep,
        X: Borrow<crate::CancelToken>,
    {
        let token = self.cancel.borrow();
        let sleep = |delay| self.retrier.env.sleep.sleep_unless_cancelled(token, delay);
        Retrier::<E, T, W, H, _>::run(
            || self.retrier,
            Some(|| token.is_cancelled()),
            sleep,
            operation,
        )
    }

    /// [`Retrier::retry_async`], until the future ends.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    pub async fn retry_async<U, F: Future<Output = Result<U, E>>>(
        self,
        operation: impl FnMut() -> F,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        W: Condition<E>,
        C: Clock,
        R: Rng,
        S: AsyncSleep,
        X: IntoFuture,
    {
        let cancel = pin!(self.cancel.into_future());
        let (retrier, timer) = (self.retrier, |timeout| self.retrier.timer(timeout));
        Retrier::<E, T, W, H, _>::run_async(move || retrier, timer, cancel, operation).await
    }
}
