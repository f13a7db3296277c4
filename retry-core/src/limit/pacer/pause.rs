//! The time in which nothing gets through. One attempt at a time, a probe, finds out whether it is over.

use super::tally::Sent;
use super::{Seconds, Stake};

/// `Retry-After` is in whole seconds, so a hint up to this long may stand for any shorter wait.
const VAGUE_HINT: Seconds = 1.0;
/// A hint is believed for this many times as long as nothing has got through. It may be for one tenant alone.
const TRUST: f64 = 3.0;
const SHORTEST_GAP: Seconds = 0.1;
/// However long a hint is, a probe follows within this time, so that an absurd one heals.
const LONGEST_GAP: Seconds = 60.0;

pub(super) struct Pause {
    pub since: Seconds,
    /// No probe goes before this, as far as hints are believed.
    pub until: Seconds,
    /// The probe that is on its way.
    pub probe: Option<Sent>,
    last_throttle: Seconds,
}

impl Pause {
    pub fn new(now: Seconds) -> Self {
        Self { since: now, until: now, probe: None, last_throttle: now }
    }

    /// Counts a throttle, unless a probe that began later is still to say how things stand. With no recent
    /// success against it, a pause `is_cold`, and believes the whole hint.
    pub fn throttled(&mut self, sent: Sent, hint: Option<Seconds>, is_cold: bool, now: Seconds) {
        self.probe.take_if(|probe| sent.number >= probe.number);
        if self.probe.is_some() {
            return;
        }
        let wait = match hint {
            _ if is_cold => hint.unwrap_or(VAGUE_HINT),
            Some(hint) if hint > VAGUE_HINT => {
                hint.min((TRUST * (now - self.since)).max(SHORTEST_GAP))
            }
            _ => 0.0,
        };
        (self.until, self.last_throttle) = (now + wait, now);
    }

    /// When the next probe may go. With no hint to go by, the gaps grow, so that no call spends all its
    /// attempts on them. A new call can spare an attempt, and so looks each second.
    pub fn due(&self, stake: Stake) -> Seconds {
        let gap = ((self.last_throttle - self.since) / 2.0).max(SHORTEST_GAP);
        let hint = self.until - self.last_throttle;
        let gap = match stake {
            _ if hint > VAGUE_HINT => hint,
            Stake::First => gap.min(VAGUE_HINT),
            Stake::Retry => gap,
            Stake::Last => gap * 2.0,
        };
        self.last_throttle + gap.max(hint).min(LONGEST_GAP)
    }
}
