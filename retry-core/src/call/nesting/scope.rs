//! The state that an attempt shares with the calls inside it.

use super::give_ups::GiveUps;
use super::ordinals::Ordinals;
use super::step::Tally;
#[cfg(os)]
use super::trail::Requests;
use super::{CallId, Findings, Kind, Terms};
use crate::call::config::{Idempotent, Limit, Site};
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::boxed::Box;
use std::sync::{Arc, Mutex, MutexGuard};

/// One attempt, as the calls inside it see it. Any thread may read it and write to it.
pub(crate) struct Scope {
    outer: Option<Arc<Scope>>,
    pub(super) kind: Kind,
    /// The call that this is an attempt of, if there is an `outer` scope.
    pub(super) call: Option<CallId>,
    pub(super) terms: Terms,
    /// Whether this attempt or one around it follows an attempt whose scope was allocated. If not, no
    /// call in here can have given up before.
    pub(super) is_rerun: bool,
    /// Whether the `cancel` future of an async call has ended.
    pub(super) cancelled: AtomicBool,
    /// Whether the body has its `Attempt`, and so can report progress.
    pub(super) is_bound: AtomicBool,
    progress: AtomicBool,
    /// Whether there was progress that the count of the body's steps has yet to see.
    new_progress: AtomicBool,
    /// Whether the body called `no_retry`.
    no_retry: AtomicBool,
    /// Whether a call inside did.
    no_retry_inside: AtomicBool,
    /// The steps right inside this attempt.
    pub(super) effects: Tally,
    /// Those of them that are not safe to repeat.
    pub(super) unrepeatable: Tally,
    /// The steps further in that are not safe to repeat.
    pub(super) unrepeatable_further_in: Tally,
    /// Whether a step in an earlier attempt of the same call may have taken effect.
    pub(super) earlier_effect: AtomicBool,
    /// See [`Findings::counted_inside`].
    pub(super) counted_inside: [AtomicBool; Limit::COUNT],
    /// See the fields of [`Findings`] with the same names.
    pub(super) healthy_answers: AtomicU32,
    pub(super) throttled: AtomicBool,
    pub(super) backed_off: AtomicBool,
    pub(super) paced: AtomicBool,
    pub(super) paced_unanswered: AtomicU32,
    /// The requests to endpoints, in here and in the earlier attempts of the same call.
    #[cfg(os)]
    pub(super) requests: Mutex<Requests>,
    /// For each limit, whether an inner call has used the admission that it gave to this attempt.
    pub(super) admission_used: [AtomicBool; Limit::COUNT],
    ordinals: Ordinals,
    /// It is empty until a call inside gives up.
    give_ups: Mutex<Option<Box<GiveUps>>>,
    /// How much waiting a test has skipped, up to the end of the calls that have ended in here.
    #[cfg(feature = "test-util")]
    pub(super) skipped: Mutex<core::time::Duration>,
}

impl Scope {
    #[inline]
    pub(super) fn new(
        outer: Option<Arc<Self>>,
        kind: Kind,
        call: Option<CallId>,
        terms: Option<Terms>,
    ) -> Self {
        let terms = terms.unwrap_or(Terms::NONE);
        Self {
            is_rerun: outer.as_ref().is_some_and(|outer| outer.is_rerun),
            cancelled: AtomicBool::new(false),
            is_bound: AtomicBool::new(false),
            progress: AtomicBool::new(false),
            new_progress: AtomicBool::new(false),
            no_retry: AtomicBool::new(false),
            no_retry_inside: AtomicBool::new(false),
            effects: Tally::default(),
            unrepeatable: Tally::default(),
            unrepeatable_further_in: Tally::default(),
            earlier_effect: AtomicBool::new(false),
            counted_inside: Default::default(),
            healthy_answers: AtomicU32::new(0),
            throttled: AtomicBool::new(false),
            backed_off: AtomicBool::new(false),
            paced: AtomicBool::new(false),
            paced_unanswered: AtomicU32::new(0),
            #[cfg(os)]
            requests: Mutex::default(),
            admission_used: Default::default(),
            ordinals: Ordinals::default(),
            give_ups: Mutex::default(),
            #[cfg(feature = "test-util")]
            skipped: Mutex::new(terms.skipped),
            outer,
            kind,
            call,
            terms,
        }
    }

    /// Takes over what the previous attempt of the same call has learnt.
    pub(super) fn following(self, previous: &Self) -> Self {
        let earlier_effect = previous.earlier_effect.load(Relaxed) || previous.effects.any();
        let mut give_ups = previous.give_ups().take();
        if let Some(give_ups) = &mut give_ups {
            give_ups.end_attempt();
        }
        Self {
            is_rerun: true,
            earlier_effect: earlier_effect.into(),
            give_ups: give_ups.into(),
            #[cfg(os)]
            requests: crate::platform::lock(&previous.requests).for_next_attempt().into(),
            ..self
        }
    }

    /// This scope and those around it, from the inside out.
    pub(super) fn chain(&self) -> impl Iterator<Item = &Self> {
        core::iter::successors(Some(self), |scope| scope.outer.as_deref())
    }

    /// The [`chain`](Self::chain) as far as the first scope that says `inherit = false`.
    pub(super) fn inherited(&self) -> impl Iterator<Item = &Self> {
        core::iter::successors(Some(self), |it| it.outer.as_deref().filter(|_| it.terms.inherit))
    }

    /// The scopes in the [`chain`](Self::chain) that are attempts.
    pub(super) fn attempts(&self) -> impl Iterator<Item = &Self> {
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

    /// The [`ordinal`](super::CallId::ordinal) of a call from `site` that begins in this scope now.
    pub(super) fn next_ordinal(&self, site: Site) -> u32 {
        self.attempts().next().map_or(0, |nearest| nearest.ordinals.next(site))
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
            || self.terms.cancel.as_ref().is_some_and(crate::CancelToken::is_cancelled)
    }

    pub(super) fn give_ups(&self) -> MutexGuard<'_, Option<Box<GiveUps>>> {
        crate::platform::lock(&self.give_ups)
    }

    /// Forgets the steps that have ended and the earlier attempts, since none of that will be done
    /// again. The scopes further out forget nothing: a retry there would still repeat it all.
    pub(crate) fn progress(&self) {
        self.progress.store(true, Relaxed);
        self.new_progress.store(true, Relaxed);
        self.effects.forget_ended();
        self.unrepeatable.forget_ended();
        // A call that is still running would be repeated whole, with the steps that have ended in it.
        if !self.effects.any() {
            self.unrepeatable_further_in.forget_ended();
            self.no_retry_inside.store(false, Relaxed);
        }
        self.earlier_effect.store(false, Relaxed);
        self.ordinals.clear();
        *self.give_ups() = None;
    }

    pub(crate) fn take_new_progress(&self) -> bool {
        self.new_progress.swap(false, Relaxed)
    }

    /// Forbids a retry of this attempt and of all those around it.
    pub(crate) fn no_retry(&self) {
        self.no_retry.store(true, Relaxed);
        self.attempts().skip(1).for_each(|outer| outer.no_retry_inside.store(true, Relaxed));
    }

    pub(super) fn findings(&self) -> Findings {
        // Progress is read last. If another thread reports it in between, the attempt is in doubt.
        let effect = self.effects.any();
        let unrepeatable = self.unrepeatable.any() || self.unrepeatable_further_in.any();
        let counted_inside = self.counted_inside.each_ref().map(|counted| counted.load(Relaxed));
        let no_retry = self.no_retry.load(Relaxed) || self.no_retry_inside.load(Relaxed);
        Findings {
            no_retry,
            effect,
            unrepeatable,
            counted_inside,
            healthy_answers: self.healthy_answers.load(Relaxed),
            throttled: self.throttled.load(Relaxed),
            backed_off: self.backed_off.load(Relaxed),
            paced: self.paced.load(Relaxed),
            paced_unanswered: self.paced_unanswered.load(Relaxed) > 0,
            progress: self.progress.load(Relaxed),
        }
    }
}
