//! The futures of a `Retrier` and of the tower layer, when they are not simply awaited to the end.

use crate::support::*;
use futures_lite::FutureExt;
use futures_lite::future::{block_on, poll_once};
use retry_core::retry_async;
use retry_core::tower::RetryPolicy;
use std::future::ready;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::task::Poll;
use tower::{Layer, Service};

async fn panics_if_polled_again(mut call: Pin<&mut impl Future<Output = bool>>) -> bool {
    assert!(call.as_mut().await);
    AssertUnwindSafe(call).catch_unwind().await.is_err()
}

/// Unlike an `async` block, this passes on a poll that comes after the end.
fn succeeds<T, E>(
    mut call: Pin<&mut impl Future<Output = Result<T, E>>>,
) -> impl Future<Output = bool> {
    std::future::poll_fn(move |cx| call.as_mut().poll(cx).map(|result| result.is_ok()))
}

#[tokio::test]
async fn a_poll_after_the_end_sends_nothing() {
    let bank = Provider::failing(&[]);
    let closure = pin!(retry_async(Policy::DEFAULT, || ready(bank.call())));
    assert!(panics_if_polled_again(pin!(succeeds(closure))).await);

    let policy = RetryPolicy::new(Retrier::constant(Policy::DEFAULT), |()| Some(()), |()| true);
    let mut service = policy.into_layer().layer(tower::service_fn(|()| ready(bank.call())));
    assert!(panics_if_polled_again(pin!(succeeds(pin!(service.call(()))))).await);
    assert_eq!(bank.calls(), 2);
}

#[test]
fn sleeps_that_end_at_once_do_not_fill_the_stack() {
    let policy = Policy::builder().attempts(100_000).build().unwrap();
    let retrier = Retrier::new(policy).sleep(|_| ready(()));
    let call = retrier.retry_async(|| ready(Err::<(), io::Error>(TimedOut.into())));
    assert_eq!(summary(block_on(call)), (Reason::AttemptsExhausted, 100_000, true));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_panics_after_a_wait_does_not_stand_in_for_one_in_flight() {
    async fn broken() -> io::Result<()> {
        tokio::task::yield_now().await;
        panic!("after a wait")
    }
    #[retrying]
    async fn annotated() -> io::Result<()> {
        broken().await
    }
    #[retrying(idempotent = false)]
    async fn transfer() -> io::Result<()> {
        std::future::pending().await
    }
    let attempt = || async {
        let mut transfer = Box::pin(transfer());
        poll_once(&mut transfer).await;
        std::mem::forget(transfer);
        assert!(AssertUnwindSafe(annotated()).catch_unwind().await.is_err());
        assert!(
            AssertUnwindSafe(retry_async(Policy::DEFAULT, broken)).catch_unwind().await.is_err()
        );
        Err::<(), io::Error>(ConnectionRefused.into())
    };
    let outer = retry_async(Policy::DEFAULT, attempt).await;
    assert_eq!(summary(outer), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn a_closure_that_says_idempotent_answers_for_what_is_dropped_with_it() {
    #[retrying(idempotent = false)]
    async fn transfer() -> io::Result<()> {
        std::future::pending().await
    }
    let keyed = Retrier::new(Policy::DEFAULT).idempotent(true).shared();
    let layer = RetryPolicy::new(keyed.clone(), |()| Some(()), |()| true).into_layer();
    let attempt = || async {
        poll_once(keyed.retry_async(transfer)).await;
        poll_once(layer.layer(tower::service_fn(|()| transfer())).call(())).await;
        Err::<(), io::Error>(ConnectionRefused.into())
    };
    let outer = retry_async(Policy::DEFAULT, attempt).await;
    assert_eq!(summary(outer), (Reason::AttemptsExhausted, 3, true));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_has_ended_holds_nothing_of_its_closure() {
    for answer in [None, Some(NotFound)] {
        let (bank, captured) = (&Provider::script(&[answer]), Arc::new(()));
        let watch = Arc::downgrade(&captured);
        let mut call = pin!(retry_async(Policy::DEFAULT, move || {
            assert_eq!(Arc::strong_count(&captured), 1);
            ready(bank.call())
        }));
        assert_eq!(call.as_mut().await.is_ok(), answer.is_none());
        assert_eq!(watch.strong_count(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hook_is_dropped_before_the_sleep_is_made() {
    let (bank, lock) = (Provider::failing(&[TimedOut]), Mutex::new(()));
    let hook = |_: retry_core::RetryEvent<'_, _, _>| {
        let guard = lock.lock();
        std::future::poll_fn(move |_| guard.as_ref().map_or(Poll::Pending, |_| Poll::Ready(())))
    };
    let sleep = |_| {
        assert!(lock.try_lock().is_ok());
        ready(())
    };
    let retrier = Retrier::new(Policy::DEFAULT).on_retry_async(hook).sleep(sleep);
    retrier.retry_async(|| ready(bank.call())).await.unwrap();
    assert_eq!(bank.calls(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_panic_gives_back_what_the_call_holds_before_its_future_is_dropped() {
    let lock = Mutex::new(());
    let mut call = pin!(retry_async(Policy::DEFAULT, || {
        let guard = lock.lock();
        std::future::poll_fn(move |_| -> Poll<io::Result<()>> { panic!("{guard:?}") })
    }));
    assert!(AssertUnwindSafe(call.as_mut()).catch_unwind().await.is_err());
    assert!(!matches!(lock.try_lock(), Err(std::sync::TryLockError::WouldBlock)));

    let (bank, budget) = (Provider::down(), retry_core::Budget::new(5, 0.1));
    let retrier =
        Retrier::new(Policy::DEFAULT).budget(&budget).sleep(|_| async { panic!("asleep") });
    let mut call = pin!(retrier.retry_async(|| ready(bank.call())));
    assert!(AssertUnwindSafe(call.as_mut()).catch_unwind().await.is_err());
    assert_eq!((bank.calls(), budget.available()), (1, 5));
}

#[tokio::test(start_paused = true)]
async fn a_give_up_in_a_call_that_is_left_pending_counts_further_out() {
    #[retrying(sleep = |_| ())]
    fn leaf(bank: &Provider) -> io::Result<()> {
        bank.call()
    }
    #[retrying]
    async fn middle(bank: &Provider) -> io::Result<()> {
        leaf(bank).unwrap_err();
        std::future::pending().await
    }
    let (bank, left) = (Provider::down(), Mutex::new(vec![]));
    let attempt = || async {
        let mut middle = Box::pin(middle(&bank));
        poll_once(&mut middle).await;
        left.lock().unwrap().push(middle);
        Err::<(), io::Error>(TimedOut.into())
    };
    retry_async(Policy::DEFAULT, attempt).await.unwrap_err();
    assert_eq!(bank.calls(), 3 + 1 + 1);
}

#[tokio::test(start_paused = true)]
async fn many_calls_in_flight_that_had_no_effect_leave_no_doubt() {
    let attempt = || async {
        let refused = || async {
            tokio::task::yield_now().await;
            Err::<(), io::Error>(ConnectionRefused.into())
        };
        let mut calls: Vec<_> =
            (0..33_000).map(|_| Box::pin(retry_async(Policy::DISABLED, refused))).collect();
        for _ in 0..2 {
            for call in &mut calls {
                poll_once(call).await;
            }
        }
        Err::<(), io::Error>(ConnectionRefused.into())
    };
    let outer = retry_async(Policy::DEFAULT, attempt).await;
    assert_eq!(summary(outer), (Reason::AttemptsExhausted, 3, false));
}

#[tokio::test(start_paused = true)]
async fn a_refused_tower_call_keeps_no_permit() {
    use tower::{Service, ServiceBuilder, ServiceExt};
    static PROVIDER: Breaker = Breaker::new();
    let retrier =
        retry_core::Retrier::<io::Error>::new(Policy::DEFAULT).breaker(&PROVIDER).shared();
    let service = ServiceBuilder::new()
        .layer(
            retry_core::tower::RetryPolicy::new(retrier, |_: &()| Some(()), |_| true).into_layer(),
        )
        .concurrency_limit(4)
        .service_fn(|()| async { Err::<(), _>(io::Error::from(TimedOut)) });
    let mut clients = vec![service; 200];
    for client in &mut clients {
        let request = async { client.ready().await?.call(()).await };
        tokio::time::timeout(secs(3600.0), request).await.expect("it hangs").unwrap_err();
    }
}
