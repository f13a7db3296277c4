//! What a `Retrier` waits with: the platform's sleep, clock and rng or the user's, and an async hook.

use super::parts::{Parts, WithEnv};
use crate::platform::cancel::CancelToken;
use crate::{Retrier, RetryEvent};
use core::future::Pending;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

/// A retrier's sleep, clock and rng, each [`Real`] or a closure, and its async hook or `()`.
#[derive(Clone, Copy, Debug)]
pub struct Env<S = Real, C = Real, R = Real, A = ()> {
    sleep: S,
    clock: C,
    rng: R,
    hook: A,
}

impl Env {
    pub(super) const REAL: Self = Self { sleep: Real, clock: Real, rng: Real, hook: () };
}

/// The platform's sleep, clock or rng, where it has them.
#[derive(Clone, Copy, Debug)]
pub struct Real;

impl<E, T: ?Sized, P: Parts<Env = Env<S, C, R, A>>, S, C, R, A> Retrier<E, T, P> {
    /// Waits with this instead of the real sleep. For `retry_async` it gives a future.
    pub fn sleep<F: Fn(Duration) -> O, O>(self, sleep: F) -> Retrier<E, T, WithEnv<P, F, C, R, A>> {
        self.map(|w, h, Env { clock, rng, hook, .. }| (w, h, Env { sleep, clock, rng, hook }))
    }

    /// Reads the time since any fixed moment from this instead of the real clock.
    pub fn clock<F: Fn() -> Duration>(self, clock: F) -> Retrier<E, T, WithEnv<P, S, F, R, A>> {
        self.map(|w, h, Env { sleep, rng, hook, .. }| (w, h, Env { sleep, clock, rng, hook }))
    }

    /// Draws jitter, from 0 to 1, from this instead of the real rng.
    pub fn rng<F: Fn() -> f64>(self, rng: F) -> Retrier<E, T, WithEnv<P, S, C, F, A>> {
        self.map(|w, h, Env { sleep, clock, hook, .. }| (w, h, Env { sleep, clock, rng, hook }))
    }
}

impl<E, T: ?Sized, P: Parts<Env = Env<S, C, R>>, S, C, R> Retrier<E, T, P> {
    /// Awaits the future that `hook` gives before each wait, after any `on_retry`.
    ///
    /// The future cannot borrow from the event, so copy what it needs first. The retrier that this
    /// gives has no sync `retry` and no `shared`: add the hook to a clone of a shared one.
    ///
    /// ```
    /// use retry_core::{Policy, Retrier};
    /// use std::{cell::Cell, io};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let token = Cell::new("expired");
    /// let retrier = Retrier::<io::Error>::new(Policy::DEFAULT)
    ///     .when(|error| error.kind() == io::ErrorKind::PermissionDenied)
    ///     .on_retry_async(|_| async { token.set("fresh") });
    ///
    /// let get = || async {
    ///     if token.get() == "fresh" { Ok(200) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    /// };
    /// assert_eq!(retrier.retry_async(get).await.unwrap(), 200);
    /// # }
    /// ```
    #[allow(clippy::type_complexity, reason = "nobody writes this type")]
    pub fn on_retry_async<F: Fn(RetryEvent<'_, T, E>) -> O, O: Future<Output = ()>>(
        self,
        hook: F,
    ) -> Retrier<E, T, WithEnv<P, S, C, R, Hook<F, O>>> {
        let hook = (hook, PhantomData);
        self.map(|w, h, Env { sleep, clock, rng, .. }| (w, h, Env { sleep, clock, rng, hook }))
    }
}

/// An [`Env`] that can serve a sync call.
#[diagnostic::on_unimplemented(
    message = "this call needs a blocking `sleep`, and cannot await an `on_retry_async`",
    note = "there is no default without `std` or on wasm32-unknown-unknown: add `.sleep(|delay| ..)` to a `Retrier`"
)]
pub trait Sleep {
    /// Blocks for `delay`. The real sleep returns early once `cancel` is cancelled.
    fn sleep(&self, delay: Duration, cancel: Option<&CancelToken>);
}

#[diagnostic::do_not_recommend]
impl<F: Fn(Duration), C, R> Sleep for Env<F, C, R> {
    fn sleep(&self, delay: Duration, _: Option<&CancelToken>) {
        (self.sleep)(delay);
    }
}

/// An [`Env`] that can serve an async call.
#[diagnostic::on_unimplemented(
    message = "this call needs a `sleep` that gives a future",
    note = "there is no default without `std` or, without the `web` feature, on wasm32-unknown-unknown: add `.sleep(|delay| async {{ .. }})` to a `Retrier`"
)]
pub trait AsyncSleep {
    /// The future of one wait.
    type Future: Future;

    /// Waits for `delay`.
    fn sleep(&self, delay: Duration) -> Self::Future;
}

#[diagnostic::do_not_recommend]
impl<F: Fn(Duration) -> S, S: IntoFuture, C, R, A> AsyncSleep for Env<F, C, R, A> {
    type Future = S::IntoFuture;

    fn sleep(&self, delay: Duration) -> Self::Future {
        (self.sleep)(delay).into_future()
    }
}

/// An [`Env`] with a clock.
#[diagnostic::on_unimplemented(
    message = "this call needs a `clock`",
    note = "there is no default without `std` or, without the `web` feature, on wasm32-unknown-unknown: add `.clock(|| time_since_start)` to a `Retrier`"
)]
pub trait Clock {
    /// The user's clock, or `None` for the real one.
    fn own_clock(&self) -> Option<&dyn Fn() -> Duration> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<S, F: Fn() -> Duration, R, A> Clock for Env<S, F, R, A> {
    fn own_clock(&self) -> Option<&dyn Fn() -> Duration> {
        Some(&self.clock)
    }
}

/// An [`Env`] with a source of jitter.
#[diagnostic::on_unimplemented(
    message = "this call needs an `rng`",
    note = "there is no default without `std` or, without the `web` feature, on wasm32-unknown-unknown: add `.rng(|| from_0_to_1)` to a `Retrier`"
)]
pub trait Rng {
    /// The user's rng, or `None` for the real one.
    fn own_rng(&self) -> Option<&dyn Fn() -> f64> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<S, C, F: Fn() -> f64, A> Rng for Env<S, C, F, A> {
    fn own_rng(&self) -> Option<&dyn Fn() -> f64> {
        Some(&self.rng)
    }
}

/// An [`Env`] with or without an async hook.
///
/// Its type tells which, because a future that holds the failed outcome during a hook is `Send`
/// only if that outcome is. The future is named apart from [`AsyncHook`], because the compiler
/// cannot prove a bound on `T` and `E` while it checks for `Send`.
pub trait HookFuture {
    /// Runs the hook, and then gives the outcome `O` back.
    type Future<O>: Future<Output = O>;
}

/// An [`Env`] whose async hook, if it has one, takes events about `T` and `E`.
pub trait AsyncHook<T: ?Sized, E>: HookFuture {
    /// Starts the hook on the `event` for `outcome`.
    ///
    /// # Errors
    /// Without a hook, it gives the outcome back at once.
    fn start<O>(
        &self,
        outcome: O,
        _event: impl FnOnce(&O) -> RetryEvent<'_, T, E>,
    ) -> Result<Self::Future<O>, O> {
        Err(outcome)
    }
}

impl<S, C, R> HookFuture for Env<S, C, R> {
    type Future<O> = Pending<O>;
}

impl<T: ?Sized, E, S, C, R> AsyncHook<T, E> for Env<S, C, R> {}

/// A hook `F`, and the type of its future.
type Hook<F, X> = (F, PhantomData<fn() -> X>);

impl<S, C, R, F, X: Future> HookFuture for Env<S, C, R, Hook<F, X>> {
    type Future<O> = Then<X, O>;
}

impl<T: ?Sized, E, S, C, R, F, X: Future> AsyncHook<T, E> for Env<S, C, R, Hook<F, X>>
where
    F: Fn(RetryEvent<'_, T, E>) -> X,
{
    fn start<O>(
        &self,
        outcome: O,
        event: impl FnOnce(&O) -> RetryEvent<'_, T, E>,
    ) -> Result<Then<X, O>, O> {
        Ok(Then { first: (self.hook.0)(event(&outcome)), value: Some(outcome) })
    }
}

pin_project_lite::pin_project! {
    /// The future of an async hook, which gives the outcome back once the hook has ended.
    pub struct Then<F, T> {
        #[pin]
        first: F,
        value: Option<T>,
    }
}

impl<F: Future, T> Future for Then<F, T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        this.first.poll(cx).map(|_| this.value.take().expect("polled after it ended"))
    }
}

#[cfg(any(os, web))]
mod real {
    use super::{AsyncSleep, Clock, Duration, Env, Real, Rng};
    use crate::platform;

    #[cfg(os)]
    impl<C, R> super::Sleep for Env<Real, C, R> {
        fn sleep(&self, delay: Duration, cancel: Option<&crate::CancelToken>) {
            platform::sleep(delay, cancel);
        }
    }

    impl<C, R, A> AsyncSleep for Env<Real, C, R, A> {
        type Future = platform::Timer;

        fn sleep(&self, delay: Duration) -> Self::Future {
            platform::sleep_async(delay)
        }
    }

    impl<S, R, A> Clock for Env<S, Real, R, A> {}

    impl<S, C, A> Rng for Env<S, C, Real, A> {}
}
