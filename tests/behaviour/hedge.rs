//! The hedge in a call.

use crate::support::*;
use tower::{Layer, ServiceExt};

#[tokio::test(start_paused = true)]
async fn a_hedge_cuts_the_tail() {
    static READS: retry_core::Hedge = retry_core::Hedge::new(0.05);
    /// It takes 10 to 30 ms, but one request in a hundred takes a second.
    #[retrying(effect = none, hedge = READS)]
    async fn read(random: &Mutex<u64>, sent: &Count) -> io::Result<()> {
        sent.add();
        sleep(secs(if draw(random) < 0.01 { 1.0 } else { 0.01 + 0.02 * draw(random) })).await;
        Ok(())
    }
    let (random, sent, mut times) = (Mutex::new(1), Count::default(), vec![]);
    for _ in 0..50_000 {
        let start = Instant::now();
        read(&random, &sent).await.unwrap();
        times.push(start.elapsed());
    }
    times.sort();
    assert!(times[49_950] <= secs(0.1), "p99.9 is {:?}", times[49_950]);
    assert!(sent.get() <= 52_600, "{} were sent", sent.get());
}

/// Each run of the body takes the next time and outcome, and gives its own number.
#[retrying(attempts = 1, idempotent = true, effect = from_error, hedge = hedge, timeout_s = 5, bind_attempt = attempt)]
async fn scripted(
    hedge: &Hedge,
    sent: &Count,
    script: Vec<(f64, Option<ErrorKind>)>,
) -> Result<u32, RetryError<io::Error>> {
    assert_eq!(attempt.number(), 1);
    let number = sent.add();
    let (seconds, failure) = script.into_iter().nth(number as usize - 1).unwrap();
    sleep(secs(seconds)).await;
    failure.map_or(Ok(number), |kind| Err(kind.into()))
}

#[tokio::test(start_paused = true)]
async fn the_first_success_wins_and_a_failure_waits_for_the_other() {
    let hedge = trained_hedge().await;
    let run = async |script: &[_]| scripted(&hedge, &Count::default(), script.to_vec()).await;
    let refused = Some(ConnectionRefused);
    assert_eq!(run(&[(1.0, None), (0.1, None)]).await.unwrap(), 2);
    assert_eq!(run(&[(0.1, None), (1.0, None)]).await.unwrap(), 1);
    assert_eq!(run(&[(1.0, None), (0.1, refused)]).await.unwrap(), 1);
    assert_eq!(run(&[(0.1, refused), (1.0, None)]).await.unwrap(), 2);
    assert_eq!(summary(run(&[(0.001, refused)]).await), (Reason::AttemptsExhausted, 1, false));
    // The last error is certain, but the other one was not.
    assert_eq!(
        summary(run(&[(0.1, Some(TimedOut)), (1.0, refused)]).await),
        (Reason::AttemptsExhausted, 1, true)
    );
    assert_eq!(run(&[(9.0, None), (9.0, None)]).await.unwrap_err().inner().kind(), TimedOut);
}

#[tokio::test(start_paused = true)]
async fn the_extra_load_holds_when_many_get_slower_and_ends_when_all_do() {
    for (slow, expected) in [(30, 2050..=2100), (100, 2000..=2020)] {
        let (hedge, sent) = (Hedge::new(0.05), &Count::default());
        let retrier = Retrier::<io::Error>::new(Policy::DEFAULT).read_only().hedge(&hedge);
        for wave in 1..=20 {
            let read = move |call| async move {
                sent.add();
                sleep(secs(if call < slow { f64::from(wave) } else { 0.5 })).await;
                Ok(())
            };
            join_all((0..100).map(|call| retrier.retry_async(move || read(call)))).await;
        }
        assert!(expected.contains(&sent.get()), "{} were sent", sent.get());
    }
}

#[tokio::test(start_paused = true)]
async fn frequent_throttles_leave_no_room_for_a_second_body_until_they_end() {
    let hedge = trained_hedge().await;
    let once = Policy::builder().attempts(1).build().unwrap();
    let retrier = Retrier::new(once).read_only().hedge(&hedge);
    for _ in 0..30 {
        let throttled = async || Err::<(), _>(ApiError::Throttled(None));
        retrier.retry_async(throttled).await.unwrap_err();
    }
    for winner in [1, 2] {
        let script = vec![(1.0, None), (0.1, None)];
        assert_eq!(scripted(&hedge, &Count::default(), script).await.unwrap(), winner);
    }
}

#[tokio::test(start_paused = true)]
async fn no_second_body_follows_no_retry_or_a_throttle() {
    #[retrying(effect = none, hedge = hedge, pacer = pacer, bind_attempt = attempt)]
    async fn read(
        hedge: &Hedge,
        pacer: &retry_core::Pacer,
        sent: &Count,
        shows: bool,
    ) -> Result<(), ApiError> {
        if shows {
            attempt.no_retry();
        }
        if sent.add() == 2 {
            return Err(ApiError::Throttled(None));
        }
        sleep(secs(1.0)).await;
        Ok(())
    }
    let (hedge, pacer, sent) = (trained_hedge().await, retry_core::Pacer::new(), Count::default());
    read(&hedge, &pacer, &sent, true).await.unwrap();
    assert_eq!(sent.get(), 1);
    // With no success behind it, a new pacer pauses at once.
    read(&hedge, &retry_core::Pacer::new(), &sent, false).await.unwrap();
    assert_eq!(sent.get(), 3);
}

#[tokio::test(start_paused = true)]
async fn the_tower_layer_hedges_only_idempotent_requests() {
    let retrier =
        Retrier::<io::Error>::new(Policy::DEFAULT).hedge(Arc::new(trained_hedge().await)).shared();
    let layer = retry_core::tower::RetryPolicy::http(retrier).into_layer();
    for (method, expected) in [("GET", 2), ("POST", 1)] {
        let sent = Count::default();
        let service = layer.layer(tower::service_fn(|_: http::Request<()>| async {
            let number = sent.add();
            sleep(secs(if number == 1 { 1.0 } else { 0.01 })).await;
            Ok(number)
        }));
        let request = http::Request::builder().method(method).body(()).unwrap();
        assert_eq!((service.oneshot(request).await.unwrap(), sent.get()), (expected, expected));
    }
}

#[tokio::test]
#[should_panic = "add `.read_only()` or `.idempotent(true)`"]
async fn a_retrier_needs_to_know_that_it_is_safe() {
    let hedge = Hedge::new(0.05);
    let _ = Retrier::new(Policy::DEFAULT).hedge(&hedge).retry_async(|| async { refused() }).await;
}

#[test]
fn its_number_is_a_share() {
    for share in [0.0, 5.0, f64::NAN] {
        assert!(Hedge::try_new(share).unwrap_err().to_string().contains("at most 1"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_in_one_body_is_in_doubt_since_its_twin_may_have_taken_effect() {
    /// The slow request is booked, and the other is refused.
    #[retrying(attempts = 1, effect = from_error)]
    async fn charge(is_booked: bool) -> Result<(), RetryError<io::Error>> {
        sleep(secs(if is_booked { 1.0 } else { 0.1 })).await;
        if is_booked { Ok(()) } else { refused() }
    }
    #[retrying(attempts = 1, idempotent = true, hedge = hedge)]
    async fn checkout(
        hedge: &Hedge,
        booked_by: u32,
        begun: &Count,
        doubts: &Mutex<Vec<bool>>,
    ) -> io::Result<()> {
        charge(begun.add() == booked_by).await.map_err(|error| {
            doubts.lock().unwrap().push(error.in_doubt());
            error.into_inner()
        })
    }
    for booked_by in [1, 2] {
        let doubts = Mutex::default();
        checkout(&trained_hedge().await, booked_by, &Count::default(), &doubts).await.unwrap();
        assert_eq!(doubts.into_inner().unwrap(), [true], "body {booked_by} booked it");
    }
}
