//! Hundreds of competing transfers, while connections fail.

use super::bank::{Bank, kill_all, transfer};
use crate::{ledger, proxy::Fault};
use futures::StreamExt;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use sqlx::{Connection, MySqlConnection, MySqlPool};

const TRANSFERS: i32 = 400;

/// Runs the transfers, checks the books, and gives the count of doubts.
async fn run(bank: &Bank, pool: &MySqlPool, kills: bool) -> usize {
    let one = async |id| {
        if kills && id % 40 == 20 {
            let server = bank.options.clone().database("mysql");
            kill_all(&mut MySqlConnection::connect_with(&server).await.unwrap()).await;
        }
        let pool = pool.clone();
        (id, tokio::spawn(async move { transfer(&pool, id).await }).await.unwrap())
    };
    let results: Vec<_> =
        futures::stream::iter(0..TRANSFERS).map(one).buffer_unordered(8).collect().await;

    let total = sqlx::query_scalar::<_, i64>("SELECT cast(sum(cents) AS signed) FROM accounts");
    assert_eq!(total.fetch_one(&bank.pool).await.unwrap(), 4000);
    ledger::check(results, &bank.transfers().await)
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn under_contention_every_transfer_commits_once() {
    let bank = Bank::open().await;
    assert_eq!(run(&bank, &bank.pool, false).await, 0);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn the_books_balance_while_connections_are_killed() {
    let bank = Bank::open().await;
    run(&bank, &bank.pool, true).await;
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn the_books_balance_behind_a_proxy_that_hangs_up() {
    let (bank, mut rng) = (Bank::open().await, SmallRng::seed_from_u64(0x00c0_ffee));
    let pool = bank.proxied(8, move |request| {
        let fault = if rng.random() { Fault::DropAnswer } else { Fault::DropRequest };
        rng.random_bool(if request.contains("COMMIT") { 0.1 } else { 0.01 }).then_some(fault)
    });
    assert!(run(&bank, &pool.await, false).await > 0);
}
