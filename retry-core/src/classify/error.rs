use crate::classify::verdict::Decision;
use crate::{Transient, Verdict};
use core::error::Error;
use core::fmt;

/// Why retrying stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The last error is not one to retry. This is the reason on the last attempt too.
    NotRetryable,
    /// `attempts`, a condition's limit or a backoff's list of delays is used up.
    AttemptsExhausted,
    /// The next wait (and a whole `timeout_s`, if set) would end after the deadline.
    DeadlineExceeded,
    /// The server asked for a longer wait than `max_retry_after_s`.
    RetryAfterTooLong,
    /// The shared [`Budget`](crate::Budget) holds no retry.
    BudgetExhausted,
    /// With `idempotent = false`, the last attempt may have taken effect.
    NotIdempotent,
    /// `cancel` ended the waiting.
    Cancelled,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotRetryable => "the error is not retryable",
            Self::AttemptsExhausted => "no attempts are left",
            Self::DeadlineExceeded => "another attempt would miss the deadline",
            Self::RetryAfterTooLong => "the server asked for too long a wait",
            Self::BudgetExhausted => "the retry budget is empty",
            Self::NotIdempotent => "the call is not safe to repeat",
            Self::Cancelled => "the call was cancelled",
        })
    }
}

/// The last error of a call, with why and when retrying stopped.
///
/// The last error is its [`source`](Error::source). `anyhow::Error` and `Box<dyn Error>` are not
/// `Error`, so neither is a `RetryError` of them: use [`into_inner`](Self::into_inner).
///
/// ```
/// use retry_core::{Reason, RetryError, retrying};
/// use std::io;
///
/// #[retrying(sleep = |_| ())]
/// fn charge() -> Result<(), RetryError<io::Error>> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let error = charge().unwrap_err();
/// assert_eq!((error.reason(), error.attempts()), (Reason::AttemptsExhausted, 3));
/// assert!(error.in_doubt());
/// assert_eq!(error.into_inner().kind(), io::ErrorKind::TimedOut);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RetryError<E> {
    pub(crate) last: E,
    pub(crate) reason: Reason,
    pub(crate) attempts: u32,
    pub(crate) in_doubt: bool,
}

impl<E> RetryError<E> {
    /// Why there was no further attempt.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// How many calls were made.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Whether *any* attempt may have taken effect: it failed retryably without
    /// [`no_effect`](Verdict::no_effect), was cut by `timeout_s`, or had a verdict marked
    /// [`in_doubt`](Verdict::in_doubt).
    pub fn in_doubt(&self) -> bool {
        self.in_doubt
    }

    /// The last error.
    pub fn inner(&self) -> &E {
        &self.last
    }

    /// Takes the last error.
    pub fn into_inner(self) -> E {
        self.last
    }
}

impl<E> fmt::Display for RetryError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.attempts == 1 { "" } else { "s" };
        let doubt = if self.in_doubt { " (it may have taken effect)" } else { "" };
        write!(f, "gave up after {} attempt{plural}: {}{doubt}", self.attempts, self.reason)
    }
}

impl<E: Error + 'static> Error for RetryError<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.last)
    }

    fn description(&self) -> &str {
        DESCRIPTIONS[usize::from(self.in_doubt)]
    }
}

const DESCRIPTIONS: [&str; 2] = ["retry-core gave up", "retry-core gave up in doubt"];

/// The verdict on `error` if it is a `RetryError` of any type.
///
/// A downcast needs the exact type. The description is all else that a `dyn Error` can be asked
/// without formatting it.
#[allow(deprecated)]
pub(crate) fn already_retried(error: &(dyn Error + 'static)) -> Option<Verdict> {
    let index = DESCRIPTIONS.iter().position(|ours| *ours == error.description())?;
    let verdict = Verdict::new(Decision::Retried);
    Some(if index == 1 { verdict.in_doubt() } else { verdict })
}

/// Says stop, so that a retrying caller does not multiply a retrying callee. Doubt carries over.
impl<E> Transient for RetryError<E> {
    fn verdict(&self) -> Verdict {
        if self.in_doubt { Verdict::stop().in_doubt() } else { Verdict::stop() }
    }
}
