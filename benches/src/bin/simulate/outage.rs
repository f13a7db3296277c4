//! 10,000 clients call a provider of fixed capacity through an outage.

use backon::Retryable;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use retry_core::{Budget, Transient, retrying};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const CLIENT_COUNT: u32 = 10_000;
/// Clients in one process share its budget.
const CLIENTS_PER_PROCESS: u32 = 100;
/// Each client calls at random, this far apart on average, whatever became of its last call.
const MEAN_GAP_S: f64 = 10.0;
pub const CAPACITY_PER_S: u32 = 1200;
pub const OUTAGE_S: Range<usize> = 20..40;
pub const DURATION_S: usize = 120;
const ROUND_TRIP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub enum Client {
    NoRetries,
    Backon,
    Default,
    WithBudget,
}

pub const CLIENTS: [Client; 4] =
    [Client::NoRetries, Client::Backon, Client::Default, Client::WithBudget];

pub struct Report {
    pub name: &'static str,
    /// Requests in each second.
    pub load: Vec<u32>,
    pub peak: f64,
    pub requests_per_call: f64,
    pub succeeded: f64,
    /// From the end of the outage to the end of the last second with more load than capacity.
    pub recovery_s: usize,
}

#[derive(Transient)]
#[transient]
struct Unavailable;

struct Provider {
    start: Instant,
    load: RefCell<Vec<u32>>,
    jitter: RefCell<SmallRng>,
    calls: Cell<u32>,
    successes: Cell<u32>,
}

impl Provider {
    /// Serves its capacity in each second, and turns the rest away at no cost.
    async fn request(&self) -> Result<(), Unavailable> {
        let second = usize::try_from(self.start.elapsed().as_secs()).unwrap();
        let load = self.load.borrow()[second] + 1;
        self.load.borrow_mut()[second] = load;
        sleep(ROUND_TRIP).await;
        if OUTAGE_S.contains(&second) || load > CAPACITY_PER_S { Err(Unavailable) } else { Ok(()) }
    }

    #[retrying(rng = || self.jitter.borrow_mut().random())]
    async fn by_default(&self) -> Result<(), Unavailable> {
        self.request().await
    }

    #[retrying(rng = || self.jitter.borrow_mut().random(), budget = budget)]
    async fn with_budget(&self, budget: &Budget) -> Result<(), Unavailable> {
        self.request().await
    }

    async fn call(self: Rc<Self>, client: Client, budget: Rc<Budget>, at: Duration) {
        sleep(at).await;
        let outcome = match client {
            Client::NoRetries => self.request().await,
            Client::Backon => {
                (|| self.request()).retry(backon::ExponentialBuilder::default()).await
            }
            Client::Default => self.by_default().await,
            Client::WithBudget => self.with_budget(&budget).await,
        };
        self.calls.set(self.calls.get() + 1);
        self.successes.set(self.successes.get() + u32::from(outcome.is_ok()));
    }
}

pub fn run(client: Client) -> Report {
    let mut provider = None;
    crate::simulate(async || {
        let provider = provider.insert(Rc::new(Provider {
            start: Instant::now(),
            load: RefCell::new(vec![0; 2 * DURATION_S]),
            jitter: RefCell::new(SmallRng::seed_from_u64(1)),
            calls: Cell::new(0),
            successes: Cell::new(0),
        }));
        let (mut arrivals, gap) =
            (SmallRng::seed_from_u64(2), rand_distr::Exp::new(1.0 / MEAN_GAP_S).unwrap());
        for _ in 0..CLIENT_COUNT / CLIENTS_PER_PROCESS {
            let budget = Rc::new(Budget::new(10, 0.1));
            for _ in 0..CLIENTS_PER_PROCESS {
                let times = std::iter::successors(Some(0.0), |at| Some(at + arrivals.sample(gap)));
                for at in times.skip(1).take_while(|&at| at < DURATION_S as f64) {
                    tokio::task::spawn_local(Rc::clone(provider).call(
                        client,
                        Rc::clone(&budget),
                        Duration::from_secs_f64(at),
                    ));
                }
            }
        }
    });

    let provider = provider.unwrap();
    let (load, calls) = (provider.load.take(), f64::from(provider.calls.get()));
    let overloaded_until =
        load.iter().rposition(|&load| load > CAPACITY_PER_S).map_or(0, |second| second + 1);
    Report {
        name: match client {
            Client::NoRetries => "no retries",
            Client::Backon => "backon's default (no jitter)",
            Client::Default => "our default",
            Client::WithBudget => "ours with a budget",
        },
        peak: f64::from(load.iter().copied().max().unwrap_or(0)) * MEAN_GAP_S
            / f64::from(CLIENT_COUNT),
        requests_per_call: f64::from(load.iter().sum::<u32>()) / calls,
        succeeded: f64::from(provider.successes.get()) / calls,
        recovery_s: overloaded_until.saturating_sub(OUTAGE_S.end),
        load,
    }
}

#[test]
fn a_budget_keeps_the_load_of_an_outage_near_normal() {
    let [default, budget] = [Client::Default, Client::WithBudget].map(run);
    let late_in_the_outage = |report: &Report| report.load[OUTAGE_S.end - 2];
    assert!(late_in_the_outage(&default) > 2500 && late_in_the_outage(&budget) < 1100);
    assert_eq!(budget.recovery_s, 0);
}
