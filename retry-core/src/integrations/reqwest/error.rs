//! The error of both clients.

use super::{lock, plain};
use crate::condition::{HasStatus, chain};
use crate::http::Response;
use crate::{Rejected, TimedOut, Transient, Verdict};
use core::error::Error;
use core::fmt;
use core::time::Duration;
use http::{HeaderMap, StatusCode};
use std::boxed::Box;
use std::io;
use std::vec::Vec;

/// How much of a failed response's body is kept.
pub(super) const BODY_LIMIT: usize = 1 << 20;

/// A request failed, or was answered with a status that is not a success.
///
/// Its [`Transient`] verdict takes the method, the idempotency key and the headers into account: see
/// [`HttpClient::send`](super::HttpClient::send). It converts from the errors of reading a response,
/// and from [`TimedOut`] and [`Rejected`], so `?`, `timeout_s` and `breaker` all work with it.
///
/// Neither `Display` nor `Debug` shows the URL or a header, since those can hold secrets.
pub struct HttpError {
    verdict: Verdict,
    cause: Cause,
}

enum Cause {
    Status(Box<Answer>),
    Reqwest(reqwest::Error),
    Io(io::Error),
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl HttpError {
    /// The status, if the server answered with a failure.
    #[must_use]
    pub fn status(&self) -> Option<StatusCode> {
        match &self.cause {
            Cause::Status(answer) => Some(answer.status),
            Cause::Reqwest(error) => error.status(),
            Cause::Io(_) => None,
        }
    }

    /// The headers of the failed response.
    #[must_use]
    pub fn headers(&self) -> Option<&HeaderMap> {
        self.answer().map(|answer| &answer.headers)
    }

    /// The body of the failed response, as far as it arrived, and 1 MiB at most.
    #[must_use]
    pub fn body(&self) -> Option<&[u8]> {
        self.answer().map(|answer| &*answer.body)
    }

    /// Whether time ran out, be it reqwest's timeout or `timeout_s`.
    #[must_use]
    pub fn is_timeout(&self) -> bool {
        self.wrapped().into_iter().flat_map(chain).any(|cause| {
            cause.is::<TimedOut>() || cause.downcast_ref().is_some_and(reqwest::Error::is_timeout)
        })
    }

    pub(super) fn answered(verdict: Verdict, response: &impl Response, mut body: Vec<u8>) -> Self {
        let (status, headers) = response.head();
        body.truncate(BODY_LIMIT);
        let answer = Answer { status, headers: headers.clone(), body };
        Self { verdict, cause: Cause::Status(Box::new(answer)) }
    }

    pub(super) fn unanswered(verdict: Verdict, error: reqwest::Error) -> Self {
        Self { verdict, cause: Cause::Reqwest(error.without_url()) }
    }

    pub(super) fn unbuilt(error: reqwest::Error) -> Self {
        Self::unanswered(plain::if_sent_once(&error), error)
    }

    fn answer(&self) -> Option<&Answer> {
        if let Cause::Status(answer) = &self.cause { Some(answer) } else { None }
    }

    fn wrapped(&self) -> Option<&(dyn Error + 'static)> {
        match &self.cause {
            Cause::Status(_) => None,
            Cause::Reqwest(error) => Some(error),
            Cause::Io(error) => Some(error),
        }
    }
}

impl Transient for HttpError {
    fn verdict(&self) -> Verdict {
        self.verdict.pin_doubt()
    }

    fn verdict_on_source(error: &(dyn Error + 'static)) -> Option<Verdict> {
        error.downcast_ref().map(outside_send)
    }
}

impl HasStatus for HttpError {
    fn status(&self) -> Option<u16> {
        self.status().map(|status| status.as_u16())
    }

    fn retry_after(&self) -> Option<Duration> {
        self.verdict.hint()
    }

    fn may_follow_redirect(&self) -> bool {
        self.answer().is_none()
    }
}

/// This is for the errors of reading a response. Any other error comes from a request that did not
/// go through [`send`](super::HttpClient::send). Its method is not known, so it counts as
/// [`not_idempotent`](Verdict::not_idempotent).
impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        lock::explain(&error)
            .map_or_else(|| Self::unanswered(outside_send(&error), error), Self::from)
    }
}

/// This is for a blocking response, which is read through `io::Read`.
impl From<io::Error> for HttpError {
    fn from(error: io::Error) -> Self {
        match error.downcast::<reqwest::Error>() {
            Ok(error) => Self::unanswered(error.verdict(), error),
            Err(error) => Self { verdict: error.verdict(), cause: Cause::Io(error) },
        }
    }
}

impl From<TimedOut> for HttpError {
    fn from(timed_out: TimedOut) -> Self {
        io::Error::from(timed_out).into()
    }
}

impl From<Rejected> for HttpError {
    fn from(rejected: Rejected) -> Self {
        io::Error::from(rejected).into()
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Status(answer) => write!(f, "the server answered {}", answer.status),
            Cause::Reqwest(error) => error.fmt(f),
            Cause::Io(error) => error.fmt(f),
        }
    }
}

impl fmt::Debug for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpError")
            .field("status", &self.status())
            .field("error", &self.wrapped())
            .finish_non_exhaustive()
    }
}

/// The wrapped `reqwest::Error` is left out of the chain. Its own verdict knows less, and would add
/// a needless doubt under `caused_by::<reqwest::Error>()`.
impl Error for HttpError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.wrapped()?.source()
    }
}

/// Reading a body is a decode error. Any other comes from a request that `send` never saw, and
/// whose method is not known.
fn outside_send(error: &reqwest::Error) -> Verdict {
    if error.is_decode() { error.verdict() } else { error.verdict().not_idempotent() }
}
