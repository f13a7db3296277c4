//! A hedge, and a provider that is sometimes or always slow.

use super::{Bound, Figure};
use crate::{Arrivals, Effect, Fault, Place, Run, World};

const SECONDS: f64 = 250.0;

/// In the first 1% of requests are slow, in the second all are, and the third turns slow halfway.
pub fn worlds() -> [World; 3] {
    let fast = World::new(Arrivals::Service { per_s: 200.0, seconds: SECONDS }).with(|world| {
        world.servers[0].latency_s = 0.01..0.03;
        world.client.hedge = Some(Place::Outer);
    });
    [f64::INFINITY, 0.0, SECONDS / 2.0].map(|slow_from_s| {
        let slow = fast.with_fault(Effect::Slow(1.0..3.0), 1.0, slow_from_s..f64::INFINITY);
        slow.with_fault(Effect::Slow(1.0..1.0), 0.01, Fault::ALWAYS)
    })
}

pub fn percent_more_requests(run: &Run) -> f64 {
    run.per_100_calls(run.requests.len()) - 100.0
}

pub fn bounds() -> Vec<Bound> {
    let more: Figure = ("percent more requests", |world| percent_more_requests(&world.run()));
    let tail: Figure = ("p99.9 in ms", |world| world.run().quantile_ms(0.999));
    let [slow_tail, all_slow, turns_slow] = worlds();
    vec![
        Bound::new("1% slow", &slow_tail, tail, 99.0),
        Bound::new("1% slow", &slow_tail, more, 5.0),
        Bound::new("all slow", &all_slow, more, 5.0),
        Bound::new("turns slow", &turns_slow, more, 5.0),
    ]
}
