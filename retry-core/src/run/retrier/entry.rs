//! The ways to run a closure.

use super::Retrier;
use super::loops::{Argument, NO_CANCEL};
use super::parts::{Async, AsyncSleep, Blocking, Clock, Env, Parts, Rng, Sees, Sleep};
use crate::call::config::Site;
use crate::{Attempt, Policy, RetryError, Transient};
use core::borrow::Borrow;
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
#[track_caller]
pub fn retry<T, E: Transient>(
    policy: impl Borrow<Policy>,
    mut operation: impl FnMut() -> Result<T, E>,
) -> Result<T, RetryError<E>>
where
    // The binder defers this bound to the call, so that without `std` the error is there.
    for<'a> Env: Sleep + Clock + Rng,
{
    Retrier::new(*policy.borrow()).run(site(&operation), None, |()| operation())
}

/// [`retry`] for a closure that gives a future. It runs on any executor, because outside tokio it
/// waits on a timer thread of its own. Only tokio's paused time is followed.
///
/// That future cannot borrow `&mut` state from the closure. For that, write a function with `#[retrying]`,
/// which takes the state as an argument.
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
#[track_caller]
pub fn retry_async<T, E: Transient, F: Future<Output = Result<T, E>>>(
    policy: impl Borrow<Policy>,
    mut operation: impl FnMut() -> F, // To borrow `&mut` state, write a function with `#[retrying]`.
) -> impl Future<Output = Result<T, RetryError<E>>>
where
    for<'a> Env: AsyncSleep + Clock + Rng,
{
    let (retrier, site) = (Retrier::new(*policy.borrow()), site(&operation));
    Retrier::run_plain(retrier, site, move |()| operation())
}

/// A closure is known by the place where it is passed, and named after the function that has it.
#[track_caller]
fn site<O>(_: &O) -> Site {
    Site::of::<O>()
}

// The bounds are on the methods, where the compiler explains one that is not met.
impl<E, T: ?Sized, P: Parts> Retrier<E, T, P> {
    /// Calls `operation` until it succeeds or retrying stops.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    ///
    /// # Panics
    /// If the retrier has a timeout, which cannot interrupt a sync closure.
    #[track_caller]
    pub fn retry<U>(&self, mut operation: impl FnMut() -> Result<U, E>) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P: Blocking<E, T>,
    {
        self.run(site(&operation), None, |()| operation())
    }

    /// [`retry`](Self::retry) for a closure that takes its [`Attempt`], like `bind_attempt`.
    ///
    /// ```
    /// use retry_core::{Policy, Retrier, TimedOut};
    ///
    /// let retrier = Retrier::new(Policy::DEFAULT).sleep(|_| ());
    /// let third = retrier.retry_with(|attempt| if attempt.number() < 3 { Err(TimedOut) } else { Ok(3) });
    /// assert_eq!(third, Ok(3));
    /// ```
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    ///
    /// # Panics
    /// If the retrier has a timeout, which cannot interrupt a sync closure.
    #[track_caller]
    pub fn retry_with<U>(
        &self,
        operation: impl FnMut(Attempt) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P: Blocking<E, T>,
    {
        self.run(site(&operation), None, operation)
    }

    /// [`retry`](Self::retry) for a closure that gives a future.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[track_caller]
    pub fn retry_async<U, F: Future<Output = Result<U, E>>>(
        &self,
        mut operation: impl FnMut() -> F, // To borrow `&mut` state, write a function with `#[retrying]`.
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        P: Async<E, T>,
    {
        Self::run_plain(self, site(&operation), move |()| operation())
    }

    /// [`retry_async`](Self::retry_async) for a closure that takes its [`Attempt`].
    ///
    /// Its future is `Send` only if the outcome is, since a `no_retry` during a wait makes that the result.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[track_caller]
    pub fn retry_async_with<U, F: Future<Output = Result<U, E>>>(
        &self,
        operation: impl FnMut(Attempt) -> F, // To borrow `&mut` state, write a function with `#[retrying]`.
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        P: Async<E, T>,
    {
        Self::run_async::<Result<U, E>, _, _, _>(self, site(&operation), NO_CANCEL, operation)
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

impl<E, T: ?Sized, P: Parts, X> Cancellable<'_, Retrier<E, T, P>, X> {
    /// [`Retrier::retry`], until the token is cancelled.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn retry<U>(self, mut operation: impl FnMut() -> Result<U, E>) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P: Blocking<E, T>,
        X: Borrow<crate::CancelToken>,
    {
        self.retrier.run(site(&operation), Some(self.cancel.borrow()), |()| operation())
    }

    /// [`Retrier::retry_with`], until the token is cancelled.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn retry_with<U>(
        self,
        operation: impl FnMut(Attempt) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P: Blocking<E, T>,
        X: Borrow<crate::CancelToken>,
    {
        self.retrier.run(site(&operation), Some(self.cancel.borrow()), operation)
    }

    /// [`Retrier::retry_async`], until the future ends.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[track_caller]
    pub fn retry_async<U, F: Future<Output = Result<U, E>>>(
        self,
        mut operation: impl FnMut() -> F, // To borrow `&mut` state, write a function with `#[retrying]`.
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        P: Async<E, T>,
        X: IntoFuture,
    {
        self.run_async(site(&operation), move |()| operation())
    }

    /// [`Retrier::retry_async_with`], until the future ends.
    ///
    /// # Errors
    /// The last error, with the reason for stopping.
    #[track_caller]
    pub fn retry_async_with<U, F: Future<Output = Result<U, E>>>(
        self,
        operation: impl FnMut(Attempt) -> F, // To borrow `&mut` state, write a function with `#[retrying]`.
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        P: Async<E, T>,
        X: IntoFuture,
    {
        self.run_async(site(&operation), operation)
    }

    async fn run_async<U, B: Argument, F: Future<Output = Result<U, E>>>(
        self,
        site: Site,
        operation: impl FnMut(B) -> F,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P: Async<E, T>,
        X: IntoFuture,
    {
        let cancel = pin!(self.cancel.into_future());
        Retrier::run_async::<Result<U, E>, _, _, _>(self.retrier, site, Some(cancel), operation)
            .await
    }
}
