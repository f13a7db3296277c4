//! `Attempt::no_retry`, which ends the retries from inside the body.

use crate::support::*;

#[test]
fn a_body_can_end_its_retries() {
    /// It may be retried until it has shown its first output.
    #[retrying(attempts = 9, idempotent = true, sleep = |_| (), bind_attempt = attempt)]
    fn answer(shown: &Count) -> Result<(), RetryError<io::Error>> {
        if attempt.number() == 2 {
            attempt.no_retry();
            shown.add();
        }
        refused()
    }
    let shown = Count::default();
    let error = answer(&shown).unwrap_err();
    assert_eq!((error.attempts(), error.in_doubt(), shown.get()), (2, true, 1));
}

#[test]
fn a_read_adds_no_doubt_and_no_retry_stops_the_calls_around_it() {
    let around = |inner: &dyn Fn()| {
        let outer = Retrier::new(Policy::DEFAULT).idempotent(true).sleep(|_| ());
        summary(outer.retry(|| {
            inner();
            refused()
        }))
    };
    let once = || Retrier::<io::Error>::new(Policy::DISABLED);
    let read = || drop(once().read_only().retry(|| Count::default().fail(TimedOut)));
    assert_eq!(around(&read), (Reason::AttemptsExhausted, 3, false));
    let show = |attempt: retry_core::Attempt| Ok(()).inspect(|()| attempt.no_retry());
    assert_eq!(around(&|| once().retry_with(show).unwrap()), (Reason::NotIdempotent, 1, true));
}
