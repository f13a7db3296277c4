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
    /// How many retries were made: 0 when the first attempt has just failed. It starts over
    /// at [`progress`](crate::Attempt::progress).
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
