//! `stream::resume`. `tests/network/recipes/` runs it against real servers.

use crate::support::*;
use futures::stream::{self, BoxStream, StreamExt};
use retry_core::stream::resume;

#[tokio::test(start_paused = true)]
async fn a_stream_resumes_from_its_cursor() {
    use futures::TryStreamExt;
    // Each connection gives two items and then breaks.
    let open = async |last: Option<u32>| {
        let from = last.map_or(0, |last| last + 1);
        let items = (from..20)
            .map(move |n| if n < from + 2 { Ok(n) } else { Err(io::Error::from(TimedOut)) });
        Ok::<_, io::Error>(stream::iter(items))
    };
    let items: Vec<u32> = retry_core::stream::resume(Policy::DEFAULT, open, |n: &u32| *n)
        .try_collect()
        .await
        .unwrap();
    assert!(items.into_iter().eq(0..20));
}

const EXACT: Policy =
    Policy::builder().attempts(4).base_s(1.0).jitter(retry_core::Jitter::None).build_const();

/// A connection that gives `items`, and breaks after `seconds`.
async fn connection(
    items: Vec<u32>,
    seconds: f64,
) -> io::Result<BoxStream<'static, io::Result<u32>>> {
    let end = stream::once(async move {
        sleep(secs(seconds)).await;
        Err(ConnectionReset.into())
    });
    Ok(stream::iter(items).map(Ok).chain(end).boxed())
}

#[tokio::test(start_paused = true)]
async fn dropping_next_loses_neither_the_count_nor_the_timer() {
    let (opened, start) = (Count::default(), Instant::now());
    let mut items = resume(EXACT, |_| (opened.add(), connection(vec![], 0.0)).1, |n| *n);
    let last = loop {
        if let Ok(item) = tokio::time::timeout(secs(0.1), items.next()).await {
            break item.unwrap();
        }
    };
    assert_eq!(
        (summary(last), opened.get(), start.elapsed()),
        ((Reason::AttemptsExhausted, 4, true), 4, secs(7.0))
    );
    assert!(items.next().await.is_none() && items.next().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn an_item_that_does_not_move_the_cursor_is_no_progress() {
    let items =
        tokio::spawn(resume(EXACT, |_| connection(vec![7], 0.0), |n| *n).collect::<Vec<_>>());
    assert_eq!(
        items.await.unwrap().iter().map(Result::is_ok).collect::<Vec<_>>(),
        [true, true, true, true, false]
    );
}

#[tokio::test(start_paused = true)]
async fn a_long_connection_starts_the_backoff_over_but_not_the_count() {
    let (delays, mut lengths) = (Mutex::new(vec![]), [0.0, 0.0, 60.0, 0.0, 0.0].into_iter());
    let retrier = Retrier::new(EXACT.with_attempts(5))
        .on_retry(|retry| delays.lock().unwrap().push(retry.delay().as_secs()));
    let last = retrier.resume(|_| connection(vec![], lengths.next().unwrap()), |n| *n).next().await;
    assert_eq!((summary(last.unwrap()).1, &delays.lock().unwrap()[..]), (5, &[1, 2, 1, 2][..]));
}

#[tokio::test(start_paused = true)]
async fn progress_renews_the_deadline_and_a_timeout_cuts_a_stall() {
    let budget = Arc::new(retry_core::Budget::new(1, 0.0));
    let retrier =
        Retrier::new(EXACT.with_deadline(secs(10.0))).timeout(secs(3.0)).budget(budget).shared();
    let open = |last: Option<u32>| connection(vec![last.map_or(0, |n| n + 1)], 1e6);
    let items =
        tokio::spawn(retrier.resume(open, |n| *n).take(20).map(Result::unwrap).collect::<Vec<_>>());
    assert!(items.await.unwrap().into_iter().eq(0..20));
}

#[tokio::test(start_paused = true)]
async fn an_open_breaker_ends_it_with_its_last_error() {
    let breaker = Breaker::new();
    let run = async || {
        let retrier = Retrier::new(EXACT.with_base(Duration::ZERO)).breaker(&breaker).rng(|| 1.0);
        retrier.resume(|_| connection(vec![], 0.0), |n| *n).next().await.unwrap().unwrap_err()
    };
    let mut error = run().await;
    while error.reason() != Reason::BreakerOpen {
        error = run().await;
    }
    assert_eq!(
        (error.inner().kind(), run().await.inner().kind()),
        (ConnectionReset, ConnectionRefused)
    );
}

#[tokio::test(start_paused = true)]
async fn a_connection_earns_once_in_the_budget() {
    let budget = retry_core::Budget::new(3, 1.0);
    let retrier = || Retrier::new(EXACT).budget(&budget);
    retrier().retry_async(|| async { refused() }).await.unwrap_err();
    assert_eq!(budget.available(), 0);
    let items = retrier().resume(|_| async { Ok(stream::iter([Ok(1), Ok(2)])) }, |n: &u32| *n);
    assert_eq!((items.count().await, budget.available()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn progress_does_not_free_what_open_must_not_repeat() {
    #[retrying(idempotent = false)]
    async fn start_paid_job(jobs: &Count) -> io::Result<()> {
        jobs.succeed()
    }
    let jobs = &Count::default();
    let open = |last: Option<u32>| async move {
        start_paid_job(jobs).await?;
        io::Result::Ok(stream::iter([Ok(last.map_or(0, |last| last + 1)), Err(TimedOut.into())]))
    };
    let mut items: Vec<_> = resume(Policy::DEFAULT, open, |item| *item).take(5).collect().await;
    assert_eq!((jobs.get(), items.len()), (1, 2));
    assert_eq!(summary(items.remove(1)), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn a_quiet_stream_outlives_rare_drops() {
    let opened = &Count::default();
    // Each connection pings for an hour and is then cut. Only the tenth has news.
    let open = |_| async move {
        opened.add();
        Ok(stream::iter(0..=120).then(move |tick| async move {
            tokio::time::sleep(secs(30.0)).await;
            if tick < 120 { Ok(opened.get() == 10) } else { Err(io::Error::from(TimedOut)) }
        }))
    };
    let mut items = resume(Policy::DEFAULT, open, |is_news| *is_news);
    while !items.next().await.unwrap().unwrap() {}
    assert_eq!(opened.get(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_ends_where_it_began_made_no_progress() {
    let open = |_| async { Ok(stream::iter([Ok(1), Ok(2), Err(io::Error::from(TimedOut))])) };
    let items: Vec<_> = resume(Policy::DEFAULT, open, |item| *item).take(100).collect().await;
    assert_eq!(items.len(), 7);
    assert_eq!(items[6].as_ref().unwrap_err().reason(), Reason::AttemptsExhausted);
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_is_not_idempotent_is_not_opened_again_after_an_item() {
    let open = |_| async { Ok(stream::iter([Ok(1), Err(io::Error::from(ConnectionRefused))])) };
    let retrier = Retrier::new(Policy::DEFAULT).idempotent(false);
    let items: Vec<_> = retrier.resume(open, |item| *item).collect().await;
    let error = items.last().unwrap().as_ref().unwrap_err();
    assert_eq!((items.len(), error.reason(), error.in_doubt()), (2, Reason::NotIdempotent, true));
}
