//! Seeded random calls through every front end, against one small model of the rules.

mod case;
mod front_ends;
mod rules;

use crate::support::*;
use case::Case;
use front_ends::FrontEnd;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::collections::HashSet;

const CASES: u64 = 2000;

/// The value that `when_ok` retries.
const PENDING: u32 = 202;
const DONE: u32 = 200;

/// What a caller can observe. Times count from the start of the call.
#[derive(Debug, PartialEq)]
struct Observed {
    result: Result<u32, Fault>,
    /// The reason, the count of attempts and the doubt of an error. The tower layer gives none.
    stop: Option<(Reason, u32, bool)>,
    /// When each attempt began.
    attempts: Vec<Duration>,
    /// The attempt and the wait that each call of the hook saw.
    hooks: Vec<(u32, Duration)>,
    /// When the call ended, unless it was cancelled: that cannot wake the sleep of a sync test.
    end: Option<Duration>,
    budget_left: u32,
}

/// A sleep lasts whole milliseconds, as tokio's does.
fn slept(wait: Duration) -> Duration {
    Duration::from_millis(wait.as_nanos().div_ceil(1_000_000).try_into().unwrap())
}

async fn check(front_end: FrontEnd) {
    sleep(PROBES_BEGUN).await;
    let mut reasons = HashSet::new();
    for seed in 0..CASES {
        let case = front_end.fit(Case::random(&mut SmallRng::seed_from_u64(seed)));
        let mut expected = rules::predict(&case);
        reasons.extend(expected.stop.map(|(reason, ..)| reason));
        expected.stop.take_if(|_| front_end == FrontEnd::Tower);
        assert_eq!(front_end.run(&case).await, expected, "seed {seed}: {case:?}");
    }
    let stops = if front_end.takes_cancel() { 8 } else { 7 };
    assert_eq!(reasons.len(), stops, "the cases reach every stop in the model: {reasons:?}");
}

macro_rules! tests {
    ($($name:ident: $front_end:ident,)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            check(FrontEnd::$front_end).await;
        }
    )*};
}

tests! {
    a_function_follows_the_model: Function,
    an_async_function_follows_the_model: AsyncFunction,
    a_function_with_a_retrier_follows_the_model: Stored,
    an_async_function_with_a_retrier_follows_the_model: AsyncStored,
    a_closure_follows_the_model: Closure,
    an_async_closure_follows_the_model: AsyncClosure,
    the_tower_layer_follows_the_model: Tower,
    a_loop_of_ones_own_follows_the_model: Retries,
    a_stream_follows_the_model: Stream,
}
