use crate::platform::{Moment, origin, until};
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// Spares a provider that is down, by refusing most attempts until it answers again.
///
/// It has nothing to tune. It keeps a moving share of healthy answers, in which each answer
/// weighs 5%. A call counts as unhealthy once, at its first retryable failure or cut attempt, so the
/// retries of one dead endpoint do not outvote a healthy one. Other answers are healthy, so declined
/// cards never open it. A throttled answer does not count at all. Neither does an attempt that ran out of
/// time after waiting for a pacer or a throttle, or a failure that `when` retries but its [`Transient`](crate::Transient)
/// type calls a certain refusal, such as a 401.
///
/// The failures of a batch arrive together, before or after its successes. So a failure never makes the
/// provider look worse than it was for the attempts that ran beside the one that failed.
///
/// It opens when less than a fifth are healthy, or less than a third after 20 failures in a row. Chance alone
/// hardly brings either about. It is asked as each attempt starts, before any pacer. While it is closed or
/// at least a third are healthy, it refuses nothing. Otherwise it admits attempts at random, with three
/// times that share as the chance, and always admits one attempt a second. After 3 s in which no call came,
/// or no attempt failed or hung, the share is back at a third, so the calls that follow are all admitted.
///
/// A call whose first attempt is refused fails with `E::from(`[`Rejected`](crate::Rejected)`)`,
/// and leaves no doubt. A call whose retry is refused fails with its last real error. The reason
/// is [`BreakerOpen`](crate::Reason::BreakerOpen) in both cases.
///
/// Keep one per provider, in a `static` or an `Arc`. Nested calls can share it, and each request
/// then counts once. It takes no lock.
///
/// ```
/// use retry_core::{Breaker, retrying};
/// use std::io;
///
/// static PROVIDER: Breaker = Breaker::new();
///
/// #[retrying(breaker = PROVIDER, sleep = |_| ())]
/// fn charge(sent: &mut u32) -> io::Result<()> {
///     *sent += 1;
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let mut sent = 0;
/// for _ in 0..1000 {
///     charge(&mut sent).unwrap_err();
/// }
/// assert!(PROVIDER.is_open() && sent < 200);
/// ```
#[derive(Debug, Default)]
pub struct Breaker {
    /// The moving share of failures, as a part of [`ALL`].
    failing: AtomicU32,
    is_open: AtomicBool,
    /// How many answers were healthy, and how many were not. They wrap.
    healthy: AtomicU32,
    unhealthy: AtomicU32,
    /// How many attempts have begun since the last healthy answer, less those that have ended since.
    unanswered: AtomicU32,
    /// How many calls have failed since the last healthy answer.
    in_a_row: AtomicU32,
    /// When the first failure since the last healthy answer came, in milliseconds that wrap, or 0.
    failing_since: AtomicU32,
    /// When the last of the one-a-second attempts was admitted, in the same milliseconds.
    last_probe: AtomicU32,
    /// When it was last told of a failure, or asked while an attempt was unanswered, in the same milliseconds.
    last_sign: AtomicU32,
    /// Admissions that were given back, because they led to no request.
    unused: AtomicU32,
}

/// The breaker's counts when an attempt began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Start {
    healthy: u32,
    unhealthy: u32,
    unanswered: u32,
}

const ALL: u32 = 1 << 16;
/// The weight of one answer is one part in this many.
const WINDOW: u32 = 20;
/// Higher than where it refuses, which chance alone reaches at times while half of the answers fail.
const OPENS_ABOVE: u32 = ALL / 5 * 4;
const REFUSES_ABOVE: u32 = ALL / 3 * 2;
/// Lower than where it opens, so that a provider on the edge does not flood the log.
const CLOSES_BELOW: u32 = ALL / 2;
/// For how long unanswered attempts speak for a provider that gives only failures. They may have been dropped.
const WAITS_FOR_ANSWERS_MS: u32 = 5000;
const PROBE_EVERY_MS: u32 = 1000;
const MOST_UNUSED: u32 = 4;
/// A few probes would have failed in this time, if the outage went on.
const STALE_AFTER_MS: u32 = 3 * PROBE_EVERY_MS;

impl Breaker {
    /// A breaker that takes the provider to be healthy.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            failing: AtomicU32::new(0),
            is_open: AtomicBool::new(false),
            healthy: AtomicU32::new(0),
            unhealthy: AtomicU32::new(0),
            unanswered: AtomicU32::new(0),
            in_a_row: AtomicU32::new(0),
            failing_since: AtomicU32::new(0),
            last_probe: AtomicU32::new(0),
            last_sign: AtomicU32::new(0),
            unused: AtomicU32::new(0),
        }
    }

    /// The moving share of healthy answers, from 0 to 1.
    pub fn health(&self) -> f64 {
        1.0 - f64::from(self.failing.load(Relaxed)) / f64::from(ALL)
    }

    /// Whether it has begun to refuse attempts, and [`health`](Self::health) has not been back to
    /// a half since.
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub(crate) fn admits_all(&self) -> bool {
        !self.is_open() || self.failing.load(Relaxed) <= REFUSES_ABOVE
    }

    /// Whether to admit one attempt, when not all are.
    pub(crate) fn admits_one(&self, now: Moment, random: f64) -> bool {
        let now = millis(now);
        self.forget(now);
        let take_probe = |last| (apart(last, now) >= PROBE_EVERY_MS).then_some(now);
        self.last_probe.fetch_update(Relaxed, Relaxed, take_probe).is_ok()
            || random < 3.0 * self.health()
            || self.unused.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)).is_ok()
    }

    /// Takes back an admission whose attempt was refused further in.
    ///
    /// If a call and a task that it spawns share this breaker, one request needs two admissions.
    /// The call would otherwise use up each second's one, and the breaker would never close.
    pub(crate) fn give_back(&self) {
        if !self.admits_all() {
            let _ =
                self.unused.fetch_update(Relaxed, Relaxed, |n| (n < MOST_UNUSED).then_some(n + 1));
        }
    }

    /// Stops refusing once the failures are stale, as when no call came or a pacer held the probes back.
    /// Otherwise an outage that has ended would refuse most of the next burst of calls.
    fn forget(&self, now: u32) {
        if apart(self.last_sign.load(Relaxed), now) >= STALE_AFTER_MS {
            // Only real answers close the breaker, so this ends where refusals do.
            self.failing.fetch_min(REFUSES_ABOVE, Relaxed);
        } else if self.unanswered.load(Relaxed) > 0 {
            self.last_sign.store(now, Relaxed);
        }
    }

    /// Counts an attempt that begins. If it `is_shared`, one further out is under way for the same request.
    pub(crate) fn begin(&self, is_shared: bool) -> Start {
        let before = self.unanswered.fetch_add((!is_shared).into(), Relaxed);
        Start {
            healthy: self.healthy.load(Relaxed),
            unhealthy: self.unhealthy.load(Relaxed),
            unanswered: before.saturating_sub(is_shared.into()),
        }
    }

    /// Counts an attempt that has ended, also one whose call has been counted as failed before.
    pub(crate) fn end(&self, is_shared: bool, is_unhealthy: bool) {
        self.unhealthy.fetch_add(is_unhealthy.into(), Relaxed);
        if !is_shared {
            let _ = self.unanswered.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1));
        }
    }

    /// Counts a healthy answer, and tells whether that closes the breaker.
    pub(crate) fn record_healthy(&self) -> bool {
        self.healthy.fetch_add(1, Relaxed);
        self.unanswered.store(0, Relaxed);
        self.in_a_row.store(0, Relaxed);
        self.failing_since.store(0, Relaxed);
        self.update(|failing| failing - failing.div_ceil(WINDOW)) <= CLOSES_BELOW
            && self.is_open.swap(false, Relaxed)
    }

    /// Counts the failure of the attempt that began at `start`, and tells whether that opens the breaker.
    pub(crate) fn record_unhealthy(&self, start: Start, now: Moment) -> bool {
        let now = millis(now);
        self.last_sign.store(now, Relaxed);
        let most = self.failing_beside(start, now);
        let raise = |failing: u32| most.clamp(failing, failing + (ALL - failing).div_ceil(WINDOW));
        let is_run = self.in_a_row.fetch_add(1, Relaxed) >= WINDOW - 1;
        let limit = if is_run { REFUSES_ABOVE } else { OPENS_ABOVE };
        self.update(raise) > limit && !self.is_open.swap(true, Relaxed)
    }

    /// The share of failures among the attempts that ran beside the one that began at `start`.
    ///
    /// A timeout comes after the successes of its batch, so the answers since `start` count. A refused
    /// connection comes before them, so the attempts that were under way at `start` count too.
    fn failing_beside(&self, start: Start, now: u32) -> u32 {
        let since = |count: &AtomicU32, then| u64::from(count.load(Relaxed).wrapping_sub(then));
        let unhealthy = since(&self.unhealthy, start.unhealthy);
        let answers = unhealthy + since(&self.healthy, start.healthy);
        let first = self.failing_since.compare_exchange(0, now, Relaxed, Relaxed).err();
        let waits = first.is_none_or(|first| apart(first, now) < WAITS_FOR_ANSWERS_MS);
        let under_way = 1 + if waits { u64::from(start.unanswered) } else { 0 };
        u32::try_from(u64::from(ALL) * unhealthy / answers.max(under_way)).unwrap_or(ALL)
    }

    /// Changes the share of failures, and gives the new one.
    fn update(&self, change: impl Fn(u32) -> u32) -> u32 {
        let (Ok(before) | Err(before)) =
            self.failing.fetch_update(Relaxed, Relaxed, |failing| Some(change(failing)));
        change(before)
    }
}

#[allow(clippy::cast_possible_truncation, reason = "the milliseconds wrap")]
fn millis(moment: Moment) -> u32 {
    let between = |from, to| until(from, to).unwrap_or_default().as_millis() as u32;
    between(origin(), moment).wrapping_sub(between(moment, origin()))
}

/// The distance counts both ways, because another thread may have read the clock later.
fn apart(one: u32, other: u32) -> u32 {
    one.wrapping_sub(other).min(other.wrapping_sub(one))
}
