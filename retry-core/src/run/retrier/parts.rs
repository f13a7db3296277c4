//! The traits in the signatures of [`Retrier`](crate::Retrier).
//!
//! You need them only to write code that is generic over retriers, and then only as bounds. To
//! store a retrier or pass it on, call [`shared`](crate::Retrier::shared) and write `Retrier<E>`.

pub use super::hooks::{Hooks, Judge, Sees};
#[doc(hidden)]
pub use super::{
    environment::{AsyncHook, AsyncSleep, Clock, Env, HookFuture, Real, Rng, Sleep},
    hooks::ByType,
    shared::{SharedCondition, SharedParts},
};
use crate::condition::Condition;

/// The `P` of a retrier: the types of its closures and pointers.
pub trait Parts {
    /// The condition.
    type When;
    /// The backoff, the limits, `when_ok` and each `on_retry`.
    type Hooks;
    /// The sleep, the clock, the rng and `on_retry_async`.
    type Env;
}

impl<W, H, V> Parts for (W, H, V) {
    type When = W;
    type Hooks = H;
    type Env = V;
}

/// The [`Parts`] of a retrier that can run a sync closure.
pub trait Blocking<E, T: ?Sized>: Decides<E, T> + Parts<Env: Sleep> {}
impl<E, T: ?Sized, P: Decides<E, T, Env: Sleep>> Blocking<E, T> for P {}

/// The [`Parts`] of a retrier that can run an async closure or a stream.
pub trait Async<E, T: ?Sized>: Decides<E, T> + Parts<Env: AsyncSleep + AsyncHook<T, E>> {}
impl<E, T: ?Sized, P: Decides<E, T, Env: AsyncSleep + AsyncHook<T, E>>> Async<E, T> for P {}

/// What every kind of call needs.
#[doc(hidden)]
pub trait Decides<E, T: ?Sized>:
    Parts<When: Condition<E>, Hooks: Hooks<E, T>, Env: Clock + Rng>
{
}
impl<E, T: ?Sized, P> Decides<E, T> for P where
    P: Parts<When: Condition<E>, Hooks: Hooks<E, T>, Env: Clock + Rng>
{
}

// What the setters make of `P`.
#[doc(hidden)]
pub type With<P, H> = (<P as Parts>::When, H, <P as Parts>::Env);
#[doc(hidden)]
pub type When<P, W> = (W, <P as Parts>::Hooks, <P as Parts>::Env);
#[doc(hidden)]
pub type WithEnv<P, S, C, R, A> = (<P as Parts>::When, <P as Parts>::Hooks, Env<S, C, R, A>);
