//! Deadlines flow into the calls inside a call.

use crate::support::*;
use retry_core::{within, within_async};

#[tokio::test(start_paused = true)]
async fn calls_keep_the_outer_deadline() {
    #[retrying(attempts = 9, base_s = 0.4, multiplier = 1, jitter = none)]
    async fn fetch(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(attempts = 9, base_s = 0.4, multiplier = 1, jitter = none, inherit = false)]
    async fn refund(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(attempts = 1, deadline_s = 1)]
    async fn handle(first: &Provider, second: &Provider) -> io::Result<()> {
        let _ = fetch(first).await;
        refund(second).await
    }
    let (first, second) = (Provider::down(), Provider::down());
    handle(&first, &second).await.unwrap_err();
    assert_eq!((first.calls(), second.calls()), (3, 9));
}

#[tokio::test(start_paused = true)]
async fn a_request_deadline_covers_its_own_future_only() {
    #[retrying(attempts = 9, base_s = 0.4, multiplier = 1, jitter = none)]
    async fn fetch(p: &Provider) -> io::Result<()> {
        p.call()
    }
    let (hurried, patient) = (Provider::down(), Provider::down());
    let _ = tokio::join!(retry_core::within_async(secs(1.0), fetch(&hurried)), fetch(&patient));
    assert_eq!((hurried.calls(), patient.calls()), (3, 9));
}

#[retrying(attempts = 9, base_s = 40, cap_s = 40, jitter = none)]
fn fetch(p: &Provider) -> io::Result<()> {
    p.call()
}

#[retrying(deadline_s = 500, bind_attempt = attempt)]
async fn remaining() -> io::Result<Option<Duration>> {
    Ok(attempt.remaining())
}

#[test]
fn with_no_time_at_all_the_first_attempt_still_runs() {
    let p = Provider::down();
    within(Duration::ZERO, || fetch(&p)).unwrap_err();
    assert_eq!(p.calls(), 1);
}

#[cfg(feature = "test-util")]
#[test]
fn skipped_waits_count_against_every_deadline_around_them() {
    #[retrying(attempts = 9, base_s = 10, cap_s = 10, jitter = none, deadline_s = 115)]
    fn outer(p: &Provider) -> io::Result<()> {
        fetch(p)
    }
    let waits = retry_core::test_util::skip_waits();
    within(Duration::MAX, || outer(&Provider::down())).unwrap_err();
    assert_eq!(waits.delays(), [40.0, 40.0, 10.0, 10.0, 10.0].map(secs));
}

#[tokio::test(start_paused = true)]
async fn a_sync_call_keeps_the_deadline_of_an_async_one() {
    let p = Provider::down();
    tokio::time::sleep(secs(1000.0)).await;
    within_async(secs(39.0), async { fetch(&p) }).await.unwrap_err();
    assert_eq!(p.calls(), 1);
}

#[tokio::test(start_paused = true)]
async fn remaining_gives_the_nearest_deadline() {
    let later = async {
        tokio::time::sleep(secs(3.0)).await;
        within_async(secs(60.0), remaining()).await
    };
    assert_eq!(within_async(secs(10.0), later).await.unwrap(), Some(secs(7.0)));
    assert_eq!(within_async(secs(900.0), remaining()).await.unwrap(), Some(secs(500.0)));
    assert_eq!(remaining().await.unwrap(), Some(secs(500.0)));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_does_not_inherit_hides_the_deadline_from_those_inside_it() {
    #[retrying(inherit = false)]
    async fn refund() -> io::Result<Option<Duration>> {
        remaining().await
    }
    assert_eq!(within_async(secs(1.0), refund()).await.unwrap(), Some(secs(500.0)));
}

#[tokio::test(start_paused = true)]
async fn an_outer_deadline_cuts_no_attempt() {
    #[retrying(timeout_s = 60)]
    async fn slow() -> io::Result<()> {
        tokio::time::sleep(secs(30.0)).await;
        Ok(())
    }
    within_async(secs(1.0), slow()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_call_with_its_own_clock_neither_takes_nor_gives_a_deadline() {
    #[retrying(deadline_s = 20, clock = || Duration::ZERO, bind_attempt = attempt)]
    async fn own_clock() -> io::Result<[Option<Duration>; 2]> {
        Ok([attempt.remaining(), remaining().await?])
    }
    assert_eq!(own_clock().await.unwrap(), [20.0, 500.0].map(|left| Some(secs(left))));
    assert_eq!(within_async(secs(5.0), own_clock()).await.unwrap()[0], Some(secs(20.0)));
}

#[tokio::test(start_paused = true)]
async fn the_calls_in_a_hook_keep_the_deadline_of_its_call() {
    #[retrying(attempts = 2, deadline_s = 39, on_retry = |_| drop(fetch(p)), sleep = |_| ())]
    fn sync(p: &Provider) -> io::Result<()> {
        Err(TimedOut.into())
    }
    #[retrying(attempts = 2, deadline_s = 39, on_retry = async |_| *seen = remaining().await.unwrap())]
    async fn asynchronous(seen: &mut Option<Duration>) -> io::Result<()> {
        Err(TimedOut.into())
    }
    let (p, mut seen) = (Provider::down(), None);
    sync(&p).unwrap_err();
    asynchronous(&mut seen).await.unwrap_err();
    let retrier =
        Retrier::<io::Error>::new(Policy::builder().attempts(2).deadline_s(39.0).build_const())
            .on_retry(|_| drop(fetch(&p)))
            .on_retry_async(|_| async { drop(fetch(&p)) });
    retrier.retry_async(|| async { Err::<(), _>(TimedOut.into()) }).await.unwrap_err();
    assert_eq!((p.calls(), seen), (3, Some(secs(39.0))));
}

#[test]
fn a_task_that_block_on_happens_to_run_is_not_inside() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let task = runtime.spawn(remaining());
    let (own, other) =
        within(secs(5.0), || runtime.block_on(async { (remaining().await, task.await) }));
    assert!(own.unwrap() <= Some(secs(5.0)));
    assert_eq!(other.unwrap().unwrap(), Some(secs(500.0)));
}

#[test]
fn a_retrier_that_does_not_inherit_frees_the_calls_inside_it_too() {
    #[retrying(sleep = |_| ())]
    fn refund(bank: &Provider) -> io::Result<()> {
        bank.call()
    }
    let (bank, clean_up) = (Provider::down(), Retrier::new(Policy::DISABLED).inherit(false));
    retry_core::within(Duration::ZERO, || clean_up.retry(|| refund(&bank))).unwrap_err();
    assert_eq!(bank.calls(), 3);
}

#[tokio::test(start_paused = true)]
async fn the_hooks_of_a_call_that_does_not_inherit_are_free_too() {
    #[retrying(sleep = |_| ())]
    fn notify(sent: &Count) -> io::Result<()> {
        sent.fail(TimedOut)
    }
    #[retrying(attempts = 2, inherit = false, on_retry = |_| drop(notify(sent)), or_else = |_| notify(sent))]
    async fn refund(sent: &Count) -> io::Result<()> {
        Err(TimedOut.into())
    }
    let sent = Count::default();
    within_async(Duration::ZERO, refund(&sent)).await.unwrap_err();
    assert_eq!(sent.get(), 3 + 3);
}
