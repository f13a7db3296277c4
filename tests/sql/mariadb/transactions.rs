//! One transaction and one failure at a time.

use super::bank::{Bank, add, record, transfer};
use crate::proxy::{self, Fault};
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{RetryError, Transient, Verdict, caused_by, retrying};
use sqlx::Error::RowNotFound;
use sqlx::{ConnectOptions, Connection, Executor, MySqlConnection, MySqlPool};

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_lost_connection_is_retried_only_before_commit() {
    for text in ["BEGIN", "autocommit = 0", "UPDATE", "RELEASE", "COMMIT"] {
        let bank = Bank::open().await;
        let result =
            transfer(&bank.proxied(1, proxy::once(text, Fault::DropAnswer)).await, 1).await;
        assert_eq!(result.err().map(|it| it.in_doubt()), (text == "COMMIT").then_some(true));
        assert_eq!(bank.transfers().await, [1], "{text}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_lost_connection_is_retried_on_smol() {
    let bank = Bank::open().await;
    let pool = bank.proxied(1, proxy::once("UPDATE", Fault::DropAnswer)).await;
    crate::on_smol(async move { transfer(&pool, 1).await }).await.unwrap();
    assert_eq!(bank.transfers().await, [1]);
}

/// Makes `db` the victim of a deadlock. The server spares a transaction that it cannot wholly roll
/// back, and otherwise picks the one that has written less.
async fn deadlock(bank: &Bank, db: &mut MySqlConnection) -> sqlx::Result<()> {
    let mut rival = bank.pool.begin().await.unwrap();
    let bulk = "INSERT INTO scratch WITH RECURSIVE n (i) AS
                (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 100) SELECT i FROM n";
    rival.execute(bulk).await.unwrap();
    rival.execute("INSERT INTO notes VALUES (0)").await.unwrap();
    add(&mut rival, 1, 1).await.unwrap();
    add(db, 0, 1).await.unwrap();
    let (ours, theirs) = tokio::join!(add(db, 1, 1), add(&mut rival, 0, 1));
    theirs.unwrap();
    rival.rollback().await.unwrap();
    ours
}

async fn wait_for_a_lock(bank: &Bank, db: &mut MySqlConnection) -> sqlx::Result<()> {
    let mut rival = bank.pool.begin().await.unwrap();
    add(&mut rival, 0, 1).await.unwrap();
    db.execute("SET innodb_lock_wait_timeout = 1").await?;
    add(db, 0, 1).await
}

async fn wait_for_a_table(bank: &Bank, db: &mut MySqlConnection) -> sqlx::Result<()> {
    let mut rival = MySqlConnection::connect_with(&bank.options).await.unwrap();
    rival.execute("LOCK TABLES scratch WRITE").await.unwrap();
    db.execute("SET lock_wait_timeout = 0; LOCK TABLES scratch READ").await.map(drop)
}

/// Writes 1 and 2. Between them, the first attempt does what `trouble` lists.
#[retrying(timeout_s = 3600, base_s = 0.001, bind_attempt = attempt)]
async fn book(
    bank: &Bank,
    pool: &MySqlPool,
    trouble: &[&'static str],
) -> Result<(), RetryError<TransactionError>> {
    transaction(pool.begin(), async |db| {
        record(&mut *db, 1).await?;
        for &step in trouble.iter().filter(|_| attempt.number() == 1) {
            match step {
                "deadlock" => deadlock(bank, db).await?,
                "ignore a deadlock" => drop(deadlock(bank, db).await.unwrap_err()),
                "try to write" => drop(record(&mut *db, 3).await),
                "time out" => crate::run_out_the_timeout().await,
                "wait for a lock" => wait_for_a_lock(bank, db).await?,
                "wait for a table" => wait_for_a_table(bank, db).await?,
                "nest and wait" => wait_for_a_lock(bank, &mut *db.begin().await?).await?,
                "nest and deadlock" => deadlock(bank, &mut *db.begin().await?).await?,
                sql => _ = db.execute(sql).await?,
            }
        }
        Ok(record(db, 2).await?)
    })
    .await
}

const KILL: &str = "KILL connection_id()";
const TEMPORARY: &str = "CREATE TEMPORARY TABLE sums SELECT 1";

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_transaction_that_committed_nothing_is_retried() {
    for trouble in [
        &["deadlock"][..],
        &["wait for a lock"],
        &[TEMPORARY, "deadlock"],
        &[TEMPORARY, "nest and wait"],
        &["nest and deadlock"],
        &[KILL],
        &["time out"],
        &["ignore a deadlock", "try to write", "deadlock"],
        &["ignore a deadlock", "try to write", KILL],
        &["ignore a deadlock", "try to write", "time out"],
    ] {
        let bank = Bank::open().await;
        let result = book(&bank, &bank.proxied(1, |_| None).await, trouble).await;
        assert!(result.is_ok(), "{trouble:?}: {result:?}");
        assert_eq!(bank.transfers().await, [1, 2], "{trouble:?}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_transaction_that_ends_early_is_in_doubt_and_not_repeated() {
    for (trouble, stored) in
        [("ignore a deadlock", &[9][..]), ("TRUNCATE scratch", &[1, 9]), ("BEGIN", &[1, 9])]
    {
        for lost_at in ["nothing", "ROLLBACK TO", "ROLLBACK;"] {
            let bank = Bank::open().await;
            let pool = bank.proxied(1, proxy::once(lost_at, Fault::DropRequest)).await;
            let error = book(&bank, &pool, &[trouble]).await.unwrap_err();
            assert!(matches!(error.inner(), TransactionError::EndedEarly(_)), "{error:?}");
            assert_eq!((error.attempts(), error.in_doubt()), (1, true));
            record(&pool, 9).await.unwrap();
            assert_eq!(bank.transfers().await, stored, "{trouble}, {lost_at}");
        }
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_lock_tables_that_commits_and_then_times_out_is_not_repeated() {
    let bank = Bank::open().await;
    let result = book(&bank, &bank.pool, &["wait for a table"]).await;
    assert_eq!(bank.transfers().await, [1]);
    let error = result.unwrap_err();
    assert!(matches!(error.inner(), TransactionError::EndedEarly(_)), "{error:?}");
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_server_that_refuses_a_part_of_the_fence_works_with_more_doubt() {
    // Each part, and the troubles that are retried without it.
    for (part, retried) in [
        ("SAVEPOINT retry_core", &["deadlock", KILL][..]),
        ("autocommit = 0", &["wait for a lock"]),
        ("tx_read_only = 1", &["wait for a lock"]),
    ] {
        for trouble in ["DO 0", "deadlock", KILL, "wait for a lock", "wait for a table"] {
            let bank = Bank::open().await;
            let refuse = move |it: &str| it.contains(part).then_some(Fault::Garble(part));
            let pool = bank.proxied(1, refuse).await;
            let result = book(&bank, &pool, &[trouble]).await;
            let (doubt, stored) = match trouble {
                "wait for a table" => (Some(true), &[1, 9][..]),
                _ if trouble == "DO 0" || retried.contains(&trouble) => (None, &[1, 2, 9][..]),
                _ => (Some(true), &[9][..]),
            };
            assert_eq!(result.err().map(|it| it.in_doubt()), doubt, "{part}, {trouble}");
            record(&pool, 9).await.unwrap();
            assert_eq!(bank.transfers().await, stored, "{part}, {trouble}");
        }
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_commit_stands_if_the_fence_cannot_be_lifted_after_it() {
    let bank = Bank::open().await;
    let lift = "autocommit = @retry_core_autocommit";
    let pool = bank.proxied(1, proxy::once(lift, Fault::Garble(lift))).await;
    transfer(&pool, 1).await.unwrap();
    record(&pool, 2).await.unwrap();
    assert_eq!(bank.transfers().await, [1, 2]);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_write_that_cannot_be_rolled_back_is_in_doubt_and_not_repeated() {
    for trouble in [
        &["deadlock"][..],
        &["wait for a lock"],
        &["SET sql_select_limit = 0", "UPDATE accounts SET cents = -1"],
        &[TEMPORARY, "deadlock"],
        &[TEMPORARY, "UPDATE accounts SET cents = -1"],
    ] {
        let bank = Bank::open().await;
        bank.pool.execute("ALTER TABLE transfers ENGINE = MyISAM").await.unwrap();
        let pool = bank.proxied(1, |_| None).await;
        let error = book(&bank, &pool, trouble).await.unwrap_err();
        assert!(matches!(error.inner(), TransactionError::EndedEarly(_)), "{error:?}");
        assert_eq!((error.attempts(), error.in_doubt()), (1, true));
        assert_eq!(bank.transfers().await, [1], "{trouble:?}");

        let gives_up = async |_: &mut _| Err::<(), TransactionError>(RowNotFound.into());
        let next = transaction(pool.begin(), gives_up).await;
        assert!(matches!(next, Err(TransactionError::RolledBack(_))), "{trouble:?}: {next:?}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn such_a_write_is_not_forgotten_if_the_connection_is_lost_after_its_warning() {
    let bank = Bank::open().await;
    bank.pool.execute("ALTER TABLE transfers ENGINE = MyISAM").await.unwrap();
    let pool = bank.proxied(1, proxy::once("/*! ROLLBACK", Fault::DropRequest)).await;
    let result = book(&bank, &pool, &["nest and wait"]).await;
    assert_eq!(bank.transfers().await, [1]);
    assert!(result.unwrap_err().in_doubt());
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn such_a_write_is_also_found_through_any() {
    sqlx::any::install_default_drivers();
    let bank = Bank::open().await;
    let pool = sqlx::AnyPool::connect(bank.options.to_url_lossy().as_str()).await.unwrap();
    for (write, is_kept) in [("INSERT notes VALUE (1)", true), ("INSERT scratch VALUE (1)", false)]
    {
        let result: Result<(), TransactionError> = transaction(pool.begin(), async |db| {
            db.execute(write).await?;
            Err(RowNotFound.into())
        })
        .await;
        assert_eq!(matches!(result, Err(TransactionError::EndedEarly(_))), is_kept, "{result:?}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_table_that_cannot_roll_back_may_be_read_before_a_retry_and_written_in_a_success() {
    let bank = Bank::open().await;
    for trouble in [&["SELECT * FROM notes", "deadlock"][..], &["INSERT INTO notes VALUES (1)"]] {
        book(&bank, &bank.pool, trouble).await.unwrap();
    }
    assert_eq!(bank.transfers().await, [1, 1, 2, 2]);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_deadlock_that_is_ignored_last_is_no_commit() {
    let bank = Bank::open().await;
    let result: Result<(), TransactionError> = transaction(bank.pool.begin(), async |db| {
        record(&mut *db, 1).await?;
        deadlock(&bank, db).await.unwrap_err();
        Ok(())
    })
    .await;
    assert!(matches!(result, Err(TransactionError::EndedEarly(_))));
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn an_anyhow_helper_passes_on_a_deadlock_and_a_lost_connection() {
    async fn helper(bank: &Bank, db: &mut MySqlConnection, attempt: u32) -> anyhow::Result<u32> {
        record(&mut *db, 1).await?;
        if attempt == 2 {
            deadlock(bank, db).await?;
        }
        Ok(attempt)
    }
    #[retrying(when = caused_by::<TransactionError>(), base_s = 0.001, bind_attempt = attempt)]
    async fn book(bank: &Bank, pool: &MySqlPool) -> anyhow::Result<u32> {
        Ok(transaction(pool.begin(), async |db| {
            helper(bank, db, attempt.number()).await.map_err(TransactionError::other)
        })
        .await?)
    }
    let bank = Bank::open().await;
    let pool = bank.proxied(1, proxy::once("INSERT", Fault::DropAnswer)).await;
    assert_eq!(book(&bank, &pool).await.unwrap(), 3);
    assert_eq!(bank.transfers().await, [1]);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_session_that_was_read_only_stays_so() {
    let bank = Bank::open().await;
    let pool = bank.proxied(1, |_| None).await;
    pool.execute("SET SESSION TRANSACTION READ ONLY").await.unwrap();
    transaction(pool.begin(), async |_| Ok::<_, TransactionError>(())).await.unwrap();
    let error = record(&pool, 1).await.unwrap_err();
    let code = error.as_database_error().and_then(sqlx::error::DatabaseError::code);
    assert_eq!(code.as_deref(), Some("25006"), "a write in a read-only transaction: {error}");
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_connection_is_kept_after_a_commit_and_a_rollback() {
    let bank = Bank::open().await;
    let pool = bank.proxied(1, |_| None).await;
    let session =
        || sqlx::query_scalar::<_, String>("SELECT concat(connection_id())").fetch_one(&pool);
    let before = session().await.unwrap();
    book(&bank, &pool, &["deadlock"]).await.unwrap();
    record(&pool, 3).await.unwrap();
    assert_eq!((session().await.unwrap(), bank.transfers().await), (before, vec![1, 2, 3]));
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_statement_that_commits_and_then_fails_is_in_doubt() {
    let bank = Bank::open().await;
    let sql = "BEGIN; INSERT INTO transfers VALUES (1); TRUNCATE missing";
    assert_eq!(
        bank.pool.execute(sql).await.unwrap_err().verdict(),
        Verdict::stop().not_idempotent()
    );
    assert_eq!(bank.transfers().await, [1]);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_full_server_is_retried_with_no_effect() {
    let bank = Bank::open().await;
    let mut admin = bank.pool.acquire().await.unwrap();
    admin.execute("SET GLOBAL max_connections = 10").await.unwrap();
    let mut crowd = vec![];
    let full = loop {
        match MySqlConnection::connect_with(&bank.options).await {
            Ok(connection) => crowd.push(connection),
            Err(error) => break error,
        }
    };
    admin.execute("SET GLOBAL max_connections = DEFAULT").await.unwrap();
    assert_eq!(full.verdict(), Verdict::retry().no_effect(), "{full}");
}
