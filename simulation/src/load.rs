//! Makes the calls of a world.

use crate::{Arrivals, Call, Failure, Job, Luck, Outcome, Patience, Provider, Run, World};
use futures::future::join_all;
use rand::RngExt;
use std::cell::RefCell;
use std::iter::{repeat_n, successors};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep_until, timeout};

impl World {
    /// Runs the world with any client. `connect` makes one for each process.
    pub fn run_with<C>(&self, connect: impl Fn(Arc<Provider>) -> C) -> Run
    where
        C: AsyncFn(Job) -> Outcome + 'static,
    {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        LocalSet::new().block_on(&runtime, async {
            let provider = Arc::new(Provider::new(self));
            let clients = (0..self.load.processes).map(|_| connect(provider.clone())).collect();
            let (patience, calls) = (self.load.patience, RefCell::default());
            let callers = Rc::new(Callers { provider, clients, patience, calls });
            // A call that is never woken would otherwise stall the run for good.
            let ended = timeout(Duration::from_hours(1000), self.make_calls(&callers)).await;
            assert!(ended.is_ok(), "a call never ends in {self:?}");
            let mut calls = callers.calls.take();
            calls.sort_by_key(|call| call.job.index);
            Run { calls, requests: callers.provider.take_requests() }
        })
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = Job> + use<> {
        let (load, mut rng) = (self.load.clone(), Luck::Jobs.of(self.seed));
        (0..usize::MAX).map(move |index| Job {
            index,
            process: rng.random_range(0..load.processes),
            weight: load.heaviest.powf(rng.random()),
            is_locked: rng.random_bool(load.locked),
        })
    }

    async fn make_calls<C: AsyncFn(Job) -> Outcome + 'static>(&self, callers: &Rc<Callers<C>>) {
        let (start, mut tasks) = (Instant::now(), Vec::new());
        let mut starts_s = Vec::new();
        match self.load.arrivals {
            Arrivals::Batch { workers, calls } => {
                let list = Rc::new(RefCell::new(self.jobs().take(calls)));
                for process in (0..self.load.processes).cycle().take(workers) {
                    let (callers, list) = (Rc::clone(callers), Rc::clone(&list));
                    tasks.push(spawn_local(async move {
                        for job in std::iter::from_fn(|| list.borrow_mut().next()) {
                            callers.call(Job { process, ..job }).await;
                        }
                    }));
                }
            }
            Arrivals::Joined { size, calls } => {
                for jobs in self.jobs().take(calls).collect::<Vec<_>>().chunks(size) {
                    join_all(jobs.iter().map(|&job| callers.call(job))).await;
                }
            }
            Arrivals::Service { per_s, seconds } => {
                let mut rng = Luck::Arrivals.of(self.seed);
                let next = |at: &f64| Some(at - (1.0 - rng.random::<f64>()).ln() / per_s);
                starts_s.extend(successors(Some(0.0), next).take_while(|&at| at < seconds));
            }
            Arrivals::Bursts { size, every_s, seconds } => {
                let bursts = successors(Some(5.0), |at| Some(at + every_s));
                let bursts = bursts.take_while(|&at| at < seconds);
                starts_s.extend(bursts.flat_map(|at| repeat_n(at, size)));
            }
        }
        for (at_s, job) in starts_s.into_iter().zip(self.jobs()) {
            sleep_until(start + Duration::from_secs_f64(at_s)).await;
            let callers = Rc::clone(callers);
            tasks.push(spawn_local(async move { callers.call(job).await }));
        }
        for task in tasks {
            task.await.unwrap_or_else(|panic| panic!("{panic} in {self:?}"));
        }
    }
}

struct Callers<C> {
    provider: Arc<Provider>,
    clients: Vec<C>,
    patience: Patience,
    calls: RefCell<Vec<Call>>,
}

impl<C: AsyncFn(Job) -> Outcome> Callers<C> {
    async fn call(&self, job: Job) {
        let (started_s, call) = (self.provider.now_s(), Box::pin(self.clients[job.process](job)));
        let outcome = match self.patience {
            Patience::Endless => call.await,
            Patience::Deadline(seconds) => {
                retry_core::within_async(Duration::from_secs_f64(seconds), call).await
            }
            Patience::Drops(seconds) => {
                let answer = timeout(Duration::from_secs_f64(seconds), call).await;
                answer.unwrap_or(Err(Failure::Dropped))
            }
        };
        let ended_s = self.provider.now_s();
        self.calls.borrow_mut().push(Call { job, started_s, ended_s, outcome });
    }
}
