//! The result of the body.

use crate::RetryError;
use core::marker::PhantomData;
use core::ops::Deref;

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

/// Takes questions about the declared result. It is invariant, so that no lifetime can adapt.
pub struct Declared<T>(PhantomData<fn(T) -> T>);

pub fn declared<T>() -> Declared<T> {
    Declared(PhantomData)
}

pub struct Acceptable;
pub struct BehindAnAlias;
pub struct Borrows;

impl<T, E> Declared<Result<T, RetryError<E>>> {
    pub fn retry_error(&self) -> BehindAnAlias {
        BehindAnAlias
    }
}

impl<T, E: crate::Transient> Declared<Result<T, E>> {
    #[inline]
    pub fn writes(&self, pointers: u8) -> bool {
        E::comes_from_writes(pointers)
    }
}

// One `R` cannot stand for a result that has the lifetime of the parameter, even a hidden one.
impl<R> Declared<fn(&()) -> R> {
    pub fn lifetime(&self) -> Acceptable {
        Acceptable
    }
}

/// Answers, through `Deref`, for every type that the methods above do not.
pub struct Otherwise;

impl<T> Deref for Declared<T> {
    type Target = Otherwise;

    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}

impl Otherwise {
    #[inline]
    pub fn writes(&self, _: u8) -> bool {
        false
    }

    pub fn takes_sql_errors(&self) -> bool {
        false
    }

    pub fn retry_error(&self) -> Acceptable {
        Acceptable
    }

    pub fn lifetime(&self) -> Borrows {
        Borrows
    }
}

#[diagnostic::on_unimplemented(
    message = "the result cannot borrow from a `&mut` argument, which the next attempt needs again",
    label = "a type in here has a hidden lifetime, as `Rows` stands for `Rows<'_>`",
    note = "return an owned value, or retry only the step that can fail and borrow after it",
    note = "if the result borrows nothing from that argument, write its lifetime, as in `Cow<'static, str>`"
)]
pub trait Unborrowed {}

#[diagnostic::do_not_recommend]
impl Unborrowed for Acceptable {}

pub fn unborrowed(_: impl Unborrowed) {}

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` cannot fill in a `RetryError` that is behind an alias",
    label = "write `Result<T, RetryError<E>>` here",
    note = "the body then gives a `Result<T, E>`"
)]
pub trait SpelledOut {}

#[diagnostic::do_not_recommend]
impl SpelledOut for Acceptable {}

pub fn spelled_out(_: impl SpelledOut) {}

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` takes this for its own `RetryError`, but it is another type",
    label = "write this `RetryError` with its path, as in `sdk::RetryError<E>`"
)]
pub trait Reported {}

#[diagnostic::do_not_recommend]
impl<T, E> Reported for Result<T, RetryError<E>> {}

pub fn reported<R: Reported>() {}
