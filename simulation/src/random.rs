//! Draws a world. The rate limits, faults and timeouts are scaled to the load, so that most of them matter.

use crate::{Arrivals, Client, Effect, Fault, Load, Luck, Nesting, Patience, Place};
use crate::{RateLimit, Server, World};
use rand::RngExt;
use rand::rngs::SmallRng;
use std::ops::Range;

impl World {
    pub fn random(seed: u64) -> Self {
        let mut dice = Dice(Luck::World.of(seed));
        let (calls, latency_s) = (dice.number(200.0..2000.0), dice.number(0.005..5.0));
        let (at_once, per_s) = (dice.number(2.0..calls / 3.0), dice.number(1.0..300.0));
        let (size, seconds) = (at_once as usize, calls / per_s);
        let arrivals = match dice.below(8) {
            0 | 1 => Arrivals::Batch { workers: size, calls: calls as usize },
            2 => Arrivals::Joined { size: size * 3, calls: calls as usize },
            3 => Arrivals::Bursts { size, every_s: at_once / per_s, seconds: seconds + 5.0 },
            _ => Arrivals::Service { per_s, seconds },
        };
        let per_s = arrivals.batch().map_or(per_s, |(at_once, _)| at_once as f64 / latency_s);
        let patience_s = (latency_s * dice.number(3.0..20.0)).max(dice.number(0.5..10.0));
        let load = Load {
            arrivals,
            patience: match dice.below(3) {
                1 if arrivals.batch().is_none() => Patience::Deadline(patience_s),
                2 if arrivals.batch().is_none() => Patience::Drops(patience_s),
                _ => Patience::Endless,
            },
            processes: dice.sometimes(0.2, 2.0..10.0).unwrap_or(1.0) as usize,
            locked: dice.sometimes(0.1, 0.002..0.1).unwrap_or(0.0),
            heaviest: dice.sometimes(0.1, 2.0..100.0).unwrap_or(1.0),
        };
        let scale = Scale { per_s, seconds: calls / per_s, latency_s, heaviest: load.heaviest };
        let mirrors = if dice.chance(0.25) { 2 + dice.below(2) } else { 1 };
        let mut servers: Vec<_> = (0..mirrors).map(|_| dice.server(scale)).collect();
        // A decline is the right answer, so no mirror declines more than the first.
        for mirror in &mut servers[1..] {
            mirror.faults.retain(|fault| !matches!(fault.effect, Effect::Declined));
        }
        Self { seed, servers, load, client: dice.client(latency_s, mirrors > 1) }
    }
}

/// The load, as it would be with a healthy server.
#[derive(Clone, Copy)]
struct Scale {
    per_s: f64,
    seconds: f64,
    latency_s: f64,
    heaviest: f64,
}

struct Dice(SmallRng);

impl Dice {
    fn server(&mut self, scale: Scale) -> Server {
        let spread = self.number(0.05..0.8);
        let latency_s = scale.latency_s * (1.0 - spread)..scale.latency_s * (1.0 + spread);
        let round_trip_s = self.number(0.002..0.2).min(latency_s.start);
        Server {
            rate_limit: if self.chance(0.5) { self.rate_limit(scale) } else { RateLimit::None },
            retry_after: self.chance(0.6),
            round_trip_s,
            latency_s,
            capacity_per_s: self.sometimes(0.15, 0.8..3.0).map(|times| times * scale.per_s),
            faults: (0..self.below(3)).map(|_| self.fault(scale, round_trip_s)).collect(),
        }
    }

    fn rate_limit(&mut self, scale: Scale) -> RateLimit {
        let Scale { heaviest, latency_s, .. } = scale;
        let calls_per_s = scale.per_s * self.number(0.05..2.0);
        let mean_weight = if heaviest > 1.0 { (heaviest - 1.0) / heaviest.ln() } else { 1.0 };
        let (per_s, window_s) = (calls_per_s * mean_weight, self.number(0.5..60.0));
        let count = (per_s * window_s).max(heaviest).ceil();
        match self.below(6) {
            0 | 1 => {
                RateLimit::Bucket { per_s, burst: (per_s * self.number(0.05..20.0)).max(heaviest) }
            }
            2 => RateLimit::FixedWindow { count, window_s },
            3 => RateLimit::SlidingWindow { count, window_s },
            4 => RateLimit::Concurrent((calls_per_s * latency_s).ceil() as usize),
            _ => RateLimit::Closed(self.span(scale)),
        }
    }

    fn fault(&mut self, scale: Scale, round_trip_s: f64) -> Fault {
        let slow_s = scale.latency_s * self.number(3.0..50.0);
        let failure = match self.below(3) {
            0 => Effect::HANG,
            1 => Effect::FailsAfter(slow_s),
            _ => Effect::FailsAfter(round_trip_s),
        };
        let slow = Effect::Slow(slow_s..slow_s * 1.5);
        let (effect, share, during_s) = match self.below(12) {
            0..3 => (Effect::Stray, self.number(0.001..0.2), Fault::ALWAYS),
            3 | 4 => (failure, self.number(0.005..0.5), Fault::ALWAYS),
            5 | 6 => (failure, 1.0, self.span(scale)),
            7 => (failure, self.number(0.9..1.0), Fault::ALWAYS),
            8 => (slow, self.number(0.002..0.2), Fault::ALWAYS),
            9 => (slow, 1.0, self.span(scale)),
            10 => (Effect::Held, 1.0, self.span(scale)),
            _ => (Effect::Declined, self.number(0.01..1.0), Fault::ALWAYS),
        };
        Fault { effect, share, during_s }
    }

    /// A span that begins early, so that the run also shows the recovery.
    fn span(&mut self, scale: Scale) -> Range<f64> {
        let start = scale.seconds * self.number(0.02..0.4);
        start..start + scale.seconds * self.number(0.02..0.4)
    }

    fn client(&mut self, latency_s: f64, endpoints: bool) -> Client {
        let nesting =
            [Nesting::Flat, Nesting::Flat, Nesting::Nested, Nesting::CachedLookup][self.below(4)];
        let places: &[_] = match nesting {
            Nesting::Flat => &[Place::Outer],
            // A limit is for one mirror or for all of them, and never both.
            Nesting::CachedLookup if endpoints => &[Place::Outer],
            Nesting::Nested if endpoints => &[Place::Outer, Place::Inner],
            Nesting::Nested => &[Place::Outer, Place::Inner, Place::Both],
            Nesting::CachedLookup => &[Place::Both],
        };
        let (mut pacer, mut breaker, mut hedge) = (None, None, None);
        while pacer.or(breaker).or(hedge).is_none() && (!endpoints || self.chance(0.8)) {
            [pacer, breaker, hedge] = [0.6, 0.4, 0.3]
                .map(|chance| self.chance(chance).then(|| places[self.below(places.len())]));
        }
        Client {
            attempts: [1, 2, 3, 3, 3, 3, 3, 5][self.below(8)],
            timeout_s: self.sometimes(0.7, 2.0..40.0).map(|times| times * latency_s),
            assumes_hint: self.chance(0.5),
            nesting,
            pacer,
            breaker,
            // A hedge is for one kind of request, and a lookup is another.
            hedge: hedge.map(|it| if nesting == Nesting::CachedLookup { Place::Outer } else { it }),
            endpoints,
            budget: false,
        }
    }

    /// Evenly on a log scale, with three digits so that a world is easy to read.
    fn number(&mut self, range: Range<f64>) -> f64 {
        let number = range.start * (range.end / range.start).powf(self.0.random());
        format!("{number:.2e}").parse().unwrap()
    }

    fn sometimes(&mut self, chance: f64, range: Range<f64>) -> Option<f64> {
        self.chance(chance).then(|| self.number(range))
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.0.random_bool(chance)
    }

    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }
}
