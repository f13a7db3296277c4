//! The error of a whole transaction.

use super::ErrorKind;
use crate::{Rejected, TimedOut, Transient, Verdict};
use core::convert::Infallible;
use core::error::Error;
use core::fmt;
use std::boxed::Box;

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
    /// A part of the body may have been committed: the transaction ended while the body ran, or a
    /// table could not roll back. It is never retried. This holds the body's error, or else that of the
    /// check before `COMMIT`.
    EndedEarly(Box<Self>),
    /// The body gave up for a reason of its own, so the transaction was rolled back. The verdict is
    /// that of the reason. A `sqlx::Error` that the reason holds by `#[transient(inner)]` is judged
    /// as in [`RolledBack`](Self::RolledBack).
    Aborted(E),
    /// The body failed with an error of any type, so the transaction was rolled back. A database's
    /// error in its chain is judged as in [`RolledBack`](Self::RolledBack). Without one, it is in
    /// doubt and is not retried.
    Other(Box<dyn Error + Send + Sync>),
    /// `timeout_s` cut the attempt. It is in doubt, and is retried unless something may have been
    /// committed.
    TimedOut,
    /// What `?` makes of a `sqlx::Error`, whose verdict it keeps. Inside a transaction it becomes
    /// [`RolledBack`](Self::RolledBack).
    Statement(sqlx::Error),
}

impl TransactionError {
    /// Makes an [`Other`](Self::Other) of an `anyhow::Error` or the like. Use it only inside the body
    /// of a transaction, as in `helper(db).await.map_err(TransactionError::other)`.
    pub fn other(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

impl<E: Transient> TransactionError<E> {
    /// The failure of a statement that a body passed on in this error.
    pub(super) fn kind(&self) -> Option<ErrorKind> {
        match self {
            Self::RolledBack(error) | Self::Statement(error) => Some(ErrorKind::of(error)),
            Self::Aborted(reason) => ErrorKind::of_verdict(reason.verdict()),
            Self::Other(error) => ErrorKind::in_chain(&**error),
            Self::InDoubt(_) | Self::EndedEarly(_) | Self::TimedOut => None,
        }
    }
}

impl<E: Transient> Transient for TransactionError<E> {
    fn comes_from_writes(_: u8) -> bool {
        true
    }

    fn verdict(&self) -> Verdict {
        let rolled_back = self.kind().map(ErrorKind::after_rollback);
        match self {
            Self::RolledBack(_) | Self::Other(_) => rolled_back.unwrap_or(Verdict::stop()),
            Self::InDoubt(error) => error.verdict().in_doubt().not_idempotent(),
            Self::EndedEarly(_) => Verdict::stop().in_doubt().not_idempotent(),
            Self::Statement(error) => error.verdict(),
            Self::Aborted(reason) => match rolled_back {
                // This keeps the doubt of a reason that says `in_doubt` itself.
                Some(rolled_back) => reason.verdict().or(rolled_back),
                None => reason.verdict(),
            },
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
            Self::EndedEarly(_) => {
                "the transaction ended early or could not roll back, and a part may have been committed"
            }
            Self::Aborted(_) | Self::Other(_) => "the transaction was aborted",
            Self::TimedOut => "the transaction ran past its timeout",
            Self::Statement(_) => "a statement failed",
        })
    }
}

impl<E: Error + 'static> Error for TransactionError<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::RolledBack(error) | Self::InDoubt(error) | Self::Statement(error) => Some(error),
            Self::EndedEarly(error) => Some(&**error),
            Self::Aborted(reason) => Some(reason),
            Self::Other(error) => Some(&**error),
            Self::TimedOut => None,
        }
    }
}
