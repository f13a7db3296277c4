use super::*;

mod a_busy_attempt_is_cut {
    use super::*;
    #[retrying(attempts = 1, timeout_s = 0.05)]
    async fn drain() -> io::Result<()> {
        for _ in 0..20_000_000 {
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
    #[tokio::test]
    async fn case() {
        assert_eq!(drain().await.unwrap_err().kind(), TimedOut);
    }
}

mod a_long_timeout_does_not_disable_retries {
    use super::*;
    #[retrying(timeout_s = 10, deadline_s = 10, jitter = none)]
    async fn charge(p: &Provider) -> io::Result<()> {
        p.call()?;
        std::future::pending().await
    }
    #[tokio::test(start_paused = true)]
    async fn case() {
        let (p, start) = (Provider::failing(&[ConnectionRefused]), tokio::time::Instant::now());
        assert_eq!(charge(&p).await.unwrap_err().kind(), TimedOut);
        assert_eq!(p.calls(), 2);
        assert!(start.elapsed() <= secs(10.002));
    }
}

mod hinted_waits_stay_spread_near_the_deadline {
    use super::*;
    use retry_core::Verdict;
    #[retrying(attempts = 2, deadline_s = 61, clock = || Duration::ZERO, rng = || random, sleep = |wait| *slept = wait)]
    fn call(random: f64, slept: &mut Duration) -> Result<(), Verdict> {
        Err(Verdict::retry().after(secs(60.0)))
    }
    #[test]
    fn case() {
        let wait = |random| {
            let mut slept = Duration::ZERO;
            let _ = call(random, &mut slept);
            slept
        };
        assert!(
            secs(60.0) <= wait(0.3)
                && wait(0.3) < wait(0.6)
                && wait(0.6) < wait(0.9)
                && wait(0.9) <= secs(61.0)
        );
    }
}

mod cancel_listens_from_the_start {
    use super::*;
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
    #[tokio::test(start_paused = true)]
    async fn case() {
        let error = call(&Notify::new()).await.unwrap_err();
        assert_eq!((error.reason(), error.attempts()), (Reason::Cancelled, 1));
    }
}

mod a_timeout_comes_from_configuration {
    use super::*;
    #[retrying(attempts = 1, timeout = limit)]
    async fn hang(limit: Duration) -> io::Result<()> {
        std::future::pending().await
    }
    #[tokio::test(start_paused = true)]
    async fn case() {
        let start = tokio::time::Instant::now();
        assert_eq!(hang(secs(7.0)).await.unwrap_err().kind(), TimedOut);
        assert_eq!(start.elapsed().as_secs(), 7);
    }
}

mod no_timeout_is_a_timeout_of_none {
    use super::*;
    #[retrying(timeout = limit)]
    async fn slow(limit: Option<Duration>) -> io::Result<()> {
        tokio::time::sleep(secs(3600.0)).await;
        Ok(())
    }
    #[tokio::test(start_paused = true)]
    async fn case() {
        slow(None).await.unwrap();
        slow(Some(secs(1.0))).await.unwrap_err();
    }
}

mod a_short_deadline_from_a_file_leaves_retries {
    use super::*;
    #[retrying(policy = policy, timeout_s = 30)]
    async fn charge(policy: Policy, p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[tokio::test(start_paused = true)]
    async fn case() {
        let (policy, p) = (toml::from_str("deadline_s = 2").unwrap(), Provider::down());
        charge(policy, &p).await.unwrap_err();
        let retrier = Retrier::new(policy).timeout(secs(30.0));
        retrier.retry_async(|| async { p.call() }).await.unwrap_err();
        assert_eq!(p.calls(), 6);
    }
}

mod a_hook_never_trims_a_wait_below_the_backoff {
    use super::*;
    use retry_core::Verdict;
    use std::cell::Cell;
    #[retrying(
        base_s = 2, deadline_s = 2.1, jitter = none, clock = || now.get(),
        on_retry = |_| now.set(now.get() + secs(0.5)), sleep = |_| panic!("it waited"),
    )]
    fn call(now: &Cell<Duration>) -> Result<(), RetryError<Verdict>> {
        Err(Verdict::retry().after(secs(1.0)))
    }
    #[test]
    fn case() {
        assert_eq!(summary(call(&Cell::default())), (Reason::DeadlineExceeded, 1, true));
    }
}

mod the_context_counts_what_was_slept {
    use super::*;
    use retry_core::Verdict;
    use std::cell::Cell;
    #[retrying(
        deadline_s = 11, rng = || 1.0, clock = || now.get(), sleep = |_| (),
        on_retry = |_| now.set(now.get() + secs(0.5)),
        when = |verdict, context| { slept.push(context.slept()); *verdict },
    )]
    fn call(now: &Cell<Duration>, slept: &mut Vec<Duration>) -> Result<(), Verdict> {
        Err(Verdict::retry().after(secs(10.0)))
    }
    #[test]
    fn case() {
        let mut slept = vec![];
        assert!(call(&Cell::default(), &mut slept).is_err());
        assert_eq!(slept[..2], [secs(0.0), secs(10.5)]);
    }
}

mod a_panic_takes_nothing_from_the_budget {
    use super::*;
    use retry_core::Budget;
    use std::panic::catch_unwind;
    static BUDGET: Budget = Budget::new(5, 0.0);
    #[retrying(budget = BUDGET, on_retry = |_| assert!(!in_hook), sleep = |_| panic!("sleep"))]
    fn call(in_hook: bool) -> io::Result<()> {
        Err(TimedOut.into())
    }
    #[test]
    fn case() {
        for in_hook in [true, false] {
            catch_unwind(|| call(in_hook)).unwrap_err();
            let retrier = Retrier::<io::Error>::new(Policy::DEFAULT)
                .budget(&BUDGET)
                .on_retry(move |_| assert!(!in_hook))
                .sleep(|_| panic!("sleep"));
            let run = || retrier.retry(|| Err::<(), _>(TimedOut.into()));
            catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_err();
        }
        assert_eq!(BUDGET.available(), 5);
    }
}

mod a_closure_listens_for_cancel_from_the_start_too {
    use super::*;
    #[tokio::test(start_paused = true)]
    async fn case() {
        let shutdown = tokio::sync::Notify::new();
        let retrier = Retrier::<io::Error>::new(Policy::DEFAULT);
        let call = retrier.cancel(async { shutdown.notified().await }).retry_async(|| async {
            shutdown.notify_waiters();
            Err::<(), _>(TimedOut.into())
        });
        assert_eq!(summary(call.await), (Reason::Cancelled, 1, true));
    }
}

mod cancel_is_evaluated_once_whatever_its_name {
    use super::*;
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
    #[tokio::test(start_paused = true)]
    async fn case() {
        let signal = Signal(Provider::failing(&[]));
        assert_eq!(
            (summary(call(&signal).await), signal.0.calls()),
            ((Reason::Cancelled, 3, true), 1)
        );
        assert_eq!(summary(Client(std::sync::Arc::default()).call().await).0, Reason::Cancelled);
    }
}

mod a_sync_closure_refuses_a_timeout {
    use super::*;
    #[test]
    #[should_panic = "a timeout cannot interrupt a sync closure"]
    fn case() {
        let _ = Retrier::<io::Error>::new(Policy::DEFAULT).timeout(secs(1.0)).retry(|| Ok(()));
    }
}
