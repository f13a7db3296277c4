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

use crate::Verdict;
use crate::classify::verdict::Decision;
use crate::condition::status_verdict;
use core::iter;
use core::time::Duration;
use http::{HeaderMap, StatusCode};
use std::string::String;
use std::time::SystemTime;

const MILLISECOND_HEADERS: [&str; 3] =
    ["retry-after-ms", "x-ms-retry-after-ms", "x-amz-retry-after"];
const OVERRIDE_HEADERS: [&str; 2] = ["stripe-should-retry", "x-should-retry"];

/// A response that [`verdict`] can judge: http's, and with the `reqwest` feature, reqwest's two.
pub trait Response {
    /// The status and the headers.
    fn head(&self) -> (StatusCode, &HeaderMap);
}

impl<B> Response for http::Response<B> {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}

/// Judges a response, for `when_ok`.
///
/// | response | verdict |
/// | --- | --- |
/// | 429 | retry; throttled; no effect |
/// | 500, 502, 503, 504 | retry; in doubt, since a proxy may send them after passing the request on |
/// | 301, 302, 303, any other 5xx | stop; in doubt |
/// | anything else | stop |
///
/// On a 4xx or 5xx, `Stripe-Should-Retry` or `X-Should-Retry` (`true` or `false`) overrules the
/// status, and [`retry_after`] is the hint. A success is never sent again.
pub fn verdict<R: Response>(response: &R) -> Verdict {
    let (status, headers) = response.head();
    let mut verdict = status_verdict(status.as_u16());
    if status.as_u16() < 400 {
        return verdict;
    }
    verdict = verdict.after(retry_after(headers));
    for answer in values(headers, &OVERRIDE_HEADERS).flat_map(list) {
        if answer.eq_ignore_ascii_case("false") {
            return verdict.pin_doubt().decide(Decision::Stop);
        } else if answer.eq_ignore_ascii_case("true") {
            verdict = verdict.decide(Decision::Retry);
        }
    }
    verdict
}

/// The wait that a response asks for.
///
/// It reads milliseconds from `retry-after-ms`, `x-ms-retry-after-ms` and `x-amz-retry-after`.
/// Failing those, it reads `Retry-After` as seconds, whole or fractional, or as an HTTP date.
/// A date counts from the response's `Date` if there is one, so the two clocks need not agree.
///
/// A past date is no wait, and junk is no hint. Of several values the longest counts. A number
/// too large for a `Duration` is `Duration::MAX`, which makes the call give up.
///
/// ```
/// let mut headers = http::HeaderMap::new();
/// headers.insert("retry-after", "2.542".parse()?);
/// assert_eq!(retry_core::http::retry_after(&headers).unwrap().as_millis(), 2542);
/// # Ok::<(), http::header::InvalidHeaderValue>(())
/// ```
#[must_use]
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let until = |text: &str| {
        let (then, sent) = (date(text)?, values(headers, &["date"]).find_map(date));
        Some(then.duration_since(sent.or_else(now)?).unwrap_or_default())
    };
    let longest = |text, per_second| {
        list(text)
            .try_fold(Duration::ZERO, |longest, part| Some(longest.max(number(part, per_second)?)))
    };
    let latest = |text: &str| {
        text.split_inclusive("GMT").filter_map(|date| until(date.trim_start_matches(','))).max()
    };
    let precise = values(headers, &MILLISECOND_HEADERS).filter_map(|text| longest(text, 1e3)).max();
    precise.or_else(|| {
        values(headers, &["retry-after"])
            .filter_map(|text| longest(text, 1.0).or_else(|| latest(text)))
            .max()
    })
}

/// A proxy joins repeated headers with commas.
fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}

fn values<'a>(headers: &'a HeaderMap, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    names
        .iter()
        .flat_map(|&name| headers.get_all(name))
        .filter_map(|value| Some(value.to_str().ok()?.trim()))
}

fn number(text: &str, per_second: f64) -> Option<Duration> {
    // Rust would also read "inf", "NaN" and "-1" as floats.
    let number: f64 =
        text.parse().ok().filter(|_| text.starts_with(|c: char| c.is_ascii_digit() || c == '.'))?;
    Some(Duration::try_from_secs_f64(number / per_second).unwrap_or(Duration::MAX))
}

/// httpdate reads only the standard's letter case, so each word is put in it.
fn date(text: &str) -> Option<SystemTime> {
    let before = iter::once(' ').chain(text.chars());
    let case = |(before, letter): (char, char)| {
        if before.is_alphabetic() {
            letter.to_ascii_lowercase()
        } else {
            letter.to_ascii_uppercase()
        }
    };
    httpdate::parse_http_date(
        &before.zip(text.chars()).map(case).collect::<String>().replace("Gmt", "GMT"),
    )
    .ok()
}

/// `SystemTime::now` panics on `wasm32-unknown-unknown`.
fn now() -> Option<SystemTime> {
    cfg!(not(all(target_family = "wasm", target_os = "unknown"))).then(SystemTime::now)
}
