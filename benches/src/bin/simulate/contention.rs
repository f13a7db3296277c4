//! The experiment of the AWS article "Exponential Backoff And Jitter": 100 clients start
//! together, and each must read one versioned row and then write it.
//!
//! Times are scaled up a thousandfold, because tokio's timer counts whole milliseconds.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use retry_core::{Jitter, Policy, Retrier, backoff};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const CLIENTS: u32 = 100;
const RUNS: u32 = 100;

#[derive(Clone, Copy)]
pub struct Strategy {
    pub name: &'static str,
    /// The base in milliseconds, and the jitter.
    backoff: Option<(f64, Jitter)>,
    /// Writes and seconds, from the article's simulator.
    pub published: (f64, f64),
}

pub const STRATEGIES: [Strategy; 5] = [
    Strategy { name: "no backoff", backoff: None, published: (2423.0, 2.0) },
    Strategy {
        name: "`jitter = none`",
        backoff: Some((10.0, Jitter::None)),
        published: (1854.0, 63.3),
    },
    Strategy {
        name: "`jitter = equal`",
        backoff: Some((10.0, Jitter::Equal)),
        published: (812.0, 6.6),
    },
    Strategy {
        name: "`jitter = full`",
        backoff: Some((10.0, Jitter::Full)),
        published: (796.0, 4.9),
    },
    Strategy {
        name: "`jitter = decorrelated`",
        backoff: Some((5.0, Jitter::Decorrelated)),
        published: (1001.0, 4.6),
    },
];

struct Database {
    rng: RefCell<SmallRng>,
    version: Cell<u32>,
    writes: Cell<u32>,
    finished: Cell<Duration>,
}

impl Database {
    async fn hop(&self) {
        let time: f64 = self.rng.borrow_mut().sample(rand_distr::Normal::new(10.0, 2.0).unwrap());
        sleep(Duration::from_secs_f64(time.abs())).await;
    }

    async fn update(&self) -> Result<(), ()> {
        self.hop().await;
        let read = self.version.get();
        self.hop().await;
        self.hop().await;
        self.writes.set(self.writes.get() + 1);
        let won = read == self.version.get();
        self.version.set(self.version.get() + u32::from(won));
        self.hop().await;
        if won { Ok(()) } else { Err(()) }
    }
}

impl Strategy {
    /// The mean writes, and the mean seconds until the last client is done.
    pub fn run(self) -> (f64, f64) {
        let (mut writes, mut time) = (0, Duration::ZERO);
        for seed in 0..RUNS {
            let rng = RefCell::new(SmallRng::seed_from_u64(seed.into()));
            let database = Rc::new(Database {
                rng,
                version: Cell::default(),
                writes: Cell::default(),
                finished: Cell::default(),
            });
            crate::simulate(async || {
                for _ in 0..CLIENTS {
                    tokio::task::spawn_local(self.client(Rc::clone(&database)));
                }
            });
            writes += database.writes.get();
            time += database.finished.get();
        }
        (f64::from(writes) / f64::from(RUNS), time.as_secs_f64() / 1000.0 / f64::from(RUNS))
    }

    async fn client(self, database: Rc<Database>) {
        let (start, policy) =
            (Instant::now(), Policy::builder().unlimited_attempts().cap_s(2000.0));
        let policy =
            self.backoff.map_or(policy, |(base, jitter)| policy.base_s(base).jitter(jitter));
        let retrier = Retrier::new(policy.build().unwrap())
            .when(|()| true)
            .rng(|| database.rng.borrow_mut().random());
        let outcome = match self.backoff {
            Some(_) => retrier.retry_async(|| database.update()).await,
            None => retrier.backoff(backoff::immediate()).retry_async(|| database.update()).await,
        };
        outcome.unwrap();
        database.finished.set(start.elapsed());
    }
}

#[test]
fn the_published_table_is_reproduced_within_a_tenth() {
    for strategy in STRATEGIES {
        let (ours, theirs) = (strategy.run(), strategy.published);
        let errors = [ours.0 / theirs.0, ours.1 / theirs.1].map(|ratio| (ratio - 1.0).abs());
        assert!(errors.iter().all(|&error| error < 0.1), "{}: {ours:?}", strategy.name);
    }
}
