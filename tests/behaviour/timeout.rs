//! The timeout of an attempt, alone and with a deadline.

use crate::support::*;
use retry_core::Jitter;

/// Notes when each attempt starts, and never answers.
async fn hang(start: Instant, starts: &RefCell<Vec<u64>>) -> Result<u32, Fault> {
    starts.borrow_mut().push(start.elapsed().as_secs());
    std::future::pending().await
}

#[tokio::test(start_paused = true)]
async fn no_attempt_starts_without_its_whole_timeout() {
    #[retrying(attempts = 9, base_s = 1, jitter = none, deadline_s = 12, timeout_s = 3)]
    async fn charge(start: Instant, starts: &RefCell<Vec<u64>>) -> Result<u32, RetryError<Fault>> {
        hang(start, starts).await
    }
    let retrier = retrier(policy().attempts(9).base_s(1.0).jitter(Jitter::None).deadline_s(12.0))
        .timeout_s(3.0)
        .unwrap();
    for annotated in [true, false] {
        let (start, starts) = (Instant::now(), RefCell::default());
        let result = if annotated {
            charge(start, &starts).await
        } else {
            retrier.retry_async(|| hang(start, &starts)).await
        };
        let error = result.unwrap_err();
        assert_eq!((starts.take(), start.elapsed().as_secs()), (vec![0, 4, 9], 12));
        assert_eq!(
            (error.reason(), error.in_doubt(), error.into_inner()),
            (Reason::DeadlineExceeded, true, Timeout)
        );
    }
}

#[test]
fn the_spread_of_a_hint_leaves_room_for_the_timeout() {
    #[retrying(deadline_s = 12.5, timeout_s = 2, sleep = |d| w.sleep_async(d), clock = || w.now.get(), rng = || 1.0)]
    async fn charge(w: &World) -> Result<u32, RetryError<Fault>> {
        w.call()
    }
    let w = World::failing(&[busy_for(10.0)]);
    w.seen(futures_lite::future::block_on(charge(&w))).succeeded(&[10.5]);
}

#[tokio::test(start_paused = true)]
async fn a_cut_attempt_is_judged_like_any_other_but_is_always_in_doubt() {
    #[retrying(timeout_s = 1, retry_on = Fault::Refused)]
    async fn charge() -> Result<u32, RetryError<Fault>> {
        std::future::pending().await
    }
    let error = charge().await.unwrap_err();
    assert_eq!(
        (error.reason(), error.attempts(), error.in_doubt()),
        (Reason::NotRetryable, 1, true)
    );
}

#[tokio::test(start_paused = true)]
async fn a_stubbed_sleep_does_not_cut_attempts() {
    #[retrying(timeout_s = 5, sleep = |_| async {})]
    async fn charge() -> Result<u32, Fault> {
        tokio::time::sleep(secs(4.0)).await;
        Ok(1)
    }
    assert_eq!(charge().await, Ok(1));
}

#[tokio::test(start_paused = true)]
async fn a_run_time_deadline_bounds_a_longer_timeout() {
    #[retrying(policy = policy, timeout_s = 30)]
    async fn charge(policy: Policy) -> Result<u32, Fault> {
        std::future::pending().await
    }
    let start = Instant::now();
    assert_eq!(charge(policy().deadline_s(2.0).build().unwrap()).await, Err(Timeout));
    assert_eq!(start.elapsed().as_secs(), 2);
}

#[test]
fn bad_numbers_are_errors() {
    for timeout_s in [0.0, -1.0, f64::NAN, 1e-12, 10.5] {
        let error = retrier(policy().deadline_s(10.0)).timeout_s(timeout_s).unwrap_err();
        assert!(error.to_string().starts_with("`timeout_s`"), "{error}");
    }
}

#[tokio::test]
async fn a_busy_attempt_is_cut() {
    #[retrying(attempts = 1, timeout_s = 0.05)]
    async fn drain() -> io::Result<()> {
        for _ in 0..20_000_000 {
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
    assert_eq!(drain().await.unwrap_err().kind(), TimedOut);
}

#[tokio::test(start_paused = true)]
async fn a_long_timeout_does_not_disable_retries() {
    #[retrying(timeout_s = 10, deadline_s = 10, jitter = none)]
    async fn charge(p: &Provider) -> io::Result<()> {
        p.call()?;
        std::future::pending().await
    }
    let (p, start) = (Provider::failing(&[ConnectionRefused]), tokio::time::Instant::now());
    assert_eq!(charge(&p).await.unwrap_err().kind(), TimedOut);
    assert_eq!(p.calls(), 2);
    assert!(start.elapsed() <= secs(10.002));
}

#[tokio::test(start_paused = true)]
async fn a_timeout_comes_from_configuration() {
    #[retrying(attempts = 1, timeout = limit)]
    async fn hang(limit: Duration) -> io::Result<()> {
        std::future::pending().await
    }
    let start = tokio::time::Instant::now();
    assert_eq!(hang(secs(7.0)).await.unwrap_err().kind(), TimedOut);
    assert_eq!(start.elapsed().as_secs(), 7);
}

#[tokio::test(start_paused = true)]
async fn no_timeout_is_a_timeout_of_none() {
    #[retrying(timeout = limit)]
    async fn slow(limit: Option<Duration>) -> io::Result<()> {
        tokio::time::sleep(secs(3600.0)).await;
        Ok(())
    }
    slow(None).await.unwrap();
    slow(Some(secs(1.0))).await.unwrap_err();
}

#[tokio::test(start_paused = true)]
async fn a_short_deadline_from_a_file_leaves_retries() {
    #[retrying(policy = policy, timeout_s = 30)]
    async fn charge(policy: Policy, p: &Provider) -> io::Result<()> {
        p.call()
    }
    let (policy, p) = (toml::from_str("deadline_s = 2").unwrap(), Provider::down());
    charge(policy, &p).await.unwrap_err();
    let retrier = Retrier::new(policy).timeout(secs(30.0));
    retrier.retry_async(|| async { p.call() }).await.unwrap_err();
    assert_eq!(p.calls(), 6);
}

#[test]
#[should_panic = "a timeout cannot interrupt a sync closure"]
fn a_sync_closure_refuses_a_timeout() {
    let _ = Retrier::<io::Error>::new(Policy::DEFAULT).timeout(secs(1.0)).retry(|| Ok(()));
}
