//! Decides when the next attempt may start, from the answers to the earlier ones.

use super::evidence::Evidence;
use super::pause::Pause;
use super::rate::Rate;
use super::tally::{Sent, Tally};
use super::trial::Trial;
use super::{Seconds, Stake};

/// For how long a success speaks against a throttle.
const RECENT: Seconds = 60.0;
/// How much lateness later attempts may make up for. Timers are too coarse for a high rate otherwise.
const CATCH_UP: Seconds = 0.005;
/// How many calls that are turned away can speed up the growth, between two attempts.
const MOST_BOOST: u64 = 5;

/// It lets everything pass until the evidence shows a limit. From then on, each time that it does cuts the
/// rate and ends a *cycle*. If none of the attempts in that evidence got through, a pause comes first.
#[derive(Default)]
pub(super) struct Controller {
    evidence: Evidence,
    /// It is `None` while everything may pass.
    rate: Option<Rate>,
    /// Whether one throttle was enough for the rate. If no other has joined it, the rate only lets the pause
    /// end gently, and the next cut needs as much evidence as a first one.
    is_lone: bool,
    pause: Option<Pause>,
    trial: Trial,
    /// The attempts since the last cut or pause, or while there is no rate, those of the last second or two.
    cycle: Tally,
    /// While there is no rate, the attempts of this second.
    second: Tally,
    /// Whether this cycle, and the one before it, began at the end of a pause.
    follow_pauses: [bool; 2],
    /// How many attempts have begun, and when the last one was due.
    last: Sent,
    /// Whether a call has had to wait since then.
    is_limiting: bool,
    /// How many calls have left without their turn since then.
    turned_away: u64,
    last_success: Option<Seconds>,
    /// How long the latest throttle took to arrive.
    round_trip: Option<Seconds>,
}

impl Controller {
    /// How many attempts may start each second. The strays among them use up nothing of the limit.
    pub fn rate(&self) -> Option<f64> {
        let rate = self.rate.as_ref()?;
        let divisor = if self.trial.is_on(rate) { 2.0 } else { 1.0 - self.evidence.strays() };
        Some(rate.per_s() / divisor)
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    /// Whether a pause goes on though no hint asks for it.
    pub fn is_guessing(&self, now: Seconds) -> bool {
        self.is_paused() && self.pause_end() <= now
    }

    /// Whether calls go in the queue's order. In a pause, the first that is due may be the probe.
    pub fn keeps_order(&self) -> bool {
        self.rate.is_some() && !self.is_paused()
    }

    /// Until when the hints that are believed ask for a pause.
    pub fn pause_end(&self) -> Seconds {
        self.pause.as_ref().map_or(f64::MIN, |pause| pause.until)
    }

    pub fn least_time_for(&self, count: f64) -> Seconds {
        self.rate.map_or(0.0, |rate| rate.least_time_for(count))
    }

    /// When the next attempt may start.
    pub fn due(&self, stake: Stake) -> Seconds {
        if let Some(pause) = &self.pause {
            return pause.probe.map_or_else(|| pause.due(stake), |probe| self.admitted_by(probe));
        }
        // A last attempt leaves time for a bucket to refill, and for a request to end and free its slot.
        let turns = match stake {
            Stake::Last if self.last_success < Some(self.last.at) => 6.0,
            Stake::Last => 2.0,
            Stake::First | Stake::Retry => 1.0,
        };
        self.rate().map_or(f64::MIN, |rate| self.last.at + turns / rate)
    }

    /// Ends a pause or a trial that has had time to show its result.
    pub fn advance(&mut self, now: Seconds) {
        if self.probe().is_some_and(|probe| self.admitted_by(probe) <= now) {
            self.resume();
        }
        if self.trial.last().is_some_and(|last| self.admitted_by(last) <= now) {
            self.end_trial(now);
        }
    }

    /// Notes that a call has to wait.
    pub fn hold_back(&mut self) {
        self.is_limiting = true;
    }

    /// Counts a call that has left without its turn. That costs more than a throttle would, so the rate grows.
    pub fn turned_away(&mut self) {
        self.turned_away += 1;
        if self.turned_away <= MOST_BOOST {
            self.grow();
        }
    }

    /// Counts an attempt that starts. Without a rate it leaves out retries, or the calls of a tenant that
    /// is always throttled would look like a limit.
    pub fn start(&mut self, stake: Stake, has_waited: bool, now: Seconds) -> Option<Sent> {
        if self.rate.is_none() && stake != Stake::First {
            return None;
        }
        self.is_limiting |= has_waited;
        let sent = self.next(now);
        let is_on_time = has_waited && self.pause.is_none();
        let late = if is_on_time { (now - self.due(stake)).min(CATCH_UP) } else { 0.0 };
        self.last = Sent { number: sent.number + 1, at: now - late, busy: sent.busy - late };
        self.turned_away = 0;
        self.trial.extend_to(self.last);
        if core::mem::take(&mut self.is_limiting) {
            self.grow();
        }
        if let Some(pause) = &mut self.pause {
            pause.probe = Some(sent);
        }
        let age = now - self.second.first.at;
        if self.rate.is_none() && age >= 1.0 {
            self.cycle = if age < 2.0 { self.second } else { Tally::from(sent) };
            self.second = Tally::from(sent);
        }
        Some(sent)
    }

    /// The attempt that began last, as if it had begun now.
    pub fn latest(&self, now: Seconds) -> Sent {
        Sent { number: self.last.number.saturating_sub(1), ..self.next(now) }
    }

    /// Counts an answer that was not throttled. Of the attempts in flight, only a probe ends a pause.
    pub fn succeeded(&mut self, sent: Sent, now: Seconds) {
        self.last_success = Some(now);
        if self.probe().is_some_and(|probe| sent.number >= probe.number) {
            self.resume();
        }
    }

    /// Forgets a probe whose answer nobody will see.
    pub fn abandoned(&mut self, sent: Sent) {
        if let Some(pause) = &mut self.pause {
            pause.probe.take_if(|probe| probe.number == sent.number);
        }
    }

    /// Counts a throttled answer, and tells whether that has cut the rate.
    pub fn throttled(&mut self, sent: Sent, hint: Option<Seconds>, now: Seconds) -> bool {
        self.round_trip = Some(now - sent.at);
        let is_cold = self.last_success.is_none_or(|at| now - at > RECENT);
        let mut is_cut = false;
        match &mut self.rate {
            Some(rate) if sent.number < rate.run.end.number => rate.throttled_late(sent),
            Some(_) if self.pause.is_some() || sent.number < self.cycle.first.number => {}
            _ => is_cut = self.weigh(sent, is_cold, now),
        }
        if self.rate.is_some_and(|rate| rate.run.admitted() == 0.0) && !self.follow_pauses[0] {
            self.pause.get_or_insert(Pause::new(now));
        }
        if let Some(pause) = &mut self.pause {
            pause.throttled(sent, hint, is_cold, now);
        }
        is_cut
    }

    /// Lets everything pass again.
    pub fn release(&mut self, now: Seconds) {
        (self.rate, self.pause, self.trial) = (None, None, Trial::default());
        self.second = Tally::from(self.next(now));
        self.cycle = self.second;
    }

    /// Adds a throttle to the evidence, and cuts the rate if that is enough.
    fn weigh(&mut self, sent: Sent, is_cold: bool, now: Seconds) -> bool {
        self.cycle.count(sent);
        self.second.count(sent);
        self.trial.throttled(sent);
        let (next, was_pacing) = (self.next(now), self.rate.is_some());
        let is_idle = self.rate.is_none_or(|rate| self.is_lone && rate.run.throttled() < 2.0);
        let cycle = self.cycle.until(next);
        // One throttle is enough if no success and hardly an attempt in flight speaks against it.
        let is_lone = !was_pacing && is_cold && cycle.admitted() <= 1.0;
        let Some(run) = self.evidence.throttled(sent, is_idle).or(is_lone.then_some(cycle)) else {
            return false;
        };
        self.end_trial(now);
        if was_pacing && self.rate.is_none() {
            return false;
        }
        let rate = Rate::cut(self.rate.as_ref().filter(|_| !is_idle), run.until(next), cycle);
        self.trial.cut(cycle, &rate, self.evidence.strays(), next);
        (self.rate, self.cycle) = (Some(rate), Tally::from(next));
        self.follow_pauses = [false, self.follow_pauses[0]];
        (self.pause, self.is_lone) = (is_lone.then(|| Pause::new(now)), is_lone);
        true
    }

    /// Pacing ends with the trial, if it has never been seen to help.
    fn end_trial(&mut self, now: Seconds) {
        let Some(trial) = self.rate.as_mut().and_then(|rate| self.trial.end(rate)) else { return };
        self.evidence.tried(trial);
        if self.trial.is_unproven() {
            return self.release(now);
        }
        self.cycle = Tally::from(self.next(now));
    }

    /// Ends the pause, which its probe has shown to be over.
    fn resume(&mut self) {
        let Some(Pause { probe: Some(probe), since, .. }) = self.pause.take() else { return };
        if let Some(rate) = &mut self.rate {
            rate.add_pause((probe.at - since).min(RECENT), self.follow_pauses[1]);
        }
        self.trial.call_off();
        (self.cycle, self.follow_pauses[0]) = (Tally::from(probe), true);
    }

    fn grow(&mut self) {
        let Some(rate) = &mut self.rate else { return };
        if self.pause.is_none() && !self.trial.is_on(rate) {
            rate.grow(self.round_trip.unwrap_or(0.0));
        }
    }

    fn probe(&self) -> Option<Sent> {
        self.pause.as_ref()?.probe
    }

    /// When an attempt is known to be admitted, because its throttle would have come by then.
    fn admitted_by(&self, sent: Sent) -> Seconds {
        sent.at + 1.5 * self.round_trip.unwrap_or(0.0) + 0.001
    }

    /// The attempt that would begin now. Of a lull in which nobody asked, only the start counts as busy.
    fn next(&self, now: Seconds) -> Sent {
        let round_trip = self.round_trip.filter(|_| !self.is_limiting).unwrap_or(f64::INFINITY);
        let longest = 4.0 * round_trip.max(0.01) + self.rate().map_or(0.0, |rate| 2.0 / rate);
        let busy = self.last.busy + (now - self.last.at).clamp(0.0, longest);
        Sent { number: self.last.number, at: now, busy }
    }
}
