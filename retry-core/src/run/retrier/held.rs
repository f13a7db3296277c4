//! How an async loop keeps the last outcome during a wait, in case the next attempt is refused.
//!
//! A future that can hold a value is `Send` only if that value is. So a type says what is held.

use crate::Rejected;
#[cfg(feature = "std")]
use {super::parts::Sees, std::boxed::Box};

/// The last outcome, in the form that the loop's future holds.
pub(super) trait Held<U, E>: Sized {
    fn hold(outcome: Result<U, E>, refusal: Option<Refusal<E>>) -> Option<Self>;

    fn take(self) -> Option<Result<U, E>>;
}

/// A call with `cancel` or an `Attempt` holds any outcome. So does every call without an allocator.
impl<U, E> Held<U, E> for Result<U, E> {
    fn hold(outcome: Self, _: Option<Refusal<E>>) -> Option<Self> {
        Some(outcome)
    }

    fn take(self) -> Option<Self> {
        Some(self)
    }
}

/// Any other call holds a value only for `when_ok`, and an error only if its retrier can refuse an attempt.
#[cfg(feature = "std")]
pub(super) struct Stash<T: ?Sized, E>(Result<Box<T>, SendError<E>>);

/// This is `Send` for every `E`, because it can be made only of one that is.
#[cfg(feature = "std")]
type SendError<E> = Box<dyn FnOnce() -> E + Send>;

#[cfg(feature = "std")]
impl<U, T: Sees<U> + ?Sized, E> Held<U, E> for Stash<T, E> {
    fn hold(outcome: Result<U, E>, refusal: Option<Refusal<E>>) -> Option<Self> {
        Some(Self(match outcome {
            Ok(value) => Ok(T::keep(value)?),
            Err(error) => Err((refusal?.stash)(error)),
        }))
    }

    fn take(self) -> Option<Result<U, E>> {
        self.0.map(T::take).map_err(|error| error()).transpose()
    }
}

/// What a retrier that can refuse an attempt knows of its error type.
pub(super) struct Refusal<E> {
    pub rejected: fn() -> E,
    #[cfg(feature = "std")]
    stash: fn(E) -> SendError<E>,
}

impl<E: From<Rejected> + Send + 'static> Refusal<E> {
    pub const NEW: Self = Self {
        rejected: || Rejected.into(),
        #[cfg(feature = "std")]
        stash: |error| Box::new(|| error),
    };
}

impl<E> Clone for Refusal<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Refusal<E> {}
