//! The pacer. It has one kind of news: an attempt was throttled, or it was not.
//!
//! | file | what it has |
//! | --- | --- |
//! | `place.rs` | one call, which asks for a turn and tells the answer |
//! | `queue.rs` | which waiting call is next |
//! | `controller.rs` | when that call may go, by the four parts below |
//! | `evidence.rs` | whether the throttles show a limit |
//! | `rate.rs` | the rate after a cut, and how it grows |
//! | `pause.rs` | the probes while nothing gets through |
//! | `trial.rs` | whether slowing down helps |
//! | `tally.rs` | the counts that all those go by |

mod controller;
mod evidence;
mod pause;
mod place;
mod queue;
mod rate;
mod tally;
mod trial;

pub(crate) use place::{Place, Slowdown, Turn};

use crate::platform::{Moment, lock, until};
use controller::Controller;
use core::time::Duration;
use queue::Queue;
use std::sync::{Arc, Mutex, OnceLock};

/// Gets many calls through a rate limit, by finding the rate at which they get through.
///
/// It has nothing to tune. A [`throttled`](crate::Verdict::throttled) call waits for its own hint. The others
/// slow down only once throttles come thick, and only if slowing down makes them rare. So a stray 429 or one
/// tenant with no quota holds nobody else back. Attempts then start one at a time, just below the rate that
/// got through, and that rate grows until throttles come again.
///
/// While nothing gets through, all calls pause, and one at a time tests whether that is over. With no success
/// in the last minute, one throttle is enough for a pause as long as its hint, or of a second if it has none.
/// A minute with no cut of the rate and no wait above 100 ms ends the pacing.
///
/// The oldest call goes first. But once callers are seen to drop their calls before the answer, turns go to
/// calls that are young enough to get it.
///
/// Waiting uses no attempt, budget or timeout, and `cancel` ends it. A call fails at once if it cannot
/// have its turn within its deadline or its `max_retry_after_s`. The default of that option limits only the
/// pause, and not the time in the queue. Before its first attempt, such a call fails with
/// `E::from(`[`Rejected`](crate::Rejected)`)` and leaves no doubt. Later it fails with its last real error.
/// However long a pause is, one attempt a minute may go, and its success ends the pause.
///
/// Keep one for each rate limit, in a `static`, an `Arc` or a [`PerKey`](crate::PerKey). Sync and async
/// calls can share it. So can nested calls, and each request then counts once. A call with a `sleep` of its
/// own needs a `clock` that this sleep moves on.
///
/// ```
/// use retry_core::{Pacer, Rejected, Transient, retrying};
/// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
///
/// #[derive(Debug, Transient)]
/// enum ApiError {
///     #[transient(throttled, no_effect)]
///     TooManyRequests,
///     #[transient(inner)]
///     Rejected(Rejected),
/// }
/// # impl From<Rejected> for ApiError { fn from(it: Rejected) -> Self { Self::Rejected(it) } }
///
/// static PROVIDER: Pacer = Pacer::new();
///
/// #[retrying(pacer = PROVIDER)]
/// async fn send(sent: &AtomicU32) -> Result<(), ApiError> {
///     if sent.fetch_add(1, Relaxed) == 0 { Err(ApiError::TooManyRequests) } else { Ok(()) }
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// assert_eq!(PROVIDER.rate(), None);
/// send(&AtomicU32::new(0)).await.unwrap();
/// assert!(PROVIDER.rate().is_some());
/// # }
/// ```
#[derive(Default)]
pub struct Pacer {
    /// It is made at first use. Each call holds it too, and so need not borrow the pacer.
    state: OnceLock<Arc<Mutex<State>>>,
}

/// Which of its call's attempts a turn is for. The last must go where it is least likely to be throttled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stake {
    First,
    Retry,
    Last,
}

/// A length of time, or a time on the pacer's own clock, which begins at zero and never goes back.
type Seconds = f64;

/// Anything below zero is zero.
fn duration(seconds: Seconds) -> Duration {
    Duration::from_secs_f64(seconds.clamp(0.0, 1e9))
}

/// What the calls of one pacer share.
#[derive(Default)]
struct State {
    controller: Controller,
    queue: Queue,
    /// The latest reading of the calls' clock, and the pacer's own time then.
    reading: Option<Moment>,
    now: Seconds,
    /// When a call was last held back, or the rate was cut.
    last_busy: Seconds,
    /// When a call last had its turn.
    last_turn: Seconds,
}

impl State {
    /// Moves the pacer's time on to `reading`, and gives it.
    ///
    /// Another thread may have read the clock a moment later. But a clock that is a whole second behind
    /// is another clock, as in the next test with paused time, and what was learnt on the old one is void.
    fn advance(&mut self, reading: Moment) -> Seconds {
        let last = *self.reading.get_or_insert(reading);
        if let Some(passed) = until(last, reading) {
            (self.now, self.reading) = (self.now + passed.as_secs_f64(), Some(reading));
        } else if reading + Duration::from_secs(1) < last {
            (self.controller, self.reading) = (Controller::default(), Some(reading));
        }
        self.controller.advance(self.now);
        self.now
    }

    /// Ends the pacing if it has held nobody back and found no limit for a minute, and tells if it did.
    fn release_if_idle(&mut self) -> bool {
        let quiet = self.now - self.last_busy.max(self.controller.pause_end());
        let is_idle = self.controller.rate().is_some() && self.queue.len() == 0 && quiet >= 60.0;
        if is_idle {
            self.controller.release(self.now);
        }
        is_idle
    }
}

impl Pacer {
    /// A pacer that lets everything pass until it finds a limit.
    #[must_use]
    pub const fn new() -> Self {
        Self { state: OnceLock::new() }
    }

    /// How many attempts may start each second, or `None` while it lets everything pass.
    pub fn rate(&self) -> Option<f64> {
        lock(self.state()).controller.rate()
    }

    /// How many calls are waiting for their turn.
    pub fn waiting(&self) -> usize {
        lock(self.state()).queue.len()
    }

    /// Whether it holds calls back right now.
    pub(crate) fn is_active(&self) -> bool {
        let state = lock(self.state());
        state.controller.is_paused() || state.queue.len() > 0
    }

    pub(crate) fn place(&self) -> Place {
        Place::new(Arc::clone(self.state()))
    }

    /// Moves the pacer's time on by a wait that a test has skipped.
    pub(crate) fn skip(&self, delay: Duration) {
        lock(self.state()).now += delay.as_secs_f64().min(1e9);
    }

    fn state(&self) -> &Arc<Mutex<State>> {
        self.state.get_or_init(Arc::default)
    }
}

impl core::fmt::Debug for Pacer {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Pacer")
            .field("rate", &self.rate())
            .field("waiting", &self.waiting())
            .finish()
    }
}
