//! The hedges of seatbelt and tower-resilience.

use retry_simulation::{Failure, Job, Outcome, Provider, Run, World};
use seatbelt::hedging::Hedging;
use seatbelt::{RecoveryInfo, ResilienceContext};
use std::sync::Arc;
use std::time::Duration;
use tick::ClockControl;
use tower::util::BoxCloneSyncService;
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_resilience::hedge::HedgeLayer;

type Bare = BoxCloneSyncService<Job, (), Failure>;

pub fn seatbelt(world: &World) -> Run {
    run(world, |bare| {
        let layer = Hedging::layer("hedge", &paused_context()).clone_input();
        layer.recovery_with(|_: &Outcome, _| RecoveryInfo::never()).layer(bare)
    })
}

pub fn resilience_default(world: &World) -> Run {
    run(world, |bare| HedgeLayer::builder().build().layer(bare))
}

pub fn resilience_standard(world: &World) -> Run {
    run(world, |bare| HedgeLayer::standard().layer(bare))
}

fn run<S: Service<Job, Response = ()> + Clone + 'static>(
    world: &World,
    layer: impl Fn(Bare) -> S,
) -> Run {
    world.run_with(|provider: Arc<Provider>| {
        let service = layer(Bare::new(service_fn(move |job| {
            let provider = Arc::clone(&provider);
            async move { provider.send(0, job).await }
        })));
        async move |job| service.clone().oneshot(job).await.map_err(|_| Failure::Unavailable)
    })
}

/// A context whose clock is moved by a task, in step with tokio's. seatbelt's own reads the real time.
fn paused_context() -> ResilienceContext<Job, Outcome> {
    const STEP: Duration = Duration::from_millis(1);
    let control = ClockControl::new();
    let context = ResilienceContext::new(control.to_clock());
    tokio::spawn(async move {
        let mut steps = tokio::time::interval_at(tokio::time::Instant::now() + STEP, STEP);
        loop {
            steps.tick().await;
            control.advance(STEP);
        }
    });
    context
}
