//! The library, set up as a world's [`Client`] says.

use crate::{Client, Failure, Job, Luck, Nesting, Outcome, Place, Provider, Run, World};
use rand::RngExt;
use rand::rngs::SmallRng;
use retry_core::{Breaker, Budget, Endpoints, Hedge, Pacer, Policy, Retrier, RetryError};
use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

thread_local! {
    /// The library's `rng`. A run stays on one thread.
    static RNG: RefCell<SmallRng> = RefCell::new(Luck::Library.of(0));
}

impl World {
    /// Runs the world with its own client.
    pub fn run(&self) -> Run {
        RNG.set(Luck::Library.of(self.seed));
        self.run_with(|provider| {
            let process = Process::new(self.client, self.servers.len(), provider);
            async move |job| process.call(job).await
        })
    }
}

struct Process {
    client: Client,
    provider: Arc<Provider>,
    outer: Retrier<Failure>,
    /// One for each mirror.
    inner: Vec<Retrier<Failure>>,
    endpoints: Endpoints<usize>,
}

impl Process {
    fn new(client: Client, mirrors: usize, provider: Arc<Provider>) -> Self {
        let limits: Vec<_> = (0..mirrors).map(|_| Limits::new()).collect();
        let outer = limits[0].retrier(client, Place::Outer);
        let outer = outer.timeout(client.timeout_s.map(Duration::from_secs_f64)).shared();
        let inner = limits.iter().map(|limits| limits.retrier(client, Place::Inner)).collect();
        Self { client, provider, outer, inner, endpoints: Endpoints::new(0..mirrors) }
    }

    async fn call(&self, job: Job) -> Outcome {
        retry(&self.outer, || async {
            if self.client.endpoints {
                self.endpoints.try_each_async(|&mirror| self.ask(mirror, job)).await
            } else {
                self.ask(0, job).await
            }
        })
        .await
    }

    async fn ask(&self, mirror: usize, job: Job) -> Outcome {
        let send = || self.send(mirror, job);
        match self.client.nesting {
            Nesting::Flat => send().await,
            Nesting::Nested => Box::pin(retry(&self.inner[mirror], send)).await,
            Nesting::CachedLookup => {
                Box::pin(retry(&self.inner[mirror], || async { Ok(()) })).await?;
                send().await
            }
        }
    }

    async fn send(&self, mirror: usize, job: Job) -> Outcome {
        self.provider.send(mirror, job).await.map_err(|failure| match failure {
            Failure::Throttled { hint: None } if self.client.assumes_hint => {
                Failure::Throttled { hint: Some(Duration::from_secs(1)) }
            }
            failure => failure,
        })
    }
}

async fn retry<F: Future<Output = Outcome>>(
    retrier: &Retrier<Failure>,
    body: impl FnMut() -> F,
) -> Outcome {
    let retrier = retrier.clone().rng(|| RNG.with_borrow_mut(RngExt::random));
    retrier.retry_async(body).await.map_err(RetryError::into_inner)
}

struct Limits {
    pacer: Arc<Pacer>,
    breaker: Arc<Breaker>,
    hedge: Arc<Hedge>,
}

impl Limits {
    fn new() -> Self {
        Self { pacer: Arc::default(), breaker: Arc::default(), hedge: Arc::new(Hedge::new(0.05)) }
    }

    /// A retrier with the limits that the client has in this place.
    fn retrier(&self, client: Client, here: Place) -> Retrier<Failure> {
        let is_here = |place| place == Some(here) || place == Some(Place::Both);
        let policy = Policy::builder().attempts(client.attempts).build().unwrap();
        let mut retrier = Retrier::new(policy).read_only().shared();
        if is_here(client.pacer) {
            retrier = retrier.pacer(Arc::clone(&self.pacer)).shared();
        }
        if is_here(client.breaker) {
            retrier = retrier.breaker(Arc::clone(&self.breaker)).shared();
        }
        if is_here(client.hedge) {
            retrier = retrier.hedge(Arc::clone(&self.hedge)).shared();
        }
        if client.budget && here == Place::Outer {
            retrier = retrier.budget(Arc::new(Budget::new(10, 0.1))).shared();
        }
        retrier
    }
}
