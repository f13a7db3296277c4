//! A breaker, and a provider that is down, flaky or slow.

use super::{Bound, Figure, overload};
use crate::{Arrivals, Call, Effect, Fault, Place, World};
use std::ops::Range;

const OUTAGE_S: Range<f64> = 10.0..70.0;
const SECONDS: f64 = 130.0;

const SENT: Figure = ("requests per 100 calls during it", |world| {
    let run = world.run();
    let is_during = |call: &&Call| OUTAGE_S.contains(&call.started_s);
    let requests = run.requests.iter().filter(|it| is_during(&&run.calls[it.job.index]));
    100.0 * requests.count() as f64 / run.calls.iter().filter(is_during).count() as f64
});
const LAST_REFUSAL: Figure = ("seconds from its end to the last refusal", |world| {
    refusals_s(world).fold(OUTAGE_S.end, f64::max) - OUTAGE_S.end
});
const REFUSED_AFTER: Figure = ("calls refused after its end", |world| {
    refusals_s(world).filter(|&at_s| at_s >= OUTAGE_S.end).count() as f64
});
const REFUSED: Figure = ("calls refused", |world| refusals_s(world).count() as f64);
const LOST: Figure = ("successes lost, per 100 with no breaker", |world| {
    let without = world.with(|world| world.client.breaker = None);
    100.0
        * (1.0 - world.run().successes().count() as f64 / without.run().successes().count() as f64)
});
const RECOVERY: Figure =
    ("seconds to recover", |world| overload::recovery_s(&world.run()).unwrap_or(f64::INFINITY));

fn refusals_s(world: &World) -> impl Iterator<Item = f64> {
    world.run().calls.into_iter().filter(Call::is_refused).map(|call| call.started_s)
}

#[rustfmt::skip]
pub fn bounds() -> Vec<Bound> {
    let busy = World::new(Arrivals::Service { per_s: 100.0, seconds: SECONDS }).with(|world| {
        world.servers[0].latency_s = 0.05..0.05;
        world.client.breaker = Some(Place::Outer);
    });
    let outage = busy.with_fault(Effect::FailsAfter(0.05), 1.0, OUTAGE_S);
    let hanging = busy.with_fault(Effect::HANG, 1.0, OUTAGE_S).with(|it| it.client.timeout_s = Some(1.0));
    let late = busy.with_fault(Effect::FailsAfter(20.0), 1.0, 10.0..20.0);
    let held = busy.with_fault(Effect::FailsAt(OUTAGE_S.end + 10.0), 1.0, OUTAGE_S);
    let quiet = outage.with(|it| it.load.arrivals = Arrivals::Service { per_s: 1.0, seconds: SECONDS });
    let bursts = |size, every_s| outage.with(|it| it.load.arrivals = Arrivals::Bursts { size, every_s, seconds: SECONDS });
    let flaky = busy.with_fault(Effect::FailsAfter(0.05), 0.3, Fault::ALWAYS);
    let declining = busy.with_fault(Effect::Declined, 1.0, Fault::ALWAYS);
    vec![
        Bound::new("overload", &overload::with_breaker(), RECOVERY, 10.0),
        Bound::new("an outage", &outage, SENT, 5.0),
        Bound::new("an outage", &outage, LAST_REFUSAL, 3.0),
        Bound::new("an outage in which requests hang, with a 1 s timeout", &hanging, SENT, 5.0),
        Bound::new("an outage in which requests hang, with a 1 s timeout", &hanging, LAST_REFUSAL, 3.0),
        Bound::new("an outage of 10 s whose failures each arrive 20 s late", &late, LOST, 1.0),
        Bound::new("an outage whose failures all arrive 10 s after its end", &held, LAST_REFUSAL, 13.0),
        Bound::new("an outage, at one call a second", &quiet, REFUSED_AFTER, 10.0),
        Bound::new("an outage, at one call every 10 s", &bursts(1, 10.0), REFUSED_AFTER, 0.0),
        Bound::new("an outage, with 100 calls at once every 10 s", &bursts(100, 10.0), SENT, 105.0),
        Bound::new("an outage, with 100 calls at once every 10 s", &bursts(100, 10.0), REFUSED_AFTER, 0.0),
        Bound::new("an outage, with 100 calls at once every 40 s", &bursts(100, 40.0), REFUSED_AFTER, 0.0),
        Bound::new("30% of requests fail", &flaky, LOST, 1.0),
        Bound::new("30% of requests fail, and none is retried", &flaky.with(|it| it.client.attempts = 1), LOST, 1.0),
        Bound::new("every card is declined", &declining, REFUSED, 0.0),
    ]
}
