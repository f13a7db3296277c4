//! What conditions, hooks and function bodies are told about the call.

use crate::policy::delay::{Nanos, duration};
use core::time::Duration;

/// The call so far, as a condition or a backoff sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub(crate) retries: u32,
    pub(crate) slept: Nanos,
    pub(crate) previous_delay: Nanos,
}

impl Context {
    /// How many retries were made: 0 when the first attempt has just failed.
    #[must_use]
    pub fn retries(&self) -> u32 {
        self.retries
    }

    /// The sum of the waits so far.
    #[must_use]
    pub fn slept(&self) -> Duration {
        duration(self.slept)
    }

    /// The latest wait, or zero before the first.
    #[must_use]
    pub fn previous_delay(&self) -> Duration {
        duration(self.previous_delay)
    }
}

/// The attempt in progress, as `bind_attempt = name` gives it to the body.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub(crate) number: u32,
    pub(crate) remaining: Option<Duration>,
}

impl Attempt {
    /// Which attempt this is, from 1.
    #[must_use]
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The time from the start of this attempt to the deadline, if there is one.
    #[must_use]
    pub fn remaining(&self) -> Option<Duration> {
        self.remaining
    }
}

/// A failed attempt and the wait that follows it, as `on_retry` sees them.
#[derive(Debug)]
pub struct RetryEvent<'a, T: ?Sized, E> {
    pub(crate) attempt: u32,
    pub(crate) outcome: Result<&'a T, &'a E>,
    pub(crate) delay: Duration,
}

impl<'a, T: ?Sized, E> RetryEvent<'a, T, E> {
    /// The number of the attempt that failed, from 1.
    #[must_use]
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// What that attempt returned. It is `Ok` only when `when_ok` asked for the retry.
    #[allow(clippy::missing_errors_doc, reason = "the result is data")]
    pub fn outcome(&self) -> Result<&'a T, &'a E> {
        self.outcome
    }

    /// That attempt's error, unless `when_ok` asked for the retry.
    #[must_use]
    pub fn error(&self) -> Option<&'a E> {
        self.outcome.err()
    }

    /// The wait that is about to start.
    #[must_use]
    pub fn delay(&self) -> Duration {
        self.delay
    }
}

impl<T: ?Sized, E> Clone for RetryEvent<'_, T, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, E> Copy for RetryEvent<'_, T, E> {}
