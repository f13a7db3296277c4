//! throttle-net with three attempts, both finding the limit and told it.

use retry_core::Transient;
use retry_simulation::named::rate_limits::Figures;
use retry_simulation::{Failure, Job, Outcome, Patience, RateLimit, Run, World};
use std::time::Duration;
use throttle_net::{
    AdaptiveLimiter, AdaptiveStrategy, Aimd, Backoff, Bulkhead, Retry, RetryAction, Vegas,
};
use throttle_net::{SlidingWindowLog, Throttle, ThrottleError, TokioClock};
use tokio::time::{Instant, sleep};

/// What a 429's hint holds up.
#[derive(Clone, Copy)]
enum Waits {
    /// Only the call's retry.
    Call,
    /// Also the call's slot, so that a limit on concurrency can slow the rate.
    Slot,
    /// Every call, through `pause_for`.
    All,
}

/// The best run of nine set-ups of `AdaptiveLimiter`, since no one of them is the best in most worlds.
pub fn adaptive(world: &World) -> Run {
    let runs = [Waits::Call, Waits::Slot, Waits::All].into_iter().flat_map(|waits| {
        [
            adapt(world, waits, Aimd::default),
            adapt(world, waits, || Aimd::new(1, 0.9)),
            adapt(world, waits, Vegas::default),
        ]
    });
    let loss = |run: &Run| {
        let figures = Figures::of(world, run);
        ((figures.percent_failed * 10.0).round(), figures.lost_time)
    };
    runs.min_by(|one, other| loss(one).partial_cmp(&loss(other)).unwrap()).unwrap()
}

fn adapt<S: AdaptiveStrategy + 'static>(world: &World, waits: Waits, strategy: fn() -> S) -> Run {
    let patience = patience(world);
    crate::run_peer(world, |provider| {
        let limiter = AdaptiveLimiter::builder().build(strategy()).with_clock(TokioClock);
        let gate = Throttle::per_second(1_000_000).with_clock(TokioClock);
        async move |job| {
            let end = Instant::now() + patience;
            retry(|| async {
                let permit =
                    limiter.acquire_timeout(end - Instant::now()).await.map_err(refused)?;
                gate.acquire_timeout(end - Instant::now()).await.map_err(refused)?;
                let Err(mut failure) = provider.send(0, job).await else {
                    permit.success();
                    return Ok(());
                };
                match waits {
                    Waits::Call => {}
                    Waits::Slot => {
                        sleep(hint(failure)).await;
                        failure = Failure::Throttled { hint: Some(Duration::ZERO) };
                    }
                    Waits::All => gate.pause_for(hint(failure)),
                }
                permit.failure();
                Err(failure)
            })
            .await
        }
    })
}

/// Each process gets an equal share of the real limit, and knows each call's weight.
pub fn told(world: &World) -> Run {
    let patience = patience(world);
    crate::run_peer(world, |provider| {
        let limiter = Told::new(world);
        async move |job: Job| {
            let (end, cost) = (Instant::now() + patience, whole(job.weight * UNITS));
            retry(|| async {
                let left = end - Instant::now();
                let _permit = match &limiter {
                    Told::Nothing => Ok(None),
                    Told::Bucket(it) => {
                        it.acquire_with_cost_timeout(cost, left).await.map(|()| None)
                    }
                    Told::Window(it) => it.acquire_with_cost_timeout(1, left).await.map(|()| None),
                    Told::AtOnce(it) => it.acquire_timeout(left).await.map(Some),
                }
                .map_err(refused)?;
                provider.send(0, job).await
            })
            .await
        }
    })
}

/// A `Throttle` counts in whole numbers, so a weight of one is this many.
const UNITS: f64 = 100.0;

enum Told {
    Nothing,
    Bucket(Throttle<TokioClock>),
    Window(SlidingWindowLog<TokioClock>),
    AtOnce(Bulkhead),
}

impl Told {
    fn new(world: &World) -> Self {
        let share = |amount: f64| whole(amount / world.load.processes as f64);
        match world.servers[0].rate_limit {
            RateLimit::None | RateLimit::Closed(_) => Self::Nothing,
            RateLimit::Bucket { per_s, burst } => {
                let throttle = Throttle::builder().per_second(share(per_s * UNITS));
                Self::Bucket(throttle.burst(share(burst * UNITS)).clock(TokioClock).build())
            }
            RateLimit::FixedWindow { count, window_s }
            | RateLimit::SlidingWindow { count, window_s } => {
                let log = SlidingWindowLog::new(share(count), Duration::from_secs_f64(window_s));
                Self::Window(log.with_clock(TokioClock))
            }
            RateLimit::Concurrent(most) => Self::AtOnce(Bulkhead::new(share(most as f64))),
        }
    }
}

async fn retry<F: Future<Output = Outcome>>(attempt: impl FnMut() -> F) -> Outcome {
    let classify = |&failure: &Failure| match failure {
        Failure::Throttled { .. } => RetryAction::RetryAfter(hint(failure)),
        _ => RetryAction::GiveUp,
    };
    Retry::new(Backoff::default()).max_attempts(3).run(attempt, classify).await
}

/// With no hint it waits a second, as we do.
fn hint(failure: Failure) -> Duration {
    failure.verdict().hint().unwrap_or(Duration::from_secs(1))
}

/// How long a call may wait for its turns.
fn patience(world: &World) -> Duration {
    match world.load.patience {
        Patience::Deadline(seconds) => Duration::from_secs_f64(seconds),
        Patience::Endless | Patience::Drops(_) => Duration::from_hours(24),
    }
}

fn refused(_: ThrottleError) -> Failure {
    Failure::Unavailable
}

#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
fn whole(number: f64) -> u32 {
    number.ceil() as u32
}
