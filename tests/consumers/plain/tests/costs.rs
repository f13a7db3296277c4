//! What a call costs in memory with the default features.

use retry_core::{TimedOut, retrying};
use std::future::ready;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

fn finish<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("it waited")
    };
    output
}

#[test]
fn a_success_through_the_plain_attribute_allocates_and_copies_nothing() {
    #[retrying]
    fn sync(body: Vec<u8>) -> Result<usize, TimedOut> {
        Ok(body.len())
    }
    #[retrying]
    async fn asynchronous(body: Vec<u8>) -> Result<usize, TimedOut> {
        Ok(body.len())
    }
    let [a, b] = [vec![0; 1 << 20], vec![0; 1 << 20]];
    let heap = allocation_counter::measure(|| assert_eq!(sync(a), finish(asynchronous(b))));
    assert_eq!(heap.count_total, 0);
}

#[test]
fn a_future_holds_its_body_once() {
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
    let sizes = [size_of_val(&plain()), size_of_val(&bounded())];
    assert!(sizes.iter().all(|&size| size < 2 * size_of_val(&large())), "{sizes:?}");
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
