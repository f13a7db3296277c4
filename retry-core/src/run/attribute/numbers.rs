//! Numbers, checked in a constant at the option that gave them.

use crate::{ConfigError, Policy, PolicyBuilder};
use core::time::Duration;

pub const fn attempts(mut builder: PolicyBuilder, attempts: f64) -> PolicyBuilder {
    builder.attempts = Some(attempts);
    builder
}

/// The number as it was `written`, unless it differs from what the same arithmetic `meant` in `f64`
/// by more than the precision of an `f32`.
#[track_caller]
pub const fn exact(written: f64, meant: f64) -> f64 {
    let is_lossy = (written - meant).abs() > meant.abs() * 1e-6;
    assert!(
        !is_lossy,
        "an integer division or a cast changes this number: write `0.5` for `1 / 2`, and `MS as f64 / 1000.0` for `MS / 1000`"
    );
    written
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
pub const fn policy(policy: &Policy) -> &Policy {
    policy
}
