//! What an attempt has learnt of the calls inside it, and what it tells the call around it.

use super::give_ups::{self, Held};
use super::marks::{Marks, update};
use crate::Verdict;
use crate::call::config::{Idempotent, Site};
use core::mem::ManuallyDrop;

/// An attempt that has ended, and is not counted yet.
///
/// If it is dropped, as in a panic, the call around it takes it to have had an effect.
#[must_use]
pub struct Ended(Marks);

impl Ended {
    #[inline(always)]
    pub(in crate::call) fn new(marks: Marks) -> Self {
        Self(marks)
    }

    /// The outcome of the attempt, which is `None` if its timeout cut it.
    #[inline(always)]
    #[allow(clippy::missing_errors_doc, reason = "the result only passes through")]
    pub fn or_cut<T, E>(
        &mut self,
        outcome: Option<Result<T, E>>,
        timed_out: impl FnOnce() -> E,
    ) -> Result<T, E> {
        outcome.unwrap_or_else(|| {
            self.0 = self.0 | Marks::CUT;
            Err(timed_out())
        })
    }

    #[inline(always)]
    pub(in crate::call) fn succeeded(self, site: Site, idempotent: Idempotent) {
        #[cold]
        fn rarely(own: Marks, site: Site) {
            tell_of_effect(own);
            if give_ups::any() {
                give_ups::forget(site);
            }
        }
        let own = ManuallyDrop::new(self).0;
        if own.has(Marks::RARE) {
            rarely(own, site);
        } else {
            // Without a rare mark, the options are all that there is to tell.
            took_effect(idempotent);
        }
    }

    /// Gives whether the attempt may have taken effect.
    pub(in crate::call) fn failed(
        self,
        verdict: &Verdict,
        site: Site,
        give_ups: &mut Held,
    ) -> bool {
        if self.made_progress() {
            give_ups.start_over();
            give_ups::forget(site);
        }
        give_ups.end_attempt(self.0.has(Marks::EFFECT | Marks::FLYING));
        let in_doubt = self.made_progress() || self.may_have_effect(verdict);
        let marks = ManuallyDrop::new(self).0 | Marks::UNREPEATABLE.when(is_unsafe_step(verdict));
        if in_doubt {
            tell_of_effect(marks);
        }
        in_doubt
    }

    /// Whether a retry could repeat something that is not safe to repeat.
    pub(in crate::call) fn forbids_repeat(
        &self,
        verdict: &Verdict,
        idempotent: Idempotent,
    ) -> bool {
        match idempotent {
            Idempotent::Yes => false,
            Idempotent::No => self.may_have_effect(verdict),
            Idempotent::Unstated => {
                self.0.has(Marks::UNREPEATABLE | Marks::FLYING_UNREPEATABLE)
                    || is_unsafe_step(verdict)
            }
        }
    }

    pub(in crate::call) fn was_cut(&self) -> bool {
        self.0.has(Marks::CUT)
    }

    #[inline]
    pub(in crate::call) fn made_progress(&self) -> bool {
        self.0.has(Marks::PROGRESS)
    }

    #[inline]
    pub(in crate::call) fn budget_was_claimed(&self) -> bool {
        self.0.has(Marks::BUDGET_CLAIMED)
    }

    /// An inner call that was cut with this attempt had no chance to count it.
    #[inline]
    pub(in crate::call) fn breaker_was_told(&self) -> bool {
        self.0.has(Marks::BREAKER_CLAIMED) && !self.0.has(Marks::CUT)
    }

    /// Whether anything since the last progress may have taken effect.
    fn may_have_effect(&self, verdict: &Verdict) -> bool {
        !verdict.is_certain() || self.0.has(Marks::EFFECT | Marks::FLYING | Marks::CUT)
    }
}

impl Drop for Ended {
    #[inline]
    fn drop(&mut self) {
        tell_of_effect(self.0);
    }
}

/// Tells the attempt around this one that it may have taken effect.
fn tell_of_effect(own: Marks) {
    update(|outer| outer | Marks::EFFECT | Marks::UNREPEATABLE.when(own.is_unrepeatable()));
}

/// Whether the step that failed is not safe to repeat, and may have taken effect.
fn is_unsafe_step(verdict: &Verdict) -> bool {
    verdict.not_idempotent && !verdict.is_certain()
}

/// Tells the attempt around a call that it has succeeded.
#[inline(always)]
pub(in crate::call) fn took_effect(idempotent: Idempotent) {
    let unrepeatable =
        Marks::UNREPEATABLE.when(Marks::opening(idempotent).has(Marks::NOT_IDEMPOTENT));
    update(|outer| outer | Marks::EFFECT | unrepeatable);
}
