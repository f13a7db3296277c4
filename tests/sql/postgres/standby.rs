//! A standby, which cancels the reads that are in the way of its replay and refuses writes.

use super::bank::{Bank, record, sqlstate};
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{Reason, RetryError, retrying};
use sqlx::postgres::PgPoolOptions;
use sqlx::{Executor, PgConnection, PgExecutor, PgPool, query, query_scalar};

/// Reads a table, and if it `is_slow`, until it is cancelled.
async fn read(db: impl PgExecutor<'_>, is_slow: bool) -> sqlx::Result<()> {
    let select = query("SELECT FROM accounts, pg_sleep($1)").bind(if is_slow { 60.0 } else { 0.0 });
    select.execute(db).await.map(drop)
}

/// Runs `work`, and locks the table on the primary once a slow read has begun.
async fn in_conflict<T>(bank: &Bank, standby: &PgPool, work: impl Future<Output = T>) -> T {
    let lock = async {
        let sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        while standby.fetch_optional(sleeping).await.unwrap().is_none() {}
        let lock = "BEGIN; LOCK accounts; INSERT INTO transfers VALUES (0); COMMIT";
        bank.pool.execute(lock).await.unwrap();
    };
    tokio::join!(work, lock).0
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cancelled_statement_is_retried_only_if_it_is_safe_to_repeat() {
    #[retrying(effect = none, base_s = 0.001, bind_attempt = attempt)]
    async fn report(pool: &PgPool) -> sqlx::Result<u32> {
        read(pool, attempt.number() == 1).await.map(|()| attempt.number())
    }
    #[retrying(idempotent = true, base_s = 0.001, bind_attempt = attempt)]
    async fn idempotent(pool: &PgPool) -> sqlx::Result<u32> {
        read(pool, attempt.number() == 1).await.map(|()| attempt.number())
    }
    #[retrying(base_s = 0.001)]
    async fn unstated(pool: &PgPool) -> Result<(), RetryError<sqlx::Error>> {
        read(pool, true).await
    }
    let bank = Bank::open().await;
    let pool = bank.standby().await;
    assert_eq!(in_conflict(&bank, &pool, report(&pool)).await.unwrap(), 2);
    let pool = bank.standby().await;
    assert_eq!(in_conflict(&bank, &pool, idempotent(&pool)).await.unwrap(), 2);
    let pool = bank.standby().await;
    let error = in_conflict(&bank, &pool, unstated(&pool)).await.unwrap_err();
    assert_eq!((error.reason(), &*sqlstate(error.inner())), (Reason::NotIdempotent, "40001"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_retrying_read_does_not_keep_its_transaction_from_starting_over() {
    #[retrying(effect = none, base_s = 0.001)]
    async fn helper(db: &mut PgConnection, is_slow: bool) -> sqlx::Result<()> {
        read(&mut *db, is_slow).await
    }
    #[retrying(base_s = 0.001, bind_attempt = attempt)]
    async fn report(pool: &PgPool) -> Result<u32, TransactionError> {
        transaction(pool.begin(), async |db| Ok(helper(db, attempt.number() == 1).await?)).await?;
        Ok(attempt.number())
    }
    let bank = Bank::open().await;
    let pool = bank.standby().await;
    assert_eq!(in_conflict(&bank, &pool, report(&pool)).await.unwrap(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_is_not_retried_and_its_connection_stays_in_the_pool() {
    #[retrying]
    async fn book(pool: &PgPool) -> Result<(), RetryError<TransactionError>> {
        transaction(pool.begin(), async |db| Ok(record(db, 1).await?)).await
    }
    let bank = Bank::open().await;
    let standby = bank.standby().await.connect_options();
    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with((*standby).clone());
    let session = || query_scalar::<_, i32>("SELECT pg_backend_pid()").fetch_one(&pool);
    let before = session().await.unwrap();
    let error = book(&pool).await.unwrap_err();
    assert_eq!(session().await.unwrap(), before);
    assert_eq!((error.attempts(), error.in_doubt()), (1, false));
    assert!(matches!(error.inner(), TransactionError::RolledBack(it) if sqlstate(it) == "25006"));
}
