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
