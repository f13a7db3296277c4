//! The options of one call, and what happens to it.

use super::{DONE, PENDING};
use crate::support::*;
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use retry_core::Jitter;

#[derive(Clone, Debug)]
pub struct Case {
    pub attempts: u32,
    pub deadline: Option<Duration>,
    pub timeout: Option<Duration>,
    pub idempotent: Option<bool>,
    pub budget: u32,
    /// What the rng gives, or `None` for no jitter.
    pub random: Option<f64>,
    pub has_when_ok: bool,
    /// How long the hook takes, if there is one.
    pub hook: Option<Duration>,
    /// With a breaker: after how many attempts the other calls that share it begin to fail.
    pub outage_after: Option<u32>,
    pub cancel: Option<Cancel>,
    /// How long each attempt takes, and its outcome. Any further one succeeds at once.
    script: Vec<(Duration, Result<u32, Fault>)>,
}

/// When the call is cancelled, by the number of an attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cancel {
    InAttempt(u32),
    InHook(u32),
}

impl Case {
    pub fn random(rng: &mut SmallRng) -> Self {
        let outcomes = [
            (Err(Timeout), 4),
            (Err(Refused), 8),
            (Err(Busy(None)), 4),
            (Err(busy_for(5.0)), 4),
            (Err(busy_for(70.0)), 2),
            (Err(LostWrite), 2),
            (Err(Declined), 1),
            (Err(Api(400, "")), 1),
            (Ok(PENDING), 4),
        ];
        let time = |rng: &mut SmallRng, all: &[f64]| secs(*all.choose(rng).unwrap());
        let cancel = [Cancel::InAttempt, Cancel::InHook].choose(rng).unwrap();
        Self {
            attempts: rng.random_range(1..7),
            deadline: rng.random_bool(0.5).then(|| secs(0.25) * rng.random_range(1..100)),
            timeout: rng.random_bool(0.4).then(|| time(rng, &[0.5, 2.0, 30.0])),
            idempotent: *[None, None, Some(true), Some(false)].choose(rng).unwrap(),
            budget: rng.random_range(1..7),
            random: *[None, Some(0.0), Some(0.5), Some(1.0)].choose(rng).unwrap(),
            has_when_ok: rng.random(),
            hook: rng.random_bool(0.5).then(|| time(rng, &[0.0, 0.25, 2.0])),
            outage_after: rng.random_bool(0.4).then(|| rng.random_range(0..4)),
            cancel: rng.random_bool(0.3).then(|| cancel(rng.random_range(1..4))),
            script: (0..rng.random_range(0..7))
                .map(|_| {
                    let (outcome, _) = outcomes.choose_weighted(rng, |it| it.1).unwrap();
                    (time(rng, &[0.0, 0.0, 0.25, 1.0, 3.0]), *outcome)
                })
                .collect(),
        }
    }

    pub fn policy(&self) -> Policy {
        let jitter = if self.random.is_some() { Jitter::Full } else { Jitter::None };
        let policy = policy().attempts(self.attempts).base_s(0.5).cap_s(3.0).jitter(jitter);
        self.deadline.map_or(policy, |it| policy.deadline_s(it.as_secs_f64())).build().unwrap()
    }

    /// How long the attempt with this number takes, and its outcome.
    pub fn answer(&self, attempt: u32) -> (Duration, Result<u32, Fault>) {
        self.script.get(attempt as usize - 1).copied().unwrap_or((Duration::ZERO, Ok(DONE)))
    }

    /// Whether the other calls that share the breaker fail, once this one has made so many attempts.
    pub fn has_outage(&self, attempts: u32) -> bool {
        self.outage_after.is_some_and(|after| attempts >= after)
    }
}
