//! An open transaction, and the proof that it has not ended under its body.
//!
//! A savepoint lasts only as long as its transaction, so a live connection can be asked. One that is
//! lost or cut cannot, and what is known then depends on the database:
//!
//! - On PostgreSQL, a failure never ends a transaction. sqlx may, and then stops counting it.
//! - On MySQL, a deadlock ends it unseen, but the [`fence`] lets nothing commit by itself afterwards.
//! - Elsewhere nothing is known, so the transaction is in doubt.

use super::TransactionError::{self, EndedEarly, InDoubt, Other, RolledBack, Statement};
use super::warnings::{KEPT_WRITES, ROLL_BACK};
use super::{ErrorKind, begin::Driver, discard::Discard, fence};
use crate::Transient;
use crate::call::nesting::Step;
use sqlx::{AssertSqlSafe, Connection, Database, Executor, Transaction};
use std::boxed::Box;

pub(super) struct Open<DB: Database> {
    /// It is armed while the session has a fence, which must never reach the pool.
    transaction: Discard<Transaction<'static, DB>>,
    /// What is known of the body's writes if the server is not asked again.
    writes: Writes,
    /// Counts the writes in the attempts around, until they are known to be uncommitted.
    step: Option<Step>,
}

#[derive(Clone, Copy, PartialEq)]
enum Writes {
    /// None is committed, as long as sqlx still counts the transaction.
    Uncommitted,
    Unknown,
    /// Some may be stored: the transaction has ended, or a table could not roll back.
    Split,
}

impl<DB: Database> Open<DB>
where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    pub async fn begin(
        begin: impl Future<Output = sqlx::Result<Transaction<'static, DB>>>,
    ) -> sqlx::Result<Self> {
        let answer = Driver(DB::NAME).guard(begin).await;
        let is_fenced = DB::NAME == "MySQL";
        let mut transaction = Discard::new(answer?, is_fenced);
        transaction.get().execute("SAVEPOINT retry_core").await?;
        if is_fenced {
            transaction.get().execute(fence::RAISE).await?;
        }
        let is_known = is_fenced || DB::NAME == "PostgreSQL";
        let writes = if is_known { Writes::Uncommitted } else { Writes::Unknown };
        Ok(Self { transaction, writes, step: Some(Step::new(false)) })
    }

    pub fn connection(&mut self) -> &mut DB::Connection {
        self.transaction.get()
    }

    /// Commits, if the transaction has held since `BEGIN` and nothing has spoilt it.
    pub async fn commit<E: Transient>(mut self) -> Result<(), TransactionError<E>> {
        // PostgreSQL would answer the `COMMIT` of a spoilt one by rolling back, with no error.
        if let Err(error) = self.ask("RELEASE SAVEPOINT retry_core").await {
            if !matches!(ErrorKind::of(&error), ErrorKind::Lost | ErrorKind::Spoilt) {
                self.writes = Writes::Split;
            }
            return Err(self.roll_back(Statement(error)).await);
        }
        let step = self.step.take();
        let answer = if self.is_fenced() {
            // sqlx's own `commit` would give the connection back before the fence is lifted.
            let answer = self.connection().execute("COMMIT").await.map(drop);
            self.lift_fence().await;
            answer
        } else {
            self.transaction.take().commit().await
        };
        answer.map_err(|error| {
            // Only the server can say that it did not commit.
            if !ErrorKind::of(&error).refuses_commit() {
                return InDoubt(error);
            }
            step.into_iter().for_each(Step::had_no_effect);
            RolledBack(error)
        })
    }

    /// Finds out what the body's `error` has left behind. Dropping the transaction rolls it back.
    pub async fn roll_back<E: Transient>(
        mut self,
        mut error: TransactionError<E>,
    ) -> TransactionError<E> {
        let kind = error.kind();
        if self.is_fenced() && kind == Some(ErrorKind::ReadOnly) {
            // The write may have met the fence.
            self.writes = Writes::Split;
        }
        // A deadlock has rolled back already, and the next statement would clear its warning.
        let is_conflict = self.is_fenced() && kind == Some(ErrorKind::Conflict);
        let has_warned = is_conflict && self.keeps_writes("").await.unwrap_or(false);
        if has_warned {
            self.writes = Writes::Split;
        }
        match self.ask("ROLLBACK TO SAVEPOINT retry_core").await {
            Ok(()) if self.keeps_writes(ROLL_BACK).await.unwrap_or(has_warned) => {
                self.writes = Writes::Split;
            }
            Ok(()) => self.writes = Writes::Uncommitted,
            Err(lost) if ErrorKind::of(&lost) == ErrorKind::Lost => {
                // anyhow hides a lost connection, and a pooler may report one by a code of its own.
                let is_vague = matches!(kind, None | Some(ErrorKind::Unknown));
                if is_vague && matches!(error, Statement(_) | Other(_)) {
                    error = Statement(lost);
                }
            }
            // The deadlock took the savepoint with it, and nothing has passed the fence since.
            Err(_) if is_conflict => {}
            Err(_) => self.writes = Writes::Split,
        }
        let error = self.conclude(error);
        self.lift_fence().await;
        error
    }

    fn is_fenced(&self) -> bool {
        self.transaction.is_armed
    }

    /// If this fails, the connection is closed instead.
    async fn lift_fence(&mut self) {
        if self.is_fenced() {
            self.transaction.is_armed = self.connection().execute(fence::LIFT).await.is_err();
        }
    }

    /// Whether MySQL warns of writes that it could not roll back, once it has run `first`.
    async fn keeps_writes(&mut self, first: &'static str) -> sqlx::Result<bool> {
        if !Driver(DB::NAME).may_be_mysql() {
            return Ok(false);
        }
        let question = AssertSqlSafe([first, KEPT_WRITES].concat());
        Ok(self.connection().fetch_optional(question).await?.is_some())
    }

    /// Sends a statement that fails if the savepoint is gone.
    async fn ask(&mut self, statement: &'static str) -> sqlx::Result<()> {
        self.connection().execute(statement).await?;
        // sqlx sends no `COMMIT` for a transaction that it does not count.
        self.connection().is_in_transaction().then_some(()).ok_or(sqlx::Error::BeginFailed)
    }

    fn conclude<E>(&mut self, error: TransactionError<E>) -> TransactionError<E> {
        match (self.writes(), error) {
            (Writes::Uncommitted, Statement(error)) => RolledBack(error),
            (Writes::Uncommitted, error) => error,
            (_, error) => {
                self.writes = Writes::Split;
                EndedEarly(Box::new(error))
            }
        }
    }
}

impl<DB: Database> Open<DB> {
    fn writes(&mut self) -> Writes {
        if self.transaction.get().is_in_transaction() { self.writes } else { Writes::Split }
    }
}

/// Tells the attempts around what is known. This also runs when the body is cut.
impl<DB: Database> Drop for Open<DB> {
    fn drop(&mut self) {
        let Some(step) = self.step.take() else { return };
        match self.writes() {
            Writes::Uncommitted => step.had_no_effect(),
            Writes::Unknown => {}
            // Even an idempotent body could take the committed part for the whole.
            Writes::Split => step.no_retry(),
        }
    }
}
