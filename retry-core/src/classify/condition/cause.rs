//! Conditions on the chain of causes.

use super::Condition;
use crate::classify::error::already_retried;
use crate::{Context, Transient, Verdict};
use core::error::Error;
use core::ops::Deref;

/// The condition that [`caused_by`] and [`has_cause`] give.
///
/// It judges any `Error`, and whatever points to a `dyn Error`: `Box<dyn Error>`,
/// `anyhow::Error`, `eyre::Report`.
#[derive(Clone, Copy, Debug)]
pub struct CausedBy(fn(&(dyn Error + 'static)) -> Option<Verdict>);

/// Takes the verdict of the outermost cause of type `C`, and stops if there is none.
///
/// A [`RetryError`](crate::RetryError) on the way says stop, with its doubt: what is under it was
/// retried already. thiserror's `#[error(transparent)]` hides the error that it wraps from the chain.
///
/// ```
/// use anyhow::Context;
/// use retry_core::{caused_by, retrying};
/// use std::io;
///
/// #[retrying(when = caused_by::<io::Error>(), sleep = |_| ())]
/// fn charge(answers: &mut Vec<io::Result<u32>>) -> anyhow::Result<u32> {
///     answers.remove(0).context("charging the card")
/// }
///
/// assert_eq!(charge(&mut vec![Err(io::ErrorKind::TimedOut.into()), Ok(7)]).unwrap(), 7);
/// ```
#[must_use]
pub const fn caused_by<C: Transient + Error + 'static>() -> CausedBy {
    CausedBy(|error| find(error, |cause: &C| cause.verdict().pin_doubt()))
}

/// Retries any error with a cause of type `C`, which need not be [`Transient`].
///
/// As with [`caused_by`], a `RetryError` on the way says stop, and does so under `not` too.
///
/// ```
/// use retry_core::condition::{Condition, has_cause};
/// use std::num::ParseIntError;
///
/// let garbled = anyhow::Error::from("4x".parse::<u8>().unwrap_err());
/// assert!(has_cause::<ParseIntError>().check(&garbled, &Default::default()).is_retry());
/// ```
#[must_use]
pub const fn has_cause<C: Error + 'static>() -> CausedBy {
    CausedBy(|error| find(error, |_: &C| Verdict::retry()))
}

fn find<C: Error + 'static>(
    error: &(dyn Error + 'static),
    judge: fn(&C) -> Verdict,
) -> Option<Verdict> {
    chain(error)
        .find_map(|cause| already_retried(cause).or_else(|| cause.downcast_ref().map(judge)))
}

/// An error and its causes, outermost first.
pub(crate) fn chain<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    core::iter::successors(Some(error), |&error| {
        // The `source` of an `io::Error` skips the error that it wraps.
        #[cfg(feature = "std")]
        if let Some(wrapped) = error.downcast_ref().and_then(std::io::Error::get_ref) {
            return Some(wrapped);
        }
        error.source()
    })
}

/// The `Form` for an `Error`.
pub enum Concrete {}

impl<E: Error + 'static> Condition<E, Concrete> for CausedBy {
    fn check(&self, error: &E, _: &Context) -> Verdict {
        (self.0)(error).unwrap_or(Verdict::stop())
    }
}

impl<E: Deref<Target: Erased>> Condition<E> for CausedBy {
    fn check(&self, error: &E, _: &Context) -> Verdict {
        (self.0)(error.deref().as_dyn()).unwrap_or(Verdict::stop())
    }
}

/// `dyn Error`, with or without `Send` and `Sync`.
pub trait Erased {
    fn as_dyn(&self) -> &(dyn Error + 'static);
}

macro_rules! erased {
    ($($object:ty),*) => {$(
        impl Erased for $object {
            fn as_dyn(&self) -> &(dyn Error + 'static) {
                self
            }
        }
    )*};
}
erased!(dyn Error, dyn Error + Send, dyn Error + Send + Sync);
