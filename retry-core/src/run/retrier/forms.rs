//! The ways in which the entry points differ, as traits for the two loops.

use super::Retrier;
use super::parts::{AsyncHook, AsyncSleep, ByType, Clock, Env, Hooks, Rng};
use crate::call::Call;
use crate::call::config::{Config, Site};
use crate::call::nesting::{AllParts, Bound, Deadline, FromConfig, Scope};
use crate::call::wait::Purse;
use crate::condition::Condition;
use crate::{AnyValue, Attempt, Policy, Transient, platform};
use core::borrow::Borrow;
use core::future::Pending;
use core::marker::PhantomData;
use core::pin::Pin;

/// What a closure is given: nothing, or its [`Attempt`].
pub(super) trait Binding: Sized {
    type Scope: Scope + Copy;

    fn bind<'a>(call: &Call, config: impl FnOnce() -> Config<'a>) -> (Self::Scope, Self);
}

impl Binding for () {
    type Scope = ();

    #[inline(always)]
    fn bind<'a>(_: &Call, _: impl FnOnce() -> Config<'a>) -> ((), ()) {
        ((), ())
    }
}

impl Binding for Attempt {
    type Scope = Bound;

    #[inline(always)]
    fn bind<'a>(call: &Call, config: impl FnOnce() -> Config<'a>) -> (Bound, Self) {
        call.bind(&config())
    }
}

/// Whether the async loop can be cancelled. A type decides, because a future that may hold the
/// outcome over the sleep is `Send` only if the outcome is.
pub(super) trait Cancellation: Future + Unpin {
    type Held<O>;

    fn hold<O>(outcome: O) -> Self::Held<O>;

    fn give_back<O>(held: Self::Held<O>) -> Option<O>;
}

impl Cancellation for Pending<()> {
    type Held<O> = ();

    fn hold<O>(_: O) {}

    fn give_back<O>((): ()) -> Option<O> {
        None
    }
}

impl<X: Future> Cancellation for Pin<&mut X> {
    type Held<O> = O;

    fn hold<O>(outcome: O) -> O {
        outcome
    }

    fn give_back<O>(outcome: O) -> Option<O> {
        Some(outcome)
    }
}

/// Where the async loop finds its options: in a retrier, or in the policy of `retry_async`.
pub(super) trait Source {
    type Error;
    type Value: ?Sized;
    type When: Condition<Self::Error>;
    type Hooks: Hooks<Self::Error, Self::Value>;
    type Env: AsyncSleep + AsyncHook<Self::Value, Self::Error> + Clock + Rng;
    /// The parts of a scope that these options can have.
    type Parts: FromConfig;
    type Purse: Purse;

    fn retrier(&self) -> impl Borrow<RetrierOf<Self>>;

    fn config(&self) -> Config<'_>;

    fn purse(&self) -> Self::Purse;

    /// See [`Retrier::extras`].
    #[inline(always)]
    fn extras(&self) -> Option<Config<'_>> {
        if self.retrier().borrow().settings.has_extras { Some(self.config()) } else { None }
    }
}

type RetrierOf<S> = Retrier<
    <S as Source>::Error,
    <S as Source>::Value,
    <S as Source>::When,
    <S as Source>::Hooks,
    <S as Source>::Env,
>;

impl<'a, E, T: ?Sized, W, H, V> Source for (&'a Retrier<E, T, W, H, V>, Site)
where
    W: Condition<E>,
    H: Hooks<E, T>,
    V: AsyncSleep + AsyncHook<T, E> + Clock + Rng,
{
    type Error = E;
    type Value = T;
    type When = W;
    type Hooks = H;
    type Env = V;
    type Parts = AllParts<true>;
    type Purse = &'a Retrier<E, T, W, H, V>;

    #[inline(always)]
    fn retrier(&self) -> impl Borrow<RetrierOf<Self>> {
        self.0
    }

    #[inline(always)]
    fn config(&self) -> Config<'_> {
        self.0.config(self.1, platform::Clock::Async)
    }

    fn purse(&self) -> Self::Purse {
        self.0
    }
}

/// A policy, with the defaults for all else. It takes far less of a future than a retrier would.
pub(super) struct Plain<P, E>(pub P, pub Site, pub PhantomData<fn(E)>);

impl<P: Borrow<Policy>, E: Transient> Source for Plain<P, E>
where
    for<'a> Env: AsyncSleep + Clock + Rng,
{
    type Error = E;
    type Value = dyn AnyValue;
    type When = ByType;
    type Hooks = ();
    type Env = Env;
    type Parts = Deadline<true>;
    type Purse = ();

    #[inline(always)]
    fn retrier(&self) -> impl Borrow<RetrierOf<Self>> {
        Retrier::new(*self.0.borrow())
    }

    #[inline(always)]
    fn config(&self) -> Config<'_> {
        Config { policy: self.0.borrow(), ..Config::new(self.1, platform::Clock::Async) }
    }

    fn purse(&self) {}
}
