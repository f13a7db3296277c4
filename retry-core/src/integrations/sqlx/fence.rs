//! The settings of a MySQL session that keep a body from committing once its transaction has ended.
//!
//! With `autocommit` off, the writes after a deadlock are not committed. With later transactions
//! read-only, a statement such as `TRUNCATE` fails right after its implicit commit, so the body
//! learns of it. MySQL runs only the first comment of each pair, and MariaDB only the second.

use super::ErrorKind::{self, Refused, Unknown};
use futures_util::StreamExt;
use sqlx::{AssertSqlSafe, Database, Executor};
use std::vec::Vec;

pub(super) const SAVEPOINT: &str = "SAVEPOINT retry_core";

/// The savepoint, and then each setting, which is saved first. The open transaction is not affected.
const RAISE: [&str; 3] = [
    SAVEPOINT,
    "SET @retry_core_autocommit = @@autocommit, SESSION autocommit = 0",
    "SET /*!50720 @retry_core_read_only = @@transaction_read_only, SESSION transaction_read_only = 1 */ \
         /*M! @retry_core_read_only = @@tx_read_only, SESSION tx_read_only = 1 */",
];

/// Restores each setting.
const LIFT: [&str; 2] = [
    "SET SESSION autocommit = @retry_core_autocommit",
    "SET /*!50720 SESSION transaction_read_only = @retry_core_read_only */ \
         /*M! SESSION tx_read_only = @retry_core_read_only */",
];

/// Which statements of [`RAISE`] the server took. `TiDB` refuses to be read-only, and Aurora has no
/// savepoints while it forwards writes.
#[derive(Clone, Copy)]
pub(super) struct Fence([bool; 3]);

impl Fence {
    /// Takes one round trip, and one more if a statement before the last is refused.
    pub async fn raise<DB: Database>(connection: &mut DB::Connection) -> sqlx::Result<Self>
    where
        for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
    {
        let (mut taken, mut next) = ([true; 3], 0);
        while next < RAISE.len() {
            let Err((done, error)) = send::<DB>(connection, &RAISE[next..]).await else { break };
            let is_refusal = error.as_database_error().is_some()
                && matches!(ErrorKind::of(&error), Refused | Unknown);
            *taken.get_mut(next + done).filter(|_| is_refusal).ok_or(error)? = false;
            next += done + 1;
        }
        Ok(Self(taken))
    }

    pub fn has_savepoint(self) -> bool {
        self.0[0]
    }

    pub fn has_both_settings(self) -> bool {
        self.0[1] && self.0[2]
    }

    /// The statements that lift it. `end` ends the transaction first, since turning `autocommit` on
    /// would commit.
    pub fn lift_after(self, end: &'static str) -> Vec<&'static str> {
        let lifts =
            LIFT.into_iter().zip(&self.0[1..]).filter_map(|(it, taken)| taken.then_some(it));
        [end].into_iter().chain(lifts).collect()
    }
}

/// Sends statements in one round trip. The server stops at the first that fails, whose error comes
/// with the count of those that are known to have succeeded.
pub(super) async fn send<DB: Database>(
    connection: &mut DB::Connection,
    statements: &[&str],
) -> Result<(), (usize, sqlx::Error)>
where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    let mut answers = connection.execute_many(AssertSqlSafe(statements.join("; "))).enumerate();
    while let Some((done, answer)) = answers.next().await {
        answer.map_err(|error| (done, error))?;
    }
    Ok(())
}
