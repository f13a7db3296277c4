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

pub use hint::retry_after;

use crate::Verdict;
use crate::classify::verdict::Decision;
use crate::condition::status_verdict;
use hint::{list, values};
use http::{HeaderMap, StatusCode};

const OVERRIDE_HEADERS: [&str; 2] = ["stripe-should-retry", "x-should-retry"];

/// A response that [`verdict`] can judge: http's, and with the `reqwest` feature, reqwest's two.
pub trait Response {
    /// The status and the headers.
    fn head(&self) -> (StatusCode, &HeaderMap);

    /// Whether the client may have followed a redirect to get this response. If so, even a 4xx is
    /// in doubt, because the first request may have taken effect.
    fn may_follow_redirect(&self) -> bool {
        false
    }
}

impl<B> Response for http::Response<B> {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}

/// Judges a response, for `when_ok`.
///
/// | status | retried | effect |
/// | --- | --- | --- |
/// | 429 | yes, as throttled | none |
/// | 421, 425 | yes | none |
/// | 408, 500, 502, 503, 504 | yes | in doubt, since a proxy may send them after passing the request on |
/// | any other 4xx but 409 | no | none |
/// | anything else | no | in doubt |
///
/// A response of reqwest's is always in doubt, because it may be the answer to a redirect.
///
/// On a 4xx or 5xx, `Stripe-Should-Retry` or `X-Should-Retry` (`true` or `false`) overrules the
/// status, and [`retry_after`] is the hint. A success is never sent again.
pub fn verdict<R: Response>(response: &R) -> Verdict {
    let (status, headers) = response.head();
    let verdict = by_status(response);
    if status.as_u16() < 400 { verdict } else { as_advised(verdict, headers) }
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
        429 | 502..=504 => by_status(response).after(retry_after(headers)),
        _ => by_status(response).pin_doubt().decide(Decision::Stop),
    }
}

fn by_status(response: &impl Response) -> Verdict {
    let status = response.head().0.as_u16();
    let verdict = status_verdict(status);
    match status {
        // These are failures under `when_ok`. A redirect may point to the result of what was done.
        301..=303 | 500.. => verdict.in_doubt(),
        _ if response.may_follow_redirect() => verdict.unsure(),
        _ => verdict,
    }
}

/// Applies what the headers of a failed response say about trying again.
pub(super) fn as_advised(verdict: Verdict, headers: &HeaderMap) -> Verdict {
    let verdict = verdict.after(retry_after(headers));
    let says = |word| {
        values(headers, &OVERRIDE_HEADERS).flat_map(list).any(|it| it.eq_ignore_ascii_case(word))
    };
    if says("false") {
        verdict.pin_doubt().decide(Decision::Stop)
    } else if says("true") {
        verdict.decide(Decision::Retry)
    } else {
        verdict
    }
}
