//! Moves the state of an attempt into the thread-local while it runs, and out again.

use super::deadline::{Narrowed, RealClock};
use super::frame::Frame;
use super::marks::Marks;
use super::{limits, thread};
use crate::call::config::Config;
use crate::platform::Moment;

/// What an attempt shows the calls inside it. It borrows nothing, so the body can borrow anything.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    /// Whether all the other fields are at their defaults.
    is_plain: bool,
    inherit: bool,
    /// The clock of the call's deadline, if it has one to pass on.
    clock: Option<RealClock>,
    budget: Option<limits::Key>,
    breaker: Option<limits::Key>,
    #[cfg(feature = "std")]
    attempt: Option<core::num::NonZeroUsize>,
}

impl Scope {
    #[inline]
    pub(in crate::call) fn new(config: &Config<'_>) -> Self {
        let (inherit, budget, breaker) = (config.inherit, config.budget, config.breaker);
        let clock = config.policy.deadline().and(RealClock::of(config.clock));
        Self {
            is_plain: inherit && clock.is_none() && budget.is_none() && breaker.is_none(),
            inherit,
            clock,
            budget: budget.map(limits::key),
            breaker: breaker.map(limits::key),
            #[cfg(feature = "std")]
            attempt: None,
        }
    }

    /// Lets the body report progress, under the id that this gives.
    #[inline]
    pub(in crate::call) fn bind(&mut self) -> usize {
        self.is_plain = false;
        #[cfg(feature = "std")]
        return self.attempt.insert(super::progress::new_id()).get();
        #[cfg(not(feature = "std"))]
        0
    }

    #[inline]
    pub(in crate::call) fn enter<'a>(
        &'a self,
        frame: &'a mut Frame,
        deadline: &'a mut Option<Moment>,
    ) -> Inside<'a> {
        let shown = if self.is_plain { None } else { Some(self.show(frame, deadline)) };
        if frame.marks.has(Marks::GIVE_UPS) {
            frame.give_ups.push();
        }
        let outer = thread(|thread| thread.marks.replace(frame.marks));
        Inside { frame, outer, shown }
    }

    #[inline]
    fn show<'a>(&'a self, frame: &mut Frame, deadline: &'a mut Option<Moment>) -> Shown<'a> {
        limits::push(self.budget, frame.budget_was_claimed());
        limits::push(self.breaker, frame.breaker_was_claimed());
        Shown {
            scope: self,
            _deadline: Narrowed::new(deadline, self.clock, self.inherit),
            #[cfg(feature = "std")]
            attempt: self.attempt.map(|id| super::progress::Bound::new(id, &mut frame.marks)),
        }
    }
}

/// What it takes to undo [`Scope::show`].
struct Shown<'a> {
    scope: &'a Scope,
    _deadline: Narrowed<'a>,
    #[cfg(feature = "std")]
    attempt: Option<super::progress::Bound>,
}

impl Shown<'_> {
    #[inline]
    fn hide(self, marks: &mut Marks) {
        let breaker = Marks::BREAKER_CLAIMED.when(limits::pop(self.scope.breaker));
        let budget = Marks::BUDGET_CLAIMED.when(limits::pop(self.scope.budget));
        *marks = *marks | breaker | budget;
        #[cfg(feature = "std")]
        if let Some(attempt) = self.attempt {
            attempt.unbind(marks);
        }
    }
}

/// While this lives, new calls on this thread are inside the attempt. A panic drops it too.
pub(in crate::call) struct Inside<'a> {
    frame: &'a mut Frame,
    outer: Marks,
    shown: Option<Shown<'a>>,
}

impl Drop for Inside<'_> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn leave_rarely(frame: &mut Frame) {
            if frame.marks.has(Marks::GIVE_UPS) {
                frame.give_ups.pop();
            }
            #[cfg(feature = "std")]
            super::progress::pass_outwards(&mut frame.marks);
        }
        self.frame.marks = thread(|thread| thread.marks.replace(self.outer));
        if let Some(shown) = self.shown.take() {
            shown.hide(&mut self.frame.marks);
        }
        if self.frame.marks.has(Marks::GIVE_UPS | Marks::OUTER_PROGRESS) {
            leave_rarely(self.frame);
        }
    }
}
