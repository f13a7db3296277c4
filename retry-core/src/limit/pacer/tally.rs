//! Counts of attempts. An attempt counts as admitted until its throttle arrives, so that slow answers
//! do not hide what has got through.
//!
//! A throttle comes back quickly, so the count is right after one round trip.
#![allow(clippy::cast_precision_loss, reason = "these are estimates")]

use super::Seconds;

/// The start of one attempt.
#[derive(Clone, Copy, Default)]
pub(super) struct Sent {
    /// How many attempts began before it.
    pub number: u64,
    pub at: Seconds,
    /// The same moment, on a clock that stands still while no call asks for a turn.
    pub busy: Seconds,
}

/// The attempts from one start up to another, and how many of them were throttled.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub first: Sent,
    /// The first attempt that is not among them.
    pub end: Sent,
    throttled: u64,
}

impl Tally {
    pub fn from(first: Sent) -> Self {
        Self { first, end: first, throttled: 0 }
    }

    pub fn until(self, end: Sent) -> Self {
        Self { end, ..self }
    }

    /// Counts a throttle, unless that attempt began before these.
    pub fn count(&mut self, throttled: Sent) {
        self.throttled += u64::from(throttled.number >= self.first.number);
    }

    /// Counts a throttle, and takes that attempt in if it began earlier. Answers can overtake each other.
    pub fn extend_to(&mut self, throttled: Sent) {
        if throttled.number < self.first.number {
            self.first = throttled;
        }
        self.count(throttled);
    }

    pub fn attempts(&self) -> f64 {
        self.end.number.saturating_sub(self.first.number) as f64
    }

    pub fn throttled(&self) -> f64 {
        self.attempts().min(self.throttled as f64)
    }

    pub fn admitted(&self) -> f64 {
        self.attempts() - self.throttled()
    }

    pub fn throttled_share(&self) -> f64 {
        self.throttled() / self.attempts().max(1.0)
    }

    pub fn seconds(&self) -> Seconds {
        (self.end.busy - self.first.busy).max(0.001)
    }

    /// How many attempts got through each second.
    pub fn throughput(&self) -> f64 {
        self.admitted() / self.seconds()
    }
}
