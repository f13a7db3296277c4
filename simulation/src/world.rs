//! What a world is made of. Times are in seconds, counted from the start of a run.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct World {
    /// Every random number of a run follows from it, the library's too.
    pub seed: u64,
    /// The provider's mirrors. A client without endpoints knows only the first.
    pub servers: Vec<Server>,
    pub load: Load,
    pub client: Client,
}

#[derive(Clone, Debug)]
pub struct Server {
    pub rate_limit: RateLimit,
    /// Whether a 429 names its wait, rounded up to whole seconds.
    pub retry_after: bool,
    /// How long a 429 takes to come back.
    pub round_trip_s: f64,
    pub latency_s: Range<f64>,
    /// The requests it can serve in a second. The rest queue, and are served even if their caller has left.
    pub capacity_per_s: Option<f64>,
    /// A request meets the first of these that hits it.
    pub faults: Vec<Fault>,
}

/// What a server answers with a 429. All but `Concurrent` count a request by its weight.
#[derive(Clone, Debug, PartialEq)]
pub enum RateLimit {
    None,
    Bucket { per_s: f64, burst: f64 },
    FixedWindow { count: f64, window_s: f64 },
    SlidingWindow { count: f64, window_s: f64 },
    Concurrent(usize),
    Closed(Range<f64>),
}

/// Something that happens to a share of the requests that are sent in a span of time.
#[derive(Clone, Debug)]
pub struct Fault {
    pub effect: Effect,
    pub share: f64,
    pub during_s: Range<f64>,
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// A 429 that slowing down would not have avoided.
    Stray,
    /// A failure that may be retried. A hang is one that takes very long.
    FailsAfter(f64),
    /// The same, but all of them arrive together.
    FailsAt(f64),
    /// A failure that is the right answer, such as a declined card.
    Declined,
    /// A success with this latency.
    Slow(Range<f64>),
    /// The request arrives only when the fault ends.
    Held,
}

#[derive(Clone, Debug)]
pub struct Load {
    pub arrivals: Arrivals,
    pub patience: Patience,
    /// The calls are dealt out to this many clients, which share no limit.
    pub processes: usize,
    /// The share of calls from a tenant that is always throttled.
    pub locked: f64,
    /// A call weighs from 1 to this, evenly on a log scale.
    pub heaviest: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Arrivals {
    /// Workers take calls from one list until it is empty.
    Batch { workers: usize, calls: usize },
    /// One task joins `size` calls at a time.
    Joined { size: usize, calls: usize },
    /// Calls arrive at random, whatever became of those before them.
    Service { per_s: f64, seconds: f64 },
    /// `size` calls arrive at once, first after 5 s.
    Bursts { size: usize, every_s: f64, seconds: f64 },
}

#[derive(Clone, Copy, Debug)]
pub enum Patience {
    Endless,
    /// The caller tells the library its deadline.
    Deadline(f64),
    /// The caller drops the future, with no warning.
    Drops(f64),
}

/// How the library is set up.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    pub attempts: u32,
    /// It is on the outer call.
    pub timeout_s: Option<f64>,
    /// Whether it waits a second after a 429 with no hint, as the HTTP integration does.
    pub assumes_hint: bool,
    pub nesting: Nesting,
    pub pacer: Option<Place>,
    pub breaker: Option<Place>,
    pub hedge: Option<Place>,
    /// The outer call makes a round of the mirrors, and each mirror has its own inner limits.
    pub endpoints: bool,
    pub budget: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nesting {
    /// The outer call sends the request.
    Flat,
    /// An inner call sends it.
    Nested,
    /// The outer call sends it, after an inner call that finds its answer in a cache.
    CachedLookup,
}

/// The calls that name a limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Outer,
    Inner,
    Both,
}

/// The independent sequences of random numbers, so that a change of client leaves the rest of the luck alone.
#[derive(Clone, Copy)]
pub(crate) enum Luck {
    World,
    Jobs,
    Arrivals,
    Windows,
    Latency,
    Faults,
    Library,
}

impl Luck {
    pub(crate) fn of(self, seed: u64) -> SmallRng {
        SmallRng::seed_from_u64(seed.wrapping_mul(8) + self as u64)
    }
}

impl World {
    /// A healthy server that answers in about 50 ms, and a client with the default policy and no limit.
    pub fn new(arrivals: Arrivals) -> Self {
        let server = Server {
            rate_limit: RateLimit::None,
            retry_after: true,
            round_trip_s: 0.04,
            latency_s: 0.04..0.06,
            capacity_per_s: None,
            faults: Vec::new(),
        };
        let load = Load {
            arrivals,
            patience: Patience::Endless,
            processes: 1,
            locked: 0.0,
            heaviest: 1.0,
        };
        let client = Client {
            attempts: 3,
            timeout_s: None,
            assumes_hint: true,
            nesting: Nesting::Flat,
            pacer: None,
            breaker: None,
            hedge: None,
            endpoints: false,
            budget: false,
        };
        Self { seed: 0, servers: vec![server], load, client }
    }

    /// A copy with a change.
    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut world = self.clone();
        change(&mut world);
        world
    }

    pub fn with_seed(&self, seed: u64) -> Self {
        self.with(|world| world.seed = seed)
    }

    /// A copy whose first server has one more fault.
    pub fn with_fault(&self, effect: Effect, share: f64, during_s: Range<f64>) -> Self {
        self.with(|world| world.servers[0].faults.push(Fault { effect, share, during_s }))
    }
}

impl Fault {
    pub const ALWAYS: Range<f64> = 0.0..f64::INFINITY;
}

impl Effect {
    pub const HANG: Self = Self::FailsAfter(300.0);
}

impl Arrivals {
    /// For a batch of either kind, the calls that run at once and the calls in all.
    pub fn batch(self) -> Option<(usize, usize)> {
        match self {
            Self::Batch { workers: at_once, calls } | Self::Joined { size: at_once, calls } => {
                Some((at_once, calls))
            }
            Self::Service { .. } | Self::Bursts { .. } => None,
        }
    }
}
