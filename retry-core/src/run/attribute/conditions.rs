//! The ways to a verdict.

use crate::condition::Condition;
use crate::{Context, Transient, Verdict};
use core::time::Duration;

pub fn by_type<E: Transient>(error: &E) -> Verdict {
    error.verdict()
}

/// Asks the error for its own verdict if it is `Transient`, and compiles if it is not: a method of
/// the type itself comes before one of a trait.
pub struct Ask<'a, E>(pub &'a E);

impl<E: Transient> Ask<'_, E> {
    pub fn inform(self, choice: Verdict) -> Verdict {
        choice.informed_by(self.0.verdict())
    }
}

pub trait NotTransient: Sized {
    fn inform(self, choice: Verdict) -> Verdict {
        choice
    }
}

impl<E> NotTransient for Ask<'_, E> {}

pub fn into_verdict(answer: impl Into<Verdict>) -> Verdict {
    answer.into()
}

pub fn by_closure<E, V: Into<Verdict>>(error: &E, when: impl FnOnce(&E) -> V) -> V {
    when(error)
}

pub fn by_closure_with<E, V: Into<Verdict>>(
    error: &E,
    context: &Context,
    when: impl FnOnce(&E, &Context) -> V,
) -> V {
    when(error, context)
}

pub fn by_condition<E, F>(
    error: &E,
    context: &Context,
    when: &(impl Condition<E, F> + ?Sized),
) -> Verdict {
    when.check(error, context)
}

/// A closure literal inside `and` or `or`.
pub fn nested<E, V, F: Fn(&E) -> V>(_: &E, when: F) -> F {
    when
}

pub fn nested_with<E, V, F: Fn(&E, &Context) -> V>(_: &E, when: F) -> F {
    when
}

/// The other side of such an `and` or `or`, which was evaluated before the loop.
pub fn borrowed_condition<E, F, C: Condition<E, F> + ?Sized>(_: &E, when: &C) -> impl Condition<E> {
    crate::condition::erase_form(move |error: &E, context: &Context| when.check(error, context))
}

pub fn failure(answer: impl Into<Verdict>) -> Option<Verdict> {
    Some(answer.into()).filter(Verdict::is_failure)
}

#[diagnostic::on_unimplemented(
    message = "`after` names a field of type `{Self}`, which is not a wait",
    note = "make the field a `Duration` or an `Option<Duration>`"
)]
pub trait Hint: Copy + Into<Option<Duration>> {}

impl Hint for Duration {}

impl Hint for Option<Duration> {}

pub fn hint<H: Hint>(field: &H) -> Option<Duration> {
    (*field).into()
}
