//! Which calls are inside an attempt, and how a cancellation reaches them.

use crate::support::*;
use futures_lite::future::poll_once;
use retry_core::CancelToken;

#[test]
fn a_background_task_is_not_inside_a_blocking_facade() {
    #[retrying(idempotent = false)]
    async fn heartbeat() -> io::Result<()> {
        Ok(())
    }
    #[retrying(base_s = 0.001)]
    fn read(runtime: &tokio::runtime::Runtime) -> Result<(), RetryError<io::Error>> {
        runtime.block_on(slow_refusal())
    }
    async fn slow_refusal() -> io::Result<()> {
        sleep(secs(0.02)).await;
        refused()
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.spawn(async {
        while heartbeat().await.is_ok() {
            sleep(secs(0.002)).await;
        }
    });
    let error = read(&runtime).unwrap_err();
    assert_eq!((error.attempts(), error.in_doubt()), (3, false));
}

#[tokio::test(start_paused = true)]
async fn cancel_flows_in() {
    #[retrying(attempts = 9, base_s = 1, jitter = none)]
    async fn inner(sent: &Count) -> io::Result<()> {
        sent.fail(TimedOut)
    }
    #[retrying(cancel = sleep(secs(0.1)))]
    async fn outer(sent: &Count) -> io::Result<()> {
        inner(sent).await
    }
    let sent = Count::default();
    outer(&sent).await.unwrap_err();
    assert!(sent.get() <= 2, "{} requests", sent.get());
}

#[test]
fn a_token_reaches_the_calls_inside_unless_they_do_not_inherit() {
    #[retrying(inherit = inherits, sleep = |_| ())]
    fn inner(inherits: bool) -> Result<(), RetryError<io::Error>> {
        refused()
    }
    #[retrying(cancel = token)]
    fn outer(token: &CancelToken) -> io::Result<[(Reason, u32, bool); 2]> {
        token.cancel();
        Ok([true, false].map(|inherits| summary(inner(inherits))))
    }
    let expected = [(Reason::Cancelled, 1, false), (Reason::AttemptsExhausted, 3, false)];
    assert_eq!(outer(&CancelToken::new()).unwrap(), expected);
}

#[retrying(idempotent = false, base_s = 5, jitter = none)]
async fn transfer(bank: &Provider) -> io::Result<()> {
    bank.call()
}

#[tokio::test(start_paused = true)]
async fn a_step_that_another_task_finishes_reports_to_the_attempt_that_began_it() {
    for (answer, expected) in [
        (None, (Reason::NotIdempotent, 1, true)),
        (Some(ConnectionRefused), (Reason::AttemptsExhausted, 1, false)),
    ] {
        let script = [Some(ConnectionRefused), answer, answer];
        let bank = &*Box::leak(Box::new(Provider::script(&script)));
        let attempt = || async {
            let mut transfer = Box::pin(transfer(bank));
            poll_once(&mut transfer).await;
            drop(tokio::spawn(transfer).await);
            refused()
        };
        assert_eq!(summary(retry_core::retry_async(Policy::DISABLED, attempt).await), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_transfer_that_is_left_in_its_wait_may_yet_take_effect() {
    let (bank, left) = (Provider::failing(&[ConnectionRefused]), Mutex::new(vec![]));
    let attempt = || async {
        let mut transfer = Box::pin(transfer(&bank));
        poll_once(&mut transfer).await;
        left.lock().unwrap().push(transfer);
        refused()
    };
    let outer = retry_core::retry_async(Policy::DEFAULT, attempt).await;
    assert_eq!(summary(outer), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn a_call_under_a_deadline_from_an_earlier_attempt_reports_to_the_attempt_that_polls_it() {
    let bank = Provider::failing(&[]);
    let late_transfer = async {
        sleep(secs(1.0)).await;
        transfer(&bank).await
    };
    let work =
        &tokio::sync::Mutex::new(Box::pin(retry_core::within_async(secs(9.0), late_transfer)));
    let retrier = Retrier::new(Policy::DEFAULT);
    let call = retrier.retry_async_with(|attempt| async move {
        let limit = secs(if attempt.number() == 1 { 0.1 } else { 5.0 });
        drop(tokio::time::timeout(limit, &mut *work.lock().await).await);
        refused()
    });
    assert_eq!(summary(call.await), (Reason::NotIdempotent, 2, true));
}
