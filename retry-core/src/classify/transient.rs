use crate::Verdict;

/// An error that knows whether it is worth retrying.
///
/// It decides for every function that gives neither `retry_on` nor `when`. Most error types
/// derive it.
///
/// ```
/// use retry_core::{Transient, Verdict};
///
/// struct SqlError { state: &'static str }
///
/// impl Transient for SqlError {
///     fn verdict(&self) -> Verdict {
///         match self.state {
///             "40001" => Verdict::retry().no_effect(), // rolled back
///             _ => Verdict::stop(),
///         }
///     }
/// }
/// assert!(SqlError { state: "40001" }.verdict().is_retry());
/// ```
#[diagnostic::on_unimplemented(
    message = "nothing says which `{Self}` errors are worth retrying",
    label = "this error type is not `Transient`",
    note = "for your own type: `#[derive(Transient)]`, and mark the retryable variants `#[transient]`",
    note = "for another library's error: wrap it in a variant of your own, marked `#[transient(with = judge)]`, and write `fn judge(error: &TheirError) -> Verdict`",
    note = "or give the option `retry_on = PATTERN` or `when = |error| ..`; `retry_on = _` retries every error",
    note = "for `anyhow::Error` or `Box<dyn Error>`, name each error type that a `?` in the body converts: `when = caused_by::<A>().or(caused_by::<B>())`, with `use retry_core::condition::{{Condition, caused_by}}`; such types are `HttpError` for our `HttpClient`, `reqwest::Error` for a plain client, `std::io::Error` and your own",
    note = "on a `Retrier`, pass that value to `.condition(..)`, and a closure to `.when(..)`"
)]
pub trait Transient {
    /// Whether to retry after this error.
    fn verdict(&self) -> Verdict;

    /// The verdict on an error that `?` would have made one of this type, had the function not
    /// erased it. [`caused_by`](crate::caused_by) asks this if it finds no error of this type.
    ///
    /// `HttpError` answers for a `reqwest::Error`, such as one from reading a body. It is not
    /// public API.
    #[doc(hidden)]
    #[must_use]
    fn verdict_on_source(_error: &(dyn core::error::Error + 'static)) -> Option<Verdict>
    where
        Self: Sized,
    {
        None
    }

    /// Whether any step that can fail with this type may be a write that is not safe to repeat, as a
    /// SQL statement may. It is not public API.
    ///
    /// A derived one looks through no more than `_pointers` boxes, since a type can hold itself in one.
    #[doc(hidden)]
    #[must_use]
    fn comes_from_writes(_pointers: u8) -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// The first argument of [`Transient::comes_from_writes`].
pub const MOST_POINTERS: u8 = 3;

/// Whether a step that fails with `E` may be a write that is not safe to repeat.
pub(crate) fn comes_from_writes<E: Transient>() -> bool {
    E::comes_from_writes(MOST_POINTERS)
}

#[diagnostic::do_not_recommend]
impl<E: Transient + ?Sized> Transient for &E {
    fn verdict(&self) -> Verdict {
        E::verdict(self)
    }
}

/// Lets an error keep the verdict on a response that it does not keep.
#[diagnostic::do_not_recommend]
impl Transient for Verdict {
    fn verdict(&self) -> Verdict {
        *self
    }
}

/// For polling with `when_ok`, where nothing fails.
#[diagnostic::do_not_recommend]
impl Transient for core::convert::Infallible {
    fn verdict(&self) -> Verdict {
        match *self {}
    }
}

#[cfg(feature = "std")]
mod with_std {
    use super::{Transient, Verdict};
    use std::{boxed::Box, sync::Arc};

    #[diagnostic::do_not_recommend]
    impl<E: Transient + ?Sized> Transient for Box<E> {
        fn verdict(&self) -> Verdict {
            E::verdict(self)
        }
    }

    #[diagnostic::do_not_recommend]
    impl<E: Transient + ?Sized> Transient for Arc<E> {
        fn verdict(&self) -> Verdict {
            E::verdict(self)
        }
    }
}
