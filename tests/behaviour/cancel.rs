//! `cancel`. Many waits here are a day long, so a test that is not woken never ends.

use crate::support::*;
use retry_core::{Budget, CancelToken};
use std::sync::mpsc;
use tokio_util::sync::CancellationToken;

const A_DAY: Policy =
    Policy::builder().base_s(86400.0).cap_s(86400.0).jitter(retry_core::Jitter::None).build_const();

fn ending(result: Result<u32, RetryError<Fault>>) -> (Reason, u32, Fault) {
    let error = result.unwrap_err();
    (error.reason(), error.attempts(), error.into_inner())
}

#[test]
fn a_token_wakes_a_sleeping_thread_and_the_retry_is_refunded() {
    #[retrying(policy = A_DAY, cancel = token, budget = budget, on_retry = |_| sleeping.send(()).unwrap())]
    fn charge(
        token: &CancelToken,
        budget: &Budget,
        sleeping: &mpsc::Sender<()>,
    ) -> Result<u32, RetryError<Fault>> {
        Err(Timeout)
    }
    let (token, budget, (sleeping, asleep)) =
        (CancelToken::new(), Budget::new(2, 0.0), mpsc::channel());
    let retrier = Retrier::new(A_DAY).budget(&budget).on_retry(|_| sleeping.send(()).unwrap());
    std::thread::scope(|scope| {
        let annotated = scope.spawn(|| charge(&token, &budget, &sleeping));
        let function = scope.spawn(|| retrier.cancel(&token).retry(|| Err(Timeout)));
        assert_eq!(asleep.iter().take(2).count(), 2);
        token.cancel();
        for thread in [annotated, function] {
            assert_eq!(ending(thread.join().unwrap()), (Reason::Cancelled, 1, Timeout));
        }
    });
    assert_eq!(budget.available(), 2);
}

#[test]
fn a_cancelled_token_allows_the_first_attempt_and_no_hook_or_sleep() {
    #[retrying(cancel = token, on_retry = |_| panic!("hook"), sleep = |_| panic!("sleep"))]
    fn charge(w: &World, token: &CancelToken) -> Result<u32, RetryError<Fault>> {
        w.call()
    }
    let token = CancelToken::new();
    token.cancel();
    assert_eq!(charge(&World::failing(&[]), &token), Ok(1));
    assert_eq!(ending(charge(&World::always(Timeout), &token)).0, Reason::Cancelled);
    assert_eq!(ending(charge(&World::always(Declined), &token)).0, Reason::NotRetryable);
}

struct Client {
    shutdown: CancellationToken,
    finished: u32,
}

impl Client {
    async fn attempt(&mut self) -> Result<u32, Fault> {
        sleep(secs(10.0)).await;
        self.finished += 1;
        Err(Timeout)
    }

    #[retrying(policy = A_DAY, cancel = self.shutdown.cancelled())]
    async fn charge(&mut self) -> Result<u32, RetryError<Fault>> {
        self.attempt().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_future_wakes_a_sleeping_task_but_never_drops_an_attempt() {
    for (cancel_at, ends_at) in [(5.0, 10), (60.0, 60)] {
        let (shutdown, start) = (CancellationToken::new(), Instant::now());
        let mut client = Client { shutdown: shutdown.clone(), finished: 0 };
        let task = tokio::spawn(async move { (client.charge().await, client.finished) });
        sleep(secs(cancel_at)).await;
        shutdown.cancel();
        let (result, finished) = task.await.unwrap();
        assert_eq!(
            (ending(result), finished, start.elapsed().as_secs()),
            ((Reason::Cancelled, 1, Timeout), 1, ends_at)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn any_future_will_do_and_it_is_made_once() {
    #[retrying(attempts = unlimited, base_s = 4, multiplier = 1, jitter = none, cancel = sleep(secs(10.0)))]
    async fn charge() -> Result<u32, RetryError<Fault>> {
        Err(Timeout)
    }
    assert_eq!(ending(charge().await), (Reason::Cancelled, 3, Timeout));

    let retrier = retrier(
        policy().unlimited_attempts().base_s(4.0).multiplier(1.0).jitter(retry_core::Jitter::None),
    );
    let task = tokio::spawn(async move {
        retrier.cancel(sleep(secs(10.0))).retry_async(|| async { Err(Timeout) }).await
    });
    assert_eq!(ending(task.await.unwrap()), (Reason::Cancelled, 3, Timeout));
}

#[tokio::test(start_paused = true)]
async fn dropping_the_future_stops_everything_and_frees_the_arguments() {
    #[retrying(policy = A_DAY)]
    async fn charge(w: &World, held: Arc<()>) -> Result<u32, Fault> {
        drop(held);
        w.call()
    }
    let (w, held) = (World::always(Timeout), Arc::new(()));
    tokio::time::timeout(secs(1.0), charge(&w, Arc::clone(&held))).await.unwrap_err();
    sleep(secs(1e6)).await;
    assert_eq!((w.calls.get(), Arc::strong_count(&held)), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn cancel_listens_from_the_start() {
    use tokio::sync::Notify;
    async fn signal(shutdown: &Notify) {
        shutdown.notified().await;
    }
    #[retrying(cancel = signal(shutdown))]
    async fn call(shutdown: &Notify) -> Result<(), RetryError<io::Error>> {
        tokio::task::yield_now().await;
        shutdown.notify_waiters();
        Err(TimedOut.into())
    }
    let error = call(&Notify::new()).await.unwrap_err();
    assert_eq!((error.reason(), error.attempts()), (Reason::Cancelled, 1));
}

#[tokio::test(start_paused = true)]
async fn a_closure_listens_for_cancel_from_the_start_too() {
    let shutdown = tokio::sync::Notify::new();
    let retrier = Retrier::<io::Error>::new(Policy::DEFAULT);
    let call = retrier.cancel(async { shutdown.notified().await }).retry_async(|| async {
        shutdown.notify_waiters();
        Err::<(), _>(TimedOut.into())
    });
    assert_eq!(summary(call.await), (Reason::Cancelled, 1, true));
}

#[tokio::test(start_paused = true)]
async fn cancel_is_evaluated_once_whatever_its_name() {
    struct Signal(Provider);
    impl Signal {
        fn cancelled(&self) -> tokio::time::Sleep {
            self.0.call().unwrap();
            tokio::time::sleep(secs(10.0))
        }
    }
    struct Client(std::sync::Arc<tokio_util::sync::CancellationToken>);
    impl Client {
        fn stop(&mut self) -> io::Result<()> {
            self.0.cancel();
            Err(TimedOut.into())
        }
        #[retrying(cancel = self.0.cancelled())]
        async fn call(&mut self) -> Result<(), RetryError<io::Error>> {
            self.stop()
        }
    }
    #[retrying(attempts = 9, base_s = 4, multiplier = 1, jitter = none, cancel = signal.cancelled())]
    async fn call(signal: &Signal) -> Result<(), RetryError<io::Error>> {
        Err(TimedOut.into())
    }
    let signal = Signal(Provider::failing(&[]));
    assert_eq!((summary(call(&signal).await), signal.0.calls()), ((Reason::Cancelled, 3, true), 1));
    assert_eq!(summary(Client(std::sync::Arc::default()).call().await).0, Reason::Cancelled);
}
