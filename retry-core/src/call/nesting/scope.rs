//! What an attempt shows the calls inside it, beyond its marks.

use super::deadline::{Deadline, Detached};
use super::limits::{SharedBreaker, SharedBudget};
use super::marks::Marks;
use crate::call::Call;
use crate::call::config::Config;
use core::cell::Cell;

/// A part of a call that is in the thread-local while its attempt runs, or a pair of such parts.
///
/// A front end names the parts that its options can have, so a call pays only for those. A scope
/// borrows nothing from the options, so the body can borrow anything.
pub trait Scope {
    /// What has to be undone afterwards.
    type Shown: Shown;

    /// Puts the part into the thread-local, and adds to the attempt's `marks`.
    fn show(self, call: &mut Call, marks: Marks) -> (Self::Shown, Marks);
}

/// A [`Scope`] while it is in the thread-local.
pub trait Shown: Copy {
    /// Takes it out again, and adds to `marks` what the calls inside did to it.
    fn hide(self, call: &mut Call, marks: Marks) -> Marks;
}

/// A scope that follows from a call's options.
pub trait FromConfig: Scope + Copy {
    /// Whether a call with these options has this part.
    #[must_use]
    fn applies(_: &Config<'_>) -> bool {
        true
    }

    /// The part, for a call that it applies to.
    fn new(config: &Config<'_>) -> Self;
}

impl Scope for () {
    type Shown = ();

    #[inline(always)]
    fn show(self, _: &mut Call, marks: Marks) -> ((), Marks) {
        ((), marks)
    }
}

impl Shown for () {
    #[inline(always)]
    fn hide(self, _: &mut Call, marks: Marks) -> Marks {
        marks
    }
}

impl FromConfig for () {
    #[inline(always)]
    fn new(_: &Config<'_>) {}
}

impl<S: Shown> Shown for &S {
    #[inline(always)]
    fn hide(self, call: &mut Call, marks: Marks) -> Marks {
        (*self).hide(call, marks)
    }
}

impl<A: Scope, B: Scope> Scope for (A, B) {
    type Shown = (A::Shown, B::Shown);

    #[inline(always)]
    fn show(self, call: &mut Call, marks: Marks) -> (Self::Shown, Marks) {
        let (first, marks) = self.0.show(call, marks);
        let (second, marks) = self.1.show(call, marks);
        ((first, second), marks)
    }
}

impl<A: Shown, B: Shown> Shown for (A, B) {
    #[inline(always)]
    fn hide(self, call: &mut Call, marks: Marks) -> Marks {
        let marks = self.1.hide(call, marks);
        self.0.hide(call, marks)
    }
}

impl<A: FromConfig, B: FromConfig> FromConfig for (A, B) {
    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        (A::new(config), B::new(config))
    }
}

/// A part that applies or not by an option's value at run time.
impl<S: Scope> Scope for Option<S> {
    type Shown = Option<S::Shown>;

    #[inline(always)]
    fn show(self, call: &mut Call, marks: Marks) -> (Self::Shown, Marks) {
        let Some(part) = self else { return (None, marks) };
        let (shown, marks) = part.show(call, marks);
        (Some(shown), marks)
    }
}

impl<S: Shown> Shown for Option<S> {
    #[inline(always)]
    fn hide(self, call: &mut Call, marks: Marks) -> Marks {
        self.map_or(marks, |part| part.hide(call, marks))
    }
}

impl<S: FromConfig> FromConfig for Option<S> {
    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        if S::applies(config) { Some(S::new(config)) } else { None }
    }
}

/// Every part that the options of a `Retrier` can have.
pub(crate) type AllParts<const ASYNC: bool> =
    ((Option<Detached>, Option<Deadline<ASYNC>>), (Option<SharedBudget>, Option<SharedBreaker>));

/// Room for the parts `S`, for options that are known only at run time.
///
/// Such a scope is large and mostly empty. So it stays in one place, and the code that shows it is
/// in the program once, not once for each closure.
pub(crate) struct Slot<S: Scope>(Cell<Option<S::Shown>>);

impl<S: FromConfig> Slot<S> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self(Cell::new(None))
    }
}

/// Without a `Config`, none of the parts applies.
impl<'a, S: FromConfig> Scope for (&'a Slot<S>, Option<Config<'_>>) {
    type Shown = &'a Slot<S>;

    #[inline(always)]
    fn show(self, call: &mut Call, marks: Marks) -> (Self::Shown, Marks) {
        #[inline(never)]
        fn outlined<S: Scope>(slot: &Slot<S>, parts: S, call: &mut Call, marks: Marks) -> Marks {
            let (shown, marks) = parts.show(call, marks);
            slot.0.set(Some(shown));
            marks | Marks::UNUSUAL
        }
        let (slot, config) = self;
        (slot, config.map_or(marks, |config| outlined(slot, S::new(&config), call, marks)))
    }
}

impl<S: Scope> Shown for &Slot<S> {
    #[inline(always)]
    fn hide(self, call: &mut Call, marks: Marks) -> Marks {
        #[inline(never)]
        fn outlined(slot: &Slot<impl Scope>, call: &mut Call, marks: Marks) -> Marks {
            slot.0.get().hide(call, marks)
        }
        // A slot that is filled has added a rare mark.
        if marks.has(Marks::RARE) { outlined(self, call, marks) } else { marks }
    }
}
