//! A small bank in a database of its own.

use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{RetryError, retrying};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, PgConnection, PgPool, query, query_scalar};
use tokio::sync::{Mutex, MutexGuard};

pub const SERIALIZABLE: &str = "BEGIN ISOLATION LEVEL SERIALIZABLE";

pub struct Bank {
    pub options: PgConnectOptions,
    pub pool: PgPool,
    /// Some tests crash the server, so they all take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Bank {
    /// Accounts 0 to 3 hold 1000 cents each. `transfers` has no key, so a repeat shows as a row.
    pub async fn open() -> Self {
        static TURNS: Mutex<()> = Mutex::const_new(());
        let turn = TURNS.lock().await;
        // Without this check, a DATABASE_URL from some other project would be emptied.
        variable("POSTGRES_CRASH");
        let server: PgConnectOptions = variable("DATABASE_URL").parse().unwrap();
        let mut admin = PgConnection::connect_with(&server).await.unwrap();
        admin.execute("DROP DATABASE IF EXISTS bank WITH (FORCE)").await.unwrap();
        admin.execute("CREATE DATABASE bank").await.unwrap();

        let options = server.database("bank");
        let pool = PgPool::connect_lazy_with(options.clone());
        let schema = "CREATE TABLE accounts (id int PRIMARY KEY, cents bigint CHECK (cents >= 0));
                      INSERT INTO accounts SELECT generate_series(0, 3), 1000;
                      CREATE TABLE transfers (id int)";
        pool.execute(schema).await.unwrap();
        Self { options, pool, _turn: turn }
    }

    /// The way to the bank through pgbouncer.
    pub fn pgbouncer(&self) -> PgConnectOptions {
        self.options.clone().port(variable("PGBOUNCER_PORT").parse().unwrap())
    }

    /// A pool on the standby, once that has all that was written so far.
    pub async fn standby(&self) -> PgPool {
        let standby = self.options.clone().port(variable("STANDBY_PORT").parse().unwrap());
        let admin = PgPool::connect_lazy_with(standby.clone().database("postgres"));
        let written = query_scalar("SELECT pg_current_wal_flush_lsn()::text");
        let written: String = written.fetch_one(&self.pool).await.unwrap();
        let behind = "SELECT WHERE pg_last_wal_replay_lsn() < $1::pg_lsn";
        while query(behind).bind(&written).fetch_optional(&admin).await.unwrap().is_some() {}
        PgPool::connect_lazy_with(standby)
    }

    /// The ids of the committed transfers, in order.
    pub async fn transfers(&self) -> Vec<i32> {
        query_scalar("SELECT id FROM transfers ORDER BY id").fetch_all(&self.pool).await.unwrap()
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("run this under .ci/with-postgres")
}

pub async fn record(db: impl sqlx::PgExecutor<'_>, id: i32) -> sqlx::Result<()> {
    query("INSERT INTO transfers VALUES ($1)").bind(id).execute(db).await.map(drop)
}

pub async fn add(db: &mut PgConnection, account: i32, cents: i64) -> sqlx::Result<()> {
    let update = query("UPDATE accounts SET cents = cents + $2 WHERE id = $1");
    update.bind(account).bind(cents).execute(db).await.map(drop)
}

/// Moves a cent from one account to the next, so concurrent transfers conflict and can deadlock.
#[retrying(attempts = 200, base_s = 0.002, cap_s = 0.05)]
pub async fn transfer(pool: &PgPool, id: i32) -> Result<(), RetryError<TransactionError>> {
    transaction(pool.begin_with(SERIALIZABLE), async |db| {
        add(db, id % 4, -1).await?;
        add(db, (id + 1) % 4, 1).await?;
        Ok(record(db, id).await?)
    })
    .await
}

pub fn sqlstate(error: &sqlx::Error) -> String {
    error.as_database_error().unwrap().code().unwrap().into_owned()
}
