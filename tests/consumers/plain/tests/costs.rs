//! What a call costs with the default features: allocations, clock reads, draws and bytes.

use retry_core::{Budget, Policy, Retrier, TimedOut, retry, retry_async, retrying};
use std::cell::Cell;
use std::future::ready;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

static BUDGET: Budget = Budget::new(100, 0.1);

fn work(failures: &Cell<u32>) -> Result<u64, TimedOut> {
    if failures.replace(failures.get().saturating_sub(1)) > 0 { Err(TimedOut) } else { Ok(7) }
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("it waited")
    };
    output
}

#[test]
fn nothing_is_allocated_or_copied() {
    #[retrying(deadline_s = 60, budget = BUDGET, on_retry = |_| (), sleep = |_| ())]
    fn sync(failures: &Cell<u32>, body: Vec<u8>) -> Result<u64, TimedOut> {
        work(failures).map(|value| value + body.len() as u64)
    }
    #[retrying(deadline_s = 60, timeout_s = 5, budget = BUDGET, sleep = |_| ready(()))]
    async fn asynchronous(failures: &Cell<u32>, body: Vec<u8>) -> Result<u64, TimedOut> {
        work(failures).map(|value| value + body.len() as u64)
    }
    for count in [0, 2] {
        let (failures, [a, b]) =
            ([(); 4].map(|()| Cell::new(count)), [vec![0; 1 << 20], vec![0; 1 << 20]]);
        let heap = allocation_counter::measure(|| {
            sync(&failures[0], a).unwrap();
            finish(asynchronous(&failures[1], b)).unwrap();
            let retrier =
                Retrier::new(Policy::DEFAULT).when(|_| true).budget(&BUDGET).sleep(|_| ());
            retrier.retry(|| work(&failures[2])).unwrap();
            finish(retrier.sleep(|_| ready(())).retry_async(|| ready(work(&failures[3])))).unwrap();
            retry(Policy::DEFAULT, || work(&failures[0])).unwrap();
        });
        assert_eq!(heap.count_total, 0, "after {count} failures");
    }
}

#[test]
fn the_clock_is_read_only_for_a_deadline_and_the_rng_only_for_a_retry() {
    fn count<T>(counter: &Cell<u32>, value: T) -> T {
        counter.set(counter.get() + 1);
        value
    }
    #[retrying(policy = policy, clock = || count(reads, Duration::ZERO), rng = || count(draws, 1.0), sleep = |_| ())]
    fn annotated(
        policy: Policy,
        failures: &Cell<u32>,
        reads: &Cell<u32>,
        draws: &Cell<u32>,
    ) -> Result<u64, TimedOut> {
        work(failures)
    }
    let with_deadline = Policy::builder().deadline_s(60.0).build().unwrap();
    for (policy, failures, expected) in [
        (Policy::DEFAULT, 0, (0, 0)),
        (Policy::DEFAULT, 2, (0, 2)),
        (with_deadline, 0, (1, 0)),
        (with_deadline, 2, (3, 2)),
    ] {
        let (reads, draws, script) = (Cell::new(0), Cell::new(0), Cell::new(failures));
        annotated(policy, &script, &reads, &draws).unwrap();
        assert_eq!((reads.take(), draws.take()), expected);

        script.set(failures);
        let retrier =
            Retrier::new(policy).clock(|| count(&reads, Duration::ZERO)).rng(|| count(&draws, 1.0));
        retrier.sleep(|_| ()).retry(|| work(&script)).unwrap();
        assert_eq!((reads.take(), draws.take()), expected);
    }
}

#[test]
fn a_future_holds_its_operation_once_and_little_more() {
    async fn large() -> Result<u8, TimedOut> {
        let buffer = [0; 1024];
        ready(()).await;
        Ok(std::hint::black_box(&buffer)[0])
    }
    #[retrying]
    async fn plain() -> Result<u8, TimedOut> {
        large().await
    }
    #[retrying(deadline_s = 60, timeout_s = 5)]
    async fn bounded() -> Result<u8, TimedOut> {
        large().await
    }
    let added = |size: usize| size - size_of_val(&large());
    let sizes = [
        size_of_val(&plain()),
        size_of_val(&retry_async(&Policy::DEFAULT, large)),
        size_of_val(&bounded()),
    ]
    .map(added);
    assert!(sizes[0] <= 224 && sizes[1] <= 456 && sizes[2] <= 320, "{sizes:?}");
}

#[test]
fn the_calls_inside_an_attempt_share_one_allocation() {
    #[retrying(effect = none)]
    fn inner() -> Result<u64, TimedOut> {
        Ok(1)
    }
    #[retrying]
    fn outer() -> Result<u64, TimedOut> {
        (0..100).map(|_| inner()).sum()
    }
    assert_eq!(allocation_counter::measure(|| assert_eq!(outer().unwrap(), 100)).count_total, 1);
}

#[test]
fn a_million_calls_in_one_attempt_do_not_grow_memory() {
    #[retrying(attempts = 1)]
    fn inner(fails: bool) -> Result<(), TimedOut> {
        if fails { Err(TimedOut) } else { Ok(()) }
    }
    #[retrying(attempts = 1)]
    fn outer(fails: bool) -> Result<usize, TimedOut> {
        Ok((0..1_000_000).flat_map(|_| inner(fails)).count())
    }
    for (fails, most_bytes) in [(false, 1_000), (true, 100_000)] {
        let heap = allocation_counter::measure(|| assert!(outer(fails).is_ok()));
        assert!(heap.bytes_max < most_bytes && heap.bytes_current == 0, "{heap:?}");
    }
}
