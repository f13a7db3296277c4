//! Hundreds of competing transfers, while connections and the server fail, with and without pgbouncer.

use super::bank::{Bank, transfer};
use crate::ledger;
use crate::proxy::{self, Fault};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Executor, PgPool};
use tokio::process::Command;
use tokio::task::JoinSet;

const TRANSFERS: i32 = 400;
const WORKERS: i32 = 8;

/// How the transfers reach the server.
const ROUTES: [fn(&Bank) -> PgConnectOptions; 2] = [|bank| bank.options.clone(), Bank::pgbouncer];

/// Runs the transfers, and `disturb` after each. Checks the books, and gives the count of doubts.
async fn run<F: Future<Output = ()> + Send + 'static>(
    bank: &Bank,
    pool: &PgPool,
    disturb: fn(PgPool, i32) -> F,
) -> usize {
    let mut workers = JoinSet::new();
    for worker in 0..WORKERS {
        let pool = pool.clone();
        workers.spawn(async move {
            let mut results = vec![];
            for id in (0..TRANSFERS).filter(|id| id % WORKERS == worker) {
                results.push((id, transfer(&pool, id).await));
                disturb(pool.clone(), id).await;
            }
            results
        });
    }
    let results = workers.join_all().await;
    let total = sqlx::query_scalar::<_, i64>("SELECT sum(cents)::bigint FROM accounts");
    assert_eq!(total.fetch_one(&bank.pool).await.unwrap(), 4000);
    ledger::check(results.into_iter().flatten().collect(), &bank.transfers().await)
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn under_contention_every_transfer_commits_once() {
    let bank = Bank::open().await;
    assert_eq!(run(&bank, &bank.pool, |_, _| async {}).await, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_books_balance_while_backends_are_killed() {
    async fn kill(pool: PgPool, id: i32) {
        let others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                      WHERE datname = 'bank' AND pid <> pg_backend_pid()";
        if id % 40 == 0 {
            pool.execute(others).await.unwrap();
        }
    }
    for route in ROUTES {
        let bank = Bank::open().await;
        run(&bank, &PgPool::connect_lazy_with(route(&bank)), kill).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_books_balance_through_crashes_of_the_server() {
    async fn crash(_: PgPool, id: i32) {
        if id == 80 || id == 240 {
            let crash = std::env::var("POSTGRES_CRASH").unwrap();
            assert!(Command::new("bash").args(["-c", &crash]).status().await.unwrap().success());
        }
    }
    for route in ROUTES {
        let bank = Bank::open().await;
        run(&bank, &PgPool::connect_lazy_with(route(&bank)), crash).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_books_balance_behind_a_proxy_that_hangs_up() {
    for route in ROUTES {
        let (bank, mut rng) = (Bank::open().await, SmallRng::seed_from_u64(0x00c0_ffee));
        let server = route(&bank);
        let pool = proxy::pool(&server, move |request| {
            let fault = if rng.random() { Fault::DropAnswer } else { Fault::DropRequest };
            rng.random_bool(if request.contains("COMMIT") { 0.1 } else { 0.01 }).then_some(fault)
        });
        assert!(run(&bank, &pool.await, |_, _| async {}).await > 0);
    }
}
