//! The backoff: how long each wait is, and how many there are.

use crate::support::*;
use retry_core::{Jitter, backoff};

#[test]
fn first_success_does_not_sleep() {
    #[retrying(sleep = |d| w.sleep(d))]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::default();
    assert_eq!(charge(&w).unwrap(), "ok");
    assert_eq!(w.seen(), (1, vec![]));
}

#[test]
fn delay_doubles_to_the_cap_and_is_scaled_by_jitter() {
    #[retrying(attempts = 7, base_s = 0.25, cap_s = 5, sleep = |d| w.sleep(d), rng = || 0.5)]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::down();
    charge(&w).unwrap_err();
    assert_eq!(w.seen(), (7, vec![0.125, 0.25, 0.5, 1.0, 2.0, 2.5]));
}

#[test]
fn the_default_is_three_attempts_with_a_doubling_backoff() {
    let run = every_form!([], retrier(policy()));
    run(World::failing(&[])).succeeded(&[]);
    run(World::failing(&[Timeout, Refused])).succeeded(&[0.1, 0.2]);
    run(World::always(Timeout)).stopped(Reason::AttemptsExhausted, &[0.1, 0.2]);
    run(World::always(Declined)).stopped(Reason::NotRetryable, &[]);
    run(World::failing(&[Timeout, Timeout, Declined])).stopped(Reason::NotRetryable, &[0.1, 0.2]);
}

#[test]
fn one_attempt_never_sleeps() {
    let run = every_form!([attempts = 1], retrier(policy().attempts(1)));
    run(World::always(Timeout)).stopped(Reason::AttemptsExhausted, &[]);
}

#[test]
fn unlimited_attempts_do_not_run_out() {
    let run = every_form!(
        [attempts = unlimited, cap_s = 0.1],
        retrier(policy().unlimited_attempts().cap_s(0.1))
    );
    run(World::always(Timeout)).succeeded(&[0.1; 100]);
}

#[test]
fn rng_is_clamped_and_drawn_once_per_retry() {
    let run = every_form!([], retrier(policy()));
    for (random, sleeps) in
        [(0.5, [0.05, 0.1]), (-3.0, [0.0, 0.0]), (7.0, [0.1, 0.2]), (f64::NAN, [0.1, 0.2])]
    {
        let seen = run(World::always(Timeout).with_rng(random));
        assert_eq!((seen.sleeps, seen.draws), (sleeps.to_vec(), 2));
    }
    assert_eq!(run(World::failing(&[])).draws + run(World::always(Declined)).draws, 0);
}

#[test]
fn times_round_to_the_nearest_nanosecond() {
    let run = every_form!([base_s = 2.6e-9], retrier(policy().base_s(2.6e-9)));
    assert_eq!(run(World::always(Timeout).with_rng(0.55)).sleeps, [2e-9, 3e-9]);
}

#[test]
fn multiplier_grows_to_the_cap() {
    let run = every_form!(
        [attempts = 5, base_s = 1, cap_s = 10, multiplier = 3],
        retrier(policy().attempts(5).base_s(1.0).cap_s(10.0).multiplier(3.0))
    );
    assert_eq!(run(World::always(Timeout)).sleeps, [1.0, 3.0, 9.0, 10.0]);
}

#[test]
fn each_jitter_spans_its_range() {
    macro_rules! check {
        ($word:tt, $jitter:expr, $at_0:expr, $at_half:expr, $at_1:expr) => {
            let run = every_form!(
                [attempts = 4, base_s = 2, cap_s = 7, jitter = $word],
                retrier(policy().attempts(4).base_s(2.0).cap_s(7.0).jitter($jitter))
            );
            let sleeps =
                [0.0, 0.5, 1.0].map(|random| run(World::always(Timeout).with_rng(random)).sleeps);
            assert_eq!(sleeps, [$at_0, $at_half, $at_1]);
        };
    }
    check!(full, Jitter::Full, [0.0, 0.0, 0.0], [1.0, 2.0, 3.5], [2.0, 4.0, 7.0]);
    check!(equal, Jitter::Equal, [1.0, 2.0, 3.5], [1.5, 3.0, 5.25], [2.0, 4.0, 7.0]);
    check!(none, Jitter::None, [2.0, 4.0, 7.0], [2.0, 4.0, 7.0], [2.0, 4.0, 7.0]);
    check!(0.5, Jitter::Fraction(0.5), [1.0, 2.0, 3.5], [2.0, 4.0, 5.25], [3.0, 6.0, 7.0]);
    check!(decorrelated, Jitter::Decorrelated, [2.0, 2.0, 2.0], [4.0, 4.5, 4.5], [6.0, 7.0, 7.0]);
}

#[test]
fn fixed_and_immediate_backoffs_do_not_grow() {
    let fixed = every_form!(
        [backoff = backoff::fixed(secs(9.0))],
        retrier(policy()).backoff(backoff::fixed(secs(9.0)))
    );
    assert_eq!(fixed(World::always(Timeout).with_rng(0.5)).sleeps, [9.0, 9.0]);
    let immediate = every_form!(
        [backoff = backoff::immediate()],
        retrier(policy()).backoff(backoff::immediate())
    );
    assert_eq!(immediate(World::always(Timeout)).sleeps, [0.0, 0.0]);
}

#[test]
fn a_list_ends_with_its_delays_or_with_the_attempts() {
    let long = every_form!(
        [attempts = 9, backoff = backoff::list([secs(3.0), secs(1.0)])],
        retrier(policy().attempts(9)).backoff(backoff::list(vec![secs(3.0), secs(1.0)]))
    );
    long(World::always(Timeout)).stopped(Reason::AttemptsExhausted, &[3.0, 1.0]);
    let short = every_form!(
        [backoff = backoff::list([secs(1.0); 9])],
        retrier(policy()).backoff(backoff::list([secs(1.0); 9]))
    );
    short(World::always(Timeout)).stopped(Reason::AttemptsExhausted, &[1.0, 1.0]);
}

#[test]
fn the_alibaba_schedule_backs_off_harder_when_throttled() {
    const NORMAL: Policy = Policy::builder().cap_s(20.0).jitter(Jitter::None).build_const();
    const THROTTLED: Policy = NORMAL.to_builder().base_s(0.5).jitter(Jitter::Equal).build_const();
    let run = every_form!(
        [attempts = 4, backoff = backoff::by_throttling(NORMAL, THROTTLED)],
        retrier(policy().attempts(4)).backoff(backoff::by_throttling(NORMAL, THROTTLED))
    );
    run(World::failing(&[Timeout, Busy(None), Timeout]).with_rng(0.5)).succeeded(&[0.1, 0.75, 0.4]);
}

#[test]
fn an_own_strategy_sees_the_context_and_can_stop() {
    let run = every_form!(
        [
            attempts = 9,
            backoff = |f| (f.error() != Some(&Refused))
                .then(|| f.slept() + f.previous_delay() + secs(f.random()) * (f.retries() + 1))
        ],
        retrier(policy().attempts(9)).backoff_fn(|f| (f.error() != Some(&Refused))
            .then(|| f.slept() + f.previous_delay() + secs(f.random()) * (f.retries() + 1)))
    );
    run(World::failing(&[Timeout, Timeout, Timeout, Refused]))
        .stopped(Reason::AttemptsExhausted, &[1.0, 4.0, 12.0]);
}
