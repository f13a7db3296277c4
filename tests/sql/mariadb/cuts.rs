//! Transactions that are cut at a chosen statement, and the writes that follow on the same pool.

use super::bank::{Bank, add, record};
use crate::proxy::{Cutter, Fault};
use retry_core::retrying;
use retry_core::sqlx::{TransactionError, transaction};
use sqlx::{Acquire, MySql, MySqlPool, Transaction};
use std::{sync::Arc, time::Duration};
use tokio::{sync::mpsc, time::timeout};

static CUTTER: Cutter = Cutter::new();

const STATEMENTS: [&str; 6] =
    ["BEGIN", "SAVEPOINT", "autocommit = 0", "UPDATE", "RELEASE", "COMMIT"];

/// A pool of one connection, whose statements are cut if they hold `text`.
async fn pool_cut_at(bank: &Bank, text: &'static str) -> MySqlPool {
    bank.proxied(1, move |it| it.contains(text).then_some(Fault::Cut(&CUTTER))).await
}

/// Six times over, has a transaction cut and then writes a row.
async fn cut_and_write(pool: MySqlPool) {
    for id in 0..6 {
        let credit = async |db: &mut _| Ok::<_, TransactionError>(add(db, 0, 1).await?);
        CUTTER.cut(transaction(pool.begin(), credit)).await;
        record(&pool, id).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_cut_at_any_statement_leaves_the_pool_fit_for_writes() {
    for text in STATEMENTS {
        let bank = Bank::open().await;
        cut_and_write(pool_cut_at(&bank, text).await).await;
        assert_eq!(bank.transfers().await, [0, 1, 2, 3, 4, 5], "{text}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn the_same_holds_on_smol() {
    for text in STATEMENTS {
        let bank = Bank::open().await;
        crate::on_smol(cut_and_write(pool_cut_at(&bank, text).await)).await;
        assert_eq!(bank.transfers().await, [0, 1, 2, 3, 4, 5], "{text}");
    }
}

/// Credits an account in a transaction of its own, which it begins in one of several ways.
#[retrying(timeout_s = 3600)]
async fn credit_by_hand(pool: &Arc<MySqlPool>, way: i32) -> sqlx::Result<()> {
    #[retrying]
    async fn generic<'c, A>(db: A) -> sqlx::Result<Transaction<'c, MySql>>
    where
        A: Acquire<'c, Database = MySql> + Clone,
    {
        db.begin().await
    }
    let mut open = match way {
        0 => pool.begin().await?,
        1 => MySqlPool::clone(pool).begin_with("BEGIN WORK").await?,
        2 => pool.as_ref().try_begin().await?.expect("the connection is idle"),
        3 => timeout(Duration::MAX, pool.begin()).await.unwrap()?,
        4 => async move { pool.begin().await }.await?,
        _ => generic(&**pool).await?,
    };
    add(&mut open, 0, 1).await?;
    open.commit().await
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_cut_begin_in_a_retrying_function_swallows_no_later_write() {
    let bank = Bank::open().await;
    let pool = Arc::new(pool_cut_at(&bank, "BEGIN").await);
    for way in 0..6 {
        CUTTER.cut(credit_by_hand(&pool, way)).await;
        let mut connection = pool.acquire().await.unwrap();
        record(&mut *connection, way).await.unwrap();
        connection.return_to_pool().await;
        assert_eq!(bank.transfers().await, (0..=way).collect::<Vec<_>>());
    }
}

/// It is cut before it connects, so this needs no server.
#[tokio::test(start_paused = true)]
async fn a_cut_begin_of_your_own_type_keeps_the_tasks_that_its_destructors_spawn() {
    struct Store(MySqlPool, mpsc::Sender<()>);
    struct Lock(mpsc::Sender<()>);
    impl Drop for Lock {
        fn drop(&mut self) {
            let freed = self.0.clone();
            tokio::spawn(async move { freed.send(()).await });
        }
    }
    impl Store {
        async fn begin(&self) -> sqlx::Result<Transaction<'static, MySql>> {
            let _lock = Lock(self.1.clone());
            std::future::pending::<()>().await;
            self.0.begin().await
        }
    }
    #[retrying(attempts = 1, timeout_s = 3600)]
    async fn book(store: &Store) -> sqlx::Result<()> {
        store.begin().await?.commit().await
    }
    let (freed, mut is_freed) = mpsc::channel(1);
    let store = Store(MySqlPool::connect_lazy("mysql://127.0.0.1/bank").unwrap(), freed);
    book(&store).await.unwrap_err();
    drop(store);
    assert_eq!(is_freed.recv().await, Some(()));
}

mod recipe {
    include!(concat!(env!("OUT_DIR"), "/sql_mysql_pool.rs"));

    #[tokio::test]
    #[ignore = "needs MariaDB"]
    async fn a_cut_begin_of_your_own_swallows_no_later_write() {
        let bank = super::Bank::open().await;
        let options = super::pool_cut_at(&bank, "BEGIN").await.connect_options();
        let pool = pool_options().max_connections(1).connect_lazy_with((*options).clone());
        for id in 0..6 {
            super::CUTTER.cut(pool.begin()).await;
            super::record(&pool, id).await.unwrap();
        }
        assert_eq!(bank.transfers().await, [0, 1, 2, 3, 4, 5]);
    }
}
