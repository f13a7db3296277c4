//! Counts the work that may take effect in the attempts around it.

use super::Scope;
use core::mem;
use std::sync::Arc;

/// Work that may take effect: a call, a request of an integration, or carried work.
///
/// It counts from its start, and is taken off only if it ends with `may_have_effect` cleared. So a
/// panic, a drop and a future that is left pending need no code of their own.
#[derive(Default)]
pub(crate) struct Step {
    /// The scope in which it began. Outside any, nothing counts it.
    pub(super) scope: Option<Arc<Scope>>,
    is_repeatable: bool,
    pub(super) may_have_effect: bool,
}

impl Step {
    /// A step that begins now, in the current scope. Dropping it ends it.
    pub(crate) fn new(is_repeatable: bool) -> Self {
        let step = Self { scope: super::current::current(), is_repeatable, may_have_effect: true };
        step.for_each_tally(|tally| tally.steps += 1);
        step
    }

    /// Ends a step that is known to have done nothing.
    pub(crate) fn had_no_effect(mut self) {
        self.may_have_effect = false;
    }

    /// Forbids a retry of the attempts around the step, even of those that say `idempotent = true`.
    pub(crate) fn no_retry(&self) {
        self.scope.iter().filter_map(|scope| scope.attempts().next()).for_each(|it| it.no_retry());
    }

    /// Says that the step has turned out to have done something that is not safe to repeat.
    pub(super) fn forbid_repeat(&mut self) {
        if mem::take(&mut self.is_repeatable) {
            self.for_each_unrepeatable(|tally| tally.steps += 1);
        }
    }

    fn end(&self) {
        let may_have_effect = self.may_have_effect;
        self.for_each_tally(|it| if may_have_effect { it.ended += 1 } else { it.steps -= 1 });
    }

    /// Visits each tally that counts the step. The nearest attempt is enough for one that is safe to repeat,
    /// since the call of that attempt is a step of the next.
    fn for_each_tally(&self, visit: impl Fn(&mut Tally)) {
        if let Some(nearest) = self.scope.iter().flat_map(Scope::attempts).next() {
            visit(&mut nearest.state().effects);
        }
        if !self.is_repeatable {
            self.for_each_unrepeatable(visit);
        }
    }

    /// Visits the attempts around, up to one whose call says `idempotent = true` for everything inside it.
    fn for_each_unrepeatable(&self, visit: impl Fn(&mut Tally)) {
        let attempts = self.scope.iter().flat_map(Scope::attempts);
        for (depth, attempt) in
            attempts.take_while(|it| !it.idempotent().is_stated_safe()).enumerate()
        {
            let state = &mut *attempt.state();
            visit(if depth == 0 {
                &mut state.unrepeatable
            } else {
                &mut state.unrepeatable_further_in
            });
            if state.terms.is_shielded {
                break;
            }
        }
    }
}

impl Drop for Step {
    #[inline]
    fn drop(&mut self) {
        if self.scope.is_some() {
            self.end();
        }
    }
}

/// Counts the steps of one kind in one attempt.
#[derive(Default)]
pub(super) struct Tally {
    /// The steps that have begun, and are not known to have had no effect.
    steps: usize,
    /// How many of those have ended. Progress frees an attempt from these, but not from a step that still runs.
    ended: usize,
}

impl Tally {
    pub fn forget_ended(&mut self) {
        self.steps -= mem::take(&mut self.ended);
    }

    pub fn keep_ended(&mut self) {
        self.ended = 0;
    }

    /// Whether any step may have taken effect, or still may.
    pub fn any(&self) -> bool {
        self.steps > 0
    }
}
