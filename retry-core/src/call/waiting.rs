//! Before each attempt, the first included: go, wait or refuse.

use super::config::{Config, Limit};
use super::{Call, aids};
use crate::classify::give_up::Doubt;
use crate::platform::cancel::CancelToken;
use crate::policy::delay::{Nanos, duration, whole_nanos};
use crate::{Budget, Reason};
use core::time::Duration;

/// Where a call stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The call is new, or is in an attempt.
    Attempt,
    /// A retry is decided, and its backoff is still to be slept.
    BackoffDue,
    /// The front end has been told to sleep this long.
    Sleeping(Nanos),
    /// The call waits for its turn in a pacer's queue, but no longer than this.
    Queued(Nanos),
    Ended,
}

impl Call {
    /// Whether the front end must [`pause`](Self::pause), and then ask again. If not, the next attempt has
    /// begun, unless it [`is_refused`](Self::is_refused).
    #[inline]
    pub fn must_wait(&mut self, config: &Config<'_>) -> bool {
        let is_free = self.stage == Stage::Attempt && !config.shared.can_refuse();
        let must_wait = !is_free && self.is_held(config);
        if !must_wait && !self.is_refused() {
            self.begin(config);
        }
        must_wait
    }

    /// After the wait: whether the call has ended with no further attempt. A front end that never [`keep`](Self::keep)s an
    /// outcome, and has no breaker, pacer or `cancel`, need not ask.
    #[must_use]
    pub fn is_refused(&self) -> bool {
        self.stage == Stage::Ended
    }

    /// Says that the front end can hold a failed outcome. Only then does a `no_retry` during the wait refuse the
    /// retry. If nothing could refuse it, the outcome is dropped, since it may hold a lock or a connection.
    pub fn keep<O>(&mut self, outcome: O, config: &Config<'_>) -> Option<O> {
        let is_cancellable = config.cancel.is_some() || config.is_cancelled.is_some();
        self.is_kept =
            is_cancellable || config.shared.can_refuse() || self.attempt.scope.is_shared();
        self.is_kept.then_some(outcome)
    }

    /// Waits as [`must_wait`](Self::must_wait) asked. If it is dropped, `budget` gets its retry back.
    pub async fn pause<S: Future>(
        &mut self,
        budget: Option<&Budget>,
        sleep: impl FnOnce(Duration) -> S,
    ) {
        let pause = Pause { call: self, budget };
        match pause.call.stage {
            // Not `sleep`, which a test may have end at once.
            #[cfg(any(os, web))]
            Stage::Queued(longest) => {
                let turn = core::future::poll_fn(|cx| pause.call.poll_turn(cx));
                super::race::timed(Some(duration(longest)), crate::platform::timer, turn).await;
            }
            _ => drop(sleep(pause.call.delay()).await),
        }
        pause.end();
    }

    /// [`pause`](Self::pause) for a sync call.
    pub fn block(
        &mut self,
        budget: Option<&Budget>,
        cancel: Option<&CancelToken>,
        sleep: impl FnOnce(Duration, Option<&CancelToken>),
    ) {
        let pause = Pause { call: self, budget };
        match pause.call.stage {
            #[cfg(feature = "std")]
            Stage::Queued(longest) => pause.call.block_for_turn(duration(longest), cancel),
            _ => sleep(pause.call.delay(), cancel),
        }
        pause.end();
    }

    /// How long the pause lasts at the most, or the backoff that is due.
    pub(crate) fn delay(&self) -> Duration {
        match self.stage {
            Stage::Sleeping(delay) | Stage::Queued(delay) => duration(delay),
            _ => duration(self.previous_delay),
        }
    }

    /// Gives the budget back a retry that will not be made.
    pub(crate) fn refund(&mut self, budget: Option<&Budget>) {
        budget.filter(|_| core::mem::take(&mut self.is_paid)).inspect(|budget| budget.refund());
    }

    /// [`must_wait`](Self::must_wait) for a front end that has more to do before it [`begin`](Self::begin)s.
    pub(crate) fn is_held(&mut self, config: &Config<'_>) -> bool {
        let stage = self.stage;
        let wait = match stage {
            Stage::BackoffDue => Ok(Some(self.sleep_for(self.delay(), config))),
            _ if self.is_kept && self.is_forbidden() => Err(Reason::NotIdempotent),
            _ if stage != Stage::Attempt && config.is_cancelled() => Err(Reason::Cancelled),
            // The breaker comes first, so that a call which it refuses neither queues nor spends a turn.
            _ if !self.breaker_admits(config) => Err(Reason::BreakerOpen),
            #[cfg(feature = "std")]
            _ => self.ask_pacer(config),
            #[cfg(not(feature = "std"))]
            _ => Ok(None),
        };
        match wait {
            Ok(wait) => self.stage = wait.unwrap_or(Stage::Attempt),
            Err(reason) => self.give_up(reason, config),
        }
        matches!(wait, Ok(Some(_)))
    }

    /// Whether the last attempt has been told `no_retry` since it failed. That leaves doubt.
    pub(crate) fn is_forbidden(&mut self) -> bool {
        let is_forbidden = self.findings().no_retry;
        if is_forbidden {
            self.doubt.get_or_insert(Doubt::NoRetry);
            self.outer.set_effect(true);
        }
        is_forbidden
    }

    /// A call in a pacer's queue asks each time that it wakes, since the breaker may have opened meanwhile.
    /// One that waits alone keeps its admission, or no probe would ever get through.
    fn breaker_admits(&mut self, config: &Config<'_>) -> bool {
        let Some(breaker) = config.shared.breaker else { return true };
        let is_shared =
            !self.outer.shares_admission && self.outer.use_admission(Limit::Breaker, config);
        self.outer.shares_admission |= is_shared;
        is_shared
            || breaker.admits_all()
            || (self.outer.is_paced() && !config.shared.has_queue())
            || breaker.admits_one(config.clock.now(), config.random())
    }

    /// The stage for a wait of `delay`, which takes no time if a test skips it.
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub(super) fn sleep_for(&mut self, delay: Duration, config: &Config<'_>) -> Stage {
        if !aids::skips(delay) {
            return Stage::Sleeping(whole_nanos(delay));
        }
        self.outer.skip(delay);
        #[cfg(feature = "std")]
        config.shared.pacer.inspect(|pacer| pacer.skip(delay));
        Stage::Sleeping(0)
    }
}

/// A pause that has begun. Unless it ends, the budget gets its retry back.
struct Pause<'a> {
    call: &'a mut Call,
    budget: Option<&'a Budget>,
}

impl Pause<'_> {
    fn end(mut self) {
        self.budget = None;
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.call.refund(self.budget);
    }
}
