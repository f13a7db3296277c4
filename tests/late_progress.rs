//! This fills a store that the whole process shares, so it is a program of its own.

use retry_core::{Attempt, Policy, Retrier, RetryError};
use std::io;

/// Fails with an error that is certain by itself.
fn refused(mut body: impl FnMut(Attempt)) -> RetryError<io::Error> {
    let result = Retrier::new(Policy::DISABLED).retry_with(|attempt| {
        body(attempt);
        Err::<(), _>(io::ErrorKind::ConnectionRefused.into())
    });
    result.unwrap_err()
}

fn report_after_the_attempt_has_ended() {
    let mut ended = None;
    refused(|attempt| ended = Some(attempt));
    ended.unwrap().progress();
}

#[test]
fn progress_that_is_crowded_out_still_leaves_doubt() {
    let crowded_out = refused(|attempt| {
        let reports = move || {
            attempt.progress();
            (0..200_001).for_each(|_| report_after_the_attempt_has_ended());
        };
        std::thread::spawn(reports).join().unwrap();
    });
    assert!(crowded_out.in_doubt());
    assert!(!refused(|_| ()).in_doubt(), "a later call is not affected");
}
