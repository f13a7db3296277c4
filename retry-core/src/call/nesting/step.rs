//! Counts the work that may take effect in the attempts around it.

use super::Scope;
use core::mem;
use core::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;

/// Work that may take effect: a call, a request of an integration, or carried work.
///
/// It counts from its start, and is taken off only if it ends with `may_have_effect` cleared. So a
/// panic, a drop and a future that is left pending need no code of their own.
pub(crate) struct Step {
    /// The scope in which it began. Outside any, nothing counts it.
    pub(super) scope: Option<Arc<Scope>>,
    is_repeatable: bool,
    pub(super) may_have_effect: bool,
}

impl Step {
    pub(super) const NONE: Self = Self { scope: None, is_repeatable: true, may_have_effect: false };

    /// A step that begins now, in the current scope. Dropping it ends it.
    pub(crate) fn new(is_repeatable: bool) -> Self {
        let mut step = Self::NONE;
        step.begin(is_repeatable);
        step
    }

    pub(super) fn begin(&mut self, is_repeatable: bool) {
        (self.is_repeatable, self.may_have_effect) = (is_repeatable, true);
        self.scope = super::current::current();
        if let Some(scope) = &self.scope {
            for_each_tally(scope, is_repeatable, |_, tally| tally.begin());
        }
    }

    /// Ends a step that is known to have done nothing.
    pub(crate) fn had_no_effect(mut self) {
        self.may_have_effect = false;
    }

    /// Forbids a retry of the attempts around the step, even of those that say `idempotent = true`.
    #[cfg(feature = "sqlx")]
    pub(crate) fn no_retry(&self) {
        self.scope.iter().filter_map(|scope| scope.attempts().next()).for_each(Scope::no_retry);
    }

    /// Says that the step has turned out to have done something that is not safe to repeat.
    pub(super) fn forbid_repeat(&mut self) {
        let was_repeatable = mem::replace(&mut self.is_repeatable, false);
        if let Some(scope) = self.scope.as_ref().filter(|_| was_repeatable) {
            must_not_repeat(scope).for_each(|(_, tally)| tally.begin());
        }
    }
}

impl Drop for Step {
    #[inline]
    fn drop(&mut self) {
        if let Some(scope) = &self.scope {
            end(scope, self.is_repeatable, self.may_have_effect);
        }
    }
}

fn end(scope: &Scope, is_repeatable: bool, may_have_effect: bool) {
    for_each_tally(scope, is_repeatable, |attempt, tally| {
        if !may_have_effect {
            tally.steps.fetch_sub(1, SeqCst);
        } else if attempt.is_bound.load(SeqCst) {
            tally.ended.fetch_add(1, SeqCst);
        }
    });
}

/// Visits each tally that counts a step in `scope`, along with its attempt.
fn for_each_tally(scope: &Scope, is_repeatable: bool, visit: impl Fn(&Scope, &Tally)) {
    // The nearest attempt is enough: its own call is a step of the next one.
    if let Some(nearest) = scope.attempts().next() {
        visit(nearest, &nearest.effects);
    }
    if !is_repeatable {
        must_not_repeat(scope).for_each(|(attempt, tally)| visit(attempt, tally));
    }
}

/// The attempts around a step that is not safe to repeat, each with its tally for that step. They end
/// before one whose call says `idempotent = true`, and so answers for everything inside it.
fn must_not_repeat(scope: &Scope) -> impl Iterator<Item = (&Scope, &Tally)> {
    let attempts = scope.attempts().take_while(|it| !it.idempotent().answers_for_all());
    attempts.enumerate().map(|(depth, attempt)| match depth {
        0 => (attempt, &attempt.unrepeatable),
        _ => (attempt, &attempt.unrepeatable_further_in),
    })
}

/// Counts the steps of one kind in one attempt.
#[derive(Default)]
pub(super) struct Tally {
    /// The steps that have begun, and are not known to have had no effect.
    steps: AtomicUsize,
    /// How many of those have ended. Progress frees an attempt from these, but not from a step that
    /// still runs. Only an attempt that can report progress keeps this count.
    ended: AtomicUsize,
}

impl Tally {
    fn begin(&self) {
        self.steps.fetch_add(1, SeqCst);
    }

    pub fn forget_ended(&self) {
        self.steps.fetch_sub(self.ended.swap(0, SeqCst), SeqCst);
    }

    /// Whether any step may have taken effect, or still may.
    pub fn any(&self) -> bool {
        self.steps.load(SeqCst) > 0
    }
}
