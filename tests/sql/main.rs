//! The `sqlx` feature against real databases. The tests on SQLite always run. The others disturb
//! their servers, so they run only when asked to:
//!
//! ```sh
//! .ci/with-postgres .ci/with-mariadb cargo test --test sql -- --ignored
//! ```

mod ledger;
mod mariadb;
mod postgres;
mod proxy;
mod sqlite;

/// Moves tokio's clock past a `timeout_s = 3600`, and waits to be cut.
async fn run_out_the_timeout<T>() -> T {
    struct Resume;
    impl Drop for Resume {
        fn drop(&mut self) {
            tokio::time::resume();
        }
    }
    tokio::time::pause();
    let _resume = Resume;
    tokio::time::advance(std::time::Duration::from_secs(3601)).await;
    std::future::pending().await
}

/// Runs `work` on a thread with no tokio runtime, where sqlx uses smol.
async fn on_smol<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let thread = std::thread::spawn(|| futures_lite::future::block_on(work));
    tokio::task::spawn_blocking(|| thread.join().unwrap()).await.unwrap()
}
