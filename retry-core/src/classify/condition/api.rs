//! Conditions on the HTTP status and the error code of an API's error.

use super::{Condition, transient};
use crate::classify::verdict::{Decision, Provider};
use crate::{Transient, Verdict};
use core::borrow::Borrow;
use core::time::Duration;

/// The codes that AWS's own SDK takes as throttling.
const THROTTLING_CODES: [&str; 14] = [
    "BandwidthLimitExceeded",
    "EC2ThrottledException",
    "LimitExceededException",
    "PriorRequestNotComplete",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    STILL_RUNNING_CODE,
];

/// An earlier request with the same token is running, and may yet take effect.
const STILL_RUNNING_CODE: &str = "TransactionInProgressException";

const TRANSIENT_CODES: [&str; 5] = [
    "InternalError",
    "RequestTimeout",
    "RequestTimeoutException",
    "ServiceUnavailable",
    "UnknownError",
];

/// An error that may carry an HTTP status.
pub trait HasStatus {
    /// The status, or `None` if there was no response.
    fn status(&self) -> Option<u16>;

    /// The wait that the response asked for. [`status`] passes it on as the hint.
    fn retry_after(&self) -> Option<Duration> {
        None
    }

    /// Whether the client may have followed a redirect to get this status. If so, even a 4xx is in
    /// doubt, because the first request may have taken effect.
    fn may_follow_redirect(&self) -> bool {
        false
    }

    /// The error's own verdict, if that has weighed the status along with the headers, so that
    /// [`standard`] must not overrule it. It is not public API.
    #[doc(hidden)]
    fn judged_status(&self) -> Option<Verdict> {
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
/// A 429 is throttled. A listed 4xx had no effect, except 408, 409 and 499.
pub const fn status<E: HasStatus>(
    statuses: impl IntoIterator<Item: Borrow<u16>> + Clone,
) -> impl Condition<E> {
    move |error: &E| match error.status() {
        Some(status) if statuses.clone().into_iter().any(|listed| *listed.borrow() == status) => {
            judge(error, status).decide(Decision::Retry)
        }
        _ => Verdict::stop(),
    }
}

/// Retries these API error codes, compared exactly.
///
/// The throttling codes that [`standard`] knows are marked throttled.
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
            let mut verdict = Verdict::retry();
            if THROTTLING_CODES.contains(&code) {
                verdict = verdict.throttled();
            }
            if leaves_doubt(code) {
                verdict = verdict.in_doubt().with_provider(Provider::Down);
            }
            verdict
        }
        _ => Verdict::stop(),
    }
}

/// What a cloud SDK retries by default. Any of:
///
/// - the error's own [`Transient`] verdict, for network errors;
/// - status 408, 421, 425, 429, 500, 502 to 504, 520 to 524 or 529;
/// - status 403 or 413, if it names a wait;
/// - code `InternalError`, `RequestTimeout`, `RequestTimeoutException`, `ServiceUnavailable` or
///   `UnknownError`;
/// - as throttled, the 14 codes that AWS's SDK takes as throttling, such as `Throttling`,
///   `SlowDown` and `ProvisionedThroughputExceededException`.
///
/// A 4xx had no effect, except 408, 409 and 499, and unless its code reports a timeout, a fault of
/// the server, a transaction that is still running or a reused idempotency key.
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
    let by_status = |error: &E| match error.status().filter(|_| error.judged_status().is_none()) {
        Some(status) if error.code().is_some_and(|code| is_reused_key(status, code.as_bytes())) => {
            Verdict::stop().in_doubt()
        }
        Some(status) => judge(error, status),
        None => Verdict::stop(),
    };
    transient().or(by_status).or(code(&THROTTLING_CODES)).or(code(&TRANSIENT_CODES))
}

fn judge(error: &impl HasStatus, status: u16) -> Verdict {
    // The hint is the error's alone, since it may have dropped a wait that the response named.
    let wait = error.retry_after();
    let mut verdict = status_verdict(status, wait).after(wait);
    verdict.is_guess = error.judged_status().is_some_and(|own| own.is_guess);
    let is_outage = verdict.is_retry() && (status == 408 || status >= 500);
    let verdict = if is_outage { verdict.with_provider(Provider::Down) } else { verdict.of_type() };
    if error.may_follow_redirect() { verdict.in_doubt() } else { verdict }
}

/// Whether a request with this code may have taken effect, even if its status is a 400.
pub(crate) fn leaves_doubt(code: &str) -> bool {
    code == STILL_RUNNING_CODE || TRANSIENT_CODES.contains(&code)
}

/// Our guess at the wait of a throttled answer that names none. Few limits have a shorter window.
const THROTTLED_WAIT: Duration = Duration::from_secs(1);

/// The verdict on a status that answers the only request that was sent, and asks for `wait`.
pub(crate) fn status_verdict(status: u16, wait: Option<Duration>) -> Verdict {
    let verdict = match status {
        429 => {
            let mut verdict =
                Verdict::retry().throttled().no_effect().after(wait.unwrap_or(THROTTLED_WAIT));
            verdict.is_guess = wait.is_none();
            return verdict;
        }
        403 if wait.is_some() => Verdict::retry().throttled().no_effect(),
        413 if wait.is_some() => Verdict::retry().no_effect(),
        421 | 425 => Verdict::retry().no_effect(),
        // A proxy can send these after it has passed the request on.
        408 | 500 | 502..=504 | 520..=524 | 529 => Verdict::retry(),
        // After a 409 the same request may still be running, and a 499 cancels one that had begun.
        400..=498 if status != 409 => Verdict::stop().no_effect(),
        _ => Verdict::stop(),
    };
    verdict.after(wait)
}

/// Whether providers answer with this status when an idempotency key was used for another request.
pub(crate) fn may_be_reused_key(status: u16) -> bool {
    matches!(status, 400 | 422)
}

/// Whether an error's code or body may say that its key was used before, by a request that may have
/// taken effect. Providers share no wording, so any mention counts.
pub(crate) fn is_reused_key(status: u16, text: &[u8]) -> bool {
    let mentions = |word: &[u8]| text.windows(word.len()).any(|it| it.eq_ignore_ascii_case(word));
    may_be_reused_key(status) && (mentions(b"idempoten") || mentions(b"duplicate_request"))
}
