//! Before each attempt, the first included: go, wait or refuse.

use super::config::{Config, Limit};
use super::wait::{Admission, Wait};
use super::{Call, Stage};
use crate::Reason;
use crate::limit::Limits;
use core::time::Duration;

impl Call {
    /// Begins the wait for the next attempt. `limits` leads to the same budget as the config does.
    #[inline]
    pub fn wait<L: Limits>(&self, limits: L) -> Wait<L> {
        Wait { limits, is_paid: self.stage != Stage::Attempt && !self.is_free }
    }

    /// Says whether the next attempt may begin now.
    ///
    /// It refuses only for `cancel`, a pacer or a breaker. So only with one of those does a front end have to
    /// keep the last outcome during the wait.
    #[inline]
    pub fn admit(&mut self, cancelled: bool, config: &Config<'_>) -> Admission {
        if self.stage == Stage::Attempt && !config.shared.can_refuse() {
            return Admission::Go;
        }
        self.ask_limits(cancelled, config)
    }

    fn ask_limits(&mut self, cancelled: bool, config: &Config<'_>) -> Admission {
        let stage = self.stage;
        let admission = match stage {
            Stage::BackoffDue => {
                self.stage = Stage::BackoffOver;
                return Admission::Wait(self.unless_skipped(self.delay(), config));
            }
            Stage::BackoffOver if cancelled => Err(Reason::Cancelled),
            // The breaker comes first, so that a call which it refuses neither queues nor spends a turn.
            _ if !self.breaker_admits(config) => Err(Reason::BreakerOpen),
            #[cfg(feature = "std")]
            _ => self.wait_for_pacer(cancelled, config),
            #[cfg(not(feature = "std"))]
            _ => Ok(Admission::Go),
        };
        admission.unwrap_or_else(|reason| {
            self.give_up(reason, config);
            Admission::Refuse
        })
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
            || (self.outer.is_paced() && !has_queue(config))
            || breaker.admits_one(config.clock.now(), config.random())
    }

    /// Asks the pacer. While the breaker refuses calls, one may wait to probe the provider, but no queue forms.
    #[cfg(feature = "std")]
    fn wait_for_pacer(
        &mut self,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Result<Admission, Reason> {
        let admission = self.ask_pacer(cancelled, config)?;
        if matches!(admission, Admission::Go) {
            return Ok(admission);
        }
        if config.shared.breaker.is_some_and(|it| !it.admits_all()) && has_queue(config) {
            return Err(Reason::BreakerOpen);
        }
        self.outer.set_paced(true);
        Ok(admission)
    }

    /// The time to sleep for a wait of `delay`, which is none if a test skips it.
    #[cfg_attr(not(feature = "test-util"), allow(clippy::unused_self, unused_variables))]
    pub(super) fn unless_skipped(&mut self, delay: Duration, config: &Config<'_>) -> Duration {
        #[cfg(feature = "test-util")]
        if super::test_util::skips(delay) {
            self.outer.skip(delay);
            config.shared.pacer.inspect(|pacer| pacer.skip(delay));
            return Duration::ZERO;
        }
        delay
    }
}

/// Whether several calls wait for the pacer.
#[cfg_attr(not(feature = "std"), allow(unused_variables))]
fn has_queue(config: &Config<'_>) -> bool {
    #[cfg(feature = "std")]
    return config.shared.pacer.is_some_and(|pacer| pacer.waiting() > 1);
    #[cfg(not(feature = "std"))]
    false
}
