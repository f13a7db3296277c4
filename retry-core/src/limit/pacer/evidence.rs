//! Tells the throttles of a rate limit from strays, which no slowing down would mend.
//!
//! This is Page's CUSUM test. Each throttle adds to a score, and each admitted attempt takes a little
//! off. Strays keep the score near zero, and a limit that turns attempts away drives it up.
//!
//! The size of those steps follows from the share of strays, which is learnt from the runs of throttles
//! that ended though nobody slowed down.

use super::tally::{Sent, Tally};

/// The score that is taken for a limit, as the logarithm of the odds.
const PROOF: f64 = 9.0;
/// The share of strays rests on about this many attempts at the most.
const MEMORY: f64 = 200.0;
/// A larger share of strays is believed only once slowing down has been tried.
const MOST_UNTRIED_STRAYS: f64 = 0.25;
/// Even then, this share is the most. The test could never find a limit if every attempt were a stray.
const MOST_STRAYS: f64 = 0.5;

/// What the test looks for.
#[derive(Clone, Copy)]
pub(super) struct Sensitivity {
    /// The share of attempts that a limit turns away.
    turned_away: f64,
    /// The least share that is put down to strays.
    strays: f64,
}

/// To start pacing takes seven throttles in a row, or more than a fifth of the attempts for a while.
const IDLE: Sensitivity = Sensitivity { turned_away: 0.3, strays: 0.1 };
/// To cut a rate takes four in a row, or more than one attempt in twenty.
const PACING: Sensitivity = Sensitivity { turned_away: 0.15, strays: 0.01 };

/// What the latest throttles show.
#[derive(Default)]
pub(super) struct Evidence {
    /// The share of attempts that are throttled however slowly they come.
    strays: f64,
    /// How many attempts that share rests on.
    weight: f64,
    score: f64,
    /// The number of the newest attempt that was throttled.
    newest: u64,
    /// The attempts since the score was last zero.
    run: Tally,
}

impl Evidence {
    pub fn strays(&self) -> f64 {
        self.strays
    }

    /// Counts a throttle. Gives the run of attempts that shows a limit, once there is one.
    pub fn throttled(&mut self, sent: Sent, is_idle: bool) -> Option<Tally> {
        let test = if is_idle { IDLE } else { PACING };
        let was_running = self.score > 0.0;
        #[allow(clippy::cast_precision_loss, reason = "it is an estimate")]
        let admitted = sent.number.saturating_sub(self.newest + 1) as f64;
        self.score += admitted * (1.0 - test.turned_away).ln();
        self.newest = self.newest.max(sent.number);
        if self.score <= 0.0 {
            if is_idle && was_running {
                // The run has ended though nobody slowed down.
                self.learn(self.run.until(sent), self.strays.max(MOST_UNTRIED_STRAYS));
            }
            (self.score, self.run) = (0.0, Tally::from(sent));
        }
        self.run.extend_to(sent);
        let strays = self.strays.max(test.strays);
        self.score += (test.turned_away * (1.0 - strays) / strays).ln_1p();
        (self.score >= PROOF).then(|| {
            self.score = 0.0;
            self.run
        })
    }

    /// Counts attempts that went well below the limit. They weigh as much as all that was known before,
    /// and if none was throttled, there are no strays.
    pub fn tried(&mut self, trial: Tally) {
        self.weight = if trial.throttled() > 0.0 { trial.attempts() } else { 0.0 };
        self.learn(trial, MOST_STRAYS);
    }

    fn learn(&mut self, sample: Tally, most: f64) {
        let weight = self.weight + sample.attempts();
        self.strays = ((self.strays * self.weight + sample.throttled()) / weight).min(most);
        self.weight = weight.min(MEMORY);
    }
}
