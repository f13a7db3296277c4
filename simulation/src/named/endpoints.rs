//! Three endpoints, of which the preferred one is dead.

use super::{Bound, Figure};
use crate::{Arrivals, Effect, Fault, World};

const FAILED: Figure = ("calls that fail", |world| world.run().failures().count() as f64);
const WASTED: Figure = ("percent of requests that go to it", |world| {
    let requests = world.run().requests;
    100.0 * requests.iter().filter(|it| it.outcome.is_err()).count() as f64 / requests.len() as f64
});

pub fn bounds() -> Vec<Bound> {
    let cases = [
        ("100 calls a second, and it fails after 50 ms", 100.0, 0.05, 5.0),
        ("100 calls a second, and it fails after 5 s", 100.0, 5.0, 5.0),
        ("one call a second, and it fails after 50 ms", 1.0, 0.05, 5.0),
        // With few calls, those that start before the first slow failure arrives are a large share.
        ("one call a second, and it fails after 5 s", 1.0, 5.0, 7.0),
    ];
    let bounds = cases.map(|(case, per_s, failure_s, most_wasted)| {
        let healthy = World::new(Arrivals::Service { per_s, seconds: 300.0 }).with(|world| {
            world.servers = vec![world.servers[0].clone(); 3];
            world.client.endpoints = true;
        });
        let world = healthy.with_fault(Effect::FailsAfter(failure_s), 1.0, Fault::ALWAYS);
        [Bound::new(case, &world, FAILED, 0.0), Bound::new(case, &world, WASTED, most_wasted)]
    });
    bounds.into_iter().flatten().collect()
}
