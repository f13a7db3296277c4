//! A server's account of its rate limit.

use crate::RateLimit;
use std::collections::VecDeque;

/// Keeps rounding from refusing a request that comes exactly on time.
const SLACK: f64 = 1e-6;

#[derive(Debug)]
pub struct Quota {
    limit: RateLimit,
    /// How far into a fixed window the run begins, from 0 to 1.
    phase: f64,
    /// When a bucket is full again.
    full_s: f64,
    /// When each request stops counting, the earliest first, and its weight.
    counted: VecDeque<(f64, f64)>,
    used: f64,
}

impl Quota {
    pub fn new(limit: RateLimit, phase: f64) -> Self {
        Self { limit, phase, full_s: 0.0, counted: VecDeque::new(), used: 0.0 }
    }

    /// The seconds until a request could be taken, unless it can be now.
    pub fn wait_s(&mut self, now: f64, weight: f64) -> Option<f64> {
        while let Some((_, weight)) = self.counted.pop_front_if(|(end, _)| *end <= now + SLACK) {
            self.used -= weight;
        }
        let is_full = match self.limit {
            RateLimit::None => false,
            RateLimit::Bucket { per_s, burst } => {
                let wait_s = (self.full_s - now).max(0.0) + (weight - burst) / per_s;
                return (wait_s > SLACK).then_some(wait_s);
            }
            RateLimit::Closed(ref span) => return span.contains(&now).then_some(span.end - now),
            RateLimit::FixedWindow { count, .. } | RateLimit::SlidingWindow { count, .. } => {
                self.used + weight > count + SLACK
            }
            RateLimit::Concurrent(most) => self.counted.len() >= most,
        };
        is_full.then(|| self.counted[0].0 - now)
    }

    /// Counts a request that will be answered at `answered_s`.
    pub fn take(&mut self, now: f64, weight: f64, answered_s: f64) {
        let end = match self.limit {
            RateLimit::None | RateLimit::Closed(_) => return,
            RateLimit::Bucket { per_s, .. } => {
                self.full_s = self.full_s.max(now) + weight / per_s;
                return;
            }
            RateLimit::FixedWindow { window_s, .. } => {
                (((now + SLACK) / window_s + self.phase).floor() + 1.0 - self.phase) * window_s
            }
            RateLimit::SlidingWindow { window_s, .. } => now + window_s,
            RateLimit::Concurrent(_) => answered_s,
        };
        self.counted.insert(self.counted.partition_point(|it| it.0 <= end), (end, weight));
        self.used += weight;
    }
}
