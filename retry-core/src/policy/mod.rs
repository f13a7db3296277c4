mod adjust;
pub mod backoff;
mod builder;
pub(crate) mod config_error;
pub(crate) mod context;
pub(crate) mod delay;
mod display;
#[cfg(feature = "serde")]
mod serde;

pub use builder::PolicyBuilder;

use crate::Jitter;
use crate::policy::delay::{Nanos, Schedule, duration};
use core::num::{NonZero, NonZeroU32};
use core::time::Duration;

/// How often to try, how long to wait and when to stop: plain data that is always valid.
///
/// ```
/// use retry_core::Policy;
///
/// // A mistake in a constant is a compile error.
/// const PAYMENTS: Policy = Policy::builder().attempts(5).base_s(0.25).build_const();
/// const CHECKOUT: Policy = PAYMENTS.to_builder().deadline_s(2.0).build_const();
///
/// // At run time it is an `Err`.
/// assert!(PAYMENTS.to_builder().cap_s(0.1).build().is_err());
///
/// assert_eq!(
///     CHECKOUT.to_string(),
///     "5 attempts; waits of up to 250ms, 500ms, 1s, 2s (full jitter); deadline 2s; \
///      at most 2s of backoff in all; server hints of up to 2s each",
/// );
/// ```
///
/// With the `serde` feature a policy loads from TOML, JSON or YAML, under the names of the
/// builder's methods. Missing keys take their defaults. An unknown key or a bad value is an
/// error that names it.
///
/// ```
/// # #[cfg(feature = "serde")] {
/// # use retry_core::Policy;
/// let policy: Policy = serde_json::from_str(r#"{ "attempts": 5, "base_s": 1 }"#).unwrap();
/// assert_eq!(Ok(policy), Policy::builder().attempts(5).base_s(1.0).build());
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    enabled: bool,
    /// `None` is unlimited.
    attempts: Option<NonZeroU32>,
    pub(crate) schedule: Schedule,
    pub(crate) deadline: Option<NonZero<Nanos>>,
    max_retry_after: Option<NonZero<Nanos>>,
}

impl Policy {
    /// 3 attempts, waits from 0.1 s doubling up to 5 s, full jitter, no deadline.
    pub const DEFAULT: Self = Self::builder().build_const();

    /// One call and no retry.
    pub const DISABLED: Self = Self::builder().enabled(false).build_const();

    /// The numbers of OpenTelemetry's exporters: waits from 5 s growing by half up to 30 s,
    /// ±50%, for any number of attempts within 60 s.
    pub const OTEL_EXPORTER: Self = Self::builder()
        .unlimited_attempts()
        .base_s(5.0)
        .cap_s(30.0)
        .multiplier(1.5)
        .jitter(Jitter::Fraction(0.5))
        .deadline_s(60.0)
        .build_const();

    /// Whether a call may go on after this many failed attempts.
    pub(crate) fn allows_retry(&self, failures: u32) -> bool {
        self.enabled && self.attempts.is_none_or(|attempts| failures < attempts.get())
    }

    /// How many attempts may follow the one with this number, or `None` if there is no limit.
    pub(crate) fn attempts_after(&self, number: u32) -> Option<u32> {
        if self.enabled {
            self.attempts.map(|all| all.get().saturating_sub(number))
        } else {
            Some(0)
        }
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.attempts.is_none()
    }

    pub(crate) const fn deadline(&self) -> Option<Duration> {
        match self.deadline {
            Some(nanos) => Some(duration(nanos.get())),
            None => None,
        }
    }

    pub(crate) fn stated_max_retry_after(&self) -> Option<Duration> {
        self.max_retry_after.map(|nanos| duration(nanos.get()))
    }

    pub(crate) fn max_retry_after(&self) -> Duration {
        let nanos = self.max_retry_after.or(self.deadline);
        nanos.map_or(Duration::from_secs(60), |nanos| duration(nanos.get()))
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::DEFAULT
    }
}
