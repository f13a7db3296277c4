//! A small bank in a database of its own.

use crate::proxy::{self, Fault};
use retry_core::sqlx::{TransactionError, transaction};
use retry_core::{RetryError, retrying};
use sqlx::mysql::{MySqlConnectOptions, MySqlPoolOptions};
use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection, MySqlPool, query, query_scalar};
use tokio::sync::{Mutex, MutexGuard};

pub struct Bank {
    pub options: MySqlConnectOptions,
    pub pool: MySqlPool,
    /// The tests share one server, so they take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Bank {
    /// Accounts 0 to 3 hold 1000 cents each. `transfers` has no key, so a repeat shows as a row.
    pub async fn open() -> Self {
        static TURNS: Mutex<()> = Mutex::const_new(());
        let turn = TURNS.lock().await;
        let url = std::env::var("MARIADB_URL").expect("run this under .ci/with-mariadb");
        let server: MySqlConnectOptions = url.parse().unwrap();
        let mut admin = MySqlConnection::connect_with(&server).await.unwrap();
        kill_all(&mut admin).await;
        let schema = "DROP DATABASE IF EXISTS bank; CREATE DATABASE bank; USE bank;
                      CREATE TABLE accounts (id int PRIMARY KEY, cents int CHECK (cents >= 0));
                      INSERT INTO accounts VALUES (0, 1000), (1, 1000), (2, 1000), (3, 1000);
                      CREATE TABLE transfers (id int); CREATE TABLE scratch (id int);
                      CREATE TABLE notes (id int) ENGINE = MyISAM";
        admin.execute(schema).await.unwrap();
        let options = server.database("bank");
        Self { pool: MySqlPool::connect_lazy_with(options.clone()), options, _turn: turn }
    }

    /// A pool of `size` connections that go through the proxy.
    pub async fn proxied(
        &self,
        size: u32,
        decide: impl FnMut(&str) -> Option<Fault> + Send + 'static,
    ) -> MySqlPool {
        let port = proxy::start(self.options.get_port(), decide).await;
        MySqlPoolOptions::new()
            .max_connections(size)
            .connect_lazy_with(self.options.clone().port(port))
    }

    /// The ids of the committed transfers, in order.
    pub async fn transfers(&self) -> Vec<i32> {
        query_scalar("SELECT id FROM transfers ORDER BY id").fetch_all(&self.pool).await.unwrap()
    }
}

/// Kills every other connection to the bank.
pub async fn kill_all(admin: &mut MySqlConnection) {
    let others = "SELECT concat('KILL ', id) FROM information_schema.processlist
                  WHERE db = 'bank' AND id <> connection_id()";
    for kill in query_scalar::<_, String>(others).fetch_all(&mut *admin).await.unwrap() {
        // It may have ended since.
        drop(admin.execute(AssertSqlSafe(kill)).await);
    }
}

pub async fn record(db: impl sqlx::MySqlExecutor<'_>, id: i32) -> sqlx::Result<()> {
    query("INSERT INTO transfers VALUES (?)").bind(id).execute(db).await.map(drop)
}

pub async fn add(db: &mut MySqlConnection, account: i32, cents: i32) -> sqlx::Result<()> {
    let update = query("UPDATE accounts SET cents = cents + ? WHERE id = ?");
    update.bind(cents).bind(account).execute(db).await.map(drop)
}

/// Moves a cent from one account to the next, so concurrent transfers can deadlock.
#[retrying(attempts = 200, base_s = 0.002, cap_s = 0.05)]
pub async fn transfer(pool: &MySqlPool, id: i32) -> Result<(), RetryError<TransactionError>> {
    transaction(pool.begin(), async |db| {
        add(db, id % 4, -1).await?;
        add(db, (id + 1) % 4, 1).await?;
        Ok(record(db, id).await?)
    })
    .await
}
