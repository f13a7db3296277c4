//! Values for the `when` option that say which errors to retry, and combine.
//!
//! `attempts` bounds every combination.
//!
//! ```
//! use retry_core::condition::{Condition, HasStatus, at_most, status};
//! use retry_core::retrying;
//!
//! struct ApiError(u16);
//!
//! impl HasStatus for ApiError {
//!     fn status(&self) -> Option<u16> {
//!         Some(self.0)
//!     }
//! }
//!
//! // A 429 is retried until the call has made ten retries, and a 5xx until it has made two.
//! // Both limits count all retries of the call, whichever status caused them.
//! #[retrying(
//!     attempts = 11,
//!     when = status([429]).and(at_most(10)).or(status(500..=599).and(at_most(2))),
//!     sleep = |_| (),
//! )]
//! fn call(answer: u16, calls: &mut u32) -> Result<(), ApiError> {
//!     *calls += 1;
//!     Err(ApiError(answer))
//! }
//!
//! for (answer, expected) in [(429, 11), (503, 3), (402, 1)] {
//!     let mut calls = 0;
//!     assert!(call(answer, &mut calls).is_err());
//!     assert_eq!(calls, expected);
//! }
//! ```

mod api;
mod cause;
mod combine;

pub use api::{HasCode, HasStatus, code, standard, status};
#[cfg(all(feature = "reqwest", os))]
pub(crate) use api::{is_reused_key, leaves_doubt};
#[cfg(feature = "http")]
pub(crate) use api::{may_be_reused_key, status_verdict};
pub(crate) use cause::chain;
pub use cause::{CausedBy, Concrete, DynError, caused_by, has_cause};
pub use combine::{Joined, Not, WithContext};

use crate::classify::verdict::Decision;
use crate::{Context, Transient, Verdict};

/// Judges an error `E` (or, for `when_ok`, a value).
///
/// A function or closure is one already, if it takes `&E` or `(&E, &Context)` and gives a `bool`
/// or a [`Verdict`]. `Form` tells those apart; leave it out when you implement this.
///
/// ```
/// use retry_core::condition::{Condition, transient};
/// use retry_core::{Context, Verdict, retrying};
/// use std::{io, time::Duration};
///
/// struct Patience(Duration);
///
/// impl<E> Condition<E> for Patience {
///     fn check(&self, _: &E, context: &Context) -> Verdict {
///         (context.slept() < self.0).into()
///     }
/// }
///
/// #[retrying(
///     attempts = unlimited, base_s = 1, jitter = none,
///     when = transient().and(Patience(Duration::from_secs(3))),
///     sleep = |delay| waits.push(delay.as_secs()),
/// )]
/// fn call(waits: &mut Vec<u64>) -> io::Result<()> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let mut waits = vec![];
/// call(&mut waits).unwrap_err();
/// assert_eq!(waits, [1, 2]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition on `{E}`",
    note = "give a closure or function of `&{E}` that returns `bool` or `Verdict`, or a value from `retry_core::condition`",
    note = "to match variants, write `retry_on = PATTERN` instead"
)]
pub trait Condition<E, Form = ()> {
    /// Whether to retry after `outcome`.
    fn check(&self, outcome: &E, context: &Context) -> Verdict;

    /// Whether it knows of an error type for which [`Transient::comes_from_writes`] holds.
    #[doc(hidden)]
    fn judges_writes(&self) -> bool {
        false
    }

    /// Retries if both do. The longer hint and the marks of both are kept.
    fn and<B: Condition<E, F>, F>(self, other: B) -> Joined<Self, B, fn(&E, Form, F)>
    where
        Self: Sized,
    {
        Joined::new(self, other, Verdict::and)
    }

    /// Retries if either does. Both are asked, so the longer hint and the marks of both are kept.
    fn or<B: Condition<E, F>, F>(self, other: B) -> Joined<Self, B, fn(&E, Form, F)>
    where
        Self: Sized,
    {
        Joined::new(self, other, Verdict::or)
    }

    /// Retries if this does not.
    ///
    /// ```
    /// use retry_core::condition::{Condition, always};
    ///
    /// let declined = |status: &u16| *status == 402;
    /// let condition = always().and(declined.not());
    /// assert!(condition.check(&503, &Default::default()).is_retry());
    /// assert!(!condition.check(&402, &Default::default()).is_retry());
    /// ```
    fn not(self) -> Not<Self, fn(&E, Form)>
    where
        Self: Sized,
    {
        Not::new(self)
    }
}

#[diagnostic::do_not_recommend]
impl<E, F: Fn(&E) -> V + ?Sized, V: Into<Verdict>> Condition<E> for F {
    fn check(&self, outcome: &E, _: &Context) -> Verdict {
        self(outcome).into()
    }
}

#[diagnostic::do_not_recommend]
impl<E, F: Fn(&E, &Context) -> V + ?Sized, V: Into<Verdict>> Condition<E, WithContext> for F {
    fn check(&self, outcome: &E, context: &Context) -> Verdict {
        self(outcome, context).into()
    }
}

/// Hides the `Form` of a condition, so that it can be stored as a `dyn Condition<E>`.
pub(crate) const fn erase_form<E, F, C: Condition<E, F>>(condition: C) -> combine::Erased<C, F> {
    combine::Erased(condition, core::marker::PhantomData)
}

/// Retries every error.
#[must_use]
pub const fn always<E>() -> impl Condition<E> + Copy {
    |_: &E| Verdict::retry()
}

/// Retries nothing.
///
/// ```
/// use retry_core::condition::{Condition, never};
///
/// assert!(!never().check(&"timeout", &Default::default()).is_retry());
/// ```
#[must_use]
pub const fn never<E>() -> impl Condition<E> + Copy {
    |_: &E| Verdict::stop()
}

/// Retries while the call has made fewer than `retries` retries, whatever errors caused them.
///
/// Past the limit, the reason is [`AttemptsExhausted`](crate::Reason::AttemptsExhausted).
#[must_use]
pub const fn at_most<E>(retries: u32) -> impl Condition<E> + Copy {
    erase_form::<E, WithContext, _>(move |_: &E, context: &Context| {
        Verdict::choice(if context.retries < retries {
            Decision::Retry
        } else {
            Decision::Exhausted
        })
    })
}

/// Asks the error's own [`Transient`] verdict, with its hint and its doubt.
#[must_use]
pub const fn transient<E: Transient>() -> impl Condition<E> + Copy {
    #[derive(Clone, Copy)]
    struct OwnVerdict;

    impl<E: Transient> Condition<E> for OwnVerdict {
        fn check(&self, error: &E, _: &Context) -> Verdict {
            error.verdict().of_type().keep_doubt()
        }

        fn judges_writes(&self) -> bool {
            crate::classify::transient::comes_from_writes::<E>()
        }
    }
    OwnVerdict
}
