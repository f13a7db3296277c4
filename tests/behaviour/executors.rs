//! The real sleep, clock and rng. The real waits are a millisecond, and nothing measures them.

use crate::support::*;
use futures_lite::future::{block_on, poll_once};
use retry_core::backoff;
use std::collections::HashSet;

#[tokio::test(start_paused = true)]
async fn async_follows_tokio_virtual_time() {
    #[retrying(attempts = 10, base_s = 1, cap_s = 60, deadline_s = 5, rng = || 1.0)]
    async fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let (w, start) = (IoWorld::down(), tokio::time::Instant::now());
    charge(&w).await.unwrap_err();
    assert_eq!((w.calls.get(), start.elapsed().as_secs()), (3, 3));
}

#[retrying(base_s = 0.001, deadline_s = 3600, timeout_s = 0.001)]
async fn hangs_twice(w: &World) -> Result<u32, Fault> {
    match w.call() {
        Ok(calls) => Ok(calls),
        Err(_) => std::future::pending().await,
    }
}

#[test]
fn sleeps_and_timeouts_work_without_tokio() {
    assert_eq!(block_on(hangs_twice(&World::failing(&[Timeout; 2]))), Ok(3));
}

#[test]
fn sleeps_and_timeouts_work_on_a_tokio_runtime_without_timers() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(hangs_twice(&World::failing(&[Timeout; 2]))), Ok(3));
}

#[test]
fn no_delay_still_yields() {
    #[retrying(attempts = unlimited, backoff = backoff::immediate())]
    async fn charge(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    let (w, retrier) = (World::always(Timeout), retrier(policy()).backoff(backoff::immediate()));
    assert_eq!(block_on(poll_once(charge(&w))), None);
    assert_eq!(block_on(poll_once(retrier.retry_async(|| async { w.call() }))), None);
    assert_eq!(w.calls.get(), 2);
}

#[tokio::test(start_paused = true)]
async fn the_largest_numbers_do_not_panic() {
    #[retrying(base_s = f64::MAX, cap_s = f64::MAX, deadline_s = f64::MAX, timeout_s = 1e300 / 1e295, jitter = equal, rng = || 0.0)]
    async fn charge(w: &World) -> Result<u32, Fault> {
        w.call()
    }
    let w = World::always(Timeout);
    tokio::time::timeout(secs(1e6), charge(&w)).await.unwrap_err();
    assert_eq!(w.calls.get(), 1);
}

fn jitter() -> Vec<Duration> {
    #[retrying(attempts = 5, base_s = 5, sleep = |delay| delays.push(delay))]
    fn charge(delays: &mut Vec<Duration>) -> Result<(), Fault> {
        Err(Timeout)
    }
    let mut delays = vec![];
    charge(&mut delays).unwrap_err();
    delays
}

#[test]
fn calls_and_threads_do_not_share_jitter() {
    let threads = [(); 4].map(|()| std::thread::spawn(jitter).join().unwrap());
    let delays: HashSet<_> = threads.into_iter().chain([jitter(), jitter()]).collect();
    assert_eq!(delays.len(), 6);
}

/// Runs the test of this name in a process of its own, unless this is that process. A forked child
/// must not need a lock that another test's thread held at the fork.
#[cfg(unix)]
fn is_alone(test: &str) -> bool {
    if std::env::var_os("ALONE").is_some() {
        return true;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let run = command.args(["--exact", test]).env("ALONE", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&run.stdout).contains("1 passed"), "{run:?}");
    false
}

#[cfg(unix)]
fn jitter_of_a_forked_child() -> String {
    use std::io::{Read, Write};
    let (mut reader, mut writer) = std::os::unix::net::UnixStream::pair().unwrap();
    if let fork::Fork::Child = fork::fork().unwrap() {
        write!(writer, "{:?}", jitter()).unwrap();
        std::process::exit(0);
    }
    drop(writer);
    let mut delays = String::new();
    reader.read_to_string(&mut delays).unwrap();
    assert!(delays.starts_with('['));
    delays
}

#[cfg(unix)]
#[test]
fn forked_children_do_not_share_jitter() {
    if is_alone("executors::forked_children_do_not_share_jitter") {
        jitter();
        let delays =
            [jitter_of_a_forked_child(), jitter_of_a_forked_child(), format!("{:?}", jitter())];
        assert_eq!(HashSet::from(delays).len(), 3);
    }
}

/// If a retry took a lock, some child would inherit it locked, and this test would never end.
#[cfg(unix)]
#[test]
fn a_child_that_is_forked_amid_retries_can_retry() {
    if is_alone("executors::a_child_that_is_forked_amid_retries_can_retry") {
        #[cfg(feature = "test-util")]
        drop(retry_core::test_util::skip_waits());
        jitter();
        std::thread::spawn(|| std::iter::repeat_with(jitter).for_each(drop));
        let children: HashSet<_> = (0..100).map(|_| jitter_of_a_forked_child()).collect();
        assert_eq!(children.len(), 100);
    }
}
