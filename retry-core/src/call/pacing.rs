//! What a call asks its pacer, and tells it.

use super::config::{Config, Limit};
use super::wait::Admission;
use super::{Call, telemetry};
use crate::classify::verdict::Provider;
use crate::limit::pacer::{Stake, Turn};
use crate::{CancelToken, Reason, Verdict};
use core::future::poll_fn;
use core::task::{Context, Poll};
use core::time::Duration;
use std::boxed::Box;

impl Call {
    /// Says whether the pacer lets the next attempt begin, or gives the reason not to wait for it.
    pub(super) fn ask_pacer(
        &mut self,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Result<Admission, Reason> {
        let Some(pacer) = config.shared.pacer else { return Ok(Admission::Go) };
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
            return Ok(Admission::Go);
        };

        let room = self.room(config).filter(|room| least <= *room && !room.is_zero());
        let longest = config.policy.stated_max_retry_after();
        let reason = match room {
            None => Reason::DeadlineExceeded,
            _ if pause > config.policy.max_retry_after()
                || longest.is_some_and(|it| least > it) =>
            {
                Reason::RetryAfterTooLong
            }
            _ if cancelled || self.outer.is_cancelled(config) => Reason::Cancelled,
            _ if is_next => return Ok(Admission::Wait(self.unless_skipped(ask_after, config))),
            Some(room) => return Ok(Admission::Queue(ask_after.min(room))),
        };
        self.outer.count_in(Limit::Pacer, config);
        Err(reason)
    }

    /// Is ready when a call that was told to [`Queue`](Admission::Queue) should ask again.
    pub fn poll_turn(&self, cx: &mut Context<'_>) -> Poll<()> {
        let is_next = self.place.as_ref().is_none_or(|place| place.is_next(cx.waker()));
        if is_next { Poll::Ready(()) } else { Poll::Pending }
    }

    /// [`poll_turn`](Self::poll_turn) as a future.
    pub fn turn(&self) -> impl Future<Output = ()> {
        poll_fn(|cx| self.poll_turn(cx))
    }

    /// Blocks until [`poll_turn`](Self::poll_turn) is ready, `longest` has passed or `cancel` is cancelled.
    pub fn block_for_turn(&self, longest: Duration, cancel: Option<&CancelToken>) {
        let token = cancel.cloned().unwrap_or_default();
        token.wait_until(longest, |waker| {
            self.poll_turn(&mut Context::from_waker(waker)).is_ready()
        });
    }

    /// Counts an answer in the pacer, unless an inner call that shares it has. A success has no `verdict`.
    pub(super) fn tell_pacer(
        &mut self,
        verdict: Option<&Verdict>,
        counted_inside: bool,
        config: &Config<'_>,
    ) {
        let Some(place) = &mut self.place else { return };
        self.outer.count_in(Limit::Pacer, config);
        match verdict {
            Some(verdict) if verdict.throttled && !counted_inside => {
                if let Some(slowdown) = place.throttled(verdict.hint, config.clock.now()) {
                    telemetry::pacer_slowed(config.name(), &slowdown);
                }
            }
            // An outage says nothing about the rate limit.
            Some(verdict)
                if verdict.throttled
                    || verdict.is_retryable()
                    || verdict.provider > Provider::Up =>
            {
                place.answered();
            }
            _ => place.succeeded(config.clock.now()),
        }
    }
}
