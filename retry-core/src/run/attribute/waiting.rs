//! `backoff`, `sleep`, `clock`, `rng` and `cancel`.

use crate::backoff::{Backoff, Failure};
use core::cell::RefCell;
use core::ops::Deref;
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
    strategy: &(impl Backoff<E> + ?Sized),
) -> impl Fn(&Failure<'_, E>) -> Option<Duration> {
    move |failure| strategy.delay(failure)
}

/// Finds the token in a field that holds one or points to one. A method of the type itself comes
/// before one of a trait.
pub struct Field<'a, T>(pub &'a T);

impl<'a, T: Deref> Field<'a, T> {
    pub fn token(self) -> &'a T::Target {
        self.0
    }
}

pub trait NotAPointer {
    type Token;

    fn token(self) -> Self::Token;
}

impl<'a, T> NotAPointer for Field<'a, T> {
    type Token = &'a T;

    fn token(self) -> &'a T {
        self.0
    }
}

/// Gives a clear error for any type that has no `cancelled_owned` of its own.
pub trait NotAToken {
    fn cancelled_owned(self) -> core::future::Pending<()>
    where
        Self: OwnedToken + Sized,
    {
        core::future::pending()
    }
}

impl<T> NotAToken for T {}

#[diagnostic::on_unimplemented(
    message = "`cancel` listens during the whole call, so it cannot borrow from what the body mutates",
    note = "tokio-util's `CancellationToken` is cloned for you; for a `{Self}`, write `per_call(stop = self.stop.clone()), cancel = stop.cancelled()`"
)]
pub trait OwnedToken {}

/// Lets a `clock` or `rng` closure mutate what it borrows.
pub fn source<R>(source: impl FnMut() -> R) -> impl Fn() -> R {
    let source = RefCell::new(source);
    move || source.borrow_mut()()
}

pub fn own_sleep(
    delay: Duration,
    sleep: impl FnOnce(Duration), // In a sync function, `sleep` must block and return `()`.
) {
    sleep(delay);
}

pub fn own_sleep_async<F>(delay: Duration, sleep: impl FnOnce(Duration) -> F) -> F {
    sleep(delay)
}
