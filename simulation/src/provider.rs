//! The servers of a world as they run.

use crate::quota::Quota;
use crate::{Effect, Luck, RateLimit, Request, Server, World};
use rand::RngExt;
use rand::rngs::SmallRng;
use retry_core::{Rejected, TimedOut, Transient};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;
use tokio::time::{Instant, sleep};

#[derive(Clone, Copy, Debug, PartialEq, Transient)]
pub enum Failure {
    #[transient]
    Unavailable,
    #[transient(throttled, no_effect, after = hint)]
    Throttled { hint: Option<Duration> },
    #[permanent(no_effect)]
    Declined,
    #[transient(inner)]
    Refused(Rejected),
    #[transient(inner)]
    TimedOut(TimedOut),
    /// The caller stopped waiting.
    #[permanent]
    Dropped,
}

impl From<Rejected> for Failure {
    fn from(rejected: Rejected) -> Self {
        Self::Refused(rejected)
    }
}

impl From<TimedOut> for Failure {
    fn from(timed_out: TimedOut) -> Self {
        Self::TimedOut(timed_out)
    }
}

pub type Outcome = Result<(), Failure>;

/// What one call asks for.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Its place among the calls of the run.
    pub index: usize,
    pub process: usize,
    pub weight: f64,
    pub is_locked: bool,
}

#[derive(Debug)]
pub struct Provider {
    start: Instant,
    servers: Vec<Mutex<Running>>,
    requests: Mutex<Vec<Request>>,
}

impl Provider {
    pub(crate) fn new(world: &World) -> Self {
        let running = |mirror| Mutex::new(Running::new(world, mirror));
        let servers = (0..world.servers.len()).map(running).collect();
        Self { start: Instant::now(), servers, requests: Mutex::default() }
    }

    /// Sends one request to a mirror.
    pub async fn send(&self, mirror: usize, job: Job) -> Outcome {
        let sent_s = self.now_s();
        let (took_s, outcome) = self.servers[mirror].lock().unwrap().answer(sent_s, job);
        let request =
            Request { job, mirror, sent_s, ended_s: sent_s, outcome: Err(Failure::Dropped) };
        let mut entry = Entry::new(self, request);
        sleep(Duration::from_millis((took_s * 1e3).round() as u64)).await;
        entry.outcome = outcome;
        outcome
    }

    pub(crate) fn now_s(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub(crate) fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

/// Completes a request's entry in the log, also if its future is dropped.
struct Entry<'a> {
    provider: &'a Provider,
    index: usize,
    outcome: Outcome,
}

impl<'a> Entry<'a> {
    fn new(provider: &'a Provider, request: Request) -> Self {
        let mut requests = provider.requests.lock().unwrap();
        requests.push(request);
        Self { provider, index: requests.len() - 1, outcome: request.outcome }
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        if let Some(request) = self.provider.requests.lock().unwrap().get_mut(self.index) {
            (request.ended_s, request.outcome) = (self.provider.now_s(), self.outcome);
        }
    }
}

#[derive(Debug)]
struct Running {
    server: Server,
    quota: Quota,
    busy_until_s: f64,
    latency: SmallRng,
    faults: SmallRng,
}

impl Running {
    fn new(world: &World, mirror: usize) -> Self {
        let (server, seed) = (world.servers[mirror].clone(), world.seed ^ ((mirror as u64) << 56));
        let quota = Quota::new(server.rate_limit.clone(), Luck::Windows.of(seed).random());
        let (latency, faults) = (Luck::Latency.of(seed), Luck::Faults.of(seed));
        Self { server, quota, busy_until_s: 0.0, latency, faults }
    }

    /// How long a request takes, and its answer.
    fn answer(&mut self, now: f64, job: Job) -> (f64, Outcome) {
        let mut faults = self.server.faults.iter().filter(|fault| fault.during_s.contains(&now));
        let fault = faults.find(|fault| self.faults.random_bool(fault.share)).cloned();
        let (mut arrives_s, mut latency_s) = (now, self.server.latency_s.clone());
        match fault.map(|fault| (fault.effect, fault.during_s)) {
            Some((Effect::FailsAfter(took_s), _)) => return (took_s, Err(Failure::Unavailable)),
            Some((Effect::FailsAt(at_s), _)) => return (at_s - now, Err(Failure::Unavailable)),
            Some((Effect::Declined, _)) => return (latency_s.start, Err(Failure::Declined)),
            Some((Effect::Stray, _)) => return self.throttle(1.0),
            Some((Effect::Slow(slow_s), _)) => latency_s = slow_s,
            Some((Effect::Held, during_s)) => arrives_s = during_s.end,
            None => {}
        }
        if job.is_locked {
            return self.throttle(1.0);
        }
        if let Some(wait_s) = self.quota.wait_s(now, job.weight) {
            // A real server does not know when a running request will end.
            let is_known = !matches!(self.server.rate_limit, RateLimit::Concurrent(_));
            return self.throttle(if is_known { wait_s } else { 1.0 });
        }
        (self.serve(now, arrives_s, latency_s, job) - now, Ok(()))
    }

    fn throttle(&self, wait_s: f64) -> (f64, Outcome) {
        let hint = self.server.retry_after.then(|| Duration::from_secs_f64(wait_s.ceil()));
        (self.server.round_trip_s, Err(Failure::Throttled { hint }))
    }

    /// Takes a request, and gives the time of its answer.
    fn serve(&mut self, now: f64, mut begins_s: f64, latency_s: Range<f64>, job: Job) -> f64 {
        if let Some(per_s) = self.server.capacity_per_s {
            self.busy_until_s = self.busy_until_s.max(begins_s) + 1.0 / per_s;
            begins_s = self.busy_until_s;
        }
        let spread_s = (latency_s.end - latency_s.start) * self.latency.random::<f64>();
        // tokio's timer counts whole milliseconds, and a slot must be free when its answer arrives.
        let answered_s = ((begins_s + latency_s.start + spread_s) * 1e3).round() / 1e3;
        self.quota.take(now, job.weight, answered_s);
        answered_s
    }
}

impl World {
    /// The seconds that a batch takes if it meets no fault, and its workers know the first server's limit and
    /// send each request as soon as that allows. It is `None` for other loads.
    pub fn least_s(&self) -> Option<f64> {
        let (workers, calls) = self.load.arrivals.batch()?;
        let (mut server, mut now) = (Running::new(self, 0), 0.0);
        let mut busy = Quota::new(RateLimit::Concurrent(workers), 0.0);
        let answers = self.jobs().take(calls).map(|job| {
            while let Some(wait_s) =
                busy.wait_s(now, 1.0).or_else(|| server.quota.wait_s(now, job.weight))
            {
                now += wait_s;
            }
            let answered_s = server.serve(now, now, server.server.latency_s.clone(), job);
            busy.take(now, 1.0, answered_s);
            answered_s
        });
        answers.reduce(f64::max)
    }
}
