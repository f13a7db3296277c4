//! The optional parts of a `Retrier`. Each setter adds one to a list of nested pairs.

use crate::backoff::Backoff;
use crate::condition::Condition;
use crate::limit::{Limits, Shared};
use crate::{Context, RetryEvent, Transient, Verdict};
use core::ops::Deref;
#[cfg(feature = "std")]
use std::boxed::Box;

/// The `T` of a [`Retrier`](crate::Retrier) without `when_ok`, which serves calls of any `Ok` type.
pub trait AnyValue: core::fmt::Debug + Send {}

impl AnyValue for () {}

/// How a retrier for values `Self` sees an `Ok` value `U`.
#[diagnostic::on_unimplemented(
    message = "this retrier's `when_ok` judges `{Self}`, but the closure returns `{U}`"
)]
#[allow(clippy::must_use_candidate, reason = "only the loops call these")]
pub trait Sees<U> {
    /// The value as the retrier's hooks get it.
    #[doc(hidden)]
    fn see(value: &U) -> &Self;

    /// Keeps the value during a wait, if the retrier can call it a failure.
    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn keep(_: U) -> Option<Box<Self>> {
        None
    }

    /// Gives back what was kept.
    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn take(self: Box<Self>) -> Option<U> {
        None
    }
}

impl<U> Sees<U> for U {
    fn see(value: &U) -> &U {
        value
    }

    #[cfg(feature = "std")]
    fn keep(value: U) -> Option<Box<U>> {
        Some(Box::new(value))
    }

    #[cfg(feature = "std")]
    fn take(self: Box<U>) -> Option<U> {
        Some(*self)
    }
}

#[allow(clippy::elidable_lifetime_names, reason = "`'static` here would make futures not `Send`")]
impl<'a, U> Sees<U> for dyn AnyValue + 'a {
    fn see(_: &U) -> &Self {
        &()
    }
}

/// A closure of `&T` whose answer needs no type parameter, so that `when_ok::<T>` names only `T`.
pub trait Judge<T>: Fn(&T) -> <Self as Judge<T>>::Answer {
    /// A `bool` or a [`Verdict`].
    type Answer: Into<Verdict>;
}

impl<T, F: Fn(&T) -> A, A: Into<Verdict>> Judge<T> for F {
    type Answer = A;
}

/// The condition of a retrier that was given none.
#[derive(Clone, Copy, Debug)]
pub struct ByType;

impl<E: Transient> Condition<E> for ByType {
    fn check(&self, error: &E, _: &Context) -> Verdict {
        error.verdict()
    }

    fn judges_writes(&self) -> bool {
        crate::classify::transient::comes_from_writes::<E>()
    }
}

/// The options of a retrier that may each have a type of their own.
pub trait Hooks<E, T: ?Sized> {
    /// The verdict of `when_ok`, if that is set.
    #[doc(hidden)]
    fn when_ok(&self, _: &T, _: &Context) -> Option<Verdict> {
        None
    }

    /// The `backoff`, if that is set.
    #[doc(hidden)]
    fn backoff(&self) -> Option<&dyn Backoff<E>> {
        None
    }

    /// The limits that are set.
    #[doc(hidden)]
    fn limits(&self) -> Shared<'_> {
        Shared::NONE
    }

    /// Runs each `on_retry`, and tells whether there was any.
    #[doc(hidden)]
    fn on_retry(&self, _event: RetryEvent<'_, T, E>) -> bool {
        false
    }
}

impl<E, T: ?Sized> Hooks<E, T> for () {}

/// The earlier hooks and the newest, which wins.
impl<E, T: ?Sized, A: Hooks<E, T>, B: Hooks<E, T>> Hooks<E, T> for (A, B) {
    fn when_ok(&self, value: &T, context: &Context) -> Option<Verdict> {
        self.1.when_ok(value, context).or_else(|| self.0.when_ok(value, context))
    }

    fn backoff(&self) -> Option<&dyn Backoff<E>> {
        self.1.backoff().or(self.0.backoff())
    }

    fn limits(&self) -> Shared<'_> {
        self.1.limits().or(self.0.limits())
    }

    fn on_retry(&self, event: RetryEvent<'_, T, E>) -> bool {
        self.0.on_retry(event) | self.1.on_retry(event)
    }
}

pub(super) struct WhenOk<C>(pub C);

impl<E, T, C: Condition<T>> Hooks<E, T> for WhenOk<C> {
    fn when_ok(&self, value: &T, context: &Context) -> Option<Verdict> {
        Some(self.0.check(value, context))
    }
}

pub(super) struct WithBackoff<B>(pub B);

impl<E, T: ?Sized, B: Backoff<E>> Hooks<E, T> for WithBackoff<B> {
    fn backoff(&self) -> Option<&dyn Backoff<E>> {
        Some(&self.0)
    }
}

/// A pointer to a limit.
pub(super) struct WithLimit<P>(pub P);

impl<E, T: ?Sized, P: Deref<Target: Limits>> Hooks<E, T> for WithLimit<P> {
    fn limits(&self) -> Shared<'_> {
        Limits::limits(&*self.0)
    }
}

pub(super) struct OnRetry<F>(pub F);

impl<E, T: ?Sized, F: Fn(RetryEvent<'_, T, E>)> Hooks<E, T> for OnRetry<F> {
    fn on_retry(&self, event: RetryEvent<'_, T, E>) -> bool {
        (self.0)(event);
        true
    }
}

/// The hooks that were added before `when_ok` fixed the type of the value.
pub(super) struct Untyped<H>(pub H);

impl<E, T, H: Hooks<E, dyn AnyValue>> Hooks<E, T> for Untyped<H> {
    fn backoff(&self) -> Option<&dyn Backoff<E>> {
        self.0.backoff()
    }

    fn limits(&self) -> Shared<'_> {
        self.0.limits()
    }

    fn on_retry(&self, event: RetryEvent<'_, T, E>) -> bool {
        self.0.on_retry(event.map(Sees::see))
    }
}
