//! A short outage at a provider that is nearly full, which retries can turn into a lasting one.

use crate::{Arrivals, Effect, Place, Run, World};
use std::ops::Range;

pub const OUTAGE_S: Range<f64> = 20.0..30.0;
pub const SECONDS: f64 = 200.0;

pub fn plain() -> World {
    let world = World::new(Arrivals::Service { per_s: 280.0, seconds: SECONDS });
    world.with_fault(Effect::Held, 1.0, OUTAGE_S).with(|world| {
        world.servers[0].capacity_per_s = Some(300.0);
        world.servers[0].latency_s = 0.0..0.0;
        world.client.timeout_s = Some(1.0);
    })
}

pub fn with_budget() -> World {
    plain().with(|world| world.client.budget = true)
}

pub fn with_breaker() -> World {
    plain().with(|world| world.client.breaker = Some(Place::Outer))
}

/// The seconds from the end of the outage to the start of the last call that fails. It is `None` if calls
/// still fail in the last second.
pub fn recovery_s(run: &Run) -> Option<f64> {
    let last_s = run.failures().map(|call| call.started_s).fold(OUTAGE_S.end, f64::max);
    (last_s < SECONDS - 1.0).then_some(last_s - OUTAGE_S.end)
}
