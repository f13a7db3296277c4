//! One call's dealings with a pacer: it asks for a turn, and tells how the attempt ended.

use super::Stake;
use super::queue::Rank;
use super::tally::Sent;
use super::{Seconds, State, duration};
use crate::platform::{Moment, lock};
use core::task::Waker;
use core::time::Duration;
use std::sync::{Arc, Mutex};

/// How long a turn may go unused before another call takes it. Nobody may be polling the one that is next.
const STALLED_AFTER: Seconds = 0.1;
/// A call that waits for less than this has not been held back.
const SHORT_WAIT: Seconds = 0.1;
/// The longest that a call waits in a pause which no hint asks for. It may be one that is always throttled.
const LONGEST_GUESS: Seconds = 60.0;

/// A call's handle on its pacer. Dropping it gives up the call's place in the queue.
pub(crate) struct Place {
    state: Arc<Mutex<State>>,
    /// A retry keeps it, and so goes before the calls that came later.
    rank: Option<Rank>,
    /// Since when the call is in the queue.
    queued_at: Option<Seconds>,
    /// The attempt whose answer has yet to come, if the pacer counts it.
    in_flight: Option<Sent>,
    /// Whether that attempt had to wait.
    has_waited: bool,
}

/// The pacer's answer to a call.
pub(crate) enum Turn {
    Go,
    /// Go, and from now on everything may pass.
    Released,
    Wait {
        /// What is left of the pause.
        pause: Duration,
        /// The least time until the call's turn, the pause included.
        least: Duration,
        /// When to ask again. A call that is not next is woken if its turn comes sooner.
        ask_after: Duration,
        is_next: bool,
    },
}

/// A change that a throttle has caused.
pub(crate) struct Slowdown {
    pub rate: f64,
    pub pause: Duration,
    /// Whether everything could pass until now.
    pub is_first: bool,
}

impl Place {
    pub(super) fn new(state: Arc<Mutex<State>>) -> Self {
        Self { state, rank: None, queued_at: None, in_flight: None, has_waited: false }
    }

    /// Asks for the call's turn. It is in the queue for as long as the answer is to wait.
    #[allow(clippy::similar_names, reason = "the stake and the state differ")]
    pub fn ask(&mut self, stake: Stake, now: Moment) -> Turn {
        let mut state = lock(&self.state);
        let now = state.advance(now);
        let is_released = state.release_if_idle();
        let rank = *self.rank.get_or_insert_with(|| state.queue.rank(now));
        let waited = self.queued_at.map(|at| now - at);
        match waited {
            None => state.queue.overtake(rank, stake, now),
            Some(SHORT_WAIT..) => state.last_busy = now,
            Some(_) => {}
        }

        let State { controller, queue, last_turn, .. } = &mut *state;
        let (next, next_stake) = queue.next().unwrap_or((rank, stake));
        let (due, next_due) = (controller.due(stake), controller.due(next_stake).max(*last_turn));
        let is_stalled = next != rank && now >= next_due + STALLED_AFTER;
        let is_in_turn = next == rank || is_stalled || !controller.keeps_order();
        let is_tired = controller.is_guessing(now) && waited >= Some(LONGEST_GUESS);
        if is_tired || (is_in_turn && now >= due) {
            let sent = controller.start(stake, waited.is_some(), now);
            (self.in_flight, self.queued_at, *last_turn) = (sent, None, now);
            self.has_waited = waited.is_some();
            let own = queue.leave(rank, controller.is_paused(), now);
            let passed_over = is_stalled.then(|| {
                queue.waste(next, now);
                queue.leave(next, controller.is_paused(), now)
            });
            drop(state);
            own.into_iter().chain(passed_over.flatten()).for_each(Waker::wake);
            return if is_released { Turn::Released } else { Turn::Go };
        }

        #[allow(clippy::cast_precision_loss, reason = "it is an estimate")]
        let [ahead, all] = [queue.ahead_of(rank), queue.len()].map(|count| count as f64);
        queue.join(rank, stake);
        controller.hold_back();
        (self.in_flight, self.queued_at) = (None, self.queued_at.or(Some(now)));
        let interval = 1.0 / controller.rate().unwrap_or(1.0);
        let ask_after = if next == rank {
            // An answer may bring the turn nearer while this call sleeps.
            (due - now).min(if controller.is_paused() { 1.0 } else { interval })
        } else {
            // Each look comes later than the last, so that a long queue costs little.
            let slack = (4.0 * waited.unwrap_or(0.0)).min(all * interval);
            (next_due - now).max(0.0) + STALLED_AFTER + slack
        };
        let first_turn = due.max(controller.pause_end()).max(now);
        Turn::Wait {
            pause: duration(controller.pause_end() - now),
            least: duration(first_turn - now + controller.least_time_for(ahead)),
            ask_after: duration(ask_after).max(Duration::from_nanos(1)),
            is_next: next == rank,
        }
    }

    /// Whether the call may go on the turn of a call around it, which it may unless a pause has begun
    /// since. `take` uses that turn up, if there is one.
    pub fn share_turn(&mut self, now: Moment, take: impl FnOnce() -> bool) -> bool {
        let mut state = lock(&self.state);
        let now = state.advance(now);
        let is_shared = self.rank.is_none() && state.controller.pause_end() <= now && take();
        if is_shared {
            self.in_flight = Some(state.controller.latest(now));
        }
        is_shared
    }

    /// Whether the call should ask again. If not, `waker` is woken when it should.
    pub fn is_next(&self, waker: &Waker) -> bool {
        self.rank.is_none_or(|rank| lock(&self.state).queue.is_next(rank, waker))
    }

    /// Counts an answer that shows the provider to take requests. On a shared turn it may have come from
    /// a cache, so that is left to the call whose turn it was.
    pub fn succeeded(&mut self, now: Moment) {
        let Some(sent) = self.in_flight.take().filter(|_| self.rank.is_some()) else { return };
        let mut state = lock(&self.state);
        let now = state.advance(now);
        state.controller.succeeded(sent, now);
    }

    /// Counts a throttled answer, and tells if that changes the rate.
    pub fn throttled(&mut self, hint: Option<Duration>, now: Moment) -> Option<Slowdown> {
        let sent = self.in_flight.take()?;
        let mut state = lock(&self.state);
        let (now, is_first) = (state.advance(now), state.controller.rate().is_none());
        if !state.controller.throttled(sent, hint.map(|it| it.as_secs_f64()), now) {
            return None;
        }
        state.last_busy = now;
        let pause = duration(state.controller.pause_end() - now);
        Some(Slowdown { rate: state.controller.rate()?, pause, is_first })
    }

    /// Notes an answer that says nothing about the rate limit.
    pub fn answered(&mut self) {
        self.in_flight = None;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let is_waiting = self.queued_at.is_some();
        let Some(rank) = self.rank.filter(|_| is_waiting || self.in_flight.is_some()) else {
            return;
        };
        let mut state = lock(&self.state);
        let State { controller, queue, now, .. } = &mut *state;
        match self.in_flight {
            Some(sent) => controller.abandoned(sent),
            None => controller.turned_away(),
        }
        if let Some(sent) = self.in_flight.filter(|_| self.has_waited) {
            queue.waste(rank, sent.at);
        }
        let next = queue.leave(rank, controller.is_paused(), *now);
        drop(state);
        next.into_iter().for_each(Waker::wake);
    }
}
