//! What a call asks its pacer, and tells it.

use super::config::{Config, Limit};
use super::failure::Failed;
use super::{Call, Stage, telemetry};
use crate::classify::verdict::Provider;
use crate::limit::pacer::{Stake, Turn};
use crate::policy::delay::whole_nanos;
use crate::{CancelToken, Reason};
use core::task::{Context, Poll};
use core::time::Duration;
use std::boxed::Box;

impl Call {
    /// Gives the wait that the pacer asks for, if any, or the reason not to wait for it.
    pub(super) fn ask_pacer(&mut self, config: &Config<'_>) -> Result<Option<Stage>, Reason> {
        let Some(pacer) = config.shared.pacer else { return Ok(None) };
        let stake = match config.policy.attempts_after(self.failures) {
            _ if self.failures == 0 => Stake::First,
            Some(1) if self.failures > 1 => Stake::Last,
            _ => Stake::Retry,
        };
        let place = self.place.get_or_insert_with(|| Box::new(pacer.place()));
        let (now, outer_turn) =
            (config.clock.now(), || self.outer.use_admission(Limit::Pacer, config));
        let turn = if place.share_turn(now, outer_turn) { Turn::Go } else { place.ask(stake, now) };
        if let Turn::Released = turn {
            telemetry::pacer_released(config.name());
        }
        let Turn::Wait { pause, least, ask_after, is_next } = turn else {
            return Ok(None);
        };

        let room = self.room_for(least, config).filter(|room| !room.is_zero());
        let room = room.ok_or(Reason::DeadlineExceeded)?;
        let longest = config.policy.stated_max_retry_after();
        if pause > config.policy.max_retry_after() || longest.is_some_and(|it| least > it) {
            return Err(Reason::RetryAfterTooLong);
        } else if config.is_cancelled() || self.outer.is_cancelled(config) {
            return Err(Reason::Cancelled);
        } else if config.shared.breaker.is_some_and(|it| !it.admits_all())
            && config.shared.has_queue()
        {
            // While the breaker refuses calls, one may wait to probe the provider, but no queue forms.
            return Err(Reason::BreakerOpen);
        }
        self.outer.set_paced(true);
        let queued = Stage::Queued(whole_nanos(ask_after.min(room)));
        Ok(Some(if is_next { self.sleep_for(ask_after, config) } else { queued }))
    }

    /// Is ready when a call in a pacer's queue should end its pause early.
    pub(crate) fn poll_turn(&self, cx: &mut Context<'_>) -> Poll<()> {
        let place = self.place.as_ref().filter(|_| matches!(self.stage, Stage::Queued(_)));
        if place.is_some_and(|place| place.is_next(cx.waker())) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }

    /// Blocks until [`poll_turn`](Self::poll_turn) is ready, `longest` has passed or `cancel` is cancelled.
    pub(super) fn block_for_turn(&self, longest: Duration, cancel: Option<&CancelToken>) {
        let token = cancel.cloned().unwrap_or_default();
        token.wait_until(longest, |waker| {
            self.poll_turn(&mut Context::from_waker(waker)).is_ready()
        });
    }

    /// Counts an answer in the pacer. An outage says nothing about the rate limit, and neither does a throttle
    /// that an inner call has counted there.
    pub(super) fn tell_pacer(&mut self, failed: Option<&Failed>, config: &Config<'_>) {
        let Some(place) = &mut self.place else { return };
        let Some(&Failed { verdict, was_cut, inside, .. }) = failed else {
            return place.succeeded(config.clock.now());
        };
        if verdict.throttled && !was_cut && !inside.counted[Limit::Pacer as usize] {
            if let Some(slowdown) = place.throttled(verdict.hint, config.clock.now()) {
                telemetry::pacer_slowed(config.name(), &slowdown);
            }
        } else if was_cut
            || verdict.throttled
            || verdict.is_retryable()
            || verdict.provider > Provider::Up
        {
            place.answered();
        } else {
            place.succeeded(config.clock.now());
        }
    }
}
