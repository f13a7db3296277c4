//! Why a call stopped, in a form that can be read from a `dyn Error`.

use super::condition::chain;
use super::verdict::{Decision, Provider};
use crate::Verdict;
use core::error::Error;
use core::fmt;

/// Declares [`Reason`], with each variant's label for metrics and its words for people.
macro_rules! reasons {
    ($($(#[$doc:meta])* $name:ident, $label:literal, $words:literal;)*) => {
        /// Why retrying stopped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $($(#[$doc])* $name,)*
        }

        /// In the order of the variants.
        pub(super) const REASONS: &[(Reason, &str, &str)] = &[$((Reason::$name, $label, $words)),*];
    };
}

reasons! {
    /// The last error is not one to retry. This is the reason on the last attempt too.
    NotRetryable, "not_retryable", "the error is not retryable";
    /// `attempts`, a condition's limit or a backoff's list of delays is used up.
    AttemptsExhausted, "attempts_exhausted", "no attempts are left";
    /// The next attempt would start too late for this call's deadline, or for that of a call
    /// around it.
    DeadlineExceeded, "deadline_exceeded", "another attempt would miss the deadline";
    /// The server asked for a longer wait than `max_retry_after_s`, of this call or of one that shares its pacer.
    RetryAfterTooLong, "retry_after_too_long", "the server asked for too long a wait";
    /// The shared [`Budget`](crate::Budget) holds no retry.
    BudgetExhausted, "budget_exhausted", "the retry budget is empty";
    /// A step that is not safe to repeat may have taken effect.
    NotIdempotent, "not_idempotent", "the call is not safe to repeat";
    /// `cancel` ended the waiting.
    Cancelled, "cancelled", "the call was cancelled";
    /// This call gave up in an earlier attempt of a call around it, so it got one attempt.
    AlreadyRetried, "already_retried", "a call around this one is retrying it already";
    /// The shared [`Breaker`](crate::Breaker) refused the next attempt.
    BreakerOpen, "breaker_open", "the breaker is open";
}

impl Reason {
    pub(crate) fn label(self) -> &'static str {
        REASONS[self as usize].1
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REASONS[*self as usize].2)
    }
}

/// Why a call may have taken effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    TimedOut,
    Unmarked,
    InnerCall,
    EarlierStep,
    Progress,
    NoRetry,
    Repeat,
}

/// Each doubt with its label for events and its words for people, in the order of the variants.
#[rustfmt::skip]
pub(super) const DOUBTS: [(Doubt, &str, &str); 7] = [
    (Doubt::TimedOut, "timed_out", "an attempt timed out"),
    (Doubt::Unmarked, "unmarked_error", "an error has no mark that says otherwise"),
    (Doubt::InnerCall, "inner_call", "an earlier call or request inside it went through, or may have"),
    (Doubt::EarlierStep, "earlier_step", "an earlier step went through; if no such step can have an effect, write `effect = from_error`"),
    (Doubt::Progress, "progress", "it reported progress"),
    (Doubt::NoRetry, "no_retry", "it called `no_retry`"),
    (Doubt::Repeat, "repeat", "a call or a job around it is retrying, and an earlier run may have gone through"),
];

impl Doubt {
    pub(crate) fn label(self) -> &'static str {
        DOUBTS[self as usize].1
    }
}

/// Why retrying stopped, and whether that left doubt. [`Retries`](crate::Retries) gives one, and
/// [`find`](Self::find) reads one from a [`RetryError`](crate::RetryError) whose type has been erased.
///
/// ```
/// use anyhow::Context;
/// use retry_core::{GiveUp, Reason, RetryError, retrying};
/// use std::io;
///
/// #[retrying(idempotent = false)]
/// fn charge() -> Result<(), RetryError<io::Error>> {
///     Err(io::ErrorKind::TimedOut.into())
/// }
///
/// let error = charge().context("checking out").unwrap_err();
/// let give_up = GiveUp::find(error.as_ref()).unwrap();
/// assert_eq!((give_up.reason(), give_up.in_doubt()), (Reason::NotIdempotent, true));
/// ```
#[derive(Clone, Copy, Debug, Eq)]
pub struct GiveUp {
    pub(crate) reason: Reason,
    pub(crate) doubt: Option<Doubt>,
    /// Whether the last failure spoke against the provider's health.
    pub(crate) is_outage: bool,
}

/// Only what a user can read from it is compared.
impl PartialEq for GiveUp {
    fn eq(&self, other: &Self) -> bool {
        (self.reason, self.doubt) == (other.reason, other.doubt)
    }
}

impl fmt::Display for GiveUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::wording::write(f, None, *self)
    }
}

impl Error for GiveUp {}

impl GiveUp {
    /// Reads the outermost `RetryError`, of any type, among `error` and its causes. It sees one
    /// behind a `Box`, an `Arc` and thiserror's `#[error(transparent)]` too.
    ///
    /// It speaks only for the call that failed, and not for steps that succeeded before that one.
    /// `None` says nothing about the effect, so treat it as doubt.
    #[must_use]
    pub fn find(error: &(dyn Error + 'static)) -> Option<Self> {
        chain(error).find_map(super::wording::read)
    }

    /// Why there was no further attempt.
    #[must_use]
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// Whether any attempt of that call may have taken effect.
    #[must_use]
    pub fn in_doubt(&self) -> bool {
        self.doubt.is_some()
    }

    /// Says stop, so that a retrying caller does not multiply a retrying callee.
    pub(crate) fn verdict(self) -> Verdict {
        let mut verdict = Verdict::choice(Decision::Retried);
        verdict.not_idempotent = self.reason == Reason::NotIdempotent;
        verdict.provider = match self.reason {
            Reason::NotRetryable if self.in_doubt() => Provider::Unknown,
            Reason::NotRetryable => Provider::Up,
            Reason::BreakerOpen => Provider::NotAsked,
            _ if self.is_outage => Provider::Down,
            _ => Provider::Inconclusive,
        };
        if self.in_doubt() { verdict.in_doubt() } else { verdict.no_effect() }
    }
}

/// The verdict on `error` if it is a `RetryError` of any type.
pub(super) fn already_retried(error: &(dyn Error + 'static)) -> Option<Verdict> {
    super::wording::read(error).map(GiveUp::verdict)
}
