//! backon's default: three retries, from 1 s with no jitter.

use backon::{ExponentialBuilder, Retryable};
use retry_core::Transient;
use retry_simulation::{Failure, Run, World};
use std::time::Duration;
use tokio::time::timeout;

/// It is given the world's timeout and the server's hints.
pub fn default(world: &World) -> Run {
    let limit = world.client.timeout_s.map_or(Duration::MAX, Duration::from_secs_f64);
    world.run_with(|provider| {
        async move |job| {
            let send = || timeout(limit, provider.send(0, job));
            let attempt = || async { send().await.unwrap_or(Err(Failure::Unavailable)) };
            let call = attempt.retry(ExponentialBuilder::default());
            call.adjust(|failure, delay| delay.map(|it| failure.verdict().hint().unwrap_or(it)))
                .await
        }
    })
}
