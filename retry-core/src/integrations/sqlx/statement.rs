//! The verdict on one statement, about whose surroundings nothing is known.

use crate::{Rejected, TimedOut, Transient, Verdict};
use sqlx::Error;
use std::borrow::Cow;
use std::io;

/// | failure | retried | effect |
/// | --- | --- | --- |
/// | a pool that timed out; a server that refuses connections, is starting or is full | yes | none |
/// | a lost connection, a killed backend | only with `idempotent = true` | in doubt |
/// | a conflict (40001) or a deadlock (40P01) | only by [`transaction`](super::transaction()) | none |
/// | bad data or SQL, a broken constraint, `RAISE`, a denied login or lock, a closed pool | no | none |
/// | anything else, such as a row that is missing or cannot be decoded | no | in doubt |
///
/// A conflict ends the transaction that the statement is in, and the error does not say whether there
/// is one. Running the statement again there would only replace the conflict with "current
/// transaction is aborted".
impl Transient for Error {
    fn verdict(&self) -> Verdict {
        match (self, sqlstate(self).as_deref()) {
            (Self::Io(error), _) if error.verdict().is_certain() => error.verdict(),
            (Self::Io(error), _) => error.verdict().not_idempotent(),
            (Self::PoolTimedOut, _) | (_, Some(TOO_MANY_CONNECTIONS | CANNOT_CONNECT_NOW)) => {
                Verdict::retry().no_effect()
            }
            (Self::PoolClosed, _) => Verdict::stop().no_effect(),
            (_, Some(state)) if is_among(state, &LOST) => Verdict::retry().not_idempotent(),
            (_, Some(state)) if is_among(state, &REFUSED) || is_among(state, &CONFLICTS) => {
                Verdict::stop().no_effect()
            }
            _ => Verdict::stop().not_idempotent(),
        }
    }
}

const TOO_MANY_CONNECTIONS: &str = "53300";
const CANNOT_CONNECT_NOW: &str = "57P03";

/// A serialization failure and a deadlock.
const CONFLICTS: [&str; 2] = ["40001", "40P01"];

/// The session has ended, or the server cannot say how the statement did.
const LOST: [&str; 6] = [
    "08",    // connection exception
    "25P03", // idle in a transaction for too long
    "40003", // statement completion unknown
    "57P01", // killed, or the server is shutting down
    "57P02", // the server has crashed
    "57P05", // idle for too long
];

/// The server has rolled the statement back.
const REFUSED: [&str; 7] = [
    "22",    // data exception
    "23",    // constraint violation
    "25",    // invalid transaction state
    "28",    // invalid authorization
    "42",    // syntax error or access rule violation
    "55P03", // lock not available
    "P0001", // raised by a function or a trigger
];

pub(super) fn is_conflict(error: &Error) -> bool {
    sqlstate(error).is_some_and(|state| is_among(&state, &CONFLICTS))
}

/// Each entry of `listed` is a whole SQLSTATE, or the two characters of a class.
fn is_among(state: &str, listed: &[&str]) -> bool {
    listed.iter().any(|entry| state.starts_with(entry))
}

/// SQLite gives a shorter number of its own in place of a SQLSTATE.
fn sqlstate(error: &Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code().filter(|code| code.len() == 5)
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
