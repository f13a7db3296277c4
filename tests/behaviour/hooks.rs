//! `on_retry` and `or_else`.

use crate::support::*;
use std::sync::MutexGuard;

#[test]
fn on_retry_sees_each_failure_and_the_delay_that_is_slept() {
    let run = every_form!(
        |w| [
            attempts = 4,
            when_ok = |_| true,
            on_retry = |r| w.note(format!("{} {:?} {:?}", r.attempt(), r.outcome(), r.delay()))
        ],
        retrier(policy().attempts(4)).when_ok::<u32>(|_| true).on_retry(|r| w.note(format!(
            "{} {:?} {:?}",
            r.attempt(),
            r.outcome(),
            r.delay()
        )))
    );
    let seen = run(World::failing(&[Timeout, busy_for(10.0)]).with_rng(0.5));
    seen.succeeded(&[0.05, 10.5, 0.2]);
    assert_eq!(seen.log, ["1 Err(Timeout) 50ms", "2 Err(Busy(Some(10s))) 10.5s", "3 Ok(3) 200ms"]);
}

#[test]
fn or_else_falls_back_or_wraps() {
    #[derive(Debug, PartialEq, Transient)]
    enum Error {
        #[transient(inner)]
        Attempt(Fault),
        GaveUp(Reason),
    }
    fn wrap(error: RetryError<Error>) -> Result<u32, Error> {
        Err(Error::GaveUp(error.reason()))
    }
    #[retrying(or_else = |error| Ok(100 + error.attempts()), sleep = |_| ())]
    fn fallback(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    #[retrying(or_else = wrap, sleep = |_| async {})]
    async fn wrapped(w: &World) -> Result<u32, Error> {
        w.call().map_err(Error::Attempt)
    }
    #[retrying(or_else = |error| if error.in_doubt() { Err(error) } else { Ok(0) }, sleep = |_| ())]
    fn partly(w: &World) -> Result<u32, RetryError<Fault>> {
        w.call()
    }
    assert_eq!(
        [World::failing(&[]), World::always(Timeout)].map(|w| fallback(&w)),
        [Ok(1), Ok(103)]
    );
    assert_eq!(
        futures_lite::future::block_on(wrapped(&World::always(Declined))),
        Err(Error::GaveUp(Reason::NotRetryable))
    );
    assert_eq!(
        [Declined, Timeout].map(|fault| partly(&World::always(fault)).ok()),
        [Some(0), None]
    );
}

#[test]
fn a_hook_that_is_not_a_literal_is_made_once() {
    fn counter(w: &World) -> impl FnMut(retry_core::RetryEvent<'_, u32, Fault>) {
        let mut count = 0;
        move |_| {
            count += 1;
            w.note(count.to_string());
        }
    }
    #[retrying(on_retry = counter(w), sleep = |_| ())]
    fn charge(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    let w = World::always(Timeout);
    charge(&w).unwrap_err();
    assert_eq!(w.log.take(), ["1", "2"]);
}

#[test]
fn the_failed_outcome_is_dropped_before_the_sleep() {
    #[retrying(retry_on = _, sleep = |_| assert!(lock.try_lock().is_ok()))]
    fn annotated(lock: &Mutex<()>) -> Result<(), MutexGuard<'_, ()>> {
        Err(lock.try_lock().unwrap())
    }
    let lock = Mutex::new(());
    assert!(annotated(&lock).is_err());
    let retrier =
        Retrier::new(Policy::DEFAULT).when(|_| true).sleep(|_| assert!(lock.try_lock().is_ok()));
    assert_eq!(retrier.retry(|| Err::<(), _>(lock.try_lock().unwrap())).unwrap_err().attempts(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_token_is_refreshed_between_attempts() {
    struct Client {
        token: u32,
    }
    impl Client {
        async fn refresh(&mut self) {
            tokio::task::yield_now().await;
            self.token += 1;
        }
        #[retrying(when = |error| error.kind() == PermissionDenied, on_retry = async |_| self.refresh().await)]
        async fn get(&mut self) -> io::Result<u32> {
            if self.token == 0 { Err(PermissionDenied.into()) } else { Ok(self.token) }
        }
    }
    assert_eq!(tokio::spawn(async { Client { token: 0 }.get().await }).await.unwrap().unwrap(), 1);
}

#[tokio::test(start_paused = true)]
async fn time_in_an_async_hook_counts_against_the_deadline() {
    #[retrying(
        attempts = 9, base_s = 1, multiplier = 1, jitter = none, deadline_s = 10,
        on_retry = async |retry| { tokio::time::sleep(secs(4.0)).await; seen.push(retry.attempt()); },
    )]
    async fn call(seen: &mut Vec<u32>) -> Result<(), RetryError<io::Error>> {
        Err(TimedOut.into())
    }
    let task = tokio::spawn(async {
        let mut seen = vec![];
        (summary(call(&mut seen).await), seen)
    });
    assert_eq!(task.await.unwrap(), ((Reason::DeadlineExceeded, 3, true), vec![1, 2]));

    let policy = Policy::builder().attempts(9).base_s(1.0).multiplier(1.0).deadline_s(10.0);
    let retrier = Retrier::<io::Error>::new(policy.build_const())
        .rng(|| 1.0)
        .on_retry_async(|_| tokio::time::sleep(secs(4.0)));
    let task = tokio::spawn(async move {
        summary(retrier.retry_async(|| async { Err::<(), _>(TimedOut.into()) }).await)
    });
    assert_eq!(task.await.unwrap(), (Reason::DeadlineExceeded, 3, true));
}

#[test]
fn a_hook_never_trims_a_wait_below_the_backoff() {
    use retry_core::Verdict;
    use std::cell::Cell;
    #[retrying(
        base_s = 2, deadline_s = 2.1, jitter = none, clock = || now.get(),
        on_retry = |_| now.set(now.get() + secs(0.5)), sleep = |_| panic!("it waited"),
    )]
    fn call(now: &Cell<Duration>) -> Result<(), RetryError<Verdict>> {
        Err(Verdict::retry().after(secs(1.0)))
    }
    assert_eq!(summary(call(&Cell::default())), (Reason::DeadlineExceeded, 1, true));
}
