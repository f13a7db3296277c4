//! The error of both clients.

use super::guard::{self, Misuse};
use super::{body, plain};
use crate::condition::{HasCode, HasStatus, chain};
use crate::integrations::transport::is_from_body_source;
use crate::{Rejected, TimedOut, Transient, Verdict};
use core::error::Error;
use core::fmt;
use core::time::Duration;
use http::{HeaderMap, StatusCode};
use std::boxed::Box;
use std::io;
use std::string::String;
use std::vec::Vec;

/// A request failed, or was answered with a status that is not a success.
///
/// Its [`Transient`] verdict takes the method, the idempotency key and the headers into account: see
/// [`HttpClient::send`](super::HttpClient::send). It converts from the errors of reading a response,
/// and from [`TimedOut`] and [`Rejected`], so `?`, `timeout_s` and `breaker` all work with it.
///
/// Neither `Display` nor `Debug` shows the URL or a header, since those can hold secrets.
///
/// `caused_by::<HttpError>()` also covers the `reqwest::Error` that reading a body fails with. In a function that
/// returns this error, no failure of a plain reqwest client is retried unless it writes `idempotent = true`.
pub struct HttpError {
    verdict: Verdict,
    cause: Cause,
}

enum Cause {
    Status(Box<Answer>),
    Reqwest(reqwest::Error),
    Io(io::Error),
}

/// A response that is no success.
pub(super) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub code: Option<String>,
    /// Whether it is a redirect to a client that follows none.
    pub is_unfollowed: bool,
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

    /// The body of the failed response, as far as it arrived within a second, and 1 MiB at most.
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

    pub(super) fn answered(verdict: Verdict, answer: Answer) -> Self {
        Self { verdict, cause: Cause::Status(Box::new(answer)) }
    }

    pub(super) fn unanswered(verdict: Verdict, error: reqwest::Error) -> Self {
        Self { verdict, cause: Cause::Reqwest(error.without_url()) }
    }

    pub(super) fn unbuilt(error: reqwest::Error) -> Self {
        Self::unanswered(plain::if_sent_once(&error), error)
    }

    pub(super) fn misused(misuse: Misuse) -> Self {
        let error = io::Error::new(io::ErrorKind::InvalidInput, misuse);
        Self { verdict: Verdict::stop().no_effect(), cause: Cause::Io(error) }
    }

    /// Whether a cause may print a URL that cannot be removed, such as that of a body's source.
    fn has_secret_cause(&self) -> bool {
        let has_url = |cause: &(dyn Error + 'static)| {
            cause.downcast_ref().and_then(reqwest::Error::url).is_some()
        };
        self.wrapped().is_some_and(|error| is_from_body_source(error) || chain(error).any(has_url))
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
        self.verdict.keep_doubt()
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
        // Whatever left the verdict in doubt, a look at the status alone must not remove it.
        !self.verdict.is_certain()
    }

    fn judged_status(&self) -> Option<Verdict> {
        Some(self.verdict)
    }
}

/// The code is read as AWS sends it: from the header `x-amzn-ErrorType`, from `__type` or `code` at the top
/// of a JSON body, or from `<Code>` in XML. So [`standard`](crate::condition::standard) takes S3's `SlowDown`
/// as throttling.
impl HasCode for HttpError {
    fn code(&self) -> Option<&str> {
        self.answer()?.code.as_deref()
    }
}

/// This is for the errors of reading a response. One counts as
/// [`not_idempotent`](Verdict::not_idempotent) unless it interrupts the answer to a request that
/// [`send`](super::HttpClient::send) knew to be safe to repeat.
impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        if guard::has_refused(&error) {
            return Self::misused(Misuse::OwnSend);
        }
        Self::unanswered(outside_send(&error), error)
    }
}

/// This is for a blocking response, which is read through `io::Read`.
impl From<io::Error> for HttpError {
    fn from(error: io::Error) -> Self {
        match error.downcast::<reqwest::Error>() {
            Ok(error) => error.into(),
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
            Cause::Status(answer) if answer.is_unfollowed => write!(
                f,
                "the server answered {}; to follow redirects, make the client with `HttpClient::with_redirects`",
                answer.status
            ),
            Cause::Status(answer) => write!(f, "the server answered {}", answer.status),
            Cause::Reqwest(error) => error.fmt(f),
            Cause::Io(error) if self.has_secret_cause() => error.kind().fmt(f),
            Cause::Io(error) => error.fmt(f),
        }
    }
}

impl fmt::Debug for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpError")
            .field("status", &self.status())
            .field("error", &format_args!("{self}"))
            .field("source", &self.source())
            .finish_non_exhaustive()
    }
}

/// The wrapped `reqwest::Error` is left out of the chain. Its own verdict knows less, and would add
/// a needless doubt under `caused_by::<reqwest::Error>()`. The chain is empty if it could print a URL.
impl Error for HttpError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.wrapped().filter(|_| !self.has_secret_cause())?.source()
    }
}

/// The verdict on an error that `send` did not give, and whose request may have had any method.
fn outside_send(error: &reqwest::Error) -> Verdict {
    if body::is_repeatable(error) { error.verdict() } else { error.verdict().not_idempotent() }
}
