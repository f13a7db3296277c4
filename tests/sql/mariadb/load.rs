//! What a transaction costs the server, beside plain sqlx.

use super::bank::{Bank, add};
use crate::proxy::{Cutter, Fault};
use retry_core::retrying;
use retry_core::sqlx::{TransactionError, transaction};
use sqlx::{Executor, MySqlPool, query_scalar};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CREDIT: &str = "UPDATE accounts SET cents = cents + 1 WHERE id = 0";

#[derive(Clone, Copy, Debug)]
enum Way {
    Plain,
    Attribute,
    Transaction,
}

async fn credit(pool: &MySqlPool, way: Way) -> Result<(), TransactionError> {
    #[retrying(timeout_s = 3600)]
    async fn by_hand(pool: &MySqlPool) -> sqlx::Result<()> {
        let mut open = pool.begin().await?;
        open.execute(CREDIT).await?;
        open.commit().await
    }
    match way {
        Way::Plain => {
            let mut open = pool.begin().await?;
            open.execute(CREDIT).await?;
            Ok(open.commit().await?)
        }
        Way::Attribute => Ok(by_hand(pool).await?),
        Way::Transaction => {
            transaction(pool.begin(), async |db| Ok(db.execute(CREDIT).await.map(drop)?)).await
        }
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn cuts_at_a_locked_row_leave_no_more_sessions_than_the_pool_has() {
    static CUTTER: Cutter = Cutter::new();
    for way in [Way::Plain, Way::Attribute, Way::Transaction] {
        let bank = Bank::open().await;
        let mut rival = bank.pool.begin().await.unwrap();
        add(&mut rival, 0, 1).await.unwrap();
        let pool = bank.proxied(4, |it| it.contains(CREDIT).then_some(Fault::Cut(&CUTTER))).await;
        for cuts in 1..=4 {
            CUTTER.cut(credit(&pool, way)).await;
            let waiting = "SELECT count(*) FROM information_schema.processlist
                           WHERE info LIKE 'UPDATE accounts%'";
            while query_scalar::<_, i64>(waiting).fetch_one(&mut *rival).await.unwrap() < cuts {}
            // Each session that waits holds a place, so that no other can be opened for it.
            assert_eq!((i64::from(pool.size()), pool.num_idle()), (cuts, 0), "{way:?}");
        }
        rival.rollback().await.unwrap();
        pool.execute("UPDATE accounts SET cents = cents + 10 WHERE id = 0").await.unwrap();
        let cents = query_scalar::<_, i32>("SELECT cents FROM accounts WHERE id = 0");
        assert_eq!(cents.fetch_one(&bank.pool).await.unwrap(), 1010, "{way:?}");
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_transaction_takes_three_more_round_trips_than_plain_sqlx() {
    let (bank, requests) = (Bank::open().await, Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&requests);
    let pool = bank.proxied(1, move |_| {
        counter.fetch_add(1, Relaxed);
        None
    });
    let pool = pool.await;
    pool.execute("DO 0").await.unwrap();
    let count = async || {
        while pool.num_idle() == 0 {
            tokio::task::yield_now().await;
        }
        requests.swap(0, Relaxed)
    };
    count().await;
    for (way, trips) in [(Way::Plain, 5), (Way::Attribute, 5), (Way::Transaction, 8)] {
        credit(&pool, way).await.unwrap();
        assert_eq!(count().await, trips, "{way:?}");
    }
}
