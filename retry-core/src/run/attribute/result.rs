//! The result of the body.

use super::Type;
use crate::RetryError;

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` needs a function that returns a `Result`, not `{Self}`",
    label = "this cannot fail, so there is nothing to retry",
    note = "return `Result<{Self}, YourError>`; to poll until a value is ready, add `when_ok = |value| ..`",
    note = "to retry a future, end the body in `async move {{ .. }}` or `Box::pin(async move {{ .. }})`"
)]
pub trait Outcome {
    type Value;
    type Error;

    fn view(&self) -> Result<&Self::Value, &Self::Error>;
}

#[diagnostic::do_not_recommend]
impl<T, E> Outcome for Result<T, E> {
    type Value = T;
    type Error = E;

    #[inline]
    fn view(&self) -> Result<&T, &E> {
        self.as_ref()
    }
}

pub struct Plain;
pub struct BehindAnAlias;

impl<T, E> Type<Result<T, RetryError<E>>> {
    pub fn retry_error(&self) -> BehindAnAlias {
        BehindAnAlias
    }
}

/// Answers for every type that the method above does not.
pub trait NotARetryError {
    fn retry_error(&self) -> Plain {
        Plain
    }
}

impl<R> NotARetryError for Type<R> {}

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` cannot fill in a `RetryError` that is behind an alias",
    label = "write `Result<T, RetryError<E>>` here",
    note = "the body then gives a `Result<T, E>`"
)]
pub trait SpelledOut {}

#[diagnostic::do_not_recommend]
impl SpelledOut for Plain {}

pub fn spelled_out(_: impl SpelledOut) {}

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` takes this for its own `RetryError`, but it is another type",
    label = "write this `RetryError` with its path, as in `sdk::RetryError<E>`"
)]
pub trait Reported {}

#[diagnostic::do_not_recommend]
impl<T, E> Reported for Result<T, RetryError<E>> {}

pub fn reported<R: Reported>() {}
