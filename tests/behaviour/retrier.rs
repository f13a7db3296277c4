//! A stored `Retrier`, with closures and as the option `retrier`.

use crate::support::*;
use retry_core::condition::{Condition, at_most, transient};
use retry_core::{Budget, backoff, retry, retry_async};
use std::sync::LazyLock;

#[derive(Clone)]
struct Client {
    retrier: Retrier<Fault>,
    poller: Retrier<Fault, u32>,
}

fn client(log: &Arc<Mutex<Vec<Duration>>>) -> Client {
    let log = Arc::clone(log);
    let retrier = Retrier::new(policy().attempts(9).build().unwrap())
        .condition(transient().and(at_most(2)))
        .backoff(backoff::fixed(secs(0.001)))
        .budget(Arc::new(Budget::new(100, 0.1)))
        .on_retry(move |retry| log.lock().unwrap().push(retry.delay()))
        .shared();
    Client { poller: retrier.clone().when_ok::<u32>(|&calls| calls < 4).shared(), retrier }
}

#[test]
fn one_retrier_serves_many_threads_and_result_types() {
    let log = Arc::default();
    let client = client(&log);
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(client.retrier.retry(|| Ok("text")), Ok("text")));
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(
                    client.retrier.retry(|| Err::<u8, _>(Timeout)).unwrap_err().attempts(),
                    3
                );
            });
        }
    });
    assert_eq!(*log.lock().unwrap(), [secs(0.001); 8]);
}

#[tokio::test(start_paused = true)]
async fn a_stored_retrier_can_be_spawned_and_keeps_its_hooks_when_extended() {
    let log = Arc::default();
    let client = client(&log);
    let task = tokio::spawn(async move {
        let mut calls = 0;
        let poll = || {
            calls += 1;
            std::future::ready(Ok(calls))
        };
        (
            client.poller.retry_async(poll).await,
            client.retrier.retry_async(|| async { Ok("text") }).await,
        )
    });
    assert_eq!(task.await.unwrap(), (Ok(4), Ok("text")));
    assert_eq!(*log.lock().unwrap(), [secs(0.001); 3]);
}

#[tokio::test(start_paused = true)]
async fn futures_are_send_even_if_the_error_is_not() {
    #[derive(Transient)]
    #[transient]
    struct Local(#[allow(dead_code)] std::rc::Rc<()>);
    let task = tokio::spawn(async {
        let text = String::from("borrowed");
        let operation =
            || async { if text.is_empty() { Ok(text.as_str()) } else { Err(Local(().into())) } };
        let plain =
            retry_async(Policy::DEFAULT, operation).await.err().map(|error| error.attempts());
        let retrier = Retrier::<Box<dyn std::error::Error>>::new(Policy::DEFAULT)
            .when(|error| error.to_string() == "again")
            .on_retry(|_| ());
        let erased = retrier
            .retry_async(|| async { Err::<(), _>("again".into()) })
            .await
            .err()
            .map(|error| error.attempts());
        (plain, erased)
    });
    assert_eq!(task.await.unwrap(), (Some(3), Some(3)));
}

#[test]
fn retry_needs_only_a_policy() {
    let w = World::failing(&[Timeout]);
    assert_eq!(retry(policy().base_s(0.001).build().unwrap(), || w.call()), Ok(2));
}

#[tokio::test(start_paused = true)]
async fn methods_share_one_retrier() {
    struct Store {
        retrier: retry_core::Retrier<io::Error>,
        sent: Count,
    }
    impl Store {
        #[retrying(retrier = self.retrier)]
        async fn read(&mut self) -> io::Result<()> {
            self.sent.fail(NotFound)
        }
    }
    let (log, logged) = std::sync::mpsc::channel();
    let retrier = retry_core::Retrier::new(Policy::builder().attempts(4).build().unwrap())
        .when(|error: &io::Error| error.kind() == NotFound)
        .on_retry(move |retry| log.send(retry.attempts_left()).unwrap());
    let mut store = Store { retrier: retrier.shared(), sent: Count::default() };
    store.read().await.unwrap_err();
    assert_eq!(store.sent.get(), 4);
    assert!(logged.try_iter().eq([Some(3), Some(2), Some(1)]));
}

#[tokio::test(start_paused = true)]
async fn its_timeout_and_its_limits_hold_in_a_spawned_method() {
    struct Store {
        retrier: Arc<Retrier<io::Error>>,
        sent: u32,
    }
    impl Store {
        #[retrying(retrier = self.retrier)]
        async fn write(&mut self, data: Vec<u8>) -> Result<(), RetryError<io::Error>> {
            self.sent += 1;
            drop(data);
            std::future::pending().await
        }
    }
    let retrier =
        Retrier::new(Policy::DEFAULT).timeout(secs(0.01)).breaker(Arc::new(Breaker::new()));
    let mut store = Store { retrier: retrier.shared().into(), sent: 0 };
    let run = async move {
        assert_eq!(summary(store.write(vec![1]).await), (Reason::AttemptsExhausted, 3, true));
        while summary(store.write(vec![1]).await) != (Reason::BreakerOpen, 0, false) {}
        store.sent
    };
    assert!(tokio::spawn(run).await.unwrap() > 20);
}

#[tokio::test(start_paused = true)]
async fn its_pacer_holds_and_its_bool_keeps_the_hint_of_the_type() {
    #[retrying(retrier = retrier)]
    async fn call(retrier: &Retrier<ApiError>, provider: &Limited) -> Result<(), ApiError> {
        provider.call().await
    }
    let retrier = Retrier::new(Policy::DEFAULT)
        .when(|_| true)
        .pacer(Arc::new(retry_core::Pacer::new()))
        .shared();
    let provider = Limited::new(10.0, Some(secs(1.0)));
    assert!(join_all((0..100).map(|_| call(&retrier, &provider))).await.iter().all(Result::is_ok));
}

#[test]
fn a_function_says_for_itself_what_is_safe_to_repeat() {
    static RETRIER: LazyLock<Retrier<io::Error, u32>> = LazyLock::new(|| {
        Retrier::new(Policy::DEFAULT.with_base(Duration::ZERO))
            .idempotent(true)
            .when_ok::<u32>(|n| *n < 2)
            .shared()
    });
    #[retrying(retrier = RETRIER, idempotent = false)]
    fn pay(sent: &Count) -> Result<u32, RetryError<io::Error>> {
        sent.fail(TimedOut).map(|()| 0)
    }
    #[retrying(retrier = RETRIER)]
    fn poll(sent: &Count) -> io::Result<u32> {
        Ok(sent.add())
    }
    assert_eq!(summary(pay(&Count::default())), (Reason::NotIdempotent, 1, true));
    assert_eq!(poll(&Count::default()).unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_function_adds_its_own_hedge_hook_and_cancel() {
    static RETRIER: Retrier<io::Error> = Retrier::constant(Policy::OTEL_EXPORTER);
    static READS: retry_core::Hedge = retry_core::Hedge::new(0.05);
    #[retrying(retrier = RETRIER, effect = none, hedge = READS, cancel = sleep(secs(1.0)), on_retry = |_| _ = hooks.add())]
    async fn read(hooks: &Count) -> Result<(), RetryError<io::Error>> {
        Err(TimedOut.into())
    }
    let hooks = Count::default();
    assert_eq!((summary(read(&hooks).await), hooks.get()), ((Reason::Cancelled, 1, false), 1));
}

#[test]
#[should_panic = "a timeout cannot interrupt a sync function"]
fn a_sync_function_refuses_its_timeout() {
    #[retrying(retrier = retrier)]
    fn call(retrier: &Retrier<io::Error>) -> io::Result<()> {
        Ok(())
    }
    let _ = call(&Retrier::new(Policy::DEFAULT).timeout(secs(1.0)).shared());
}

#[tokio::test(start_paused = true)]
async fn a_body_may_replace_its_own_retrier() {
    struct Connection {
        retrier: Retrier<Fault>,
        /// The attempts of each retrier that is yet to come.
        next: Vec<u32>,
        sent: Vec<String>,
    }
    impl Connection {
        fn fail(&mut self, body: String) -> Result<(), Fault> {
            self.sent.push(body);
            if let Some(attempts) = self.next.pop() {
                self.retrier = retrier(policy().attempts(attempts));
            }
            Err(Refused)
        }
        #[retrying(retrier = self.retrier, sleep = |_| ())]
        fn send(&mut self, body: String) -> Result<(), RetryError<Fault>> {
            self.fail(body)
        }
        #[retrying(retrier = self.retrier)]
        async fn send_async(&mut self, body: String) -> Result<(), RetryError<Fault>> {
            self.fail(body)
        }
    }
    for [first, second, third] in (0..27).map(|n| [n / 9 + 1, n / 3 % 3 + 1, n % 3 + 1]) {
        for is_async in [false, true] {
            let retrier = retrier(policy().attempts(first));
            let mut it = Connection { retrier, next: vec![third, second], sent: vec![] };
            let result =
                if is_async { it.send_async("a".into()).await } else { it.send("a".into()) };
            let error = result.unwrap_err();
            assert_eq!((error.reason(), *error.inner()), (Reason::AttemptsExhausted, Refused));
            assert_eq!(it.sent, vec!["a"; error.attempts() as usize]);
        }
    }
}
