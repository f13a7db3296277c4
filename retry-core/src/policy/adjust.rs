//! Changes to a policy that take whatever numbers a caller has.

use super::delay::whole_nanos;
use crate::{Jitter, Policy};
use core::num::NonZero;
use core::time::Duration;

/// These methods cannot fail, so a library can pass on its own users' settings. Their order does not
/// matter. For numbers that you choose yourself, the [`builder`](Self::builder) catches mistakes.
///
/// ```
/// use retry_core::Policy;
/// use std::time::Duration;
///
/// let (min_delay, max_delay) = (Duration::from_secs(1), Duration::from_millis(500));
/// let policy = Policy::DEFAULT.with_attempts(3).with_base(min_delay).with_cap(max_delay);
/// assert!(policy.to_string().starts_with("3 attempts; waits of up to 500ms, 500ms"));
/// ```
#[allow(clippy::manual_clamp, reason = "`clamp` would keep a NaN")]
impl Policy {
    /// Makes at most this many attempts, the first included. 0 counts as 1.
    #[must_use]
    pub const fn with_attempts(self, attempts: u32) -> Self {
        Self { attempts: NonZero::new(if attempts == 0 { 1 } else { attempts }), ..self }
    }

    /// Begins the backoff at `base`, or at a lower cap that someone has set. The default cap grows to fit.
    /// With zero there is no backoff.
    #[must_use]
    pub const fn with_base(mut self, base: Duration) -> Self {
        let (base, default) = (whole_nanos(base), Self::DEFAULT.schedule.cap);
        self.schedule.base = base;
        if !self.schedule.is_cap_set {
            self.schedule.cap = if base > default { base } else { default };
        }
        self
    }

    /// Keeps each backoff within `cap`, the first included. With zero there is no backoff.
    #[must_use]
    pub const fn with_cap(mut self, cap: Duration) -> Self {
        (self.schedule.cap, self.schedule.is_cap_set) = (whole_nanos(cap), true);
        self
    }

    /// Grows the backoff by this factor for each retry. Anything below 1, and NaN, counts as 1.
    #[must_use]
    pub const fn with_multiplier(mut self, multiplier: f64) -> Self {
        self.schedule.multiplier = multiplier.max(1.0).min(f64::MAX);
        self
    }

    /// Draws each backoff in this way. A fraction is kept from 0 to 1, and NaN counts as 1.
    #[must_use]
    pub const fn with_jitter(mut self, jitter: Jitter) -> Self {
        self.schedule.jitter = match jitter {
            Jitter::Fraction(fraction) => Jitter::Fraction(fraction.min(1.0).max(0.0)),
            named => named,
        };
        self
    }

    /// Lets no wait end later than this after the call began. Zero counts as one nanosecond.
    #[must_use]
    pub const fn with_deadline(self, deadline: Duration) -> Self {
        Self {
            deadline: NonZero::new(if deadline.is_zero() { 1 } else { whole_nanos(deadline) }),
            ..self
        }
    }
}
