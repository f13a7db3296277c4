//! The verdict on one statement, about whose surroundings nothing is known.

use super::ErrorKind;
use crate::{Rejected, TimedOut, Transient, Verdict};
use sqlx::Error;
use std::io;

/// | failure | retried | effect |
/// | --- | --- | --- |
/// | a pool that timed out; a server that is starting or is full | yes | none |
/// | a denied login, a closed pool | no | none |
/// | a lost, killed or refused connection; a busy SQLite; a read that a standby cancelled | only with `idempotent = true` | in doubt |
/// | a conflict, a deadlock, a lock wait that ran out on MySQL | only by [`transaction`](super::transaction()) | in doubt |
/// | anything else, such as a broken constraint or a missing row | no | in doubt |
///
/// The error does not say what the statement was, and a `CALL` or a string of several statements can
/// commit before it fails. So a statement that reached the database is in doubt. A firewall can
/// refuse a connection that is open already, so a refusal is in doubt too.
///
/// A conflict ends the transaction that the statement is in, and the error does not say whether there
/// is one. The statement would fail again there, or be committed without those before it.
///
/// A read that a PostgreSQL standby cancelled is known by its English message. Inside a transaction that
/// you began yourself, its retry fails with 25P02.
///
/// A function counts as a write if its error is a `sqlx::Error`, is made `From` one, or holds one by
/// `#[transient(inner)]`.
impl Transient for Error {
    fn verdict(&self) -> Verdict {
        let kind = ErrorKind::of(self);
        let mut verdict = match (self, kind) {
            (Self::Io(error), ErrorKind::Unavailable) => error.verdict(),
            (Self::Io(error), _) => error.verdict().unsure().not_idempotent(),
            (_, ErrorKind::Unavailable) => Verdict::retry().no_effect(),
            (_, ErrorKind::Denied) => Verdict::stop().no_effect(),
            (_, ErrorKind::Lost | ErrorKind::Busy) => Verdict::retry().not_idempotent(),
            _ => Verdict::stop().not_idempotent(),
        };
        verdict.tag = Some(kind as u8);
        verdict
    }

    fn comes_from_writes(_: u8) -> bool {
        true
    }
}

/// The attribute asks this of a function's error, so that it knows a wrapper that was written by hand.
impl<T, E: Transient + From<Error>> crate::__private::Declared<Result<T, E>> {
    #[doc(hidden)]
    #[must_use]
    pub fn takes_sql_errors(&self) -> bool {
        true
    }
}

/// A cut attempt is an `Io` error, and is in doubt like a lost connection.
impl From<TimedOut> for Error {
    fn from(timed_out: TimedOut) -> Self {
        io::Error::from(timed_out).into()
    }
}

/// A call that a breaker refused is an `Io` error, and had no effect.
impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Self {
        io::Error::from(rejected).into()
    }
}
