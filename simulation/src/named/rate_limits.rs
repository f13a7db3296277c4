//! A pacer, and the usual kinds of rate limit and of load.

use crate::RateLimit::{self, Bucket, Closed, Concurrent, FixedWindow, SlidingWindow};
use crate::{Arrivals, Effect, Fault, Patience, Place, Run, World};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub percent_failed: f64,
    pub throttled_per_100: f64,
    /// For a batch, the percent of time over [`World::least_s`]. For a service, the p95 of its successes in ms.
    pub lost_time: f64,
}

impl Figures {
    pub fn of(world: &World, run: &Run) -> Self {
        let over = |least_s| 100.0 * (run.seconds() / least_s - 1.0);
        Self {
            percent_failed: run.percent_failed(),
            throttled_per_100: run.throttled_per_100(),
            lost_time: world.least_s().map_or_else(|| run.quantile_ms(0.95), over),
        }
    }

    /// The worst of each figure over this many seeds.
    pub fn worst(world: &World, seeds: u64, run: impl Fn(&World) -> Run) -> Self {
        (0..seeds).map(|seed| world.with_seed(seed)).fold(Self::default(), |worst, world| {
            let figures = Self::of(&world, &run(&world));
            Self {
                percent_failed: worst.percent_failed.max(figures.percent_failed),
                throttled_per_100: worst.throttled_per_100.max(figures.throttled_per_100),
                lost_time: worst.lost_time.max(figures.lost_time),
            }
        })
    }

    /// Whether none is above its bound. The bounds are in the order of the fields.
    pub fn are_within(self, [failed, throttled, lost_time]: [f64; 3]) -> bool {
        self.percent_failed <= failed
            && self.throttled_per_100 <= throttled
            && self.lost_time <= lost_time
    }
}

/// The worlds in which a pacer could easily do harm, each with the bounds on its [`Figures`].
#[rustfmt::skip]
pub fn bounded() -> Vec<(&'static str, World, [f64; 3])> {
    let unlimited = service(RateLimit::None, 200.0);
    let closed = service(Closed(30.0..33.0), 200.0);
    let overloaded = service(bucket(100.0, 100.0), 200.0);
    let dropping = |world: &World| world.with(|world| world.load.patience = Patience::Drops(2.0));
    vec![
        ("no limit, 0.1% stray 429s", stray(&unlimited, 0.001), [0.1, 1.0, 100.0]),
        ("no limit, 1% stray", stray(&unlimited, 0.01), [0.2, 2.0, 100.0]),
        ("no limit, 5% stray", stray(&unlimited, 0.05), [2.0, 6.0, 2000.0]),
        ("no limit, 1% stray, 10 calls a second", stray(&service(RateLimit::None, 10.0), 0.01), [0.5, 2.0, 100.0]),
        ("one tenant of 50 is always throttled", unlimited.with(|it| it.load.locked = 0.02), [3.2, 5.0, 200.0]),
        ("closed for 3 s", closed.clone(), [2.0, 0.3, 200.0]),
        ("closed for 3 s, callers drop", dropping(&closed), [2.8, 0.3, 300.0]),
        ("90 calls a second, limit 100", service(bucket(100.0, 20.0), 90.0), [0.1, 3.0, 300.0]),
        ("twice the limit", overloaded.clone(), [51.0, 8.0, 2100.0]),
        ("twice the limit, callers drop", dropping(&overloaded), [55.0, 8.0, 2100.0]),
        ("no limit, 0.1% stray", stray(&batch(RateLimit::None, 50, 60_000), 0.001), [0.0, 1.0, 5.0]),
        ("50 a second, 1% stray", stray(&fifty_a_second(), 0.01), [0.05, 15.0, 5.0]),
        ("2 a second, answers take 2 s", slow(&batch(bucket(2.0, 2.0), 50, 600), 1.0..3.0), [0.0, 16.0, 8.0]),
    ]
}

/// Those, and the worlds that show how near a pacer comes to a client that knows the limit.
#[rustfmt::skip]
pub fn all() -> Vec<(&'static str, World)> {
    let fixed = |count, window_s| FixedWindow { count, window_s };
    let ten_seconds = batch(fixed(500.0, 10.0), 200, 6000);
    let weighted = batch(bucket(100.0, 6000.0), 100, 2000).with(|world| world.load.heaviest = 100.0);
    let shared = |world: World, processes| world.with(|world| world.load.processes = processes);
    let others = [
        ("no limit, 15% stray", stray(&service(RateLimit::None, 200.0), 0.15)),
        ("50 a second", fifty_a_second()),
        ("2 a second", batch(bucket(2.0, 2.0), 20, 240)),
        ("1,000 a second", batch(bucket(1000.0, 1000.0), 200, 60_000)),
        ("50 a second, only 500 calls", batch(bucket(50.0, 50.0), 50, 500)),
        ("300 a second, only 3,000 calls", batch(bucket(300.0, 300.0), 50, 3000)),
        ("50 a second, burst of 5", batch(bucket(50.0, 5.0), 200, 6000)),
        ("2 a second, burst of 100", batch(bucket(2.0, 100.0), 20, 340)),
        ("one in 10 s", batch(bucket(0.1, 1.0), 10, 100)),
        ("50 in each fixed second", batch(fixed(50.0, 1.0), 200, 6000)),
        ("500 in each fixed 10 s", ten_seconds.clone()),
        ("500 in each fixed 10 s, no hint", ten_seconds.with(|it| it.servers[0].retry_after = false)),
        ("600 in each fixed minute", batch(fixed(600.0, 60.0), 50, 6000)),
        ("100 in any 10 s", batch(SlidingWindow { count: 100.0, window_s: 10.0 }, 20, 2000)),
        ("6,000 tokens a minute, answers take 5 s", slow(&weighted, 1.0..10.0)),
        ("10 at once, answers take 11 s", slow(&batch(Concurrent(10), 50, 1000), 2.0..20.0)),
        ("50 a second, 20 processes", shared(batch(bucket(50.0, 50.0), 200, 12_000), 20)),
        ("200 a second, 200 processes", shared(batch(bucket(200.0, 200.0), 800, 48_000), 200)),
    ];
    bounded().into_iter().map(|(name, world, _)| (name, world)).chain(others).collect()
}

pub fn fifty_a_second() -> World {
    batch(bucket(50.0, 50.0), 200, 6000)
}

fn service(limit: RateLimit, per_s: f64) -> World {
    let world = paced(limit, Arrivals::Service { per_s, seconds: 120.0 });
    world.with(|world| world.load.patience = Patience::Deadline(2.0))
}

fn batch(limit: RateLimit, workers: usize, calls: usize) -> World {
    paced(limit, Arrivals::Batch { workers, calls })
}

fn paced(limit: RateLimit, arrivals: Arrivals) -> World {
    World::new(arrivals).with(|world| {
        world.servers[0].rate_limit = limit;
        world.client.pacer = Some(Place::Outer);
    })
}

fn bucket(per_s: f64, burst: f64) -> RateLimit {
    Bucket { per_s, burst }
}

fn stray(world: &World, share: f64) -> World {
    world.with_fault(Effect::Stray, share, Fault::ALWAYS)
}

fn slow(world: &World, latency_s: Range<f64>) -> World {
    world.with(|world| world.servers[0].latency_s = latency_s)
}
