//! Seeded random policies, hints and rng outputs, from the ordinary to the absurd.

use crate::support::*;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use retry_core::{Jitter, backoff_delay, fits_deadline};

const CASES: u64 = 3000;

fn seconds(rng: &mut SmallRng) -> f64 {
    let options = [
        1e-9,
        f64::MAX,
        10f64.powf(rng.random_range(-9.0..12.0)),
        rng.random_range(0.01..60.0),
        rng.random_range(0.01..60.0),
    ];
    *options.choose(rng).unwrap()
}

fn duration(rng: &mut SmallRng) -> Duration {
    if rng.random_bool(0.1) { Duration::ZERO } else { saturating(seconds(rng)) }
}

fn saturating(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

fn random(rng: &mut SmallRng) -> f64 {
    *[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1.0, rng.random(), rng.random()]
        .choose(rng)
        .unwrap()
}

struct Case {
    policy: Policy,
    attempts: u32,
    cap_s: f64,
    deadline_s: Option<f64>,
}

fn random_case(rng: &mut SmallRng) -> Case {
    let (a, b, attempts) = (seconds(rng), seconds(rng), rng.random_range(1..80));
    let jitters = [
        Jitter::Full,
        Jitter::Equal,
        Jitter::Decorrelated,
        Jitter::None,
        Jitter::Fraction(rng.random()),
    ];
    let multipliers = [1.0, 1.0 + f64::EPSILON, 2.0, rng.random_range(1.0..10.0), f64::MAX];
    let mut builder = policy().attempts(attempts).base_s(a.min(b)).cap_s(a.max(b));
    builder =
        builder.jitter(*jitters.choose(rng).unwrap()).multiplier(*multipliers.choose(rng).unwrap());
    let deadline_s = rng.random_bool(0.5).then(|| seconds(rng));
    builder = deadline_s.map_or(builder, |deadline_s| builder.deadline_s(deadline_s));
    if rng.random_bool(0.5) {
        builder = builder.max_retry_after_s(seconds(rng));
    }
    Case { policy: builder.build().unwrap(), attempts, cap_s: a.max(b), deadline_s }
}

/// `limit` in seconds, give or take its rounding to a float and to nanoseconds.
fn within(time: Duration, limit: f64) -> bool {
    time <= saturating(limit * (1.0 + 1e-15) + 1e-9)
}

#[test]
fn every_call_keeps_the_rules() {
    let mut sleeps = 0;
    for seed in 0..CASES {
        let rng = RefCell::new(SmallRng::seed_from_u64(seed));
        let Case { policy, attempts, cap_s, deadline_s } = random_case(&mut rng.borrow_mut());
        let (now, hint, slept) = (Cell::new(Duration::ZERO), Cell::new(None), Cell::new(0));
        let retrier = Retrier::new(policy)
            .clock(|| now.get())
            .rng(|| random(&mut rng.borrow_mut()))
            .sleep(|delay| {
                match hint.get() {
                    Some(hint) => assert!(delay >= hint, "seed {seed}: a hint was shortened"),
                    None => {
                        assert!(within(delay, cap_s), "seed {seed}: {delay:?} is above the cap");
                    }
                }
                now.set(now.get().saturating_add(delay));
                assert!(
                    deadline_s.is_none_or(|deadline_s| within(now.get(), deadline_s)),
                    "seed {seed}: past the deadline"
                );
                slept.set(slept.get() + 1);
            });
        let mut calls = 0;
        let result = retrier.retry(|| {
            let rng = &mut rng.borrow_mut();
            calls += 1;
            now.set(now.get().saturating_add(if rng.random_bool(0.1) {
                duration(rng)
            } else {
                Duration::ZERO
            }));
            hint.set(rng.random_bool(0.2).then(|| duration(rng)));
            Err::<(), _>(Busy(hint.get()))
        });
        assert!(calls <= attempts, "seed {seed}");
        assert_eq!(
            (result.unwrap_err().attempts(), slept.get()),
            (calls, calls - 1),
            "seed {seed}"
        );
        sleeps += slept.get();
    }
    assert!(u64::from(sleeps) > 3 * CASES, "the cases stop too early to show much: {sleeps}");
}

#[test]
fn every_policy_prints_and_survives_a_round_trip() {
    for seed in 0..CASES {
        let Case { policy, attempts, .. } = random_case(&mut SmallRng::seed_from_u64(seed));
        assert!(policy.to_string().starts_with(&attempts.to_string()));
        assert_eq!(policy.to_builder().build(), Ok(policy));
        assert_eq!(toml::from_str(&toml::to_string(&policy).unwrap()), Ok(policy));
        assert_eq!(
            serde_norway::from_str(&serde_norway::to_string(&policy).unwrap()).ok(),
            Some(policy)
        );
        assert_eq!(
            serde_json::from_value(serde_json::to_value(policy).unwrap()).ok(),
            Some(policy)
        );
    }
}

#[test]
fn backoff_delay_is_monotonic_and_capped_for_any_n() {
    for seed in 0..CASES {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (base, cap, random) = (duration(rng), duration(rng), random(rng));
        let mut counts = [0, 1, 63, 64, 1024, rng.random(), rng.random_range(0..100), u32::MAX];
        counts.sort_unstable();
        let delays = counts.map(|n| backoff_delay(n, base, cap, || random));
        assert!(delays.is_sorted() && delays[7] <= cap, "seed {seed}: {delays:?}");
    }
}

#[test]
fn fits_deadline_agrees_with_wide_arithmetic() {
    for seed in 0..CASES {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let [start, now, delay, deadline] = [(); 4].map(|()| duration(rng));
        let expected = now.as_nanos().saturating_sub(start.as_nanos()) + delay.as_nanos()
            <= deadline.as_nanos();
        assert_eq!(fits_deadline(start, now, delay, deadline), expected, "seed {seed}");
    }
}
