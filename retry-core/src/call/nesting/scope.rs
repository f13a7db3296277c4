//! The state that an attempt shares with the calls inside it.

use super::give_ups::GiveUps;
use super::step::Tally;
use super::{CallId, Findings, Kind, Terms};
use crate::call::config::{Idempotent, Limit};
use crate::platform::lock;
use core::mem::take;
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

/// One attempt, as the calls inside it see it. Any thread may read it and write to it.
pub(crate) struct Scope {
    pub(super) kind: Kind,
    /// The call that this is an attempt of, if there is a scope around it.
    pub(super) call: Option<CallId>,
    owner: Arc<Owner>,
    state: Mutex<State>,
}

/// What all the attempts of one call share.
#[derive(Default)]
struct Owner {
    no_retry: AtomicBool,
    has_ended: AtomicBool,
}

/// The part of a scope that changes. Where two are locked together, the inner one comes first.
#[derive(Default)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct State {
    outer: Option<Arc<Scope>>,
    pub terms: Terms,
    /// The findings that are not worked out from the other fields.
    pub inside: Findings,
    /// Whether there was progress that the count of the body's steps has yet to see.
    pub new_progress: bool,
    /// Whether its call has gone on to another attempt.
    is_superseded: bool,
    /// The steps right inside this attempt.
    pub effects: Tally,
    /// Those of them that are not safe to repeat.
    pub unrepeatable: Tally,
    /// The steps further in that are not safe to repeat.
    pub unrepeatable_further_in: Tally,
    /// Whether a step in an earlier attempt of the same call, or in the other body of a hedge, may have taken effect.
    pub earlier_effect: bool,
    /// For each limit, whether an inner call has used the admission that it gave to this attempt.
    pub admission_used: [bool; Limit::COUNT],
    pub give_ups: GiveUps,
    /// The requests to endpoints, in here and in the earlier attempts of the same call.
    pub requests: super::trail::Requests,
}

impl Scope {
    pub(super) fn new(
        outer: Option<Arc<Self>>,
        kind: Kind,
        call: Option<CallId>,
        terms: Terms,
    ) -> Self {
        let state = Mutex::new(State { outer, terms, ..State::default() });
        Self { kind, call, owner: Arc::default(), state }
    }

    /// Takes over what the previous attempt of the same call has learnt.
    pub(super) fn follow(&mut self, previous: &Self) {
        self.owner = Arc::clone(&previous.owner);
        let (mut state, mut previous) = (self.state(), previous.state());
        previous.is_superseded = true;
        state.earlier_effect = previous.earlier_effect || previous.effects.any();
        state.give_ups = take(&mut previous.give_ups).for_next_attempt();
        state.requests = previous.requests.for_next_attempt();
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Says that its call or its passage has ended, though carried work may still run in it.
    pub(super) fn end(&self) {
        self.owner.has_ended.store(true, SeqCst);
    }

    /// Whether anything but its call could still say `no_retry`.
    pub(super) fn is_shared(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1 || Arc::strong_count(&self.owner) > 1
    }

    /// The scope around this one. An attempt takes over the terms of those that have ended, and lets go of
    /// them. Tasks that each carry the next would otherwise hold a chain that never stops growing.
    fn outer(&self) -> Option<Arc<Self>> {
        let mut state = self.state();
        loop {
            let outer = state.outer.clone()?;
            let ended =
                (self.is_attempt() && outer.owner.has_ended.load(SeqCst)).then(|| outer.state());
            let Some(ended) = ended.filter(|it| state.terms.absorb(&it.terms)) else {
                return state.outer.clone();
            };
            state.terms.follows_an_effect |= ended.earlier_effect;
            state.terms.is_shielded |= outer.idempotent().is_stated_safe();
            state.outer.clone_from(&ended.outer);
        }
    }

    /// This scope and those around it, from the inside out.
    pub(super) fn chain(self: &Arc<Self>) -> impl Iterator<Item = Arc<Self>> + use<> {
        core::iter::successors(Some(Arc::clone(self)), |scope| scope.outer())
    }

    /// The [`chain`](Self::chain) as far as the first scope that says `inherit = false`.
    pub(super) fn inherited(self: &Arc<Self>) -> impl Iterator<Item = Arc<Self>> + use<> {
        let outer = |scope: &Arc<Self>| scope.outer().filter(|_| !scope.state().terms.is_cut_off);
        core::iter::successors(Some(Arc::clone(self)), outer)
    }

    /// The scopes in the [`chain`](Self::chain) that are attempts.
    pub(super) fn attempts(self: &Arc<Self>) -> impl Iterator<Item = Arc<Self>> + use<> {
        self.chain().filter(|scope| scope.is_attempt())
    }

    /// What the call of this attempt says about a repeat.
    pub(super) fn idempotent(&self) -> Idempotent {
        match self.kind {
            Kind::Attempt(idempotent) => idempotent,
            Kind::Passage => Idempotent::Unstated,
        }
    }

    pub(super) fn is_attempt(&self) -> bool {
        !matches!(self.kind, Kind::Passage)
    }

    /// Forgets the steps that have ended and the earlier attempts, since none of that will be done
    /// again. The scopes further out forget nothing: a retry there would still repeat it all.
    pub(crate) fn progress(&self) {
        let mut state = self.state();
        (state.inside.progress, state.new_progress) = (true, true);
        state.effects.forget_ended();
        state.unrepeatable.forget_ended();
        // A call that is still running would be repeated whole, with the steps that have ended in it.
        if !state.effects.any() {
            state.unrepeatable_further_in.forget_ended();
            state.inside.no_retry = false;
        }
        (state.earlier_effect, state.give_ups) = (false, GiveUps::default());
    }

    pub(crate) fn take_back_progress(&self) {
        self.state().inside.progress = false;
    }

    /// Keeps progress from freeing what has been done so far and must not be repeated.
    pub(crate) fn keep_steps(&self) {
        let mut state = self.state();
        state.unrepeatable.keep_ended();
        state.unrepeatable_further_in.keep_ended();
        self.owner.no_retry.fetch_or(state.inside.no_retry, SeqCst);
    }

    pub(crate) fn take_new_progress(&self) -> bool {
        take(&mut self.state().new_progress)
    }

    /// Forbids a retry of this attempt, of all those around it, and of those inside it in which this is said.
    pub(crate) fn no_retry(self: &Arc<Self>) {
        self.owner.no_retry.store(true, SeqCst);
        let is_inside = |scope: &Arc<Self>| scope.chain().any(|it| Arc::ptr_eq(&it, self));
        let innermost = super::current::current().filter(is_inside).unwrap_or(Arc::clone(self));
        for attempt in innermost.attempts() {
            let mut state = attempt.state();
            state.inside.no_retry = true;
            attempt.owner.no_retry.fetch_or(state.is_superseded, SeqCst);
        }
    }

    /// Whether the body of this very attempt has said `no_retry`.
    pub(super) fn said_no_retry(&self) -> bool {
        self.owner.no_retry.load(SeqCst)
    }

    pub(super) fn findings(&self) -> Findings {
        let state = self.state();
        Findings {
            no_retry: state.inside.no_retry || self.said_no_retry(),
            effect: state.effects.any(),
            unrepeatable: state.unrepeatable.any() || state.unrepeatable_further_in.any(),
            ..state.inside
        }
    }
}

/// Lets go of the chain in a loop, since a long one would overflow the stack.
impl Drop for Scope {
    fn drop(&mut self) {
        let mut outer = self.state().outer.take();
        while let Some(scope) = outer.and_then(Arc::into_inner) {
            outer = scope.state().outer.take();
        }
    }
}
