//! What the caller gets, and how a `RetryError` is found again in another error.

use crate::support::*;

#[test]
fn defaults_return_the_last_error() {
    #[retrying(sleep = |d| w.sleep(d), rng = || 1.0)]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::down();
    assert_eq!(charge(&w).unwrap_err().to_string(), "call 3");
    assert_eq!(w.seen(), (3, vec![0.1, 0.2]));
}

#[test]
fn retry_error_has_reason_and_cause() {
    use retry_core::{Reason, RetryError};
    use std::error::Error;
    #[retrying(attempts = 3, sleep = |d| w.sleep(d))]
    fn charge(w: &IoWorld) -> Result<&'static str, RetryError<io::Error>> {
        w.call()
    }
    let error = charge(&IoWorld::down()).unwrap_err();
    assert_eq!((error.reason(), error.attempts()), (Reason::AttemptsExhausted, 3));
    assert_eq!(error.source().unwrap().to_string(), "call 3");
    assert_eq!(error.into_inner().kind(), ErrorKind::TimedOut);
}

#[test]
fn a_retry_error_keeps_its_stop_and_its_doubt_in_any_wrapper() {
    use retry_core::condition::{Condition, caused_by, transient};
    use retry_core::{Context, GiveUp, Verdict};
    use std::error::Error;
    fn gave_up(kind: ErrorKind) -> RetryError<io::Error> {
        Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry(|| Err::<(), _>(kind.into())).unwrap_err()
    }
    let context = &Context::default();
    for (kind, expected) in
        [(TimedOut, Verdict::stop()), (ConnectionRefused, Verdict::stop().no_effect())]
    {
        let in_io = || io::Error::new(ConnectionRefused, gave_up(kind));
        let boxed = Box::<dyn Error + Send + Sync>::from(gave_up(kind));
        let in_anyhow = anyhow::Error::from(in_io()).context("outer");
        let verdicts = [
            in_io().verdict(),
            transient().not().check(&in_io(), context),
            transient().or(|_: &_| false).not().check(&gave_up(kind), context),
            caused_by::<io::Error>().check(&boxed, context),
            caused_by::<io::Error>().check(&in_anyhow, context),
        ];
        assert_eq!(verdicts, [expected; 5], "{kind}");
        let found = GiveUp::find(in_anyhow.as_ref()).unwrap();
        assert_eq!(
            (found.reason(), found.in_doubt()),
            (Reason::AttemptsExhausted, kind == TimedOut)
        );
    }
    assert_eq!(GiveUp::find(&io::Error::from(TimedOut)), None);
}

#[test]
fn a_give_up_is_found_behind_any_wrapper() {
    #[derive(Debug, thiserror::Error)]
    enum AppError {
        #[error("paying")]
        Boxed(#[source] Box<RetryError<io::Error>>),
        #[error(transparent)]
        Transparent(RetryError<io::Error>),
    }
    #[retrying(idempotent = false)]
    fn charge() -> Result<(), RetryError<io::Error>> {
        Err(TimedOut.into())
    }
    let failed = || charge().unwrap_err();
    for error in [AppError::Boxed(failed().into()), AppError::Transparent(failed())] {
        assert!(retry_core::GiveUp::find(&error).is_some_and(|it| it.in_doubt()), "{error:?}");
    }
}

#[test]
fn a_give_up_is_found_behind_an_arc_but_not_in_text_that_reads_the_same() {
    let gave_up = || retry_core::retry(Policy::DISABLED, refused).unwrap_err();
    assert!(retry_core::GiveUp::find(&Arc::new(gave_up())).is_some_and(|it| !it.in_doubt()));
    assert_eq!(retry_core::GiveUp::find(&io::Error::other(gave_up().to_string())), None);
}

#[test]
fn a_boxed_give_up_is_not_retried_as_its_cause() {
    #[retrying(idempotent = false)]
    fn charge(sent: &Count) -> Result<(), RetryError<io::Error>> {
        sent.fail(TimedOut)
    }
    #[retrying(when = retry_core::caused_by::<io::Error>(), idempotent = true)]
    fn checkout(sent: &Count) -> anyhow::Result<()> {
        Ok(charge(sent).map_err(Box::new)?)
    }
    let sent = Count::default();
    checkout(&sent).unwrap_err();
    assert_eq!(sent.get(), 1);
}
