//! Finds out whether slowing down helps. Without that, each cut for strays would lead to the next.
//!
//! When there is doubt, a few attempts go at half the rate. That is below any real limit, so those that
//! are throttled all the same are strays.
//!
//! If slowing down has never helped, the pacing ends. Otherwise the cuts are taken back, and the rate makes
//! up for the strays. One of many processes cannot tell the others' traffic from strays, which is why a
//! dense run of throttles is believed with no trial.

use super::rate::Rate;
use super::tally::{Sent, Tally};

/// How many attempts a trial has.
const LENGTH: f64 = 24.0;
/// More throttles than this share are no strays, and need no trial.
const DENSE: f64 = 0.6;
/// Pacing has been no use if this share is still throttled.
const USELESS: f64 = 0.12;
/// There is doubt after this many throttles, in cycles that were all no use...
const THROTTLES_IN_VAIN: f64 = 28.0;
/// ...or once the rate is down to this part of the best that a cycle of this many attempts has had...
const DEEP_FALL: (f64, f64) = (0.4, 50.0);
/// ...or for as long as this share is put down to strays, since a real limit could hide among them.
const MANY_STRAYS: f64 = 0.05;

/// The trial that is going on, and the reasons for the next.
#[derive(Default)]
pub(super) struct Trial {
    attempts: Option<Tally>,
    /// The most that has got through for a whole cycle, since slowing down was last seen to help.
    best: f64,
    in_vain: f64,
    /// Whether slowing down has yet to be seen to help, since pacing began.
    is_unproven: bool,
}

impl Trial {
    /// Counts a cycle that has ended with a cut to `rate`, and begins a trial at `next` if there is doubt.
    pub fn cut(&mut self, cycle: Tally, rate: &Rate, strays: f64, next: Sent) {
        let (deep, long) = DEEP_FALL;
        if rate.is_first() {
            self.is_unproven = true;
        } else {
            if cycle.admitted() >= long {
                self.best = self.best.max(cycle.throughput());
            }
            match cycle.throttled_share() {
                ..USELESS => self.in_vain = 0.0,
                ..DENSE => self.in_vain += cycle.throttled(),
                _ => {}
            }
        }
        let has_doubt = self.is_unproven
            || self.in_vain >= THROTTLES_IN_VAIN
            || rate.base() < deep * self.best
            || strays > MANY_STRAYS;
        self.attempts = has_doubt.then_some(Tally::from(next));
    }

    /// Whether attempts go at half the rate. How dense the first run was shows only as its throttles arrive.
    pub fn is_on(&self, rate: &Rate) -> bool {
        self.attempts.is_some() && !(rate.is_first() && rate.run.throttled_share() >= DENSE)
    }

    /// Takes in the attempts before `next`, until there are enough.
    pub fn extend_to(&mut self, next: Sent) {
        self.attempts.iter_mut().filter(|it| it.attempts() < LENGTH).for_each(|it| it.end = next);
    }

    pub fn throttled(&mut self, sent: Sent) {
        let covering = self.attempts.iter_mut().filter(|it| sent.number < it.end.number);
        covering.for_each(|it| it.count(sent));
    }

    /// When its last attempt began, if it has.
    pub fn last(&self) -> Option<Sent> {
        self.attempts.filter(|it| it.attempts() >= LENGTH).map(|it| it.end)
    }

    /// Does without the trial, since a pause is proof enough.
    pub fn call_off(&mut self) {
        (self.attempts, self.is_unproven) = (None, false);
    }

    /// Ends it, and gives its attempts unless too many were throttled to be strays. If slowing down was no
    /// use, it takes back the cuts that came before.
    pub fn end(&mut self, rate: &mut Rate) -> Option<Tally> {
        self.is_unproven &= self.is_on(rate);
        let shows_strays = |it: &Tally| it.attempts() > 0.0 && it.throttled_share() < DENSE;
        let trial = self.attempts.filter(|it| self.is_on(rate) && shows_strays(it));
        self.attempts = None;
        self.in_vain = trial.map_or(self.in_vain, |_| 0.0);
        match trial?.throttled_share() {
            0.0 => (self.best, self.is_unproven) = (rate.base(), false),
            USELESS.. => rate.raise_to(self.best),
            _ => {}
        }
        trial
    }

    pub fn is_unproven(&self) -> bool {
        self.is_unproven
    }
}
