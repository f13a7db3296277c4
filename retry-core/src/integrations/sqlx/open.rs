//! An open transaction, and the proof that it has not ended under its body.
//!
//! A savepoint lasts only as long as its transaction, so a live connection can be asked. One that is
//! lost or cut cannot, and what is known then depends on the database:
//!
//! - On PostgreSQL, a failure never ends a transaction. sqlx may, and then stops counting it.
//! - On MySQL, a deadlock ends it unseen, but the [`fence`] lets nothing commit by itself afterwards.
//! - Elsewhere, or if a setting of the fence is refused, nothing is known, so the transaction is in
//!   doubt.

use super::TransactionError::{self, EndedEarly, InDoubt, Other, RolledBack, Statement};
use super::fence::{self, Fence, SAVEPOINT};
use super::warnings::{KEPT_WRITES, ROLL_BACK};
use super::{ErrorKind, begin::Driver, discard::Discard};
use crate::Transient;
use crate::call::nesting::Step;
use sqlx::{AssertSqlSafe, Connection, Database, Executor, Transaction};
use std::boxed::Box;

/// Gives a row if a lock wait that runs out ends the whole transaction.
const WAITS_ROLL_BACK: &str = "SELECT 1 FROM DUAL WHERE @@innodb_rollback_on_timeout LIMIT 1";

pub(super) struct Open<DB: Database> {
    /// It is armed while the session has a fence, which must never reach the pool.
    transaction: Discard<Transaction<'static, DB>>,
    /// Only MySQL has one.
    fence: Option<Fence>,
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
        let is_mysql = DB::NAME == "MySQL";
        let mut open = Self {
            transaction: Discard::new(begin.await?, is_mysql),
            fence: None,
            writes: Writes::Unknown,
            step: None,
        };
        if is_mysql {
            open.fence = Some(Fence::raise::<DB>(open.connection()).await?);
        } else {
            open.connection().execute(SAVEPOINT).await?;
        }
        if open.fence.map_or(DB::NAME == "PostgreSQL", Fence::has_both_settings) {
            open.writes = Writes::Uncommitted;
        }
        open.step = Some(Step::new(false));
        Ok(open)
    }

    pub fn connection(&mut self) -> &mut DB::Connection {
        self.transaction.get()
    }

    /// Commits, if the transaction has held since `BEGIN` and nothing has spoilt it.
    pub async fn commit<E: Transient>(&mut self) -> Result<(), TransactionError<E>> {
        // PostgreSQL would answer the `COMMIT` of a spoilt one by rolling back, with no error.
        if let Err(error) = self.ask("RELEASE SAVEPOINT retry_core").await {
            if !matches!(ErrorKind::of(&error), ErrorKind::Lost | ErrorKind::Spoilt) {
                self.writes = Writes::Split;
            }
            return Err(self.roll_back(Statement(error)).await);
        }
        let step = self.step.take();
        let answer = match self.fence {
            // sqlx's own `commit` would give the connection back before the fence is lifted.
            Some(_) => self.end("COMMIT").await,
            None => self.transaction.take().commit().await,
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
        &mut self,
        mut error: TransactionError<E>,
    ) -> TransactionError<E> {
        let kind = error.kind();
        if self.fence.is_some() && kind == Some(ErrorKind::ReadOnly) {
            // The write may have met the fence.
            self.writes = Writes::Split;
        }
        // A deadlock has rolled back already, and the next statement would clear its warning.
        let has_waited = kind == Some(ErrorKind::LockWait);
        let is_conflict = self.fence.is_some() && (has_waited || kind == Some(ErrorKind::Conflict));
        let has_warned = is_conflict && self.keeps_writes("").await.unwrap_or(false);
        if has_warned {
            self.writes = Writes::Split;
        }
        match self.ask("ROLLBACK TO SAVEPOINT retry_core").await {
            Ok(()) if self.keeps_writes(ROLL_BACK).await.unwrap_or(has_warned) => {
                self.writes = Writes::Split;
            }
            Ok(()) if self.has_savepoint() => self.writes = Writes::Uncommitted,
            // `LOCK TABLES` commits, passes the fence, and only then waits.
            Ok(()) if has_waited => self.writes = Writes::Split,
            Ok(()) => {}
            Err(lost) if ErrorKind::of(&lost) == ErrorKind::Lost => {
                // anyhow hides a lost connection, and a pooler may report one by a code of its own.
                let is_vague = matches!(kind, None | Some(ErrorKind::Unknown));
                if is_vague && matches!(error, Statement(_) | Other(_)) {
                    error = Statement(lost);
                }
            }
            // The wait has not ended the transaction, so something before it has.
            Err(_) if has_waited && !self.waits_roll_back().await => self.writes = Writes::Split,
            // The deadlock took the savepoint with it, and nothing has passed the fence since.
            Err(_) if is_conflict => {}
            Err(_) => self.writes = Writes::Split,
        }
        let error = self.conclude(error);
        drop(self.end("ROLLBACK").await);
        error
    }

    fn has_savepoint(&self) -> bool {
        self.fence.is_none_or(Fence::has_savepoint)
    }

    /// Ends a fenced transaction by `statement`, and gives its answer. The same round trip lifts the
    /// fence. If that fails, the connection is closed instead.
    async fn end(&mut self, statement: &'static str) -> sqlx::Result<()> {
        let Some(fence) = self.fence else { return Ok(()) };
        match fence::send::<DB>(self.connection(), &fence.lift_after(statement)).await {
            Ok(()) => self.transaction.is_armed = false,
            Err((0, error)) => return Err(error),
            Err(_) => {}
        }
        Ok(())
    }

    async fn waits_roll_back(&mut self) -> bool {
        matches!(self.connection().fetch_optional(WAITS_ROLL_BACK).await, Ok(Some(_)))
    }

    /// Whether MySQL warns of writes that it could not roll back, once it has run `first`.
    async fn keeps_writes(&mut self, first: &'static str) -> sqlx::Result<bool> {
        if !Driver(DB::NAME).may_be_mysql() {
            return Ok(false);
        }
        let question = AssertSqlSafe([first, KEPT_WRITES].concat());
        Ok(self.connection().fetch_optional(question).await?.is_some())
    }

    /// Sends a statement that fails if the savepoint is gone, unless the server refused to make one.
    async fn ask(&mut self, statement: &'static str) -> sqlx::Result<()> {
        if self.has_savepoint() {
            self.connection().execute(statement).await?;
        }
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

/// This also runs when the body is cut.
impl<DB: Database> Drop for Open<DB> {
    fn drop(&mut self) {
        self.report();
        if self.transaction.is_armed {
            // A session goes on waiting for its lock when its socket is closed. So the connection keeps
            // its place in the pool until the server has answered, or such sessions would pile up.
            // sqlx's own `spawn` finds the runtime that the connection belongs to.
            let mut transaction = self.transaction.hand_over();
            sqlx::__rt::spawn(async move { drop(transaction.get().ping().await) });
        }
    }
}

impl<DB: Database> Open<DB> {
    fn writes(&mut self) -> Writes {
        if self.transaction.get().is_in_transaction() { self.writes } else { Writes::Split }
    }

    /// Tells the attempts around what is known.
    fn report(&mut self) {
        let Some(step) = self.step.take() else { return };
        match self.writes() {
            Writes::Uncommitted => step.had_no_effect(),
            Writes::Unknown => {}
            // Even an idempotent body could take the committed part for the whole.
            Writes::Split => step.no_retry(),
        }
    }
}
