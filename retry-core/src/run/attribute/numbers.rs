//! Numbers, checked in a constant at the option that gave them.

use crate::{ConfigError, Policy, PolicyBuilder};
use core::time::Duration;

pub const fn attempts(mut builder: PolicyBuilder, attempts: f64) -> PolicyBuilder {
    builder.attempts = Some(attempts);
    builder
}

#[track_caller]
pub const fn checked(builder: PolicyBuilder) -> PolicyBuilder {
    ConfigError::refuse(builder.check_each());
    builder
}

#[track_caller]
pub const fn timeout(timeout_s: f64, policy: &Policy) -> Duration {
    ConfigError::refuse(crate::classify::timeout::check(timeout_s, policy))
}

/// Lets a `&&Policy`, an `&Arc<Policy>` or a `&LazyLock<Policy>` coerce.
#[inline]
pub const fn policy(policy: &Policy) -> &Policy {
    policy
}
