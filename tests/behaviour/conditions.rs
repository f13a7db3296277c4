//! Which errors and values are retried.

use crate::support::*;
use retry_core::condition::{
    Condition, always, at_most, code, has_cause, never, standard, status, transient,
};
use retry_core::{Context, caused_by};
use std::error::Error;

#[test]
fn retries_connection_and_timeout_errors() {
    #[retrying(attempts = 3, base_s = 0.25, cap_s = 1.0, sleep = |d| w.sleep(d), rng = || 1.0)]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::failing(&[ErrorKind::TimedOut, ErrorKind::ConnectionReset]);
    assert_eq!(charge(&w).unwrap(), "ok");
    assert_eq!(w.seen(), (3, vec![0.25, 0.5]));
}

#[test]
fn other_errors_return_at_once() {
    #[retrying(sleep = |d| w.sleep(d))]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::failing(&[ErrorKind::InvalidInput]);
    assert_eq!(charge(&w).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(w.seen(), (1, vec![]));
}

#[test]
fn retry_on_takes_a_pattern() {
    #[derive(Debug, PartialEq)]
    enum PayError {
        Timeout,
        Status(u16),
    }
    #[retrying(attempts = 9, retry_on = PayError::Timeout | PayError::Status(500..=599), sleep = |_| ())]
    fn charge(script: &mut Vec<PayError>) -> Result<(), PayError> {
        Err(script.remove(0))
    }
    let mut script =
        vec![PayError::Timeout, PayError::Status(503), PayError::Status(402), PayError::Timeout];
    assert_eq!(charge(&mut script), Err(PayError::Status(402)));
}

#[test]
fn erased_errors_are_judged_by_their_causes() {
    use anyhow::Context;
    use retry_core::caused_by;
    #[retrying(attempts = 9, when = caused_by::<io::Error>(), sleep = |d| w.sleep(d))]
    fn charge(w: &IoWorld) -> anyhow::Result<&'static str> {
        w.call().context("charging the card")
    }
    let w = IoWorld::failing(&[ErrorKind::ConnectionRefused, ErrorKind::PermissionDenied]);
    charge(&w).unwrap_err();
    assert_eq!(w.calls.get(), 2);
}

/// The same condition value through the attribute and the functions.
macro_rules! when {
    ($($condition:tt)*) => {
        every_form!(
            [attempts = 12, cap_s = 0.1, when = $($condition)*],
            retrier(policy().attempts(12).cap_s(0.1)).condition($($condition)*)
        )
    };
}

#[test]
fn never_and_always_ignore_the_error() {
    when!(never())(World::always(Timeout)).stopped(Reason::NotRetryable, &[]);
    when!(always())(World::always(Declined)).stopped(Reason::AttemptsExhausted, &[0.1; 11]);
}

#[test]
fn a_closure_or_a_pattern_replaces_the_types_verdict() {
    let closure = every_form!(
        [when = |fault| *fault == Declined],
        retrier(policy()).when(|fault| *fault == Declined)
    );
    closure(World::failing(&[Declined, Timeout])).stopped(Reason::NotRetryable, &[0.1]);
    let pattern = every_form!(
        [retry_on = Fault::Api(status, _) if *status >= 500],
        retrier(policy()).when(|fault| matches!(fault, Api(500.., _)))
    );
    pattern(World::failing(&[Api(500, ""), Api(499, "")])).stopped(Reason::NotRetryable, &[0.1]);
}

#[test]
fn each_status_can_have_its_own_limit() {
    let run = when!(status([429]).and(at_most(10)).or(status(500..=599).and(at_most(2))));
    run(World::always(Api(429, ""))).stopped(Reason::AttemptsExhausted, &[0.1; 10]);
    run(World::always(Api(503, ""))).stopped(Reason::AttemptsExhausted, &[0.1; 2]);
    run(World::always(Api(402, ""))).stopped(Reason::NotRetryable, &[]);
}

#[test]
fn attempts_bounds_a_larger_limit() {
    assert_eq!(when!(at_most(50))(World::always(Timeout)).calls, 12);
}

#[test]
fn a_condition_can_choose_codes_and_be_negated() {
    let run = when!(code(["Locked", "Stale"]).and(status([400]).not()));
    run(World::failing(&[Api(409, "Locked"), Api(409, "Stale"), Api(400, "Stale")]))
        .stopped(Reason::NotRetryable, &[0.1; 2]);
    run(World::always(Api(409, "locked"))).stopped(Reason::NotRetryable, &[]);
}

#[test]
fn the_standard_condition() {
    let run = when!(standard());
    let statuses = [429, 500, 502, 503, 504].map(|status| Api(status, ""));
    run(World::failing(&statuses)).succeeded(&[0.1; 5]);
    run(World::failing(&[Timeout, Api(400, "Throttling"), Api(400, "RequestTimeout")]))
        .succeeded(&[0.1; 3]);
    for fault in [Declined, Api(402, "card_declined"), Api(501, "")] {
        run(World::always(fault)).stopped(Reason::NotRetryable, &[]);
    }
    assert_eq!(
        standard().check(&Api(400, "SlowDown"), &Context::default()),
        Verdict::retry().throttled().no_effect()
    );
}

#[test]
fn combining_keeps_a_hint() {
    let world = || World::failing(&[busy_for(10.0)]);
    when!(always().or(transient()))(world()).succeeded(&[11.0]);
    when!(transient().and(at_most(1)))(world()).succeeded(&[11.0]);
    when!(transient().not().not())(world()).succeeded(&[11.0]);
}

#[test]
fn a_closure_sees_the_context_and_the_request() {
    let run = every_form!(
        |w| [
            attempts = 9,
            when =
                |_, context| context.slept() < secs(0.5) && context.retries() + 1 == w.calls.get()
        ],
        retrier(policy().attempts(9))
            .condition(|_: &Fault, context: &Context| context.slept() < secs(0.5))
    );
    run(World::always(Api(400, ""))).stopped(Reason::NotRetryable, &[0.1, 0.2, 0.4]);
}

#[test]
fn closures_in_a_chain_need_no_types_and_the_rest_is_evaluated_once() {
    fn limit(w: &World) -> impl Condition<Fault> + use<> {
        w.note("made".into());
        at_most(2)
    }
    #[retrying(attempts = 9, when = limit(w).and(|fault| fault.verdict().throttled()).or(|_, context| context.retries() == 2), sleep = |_| ())]
    fn charge(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    let w = World::always(Timeout);
    charge(&w).unwrap_err();
    assert_eq!((w.calls.get(), w.log.take().len()), (4, 1));
}

#[test]
fn when_ok_polls_and_returns_the_last_value() {
    let run = every_form!(
        [when_ok = |&calls| calls < 3],
        retrier(policy()).when_ok::<u32>(|&calls| calls < 3)
    );
    run(World::failing(&[Timeout])).succeeded(&[0.1, 0.2]);
    let endless = every_form!(
        [when_ok = |_| Verdict::retry().after(secs(10.0))],
        retrier(policy()).when_ok::<u32>(|_| Verdict::retry().after(secs(10.0)))
    );
    endless(World::failing(&[])).succeeded(&[11.0, 11.0]);
    let limited =
        every_form!([when_ok = at_most(1)], retrier(policy()).ok_condition::<u32, _>(at_most(1)));
    limited(World::failing(&[])).succeeded(&[0.1]);
}

#[test]
fn io_errors_are_judged_by_their_kind() {
    use ErrorKind::*;
    let verdict = |kind: ErrorKind| io::Error::from(kind).verdict();
    for kind in [
        TimedOut,
        WouldBlock,
        Interrupted,
        ConnectionReset,
        ConnectionAborted,
        BrokenPipe,
        UnexpectedEof,
        HostUnreachable,
        NetworkUnreachable,
    ] {
        assert_eq!(verdict(kind), Verdict::retry(), "{kind}");
    }
    assert_eq!(verdict(ConnectionRefused), Verdict::retry().no_effect());
    for kind in [NotFound, PermissionDenied, InvalidData, Other] {
        assert_eq!(verdict(kind), Verdict::stop(), "{kind}");
    }
    assert_eq!(io::Error::other(io::Error::from(TimedOut)).verdict(), Verdict::retry());
    assert_eq!(io::Error::new(TimedOut, io::Error::from(NotFound)).verdict(), Verdict::stop());
}

#[derive(Debug, thiserror::Error)]
#[error("charging")]
struct Wrapper(#[from] io::Error);

#[test]
fn causes_are_found_in_any_kind_of_error() {
    fn retries<E, F>(error: E) -> bool
    where
        retry_core::condition::CausedBy: Condition<E, F>,
    {
        caused_by::<io::Error>().check(&error, &Context::default()).is_retry()
    }
    let wrapped = || Wrapper(ErrorKind::TimedOut.into());
    assert!(retries(wrapped()));
    assert!(retries(anyhow::Error::from(wrapped()).context("outer")));
    assert!(retries(eyre::Report::from(wrapped()).wrap_err("outer")));
    assert!(retries(Box::<dyn Error>::from(wrapped())));
    assert!(retries(Box::<dyn Error + Send + Sync>::from(wrapped())));
    assert!(retries(anyhow::Error::from(retry_core::TimedOut)));
    assert!(!retries(anyhow::anyhow!("timed out")));
    assert!(
        has_cause::<Wrapper>().check(&io::Error::other(wrapped()), &Context::default()).is_retry()
    );
}

#[test]
fn a_retrying_caller_does_not_multiply_a_retrying_callee() {
    #[retrying(sleep = |_| ())]
    fn inner(calls: &mut u32) -> Result<(), RetryError<io::Error>> {
        *calls += 1;
        Err(ErrorKind::TimedOut.into())
    }
    #[retrying(sleep = |_| ())]
    fn typed(calls: &mut u32) -> Result<(), RetryError<RetryError<io::Error>>> {
        inner(calls)
    }
    #[retrying(when = caused_by::<io::Error>(), sleep = |_| ())]
    fn erased(calls: &mut u32) -> anyhow::Result<()> {
        Ok(inner(calls)?)
    }
    let mut calls = 0;
    assert!(typed(&mut calls).unwrap_err().in_doubt(), "doubt carries over");
    erased(&mut calls).unwrap_err();
    assert_eq!(calls, 3 + 3);
}

#[test]
fn a_cause_under_any_retry_error_was_retried_already() {
    let mut failures = [ErrorKind::TimedOut, ErrorKind::ConnectionRefused].into_iter();
    let inner = Retrier::new(policy().attempts(2).build().unwrap())
        .condition(caused_by::<io::Error>())
        .sleep(|_| ());
    let error = anyhow::Error::from(
        inner.retry(|| Err::<(), _>(Wrapper(failures.next().unwrap().into()))).unwrap_err(),
    );

    let outer = Retrier::new(Policy::DEFAULT)
        .condition(caused_by::<io::Error>().or(has_cause::<Wrapper>().not()));
    let mut errors = Some(error);
    let error = outer.retry(|| Err::<(), _>(errors.take().expect("a second attempt"))).unwrap_err();
    assert_eq!((error.reason(), error.in_doubt()), (Reason::NotRetryable, true));
}

#[tokio::test(start_paused = true)]
async fn the_advice_for_anyhow_covers_several_types_and_timeouts() {
    use anyhow::Context;
    use retry_core::condition::{Condition, caused_by};
    #[derive(Debug, thiserror::Error, Transient)]
    enum PayError {
        #[error("declined")]
        #[permanent(no_effect)]
        Declined,
        #[error("busy")]
        #[transient(no_effect)]
        Busy,
    }
    #[retrying(
        attempts = 9, timeout_s = 5, bind_attempt = attempt,
        when = caused_by::<PayError>().or(caused_by::<io::Error>()),
    )]
    async fn charge(first: u32) -> Result<(), RetryError<anyhow::Error>> {
        match first + attempt.number() {
            1 => std::future::pending().await,
            2 => Ok(tokio::time::timeout(secs(1.0), std::future::pending()).await?),
            3 => Err(io::Error::from(ConnectionReset)).context("reading"),
            4 => Err(PayError::Busy).context("charging"),
            _ => Err(PayError::Declined.into()),
        }
    }
    assert_eq!(summary(charge(0).await), (Reason::NotRetryable, 5, true));
    assert_eq!(summary(charge(3).await), (Reason::NotRetryable, 2, false));
}

#[test]
fn the_context_counts_what_was_slept() {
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
    let mut slept = vec![];
    assert!(call(&Cell::default(), &mut slept).is_err());
    assert_eq!(slept[..2], [secs(0.0), secs(10.5)]);
}
