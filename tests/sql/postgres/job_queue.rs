//! The manual's recipe for retries that outlive a process.

use super::bank::Bank;
use retry_core::Jitter;
use sqlx::Executor;
use std::io::{self, ErrorKind::ConnectionReset};
use tokio::process::Command;

include!(concat!(env!("OUT_DIR"), "/job_queue.rs"));

const POLICY: Policy = Policy::DEFAULT
    .with_attempts(4)
    .with_base(Duration::from_hours(1))
    .with_cap(Duration::from_hours(8))
    .with_jitter(Jitter::None)
    .with_deadline(Duration::from_hours(24));

async fn queue_with_one_job() -> Bank {
    let bank = Bank::open().await;
    bank.pool.execute(SCHEMA).await.unwrap();
    bank.pool.execute("INSERT INTO jobs VALUES (7)").await.unwrap();
    bank
}

/// Makes the job due, and has a worker take it. Gives its failures, and the hours until it is due again.
async fn fail_when_due(pool: &PgPool) -> (i32, Option<i32>) {
    pool.execute("UPDATE jobs SET due = now()").await.unwrap();
    assert!(work(pool, POLICY, async |_| Err(io::Error::from(ConnectionReset))).await.unwrap());
    let state = "SELECT failures, (extract(epoch FROM due - now()) / 3600)::int FROM jobs";
    query_as(state).fetch_one(pool).await.unwrap()
}

async fn succeed(pool: &PgPool) -> bool {
    work(pool, POLICY, async |_| io::Result::Ok(())).await.unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_count_and_the_backoff_go_on_after_a_worker_is_killed() {
    // The worker is this same test, in another process.
    if let Ok(port) = std::env::var("QUEUE_PORT") {
        let pool = PgPool::connect(&format!("postgres://postgres@127.0.0.1:{port}/bank")).await;
        work(&pool.unwrap(), POLICY, |_| std::future::pending::<io::Result<()>>()).await.unwrap();
        return;
    }
    let bank = queue_with_one_job().await;
    let pool = &bank.pool;
    assert_eq!(fail_when_due(pool).await, (1, Some(1)));
    assert!(!succeed(pool).await, "the job is not due yet");

    pool.execute("UPDATE jobs SET due = now()").await.unwrap();
    let mut worker = Command::new(std::env::current_exe().unwrap());
    worker.args(["--ignored", "after_a_worker_is_killed"]).stdout(std::process::Stdio::null());
    worker.env("QUEUE_PORT", bank.options.get_port().to_string());
    let mut worker = worker.kill_on_drop(true).spawn().unwrap();
    while pool.fetch_optional("SELECT FROM jobs WHERE leased").await.unwrap().is_none() {
        assert!(worker.try_wait().unwrap().is_none(), "the worker took no job");
    }
    worker.kill().await.unwrap();
    assert!(!succeed(pool).await, "the lease still holds");

    pool.execute("UPDATE jobs SET due = now()").await.unwrap();
    assert!(succeed(pool).await);
    assert_eq!(fail_when_due(pool).await, (3, Some(4)), "the killed attempt counts");
    assert_eq!(fail_when_due(pool).await, (4, None));
    assert!(!succeed(pool).await, "the job was given up");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_deadline_counts_from_the_first_attempt() {
    let bank = queue_with_one_job().await;
    assert_eq!(fail_when_due(&bank.pool).await, (1, Some(1)));
    bank.pool.execute("UPDATE jobs SET began = began - interval '23 hours'").await.unwrap();
    assert_eq!(fail_when_due(&bank.pool).await, (2, None));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_of_two_workers_takes_a_job_and_removes_it() {
    let bank = queue_with_one_job().await;
    let (first, second) = tokio::join!(succeed(&bank.pool), succeed(&bank.pool));
    assert_ne!(first, second);
    assert!(bank.pool.fetch_optional("SELECT FROM jobs").await.unwrap().is_none());
}
