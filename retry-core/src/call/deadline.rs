//! How much time a call has left, by its own deadline and by those around it.

use super::Call;
use super::config::Config;
use super::nesting::Deadline;
use crate::fits_deadline;
use crate::platform::until;
use core::time::Duration;

impl Call {
    /// Starts the call's own deadline from now, if it has one.
    pub(crate) fn start_deadline(&mut self, config: &Config<'_>) {
        self.started = config.policy.deadline().map(|_| config.clock.after(self.outer.skipped()));
    }

    /// After how long to cut this attempt: at its timeout, or at the deadline if that is sooner.
    #[must_use]
    pub fn timeout(&self, config: &Config<'_>) -> Option<Duration> {
        let timeout = config.timeout?;
        Some(
            self.own_time(config)
                .map_or(timeout, |(used, all)| timeout.min(all.saturating_sub(used))),
        )
    }

    /// The time until the nearest deadline, be it the call's own or one from further out.
    pub(super) fn remaining(&self, config: &Config<'_>) -> Option<Duration> {
        let own = self.own_time(config).map(|(used, all)| all.saturating_sub(used));
        self.outer.time_left(config).map(Option::unwrap_or_default).chain(own).min()
    }

    /// If an attempt may still start after `wait`: the longest wait after which one may.
    pub(crate) fn room_for(&self, wait: Duration, config: &Config<'_>) -> Option<Duration> {
        let own = self.own_time(config).map(|(used, all)| {
            // Reserving no more than half of the deadline keeps a long timeout from ending all retries.
            let all = all.saturating_sub(config.timeout.unwrap_or_default().min(all / 2));
            fits_deadline(Duration::ZERO, used, wait, all).then(|| all.saturating_sub(used))
        });
        let outer = self.outer.time_left(config).map(|left| left.filter(|left| wait <= *left));
        outer.chain(own).min().unwrap_or(Some(Duration::MAX))
    }

    /// The call's own deadline, as the calls inside it get it.
    #[inline]
    pub(super) fn deadline(&self, config: &Config<'_>) -> Option<Deadline> {
        Deadline::on(config.clock, self.started? + config.policy.deadline()?)
    }

    /// If the call has a deadline: how much of that time is used, and all of it.
    fn own_time(&self, config: &Config<'_>) -> Option<(Duration, Duration)> {
        let (started, all) = self.started.zip(config.policy.deadline())?;
        if self.failures == 0 && !config.shared.can_refuse() {
            return Some((Duration::ZERO, all));
        }
        // A clock of the user's own may run backwards, which must not add time.
        Some((until(started, config.clock.after(self.outer.skipped())).unwrap_or_default(), all))
    }
}
