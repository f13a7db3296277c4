//! What a call knows of the calls inside it, and what it tells the call around it.

use super::flight::Flight;
use super::give_ups::{self, Held};
use super::marks::{Marks, update};
use super::thread;
use crate::Verdict;
use crate::call::config::{Idempotent, Site};

pub(crate) struct Frame {
    pub(super) marks: Marks,
    pub(super) give_ups: Held,
    flight: Option<Flight>,
}

impl Frame {
    pub const NEW: Self = Self { marks: Marks::NONE, give_ups: Held::NONE, flight: None };

    /// Starts an attempt.
    #[inline(always)]
    pub fn open(&mut self, idempotent: Idempotent) {
        self.marks = Marks::opening(idempotent);
    }

    /// Makes this the innermost attempt on the thread, and gives the marks of the one that was.
    #[inline(always)]
    pub(in crate::call) fn enter(&mut self) -> Marks {
        let mut marks = self.marks;
        if self.give_ups.is_some() {
            self.give_ups.push();
            marks = marks | Marks::GIVE_UPS;
        }
        thread(|thread| thread.marks.replace(marks))
    }

    /// Undoes [`enter`](Self::enter).
    #[inline(always)]
    pub(in crate::call) fn leave(&mut self, outer: Marks) {
        #[cold]
        fn rarely(marks: Marks, give_ups: &mut Held) -> Marks {
            if marks.has(Marks::GIVE_UPS) {
                give_ups.pop();
            }
            // While the attempt is bound, progress would be taken for its own. `Bound` passes it on.
            #[cfg(feature = "std")]
            if !marks.has(Marks::BOUND) {
                return super::progress::pass_outwards(marks);
            }
            marks
        }
        let marks = thread(|thread| thread.marks.replace(outer));
        let is_rare = marks.has(Marks::GIVE_UPS | Marks::OUTER_PROGRESS);
        self.marks = if is_rare { rarely(marks, &mut self.give_ups) } else { marks };
    }

    /// Tells the call around this one that the attempt is in flight. It may never be polled again.
    pub fn suspend(&mut self) {
        self.land();
        self.flight = Flight::begin(self.is_unrepeatable());
        self.marks = self.marks | Marks::COUNTED.when(self.flight.is_some());
    }

    /// Ends an attempt that succeeded.
    #[inline(always)]
    pub fn succeeded(&mut self, site: Site, idempotent: Idempotent) {
        let marks = self.marks;
        if !marks.has(Marks::RARE) && !give_ups::any() {
            let answers = matches!(idempotent, Idempotent::Yes);
            update(|outer| outer | Marks::EFFECT | marks.only(Marks::UNREPEATABLE).when(!answers));
            self.marks = Marks::NONE;
        } else {
            self.succeeded_rarely(site);
        }
    }

    #[cold]
    fn succeeded_rarely(&mut self, site: Site) {
        self.end_call();
        self.marks = Marks::NONE;
        give_ups::forget(site);
    }

    /// Tells the attempt around a call that it has succeeded without an attempt of its own.
    pub fn fell_back(idempotent: Idempotent) {
        update(|outer| {
            outer | Marks::EFFECT | Marks::opening(idempotent).only(Marks::UNREPEATABLE)
        });
    }

    /// Ends an attempt that failed, and tells whether it may have taken effect.
    pub fn failed(&mut self, verdict: &Verdict, site: Site) -> bool {
        if verdict.not_idempotent && !verdict.is_certain() {
            self.marks = self.marks | Marks::UNREPEATABLE;
        }
        if self.made_progress() {
            self.give_ups.start_over();
            give_ups::forget(site);
        }
        if self.marks.has(Marks::EFFECT | Marks::FLYING) {
            self.give_ups.note_effect();
        }
        let in_doubt = self.made_progress() || self.may_have_effect(verdict);
        self.close(in_doubt);
        in_doubt
    }

    /// Whether a retry could repeat something that is not safe to repeat.
    pub fn forbids_repeat(&self, verdict: &Verdict, idempotent: Idempotent) -> bool {
        match idempotent {
            Idempotent::Yes => false,
            Idempotent::No => self.may_have_effect(verdict),
            Idempotent::Unstated => {
                self.marks.has(Marks::UNREPEATABLE | Marks::FLYING_UNREPEATABLE)
                    || (verdict.not_idempotent && !verdict.is_certain())
            }
        }
    }

    pub fn cut(&mut self) {
        self.marks = self.marks | Marks::CUT;
    }

    pub fn was_cut(&self) -> bool {
        self.marks.has(Marks::CUT)
    }

    #[inline]
    pub fn made_progress(&self) -> bool {
        self.marks.has(Marks::PROGRESS)
    }

    #[inline]
    pub fn budget_was_claimed(&self) -> bool {
        self.marks.has(Marks::BUDGET_CLAIMED)
    }

    pub fn breaker_was_claimed(&self) -> bool {
        self.marks.has(Marks::BREAKER_CLAIMED)
    }

    /// Whether anything since the last progress may have taken effect.
    fn may_have_effect(&self, verdict: &Verdict) -> bool {
        !verdict.is_certain() || self.marks.has(Marks::EFFECT | Marks::FLYING | Marks::CUT)
    }

    /// Whether a call further out, which would do all of this attempt again, must not.
    fn is_unrepeatable(&self) -> bool {
        let any = Marks::UNREPEATABLE | Marks::EARLIER_UNREPEATABLE | Marks::FLYING_UNREPEATABLE;
        self.marks.has(any) && !self.marks.has(Marks::ANSWERS)
    }

    fn land(&mut self) {
        if let Some(flight) = self.flight.take() {
            flight.end();
        }
    }

    fn close(&mut self, effect: bool) {
        self.land();
        let marks = Marks::EFFECT | Marks::UNREPEATABLE.when(self.is_unrepeatable());
        update(|outer| outer | marks.when(effect));
        self.give_ups.end_attempt(!self.marks.has(Marks::DETACHED));
        self.marks = Marks::GIVE_UPS.when(self.give_ups.is_some());
    }

    /// An attempt that is still open has succeeded, panicked or been dropped. Each may have had
    /// an effect.
    #[cold]
    fn end_call(&mut self) {
        self.close(self.marks.has(Marks::OPEN));
        self.give_ups.release();
    }
}

impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        if self.marks.has(Marks::OPEN | Marks::GIVE_UPS) {
            self.end_call();
        }
    }
}
