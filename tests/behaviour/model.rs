//! Seeded random calls through all five front ends, against one small model of the rules.

use crate::support::*;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use retry_core::Budget;
use retry_core::test_util::skip_waits;
use retry_core::tower::RetryPolicy;
use tower::{ServiceBuilder, ServiceExt};

const CASES: u64 = 2000;

#[derive(Debug)]
struct Case {
    attempts: u32,
    deadline_s: Option<f64>,
    idempotent: bool,
    budget: u32,
    random: f64,
    latency_s: f64,
    faults: Vec<Fault>,
}

/// What a caller can observe. The tower layer gives no `stop`.
#[derive(Debug, PartialEq)]
struct Observed {
    result: Result<u32, Fault>,
    waits: Vec<Duration>,
    budget_left: u32,
    stop: Option<(Reason, bool)>,
}

impl Case {
    fn random(rng: &mut SmallRng) -> Self {
        let faults = [
            Timeout,
            Refused,
            Refused,
            Busy(None),
            busy_for(5.0),
            busy_for(70.0),
            Declined,
            Api(400, ""),
        ];
        let weights = |fault: &Fault| if fault.verdict().is_retry() { 4 } else { 1 };
        Self {
            attempts: rng.random_range(1..7),
            deadline_s: rng.random_bool(0.5).then(|| f64::from(rng.random_range(1..100)) / 4.0),
            idempotent: rng.random_bool(0.7),
            budget: rng.random_range(1..7),
            random: *[0.0, 0.5, 1.0].choose(rng).unwrap(),
            latency_s: *[0.0, 0.25, 1.0].choose(rng).unwrap(),
            faults: (0..rng.random_range(0..7))
                .map(|_| *faults.choose_weighted(rng, weights).unwrap())
                .collect(),
        }
    }

    fn policy(&self) -> Policy {
        let policy = policy().attempts(self.attempts).base_s(1.0);
        self.deadline_s.map_or(policy, |deadline_s| policy.deadline_s(deadline_s)).build().unwrap()
    }

    /// The rules as the reference states them. A success earns one retry back.
    fn model(&self) -> Observed {
        let (mut now, mut waits, mut budget_left, mut in_doubt) = (0.0, vec![], self.budget, false);
        for (&fault, attempt) in self.faults.iter().zip(1..) {
            now += self.latency_s;
            let is_certain = matches!(fault, Refused | Busy(_) | Declined);
            in_doubt |= !is_certain;
            let hint = fault.verdict().hint().unwrap_or_default().as_secs_f64();
            let backoff = self.random * f64::from(1 << (attempt - 1)).min(5.0);
            let room = self.deadline_s.map_or(f64::INFINITY, |deadline_s| deadline_s - now);
            let stops = [
                (matches!(fault, Declined | Api(..)), Reason::NotRetryable),
                (!self.idempotent && !is_certain, Reason::NotIdempotent),
                (attempt == self.attempts, Reason::AttemptsExhausted),
                (hint > self.deadline_s.unwrap_or(60.0), Reason::RetryAfterTooLong),
                (backoff.max(hint) > room, Reason::DeadlineExceeded),
                (budget_left == 0, Reason::BudgetExhausted),
            ];
            if let Some(&(_, reason)) = stops.iter().find(|(applies, _)| *applies) {
                return Observed {
                    result: Err(fault),
                    waits,
                    budget_left,
                    stop: Some((reason, in_doubt)),
                };
            }
            let wait = backoff.max(hint + self.random * (hint / 10.0).min(room - hint));
            waits.push(secs(wait));
            now += wait;
            budget_left -= 1;
        }
        let calls = u32::try_from(waits.len()).unwrap() + 1;
        Observed {
            result: Ok(calls),
            waits,
            budget_left: self.budget.min(budget_left + 1),
            stop: None,
        }
    }

    async fn run(&self, front_end: &str) -> Observed {
        let waits = skip_waits().with_rng(self.random);
        let (w, budget) = (
            &World::failing(&self.faults).with_latency(self.latency_s),
            Arc::new(Budget::new(self.budget, 1.0)),
        );
        let retrier = Retrier::new(self.policy())
            .idempotent(self.idempotent)
            .budget(Arc::clone(&budget))
            .shared();
        let call_async = || async {
            tokio::time::advance(secs(self.latency_s)).await;
            w.call()
        };
        let reported = |result: Result<u32, RetryError<Fault>>| {
            let stop = result.as_ref().err().map(|error| (error.reason(), error.in_doubt()));
            (result.map_err(RetryError::into_inner), stop)
        };
        let (result, stop) = match front_end {
            "attribute" => reported(annotated(self, &budget, w)),
            "async attribute" => reported(annotated_async(self, &budget, &call_async).await),
            "closure" => reported(retrier.clock(|| w.now.get()).retry(|| w.call())),
            "async closure" => reported(retrier.retry_async(call_async).await),
            _ => {
                let layer = RetryPolicy::new(retrier, |()| Some(()), |()| true).into_layer();
                (
                    ServiceBuilder::new()
                        .layer(layer)
                        .service_fn(|()| call_async())
                        .oneshot(())
                        .await,
                    None,
                )
            }
        };
        Observed { result, waits: waits.delays(), budget_left: budget.available(), stop }
    }
}

#[retrying(policy = case.policy(), idempotent = case.idempotent, budget = budget, clock = || w.now.get())]
fn annotated(case: &Case, budget: &Budget, w: &World) -> Result<u32, RetryError<Fault>> {
    w.call()
}

#[retrying(policy = case.policy(), idempotent = case.idempotent, budget = budget)]
async fn annotated_async<F: Future<Output = Result<u32, Fault>>>(
    case: &Case,
    budget: &Budget,
    call: &impl Fn() -> F,
) -> Result<u32, RetryError<Fault>> {
    call().await
}

#[tokio::test(start_paused = true)]
async fn every_front_end_does_what_the_model_does() {
    let mut reasons = std::collections::HashSet::new();
    for seed in 0..CASES {
        let case = Case::random(&mut SmallRng::seed_from_u64(seed));
        for front_end in ["attribute", "async attribute", "closure", "async closure", "tower"] {
            let mut expected = case.model();
            reasons.extend(expected.stop.map(|(reason, _)| reason));
            expected.stop.take_if(|_| front_end == "tower");
            assert_eq!(case.run(front_end).await, expected, "{front_end}, seed {seed}: {case:?}");
        }
    }
    assert_eq!(reasons.len(), 6, "the cases reach every stop in the model");
}
