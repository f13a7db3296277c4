//! The tests on SQLite, each in a file of its own.

use anyhow::Context;
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{RetryError, Transient, caused_by, retrying};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, Executor, SqliteConnection, SqlitePool, query, query_scalar};
use std::{fs, path::Path, time::Duration};

/// A database with one empty table.
async fn database(name: &str, mode: SqliteJournalMode) -> SqlitePool {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sqlite-{name}-{mode:?}"));
    drop(fs::remove_dir_all(&folder));
    fs::create_dir_all(&folder).unwrap();
    let options = SqliteConnectOptions::new().filename(folder.join("db")).create_if_missing(true);
    let options = options.synchronous(SqliteSynchronous::Off);
    let pool = SqlitePool::connect_lazy_with(options.journal_mode(mode));
    pool.execute("CREATE TABLE t (n int UNIQUE)").await.unwrap();
    pool
}

async fn rows(pool: &SqlitePool) -> sqlx::Result<Vec<i64>> {
    query_scalar("SELECT n FROM t ORDER BY n").fetch_all(pool).await
}

/// Reads and then writes, so that two of these conflict.
async fn append(db: &mut SqliteConnection) -> sqlx::Result<()> {
    let n: i64 = query_scalar("SELECT count(*) FROM t").fetch_one(&mut *db).await?;
    query("INSERT INTO t VALUES (?)").bind(n).execute(db).await.map(drop)
}

#[derive(Debug, thiserror::Error, Transient)]
enum RepositoryError {
    #[error(transparent)]
    #[transient(inner)]
    Database(#[from] sqlx::Error),
}

#[tokio::test]
async fn competing_transactions_all_commit_however_the_conflict_is_wrapped() {
    #[retrying(attempts = 1000, base_s = 0.005, cap_s = 0.1)]
    async fn book(pool: &SqlitePool, way: u8) -> Result<(), TransactionError<RepositoryError>> {
        transaction(pool.begin(), async |db| {
            append(db).await.map_err(|error| match way {
                0 => error.into(),
                1 => TransactionError::Aborted(error.into()),
                2 => TransactionError::Other(anyhow::Error::from(error).into()),
                _ => TransactionError::Other(RepositoryError::from(error).into()),
            })
        })
        .await
    }
    for mode in [SqliteJournalMode::Delete, SqliteJournalMode::Wal] {
        for way in 0..4 {
            let pool = database(&format!("competing-{way}"), mode).await;
            futures::future::try_join_all((0..20).map(|_| book(&pool, way))).await.unwrap();
            assert_eq!(rows(&pool).await.unwrap(), (0..20).collect::<Vec<_>>());
        }
    }
}

#[tokio::test]
async fn a_conflict_at_commit_is_retried() {
    #[retrying(base_s = 0.001, bind_attempt = attempt)]
    async fn book(
        pool: &SqlitePool,
        reader: &mut SqliteConnection,
    ) -> Result<u32, TransactionError> {
        transaction(pool.begin(), async |db| {
            append(db).await?;
            if attempt.number() == 2 {
                reader.execute("COMMIT").await?;
            }
            Ok(attempt.number())
        })
        .await
    }
    let pool = database("commit", SqliteJournalMode::Delete).await;
    let impatient = (*pool.connect_options()).clone().busy_timeout(Duration::ZERO);
    let writer = SqlitePoolOptions::new().max_connections(1).connect_with(impatient).await.unwrap();
    // A reader lets others write, but not commit.
    let mut reader = pool.acquire().await.unwrap();
    reader.execute("BEGIN; SELECT * FROM t").await.unwrap();
    assert_eq!(book(&writer, &mut reader).await.unwrap(), 2);
    assert_eq!(rows(&pool).await.unwrap(), [0]);
}

#[tokio::test]
async fn an_anyhow_error_is_certain_only_if_it_is_the_databases() {
    #[retrying(when = caused_by::<TransactionError>())]
    async fn book(pool: &SqlitePool, sql: &'static str) -> Result<(), RetryError<anyhow::Error>> {
        let helper = async |db: &mut SqliteConnection| -> anyhow::Result<()> {
            db.execute(sql).await.context("booking")?;
            anyhow::bail!("overdrawn")
        };
        Ok(transaction(pool.begin(), async |db| helper(db).await.map_err(TransactionError::other))
            .await?)
    }
    let pool = database("anyhow", SqliteJournalMode::Wal).await;
    for (sql, in_doubt) in
        [("INSERT INTO t VALUES (1), (1)", false), ("INSERT INTO t VALUES (1)", true)]
    {
        let error = book(&pool, sql).await.unwrap_err();
        assert_eq!((error.attempts(), error.in_doubt()), (1, in_doubt), "{sql}");
        assert!(rows(&pool).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_transaction_that_ends_early_is_in_doubt_and_not_repeated() {
    #[retrying(timeout_s = 3600, base_s = 0.001)]
    async fn split(pool: &SqlitePool, then: &str) -> Result<(), RetryError<TransactionError>> {
        transaction(pool.begin(), async |db| {
            db.execute("INSERT OR ROLLBACK INTO t VALUES (7), (7)").await.unwrap_err();
            append(db).await?;
            match then {
                "fail" => Err(sqlx::Error::PoolTimedOut.into()),
                "time out" => crate::run_out_the_timeout().await,
                _ => Ok(()),
            }
        })
        .await
    }
    for then in ["succeed", "fail", "time out"] {
        let pool = database(then, SqliteJournalMode::Wal).await;
        let error = split(&pool, then).await.unwrap_err();
        assert_eq!((error.attempts(), error.in_doubt()), (1, true), "{then}");
        assert_eq!(rows(&pool).await.unwrap(), [0]);
    }
}

#[tokio::test]
async fn a_statement_is_repeated_from_outside_only_if_it_says_so() {
    const INSERT: &str = "INSERT INTO t SELECT count(*) FROM t";
    #[retrying]
    async fn plain(pool: &SqlitePool) -> sqlx::Result<()> {
        pool.execute(INSERT).await.map(drop)
    }
    #[retrying]
    async fn wrapped(pool: &SqlitePool) -> Result<(), RepositoryError> {
        Ok(pool.execute(INSERT).await.map(drop)?)
    }
    #[retrying(when = caused_by::<sqlx::Error>())]
    async fn erased(pool: &SqlitePool) -> anyhow::Result<()> {
        Ok(pool.execute(INSERT).await.map(drop)?)
    }
    #[retrying(idempotent = true)]
    async fn harmless(pool: &SqlitePool) -> sqlx::Result<()> {
        pool.execute(INSERT).await.map(drop)
    }
    #[retrying(base_s = 0.001)]
    async fn checkout(pool: &SqlitePool, way: u8) -> std::io::Result<()> {
        let once = || pool.execute(INSERT);
        let is_stored = match way {
            0 => plain(pool).await.is_ok(),
            1 => wrapped(pool).await.is_ok(),
            2 => erased(pool).await.is_ok(),
            3 => retry_core::retry_async(retry_core::Policy::DEFAULT, once).await.is_ok(),
            _ => harmless(pool).await.is_ok(),
        };
        assert!(is_stored);
        Err(std::io::ErrorKind::ConnectionRefused.into())
    }
    for (way, expected) in (0..).zip([1, 1, 1, 1, 3]) {
        let pool = database(&format!("outside-{way}"), SqliteJournalMode::Wal).await;
        checkout(&pool, way).await.unwrap_err();
        assert_eq!(rows(&pool).await.unwrap().len(), expected, "way {way}");
    }
}

#[tokio::test]
async fn a_body_is_not_retried_after_its_first_statement() {
    #[retrying(base_s = 0.001)]
    async fn checkout(pool: &SqlitePool) -> sqlx::Result<()> {
        pool.execute("INSERT INTO t SELECT count(*) FROM t").await?;
        async { Err(sqlx::Error::PoolTimedOut) }.await
    }
    let pool = database("second-step", SqliteJournalMode::Wal).await;
    checkout(&pool).await.unwrap_err();
    assert_eq!(rows(&pool).await.unwrap(), [0]);
}

#[tokio::test]
async fn a_body_that_begins_by_itself_can_be_generic_and_can_be_spawned() {
    #[retrying]
    async fn begin_and_commit<DB: sqlx::Database>(pool: &sqlx::Pool<DB>) -> sqlx::Result<()> {
        pool.begin().await?.commit().await
    }
    #[retrying]
    async fn book(pool: SqlitePool, how: String) -> sqlx::Result<()> {
        begin_and_commit(&pool).await?;
        let mut connection = pool.acquire().await?;
        let mut outer = connection.begin_with(sqlx::AssertSqlSafe(how.as_str())).await?;
        let mut inner = outer.begin().await?;
        append(&mut inner).await?;
        inner.commit().await?;
        outer.commit().await?;
        sqlx::Acquire::begin(&pool).await?.commit().await
    }
    let pool = database("by-itself", SqliteJournalMode::Wal).await;
    tokio::spawn(book(pool.clone(), "BEGIN IMMEDIATE".into())).await.unwrap().unwrap();
    assert_eq!(rows(&pool).await.unwrap(), [0]);
}

#[tokio::test]
async fn a_failure_through_any_is_rolled_back() {
    sqlx::any::install_default_drivers();
    let options = sqlx::any::AnyPoolOptions::new().max_connections(1);
    let pool = options.connect("sqlite::memory:").await.unwrap();
    let result: Result<(), TransactionError> = transaction(pool.begin(), async |db| {
        db.execute("CREATE TABLE t (n int)").await?;
        Err(sqlx::Error::RowNotFound.into())
    })
    .await;
    assert!(matches!(result, Err(TransactionError::RolledBack(_))), "{result:?}");
    pool.execute("CREATE TABLE t (n int)").await.unwrap();
}

#[tokio::test]
async fn a_begin_of_your_own_keeps_its_inferred_type_and_a_block_its_borrows() {
    struct Store(SqlitePool);
    impl Store {
        async fn begin<T>(&self, work: impl AsyncFnOnce(&SqlitePool) -> T) -> T {
            work(&self.0).await
        }
    }
    #[retrying]
    async fn count(store: &Store) -> sqlx::Result<i64> {
        let begun = [&store.0].map(|pool| async { pool.begin().await });
        futures::future::try_join_all(begun).await?;
        store.begin(async |pool| query_scalar("SELECT 1").fetch_one(pool).await).await
    }
    let store = Store(database("own-begin", SqliteJournalMode::Wal).await);
    assert_eq!(count(&store).await.unwrap(), 1);
}

#[tokio::test]
async fn a_write_is_not_repeated_whatever_holds_the_error() {
    /// Its verdict does not come from the `sqlx::Error`.
    struct ByHand;
    impl From<sqlx::Error> for ByHand {
        fn from(_: sqlx::Error) -> Self {
            Self
        }
    }
    impl Transient for ByHand {
        fn verdict(&self) -> retry_core::Verdict {
            retry_core::Verdict::retry().no_effect()
        }
    }
    /// It has no `From`.
    struct Passed(sqlx::Error);
    impl Transient for Passed {
        fn verdict(&self) -> retry_core::Verdict {
            self.0.verdict()
        }
    }
    macro_rules! writes_once {
        ($($error:ty = $wrap:expr),*) => {$({
            #[retrying(base_s = 0.001)]
            async fn write(pool: &SqlitePool) -> Result<(), $error> {
                pool.execute("INSERT INTO t VALUES (NULL)").await.map_err($wrap)?;
                async { Err(sqlx::Error::PoolTimedOut) }.await.map_err($wrap)
            }
            let pool = database("wrapped", SqliteJournalMode::Memory).await;
            assert!(write(&pool).await.is_err());
            let stored: i64 = query_scalar("SELECT count(*) FROM t").fetch_one(&pool).await.unwrap();
            assert_eq!(stored, 1, stringify!($error));
            pool.close().await;
        })*};
    }
    writes_once!(
        Box<sqlx::Error> = Box::new,
        std::sync::Arc<sqlx::Error> = std::sync::Arc::new,
        TransactionError = TransactionError::Statement,
        ByHand = ByHand::from,
        Passed = Passed
    );
}
