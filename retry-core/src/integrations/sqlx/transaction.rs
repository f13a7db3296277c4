//! Runs a body in a transaction.

use super::TransactionError::{self, RolledBack};
use super::{begin::Driver, open::Open};
use crate::Transient;
use sqlx::{Database, Executor, Transaction};

/// Runs `body` in a transaction, and commits if it gives `Ok`. Call it in a retrying function.
///
/// `begin` is `pool.begin()`, or `pool.begin_with(..)` to choose the isolation level. A conflict, a
/// deadlock and a connection that is lost before `COMMIT` had no effect, and are retried from the
/// start. Once `COMMIT` may have arrived, the retrying calls around it do not run again, even if it
/// succeeded and something after it failed.
///
/// The body may run several times, and must send its statements through the connection that it is
/// given. A statement on the pool is not part of the transaction. The body runs inside a savepoint,
/// which shows whether one transaction held from `BEGIN` to `COMMIT`. It must not end the transaction
/// itself, as `COMMIT` does, or `TRUNCATE` and `LOCK TABLES` on MySQL.
///
/// ```
/// use retry_core::retrying;
/// use retry_core::sqlx::{TransactionError, transaction};
/// use sqlx::{PgPool, query};
///
/// #[retrying(attempts = 10, base_s = 0.005)]
/// async fn close_day(pool: &PgPool) -> Result<(), TransactionError> {
///     transaction(pool.begin_with("BEGIN ISOLATION LEVEL SERIALIZABLE"), async |db| {
///         query("INSERT INTO totals SELECT sum(cents) FROM takings").execute(&mut *db).await?;
///         query("DELETE FROM takings").execute(db).await?;
///         Ok(())
///     })
///     .await
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> sqlx::Result<()> {
/// let pool = PgPool::connect_lazy("postgres://localhost/shop")?;
/// pool.close().await;
/// assert!(matches!(close_day(&pool).await, Err(TransactionError::RolledBack(_))));
/// # Ok(()) }
/// ```
///
/// # A transaction that ends early
///
/// MySQL ends a transaction at a deadlock, and commits it at `BEGIN`, `LOCK TABLES` or any DDL. sqlx rolls
/// it back when a nested `begin` fails, and SQLite does at `INSERT OR ROLLBACK`. If the body goes on after
/// that, or a part was committed, the error is [`EndedEarly`](TransactionError::EndedEarly). So pass
/// every error on with `?`, or run the statement that may fail in a nested `db.begin()`.
///
/// The savepoint that shows this costs two more statements. PostgreSQL refuses
/// `SET TRANSACTION ISOLATION LEVEL` inside it, so give the level to `begin_with`.
///
/// | database | what else happens |
/// | --- | --- |
/// | MySQL, MariaDB | Until the transaction ends, `autocommit` is off and later transactions are read-only, so nothing commits by itself after a deadlock, and DDL fails. Counted at a proxy, one statement takes 8 round trips, and 5 with plain sqlx. A connection that is cut is closed once the server has answered. |
/// | `TiDB`, Aurora | What the server refuses is left out. Without a setting, a deadlock or a lost connection is `EndedEarly`. Without the savepoint, a lock wait is, and an early end can go unnoticed. |
/// | SQLite, sqlx's `Any` | A closure that is cut or loses its connection may have outlived its transaction, so it is not retried. With `idempotent = true`, a cut one is. |
///
/// A connection that is lost or cut cannot be asked, and sqlx does not tell what was sent on it. The body
/// is then taken not to have ended the transaction, so a retry would repeat a part that it had committed.
/// The same holds after a deadlock on MySQL, and after a lock wait if `innodb_rollback_on_timeout` is on.
///
/// # Tables that cannot roll back
///
/// A `MyISAM`, `Aria` or `MEMORY` table keeps each write at once, even a temporary one. After a failure, the
/// server is asked whether the rollback left such writes behind, and the error is `EndedEarly` if it did.
/// It cannot tell if the connection was lost or cut, if the session has `max_error_count = 0`, or if another
/// statement followed a deadlock, as one does in a nested `db.begin()`. A retry then repeats the write.
///
/// # Errors
///
/// [`TransactionError`] lists them. To roll back for a reason of your own, return
/// [`Aborted`](TransactionError::Aborted) from the body.
pub async fn transaction<DB: Database, T, E: Transient>(
    begin: impl Future<Output = sqlx::Result<Transaction<'static, DB>>>,
    body: impl AsyncFnOnce(&mut DB::Connection) -> Result<T, TransactionError<E>>,
) -> Result<T, TransactionError<E>>
where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    let mut open = Open::begin(Driver(DB::NAME).guard(begin)).await.map_err(RolledBack)?;
    match body(open.connection()).await {
        Ok(value) => open.commit().await.map(|()| value),
        Err(error) => Err(open.roll_back(error).await),
    }
}
