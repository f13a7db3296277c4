//! The breaker in a call. `simulation/` simulates it under load.

use crate::support::*;
use retry_core::condition::Condition;

#[tokio::test(start_paused = true)]
async fn a_breaker_spares_a_dead_provider_and_recovers() {
    static PROVIDER: retry_core::Breaker = retry_core::Breaker::new();
    #[retrying(attempts = 1, breaker = PROVIDER)]
    async fn call(p: &Provider) -> Result<(), RetryError<io::Error>> {
        p.call()
    }
    /// 100 calls a second.
    async fn load(p: &Provider, seconds: u32) -> Vec<RetryError<io::Error>> {
        let mut errors = vec![];
        for _ in 0..seconds * 100 {
            errors.extend(call(p).await.err());
            tokio::time::sleep(secs(0.01)).await;
        }
        errors
    }
    let (down, up) = (Provider::down(), Provider::failing(&[]));
    let errors = load(&down, 40).await;
    assert!(down.calls() <= 240, "{} of 4000 were sent", down.calls());
    let mut refused = errors.iter().filter(|error| error.attempts() == 0);
    assert!(refused.all(|error| error.reason() == Reason::BreakerOpen && !error.in_doubt()));
    load(&up, 3).await;
    assert!(load(&up, 5).await.is_empty());
}

/// The rng never admits an attempt, so an open breaker admits just one a second.
#[retrying(attempts = 1, breaker = breaker, rng = || 1.0)]
async fn once(breaker: &Breaker, p: &Provider) -> Result<(), RetryError<io::Error>> {
    p.call()
}

async fn opened() -> Breaker {
    let (breaker, down) = (Breaker::new(), Provider::down());
    while summary(once(&breaker, &down).await).0 != Reason::BreakerOpen {}
    assert!(breaker.is_open() && breaker.health() < 0.34);
    breaker
}

#[tokio::test(start_paused = true)]
async fn a_refused_call_sends_nothing_and_a_refused_retry_gives_the_real_error() {
    let (breaker, p) = (opened().await, Provider::down());
    let retrier = Retrier::new(Policy::DEFAULT).breaker(&breaker).rng(|| 1.0);
    let error = retrier.retry_async(|| async { p.call() }).await.unwrap_err();
    assert!(error.inner().get_ref().unwrap().is::<retry_core::Rejected>());
    assert_eq!((summary(Err::<(), _>(error)), p.calls()), ((Reason::BreakerOpen, 0, false), 0));

    tokio::time::sleep(secs(1.01)).await;
    let error = retrier.retry_async(|| async { p.call() }).await.unwrap_err();
    assert_eq!(error.inner().kind(), TimedOut);
    assert_eq!(summary(Err::<(), _>(error)), (Reason::BreakerOpen, 1, true));
}

#[tokio::test(start_paused = true)]
async fn declined_cards_and_dropped_futures_do_not_open_it_but_cut_attempts_do() {
    #[retrying(attempts = 1, breaker = breaker, timeout_s = 2, retry_on = _ if false)]
    async fn hang(breaker: &Breaker) -> io::Result<()> {
        std::future::pending().await
    }
    let (breaker, declining) = (Breaker::new(), Provider::failing(&[PermissionDenied; 99]));
    for _ in 0..99 {
        once(&breaker, &declining).await.unwrap_err();
        tokio::time::timeout(secs(1.0), hang(&breaker)).await.unwrap_err();
    }
    assert!(breaker.health() >= 1.0);
    for _ in 0..30 {
        hang(&breaker).await.unwrap_err();
    }
    assert!(breaker.is_open());
}

#[tokio::test(start_paused = true)]
async fn nested_calls_that_share_it_count_a_request_once_and_let_it_recover() {
    #[retrying(attempts = 1, breaker = breaker, rng = || 1.0)]
    async fn outer(breaker: &Breaker, p: &Provider) -> io::Result<()> {
        tokio::task::yield_now().await;
        once(breaker, p).await.map_err(RetryError::into_inner)
    }
    let (nested, alone) = (Breaker::new(), Breaker::new());
    outer(&nested, &Provider::down()).await.unwrap_err();
    once(&alone, &Provider::down()).await.unwrap_err();
    assert!(alone.health() < 1.0 && (nested.health() - alone.health()).abs() < 1e-9);

    let (breaker, up) = (opened().await, Provider::failing(&[]));
    for _ in 0..20 {
        tokio::time::sleep(secs(1.01)).await;
        outer(&breaker, &up).await.unwrap();
    }
    assert!(!breaker.is_open());
}

#[test]
fn an_inner_give_up_counts_as_a_failure() {
    #[derive(Debug, Transient)]
    enum Error {
        #[transient(inner)]
        Inner(RetryError<io::Error>),
        #[transient(inner)]
        Rejected(retry_core::Rejected),
    }
    impl From<retry_core::Rejected> for Error {
        fn from(rejected: retry_core::Rejected) -> Self {
            Self::Rejected(rejected)
        }
    }
    #[retrying(breaker = breaker)]
    fn outer(breaker: &Breaker, kind: ErrorKind) -> Result<(), Error> {
        retry_core::retry(Policy::DISABLED, || Err(kind.into())).map_err(Error::Inner)
    }
    let breaker = Breaker::new();
    outer(&breaker, NotFound).unwrap_err();
    assert!(breaker.health() >= 1.0);
    outer(&breaker, TimedOut).unwrap_err();
    assert!(breaker.health() < 1.0);
}

#[test]
fn many_threads_open_and_close_it() {
    #[retrying(attempts = 1, breaker = breaker, clock = || Duration::ZERO)]
    fn call(breaker: &Breaker, p: &Provider) -> io::Result<()> {
        p.call()
    }
    let (breaker, down) = (Breaker::new(), Provider::down());
    let on_eight_threads = |work: &(dyn Fn() + Sync)| {
        std::thread::scope(|scope| {
            (0..8).for_each(|_| drop(scope.spawn(|| (0..500).for_each(|_| work()))));
        });
    };
    on_eight_threads(&|| drop(call(&breaker, &down)));
    assert!(breaker.is_open() && down.calls() < 400, "{} were sent", down.calls());

    let retrier = Retrier::<io::Error>::new(Policy::DEFAULT).breaker(&breaker).rng(|| 0.0);
    on_eight_threads(&|| drop(retrier.retry(|| Ok(()))));
    assert!(!breaker.is_open() && breaker.health() >= 1.0);
}

#[tokio::test(start_paused = true)]
async fn it_closes_again_when_a_call_shares_it_with_a_task_that_it_spawns() {
    #[retrying(attempts = 1, breaker = breaker, rng = || 1.0, idempotent = true)]
    async fn outer(breaker: &'static Breaker, p: &'static Provider) -> io::Result<()> {
        tokio::spawn(once(breaker, p)).await?.map_err(RetryError::into_inner)
    }
    let (breaker, up) =
        (Box::leak(Box::new(opened().await)), Box::leak(Box::new(Provider::failing(&[]))));
    for _ in 0..100 {
        let _ = outer(breaker, up).await;
        tokio::time::sleep(secs(0.1)).await;
    }
    assert!(!breaker.is_open());
}

#[tokio::test(start_paused = true)]
async fn the_outer_call_counts_a_failure_if_the_inner_one_was_dropped() {
    #[retrying(breaker = breaker)]
    async fn hang(breaker: &Breaker) -> io::Result<()> {
        std::future::pending().await
    }
    #[retrying(attempts = 1, breaker = breaker)]
    async fn outer(breaker: &Breaker) -> io::Result<()> {
        tokio::time::timeout(secs(1.0), hang(breaker)).await?
    }
    let breaker = Breaker::new();
    for _ in 0..30 {
        outer(&breaker).await.unwrap_err();
    }
    assert!(breaker.is_open());
}

#[tokio::test(start_paused = true)]
async fn a_partial_outage_refuses_no_healthy_call() {
    static PROVIDER: Breaker = Breaker::new();
    #[retrying(breaker = PROVIDER)]
    async fn call(dead: bool) -> io::Result<()> {
        sleep(secs(0.01)).await;
        if dead { Err(TimedOut.into()) } else { Ok(()) }
    }
    let (random, mut healthy) = (Mutex::new(1), vec![]);
    for _ in 0..20_000 {
        let dead = draw(&random) < 0.5;
        healthy.extend(Some(tokio::spawn(call(dead))).filter(|_| !dead));
        sleep(secs(0.01)).await;
    }
    let lost = join_all(healthy).await.into_iter().flatten().filter(Result::is_err).count();
    assert!(lost <= 100, "{lost} of about 10,000");
}

#[tokio::test(start_paused = true)]
async fn a_second_outage_is_treated_like_the_first() {
    #[retrying(attempts = 1, breaker = breaker)]
    async fn call(breaker: &Breaker, sent: &Count, up: bool) -> io::Result<()> {
        sleep(secs(0.1)).await;
        if up { sent.succeed() } else { sent.fail(TimedOut) }
    }
    let (breaker, others) = (Breaker::new(), Count::default());
    for _ in 0..2 {
        join_all((0..200).map(|_| call(&breaker, &others, false))).await;
        let sent = Count::default();
        join_all((0..1000).map(|_| call(&breaker, &sent, false))).await;
        assert!(sent.get() < 50, "{} of 1000 were sent", sent.get());
        for _ in 0..3600 {
            let _ = call(&breaker, &others, true).await;
            sleep(secs(0.9)).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_is_no_outage() {
    static PROVIDER: Breaker = Breaker::new();
    #[retrying(breaker = PROVIDER)]
    async fn call(throttled: bool) -> Result<(), ApiError> {
        if throttled { Err(ApiError::Throttled(None)) } else { Ok(()) }
    }
    for _ in 0..100 {
        join_all((0..9).map(|_| call(true))).await;
        call(false).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn retries_that_were_asleep_when_it_opened_are_refused() {
    #[retrying(breaker = breaker, jitter = none, rng = || 1.0)]
    async fn call(breaker: &Breaker, sent: &Count) -> io::Result<()> {
        sleep(secs(0.01)).await;
        sent.fail(TimedOut)
    }
    let (breaker, sent) = (Breaker::new(), Count::default());
    join_all((0..100).map(|_| call(&breaker, &sent))).await;
    assert!(sent.get() <= 101, "{} were sent", sent.get());
}

#[test]
fn of_what_only_when_retries_a_certain_refusal_is_no_outage() {
    #[derive(Clone, Copy, Debug, Transient)]
    enum Error {
        #[permanent(no_effect)]
        Expired,
        Foreign,
    }
    impl From<retry_core::Rejected> for Error {
        fn from(_: retry_core::Rejected) -> Self {
            Self::Expired
        }
    }
    #[retrying(breaker = breaker, when = |_| true, sleep = |_| ())]
    fn call(breaker: &Breaker, error: Error) -> Result<(), Error> {
        Err(error)
    }
    for (error, is_outage) in [(Error::Expired, false), (Error::Foreign, true)] {
        let (first, second) = (Breaker::new(), Breaker::new());
        let when = retry_core::condition::transient().or(|_: &Error| true);
        let retrier = Retrier::new(Policy::DEFAULT).condition(when).breaker(&second).sleep(|_| ());
        for _ in 0..30 {
            call(&first, error).unwrap_err();
            retrier.retry(|| Err::<(), _>(error)).unwrap_err();
        }
        assert_eq!([first.is_open(), second.is_open()], [is_outage; 2]);
    }
}

/// A success takes 50 ms, and a failure `failure_s`, unless the timeout comes first.
#[retrying(breaker = breaker, timeout_s = 1)]
async fn flaky(
    breaker: &Breaker,
    random: &Mutex<u64>,
    share: f64,
    failure_s: f64,
) -> io::Result<()> {
    let fails = draw(random) < share;
    if !fails || failure_s > 0.0 {
        sleep(secs(if fails { failure_s } else { 0.05 })).await;
    }
    if fails { refused() } else { Ok(()) }
}

#[tokio::test(start_paused = true)]
async fn the_few_failures_of_a_batch_are_no_outage_though_they_arrive_together() {
    for failure_s in [0.0, 0.01, 60.0] {
        let (breaker, random) = (Breaker::new(), Mutex::new(1));
        let mut failed = 0;
        for _ in 0..10 {
            let batch = (0..1000).map(|_| flaky(&breaker, &random, 0.05, failure_s));
            failed += failures(&join_all(batch).await);
        }
        // With no breaker, 1.25 fail on average.
        assert!(failed <= 5, "{failed} of 10,000, with failures after {failure_s} s");
    }
}

#[tokio::test(start_paused = true)]
async fn it_opens_when_most_requests_fail_whether_early_or_late() {
    for (share, failure_s) in [(0.95, 0.0), (0.95, 60.0), (1.0, 0.0), (1.0, 60.0)] {
        let (breaker, random) = (Breaker::new(), Mutex::new(1));
        arrivals(100, async || flaky(&breaker, &random, share, failure_s).await).await;
        assert!(breaker.is_open(), "{share} fail after {failure_s} s");
    }
}

#[tokio::test(start_paused = true)]
async fn dropped_calls_do_not_keep_it_closed() {
    let (breaker, random) = (Breaker::new(), Mutex::new(1));
    let dropped = || tokio::time::timeout(secs(0.5), flaky(&breaker, &random, 1.0, 60.0));
    join_all((0..1000).map(|_| dropped())).await;
    arrivals(600, async || flaky(&breaker, &random, 1.0, 0.0).await).await;
    assert!(breaker.is_open());
}

#[test]
fn chance_refuses_hardly_any_call_while_half_fail() {
    #[retrying(attempts = 1, breaker = breaker, rng = || draw(random), clock = || Duration::ZERO)]
    fn call(breaker: &Breaker, random: &Mutex<u64>, sent: &Count) -> io::Result<()> {
        if draw(random) < 0.5 { sent.fail(TimedOut) } else { sent.succeed() }
    }
    let (breaker, random, sent) = (Breaker::new(), Mutex::new(1), Count::default());
    (0..100_000).for_each(|_| drop(call(&breaker, &random, &sent)));
    assert!(sent.get() >= 99_950, "{} were sent", sent.get());
}

#[test]
fn a_give_up_in_anyhow_counts_only_if_it_was_an_outage() {
    #[derive(Debug, thiserror::Error, Transient)]
    #[error("it failed")]
    enum Error {
        #[transient(throttled)]
        Throttled,
        #[transient]
        Down,
    }
    #[retrying(breaker = breaker, when = retry_core::caused_by::<io::Error>())]
    fn outer(breaker: &Breaker, error: fn() -> Error) -> anyhow::Result<()> {
        Ok(retry_core::retry(Policy::DISABLED, || Err(error()))?)
    }
    let breaker = Breaker::new();
    outer(&breaker, || Error::Throttled).unwrap_err();
    assert!(breaker.health() >= 1.0);
    outer(&breaker, || Error::Down).unwrap_err();
    assert!(breaker.health() < 1.0);
}

#[test]
fn long_healthy_sessions_cost_no_budget_and_no_health() {
    #[retrying(budget = budget, breaker = breaker, bind_attempt = attempt, sleep = |_| ())]
    fn consume(budget: &retry_core::Budget, breaker: &Breaker, sessions: &Count) -> io::Result<()> {
        attempt.progress();
        if sessions.add() < 100 { Err(ConnectionReset.into()) } else { Ok(()) }
    }
    let (budget, breaker) = (retry_core::Budget::default(), Breaker::new());
    consume(&budget, &breaker, &Count::default()).unwrap();
    assert!(budget.available() == 10 && breaker.health() >= 1.0);
}

#[tokio::test(start_paused = true)]
async fn a_burst_is_admitted_once_the_failures_are_three_seconds_old() {
    for (quiet_s, is_admitted) in [(2.0, false), (3.0, true)] {
        let (breaker, up) = (opened().await, Provider::failing(&[]));
        sleep(secs(quiet_s)).await;
        let call = async || {
            let retrier = Retrier::<io::Error>::new(Policy::DEFAULT).breaker(&breaker).rng(|| 1.0);
            retrier
                .retry_async(async || {
                    sleep(secs(0.1)).await;
                    up.call()
                })
                .await
        };
        assert_eq!(failures(&join_all((0..100).map(|_| call())).await) == 0, is_admitted);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_retry_gives_the_last_value_of_an_async_closure() {
    sleep(PROBES_BEGUN).await;
    let (breaker, sent) = (&Breaker::new(), Count::default());
    let retrier = Retrier::<io::Error>::new(Policy::DEFAULT.with_attempts(9));
    let retrier = retrier.when_ok::<u16>(|status| *status == 503);
    let retrier = retrier.breaker(breaker).rng(|| 1.0).on_retry(|_| trip(breaker));
    let status = retrier.retry_async(|| async { sent.succeed().map(|()| 503) }).await;
    assert_eq!((status.ok(), sent.get()), (Some(503), 2), "only the probe is admitted");
}
