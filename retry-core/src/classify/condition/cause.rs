//! Conditions on the chain of causes.

use super::Condition;
use crate::classify::give_up::already_retried;
use crate::{Context, Rejected, TimedOut, Transient, Verdict};
use core::error::Error;
use core::ops::Deref;

/// The condition that [`caused_by`] and [`has_cause`] give.
///
/// It judges any `Error`, and whatever points to a `dyn Error`: `Box<dyn Error>`,
/// `anyhow::Error`, `eyre::Report`.
#[derive(Clone, Copy, Debug)]
pub struct CausedBy {
    judge: fn(&(dyn Error + 'static)) -> Option<Verdict>,
    writes: fn() -> bool,
}

/// Takes the verdict of the outermost cause of type `C`. If there is none, it stops in doubt.
///
/// For a body that can fail in several ways, name each type and join them with
/// [`or`](Condition::or). A [`TimedOut`], a [`Rejected`] and tokio's `Elapsed` need not be named:
/// they are always recognised.
///
/// A [`RetryError`](crate::RetryError) on the way says stop, with its doubt, because what is under
/// it was retried already. An `io::Error` or a `Rejected` under another error is always in doubt, because that
/// error may have done more first. thiserror's `#[error(transparent)]` hides the error that it
/// wraps from the chain, unless that is a `RetryError`.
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
    let by_cause: fn(&(dyn Error + 'static)) -> _ = |error| {
        let related = |(depth, cause)| {
            C::verdict_on_source(cause).or_else(|| interruption(cause, depth == 0))
        };
        find(error, judge::<C>).or_else(|| chain(error).enumerate().find_map(related))
    };
    CausedBy { judge: by_cause, writes: crate::classify::transient::comes_from_writes::<C> }
}

fn judge<C: Transient + Error + 'static>(cause: &C, is_outermost: bool) -> Verdict {
    let verdict = cause.verdict();
    if !is_outermost && speaks_for_one_connection(cause) && !verdict.was_retried() {
        return verdict.unsure();
    }
    if verdict.is_certain() { verdict.of_type() } else { verdict.in_doubt() }
}

fn speaks_for_one_connection(cause: &(dyn Error + 'static)) -> bool {
    #[cfg(feature = "std")]
    if cause.is::<std::io::Error>() {
        return true;
    }
    cause.is::<Rejected>()
}

/// The verdict on an error that comes from a timer or a breaker, and not from the work itself.
fn interruption(cause: &(dyn Error + 'static), is_outermost: bool) -> Option<Verdict> {
    #[cfg(all(feature = "tokio", os))]
    if let Some(elapsed) = cause.downcast_ref::<tokio::time::error::Elapsed>() {
        return Some(elapsed.verdict());
    }
    let timed_out = cause.downcast_ref().map(TimedOut::verdict);
    timed_out.or_else(|| cause.downcast_ref::<Rejected>().map(|cause| judge(cause, is_outermost)))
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
    CausedBy { judge: |error| find(error, |_: &C, _| Verdict::retry()), writes: || false }
}

fn find<C: Error + 'static>(
    error: &(dyn Error + 'static),
    judge: fn(&C, bool) -> Verdict,
) -> Option<Verdict> {
    chain(error).enumerate().find_map(|(depth, cause)| {
        already_retried(cause).or_else(|| Some(judge(cause.downcast_ref()?, depth == 0)))
    })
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

/// The `Form` of a [`CausedBy`] that judges an `Error`, and not a pointer to one.
#[derive(Debug)]
pub enum Concrete {}

impl<E: Error + 'static> Condition<E, Concrete> for CausedBy {
    fn check(&self, error: &E, _: &Context) -> Verdict {
        (self.judge)(error).unwrap_or(Verdict::stop())
    }

    fn judges_writes(&self) -> bool {
        (self.writes)()
    }
}

impl<E: Deref<Target: DynError>> Condition<E> for CausedBy {
    fn check(&self, error: &E, _: &Context) -> Verdict {
        (self.judge)(error.deref().as_dyn()).unwrap_or(Verdict::stop())
    }

    fn judges_writes(&self) -> bool {
        (self.writes)()
    }
}

/// `dyn Error`, with or without `Send` and `Sync`: what `anyhow::Error` or a box points to.
pub trait DynError {
    /// The error without those bounds.
    fn as_dyn(&self) -> &(dyn Error + 'static);
}

macro_rules! erased {
    ($($object:ty),*) => {$(
        impl DynError for $object {
            fn as_dyn(&self) -> &(dyn Error + 'static) {
                self
            }
        }
    )*};
}
erased!(dyn Error, dyn Error + Send, dyn Error + Send + Sync);
