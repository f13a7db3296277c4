//! The examples of `docs/sql.md` that need a server. `tests/manual/build.rs` takes them from that page.
//! Each has a module, since `include!` gives items only there.

use super::bank::Bank;

mod transfer {
    use sqlx::Executor;
    use sqlx::query_scalar;
    use tokio::task::JoinSet;

    include!(concat!(env!("OUT_DIR"), "/sql_transfer.rs"));

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn twenty_transfers_that_compete_all_commit() -> anyhow::Result<()> {
        let bank = super::Bank::open().await;
        let pool = bank.pool.clone();
        pool.execute("CREATE TABLE wallets (id, cents) AS VALUES (1, 500::bigint), (2, 0)").await?;

        let mut transfers = JoinSet::new();
        for pool in vec![pool.clone(); 20] {
            transfers.spawn(async move { transfer(&pool, 1, 2, 10).await });
        }
        transfers.join_all().await.into_iter().collect::<Result<(), _>>()?;

        let balances = query_scalar::<_, i64>("SELECT cents FROM wallets ORDER BY id");
        assert_eq!(balances.fetch_all(&pool).await?, [300, 200]);
        Ok(())
    }
}

mod claim {
    use sqlx::Executor;
    use sqlx::query_scalar;

    include!(concat!(env!("OUT_DIR"), "/sql_claim.rs"));

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_second_call_pays_nothing() -> anyhow::Result<()> {
        let bank = super::Bank::open().await;
        let pool = bank.pool.clone();
        pool.execute("CREATE TABLE payments (id int PRIMARY KEY)").await?;
        pool.execute("CREATE TABLE till (cents) AS VALUES (0::bigint)").await?;

        pay(&pool, 7, 250).await?;
        pay(&pool, 7, 250).await?;
        assert_eq!(query_scalar::<_, i64>("SELECT cents FROM till").fetch_one(&pool).await?, 250);
        Ok(())
    }
}

mod abort {
    use sqlx::Executor;

    include!(concat!(env!("OUT_DIR"), "/sql_abort.rs"));

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn an_abort_is_certain_and_rolled_back() -> anyhow::Result<()> {
        let bank = super::Bank::open().await;
        let pool = bank.pool.clone();
        pool.execute("CREATE TABLE purse (cents) AS VALUES (500::bigint)").await?;

        let error = spend(&pool, 900).await.unwrap_err();
        assert!(matches!(error.inner(), TransactionError::Aborted(Overdrawn)) && !error.in_doubt());
        assert_eq!(spend(&pool, 100).await.unwrap(), 400);
        Ok(())
    }
}

mod read {
    use sqlx::Executor;

    include!(concat!(env!("OUT_DIR"), "/sql_read.rs"));

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn a_read_survives_a_lost_connection() -> anyhow::Result<()> {
        let bank = super::Bank::open().await;
        let pool = bank.pool.clone();
        // The first read of this view has the server end its session.
        let till = "CREATE SEQUENCE reads; CREATE VIEW till AS SELECT 42::bigint AS cents WHERE \
            CASE nextval('reads') WHEN 1 THEN pg_terminate_backend(pg_backend_pid()) ELSE true END";
        pool.execute(till).await?;

        assert_eq!(takings(&pool).await?, 42);
        let reads = query_scalar::<_, i64>("SELECT last_value FROM reads");
        assert_eq!(reads.fetch_one(&pool).await?, 2);
        Ok(())
    }
}
