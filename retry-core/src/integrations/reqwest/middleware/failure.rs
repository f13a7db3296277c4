//! The failure of one attempt, and what the caller gets of the last one.

use crate::condition::{Condition, HasStatus, caused_by};
use crate::{Context, Rejected, RetryError, TimedOut, Transient, Verdict};
use core::error::Error as StdError;
use core::fmt;
use core::time::Duration;
use reqwest::Response;
use reqwest_middleware::Error;
use std::boxed::Box;

/// An attempt got an error, or a response whose status is not a success.
///
/// The conditions and hooks of the middleware's [`Retrier`](crate::Retrier) see this. Its
/// [`source`](StdError::source) is the `reqwest::Error`, the error of a later middleware, a [`TimedOut`] or a
/// [`Rejected`].
pub struct Failure {
    verdict: Verdict,
    outcome: Result<Box<Response>, Error>,
}

impl Failure {
    /// The response, if there was one.
    #[must_use]
    pub fn response(&self) -> Option<&Response> {
        self.outcome.as_deref().ok()
    }

    /// The error, if there was no response.
    #[must_use]
    pub fn error(&self) -> Option<&Error> {
        self.outcome.as_ref().err()
    }

    pub(super) fn answered(verdict: Verdict, response: Response) -> Self {
        Self { verdict, outcome: Ok(Box::new(response)) }
    }

    pub(super) fn unanswered(verdict: Verdict, error: Error) -> Self {
        Self { verdict, outcome: Err(error) }
    }
}

/// What the caller gets when retrying has stopped.
pub(super) fn hand_over(error: RetryError<Failure>) -> Result<Response, Error> {
    let Ok(mut response) = error.last.outcome else { return Err(Error::middleware(error)) };
    response.extensions_mut().insert(error.give_up);
    Ok(*response)
}

impl Transient for Failure {
    fn verdict(&self) -> Verdict {
        self.verdict.keep_doubt()
    }
}

/// An error of [`RetryMiddleware`](super::RetryMiddleware) says stop, with its doubt, because it was
/// retried already. Any other is judged by the `reqwest::Error` in it, which does not know the method.
impl Transient for Error {
    fn verdict(&self) -> Verdict {
        match self {
            Self::Reqwest(error) => error.verdict(),
            Self::Middleware(error) => {
                caused_by::<reqwest::Error>().check(error, &Context::default())
            }
        }
    }
}

impl HasStatus for Failure {
    fn status(&self) -> Option<u16> {
        self.response().map(|response| response.status().as_u16())
    }

    fn retry_after(&self) -> Option<Duration> {
        self.verdict.hint()
    }

    fn may_follow_redirect(&self) -> bool {
        !self.verdict.is_certain()
    }

    fn judged_status(&self) -> Option<Verdict> {
        Some(self.verdict)
    }
}

impl From<TimedOut> for Failure {
    fn from(timed_out: TimedOut) -> Self {
        Self::unanswered(timed_out.verdict(), Error::middleware(timed_out))
    }
}

impl From<Rejected> for Failure {
    fn from(rejected: Rejected) -> Self {
        Self::unanswered(rejected.verdict(), Error::middleware(rejected))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.response() {
            Some(response) => write!(f, "the server answered {}", response.status()),
            None => f.write_str("the request got no response"),
        }
    }
}

/// It leaves out the headers of a response, which can hold secrets.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure")
            .field("status", &self.status())
            .field("error", &self.error())
            .finish_non_exhaustive()
    }
}

impl StdError for Failure {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        // reqwest-middleware's error is transparent, and would hide what it holds from the chain.
        Some(match self.error()? {
            Error::Reqwest(error) => error,
            Error::Middleware(error) => error.as_ref(),
        })
    }
}
