//! The deadline of one call.

use crate::support::*;

#[test]
fn stops_before_a_sleep_would_pass_the_deadline() {
    use retry_core::{Reason, RetryError};
    #[retrying(attempts = 10, base_s = 0.25, cap_s = 1.0, deadline_s = 1.0,
               sleep = |d| w.sleep(d), clock = || w.now.get(), rng = || 1.0)]
    fn charge(w: &IoWorld) -> Result<&'static str, RetryError<io::Error>> {
        w.call()
    }
    let w = IoWorld::down();
    assert_eq!(charge(&w).unwrap_err().reason(), Reason::DeadlineExceeded);
    assert_eq!(w.seen(), (3, vec![0.25, 0.5]));
}

#[test]
fn a_sleep_may_end_on_the_deadline_but_not_after_it() {
    let run = every_form!(
        [attempts = 9, base_s = 1, deadline_s = 3],
        retrier(policy().attempts(9).base_s(1.0).deadline_s(3.0))
    );
    run(World::always(Timeout)).stopped(Reason::DeadlineExceeded, &[1.0, 2.0]);
    run(World::always(Timeout).with_latency(1e-9)).stopped(Reason::DeadlineExceeded, &[1.0]);
}

#[test]
fn an_attempt_is_never_interrupted_and_nothing_follows_a_late_one() {
    let run = every_form!([deadline_s = 1], retrier(policy().deadline_s(1.0)));
    run(World::failing(&[]).with_latency(60.0)).succeeded(&[]);
    run(World::always(Timeout).with_latency(60.0).with_rng(0.0))
        .stopped(Reason::DeadlineExceeded, &[]);
}

#[test]
fn time_in_a_hook_counts() {
    let run = every_form!(
        |w| [attempts = 9, base_s = 1, deadline_s = 10, on_retry = |_| w.pass(secs(4.0))],
        retrier(policy().attempts(9).base_s(1.0).deadline_s(10.0)).on_retry(|_| w.pass(secs(4.0)))
    );
    run(World::always(Timeout)).stopped(Reason::DeadlineExceeded, &[1.0]);
}

#[test]
fn the_body_sees_its_number_and_the_time_left() {
    #[retrying(base_s = 1, deadline_s = 10, bind_attempt = attempt, sleep = |d| w.sleep(d), clock = || w.now.get(), rng = || 1.0)]
    fn charge(w: &World, seen: &mut Vec<(u32, Option<Duration>)>) -> Result<u32, Fault> {
        seen.push((attempt.number(), attempt.remaining()));
        w.call()
    }
    let mut seen = vec![];
    charge(&World::always(Timeout).with_latency(0.5), &mut seen).unwrap_err();
    assert_eq!(seen, [(1, Some(secs(10.0))), (2, Some(secs(8.5))), (3, Some(secs(6.0)))]);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_counts_from_the_first_poll() {
    #[retrying(attempts = 9, base_s = 1, deadline_s = 3, jitter = none)]
    async fn charge(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    let (a, b) = (World::always(Timeout), World::always(Timeout));
    let policy = policy().attempts(9).base_s(1.0).deadline_s(3.0).jitter(retry_core::Jitter::None);
    let (annotated, function) =
        (charge(&a), retry_core::retry_async(policy.build().unwrap(), || async { b.call() }));
    tokio::time::sleep(secs(100.0)).await;
    annotated.await.unwrap_err();
    function.await.unwrap_err();
    assert_eq!((a.calls.get(), b.calls.get()), (3, 3));
}

#[test]
fn a_hook_does_not_lose_a_retry_that_was_trimmed_to_the_deadline() {
    let run = every_form!(
        |w| [deadline_s = 10.5, on_retry = |_| w.pass(secs(0.25))],
        retrier(policy().deadline_s(10.5)).on_retry(|_| w.pass(secs(0.25)))
    );
    run(World::failing(&[busy_for(10.0)])).succeeded(&[10.25]);
    run(World::failing(&[busy_for(10.5)])).stopped(Reason::DeadlineExceeded, &[]);
}
