//! Verdicts on HTTP responses, and the waits that their headers ask for.
//!
//! ```
//! use http::Response;
//! use retry_core::retrying;
//!
//! #[retrying(when_ok = retry_core::http::verdict, jitter = none, sleep = |delay| waits.push(delay.as_secs()))]
//! fn fetch(answers: &mut Vec<Response<()>>, waits: &mut Vec<u64>) -> std::io::Result<Response<()>> {
//!     Ok(answers.remove(0))
//! }
//!
//! let busy = Response::builder().status(429).header("Retry-After", "7").body(())?;
//! let mut waits = vec![];
//! assert_eq!(fetch(&mut vec![busy, Response::new(())], &mut waits)?.status(), 200);
//! assert_eq!(waits, [7]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hint;
mod limits;

pub use hint::retry_after;

use crate::Verdict;
use crate::classify::verdict::Decision;
use crate::condition::{may_be_reused_key, status_verdict};
use hint::{list, values};
use http::{HeaderMap, StatusCode};

const OVERRIDE_HEADERS: [&str; 2] = ["stripe-should-retry", "x-should-retry"];

/// A response that [`verdict`] can judge: http's, and with the `reqwest` feature, reqwest's two.
pub trait Response {
    /// The status and the headers.
    fn head(&self) -> (StatusCode, &HeaderMap);

    /// Whether the client may have followed a redirect to get this response. If so, even a 4xx is
    /// in doubt, because the first request may have taken effect. Most clients follow redirects,
    /// so this is `true` unless you say otherwise.
    fn may_follow_redirect(&self) -> bool {
        true
    }
}

impl<B> Response for http::Response<B> {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}

/// Judges a response, for `when_ok`.
///
/// | status | retried |
/// | --- | --- |
/// | 429, and 403 with `Retry-After` or a spent rate limit | yes, as throttled |
/// | 421, 425, and 413 with `Retry-After` | yes |
/// | 408, 500, 502 to 504, 520 to 524, 529 | yes |
/// | anything else | no |
///
/// Every failure is in doubt, because it may be the answer to a redirect. For a [`Response`] that says
/// it followed none, a 4xx had no effect. The exceptions are 408, 409 and 499, and also 400 and 422,
/// whose body could say that an idempotency key was used before.
///
/// On a 4xx or 5xx, `Stripe-Should-Retry` or `X-Should-Retry` (`true` or `false`) overrules the
/// status, and [`retry_after`] is the hint. Without that, a throttled answer asks for the time until
/// its spent limit is reset, by `RateLimit`, `X-RateLimit-Reset` and their relatives, or else for one
/// second. That second is a guess, so it shrinks to fit a deadline or `max_retry_after_s`. A success is never sent again.
///
/// | sender | what is left | when it is reset |
/// | --- | --- | --- |
/// | IETF draft | `RateLimit: "burst";r=0;t=40` | the same field |
/// | Earlier IETF drafts | `RateLimit-Remaining` | `RateLimit-Reset`, in seconds |
/// | GitHub | `X-RateLimit-Remaining` | `X-RateLimit-Reset`, as a Unix time |
/// | `OpenAI` | `X-RateLimit-Remaining-Tokens`, or `-Requests` | `X-RateLimit-Reset-Tokens`, or `-Requests`, such as `6m0s` |
/// | Azure Resource Graph | `X-MS-User-Quota-Remaining` | `X-MS-User-Quota-Resets-After`, such as `00:00:03` |
///
/// Similar pairs are read too, such as X's 24-hour limits.
pub fn verdict<R: Response>(response: &R) -> Verdict {
    let (status, headers) = response.head();
    with_doubt(response, if_sent_once(status, headers, false))
}

/// Judges the response to an OTLP export, for `when_ok`.
///
/// As OpenTelemetry's specification asks, it retries only 429, 502, 503 and 504, and takes
/// [`retry_after`] as the hint.
///
/// ```
/// use retry_core::http::otlp;
///
/// let answer = |status| http::Response::builder().status(status).body(()).unwrap();
/// assert!(otlp(&answer(503)).is_retry());
/// assert!(!otlp(&answer(500)).is_retry());
/// ```
pub fn otlp<R: Response>(response: &R) -> Verdict {
    let (status, headers) = response.head();
    match status.as_u16() {
        status @ (429 | 502..=504) => {
            with_doubt(response, status_verdict(status, None).after(retry_after(headers)))
        }
        status => with_doubt(response, status_verdict(status, None))
            .keep_doubt()
            .decide(Decision::Stop)
            .after(None),
    }
}

/// Adds the doubt of a response whose request and body are not known.
fn with_doubt(response: &impl Response, verdict: Verdict) -> Verdict {
    match response.head().0.as_u16() {
        // These are failures under `when_ok`. A redirect may point to the result of what was done.
        301..=303 | 499.. => verdict.in_doubt(),
        status
            if verdict.is_certain()
                && (response.may_follow_redirect() || may_be_reused_key(status)) =>
        {
            verdict.unsure()
        }
        _ => verdict,
    }
}

/// The verdict on the head of the answer to the only request that was sent.
pub(super) fn if_sent_once(status: StatusCode, headers: &HeaderMap, has_key: bool) -> Verdict {
    let wait = || retry_after(headers);
    let wait_or_reset = || wait().or_else(|| limits::reset(headers));
    let verdict = match status.as_u16() {
        ..400 => return Verdict::stop(),
        429 => status_verdict(429, wait_or_reset()),
        403 if limits::any_spent(headers) => status_verdict(429, wait_or_reset()),
        // The server is still working on an earlier request with this key.
        409 if has_key => Verdict::retry().after(wait()),
        status => status_verdict(status, wait()),
    };
    as_advised(verdict, headers)
}

/// Applies what the headers of a failed response say about trying again.
fn as_advised(verdict: Verdict, headers: &HeaderMap) -> Verdict {
    let says = |word| {
        values(headers, &OVERRIDE_HEADERS).flat_map(list).any(|it| it.eq_ignore_ascii_case(word))
    };
    if says("false") {
        verdict.keep_doubt().decide(Decision::Stop)
    } else if says("true") {
        verdict.decide(Decision::Retry)
    } else {
        verdict
    }
}
