//! What a call knows of the calls inside it, and what it tells the call around it.

use super::give_ups::{self, Held};
use super::marks::{Marks, update};
use super::thread;
use crate::Verdict;
use crate::call::config::{Idempotent, Site};

pub(crate) struct Frame {
    pub(super) marks: Marks,
    pub(super) give_ups: Held,
}

impl Frame {
    pub const NEW: Self = Self { marks: Marks::NONE, give_ups: Held::NONE };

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
            #[cfg(feature = "std")]
            if marks.has(Marks::OUTER_PROGRESS) {
                super::progress::pass_outwards();
            }
            marks.without(Marks::OUTER_PROGRESS)
        }
        let marks = thread(|thread| thread.marks.replace(outer));
        let is_rare = marks.has(Marks::GIVE_UPS | Marks::OUTER_PROGRESS);
        self.marks = if is_rare { rarely(marks, &mut self.give_ups) } else { marks };
    }

    /// Tells the call around this one that the attempt is in flight. It may never be polled again.
    pub fn suspend(&mut self) {
        let unrepeatable = Marks::COUNTED_UNREPEATABLE.when(self.is_unrepeatable());
        self.recount(Marks::COUNTED | unrepeatable);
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

    /// Brings the counts of the attempt around this one in line with `counted`.
    fn recount(&mut self, counted: Marks) {
        let pairs = [
            (Marks::COUNTED, Marks::FLYING),
            (Marks::COUNTED_UNREPEATABLE, Marks::FLYING_UNREPEATABLE),
        ];
        for (flag, count) in pairs {
            if self.marks.has(flag) != counted.has(flag) {
                update(|outer| outer.count(count, counted.has(flag)));
                self.marks = self.marks.without(flag) | counted.only(flag);
            }
        }
    }

    fn close(&mut self, effect: bool) {
        self.recount(Marks::NONE);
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
