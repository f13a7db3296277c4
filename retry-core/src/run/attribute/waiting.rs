//! `backoff`, `sleep`, `clock`, `rng` and `cancel`.

use crate::backoff::{Backoff, Failure};
use crate::call::step::Draw;
use core::cell::RefCell;
use core::time::Duration;

/// Lets a `&&CancelToken` coerce.
#[cfg(feature = "std")]
pub fn token(token: &crate::CancelToken) -> &crate::CancelToken {
    token
}

#[diagnostic::on_unimplemented(
    message = "in an async function this option takes a future, not `{Self}`",
    note = "for `cancel`, write `cancel = token.cancelled()` with tokio-util's token, or give any future that ends on shutdown",
    note = "for `sleep`, write `sleep = |delay| async move {{ .. }}`, or remove it for a timer that works on any executor"
)]
pub trait Awaitable<Form> {
    type Future: Future;

    fn awaitable(self) -> Self::Future;
}

#[diagnostic::do_not_recommend]
impl<F: IntoFuture> Awaitable<()> for F {
    type Future = F::IntoFuture;

    #[inline]
    fn awaitable(self) -> Self::Future {
        self.into_future()
    }
}

/// Has no types. Given only one impl of [`Awaitable`], the compiler would assume that it applies
/// and report a mistake at every use of the future.
pub trait Unused {}

#[diagnostic::do_not_recommend]
impl<F: Unused> Awaitable<bool> for F {
    type Future = core::future::Pending<()>;

    fn awaitable(self) -> Self::Future {
        core::future::pending()
    }
}

pub fn backoff<E>(
    error: Option<&E>,
    strategy: &(impl Backoff<E> + ?Sized),
) -> impl Fn(Draw) -> Option<Duration> {
    move |draw| strategy.delay(&Failure { draw, error })
}

pub fn backoff_closure<E, D: Into<Option<Duration>>>(
    error: Option<&E>,
    strategy: impl FnMut(&Failure<'_, E>) -> D,
) -> impl Fn(Draw) -> Option<Duration> {
    let strategy = RefCell::new(strategy);
    move |draw| strategy.borrow_mut()(&Failure { draw, error }).into()
}

/// Lets a `clock` or `rng` closure mutate what it borrows.
pub fn source<R>(source: impl FnMut() -> R) -> impl Fn() -> R {
    let source = RefCell::new(source);
    move || source.borrow_mut()()
}

#[inline]
pub fn own_sleep(
    delay: Duration,
    sleep: impl FnOnce(Duration), // In a sync function, `sleep` must block and return `()`.
) {
    sleep(delay);
}

#[inline]
pub fn own_sleep_async<F>(delay: Duration, sleep: impl FnOnce(Duration) -> F) -> F {
    sleep(delay)
}
