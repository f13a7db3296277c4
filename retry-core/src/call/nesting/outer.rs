//! A call's side of nesting: what it asks of the scopes around it, and what it tells them.

use super::step::Step;
use super::{CallId, Deadline, Kind, LazyScope, Scope, Terms, give_ups};
use crate::call::config::{Config, Limit};
use core::mem::replace;
use core::time::Duration;
use std::sync::Arc;

/// One call's link to the scopes around it. By default there are none, and every question has a plain answer.
#[derive(Default)]
pub(crate) struct Outer {
    /// The whole call, as a step of the attempt around it. It lasts through the call's waits too,
    /// since a call that is left waiting may yet send its request.
    step: Step,
    /// See [`CallId::ordinal`].
    ordinal: u32,
    /// Whether the attempt goes on the admission that the breaker gave to a call around this one.
    pub shares_admission: bool,
    /// Whether the last failure was throttled, which the calls around learn if the call ends on it.
    pub is_throttled: bool,
    /// See [`set_paced`](Self::set_paced).
    is_paced: bool,
    /// How much waiting a test has skipped, before this call and in it. Deadlines come that much nearer.
    ///
    /// A call starts from the time of its scope, and moves that on only when it ends. So calls in a row add
    /// up their waits, and joined calls overlap them.
    skipped: Duration,
}

impl Outer {
    /// Takes the current scope, for a call that starts now. It has done nothing until an attempt begins.
    pub fn enter(writes: bool, config: &Config<'_>) -> Self {
        let mut outer = Self::default();
        outer.step = Step::new(config.may_be_repeated(writes));
        outer.set_effect(false);
        if let Some(scope) = &outer.step.scope {
            let ordinal = |attempt: Arc<Scope>| attempt.state().give_ups.next_ordinal(*config.site);
            outer.ordinal = scope.attempts().next().map_or(0, ordinal);
            outer.skipped = scope.state().terms.skipped;
        }
        outer
    }

    /// Replaces the `scope` of the call's last attempt with that of its next.
    #[inline]
    pub fn open(&self, scope: &mut LazyScope, deadline: Option<Deadline>, config: &Config<'_>) {
        let hands_down = deadline.is_some()
            || !config.inherit
            || config.has_limits()
            || config.cancel.is_some()
            || !self.skipped.is_zero();
        if hands_down || self.step.scope.is_some() || scope.get().is_some() {
            scope.open(self.attempt_scope(deadline, config));
        } else {
            scope.open_pending(config.idempotent);
        }
    }

    fn attempt_scope(&self, deadline: Option<Deadline>, config: &Config<'_>) -> Scope {
        let (limits, cancel) = (config.addresses(), config.cancel.cloned());
        let terms = Terms { limits, cancel, ..self.terms(deadline, config.inherit) };
        let outer = self.step.scope.clone();
        Scope::new(outer, Kind::Attempt(config.idempotent), Some(self.id(config)), terms)
    }

    /// The scope of one of the call's hooks.
    pub fn passage(&self, deadline: Option<Deadline>, inherit: bool) -> LazyScope {
        LazyScope::passage(self.step.scope.clone(), self.terms(deadline, inherit))
    }

    fn terms(&self, deadline: Option<Deadline>, inherit: bool) -> Terms {
        let deadline = deadline.unwrap_or_default();
        Terms { is_cut_off: !inherit, deadline, skipped: self.skipped, ..Terms::default() }
    }

    fn id(&self, config: &Config<'_>) -> CallId {
        CallId { site: *config.site, ordinal: self.ordinal }
    }

    /// Says whether the call would count as an effect of the attempt around it, if it ended now.
    #[inline]
    pub fn set_effect(&mut self, may_have_effect: bool) {
        self.step.may_have_effect = may_have_effect;
    }

    /// Stops the calls around this one from repeating it, though it did not say `idempotent = false`.
    pub fn forbid_repeat(&mut self) {
        self.step.forbid_repeat();
    }

    /// Whether the call may be the repeat of one that took effect, in an earlier attempt further out.
    pub fn may_be_a_repeat(&self) -> bool {
        self.chain().any(|scope| {
            let state = scope.state();
            state.earlier_effect || state.terms.follows_an_effect
        })
    }

    /// Whether the attempt right around this call has said `no_retry`.
    pub fn said_no_retry(&self) -> bool {
        self.chain().find(|scope| scope.is_attempt()).is_some_and(|it| it.said_no_retry())
    }

    /// For each deadline that the call inherits: the time until then, unless it has passed.
    pub fn time_left(&self, config: &Config<'_>) -> impl Iterator<Item = Option<Duration>> {
        let scopes = self.inherited(config).filter(|_| config.clock.is_real());
        let deadlines =
            scopes.into_iter().flat_map(Scope::inherited).map(|it| it.state().terms.deadline);
        deadlines.fold(Deadline::default(), Deadline::sooner).left(self.skipped)
    }

    /// Whether a call around this one is cancelled.
    pub fn is_cancelled(&self, config: &Config<'_>) -> bool {
        let mut scopes = self.inherited(config).into_iter().flat_map(Scope::inherited);
        scopes.any(|scope| scope.state().terms.is_cancelled())
    }

    /// Whether this call gave up in an earlier attempt of a call around it.
    pub fn gave_up_before(&self, config: &Config<'_>) -> bool {
        self.paths(config).any(|(attempt, path)| attempt.state().give_ups.contains(path))
    }

    /// Tells the calls around this one that it has given up on a retryable failure.
    pub fn record_give_up(&self, config: &Config<'_>) {
        self.paths(config).for_each(|(attempt, path)| attempt.state().give_ups.record(path));
    }

    /// Gives the call its retries back, after a success or progress.
    pub fn forget_give_up(&self, config: &Config<'_>) {
        self.paths(config).for_each(|(attempt, path)| attempt.state().give_ups.forget(path));
    }

    /// Counts the success of the attempt with this `scope`.
    #[inline]
    pub fn succeeded(&mut self, scope: &LazyScope, config: &Config<'_>) {
        if self.step.scope.is_some() {
            self.catch_up(scope);
            self.forget_give_up(config);
        }
    }

    /// Tells the calls around this one that share `limit` that this one has counted there.
    pub fn count_in(&self, limit: Limit, config: &Config<'_>) {
        self.sharing(limit, config).for_each(|it| it.state().inside.counted[limit as usize] = true);
    }

    /// Leaves a healthy answer to the nearest call around this one that shares the breaker, unless that holds
    /// the `most` already. Its admission is then good for another request, which may be the real one.
    pub fn hold_healthy_answer(&self, most: u32, config: &Config<'_>) -> bool {
        let Some(scope) = self.sharing(Limit::Breaker, config).next() else { return false };
        let mut state = scope.state();
        let is_held = state.inside.healthy_answers < most;
        state.inside.healthy_answers += u32::from(is_held);
        state.admission_used[Limit::Breaker as usize] &= !is_held;
        is_held
    }

    /// Tells all the calls around this one that it waits for its pacer, or that the attempt it waited for has ended.
    pub fn set_paced(&mut self, is_paced: bool) {
        if replace(&mut self.is_paced, is_paced) != is_paced {
            for scope in self.chain() {
                let inside = &mut scope.state().inside;
                inside.paced = true;
                inside.paced_unanswered =
                    inside.paced_unanswered.saturating_add_signed(if is_paced { 1 } else { -1 });
            }
        }
    }

    pub fn is_paced(&self) -> bool {
        self.is_paced
    }

    /// Tells all the calls around this one that it waits to retry after a throttle.
    pub fn back_off(&self) {
        self.chain().for_each(|scope| scope.state().inside.backed_off = true);
    }

    /// Uses the admission that `limit` gave to a call around this one, and tells whether that was
    /// still unused. It was meant for the request that this call is about to send.
    pub fn use_admission(&self, limit: Limit, config: &Config<'_>) -> bool {
        let nearest = self.sharing(limit, config).next();
        nearest.is_some_and(|it| !replace(&mut it.state().admission_used[limit as usize], true))
    }

    pub fn skipped(&self) -> Duration {
        self.skipped
    }

    pub fn skip(&mut self, delay: Duration) {
        let longest = crate::policy::delay::duration(i64::MAX);
        self.skipped = self.skipped.saturating_add(delay).min(longest);
    }

    /// Adds the waits that were skipped inside one of the call's attempts or hooks.
    pub fn catch_up(&mut self, scope: &LazyScope) {
        self.skipped = scope.get().map_or(self.skipped, |scope| scope.state().terms.skipped);
    }

    fn hand_back_skipped(&self) {
        for scope in self.chain() {
            let skipped = &mut scope.state().terms.skipped;
            *skipped = self.skipped.max(*skipped);
            if scope.is_attempt() {
                break;
            }
        }
    }

    fn inherited(&self, config: &Config<'_>) -> Option<&Arc<Scope>> {
        self.step.scope.as_ref().filter(|_| config.inherit)
    }

    fn paths(&self, config: &Config<'_>) -> impl Iterator<Item = (Arc<Scope>, u64)> {
        let id = self.id(config);
        self.inherited(config).into_iter().flat_map(move |scope| give_ups::paths(scope, id))
    }

    fn chain(&self) -> impl Iterator<Item = Arc<Scope>> {
        self.step.scope.iter().flat_map(Scope::chain)
    }

    fn sharing(&self, limit: Limit, config: &Config<'_>) -> impl Iterator<Item = Arc<Scope>> {
        let address = config.addresses()[limit as usize];
        self.chain().filter(move |scope| scope.state().terms.limits[limit as usize] == address)
    }
}

impl Drop for Outer {
    #[inline]
    fn drop(&mut self) {
        if !self.skipped.is_zero() {
            self.hand_back_skipped();
        }
    }
}
