//! What happened in a world, and the figures that sum it up.

use crate::{Failure, Job, Outcome};
use std::fmt;

pub struct Run {
    /// In the order of their jobs.
    pub calls: Vec<Call>,
    /// In the order in which they were sent.
    pub requests: Vec<Request>,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub job: Job,
    pub started_s: f64,
    pub ended_s: f64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub job: Job,
    pub mirror: usize,
    pub sent_s: f64,
    /// When it was answered or dropped.
    pub ended_s: f64,
    pub outcome: Outcome,
}

impl Call {
    pub fn is_refused(&self) -> bool {
        matches!(self.outcome, Err(Failure::Refused(_)))
    }
}

impl Request {
    pub fn is_throttled(&self) -> bool {
        matches!(self.outcome, Err(Failure::Throttled { .. }))
    }
}

impl Run {
    pub fn successes(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.outcome.is_ok())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.outcome.is_err())
    }

    pub fn per_100_calls(&self, count: usize) -> f64 {
        100.0 * count as f64 / self.calls.len() as f64
    }

    pub fn percent_failed(&self) -> f64 {
        self.per_100_calls(self.failures().count())
    }

    pub fn throttled_per_100(&self) -> f64 {
        self.per_100_calls(self.requests.iter().filter(|request| request.is_throttled()).count())
    }

    /// When the last call ended.
    pub fn seconds(&self) -> f64 {
        self.calls.iter().map(|call| call.ended_s).fold(0.0, f64::max)
    }

    /// The time within which this share of the successes ended.
    pub fn quantile_ms(&self, share: f64) -> f64 {
        let mut times: Vec<_> = self.successes().map(|it| it.ended_s - it.started_s).collect();
        times.sort_by(f64::total_cmp);
        times.get((times.len() as f64 * share) as usize).map_or(f64::INFINITY, |time| time * 1e3)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failed, calls) = (self.failures().count(), self.calls.len());
        write!(f, "{failed} of {calls} calls fail in {:.1} s", self.seconds())
    }
}
