//! Failover.

use crate::support::*;
use retry_core::Endpoints;
use retry_core::condition::{Condition, HasStatus, status, transient};

#[tokio::test(start_paused = true)]
async fn failover_does_not_wait_for_a_dead_endpoint() {
    #[retrying]
    async fn fetch(
        mirrors: &retry_core::Endpoints<&'static str>,
        first: &Count,
    ) -> Result<(), ApiError> {
        let get = |mirror: &&'static str| {
            let is_down = *mirror == "first" && first.add() > 0;
            async move { if is_down { Err(ApiError::Throttled(Some(secs(3600.0)))) } else { Ok(()) } }
        };
        mirrors.try_each_async(get).await
    }
    let (mirrors, first, start) =
        (retry_core::Endpoints::new(["first", "second"]), Count::default(), Instant::now());
    for _ in 0..100 {
        fetch(&mirrors, &first).await.unwrap();
    }
    assert_eq!((first.get(), start.elapsed()), (1, Duration::ZERO));
}

#[test]
fn it_moves_on_only_where_a_repeat_is_safe_and_keeps_the_doubt() {
    #[retrying(attempts = 1, idempotent = idempotent)]
    fn pay(banks: &Endpoints<Provider>, idempotent: bool) -> Result<(), RetryError<io::Error>> {
        banks.try_each(Provider::call)
    }
    let run = |first, idempotent| {
        let banks =
            Endpoints::new([Provider::failing(&[first]), Provider::failing(&[ConnectionRefused])]);
        let (reason, _, in_doubt) = summary(pay(&banks, idempotent));
        (reason, in_doubt, banks.current().calls())
    };
    // `calls` is that of the endpoint which the next round would begin with.
    assert_eq!(run(TimedOut, false), (Reason::NotIdempotent, true, 0));
    assert_eq!(run(TimedOut, true), (Reason::AttemptsExhausted, true, 1));
    assert_eq!(run(ConnectionRefused, false), (Reason::AttemptsExhausted, false, 1));
    assert_eq!(run(NotFound, true), (Reason::NotRetryable, true, 1));
}

#[test]
fn a_certain_refusal_does_not_clear_the_doubt_of_an_earlier_endpoint() {
    #[derive(Debug, Transient)]
    enum Error {
        #[transient]
        Lost,
        #[permanent(no_effect)]
        Declined,
    }
    #[retrying]
    fn pay(banks: &Endpoints<u8>) -> Result<(), RetryError<Error>> {
        banks.try_each(|&bank| Err(if bank == 0 { Error::Lost } else { Error::Declined }))
    }
    assert_eq!(summary(pay(&Endpoints::new([0, 1]))), (Reason::NotRetryable, 1, true));
}

#[tokio::test(start_paused = true)]
async fn a_dead_endpoint_gets_few_requests_and_is_used_again_once_it_is_back() {
    let (mirrors, to_first, start) = (Endpoints::new([0, 1, 2]), Count::default(), Instant::now());
    let get = async |&mirror: &u8| {
        sleep(secs(0.5)).await;
        if mirror == 0 && start.elapsed() < secs(600.0) { to_first.fail(TimedOut) } else { Ok(()) }
    };
    for _ in 0..1000 {
        mirrors.try_each_async(get).await.unwrap();
    }
    assert!(to_first.get() < 50 && *mirrors.current() == 1, "{}", to_first.get());
    sleep(secs(600.0)).await;
    mirrors.try_each_async(get).await.unwrap();
    assert_eq!(*mirrors.current(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_hangs_is_not_asked_first_again() {
    #[retrying(timeout_s = 1)]
    async fn fetch(mirrors: &Endpoints<f64>) -> io::Result<()> {
        mirrors
            .try_each_async(|&delay| async move {
                sleep(secs(delay)).await;
                Ok(())
            })
            .await
    }
    let mirrors = Arc::new(Endpoints::new([1e6, 0.1]));
    tokio::spawn(async move { fetch(&mirrors).await }).await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn the_next_round_waits_for_the_shortest_hint_and_asks_only_that_endpoint() {
    #[retrying(jitter = none)]
    async fn fetch(mirrors: &Endpoints<f64>, sent: &Count) -> Result<(), ApiError> {
        let get = async |&hint: &f64| {
            if sent.add() < 4 { Err(ApiError::Throttled(Some(secs(hint)))) } else { Ok(()) }
        };
        mirrors.try_each_async(get).await
    }
    let (mirrors, sent, start) =
        (Endpoints::new([3600.0, 2.0, 30.0]), Count::default(), Instant::now());
    fetch(&mirrors, &sent).await.unwrap();
    assert_eq!((sent.get(), start.elapsed(), secs(*mirrors.current())), (4, secs(2.0), secs(2.0)));
}

#[test]
fn it_moves_on_from_an_endpoint_that_was_retried_in_vain() {
    let mirrors = Endpoints::new([Provider::down(), Provider::failing(&[])]);
    mirrors.try_each(|mirror| retry_core::retry(Policy::DISABLED, || mirror.call())).unwrap();
    assert!(Endpoints::<u8>::try_new([]).unwrap_err().to_string().contains("at least 1"));
}

/// Gives the mirror that answered. `time_s` says how long each takes.
#[retrying(effect = none, timeout_s = 10, hedge = hedge)]
async fn hedged(
    mirrors: &Endpoints<u8>,
    hedge: &Hedge,
    time_s: &impl Fn(u8) -> f64,
) -> io::Result<u8> {
    let get = async |&mirror: &u8| {
        sleep(secs(time_s(mirror))).await;
        Ok(mirror)
    };
    mirrors.try_each_async(get).await
}

#[tokio::test(start_paused = true)]
async fn a_hedge_asks_the_next_endpoint_and_one_that_keeps_losing_is_left() {
    let (mirrors, hedge) = (Endpoints::new([0, 1]), Hedge::new(0.05));
    let first_hangs = |mirror| if mirror == 0 { 600.0 } else { 0.01 };
    for (losses, first) in [(1, 0), (2, 0), (1, 0), (3, 1)] {
        for _ in 0..100 {
            assert_eq!(hedged(&mirrors, &hedge, &|_| 0.01).await.unwrap(), 0);
        }
        for _ in 0..losses {
            let start = Instant::now();
            assert_eq!(hedged(&mirrors, &hedge, &first_hangs).await.unwrap(), 1);
            assert_eq!(start.elapsed(), secs(0.02));
        }
        assert_eq!(*mirrors.current(), first);
    }
}

#[tokio::test(start_paused = true)]
async fn a_mirror_that_mostly_hangs_fails_no_call_and_is_left() {
    #[retrying(effect = none, timeout_s = 1)]
    async fn fetch(mirrors: &Endpoints<u8>, random: &Mutex<u64>, hung: &Count) -> io::Result<()> {
        let get = async |&mirror: &u8| {
            let hangs = mirror == 0 && draw(random) < 0.9 && hung.add() > 0;
            sleep(secs(if hangs { 100.0 } else { 0.02 })).await;
            Ok(())
        };
        mirrors.try_each_async(get).await
    }
    let (mirrors, random, hung) = (Endpoints::new([0, 1]), Mutex::new(1), Count::default());
    assert_eq!(failures(&arrivals(3000, async || fetch(&mirrors, &random, &hung).await).await), 0);
    assert!(hung.get() < 400, "{} requests hung", hung.get());
}

#[tokio::test(start_paused = true)]
async fn the_retry_of_a_cut_round_goes_on_though_others_are_served_and_passes_over_a_held_endpoint()
{
    #[retrying(effect = none)]
    async fn fetch(mirrors: &Endpoints<u8>, asked: &Mutex<Vec<u8>>) -> Result<(), ApiError> {
        let get = async |&mirror: &u8| {
            asked.lock().unwrap().push(mirror);
            match mirror {
                1 => Err(ApiError::Throttled(Some(secs(60.0)))),
                3 => Ok(()),
                _ => std::future::pending().await,
            }
        };
        mirrors.try_each_async(get).await
    }
    #[retrying(effect = none, timeout_s = 1)]
    async fn outer(mirrors: &Endpoints<u8>, asked: &Mutex<Vec<u8>>) -> io::Result<()> {
        fetch(mirrors, asked).await.map_err(|_| Other.into())
    }
    let (mirrors, asked) = (Endpoints::new([0, 1, 2, 3]), Mutex::default());
    let others = arrivals(300, async || mirrors.try_each(|_| io::Result::Ok(())));
    tokio::join!(outer(&mirrors, &asked), others).0.unwrap();
    assert_eq!((asked.into_inner().unwrap(), *mirrors.current()), (vec![0, 1, 2, 3], 0));
}

#[tokio::test(start_paused = true)]
async fn rounds_that_are_joined_in_one_attempt_all_begin_with_the_first() {
    #[retrying]
    async fn all(mirrors: &Endpoints<u8>) -> io::Result<Vec<u8>> {
        let hedge = Hedge::new(0.05);
        join_all((0..5).map(|_| hedged(mirrors, &hedge, &|_| 0.01))).await.into_iter().collect()
    }
    assert_eq!(all(&Endpoints::new([0, 1])).await.unwrap(), [0; 5]);
}

#[derive(Debug, PartialEq)]
struct Status(u16);

impl HasStatus for Status {
    fn status(&self) -> Option<u16> {
        Some(self.0)
    }
}

#[test]
fn a_404_moves_on_only_its_own_round_and_hides_no_outage() {
    let mirrors = Endpoints::new([0, 1]);
    let get = |answers: [u16; 2]| {
        mirrors.try_each_when(status([404, 503]), |&mirror| match answers[mirror] {
            200 => Ok(mirror),
            other => Err(Status(other)),
        })
    };
    for _ in 0..10 {
        assert_eq!((get([404, 200]), *mirrors.current()), (Ok(1), 0));
    }
    assert_eq!(get([403, 200]), Err(Status(403)));
    assert_eq!([get([503, 404]), get([404, 503])], [Err(Status(503)), Err(Status(503))]);
}

#[tokio::test]
async fn an_anyhow_error_fails_over_and_a_dead_endpoint_is_left() {
    let (mirrors, to_first) = (Endpoints::new([0, 1]), Count::default());
    let get = async |&mirror: &u8| -> anyhow::Result<()> {
        Ok(if mirror == 0 { to_first.fail(TimedOut) } else { Ok(()) }?)
    };
    for _ in 0..20 {
        mirrors.try_each_async_when(retry_core::caused_by::<io::Error>(), get).await.unwrap();
    }
    assert_eq!((to_first.get(), *mirrors.current()), (3, 1));
}

#[test]
fn a_condition_does_not_repeat_what_must_not_be() {
    #[retrying(idempotent = false)]
    fn pay(banks: &Endpoints<u8>, sent: &Count) -> Result<(), RetryError<io::Error>> {
        banks.try_each_when(transient().or(|_: &io::Error| true), |_| sent.fail(Other))
    }
    let sent = Count::default();
    assert!(pay(&Endpoints::new([0, 1]), &sent).unwrap_err().in_doubt() && sent.get() == 1);
}

#[test]
fn a_stray_failure_moves_no_other_call_off_an_endpoint_that_serves() {
    let lost = Some(TimedOut);
    let first = Provider::script(&[None, None, None, lost, None, lost, lost, lost]);
    let mirrors = Endpoints::new([0, 1]);
    let firsts = [(); 8].map(|()| {
        mirrors.try_each(|&mirror| if mirror == 0 { first.call() } else { Ok(()) }).unwrap();
        *mirrors.current()
    });
    assert_eq!(firsts, [0, 0, 0, 0, 0, 0, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_stray_throttle_does_not_leave_all_calls_to_a_dead_endpoint() {
    #[retrying]
    async fn fetch(mirrors: &Endpoints<u8>, sent: &Count) -> Result<(), ApiError> {
        let get = async |&mirror: &u8| match mirror {
            0 if sent.add().is_multiple_of(100) => Err(ApiError::Throttled(Some(secs(1.0)))),
            0 => Ok(()),
            _ => Err(ApiError::Throttled(None)),
        };
        mirrors.try_each_async(get).await
    }
    let (mirrors, sent) = (Endpoints::new([0, 1]), Count::default());
    assert_eq!(failures(&arrivals(1000, async || fetch(&mirrors, &sent).await).await), 0);
}

#[tokio::test(start_paused = true)]
async fn a_stray_throttle_sends_only_its_own_call_to_an_endpoint_that_has_yet_to_answer() {
    let (mirrors, sent, hung) = (Endpoints::new([0, 1]), Count::default(), Count::default());
    let get = async |&mirror: &u8| {
        if mirror == 1 {
            hung.add();
        } else if sent.add() == 1 {
            return Err(ApiError::Throttled(Some(secs(1.0))));
        }
        sleep(secs(if mirror == 1 { 300.0 } else { 2.0 })).await;
        Ok(())
    };
    arrivals(200, async || mirrors.try_each_async(&get).await).await;
    assert_eq!(hung.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn calls_wait_for_a_throttled_endpoint_while_the_other_is_down() {
    #[retrying(jitter = none)]
    async fn fetch(mirrors: &Endpoints<u8>, start: Instant) -> Result<(), ApiError> {
        let get = async |&mirror: &u8| match mirror {
            0 if start.elapsed() < secs(4.0) => Err(ApiError::Throttled(Some(secs(4.0)))),
            0 => Ok(()),
            _ => Err(ApiError::Throttled(None)),
        };
        mirrors.try_each_async(get).await
    }
    let (mirrors, start) = (Endpoints::new([0, 1]), Instant::now());
    assert_eq!(failures(&arrivals(500, async || fetch(&mirrors, start).await).await), 0);
}

#[tokio::test(start_paused = true)]
async fn a_throttled_call_is_seldom_sent_to_a_spare_that_keeps_hanging() {
    let (mirrors, hung) = (Endpoints::new([0, 1]), Count::default());
    for call in 0..40 {
        let get = async |&mirror: &u8| match mirror {
            0 if call % 2 == 0 => Err(ApiError::Throttled(Some(secs(500.0)))),
            0 => Ok(()),
            _ => (hung.add(), std::future::pending().await).1,
        };
        let _ = tokio::time::timeout(secs(10.0), mirrors.try_each_async(get)).await;
        sleep(secs(2.0)).await;
    }
    assert_eq!(hung.get(), 3);
}
