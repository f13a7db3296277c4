//! The arithmetic of waiting. Everything here is pure and saturates.
#![allow(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    reason = "float casts saturate, and are exact to the nanosecond up to 104 days"
)]

use core::time::Duration;

/// How a wait is drawn from `v = min(cap_s, base_s * multiplier^n)`.
///
/// ```
/// use retry_core::{Jitter, Policy};
///
/// let policy = Policy::builder().base_s(1.0).jitter(Jitter::Fraction(0.5)).build()?;
/// assert!(policy.to_string().contains("waits of up to 1.5s, 3s"));
/// # Ok::<(), retry_core::ConfigError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Jitter {
    /// From 0 to `v`. The default: it spreads clients the most.
    Full,
    /// From `v / 2` to `v`.
    Equal,
    /// From `base_s` to three times the previous wait, at most `cap_s`. Ignores `multiplier`.
    Decorrelated,
    /// Exactly `v`. Clients that fail together retry together.
    None,
    /// From `v * (1 - f)` to `v * (1 + f)`, at most `cap_s`, for an `f` from 0 to 1.
    Fraction(f64),
}

/// An exponential schedule, in whole nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub base: Nanos,
    pub cap: Nanos,
    /// Whether someone has chosen the cap. Otherwise it grows to fit `with_base`.
    pub is_cap_set: bool,
    pub multiplier: f64,
    pub jitter: Jitter,
}

/// A time that is never negative, and saturates at 292 years.
pub(crate) type Nanos = i64;

/// Schedules are equal if they are saved alike.
impl PartialEq for Schedule {
    fn eq(&self, other: &Self) -> bool {
        (self.strict_range(), self.multiplier, self.jitter)
            == (other.strict_range(), other.multiplier, other.jitter)
    }
}

impl Schedule {
    /// The longest backoff, which is zero if the first is.
    pub fn cap(&self) -> Duration {
        duration(if self.base == 0 { 0 } else { self.cap })
    }

    /// The nearest base and cap that a builder or a file accepts: above zero, and in that order.
    pub const fn strict_range(&self) -> (Nanos, Nanos) {
        match (self.base, self.cap) {
            (0, _) | (_, 0) => (1, 1),
            (base, cap) if base > cap => (cap, cap),
            range => range,
        }
    }

    /// The wait before retry `n`, for a `random` in `0..=1`.
    pub fn delay(&self, n: u32, previous: Nanos, random: f64) -> Duration {
        #[allow(clippy::float_cmp, reason = "it is the default, as it was written")]
        if self.jitter == Jitter::Full && self.multiplier == 2.0 {
            return backoff_delay(n, duration(self.base), duration(self.cap), || random);
        }
        let (base, cap) = (self.base.min(self.cap) as f64, self.cap as f64);
        let v = ceiling(self.base, self.cap, self.multiplier, n);
        let between = |low: f64, high: f64| low + random * (high.min(cap) - low);
        let delay = match self.jitter {
            Jitter::Full => random * v,
            Jitter::Equal => between(v / 2.0, v),
            Jitter::Decorrelated => between(base, 3.0 * self.base.max(previous) as f64),
            Jitter::None => v,
            Jitter::Fraction(f) => between(v * (1.0 - f), v * (1.0 + f)),
        };
        duration(round(delay)).min(self.cap())
    }
}

/// The wait before retry `retry_n` (from 0) under the default multiplier and jitter:
/// `rng() * min(cap, base * 2^retry_n)`.
///
/// It saturates for any `retry_n`. `rng` is clamped to `0..=1`, and NaN counts as 1.
///
/// ```
/// use std::time::Duration;
///
/// let (base, cap) = (Duration::from_millis(250), Duration::from_secs(5));
/// assert_eq!(retry_core::backoff_delay(2, base, cap, || 0.5), Duration::from_millis(500));
/// assert_eq!(retry_core::backoff_delay(u32::MAX, base, cap, || 1.0), cap);
/// ```
pub fn backoff_delay(
    retry_n: u32,
    base: Duration,
    cap: Duration,
    rng: impl FnOnce() -> f64,
) -> Duration {
    let longest = ceiling(whole_nanos(base), whole_nanos(cap), 2.0, retry_n);
    duration(round(clamp_random(rng()) * longest)).min(cap)
}

/// `min(cap, base * multiplier^n)`, which is zero for any `n` if `base` is.
fn ceiling(base: Nanos, cap: Nanos, multiplier: f64, n: u32) -> f64 {
    if base == 0 { 0.0 } else { grow(base as f64, multiplier, n).min(cap as f64) }
}

/// Whether a wait of `delay` from `now` ends no later than `deadline` after `start`.
///
/// `start` and `now` are readings of one clock.
///
/// ```
/// let s = std::time::Duration::from_secs;
/// assert!(retry_core::fits_deadline(s(100), s(107), s(3), s(10)));
/// assert!(!retry_core::fits_deadline(s(100), s(107), s(4), s(10)));
/// ```
#[must_use]
pub fn fits_deadline(start: Duration, now: Duration, delay: Duration, deadline: Duration) -> bool {
    deadline.checked_sub(now.saturating_sub(start)).is_some_and(|left| delay <= left)
}

/// A server's hint plus up to a tenth, so that the clients it turned away return apart.
///
/// Near a deadline the tenth shrinks to the `slack` that is left. Clamping the sum instead would
/// bring all those clients back at the same moment.
pub(crate) fn spread(hint: Duration, slack: Duration, random: f64) -> Duration {
    let widest = whole_nanos(slack.min(hint / 10));
    hint.saturating_add(duration(round(widest as f64 * random).min(widest)))
}

/// NaN becomes 1: the longest wait is the safe one.
pub(crate) fn clamp_random(random: f64) -> f64 {
    if random < 0.0 { 0.0 } else { random.min(1.0) }
}

/// `start * factor^n`, which may be infinite. `f64::powi` needs `std`.
pub(crate) fn grow(mut start: f64, mut factor: f64, mut n: u32) -> f64 {
    while n > 0 {
        if n % 2 == 1 {
            start *= factor;
        }
        factor *= factor;
        n /= 2;
    }
    start
}

/// Whole seconds and the fraction apart, so that this and [`seconds`] undo each other.
pub(crate) const fn nanos(seconds: f64) -> Nanos {
    if seconds >= Nanos::MAX as f64 / 1e9 {
        return Nanos::MAX;
    }
    let whole = seconds as Nanos;
    whole * 1_000_000_000 + round((seconds - whole as f64) * 1e9)
}

pub(crate) const fn seconds(nanos: Nanos) -> f64 {
    // Exact below 2^53, where it also gives the shortest decimal.
    if nanos < 1 << 53 { nanos as f64 / 1e9 } else { duration(nanos).as_secs_f64() }
}

pub(crate) const fn duration(nanos: Nanos) -> Duration {
    Duration::from_nanos(nanos as u64)
}

pub(crate) const fn whole_nanos(duration: Duration) -> Nanos {
    let nanos = duration.as_nanos();
    if nanos > Nanos::MAX as u128 { Nanos::MAX } else { nanos as Nanos }
}

const fn round(nanos: f64) -> Nanos {
    (nanos + 0.5) as Nanos
}
