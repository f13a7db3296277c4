//! The sleep, clock and rng of a `Retrier`: the platform's, or the user's closures.

use super::hooks::Hooks;
use crate::Retrier;
use core::time::Duration;

#[derive(Clone, Copy)]
pub struct Env<S = Real, C = Real, R = Real> {
    pub(super) sleep: S,
    pub(super) clock: C,
    pub(super) rng: R,
}

impl Env {
    pub(super) const REAL: Self = Self { sleep: Real, clock: Real, rng: Real };
}

/// Implements the traits below only on a platform that has such things.
#[derive(Clone, Copy)]
pub struct Real;

impl<E, T: ?Sized, W, H: Hooks<E, T>, S, C, R> Retrier<E, T, W, H, Env<S, C, R>> {
    /// Waits with this instead of the real sleep. For `retry_async` it gives a future.
    pub fn sleep<F: Fn(Duration) -> O, O>(self, sleep: F) -> Retrier<E, T, W, H, Env<F, C, R>> {
        self.map(|when, hooks, Env { clock, rng, .. }| (when, hooks, Env { sleep, clock, rng }))
    }

    /// Reads the time since any fixed moment from this instead of the real clock.
    pub fn clock<F: Fn() -> Duration>(self, clock: F) -> Retrier<E, T, W, H, Env<S, F, R>> {
        self.map(|when, hooks, Env { sleep, rng, .. }| (when, hooks, Env { sleep, clock, rng }))
    }

    /// Draws jitter, from 0 to 1, from this instead of the real rng.
    pub fn rng<F: Fn() -> f64>(self, rng: F) -> Retrier<E, T, W, H, Env<S, C, F>> {
        self.map(|when, hooks, Env { sleep, clock, .. }| (when, hooks, Env { sleep, clock, rng }))
    }
}

#[diagnostic::on_unimplemented(
    message = "this call needs a blocking `sleep`",
    note = "there is no default without `std` or on wasm32-unknown-unknown: add `.sleep(|delay| ..)` to a `Retrier`"
)]
pub trait Sleep {
    fn sleep(&self, delay: Duration);

    /// A user's sleep cannot be woken, so the token takes effect when it returns.
    #[cfg(feature = "std")]
    fn sleep_unless_cancelled(&self, _: &crate::CancelToken, delay: Duration) {
        self.sleep(delay);
    }
}

#[diagnostic::do_not_recommend]
impl<F: Fn(Duration)> Sleep for F {
    fn sleep(&self, delay: Duration) {
        self(delay);
    }
}

#[diagnostic::on_unimplemented(
    message = "this call needs a `sleep` that gives a future",
    note = "there is no default without `std` or on wasm32-unknown-unknown: add `.sleep(|delay| async {{ .. }})` to a `Retrier`"
)]
pub trait AsyncSleep {
    type Future: Future;

    fn sleep(&self, delay: Duration) -> Self::Future;
}

#[diagnostic::do_not_recommend]
impl<F: Fn(Duration) -> S, S: IntoFuture> AsyncSleep for F {
    type Future = S::IntoFuture;

    fn sleep(&self, delay: Duration) -> Self::Future {
        self(delay).into_future()
    }
}

#[diagnostic::on_unimplemented(
    message = "this call needs a `clock`",
    note = "there is no default without `std` or on wasm32-unknown-unknown: add `.clock(|| time_since_start)` to a `Retrier`"
)]
pub trait Clock {
    fn now(&self, is_async: bool) -> Duration;
}

#[diagnostic::do_not_recommend]
impl<F: Fn() -> Duration> Clock for F {
    fn now(&self, _: bool) -> Duration {
        self()
    }
}

#[diagnostic::on_unimplemented(
    message = "this call needs an `rng`",
    note = "there is no default without `std` or on wasm32-unknown-unknown: add `.rng(|| from_0_to_1)` to a `Retrier`"
)]
pub trait Rng {
    fn random(&self) -> f64;
}

#[diagnostic::do_not_recommend]
impl<F: Fn() -> f64> Rng for F {
    fn random(&self) -> f64 {
        self()
    }
}
