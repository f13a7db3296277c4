#![allow(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "`attempts` is checked"
)]

use crate::policy::config_error::{check_seconds, const_try};
use crate::policy::delay::{Nanos, Schedule, nanos, seconds};
use crate::{ConfigError, Jitter, Policy};
use core::num::{NonZero, NonZeroU32};

const DEFAULT_BASE_S: f64 = 0.1;
const DEFAULT_CAP_S: f64 = 5.0;

/// The numbers of a [`Policy`], not yet checked.
///
/// Times are seconds, rounded to whole nanoseconds. They saturate at 292 years.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PolicyBuilder {
    pub(super) enabled: bool,
    /// A float, so that the `2.5` or `-1` of an attribute or a file meets the same check.
    pub(crate) attempts: Option<f64>,
    pub(super) base_s: f64,
    pub(super) cap_s: f64,
    pub(super) is_cap_set: bool,
    pub(super) multiplier: f64,
    pub(super) jitter: Jitter,
    pub(super) deadline_s: Option<f64>,
    pub(super) max_retry_after_s: Option<f64>,
}

impl Policy {
    /// Starts from the defaults.
    pub const fn builder() -> PolicyBuilder {
        PolicyBuilder {
            enabled: true,
            attempts: Some(3.0),
            base_s: DEFAULT_BASE_S,
            cap_s: DEFAULT_CAP_S,
            is_cap_set: false,
            multiplier: 2.0,
            jitter: Jitter::Full,
            deadline_s: None,
            max_retry_after_s: None,
        }
    }

    /// Starts from this policy, to derive another.
    ///
    /// A builder is strict. It gets a base above the cap as the cap, and a backoff of zero as a base and a
    /// cap of one nanosecond. So use it before [`with_base`](Self::with_base) and its relatives.
    pub const fn to_builder(self) -> PolicyBuilder {
        const fn optional_seconds(nanos: Option<NonZero<Nanos>>) -> Option<f64> {
            match nanos {
                Some(nanos) => Some(seconds(nanos.get())),
                None => None,
            }
        }
        PolicyBuilder {
            enabled: self.enabled,
            attempts: match self.attempts {
                Some(attempts) => Some(attempts.get() as f64),
                None => None,
            },
            base_s: seconds(self.schedule.strict_range().0),
            cap_s: seconds(self.schedule.strict_range().1),
            is_cap_set: self.schedule.is_cap_set,
            multiplier: self.schedule.multiplier,
            jitter: self.schedule.jitter,
            deadline_s: optional_seconds(self.deadline),
            max_retry_after_s: optional_seconds(self.max_retry_after),
        }
    }
}

impl PolicyBuilder {
    /// With `false` there is one call and no retry, whatever the other numbers say.
    pub const fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// The most calls to make, the first included: at least 1. The default is 3.
    pub const fn attempts(self, attempts: u32) -> Self {
        Self { attempts: Some(attempts as f64), ..self }
    }

    /// Lifts the limit on calls, like `attempts = unlimited`.
    pub const fn unlimited_attempts(self) -> Self {
        Self { attempts: None, ..self }
    }

    /// The first wait, before jitter: above 0 and at most `cap_s`. The default is 0.1.
    pub const fn base_s(self, base_s: f64) -> Self {
        Self { base_s, ..self }
    }

    /// The longest backoff. The default is 5.
    pub const fn cap_s(self, cap_s: f64) -> Self {
        Self { cap_s, is_cap_set: true, ..self }
    }

    /// How much each wait grows: at least 1. The default is 2.
    pub const fn multiplier(self, multiplier: f64) -> Self {
        Self { multiplier, ..self }
    }

    /// How waits are randomised. The default is [`Jitter::Full`].
    pub const fn jitter(self, jitter: Jitter) -> Self {
        Self { jitter, ..self }
    }

    /// No wait ends later than this after the first call began. The default is no deadline.
    pub const fn deadline_s(self, deadline_s: f64) -> Self {
        Self { deadline_s: Some(deadline_s), ..self }
    }

    /// Removes the deadline of the policy that this one is derived from.
    pub const fn no_deadline(self) -> Self {
        Self { deadline_s: None, ..self }
    }

    /// The longest server hint worth waiting for. The default is the deadline, else 60.
    pub const fn max_retry_after_s(self, max_retry_after_s: f64) -> Self {
        Self { max_retry_after_s: Some(max_retry_after_s), ..self }
    }

    /// Checks the numbers.
    ///
    /// # Errors
    /// If one is outside the range that its method states.
    pub const fn build(self) -> Result<Policy, ConfigError> {
        const fn optional_nanos(seconds: Option<f64>) -> Option<NonZero<Nanos>> {
            match seconds {
                Some(seconds) => NonZero::new(nanos(seconds)),
                None => None,
            }
        }
        const_try!(self.check_each());
        const_try!(self.check_base_within_cap());
        Ok(Policy {
            enabled: self.enabled,
            attempts: match self.attempts {
                Some(attempts) => NonZeroU32::new(attempts as u32),
                None => None,
            },
            schedule: Schedule {
                base: nanos(self.base_s),
                cap: nanos(self.cap_s),
                is_cap_set: self.is_cap_set,
                multiplier: self.multiplier,
                jitter: self.jitter,
            },
            deadline: optional_nanos(self.deadline_s),
            max_retry_after: optional_nanos(self.max_retry_after_s),
        })
    }

    /// [`build`](Self::build) for a `const` or a `static`, where a mistake is a compile error.
    ///
    /// # Panics
    /// On a mistake outside a constant. Use `build` for numbers that arrive at run time.
    #[must_use]
    #[track_caller]
    pub const fn build_const(self) -> Policy {
        ConfigError::refuse(self.build())
    }

    /// The rules that concern one option alone.
    #[allow(clippy::float_cmp, reason = "a whole number is exact")]
    pub(crate) const fn check_each(&self) -> Result<(), ConfigError> {
        if let Some(attempts) = self.attempts {
            if attempts < 1.0 {
                let message = "`attempts` counts the first call too, so it must be at least 1: \
                               write `attempts = 1` for no retries, or `attempts = unlimited`";
                return Err(ConfigError::new(message, attempts));
            }
            if attempts as u32 as f64 != attempts {
                let message = "`attempts` must be a whole number up to 4294967295, or `unlimited`";
                return Err(ConfigError::new(message, attempts));
            }
        }
        const_try!(check_seconds!("base_s", self.base_s));
        const_try!(check_seconds!("cap_s", self.cap_s));
        if !(self.multiplier >= 1.0 && self.multiplier.is_finite()) {
            let message = "`multiplier` must be finite and at least 1: \
                           write `multiplier = 1` for waits that do not grow";
            return Err(ConfigError::new(message, self.multiplier));
        }
        if let Jitter::Fraction(fraction) = self.jitter {
            if !matches!(fraction, 0.0..=1.0) {
                let message =
                    "a `jitter` fraction must be from 0 to 1, such as `jitter = 0.5` for ±50%";
                return Err(ConfigError::new(message, fraction));
            }
        }
        if let Some(deadline_s) = self.deadline_s {
            const_try!(check_seconds!("deadline_s", deadline_s));
        }
        if let Some(max_retry_after_s) = self.max_retry_after_s {
            const_try!(check_seconds!("max_retry_after_s", max_retry_after_s));
        }
        Ok(())
    }

    const fn check_base_within_cap(&self) -> Result<(), ConfigError> {
        if self.base_s <= self.cap_s {
            return Ok(());
        }
        let (base, cap) = (nanos(self.base_s), nanos(self.cap_s));
        // Whoever left one of the two at its default may not know that it has one.
        Err(if cap == nanos(DEFAULT_CAP_S) {
            let message = "`base_s` is above `cap_s`, which is 5 seconds by default: \
                           lower `base_s`, or set a `cap_s` at least as large";
            ConfigError::new(message, self.base_s)
        } else if base == nanos(DEFAULT_BASE_S) {
            let message = "`cap_s` is below `base_s`, which is 0.1 seconds by default: \
                           raise `cap_s`, or set a `base_s` at most as large";
            ConfigError::new(message, self.cap_s)
        } else {
            let message = "`base_s` is above `cap_s`: lower `base_s` or raise `cap_s`";
            ConfigError::new(message, self.base_s)
        })
    }
}
