//! Conditions on the HTTP status and the error code of an API's error.

use super::{Condition, transient};
use crate::{Transient, Verdict};
use core::borrow::Borrow;
use core::time::Duration;

const RETRYABLE_STATUSES: [u16; 5] = [429, 500, 502, 503, 504];

const THROTTLING_CODES: [&str; 7] = [
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "RequestThrottled",
    "RequestLimitExceeded",
    "TooManyRequestsException",
    "SlowDown",
];

const TRANSIENT_CODES: [&str; 4] =
    ["ServiceUnavailable", "InternalError", "UnknownError", "RequestTimeout"];

/// An error that may carry an HTTP status.
pub trait HasStatus {
    /// The status, or `None` if there was no response.
    fn status(&self) -> Option<u16>;

    /// The wait that the response asked for. [`status`] passes it on as the hint.
    fn retry_after(&self) -> Option<Duration> {
        None
    }
}

/// An error that may carry an API's own error code, such as `"Throttling"`.
pub trait HasCode {
    /// The code, if the response had one.
    fn code(&self) -> Option<&str>;
}

/// Retries these HTTP statuses: a list such as `[429, 503]`, or a range such as `500..=599`.
///
/// A 429 is throttled and had no effect.
pub const fn status<E: HasStatus>(
    statuses: impl IntoIterator<Item: Borrow<u16>> + Clone,
) -> impl Condition<E> {
    move |error: &E| match error.status() {
        Some(status) if statuses.clone().into_iter().any(|listed| *listed.borrow() == status) => {
            retry_status(status).after(error.retry_after())
        }
        _ => Verdict::stop(),
    }
}

/// Retries these API error codes, compared exactly.
///
/// The throttling codes that [`standard`] lists are marked throttled.
///
/// ```
/// use retry_core::condition::{Condition, HasCode, code};
///
/// struct ApiError(&'static str);
///
/// impl HasCode for ApiError {
///     fn code(&self) -> Option<&str> {
///         Some(self.0)
///     }
/// }
///
/// let condition = code(["lock_timeout", "rate_limit"]);
/// assert!(condition.check(&ApiError("lock_timeout"), &Default::default()).is_retry());
/// assert!(!condition.check(&ApiError("card_declined"), &Default::default()).is_retry());
/// ```
pub const fn code<E: HasCode, S: AsRef<str>>(codes: impl AsRef<[S]>) -> impl Condition<E> {
    move |error: &E| match error.code() {
        Some(code) if codes.as_ref().iter().any(|listed| listed.as_ref() == code) => {
            if THROTTLING_CODES.contains(&code) {
                Verdict::retry().throttled()
            } else {
                Verdict::retry()
            }
        }
        _ => Verdict::stop(),
    }
}

/// What a cloud SDK retries by default. Any of:
///
/// - the error's own [`Transient`] verdict, for network errors;
/// - status 429, 500, 502, 503 or 504;
/// - code `ServiceUnavailable`, `InternalError`, `UnknownError` or `RequestTimeout`;
/// - as throttled, code `Throttling`, `ThrottlingException`, `ThrottledException`,
///   `RequestThrottled`, `RequestLimitExceeded`, `TooManyRequestsException` or `SlowDown`.
///
/// ```
/// use retry_core::condition::{Condition, HasCode, HasStatus, standard};
///
/// #[derive(retry_core::Transient)]
/// enum SdkError {
///     #[transient(inner)]
///     Network(std::io::Error),
///     Api(u16, &'static str),
/// }
///
/// impl HasStatus for SdkError {
///     fn status(&self) -> Option<u16> {
///         if let Self::Api(status, _) = self { Some(*status) } else { None }
///     }
/// }
///
/// impl HasCode for SdkError {
///     fn code(&self) -> Option<&str> {
///         if let Self::Api(_, code) = self { Some(code) } else { None }
///     }
/// }
///
/// let retries = |error| standard().check(&error, &Default::default()).is_retry();
/// assert!(retries(SdkError::Api(400, "Throttling")));
/// assert!(!retries(SdkError::Api(400, "InvalidParameter")));
/// ```
#[must_use]
pub fn standard<E: Transient + HasStatus + HasCode>() -> impl Condition<E> {
    let hint = |error: &E| Verdict::stop().after(error.retry_after());
    let codes = code(&THROTTLING_CODES).or(code(&TRANSIENT_CODES));
    transient().or(status(&RETRYABLE_STATUSES)).or(codes).or(hint)
}

/// The default verdict on a status.
#[cfg(feature = "http")]
pub(crate) fn status_verdict(status: u16) -> Verdict {
    match status {
        _ if RETRYABLE_STATUSES.contains(&status) => retry_status(status),
        // A redirect may point to the result of what was done.
        301..=303 | 500.. => Verdict::stop().in_doubt(),
        _ => Verdict::stop(),
    }
}

/// Only a 429 says that nothing was done: a proxy sends 502, 503 or 504 after passing a request on.
fn retry_status(status: u16) -> Verdict {
    if status == 429 { Verdict::retry().throttled().no_effect() } else { Verdict::retry() }
}
