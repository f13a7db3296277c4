//! A server's hint, such as `Retry-After`.

use crate::support::*;
use retry_core::Jitter;

#[test]
fn a_hint_outranks_the_cap() {
    use retry_core::Verdict;
    #[retrying(cap_s = 1, jitter = none, when = |_| Verdict::retry().after(Duration::from_secs(7)), sleep = |d| w.sleep(d))]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::down();
    charge(&w).unwrap_err();
    assert_eq!(w.seen(), (3, vec![7.0, 7.0]));
}

#[test]
fn a_hint_is_spread_upwards_whatever_the_cap() {
    let run = every_form!([cap_s = 1], retrier(policy().cap_s(1.0)));
    for (random, wait) in [(0.0, 10.0), (0.5, 10.5), (1.0, 11.0)] {
        let seen = run(World::always(busy_for(10.0)).with_rng(random));
        seen.stopped(Reason::AttemptsExhausted, &[wait, wait]);
        assert_eq!(seen.draws, 2);
    }
}

#[test]
fn the_longer_of_hint_and_backoff_wins() {
    let run = every_form!(
        [base_s = 2, jitter = none],
        retrier(policy().base_s(2.0).jitter(Jitter::None))
    );
    assert_eq!(run(World::always(busy_for(3.0))).sleeps, [3.0, 4.0]);
}

#[test]
fn the_spread_is_trimmed_to_the_deadline_but_the_hint_is_not() {
    let run = every_form!([deadline_s = 10.5], retrier(policy().deadline_s(10.5)));
    run(World::failing(&[busy_for(10.0)])).succeeded(&[10.5]);
    run(World::failing(&[busy_for(10.0)]).with_latency(1.0)).stopped(Reason::DeadlineExceeded, &[]);
}

#[test]
fn the_longest_hint_is_a_minute_or_the_deadline_or_as_given() {
    let default = every_form!([], retrier(policy()));
    default(World::failing(&[busy_for(60.0)])).succeeded(&[66.0]);
    default(World::failing(&[busy_for(60.001)])).stopped(Reason::RetryAfterTooLong, &[]);
    default(World::failing(&[Busy(Some(Duration::MAX))])).stopped(Reason::RetryAfterTooLong, &[]);

    let deadline = every_form!([deadline_s = 600], retrier(policy().deadline_s(600.0)));
    deadline(World::failing(&[busy_for(500.0)])).succeeded(&[550.0]);
    deadline(World::failing(&[busy_for(601.0)])).stopped(Reason::RetryAfterTooLong, &[]);

    let given = every_form!(
        [deadline_s = 600, max_retry_after_s = 5],
        retrier(policy().deadline_s(600.0).max_retry_after_s(5.0))
    );
    given(World::failing(&[busy_for(6.0)])).stopped(Reason::RetryAfterTooLong, &[]);
}

#[test]
fn hinted_waits_stay_spread_near_the_deadline() {
    use retry_core::Verdict;
    #[retrying(attempts = 2, deadline_s = 61, clock = || Duration::ZERO, rng = || random, sleep = |wait| *slept = wait)]
    fn call(random: f64, slept: &mut Duration) -> Result<(), Verdict> {
        Err(Verdict::retry().after(secs(60.0)))
    }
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
