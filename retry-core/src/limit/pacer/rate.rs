//! The rate from one cut to the next. It begins just below what got through, and grows ever faster.
//!
//! A limit has nothing saved up at the moment when it throttles, so what got through between two such
//! moments is within it. The rate grows with the square of the attempts that it holds back: slowly near
//! the limit, and fast if the limit has gone. Its slowest doubling sets the price of staying at the limit,
//! which is about three throttles for 100 calls.

use super::Seconds;
use super::tally::{Sent, Tally};

/// The part of what got through that the rate begins at.
const MARGIN: f64 = 0.97;
/// The first rate if nothing at all has got through.
const UNINFORMED: f64 = 4.0;
/// The part of the rate that a cut leaves at the least. A few attempts can be unlucky.
const LEFT_BY_A_CUT: f64 = 0.33;
/// The same for a cut with a pause, which may have been a passing fault.
const LEFT_BY_A_PAUSE: f64 = 0.5;
/// The rate doubles within this many attempts at the slowest. A larger number gives fewer throttles, and
/// takes longer to find a limit that has risen.
const LONGEST_DOUBLING: f64 = 450.0;
/// Growth counts no more attempts than this in one round trip, since a throttle takes that long to arrive.
const MOST_PER_TRIP: f64 = 10.0;

/// It is worked out anew at each use, because throttles of the attempts before the cut are still arriving.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    /// The throttled stretch that caused the cut.
    pub run: Tally,
    /// The attempts since the cut before it, or for the first cut, those of the last second or two.
    cycle: Tally,
    /// The base and the doubling of the rate before it.
    before: Option<(f64, f64)>,
    /// The lowest that the base can be.
    least: f64,
    /// How far it has grown: at 1 it has doubled.
    growth: f64,
}

impl Rate {
    pub fn cut(before: Option<&Self>, run: Tally, cycle: Tally) -> Self {
        let least = before.map_or(0.0, |rate| rate.base() * LEFT_BY_A_CUT);
        let before = before.map(|rate| (rate.base(), rate.doubling()));
        Self { run, cycle, before, least, growth: 0.0 }
    }

    pub fn is_first(&self) -> bool {
        self.before.is_none()
    }

    pub fn per_s(&self) -> f64 {
        self.base() * (1.0 + self.growth.powi(2))
    }

    /// The rate right after the cut. What gets through between two throttles is within the limit. Before
    /// the first, a provider may have let through a burst that it had saved up.
    pub fn base(&self) -> f64 {
        let (admitted, in_run) = (self.cycle.admitted().max(1.0), self.run.throughput());
        let last_second = admitted / self.cycle.seconds().max(1.0);
        let through = match self.before {
            Some(_) => in_run.max(admitted / self.cycle.seconds()),
            None if in_run > 0.0 => in_run.max(last_second * LEFT_BY_A_CUT),
            None if self.cycle.admitted() > 0.0 => last_second,
            None => return UNINFORMED,
        };
        (MARGIN * through).max(self.least)
    }

    /// In how many attempts the rate doubles. The more attempts its base rests on, the slower it leaves it.
    /// Those from before a deep cut say little about the new base, so they count for less.
    fn doubling(&self) -> f64 {
        let (base, admitted) = (self.base(), self.cycle.admitted());
        let doubling = match self.before {
            Some((before, doubling)) => doubling * (base / before).min(1.0) + 2.0 * admitted,
            None => 2.0 * admitted.min(base),
        };
        doubling.clamp(2.0, LONGEST_DOUBLING)
    }

    /// Counts a call that the rate has held back. A rate that holds nobody back is untested, and stays.
    pub fn grow(&mut self, round_trip: Seconds) {
        let (doubling, per_trip) = (self.doubling(), self.per_s() * round_trip);
        self.growth += (MOST_PER_TRIP.min(doubling) / per_trip).min(1.0) / doubling;
    }

    pub fn raise_to(&mut self, base: f64) {
        self.least = self.least.max(base);
    }

    /// Counts a throttle of an attempt that began before the cut.
    pub fn throttled_late(&mut self, sent: Sent) {
        self.run.extend_to(sent);
        self.cycle.count(sent);
    }

    /// Spreads what got through over the pause that followed it too. Only the second pause in a row shows
    /// a window that is used up, and so can cut the rate as deep as it has to.
    pub fn add_pause(&mut self, pause: Seconds, is_repeat: bool) {
        let Some((before, _)) = self.before else { return };
        self.cycle.end.busy += pause;
        let is_window = is_repeat && self.cycle.admitted() > 0.0;
        self.least = if is_window { 0.0 } else { before * LEFT_BY_A_PAUSE };
    }

    /// The least time in which `count` attempts can start, which is when none is throttled.
    pub fn least_time_for(&self, count: f64) -> Seconds {
        let (from, doubling) = (self.growth, self.doubling());
        doubling / self.base() * ((from + count / doubling).atan() - from.atan())
    }
}
