//! Work that is carried to another thread or task stays inside its attempt.

use crate::support::*;
use futures::future::BoxFuture;
use retry_core::{carry, carry_async, retry, retry_async};
use tokio::sync::{mpsc, oneshot};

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
    let sent = Count::default();
    let attempt = || std::thread::scope(|it| it.spawn(carry(|| transfer(&sent))).join().unwrap());
    let outer = Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry(attempt);
    assert_eq!(summary(outer), (Reason::AttemptsExhausted, 3, false));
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

/// Defines a test of 100,000 tasks that each carry the next. With `overlaps`, each runs until the next has begun.
macro_rules! chain {
    ($name:ident, overlaps = $overlaps:literal $(, $($option:tt)*)?) => {
        #[tokio::test(start_paused = true)]
        async fn $name() {
            type Pages = mpsc::UnboundedSender<u32>;
            fn task(left: u32, pages: Pages, begun: oneshot::Sender<()>) -> BoxFuture<'static, ()> {
                Box::pin(async move {
                    let _ = begun.send(());
                    page(left, &pages).await.unwrap();
                    pages.send(left).unwrap();
                })
            }
            #[retrying(idempotent = true $(, $($option)*)?)]
            async fn page(left: u32, pages: &Pages) -> io::Result<()> {
                if left > 1 {
                    let (begun, has_begun) = oneshot::channel();
                    tokio::spawn(carry_async(task(left - 1, pages.clone(), begun)));
                    if $overlaps {
                        has_begun.await.unwrap();
                    }
                }
                Ok(())
            }
            let ((pages, mut ended), mut count) = (mpsc::unbounded_channel(), 0);
            tokio::spawn(task(100_000, pages, oneshot::channel().0));
            while ended.recv().await.is_some() {
                count += 1;
            }
            assert_eq!(count, 100_000);
        }
    };
}

chain!(a_long_chain_of_carried_tasks_ends, overlaps = false);
chain!(a_long_chain_ends_when_each_task_has_a_deadline, overlaps = false, deadline_s = 60);
chain!(a_long_chain_ends_when_each_task_still_runs_as_the_next_begins, overlaps = true);
chain!(
    a_long_chain_ends_when_its_tasks_overlap_and_have_deadlines,
    overlaps = true,
    deadline_s = 60
);
