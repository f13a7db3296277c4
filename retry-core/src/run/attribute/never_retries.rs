//! Asks whether a function with `idempotent = false` could ever retry, and whether one with a pacer could
//! ever start it. None of this code runs.
//!
//! A method of the type itself comes before one of a trait, which gives each question its default.

use super::Ask;
use crate::Transient;

pub struct Marked;
pub struct Unmarked;

impl<E: Transient> Ask<'_, E> {
    pub fn marks(self) -> Marked {
        Marked
    }
}

pub trait HasNoMarks: Sized {
    fn marks(self) -> Unmarked {
        Unmarked
    }

    fn throttle_marks(self) -> Marked {
        Marked
    }
}

impl<E> HasNoMarks for Ask<'_, E> {}

/// An error, and either a condition's answer on it or the function that would give one.
pub struct Answer<'a, E, A: ?Sized>(pub &'a E, pub &'a A);

pub struct Bool;
pub struct Other;

impl<E> Answer<'_, E, bool> {
    pub fn kind(self) -> Bool {
        Bool
    }
}

/// Answers for a function that gives a `bool`, and one reference further on, for all else.
pub trait AnswerKind {
    type Kind;

    fn kind(self) -> Self::Kind;
}

impl<E, F: Fn(&E) -> bool + ?Sized> AnswerKind for Answer<'_, E, F> {
    type Kind = Bool;

    fn kind(self) -> Bool {
        Bool
    }
}

impl<E, A: ?Sized> AnswerKind for &Answer<'_, E, A> {
    type Kind = Other;

    fn kind(self) -> Other {
        Other
    }
}

#[diagnostic::on_unimplemented(
    message = "this function can never retry",
    label = "only a failure that had no effect is retried, and nothing here can say so",
    note = "a `bool` or a pattern says only whether to retry, and the error is not `Transient`",
    note = "derive `Transient` and mark such failures `#[transient(no_effect)]`, or have `when` give `Verdict::retry().no_effect()` for them"
)]
pub trait CanRetry {}

#[diagnostic::do_not_recommend]
impl<Kind> CanRetry for (Marked, Kind) {}

#[diagnostic::do_not_recommend]
impl CanRetry for (Unmarked, Other) {}

pub fn can_retry(_: impl CanRetry) {}

/// An error whose verdict never says `throttled`. The derive implements it where its marks show that.
pub trait NeverThrottled {}

impl NeverThrottled for crate::Rejected {}
impl NeverThrottled for crate::TimedOut {}

impl<E: NeverThrottled> Ask<'_, E> {
    pub fn throttle_marks(self) -> Unmarked {
        Unmarked
    }
}

#[diagnostic::on_unimplemented(
    message = "this `pacer` could never start, since nothing here says that a failure is `throttled`",
    label = "a pacer slows down only after a throttled failure",
    note = "derive `Transient` and mark the rate limit's variant `#[transient(throttled)]`, or judge another library's error with `#[transient(with = your_function)]`",
    note = "or have `when` give `Verdict::retry().throttled()` for it, and not a `bool`"
)]
pub trait CanThrottle {}

#[diagnostic::do_not_recommend]
impl CanThrottle for (Marked, Marked, Bool) {}

#[diagnostic::do_not_recommend]
impl<A, B> CanThrottle for (A, B, Other) {}

pub fn can_throttle(_: impl CanThrottle) {}
