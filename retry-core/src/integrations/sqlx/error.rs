//! The error of a whole transaction.

use super::statement::is_conflict;
use crate::{Rejected, TimedOut, Transient, Verdict};
use core::convert::Infallible;
use core::error::Error;
use core::fmt;

/// Why a [`transaction`](super::transaction()) failed. `E` is your own reason to abort one.
#[derive(Debug)]
#[non_exhaustive]
pub enum TransactionError<E = Infallible> {
    /// The transaction had no effect. It is retried after a conflict, a deadlock or a lost
    /// connection.
    RolledBack(sqlx::Error),
    /// `COMMIT` was sent, and nothing says how it ended. It is not retried unless the function writes
    /// `idempotent = true`.
    InDoubt(sqlx::Error),
    /// The body gave up for a reason of its own, so the transaction was rolled back. The verdict is
    /// that of the reason.
    Aborted(E),
    /// `timeout_s` cut the attempt. It is in doubt, and is retried unless `COMMIT` was sent.
    TimedOut,
    /// What `?` makes of a `sqlx::Error`, whose verdict it keeps. Inside a transaction it becomes
    /// [`RolledBack`](Self::RolledBack).
    Statement(sqlx::Error),
}

impl<E: Transient> Transient for TransactionError<E> {
    fn verdict(&self) -> Verdict {
        match self {
            Self::RolledBack(error) if is_conflict(error) || error.verdict().is_retry() => {
                Verdict::retry().no_effect()
            }
            Self::RolledBack(_) => Verdict::stop().no_effect(),
            Self::InDoubt(error) => error.verdict().in_doubt().not_idempotent(),
            Self::Statement(error) => error.verdict(),
            Self::Aborted(reason) => reason.verdict(),
            Self::TimedOut => TimedOut.verdict(),
        }
    }
}

impl<E> From<sqlx::Error> for TransactionError<E> {
    fn from(error: sqlx::Error) -> Self {
        Self::Statement(error)
    }
}

impl<E> From<TimedOut> for TransactionError<E> {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

impl<E> From<Rejected> for TransactionError<E> {
    fn from(rejected: Rejected) -> Self {
        Self::Statement(rejected.into())
    }
}

impl<E> fmt::Display for TransactionError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RolledBack(_) => "the transaction was rolled back",
            Self::InDoubt(_) => "the transaction may have been committed",
            Self::Aborted(_) => "the transaction was aborted",
            Self::TimedOut => "the transaction ran past its timeout",
            Self::Statement(_) => "a statement failed",
        })
    }
}

impl<E: Error + 'static> Error for TransactionError<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::RolledBack(error) | Self::InDoubt(error) | Self::Statement(error) => Some(error),
            Self::Aborted(reason) => Some(reason),
            Self::TimedOut => None,
        }
    }
}
