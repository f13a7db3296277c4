//! No limit does harm in a random world, and the named worlds keep their bounds.

use retry_simulation::harm::{Harm, Limit, check, compare};
use retry_simulation::in_parallel;
use retry_simulation::named::rate_limits::{self, Figures};
use retry_simulation::named::{Bound, breaker, endpoints, hedge, overload};
use retry_simulation::{Arrivals, Effect, Failure, Fault, Place, RateLimit, Run, World};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// A release build has the time for more seeds.
fn seeds(in_release: u64) -> u64 {
    if cfg!(debug_assertions) { 1 } else { in_release }
}

#[track_caller]
fn assert_none(complaints: impl IntoIterator<Item = Option<String>>) {
    let complaints: Vec<_> = complaints.into_iter().flatten().collect();
    assert!(complaints.is_empty(), "{} failed:\n{}", complaints.len(), complaints.join("\n"));
}

#[track_caller]
fn assert_bounds(bounds: &[Bound], seeds: u64) {
    assert_none(bounds.iter().map(
        |bound @ Bound { case, figure: (figure, _), at_most, .. }| {
            let worst = bound.worst(seeds);
            (worst > *at_most).then(|| format!("{case}: {figure} is {worst}, above {at_most}"))
        },
    ));
}

#[test]
fn no_limit_makes_a_random_world_worse() {
    assert_none(in_parallel(0..300, |seed| {
        let world = World::random(seed);
        let (limit, harm) = check(&world, &Limit::ALL).pop()?;
        let replay = format!("cargo run -p retry-simulation -- {seed}");
        Some(format!("{limit:?}: {harm}. Replay it with `{replay}`.\n{world:?}\n"))
    }));
}

#[test]
fn a_pacer_keeps_its_bounds_where_it_could_do_harm() {
    assert_none(in_parallel(rate_limits::bounded().into_iter(), |(name, world, bounds)| {
        let figures = Figures::worst(&world, seeds(3), World::run);
        (!figures.are_within(bounds)).then(|| format!("{name}: {figures:?}, above {bounds:?}"))
    }));
}

#[test]
fn a_breaker_spares_a_provider_that_is_down_and_no_other() {
    assert_bounds(&breaker::bounds(), seeds(20));
}

#[test]
fn a_hedge_cuts_the_tail_and_adds_little_load() {
    assert_bounds(&hedge::bounds(), seeds(10));
}

#[test]
fn a_dead_endpoint_fails_no_call_and_gets_few_requests() {
    assert_bounds(&endpoints::bounds(), seeds(10));
}

#[test]
fn retries_alone_never_recover_from_overload() {
    let run = overload::plain().run();
    let last_success_s = run.successes().map(|call| call.ended_s).fold(0.0, f64::max);
    assert!((19.0..31.0).contains(&last_success_s), "{last_success_s}");
}

#[test]
fn a_budget_recovers_from_overload_in_about_two_minutes() {
    let seconds = overload::recovery_s(&overload::with_budget().run()).unwrap();
    assert!((90.0..165.0).contains(&seconds), "{seconds}");
}

#[test]
fn a_seed_replays_exactly() {
    for world in (0..10).map(World::random) {
        let [first, second] = [(); 2].map(|()| format!("{:?}", world.run().requests));
        assert!(first == second, "{world:?}");
    }
}

/// Runs a bad limit, which refuses half of the calls in the first seconds.
fn refusing(world: &World, seconds: u64) -> Run {
    world.run_with(|provider| {
        let end = Instant::now() + Duration::from_secs(seconds);
        async move |job| {
            let refuses = Instant::now() < end && job.index % 2 == 0;
            if refuses { Err(Failure::Unavailable) } else { provider.send(0, job).await }
        }
    })
}

#[test]
fn the_check_excuses_a_breaker_only_during_an_outage_and_just_after() {
    let healthy = World::new(Arrivals::Service { per_s: 50.0, seconds: 30.0 });
    let harm = |share, seconds, breaker| {
        let plain = healthy.with_fault(Effect::FailsAfter(0.05), share, 0.0..10.0);
        let world = plain.with(|world| world.client.breaker = breaker);
        compare(&world, &refusing(&world, seconds), &refusing(&plain, 0))
    };
    let breaker = Some(Place::Outer);
    assert_eq!(harm(0.8, 12, breaker), None);
    for harm in [harm(0.8, 16, breaker), harm(0.3, 12, breaker), harm(0.8, 16, None)] {
        assert!(matches!(harm, Some(Harm::MoreFailures { .. })), "{harm:?}");
    }
}

#[test]
fn the_check_excuses_a_slow_batch_only_if_the_rate_limit_is_real() {
    let harm = |rate_limit| {
        let plain = World::new(Arrivals::Batch { workers: 1, calls: 100 });
        let plain = plain.with(|world| world.servers[0].rate_limit = rate_limit);
        let world = plain.with(|world| world.client.pacer = Some(Place::Outer));
        let slow = world.run_with(|provider| {
            async move |job| {
                sleep(Duration::from_secs(2)).await;
                provider.send(0, job).await
            }
        });
        compare(&world, &slow, &plain.run())
    };
    assert_eq!(harm(RateLimit::Bucket { per_s: 1.0, burst: 1.0 }), None);
    assert!(matches!(harm(RateLimit::None), Some(Harm::LongerBatch { .. })));
}

/// Retries that go to a mirror which declines everything are lost, so these endpoints are a mistake.
#[test]
fn the_check_names_the_limit_that_does_harm() {
    let healthy = World::new(Arrivals::Service { per_s: 50.0, seconds: 10.0 });
    let world = healthy.with_fault(Effect::Declined, 1.0, Fault::ALWAYS).with(|world| {
        let flaky = healthy.with_fault(Effect::FailsAfter(0.05), 0.2, Fault::ALWAYS);
        world.servers.insert(0, flaky.servers[0].clone());
        (world.client.endpoints, world.client.breaker) = (true, Some(Place::Outer));
    });
    let harms = check(&world, &Limit::ALL);
    assert!(matches!(harms[..], [(Limit::Endpoints, Harm::MoreFailures { .. })]), "{harms:?}");
}
