use crate::ConfigError;
use crate::platform::lock;
use core::time::Duration;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::vec::Vec;

/// Cuts the slow tail of a call that is safe to repeat, by starting its body a second time.
///
/// The one number is the most extra load: with 0.05, at most 5 in 100 attempts get a second body, also
/// when everything is slow. The delay follows from the last 1,000 successes, so that it catches the
/// slowest of them and leaves a fifth of that load in reserve.
///
/// The first `Ok` wins, and the other body is dropped. If one fails while the other runs, the other's
/// outcome counts. Both are one attempt, with one timeout. No second body starts while the call's pacer is
/// pacing or its breaker is open, once a call inside has waited for any pacer, or after
/// [`no_retry`](crate::Attempt::no_retry). None starts while the provider as a whole is getting slower, and each
/// throttled attempt takes the place of one.
///
/// The function must be async, take nothing by `&mut`, and say `effect = none` or `idempotent = true`.
/// Keep one hedge for each kind of request, in a `static` or an `Arc`.
///
/// ```
/// use retry_core::{Hedge, retrying};
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
/// use std::{io, time::Duration};
///
/// static READS: Hedge = Hedge::new(0.05);
///
/// #[retrying(effect = none, hedge = READS)]
/// async fn read(sent: &AtomicU64) -> io::Result<()> {
///     let is_stuck = sent.fetch_add(1, Relaxed) == 90;
///     tokio::time::sleep(Duration::from_millis(if is_stuck { 60_000 } else { 10 })).await;
///     Ok(())
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let (sent, start) = (AtomicU64::new(0), tokio::time::Instant::now());
/// for _ in 0..100 {
///     read(&sent).await.unwrap();
/// }
/// assert!(sent.into_inner() == 101 && start.elapsed() < Duration::from_secs(2));
/// # }
/// ```
pub struct Hedge {
    extra_load: f64,
    state: Mutex<State>,
}

struct State {
    /// The times of the last successes, the oldest first.
    times: VecDeque<Duration>,
    /// How many of them the delay does not yet reflect.
    new_times: usize,
    delay: Option<Duration>,
    /// Whether most of the newest times are among the slowest quarter, as when the provider's queue grows.
    is_slowing: bool,
    /// How many second bodies may start. Each attempt earns a part of one.
    tokens: f64,
}

const WINDOW: u16 = 1000;
const UPDATE_EVERY: usize = 20;
/// The part of the extra load that the delay aims at. With no reserve, the slowest would often find no token.
const AIM: f64 = 0.8;

impl Hedge {
    /// A hedge that adds at most this share of requests, such as 0.05.
    ///
    /// # Panics
    /// Where [`try_new`](Self::try_new) gives an error. In a `static` that is a compile error.
    #[must_use]
    #[track_caller]
    pub const fn new(extra_load: f64) -> Self {
        Self::checked(ConfigError::refuse(Self::check(extra_load)))
    }

    /// [`new`](Self::new) for a number that arrives at run time.
    ///
    /// # Errors
    /// Unless `extra_load` is above 0 and at most 1.
    pub fn try_new(extra_load: f64) -> Result<Self, ConfigError> {
        Self::check(extra_load).map(Self::checked)
    }

    const fn check(extra_load: f64) -> Result<f64, ConfigError> {
        let message =
            "a hedge's extra load is above 0 and at most 1, as in `Hedge::new(0.05)` for 5%";
        if extra_load > 0.0 && extra_load <= 1.0 {
            Ok(extra_load)
        } else {
            Err(ConfigError::new(message, extra_load))
        }
    }

    const fn checked(extra_load: f64) -> Self {
        let state = State {
            times: VecDeque::new(),
            new_times: 0,
            delay: None,
            is_slowing: false,
            tokens: 0.0,
        };
        Self { extra_load, state: Mutex::new(state) }
    }

    /// After how long a second body starts, or `None` until it has seen 20 successes.
    pub fn delay(&self) -> Option<Duration> {
        lock(&self.state).delay
    }

    /// Counts an attempt that begins, and gives its delay.
    pub(crate) fn begin(&self) -> Option<Duration> {
        let mut state = lock(&self.state);
        let most = (self.extra_load * f64::from(WINDOW)).max(1.0);
        state.tokens = (state.tokens + self.extra_load).min(most);
        state.delay
    }

    /// Takes the token for a second body, if there is one.
    pub(crate) fn withdraw(&self) -> bool {
        let mut state = lock(&self.state);
        let has_token = state.tokens >= 1.0 && !state.is_slowing;
        state.tokens -= f64::from(has_token);
        has_token
    }

    /// Counts a throttled attempt. It costs a token, since a provider that is short has no room for extra load.
    pub(crate) fn throttled(&self) {
        let mut state = lock(&self.state);
        state.tokens = (state.tokens - 1.0).max(0.0);
    }

    /// Counts an attempt that succeeded after `time`.
    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, clippy::cast_precision_loss)]
    pub(crate) fn succeeded(&self, time: Duration) {
        let mut state = lock(&self.state);
        if state.times.len() == usize::from(WINDOW) {
            state.times.pop_front();
        }
        state.times.push_back(time);
        state.new_times = (state.new_times + 1) % UPDATE_EVERY;
        if state.new_times == 0 {
            let mut times = Vec::from(state.times.clone());
            let slower = (times.len() as f64 * self.extra_load * AIM) as usize;
            let mut nth_slowest = |n| *times.select_nth_unstable_by(n, |a, b| b.cmp(a)).1;
            state.delay = Some(nth_slowest(slower));
            let slow = nth_slowest(state.times.len() / 4);
            let newest = state.times.iter().rev().take(UPDATE_EVERY);
            state.is_slowing = newest.filter(|&&time| time > slow).count() > UPDATE_EVERY / 2;
        }
    }
}

impl core::fmt::Debug for Hedge {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut out = f.debug_struct("Hedge");
        out.field("extra_load", &self.extra_load)
            .field("delay", &self.delay())
            .finish_non_exhaustive()
    }
}
