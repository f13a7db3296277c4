//! Several limits in one call, and one limit in nested calls.

use crate::support::*;
use futures::{StreamExt, stream};
use retry_core::{Budget, Endpoints, Pacer, Rejected, TimedOut};

#[derive(Clone, Copy, Debug, Transient)]
enum Fail {
    #[transient(throttled, no_effect, after = 0)]
    Throttled(Duration),
    #[transient]
    Lost,
    #[transient(inner)]
    Rejected(Rejected),
}

impl From<Rejected> for Fail {
    fn from(rejected: Rejected) -> Self {
        Self::Rejected(rejected)
    }
}

impl From<TimedOut> for Fail {
    fn from(_: TimedOut) -> Self {
        Self::Lost
    }
}

async fn send(api: &Limited) -> Result<(), Fail> {
    api.call().await.map_err(|_| Fail::Throttled(secs(1.0)))
}

/// 3,000 calls, 200 at a time.
async fn batch<T>(call: impl AsyncFn() -> T) -> Vec<T> {
    stream::iter(0..3000).map(|_| call()).buffer_unordered(200).collect().await
}

#[retrying(attempts = 1, pacer = pacer)]
async fn paced(pacer: &Pacer, answer: Result<(), Fail>) -> Result<(), Fail> {
    answer
}

/// A pacer that lets nothing through for this long.
async fn paused(seconds: f64) -> Pacer {
    let pacer = Pacer::new();
    paced(&pacer, Err(Fail::Throttled(secs(seconds)))).await.unwrap_err();
    pacer
}

#[tokio::test(start_paused = true)]
async fn a_cached_lookup_hides_no_throttle() {
    #[retrying(pacer = pacer)]
    async fn call(pacer: &Pacer, api: &Limited) -> Result<(), Fail> {
        paced(pacer, Ok(())).await?;
        send(api).await
    }
    let (pacer, api) = (Pacer::new(), Limited::new(50.0, None));
    let failed = failures(&batch(async || call(&pacer, &api).await).await);
    assert!(failed <= 3, "{failed} failed");
}

/// The rng never admits an attempt, so an open breaker admits just one a second.
#[retrying(attempts = 1, breaker = breaker, budget = budget, rng = || 1.0)]
async fn inner(
    breaker: &Breaker,
    budget: &Budget,
    answer: impl Fn() -> io::Result<()> + Copy,
) -> io::Result<()> {
    answer()
}

#[tokio::test(start_paused = true)]
async fn cached_lookups_hide_neither_an_outage_nor_its_end() {
    #[retrying(breaker = breaker, budget = budget, rng = || 1.0)]
    async fn call(
        breaker: &Breaker,
        budget: &Budget,
        p: &Provider,
        is_nested: bool,
    ) -> io::Result<()> {
        inner(breaker, budget, || Ok(())).await?;
        inner(breaker, budget, || Ok(())).await?;
        if is_nested { inner(breaker, budget, || p.call()).await } else { p.call() }
    }
    for is_nested in [false, true] {
        let (breaker, budget) = (Breaker::new(), Budget::default());
        let (down, up) = (Provider::down(), Provider::failing(&[]));
        arrivals(1000, async || call(&breaker, &budget, &down, is_nested).await).await;
        assert!(down.calls() < 100, "{} were sent", down.calls());
        arrivals(1000, async || call(&breaker, &budget, &up, is_nested).await).await;
        assert!(!breaker.is_open());
    }
}

#[tokio::test(start_paused = true)]
async fn the_successes_inside_a_long_attempt_count_while_it_runs() {
    #[retrying(breaker = breaker)]
    async fn work(breaker: &Breaker, random: &Mutex<u64>) -> io::Result<()> {
        for _ in 0..1000 {
            let answer = || if draw(random) < 0.2 { refused() } else { Ok(()) };
            let _ = inner(breaker, &Budget::default(), answer).await;
            assert!(!breaker.is_open());
        }
        Ok(())
    }
    work(&Breaker::new(), &Mutex::new(1)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_pacer_is_no_outage() {
    #[retrying(pacer = pacer)]
    async fn request(pacer: &Pacer, api: &Limited) -> Result<(), Fail> {
        send(api).await
    }
    #[retrying(breaker = breaker, timeout_s = 2)]
    async fn outer(
        breaker: &Breaker,
        pacer: &Pacer,
        api: &Limited,
    ) -> Result<(), RetryError<Fail>> {
        request(pacer, api).await
    }
    let (breaker, pacer, api) = (Breaker::new(), Pacer::new(), Limited::new(50.0, None));
    let results = batch(async || outer(&breaker, &pacer, &api).await).await;
    let mut errors = results.into_iter().filter_map(Result::err);
    assert!(errors.all(|error| error.reason() != Reason::BreakerOpen));
}

#[tokio::test(start_paused = true)]
async fn a_timeout_in_a_queue_further_in_is_no_outage_and_the_next_round_avoids_that_queue() {
    #[retrying(attempts = 1, breaker = breaker)]
    async fn outer(breaker: &Breaker, mirrors: &Endpoints<Pacer>) -> Result<(), Fail> {
        let round = mirrors.try_each_async(|pacer| paced(pacer, Ok(())));
        tokio::time::timeout(secs(1.0), round).await.unwrap_or(Err(Fail::Lost))
    }
    let (breaker, mirrors) = (Breaker::new(), Endpoints::new([paused(5.0).await, Pacer::new()]));
    outer(&breaker, &mirrors).await.unwrap_err();
    assert!(breaker.health() >= 1.0);
    outer(&breaker, &mirrors).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_open_breaker_leaves_no_call_in_the_queue_and_closes_again() {
    #[retrying(breaker = breaker, pacer = pacer)]
    async fn call(
        breaker: &Breaker,
        pacer: &Pacer,
        start: Instant,
        sent: &Count,
    ) -> Result<(), Fail> {
        sent.add();
        sleep(secs(0.05)).await;
        match start.elapsed().as_millis() {
            ..500 => Err(Fail::Throttled(secs(1.0))),
            500..61_000 => Err(Fail::Lost),
            _ => Ok(()),
        }
    }
    let (breaker, pacer, start, sent) =
        (Breaker::new(), Pacer::new(), Instant::now(), Count::default());
    arrivals(6000, async || call(&breaker, &pacer, start, &sent).await).await;
    assert!(start.elapsed() < secs(63.0), "a minute's calls took {:?}", start.elapsed());
    assert!(sent.get() < 400, "{} were sent", sent.get());
    arrivals(1000, async || call(&breaker, &pacer, start, &sent).await).await;
    assert!(!breaker.is_open());
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_pacer_is_no_slowness_to_a_hedge() {
    #[retrying(effect = none, hedge = hedge)]
    async fn read(hedge: &Hedge, pacer: &Pacer, bodies: &Count) -> Result<(), Fail> {
        bodies.add();
        paced(pacer, Ok(())).await?;
        sleep(secs(0.01)).await;
        Ok(())
    }
    let (hedge, bodies) = (Hedge::new(0.5), Count::default());
    for _ in 0..20 {
        read(&hedge, &Pacer::new(), &bodies).await.unwrap();
    }
    for _ in 0..40 {
        read(&hedge, &paused(5.0).await, &bodies).await.unwrap();
    }
    assert_eq!((bodies.get(), hedge.delay()), (60, Some(secs(0.01))));
}

#[tokio::test(start_paused = true)]
async fn hedging_comes_back_after_a_throttle() {
    #[retrying(effect = none, pacer = pacer, hedge = hedge)]
    async fn read(
        pacer: &Pacer,
        hedge: &Hedge,
        random: &Mutex<u64>,
        start: Instant,
    ) -> Result<(), Fail> {
        if start.elapsed() < secs(0.2) {
            return Err(Fail::Throttled(secs(1.0)));
        }
        sleep(secs(if draw(random) < 0.01 { 1.0 } else { 0.02 })).await;
        Ok(())
    }
    let (pacer, hedge, random, start) =
        (Pacer::new(), Hedge::new(0.05), Mutex::new(1), Instant::now());
    let is_slow_late = async || {
        sleep(secs(draw(&random) * 0.03)).await;
        let began = Instant::now();
        let _ = read(&pacer, &hedge, &random, start).await;
        began - start > secs(180.0) && began.elapsed() > secs(0.9)
    };
    let slow = arrivals(30_000, is_slow_late).await.into_iter().filter(|&it| it).count();
    assert!(slow < 20, "{slow} slow calls in the last two minutes");
}

#[tokio::test(start_paused = true)]
async fn a_timeout_while_an_inner_call_waits_out_a_throttle_is_no_outage() {
    #[retrying]
    async fn inner() -> Result<(), Fail> {
        Err(Fail::Throttled(secs(5.0)))
    }
    #[retrying(attempts = 1, timeout_s = 1, breaker = breaker)]
    async fn outer(breaker: &Breaker) -> Result<(), Fail> {
        inner().await
    }
    let breaker = Breaker::new();
    assert!(matches!(outer(&breaker).await, Err(Fail::Lost)) && breaker.health() >= 1.0);
}
