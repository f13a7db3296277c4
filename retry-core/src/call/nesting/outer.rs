//! A call's side of nesting: what it asks of the scopes around it, and what it tells them.

use super::step::Step;
use super::{CallId, Deadline, Kind, LazyScope, Scope, Terms, give_ups};
use crate::call::config::{Config, Limit};
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::sync::Arc;

/// One call's link to the scopes around it, and to that of its own last attempt.
///
/// For an outermost call, every question has a plain answer.
pub(crate) struct Outer {
    /// The whole call, as a step of the attempt around it. It lasts through the call's waits too,
    /// since a call that is left waiting may yet send its request.
    step: Step,
    /// See [`CallId::ordinal`].
    ordinal: u32,
    /// The scope of the call's last attempt, if any call ran inside that.
    previous: Option<Arc<Scope>>,
    /// Whether the attempt goes on the admission that the breaker gave to a call around this one.
    pub shares_admission: bool,
    /// Whether the last failure was throttled, which the calls around learn if the call ends on it.
    pub is_throttled: bool,
    /// See [`set_paced`](Self::set_paced).
    is_paced: bool,
    /// How much waiting a test has skipped, before this call and in it. Deadlines come that much nearer.
    #[cfg(feature = "test-util")]
    skipped: Duration,
}

impl Outer {
    pub const NONE: Self = Self {
        step: Step::NONE,
        ordinal: 0,
        previous: None,
        shares_admission: false,
        is_throttled: false,
        is_paced: false,
        #[cfg(feature = "test-util")]
        skipped: Duration::ZERO,
    };

    /// Takes the current scope, for a call that starts now.
    pub fn enter(&mut self, writes: bool, config: &Config<'_>) {
        self.step.begin(config.may_be_repeated(writes));
        // The call has done nothing until an attempt begins.
        self.step.may_have_effect = false;
        let Some(scope) = &self.step.scope else { return };
        self.ordinal = scope.next_ordinal(*config.site);
        #[cfg(feature = "test-util")]
        self.skip(scope.skipped());
    }

    /// Makes `scope` that of the call's next attempt.
    #[inline]
    pub fn open(&self, scope: &mut LazyScope, config: &Config<'_>) {
        scope.open(Kind::Attempt(config.idempotent), self.scope().map(|it| (it, self.id(config))));
    }

    /// Whether the next attempt has anything to take over from the call's earlier ones.
    #[inline]
    pub fn has_history(&self) -> bool {
        self.previous.is_some() || !self.skipped().is_zero()
    }

    /// Gives that history and the call's terms to the `scope` that was just opened.
    #[inline]
    pub fn hand_down(
        &mut self,
        scope: &mut LazyScope,
        deadline: Option<Deadline>,
        config: &Config<'_>,
    ) {
        let terms = Terms {
            limits: config.addresses(),
            cancel: config.cancel.cloned(),
            ..self.passage_terms(deadline, config.inherit)
        };
        scope.hand_down(terms, self.previous.take().as_deref());
    }

    /// The scope of one of the call's hooks.
    pub fn hook_scope(&self, deadline: Option<Deadline>, inherit: bool) -> LazyScope {
        LazyScope::passage(self.scope().cloned(), self.passage_terms(deadline, inherit))
    }

    #[cfg_attr(not(feature = "test-util"), allow(clippy::unused_self))]
    fn passage_terms(&self, deadline: Option<Deadline>, inherit: bool) -> Terms {
        Terms {
            inherit,
            #[cfg(feature = "test-util")]
            skipped: self.skipped,
            ..Terms::until(deadline)
        }
    }

    #[inline]
    fn id(&self, config: &Config<'_>) -> CallId {
        CallId { site: *config.site, ordinal: self.ordinal }
    }

    /// Keeps the scope of an attempt that has failed, for the next one to take over from.
    pub fn keep_for_next_attempt(&mut self, scope: &LazyScope) {
        self.previous = scope.get().cloned();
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
        self.chain().any(|scope| scope.earlier_effect.load(Relaxed))
    }

    /// For each deadline that the call inherits: the time until then, unless it has passed.
    pub fn time_left(&self, config: &Config<'_>) -> impl Iterator<Item = Option<Duration>> {
        let scope = self.inherited(config).filter(|_| config.clock.is_real());
        let deadlines =
            scope.into_iter().flat_map(Scope::inherited).filter_map(|it| it.terms.deadline());
        deadlines.map(|deadline| deadline.left(self.skipped()))
    }

    /// Whether a call around this one is cancelled.
    pub fn is_cancelled(&self, config: &Config<'_>) -> bool {
        self.inherited(config).is_some_and(|scope| scope.inherited().any(Scope::is_cancelled))
    }

    /// Whether this call gave up in an earlier attempt of a call around it.
    pub fn gave_up_before(&self, config: &Config<'_>) -> bool {
        self.inherited(config).is_some_and(|scope| give_ups::contains(scope, self.id(config)))
    }

    /// Tells the calls around this one that it has given up on a retryable failure.
    pub fn record_give_up(&self, config: &Config<'_>) {
        self.inherited(config).inspect(|scope| give_ups::record(scope, self.id(config)));
    }

    /// Gives the call its retries back, after a success or progress.
    #[inline]
    pub fn forget_give_up(&self, config: &Config<'_>) {
        if let Some(scope) = self.inherited(config).filter(|scope| scope.is_rerun) {
            give_ups::forget(scope, self.id(config));
        }
    }

    /// Tells the calls around this one that share `limit` that this one counts the request in it.
    #[inline]
    pub fn count_in(&self, limit: Limit, config: &Config<'_>) {
        self.sharing(limit, config)
            .for_each(|it| it.counted_inside[limit as usize].store(true, Relaxed));
    }

    /// Tells the calls around this one that share its pacer that it has ended on a throttle.
    pub fn count_throttle(&self, config: &Config<'_>) {
        self.sharing(Limit::Pacer, config).for_each(|it| it.throttled.store(true, Relaxed));
    }

    /// Leaves a healthy answer to the nearest call around this one that shares the breaker, unless that holds
    /// the `most` already. Its admission is then good for another request, which may be the real one.
    pub fn hold_healthy_answer(&self, most: u32, config: &Config<'_>) -> bool {
        let Some(scope) = self.sharing(Limit::Breaker, config).next() else { return false };
        let add = |held| (held < most).then_some(held + 1);
        let is_held = scope.healthy_answers.fetch_update(Relaxed, Relaxed, add).is_ok();
        scope.admission_used[Limit::Breaker as usize].fetch_and(!is_held, Relaxed);
        is_held
    }

    /// Tells all the calls around this one that it waits for its pacer, or that the attempt it waited for has ended.
    pub fn set_paced(&mut self, is_paced: bool) {
        if core::mem::replace(&mut self.is_paced, is_paced) == is_paced {
            return;
        }
        for scope in self.chain() {
            if is_paced {
                scope.paced.store(true, Relaxed);
                scope.paced_unanswered.fetch_add(1, Relaxed);
            } else {
                scope.paced_unanswered.fetch_sub(1, Relaxed);
            }
        }
    }

    /// Tells all the calls around this one that it waits to retry after a throttle.
    pub fn back_off(&self) {
        self.chain().for_each(|scope| scope.backed_off.store(true, Relaxed));
    }

    pub fn is_paced(&self) -> bool {
        self.is_paced
    }

    /// Uses the admission that `limit` gave to a call around this one, and tells whether that was
    /// still unused. It was meant for the request that this call is about to send.
    #[inline]
    pub fn use_admission(&self, limit: Limit, config: &Config<'_>) -> bool {
        let nearest = self.sharing(limit, config).next();
        nearest.is_some_and(|scope| !scope.admission_used[limit as usize].swap(true, Relaxed))
    }

    #[inline]
    fn scope(&self) -> Option<&Arc<Scope>> {
        self.step.scope.as_ref()
    }

    #[inline]
    fn inherited(&self, config: &Config<'_>) -> Option<&Scope> {
        self.scope().filter(|_| config.inherit).map(Arc::as_ref)
    }

    fn chain(&self) -> impl Iterator<Item = &Scope> {
        self.scope().into_iter().flat_map(|scope| scope.chain())
    }

    fn sharing(&self, limit: Limit, config: &Config<'_>) -> impl Iterator<Item = &Scope> {
        let address = config.addresses()[limit as usize];
        self.chain().filter(move |scope| scope.terms.limits[limit as usize] == address)
    }

    #[cfg(not(feature = "test-util"))]
    #[inline]
    #[allow(clippy::unused_self, reason = "only a test skips waits")]
    pub fn skipped(&self) -> Duration {
        Duration::ZERO
    }
}

/// Skipped waits pass in a time of their own. A call starts from the time of its scope, and moves
/// that on only when it ends. So calls in a row add up their waits, and joined calls overlap them.
#[cfg(feature = "test-util")]
mod skipped_waits {
    use super::{Duration, LazyScope, Outer, Scope};
    use crate::platform::lock;

    impl Outer {
        pub fn skipped(&self) -> Duration {
            self.skipped
        }

        pub fn skip(&mut self, delay: Duration) {
            let longest = crate::policy::delay::duration(i64::MAX);
            self.skipped = self.skipped.saturating_add(delay).min(longest);
        }

        /// Adds the waits that were skipped inside one of the call's attempts or hooks.
        pub fn catch_up(&mut self, scope: &LazyScope) {
            self.skipped = scope.get().map_or(self.skipped, |scope| scope.skipped());
        }
    }

    impl Drop for Outer {
        fn drop(&mut self) {
            for scope in self.chain() {
                let mut skipped = lock(&scope.skipped);
                *skipped = self.skipped.max(*skipped);
                if scope.is_attempt() {
                    break;
                }
            }
        }
    }

    impl Scope {
        pub(in crate::call::nesting) fn skipped(&self) -> Duration {
            *lock(&self.skipped)
        }
    }
}
