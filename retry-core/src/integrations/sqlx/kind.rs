//! Sorts the errors of three databases into the few kinds that a retry tells apart.

use crate::classify::condition::chain;
use crate::{Rejected, Transient, Verdict};
use core::error::Error;
use sqlx::error::DatabaseError;
use std::{boxed::Box, string::ToString};

/// Declares the kinds along with their list, so that none can be missing from it.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// The kind of a `sqlx::Error`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum ErrorKind { $($(#[$doc])* $kind,)* }

        const KINDS: &[ErrorKind] = &[$(ErrorKind::$kind),*];
    };
}

kinds! {
    /// No connection could be had for now, so nothing was sent.
    Unavailable,
    /// No connection can be had, so nothing was sent.
    Denied,
    /// The session has ended, or the server cannot say how the statement did.
    Lost,
    /// The statement lost to another transaction, which may have ended its own.
    Conflict,
    /// MySQL's wait for a lock ran out, which by default leaves the transaction open.
    LockWait,
    /// A conflict after which a repeat cannot commit outside its transaction: SQLite's, or a standby's.
    Busy,
    /// The server would not take the statement or its data.
    Refused,
    /// A write in a transaction that may only read.
    ReadOnly,
    /// A statement in a transaction of PostgreSQL's in which an earlier one has failed.
    Spoilt,
    Unknown,
}

impl ErrorKind {
    /// The kind that a `sqlx::Error` has left in its verdict.
    pub(super) fn of_verdict(verdict: Verdict) -> Option<Self> {
        KINDS.get(usize::from(verdict.tag?)).copied()
    }

    pub(super) fn of(error: &sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut};
        match error {
            Database(error) => Self::of_answer(&**error),
            Io(error) if error.get_ref().is_some_and(<dyn Error + Send + Sync>::is::<Rejected>) => {
                Self::Unavailable
            }
            Io(error) if error.verdict().is_retry() => Self::Lost,
            PoolTimedOut => Self::Unavailable,
            PoolClosed => Self::Denied,
            _ => Self::Unknown,
        }
    }

    /// The outermost failure among an error and its causes. A box made from anyhow and a transparent
    /// wrapper both hide the `sqlx::Error` itself, but not the database's answer under it.
    pub(super) fn in_chain(error: &(dyn Error + 'static)) -> Option<Self> {
        chain(error).find_map(|cause| match cause.downcast_ref::<Box<dyn DatabaseError>>() {
            Some(answer) => Some(Self::of_answer(&**answer)),
            None => cause.downcast_ref().map(Self::of),
        })
    }

    /// The verdict on a transaction that was rolled back for this failure.
    pub(super) fn after_rollback(self) -> Verdict {
        match self {
            Self::Unavailable | Self::Lost | Self::Conflict | Self::LockWait | Self::Busy => {
                Verdict::retry()
            }
            _ => Verdict::stop(),
        }
        .no_effect()
    }

    /// Whether this, as the answer to `COMMIT`, says that nothing was committed.
    pub(super) fn refuses_commit(self) -> bool {
        matches!(
            self,
            Self::Conflict | Self::LockWait | Self::Busy | Self::Refused | Self::ReadOnly
        )
    }

    fn of_answer(answer: &dyn DatabaseError) -> Self {
        let (code, message) = (answer.code().unwrap_or_default(), answer.message());
        mysql_number(answer).and_then(Self::of_mysql).unwrap_or_else(|| match &*code {
            // sqlx shows the line of PostgreSQL's source after its message. A pooler gives none.
            "08P01" if answer.to_string() == message => Self::of_pooler(message),
            "40001" | "40P01" if message.ends_with("conflict with recovery") => Self::Busy,
            state if state.len() == 5 => Self::of_sqlstate(state),
            // SQLite gives a shorter number of its own in place of a SQLSTATE.
            number => number.parse().map_or(Self::Unknown, Self::of_sqlite),
        })
    }

    /// pgbouncer has one code for all its errors, and hangs up after each. It never translates them.
    fn of_pooler(message: &str) -> Self {
        let says = |texts: &[&str]| texts.iter().any(|text| message.contains(text));
        if says(&[
            "query_wait_timeout",
            "client_login_timeout",
            "server_login_retry",
            "max_client_conn",
        ]) {
            Self::Unavailable
        } else if says(&["authentication failed", "no such ", "startup parameter", "SSL required"])
        {
            Self::Denied
        } else {
            Self::Lost
        }
    }

    fn of_sqlstate(state: &str) -> Self {
        match (state, state.get(..2).unwrap_or_default()) {
            // The server is full, or is starting.
            ("53300" | "57P03", _) => Self::Unavailable,
            (_, "28") => Self::Denied,
            // A protocol violation, such as a missing parameter, is in the class of lost connections.
            ("08P01", _) => Self::Unknown,
            // In order: idle in a transaction, an unknown outcome, killed, crashed, idle.
            ("25P03" | "40003" | "57P01" | "57P02" | "57P05", _) | (_, "08") => Self::Lost,
            // A serialization failure and a deadlock.
            ("40001" | "40P01", _) => Self::Conflict,
            ("25006", _) => Self::ReadOnly,
            ("25P02", _) => Self::Spoilt,
            // In order: a lock, `RAISE`, data, a constraint, the transaction's state, syntax or rights.
            ("55P03" | "P0001", _) | (_, "22" | "23" | "25" | "42") => Self::Refused,
            _ => Self::Unknown,
        }
    }

    /// The errors of MySQL and MariaDB whose SQLSTATE says too little.
    fn of_mysql(number: u16) -> Option<Self> {
        match number {
            // The server is full, or the user is at a limit.
            1040 | 1203 | 1226 => Some(Self::Unavailable),
            // A row has changed since the snapshot.
            1020 => Some(Self::Conflict),
            1205 => Some(Self::LockWait),
            // The connection was killed, or was idle for too long.
            1927 | 4031 => Some(Self::Lost),
            _ => None,
        }
    }

    /// The low byte of an extended result code is its primary code.
    fn of_sqlite(code: u16) -> Self {
        match code & 0xff {
            // `SQLITE_BUSY` and `SQLITE_LOCKED`.
            5 | 6 => Self::Busy,
            // `SQLITE_CONSTRAINT`.
            19 => Self::Refused,
            _ => Self::Unknown,
        }
    }
}

/// Reads the number from `1205 (HY000): message`, since its accessor needs sqlx's MySQL driver.
fn mysql_number(answer: &dyn DatabaseError) -> Option<u16> {
    let text = answer.to_string();
    let prefix = text.strip_suffix(answer.message())?.strip_suffix(": ")?;
    prefix.split(' ').next()?.parse().ok()
}
