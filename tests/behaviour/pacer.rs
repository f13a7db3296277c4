//! The pacer in a call. `simulation/` runs it against many kinds of limit.

use crate::support::*;
use futures::{StreamExt, stream};
use retry_core::{Pacer, within_async};
use tower::{Layer, ServiceExt};

#[tokio::test(start_paused = true)]
async fn a_pause_that_does_not_fit_the_deadline_fails_at_once() {
    static PACER: retry_core::Pacer = retry_core::Pacer::new();
    #[retrying(pacer = PACER, deadline_s = 5)]
    async fn call(sent: &Count) -> Result<(), RetryError<ApiError>> {
        sent.add();
        Err(ApiError::Throttled(Some(secs(30.0))))
    }
    let (sent, start) = (Count::default(), Instant::now());
    call(&sent).await.unwrap_err();
    let error = call(&sent).await.unwrap_err();
    assert_eq!((sent.get(), error.attempts(), error.in_doubt()), (1, 0, false));
    assert_eq!(start.elapsed(), Duration::ZERO);
}

/// A pacer that was throttled just now.
async fn paused_for(seconds: f64) -> Pacer {
    #[retrying(attempts = 1, pacer = pacer)]
    async fn throttle(pacer: &Pacer, seconds: f64) -> Result<(), ApiError> {
        Err(ApiError::Throttled(Some(secs(seconds))))
    }
    let pacer = Pacer::new();
    throttle(&pacer, seconds).await.unwrap_err();
    pacer
}

#[retrying(pacer = pacer, timeout_s = 0.1)]
async fn start_time(pacer: &Pacer) -> Result<Instant, RetryError<io::Error>> {
    tokio::task::yield_now().await;
    Ok(Instant::now())
}

#[tokio::test(start_paused = true)]
async fn waiters_go_in_order_and_one_at_a_time_with_their_whole_timeout() {
    let (pacer, start) = (paused_for(2.0).await, Instant::now());
    let times: Vec<_> =
        join_all((0..20).map(|_| start_time(&pacer))).await.into_iter().flatten().collect();
    assert!(times.len() == 20 && times[0] == start + secs(2.0));
    assert!(times.windows(2).all(|pair| pair[1] > pair[0]), "{times:?}");
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_is_dropped_or_left_unpolled_holds_nobody_up() {
    let (pacer, start) = (paused_for(1.0).await, Instant::now());
    let mut waiters: Vec<_> = (0..10).map(|_| Box::pin(start_time(&pacer))).collect();
    for waiter in &mut waiters {
        assert!(futures::poll!(waiter).is_pending());
    }
    waiters.truncate(5);
    assert_eq!(pacer.waiting(), 5);
    assert!(start_time(&pacer).await.unwrap() < start + secs(4.0));
    assert!(join_all(waiters).await.iter().all(Result::is_ok) && pacer.waiting() == 0);
}

#[tokio::test(start_paused = true)]
async fn an_absurd_hint_heals_within_a_minute() {
    let pacer = paused_for(1e15).await;
    assert_eq!(summary(start_time(&pacer).await), (Reason::RetryAfterTooLong, 0, false));
    sleep(secs(60.0)).await;
    start_time(&pacer).await.unwrap();
    start_time(&pacer).await.unwrap();
}

#[retrying(pacer = pacer)]
async fn send(provider: &Limited, pacer: &Pacer) -> Result<(), RetryError<ApiError>> {
    provider.call().await
}

/// Gives how many calls of a batch failed.
async fn batch(calls: usize, provider: &Limited, pacer: &Pacer) -> usize {
    let results = stream::iter(0..calls).map(|_| send(provider, pacer)).buffer_unordered(200);
    results.filter(|result| std::future::ready(result.is_err())).count().await
}

#[tokio::test(start_paused = true)]
async fn most_of_a_queue_that_outlasts_the_deadline_is_refused_at_once() {
    let (provider, pacer) = (Limited::new(50.0, Some(secs(1.0))), Pacer::new());
    batch(2000, &provider, &pacer).await;
    let start = Instant::now();
    let timed = async |_| (within_async(secs(2.0), send(&provider, &pacer)).await, start.elapsed());
    let (sent, refused): (Vec<_>, _) =
        join_all((0..1000).map(timed)).await.into_iter().partition(|it| it.0.is_ok());
    assert!(sent.len() >= 90, "{} were sent", sent.len());
    assert!(refused.iter().filter(|(_, time)| time.is_zero()).count() > 800);
    for (result, time) in refused {
        assert_eq!(result.unwrap_err().reason(), Reason::DeadlineExceeded);
        assert!(time <= secs(2.1));
    }
}

#[test]
fn a_static_pacer_serves_two_tests_with_paused_time() {
    static PACER: Pacer = Pacer::new();
    #[tokio::main(flavor = "current_thread", start_paused = true)]
    async fn seconds_for(calls: usize) -> Duration {
        let start = Instant::now();
        assert_eq!(batch(calls, &Limited::new(50.0, Some(secs(1.0))), &PACER).await, 0);
        start.elapsed()
    }
    seconds_for(6000);
    assert_eq!(seconds_for(1), secs(0.05));
}

/// Answers after `delay`, with a throttle if there is a `hint`. Gives the time at which it was sent.
#[retrying(attempts = 1, pacer = pacer)]
async fn answer(pacer: &Pacer, delay: f64, hint: Option<f64>) -> Result<Instant, ApiError> {
    let sent = Instant::now();
    sleep(secs(delay)).await;
    hint.map_or(Ok(sent), |hint| Err(ApiError::Throttled(Some(secs(hint)))))
}

#[tokio::test(start_paused = true)]
async fn a_lone_throttle_after_a_success_holds_nobody_else_back() {
    let pacer = Pacer::new();
    answer(&pacer, 0.05, None).await.unwrap();
    answer(&pacer, 0.05, Some(30.0)).await.unwrap_err();
    let now = Instant::now();
    assert_eq!((answer(&pacer, 0.05, None).await.unwrap(), pacer.rate()), (now, None));
}

#[tokio::test(start_paused = true)]
async fn an_attempt_from_before_a_hint_does_not_end_its_pause() {
    let (pacer, start) = (Pacer::new(), Instant::now());
    let (slow, throttled) =
        tokio::join!(answer(&pacer, 2.0, None), answer(&pacer, 1.0, Some(30.0)));
    assert!(slow.is_ok() && throttled.is_err());
    assert_eq!(answer(&pacer, 0.0, None).await.unwrap(), start + secs(31.0));
}

#[tokio::test(start_paused = true)]
async fn a_burst_from_one_throttled_tenant_does_not_pause_the_others_for_its_hint() {
    let pacer = Pacer::new();
    join_all((0..50).map(|_| answer(&pacer, 0.05, None))).await;
    join_all((0..20).map(|_| answer(&pacer, 0.05, Some(3600.0)))).await;
    let now = Instant::now();
    assert!(answer(&pacer, 0.05, None).await.unwrap() < now + secs(0.5));
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_always_throttled_wait_a_minute_for_each_attempt_at_most() {
    #[retrying(pacer = pacer)]
    async fn locked(pacer: &Pacer) -> Result<(), ApiError> {
        sleep(secs(0.05)).await;
        Err(ApiError::Throttled(None))
    }
    let (pacer, start) = (Pacer::new(), Instant::now());
    answer(&pacer, 0.05, None).await.unwrap();
    join_all((0..100).map(|_| locked(&pacer))).await;
    assert!(start.elapsed() < secs(300.0), "{:?}", start.elapsed());
}

#[tokio::test(start_paused = true)]
async fn waiters_that_nobody_polls_waste_no_turns() {
    let (provider, pacer) = (Limited::new(50.0, Some(secs(1.0))), Pacer::new());
    batch(2000, &provider, &pacer).await;
    let mut forgotten: Vec<_> = (0..1000).map(|_| Box::pin(send(&provider, &pacer))).collect();
    for waiter in &mut forgotten {
        assert!(futures::poll!(waiter).is_pending());
    }
    sleep(secs(1.0)).await;
    let start = Instant::now();
    assert_eq!(batch(1000, &provider, &pacer).await, 0);
    assert!(start.elapsed() < secs(23.0), "{:?}", start.elapsed());
}

#[tokio::test(start_paused = true)]
async fn cancel_ends_the_wait_anywhere_in_the_queue() {
    #[retrying(pacer = pacer, cancel = sleep(secs(1.0)))]
    async fn call(pacer: &Pacer) -> Result<(), RetryError<io::Error>> {
        Ok(())
    }
    let (pacer, start) = (paused_for(30.0).await, Instant::now());
    for result in join_all((0..3).map(|_| call(&pacer))).await {
        assert_eq!(summary(result), (Reason::Cancelled, 0, false));
    }
    assert_eq!((start.elapsed(), pacer.waiting()), (secs(1.0), 0));
}

#[tokio::test(start_paused = true)]
async fn a_sync_caller_queues_behind_an_async_one_until_it_is_cancelled() {
    #[retrying(pacer = pacer, cancel = stop)]
    fn call(pacer: &Pacer, stop: &retry_core::CancelToken) -> Result<(), RetryError<io::Error>> {
        Ok(())
    }
    let (pacer, stop) = (paused_for(50.0).await, retry_core::CancelToken::new());
    let mut first = Box::pin(start_time(&pacer));
    assert!(futures::poll!(&mut first).is_pending());
    std::thread::scope(|scope| {
        let second = scope.spawn(|| call(&pacer, &stop));
        while pacer.waiting() < 2 {
            std::thread::yield_now();
        }
        stop.cancel();
        assert_eq!(summary(second.join().unwrap()), (Reason::Cancelled, 0, false));
    });
}

#[test]
fn many_threads_all_get_their_turn() {
    let (pacer, sent, micros) =
        (Pacer::new(), Count::default(), std::sync::atomic::AtomicU64::new(0));
    let retrier = Retrier::new(Policy::DEFAULT)
        .pacer(&pacer)
        .clock(|| Duration::from_micros(micros.load(Relaxed)))
        .sleep(|delay| {
            _ = micros.fetch_add(u64::try_from(delay.as_micros()).unwrap() + 1, Relaxed);
        });
    let call = || {
        retrier
            .retry(|| if sent.add() % 200 == 1 { Err(ApiError::Throttled(None)) } else { Ok(()) })
    };
    call().unwrap();
    assert!(pacer.rate().is_some());
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| (0..100).for_each(|_| call().unwrap()))));
    });
    assert_eq!(pacer.waiting(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_hundred_thousand_waiters_all_get_their_turn() {
    let pacer = Arc::new(paused_for(1.0).await);
    let count = if cfg!(debug_assertions) { 10_000 } else { 100_000 };
    let waiters = std::iter::repeat_n(pacer, count)
        .map(|pacer| tokio::spawn(async move { start_time(&pacer).await.unwrap() }));
    let times: Vec<_> = join_all(waiters).await.into_iter().map(Result::unwrap).collect();
    assert!(times[count - 1] - times[0] < secs(20.0));
}

#[tokio::test(start_paused = true)]
async fn a_quiet_minute_ends_the_pacing() {
    let pacer = paused_for(1.0).await;
    sleep(secs(61.0)).await;
    let start = Instant::now();
    join_all((0..100).map(|_| start_time(&pacer))).await;
    assert_eq!((start.elapsed(), pacer.rate()), (Duration::ZERO, None));
}

/// The same batch takes the same time in every form, so one request counts once in nested calls.
#[tokio::test(start_paused = true)]
async fn every_form_gets_a_batch_through() {
    #[retrying(pacer = pacer)]
    async fn inner(provider: &Limited, pacer: &Pacer) -> Result<(), ApiError> {
        provider.call().await
    }
    #[retrying(pacer = pacer)]
    async fn nested(provider: &Limited, pacer: &Pacer) -> Result<(), ApiError> {
        inner(provider, pacer).await
    }
    for form in ["nested", "closure", "tower"] {
        let (provider, pacer) = (Limited::new(50.0, Some(secs(1.0))), Arc::new(Pacer::new()));
        let retrier = Retrier::new(Policy::DEFAULT).pacer(Arc::clone(&pacer)).shared();
        let layer = retry_core::tower::RetryPolicy::new(retrier.clone(), |()| Some(()), |()| true)
            .into_layer();
        let service = layer.layer(tower::service_fn(|()| provider.call()));
        let call = async |_| match form {
            "nested" => nested(&provider, &pacer).await.unwrap(),
            "closure" => retrier.retry_async(|| provider.call()).await.unwrap(),
            _ => service.clone().oneshot(()).await.unwrap(),
        };
        let start = Instant::now();
        join_all((0..1000).map(call)).await;
        assert!(start.elapsed() < secs(26.0), "{form} took {:?}", start.elapsed());
        assert!(provider.throttled.get() < 1000, "{form}: {}", provider.throttled.get());
    }
}
