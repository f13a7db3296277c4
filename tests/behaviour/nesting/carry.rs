//! Work that is carried to another thread or task stays inside its attempt.

use crate::support::*;
use retry_core::{carry, carry_async, retry, retry_async};

#[tokio::test(flavor = "multi_thread")]
async fn a_carried_task_is_inside() {
    #[retrying(idempotent = false)]
    async fn charge(charges: Count) -> io::Result<()> {
        charges.succeed()
    }
    #[retrying]
    async fn checkout(charges: &Count) -> Result<(), RetryError<io::Error>> {
        tokio::spawn(retry_core::carry_async(charge(charges.clone()))).await??;
        refused()
    }
    let charges = Count::default();
    let error = checkout(&charges).await.unwrap_err();
    assert_eq!((charges.get(), error.reason(), error.in_doubt()), (1, Reason::NotIdempotent, true));
}

#[test]
fn carried_work_that_had_no_effect_leaves_no_doubt_and_its_attempts_add_up() {
    #[retrying(idempotent = false, sleep = |_| ())]
    fn transfer(sent: &Count) -> io::Result<()> {
        sent.fail(ConnectionRefused)
    }
    let (sent, _waits) = (Count::default(), retry_core::test_util::skip_waits());
    let attempt = || std::thread::scope(|it| it.spawn(carry(|| transfer(&sent))).join().unwrap());
    assert_eq!(summary(retry(Policy::DEFAULT, attempt)), (Reason::AttemptsExhausted, 3, false));
    assert_eq!(sent.get(), 3 + 1 + 1);
}

#[tokio::test(start_paused = true)]
async fn carried_work_that_has_not_ended_is_not_repeated() {
    for aborts in [false, true] {
        let attempt = || async {
            let task = tokio::spawn(carry_async(sleep(secs(60.0))));
            if aborts {
                task.abort();
                task.await.unwrap_err();
            }
            refused()
        };
        let outer = retry_async(Policy::DEFAULT, attempt).await;
        assert_eq!(summary(outer), (Reason::NotIdempotent, 1, true));
    }
}

#[test]
fn work_that_is_carried_from_outside_any_call_is_inside_the_one_that_runs_it() {
    let once = |answer: fn() -> io::Result<()>| retry(Policy::DISABLED, answer);
    let mut work = Some(carry(|| once(|| Ok(()))));
    let attempt = || work.take().unwrap()().map_err(RetryError::into_inner).and(refused());
    assert!(summary(retry(Policy::DISABLED, attempt)).2);
}
