//! Transactions that are cut at `BEGIN`, or that end under their bodies.

use super::bank::{Bank, record};
use crate::proxy::{self, Cutter, Fault};
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{RetryError, retrying};
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, Executor, PgPool};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cut_begin_swallows_no_later_write() {
    static CUTTER: Cutter = Cutter::new();
    let bank = Bank::open().await;
    let cut = |request: &str| request.contains("BEGIN").then_some(Fault::Cut(&CUTTER));
    let options = proxy::pool(&bank.options, cut).await.connect_options();
    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with((*options).clone());
    for id in 0..6 {
        CUTTER.cut(transaction(pool.begin(), async |_| Ok::<_, TransactionError>(()))).await;
        record(&pool, id).await.unwrap();
    }
    assert_eq!(bank.transfers().await, [0, 1, 2, 3, 4, 5]);
}

/// Writes 1, ends the transaction, writes 2, and goes on as `then` says. Not even `idempotent = true`
/// may repeat that.
#[retrying(idempotent = true, timeout_s = 3600, base_s = 0.001)]
async fn split(pool: &PgPool, how: &str, then: &str) -> Result<(), RetryError<TransactionError>> {
    transaction(pool.begin(), async |db| {
        record(&mut *db, 1).await?;
        match how {
            "failed begin" => {
                db.execute("SELECT 1 / 0").await.unwrap_err();
                db.begin().await.unwrap_err();
                // This reads the errors of the rollbacks that sqlx has queued.
                drop(db.ping().await);
            }
            // The server cannot answer before the first poll ends, since the proxy is on this thread.
            "cut begin" => assert!(futures::FutureExt::now_or_never(db.begin()).is_none()),
            _ => _ = db.execute("COMMIT; BEGIN").await?,
        }
        record(&mut *db, 2).await?;
        match then {
            "conflict" => db.execute("DO 'BEGIN RAISE serialization_failure; END'").await?,
            "lose" => db.execute("SELECT pg_terminate_backend(pg_backend_pid())").await?,
            "time out" => crate::run_out_the_timeout().await,
            _ => return Ok(()),
        };
        Ok(())
    })
    .await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_transaction_that_ends_early_is_in_doubt_and_not_repeated() {
    #[retrying(retry_on = _, base_s = 0.001)]
    async fn outer(pool: &PgPool, how: &str, then: &str) -> Result<(), RetryError<anyhow::Error>> {
        split(pool, how, then).await.map_err(|error| anyhow::anyhow!("{error}"))
    }
    let all = ["succeed", "conflict", "lose", "time out"];
    for (how, endings, stored) in
        [("failed begin", &all[..], 2), ("cut begin", &all, 2), ("commit", &all[..2], 1)]
    {
        for then in endings {
            let bank = Bank::open().await;
            let pool = proxy::pool(&bank.options, |_| None).await;
            assert!(outer(&pool, how, then).await.unwrap_err().in_doubt(), "{how}, {then}");
            assert_eq!(bank.transfers().await, [stored], "{how}, {then}");
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_nested_transaction_that_rolls_back_leaves_the_outer_whole() {
    let bank = Bank::open().await;
    let result: Result<(), TransactionError> = transaction(bank.pool.begin(), async |db| {
        record(&mut *db, 1).await?;
        db.begin().await?.execute("INSERT INTO transfers VALUES (2), (1 / 0)").await.unwrap_err();
        Ok(record(db, 3).await?)
    })
    .await;
    result.unwrap();
    assert_eq!(bank.transfers().await, [1, 3]);
}
