//! The failures that pgbouncer reports itself, all of them as 08P01.

use super::bank::{Bank, record, sqlstate};
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{Reason, RetryError, Transient, Verdict, retrying};
use sqlx::{Connection, Executor, PgConnection, PgPool};
use tokio::process::Command;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_server_that_is_down_is_retried_with_no_effect() {
    #[retrying(attempts = 2, base_s = 0.001)]
    async fn book(pool: &PgPool) -> Result<(), RetryError<TransactionError>> {
        transaction(pool.begin(), async |db| Ok(record(db, 1).await?)).await
    }
    let bank = Bank::open().await;
    let pool = PgPool::connect_lazy_with(bank.pgbouncer().database("down"));
    let error = book(&pool).await.unwrap_err();
    assert_eq!((error.reason(), error.in_doubt()), (Reason::AttemptsExhausted, false));
    let error = record(&pool, 1).await.unwrap_err();
    assert_eq!(error.verdict(), Verdict::retry().no_effect(), "{error}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_full_pool_is_retried_with_no_effect() {
    let bank = Bank::open().await;
    let pool = PgPool::connect_lazy_with(bank.pgbouncer().database("narrow"));
    let _only_session = pool.begin().await.unwrap();
    let error = pool.execute("SELECT").await.unwrap_err();
    assert_eq!((&*sqlstate(&error), error.verdict()), ("08P01", Verdict::retry().no_effect()));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_denied_login_and_a_missing_parameter_are_not_retried() {
    let bank = Bank::open().await;
    for wrong in [bank.pgbouncer().username("stranger"), bank.pgbouncer().database("absent")] {
        let error = PgConnection::connect_with(&wrong).await.unwrap_err();
        assert_eq!(error.verdict(), Verdict::stop().no_effect(), "{error}");
    }
    let pool = PgPool::connect_lazy_with(bank.pgbouncer());
    let error = sqlx::query("SELECT $1::int").execute(&pool).await.unwrap_err();
    assert_eq!((&*sqlstate(&error), error.verdict().is_retry()), ("08P01", false));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_crash_before_commit_is_rolled_back_and_retried() {
    let bank = Bank::open().await;
    let pool = PgPool::connect_lazy_with(bank.pgbouncer());
    let result: Result<(), TransactionError> = transaction(pool.begin(), async |db| {
        record(db, 1).await?;
        let crash = std::env::var("POSTGRES_CRASH").unwrap();
        assert!(Command::new("bash").args(["-c", &crash]).status().await.unwrap().success());
        Ok(())
    })
    .await;
    let error = result.unwrap_err();
    assert_eq!(error.verdict(), Verdict::retry().no_effect(), "{error:?}");
    assert!(bank.transfers().await.is_empty());
}
