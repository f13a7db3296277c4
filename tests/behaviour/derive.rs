//! `#[derive(Transient)]`.

use crate::support::*;
use std::io;

#[derive(Debug, thiserror::Error, Transient)]
enum PayError<E> {
    #[error("timeout")]
    #[transient]
    Timeout,
    #[error("busy")]
    #[transient(after = wait, no_effect, throttled)]
    Busy { wait: Option<Duration> },
    #[error("locked by {0}")]
    #[transient(after = 1)]
    Locked(u8, Duration),
    #[error(transparent)]
    #[transient(inner)]
    Io(#[from] io::Error),
    #[error("{step} failed")]
    #[transient(inner)]
    Step { step: u8, source: Box<io::Error> },
    #[error("backend")]
    #[transient(inner = 1)]
    Backend(u8, E),
    #[error("declined")]
    Declined,
}

#[test]
fn each_variant_gives_the_verdict_that_it_is_marked_with() {
    let refused = || io::Error::from(io::ErrorKind::ConnectionRefused);
    let cases = [
        (PayError::Timeout, Verdict::retry()),
        (PayError::Busy { wait: None }, Verdict::retry().throttled().no_effect()),
        (
            PayError::Busy { wait: Some(secs(2.0)) },
            Verdict::retry().throttled().no_effect().after(secs(2.0)),
        ),
        (PayError::Locked(1, secs(3.0)), Verdict::retry().after(secs(3.0))),
        (PayError::Io(refused()), Verdict::retry().no_effect()),
        (PayError::Step { step: 1, source: Box::new(refused()) }, Verdict::retry().no_effect()),
        (PayError::Backend(1, Timeout), Verdict::retry()),
        (PayError::Backend(1, Declined), Verdict::stop().no_effect()),
        (PayError::Declined, Verdict::stop()),
    ];
    for (error, verdict) in cases {
        assert_eq!(error.verdict(), verdict, "{error}");
    }
}

#[test]
fn structs_need_bounds_only_on_what_they_ask() {
    #[derive(Transient)]
    #[transient(no_effect)]
    struct Marked<T>(T);
    #[derive(Transient)]
    struct Unmarked;
    #[derive(Transient)]
    #[transient(inner)]
    struct Wrapper<'a, E: ?Sized>(&'a E);

    assert_eq!(Marked("not transient").verdict(), Verdict::retry().no_effect());
    assert_eq!(Unmarked.verdict(), Verdict::stop());
    assert_eq!(Wrapper::<dyn Transient>(&Timeout).verdict(), Verdict::retry());
}

#[test]
fn a_step_can_be_marked_as_unsafe_to_repeat() {
    #[derive(Transient)]
    #[transient(not_idempotent, throttled)]
    struct PostFailed;

    assert_eq!(PostFailed.verdict(), Verdict::retry().not_idempotent().throttled());
}

#[test]
fn only_a_marked_refusal_is_certain() {
    #[derive(Transient)]
    enum Refusal {
        #[permanent]
        Unreadable,
        #[permanent(no_effect)]
        Declined,
    }
    #[derive(Transient)]
    #[permanent(no_effect)]
    struct Invalid;

    assert_eq!(Refusal::Unreadable.verdict(), Verdict::stop());
    assert_eq!(Refusal::Declined.verdict(), Verdict::stop().no_effect());
    assert_eq!(Invalid.verdict(), Verdict::stop().no_effect());
}

#[test]
fn a_function_judges_the_error_of_another_library() {
    #[allow(clippy::trivially_copy_pass_by_ref, reason = "the derive passes a reference")]
    fn judge(_: &std::fmt::Error) -> Verdict {
        Verdict::retry().throttled()
    }
    #[derive(Transient)]
    enum AppError {
        #[transient(with = judge)]
        Boxed(Box<std::fmt::Error>),
        #[transient(with = judge, inner = 1)]
        Named((), std::fmt::Error),
    }
    for error in [AppError::Boxed(Box::default()), AppError::Named((), std::fmt::Error)] {
        assert_eq!(error.verdict(), Verdict::retry().throttled());
    }
}
