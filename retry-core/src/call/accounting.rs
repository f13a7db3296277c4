//! How the outcome of an attempt counts in the limits that the call shares.
//!
//! Where nested calls share a limit, the innermost one counts the request, and tells the others so. A call
//! further out still counts a failure that no call inside it has ended on.

use super::config::{Config, Idempotent, Limit};
use super::failure::Failed;
use super::{Call, telemetry};
use crate::classify::verdict::Provider;
use crate::{Breaker, Reason};
use core::mem::take;
use core::time::Duration;

/// How many healthy answers inside an attempt count only once that attempt turns out healthy too.
///
/// They may have come from a cache, and would then hide an outage. Any further ones count at once, since
/// an attempt may last for days.
const HELD_ANSWERS: u32 = 4;

impl Call {
    /// Counts an attempt as a success before it ends, since a stream's connection may last for days.
    pub(crate) fn count_early(&mut self, config: &Config<'_>) {
        self.count_success(config);
        self.attempt.is_counted = true;
        // A success has taken effect, and the next attempt would do it again.
        if config.idempotent == Idempotent::No {
            self.make_last(Reason::NotIdempotent);
        }
    }

    pub(super) fn count_success(&mut self, config: &Config<'_>) {
        if self.attempt.is_counted {
            return;
        }
        self.outer.set_paced(false);
        let inside = self.findings();
        if let Some(budget) = config.shared.budget {
            self.outer.count_in(Limit::Budget, config);
            if !inside.counted[Limit::Budget as usize] {
                budget.deposit();
            }
        }
        if let Some(breaker) = config.shared.breaker {
            breaker.end(take(&mut self.outer.shares_admission), false);
            self.count_healthy(breaker, inside.healthy_answers, config);
        }
        #[cfg(feature = "std")]
        self.tell_pacer(None, config);
    }

    pub(super) fn count_in_limits(&mut self, failed: &Failed, config: &Config<'_>) {
        let is_pacers_fault = self.is_pacers_fault(failed, config);
        let health = health(failed).filter(|&is_healthy| is_healthy || !is_pacers_fault);
        self.is_outage = health == Some(false);
        self.outer.is_throttled = failed.verdict.throttled;
        self.outer.set_paced(false);
        self.tell_breaker(failed, health, config);
        #[cfg(os)]
        config.shared.hedge.filter(|_| failed.verdict.throttled).inspect(|it| it.throttled());
        #[cfg(feature = "std")]
        self.tell_pacer(Some(failed), config);
    }

    /// Tells the calls around this one that the failure it ends on is counted, as they may pass it on.
    pub(super) fn count_give_up(&self, config: &Config<'_>) {
        if config.shared.breaker.is_some() && (self.is_outage || self.reason == Reason::BreakerOpen)
        {
            self.outer.count_in(Limit::Breaker, config);
        }
        #[cfg(feature = "std")]
        if config.shared.pacer.is_some() && self.outer.is_throttled {
            self.outer.count_in(Limit::Pacer, config);
        }
    }

    /// Whether the attempt ran out of time of which some went to a pacer's queue, or to the wait after a throttle.
    fn is_pacers_fault(&self, failed: &Failed, config: &Config<'_>) -> bool {
        let met_deadline =
            || self.outer.is_paced() && self.remaining(config) == Some(Duration::ZERO);
        failed.inside.paced_unanswered > 0
            || (failed.was_cut
                && (failed.inside.paced || failed.inside.backed_off || met_deadline()))
    }

    /// A call counts as failed once, however often it retries. Otherwise the retries of one dead
    /// endpoint would outvote the calls to a healthy one.
    fn tell_breaker(&mut self, failed: &Failed, health: Option<bool>, config: &Config<'_>) {
        let Some(breaker) = config.shared.breaker else { return };
        // An inner call that was cut with this attempt had no chance to count it.
        let is_counted = failed.inside.counted[Limit::Breaker as usize] && !failed.was_cut;
        breaker.end(take(&mut self.outer.shares_admission), self.is_outage && !is_counted);
        self.has_voted &= !failed.inside.progress;
        if is_counted {
            return;
        }
        match health {
            None if failed.verdict.provider == Provider::NotAsked => breaker.give_back(),
            None => {}
            Some(true) if self.attempt.is_counted => {}
            Some(true) => self.count_healthy(breaker, failed.inside.healthy_answers, config),
            Some(false) if self.has_voted || self.outer.gave_up_before(config) => {}
            Some(false) => {
                self.has_voted = true;
                if breaker.record_unhealthy(self.attempt.start, config.clock.now()) {
                    telemetry::breaker(config.name(), true);
                }
            }
        }
    }

    /// Counts the answers that were held `inside` a healthy attempt, or its own if there were none.
    fn count_healthy(&self, breaker: &Breaker, inside: u32, config: &Config<'_>) {
        for _ in 0..inside.clamp(1, HELD_ANSWERS) {
            if !self.outer.hold_healthy_answer(HELD_ANSWERS, config) && breaker.record_healthy() {
                telemetry::breaker(config.name(), false);
            }
        }
    }
}

/// Whether a failed attempt shows the provider to be healthy, if it shows anything.
fn health(failed: &Failed) -> Option<bool> {
    let verdict = failed.verdict;
    match verdict.provider {
        _ if failed.inside.progress => Some(true),
        _ if failed.was_cut => Some(false),
        _ if verdict.throttled => None,
        Provider::Unknown | Provider::Up if !verdict.is_retryable() => Some(true),
        Provider::Unknown | Provider::Down => Some(false),
        Provider::Up | Provider::Inconclusive | Provider::NotAsked => None,
    }
}
