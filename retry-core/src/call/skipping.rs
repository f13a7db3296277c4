//! Where `test_util::skip_waits` takes effect. Without the feature these compile to nothing.

use crate::policy::delay::{Nanos, duration};
use core::time::Duration;

/// What the rng gives in a test that skips waits.
#[inline]
pub(crate) fn fixed_random() -> Option<f64> {
    #[cfg(feature = "test-util")]
    return crate::test_util::fixed_random();
    #[cfg(not(feature = "test-util"))]
    None
}

/// A clock reading, plus the waits that the clock never saw because they were skipped.
#[inline]
pub(crate) fn now(reading: Duration, slept: Nanos) -> Duration {
    if fixed_random().is_some() { reading.saturating_add(duration(slept)) } else { reading }
}

/// How long to really sleep for `delay`: all of it, unless a test skips waits.
#[inline]
#[must_use]
pub fn time_to_sleep(delay: Duration) -> Duration {
    #[cfg(feature = "test-util")]
    if crate::test_util::record(delay) {
        return Duration::ZERO;
    }
    delay
}
