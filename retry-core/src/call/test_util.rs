//! Tests of code that retries, with no waiting and no edits to that code.
//!
//! ```
//! use retry_core::{retrying, test_util::skip_waits};
//! use std::{io, time::Duration};
//!
//! #[retrying(base_s = 10, cap_s = 60)]
//! fn charge() -> io::Result<()> {
//!     Err(io::ErrorKind::TimedOut.into())
//! }
//!
//! let waits = skip_waits();
//! charge().unwrap_err();
//! assert_eq!(waits.delays(), [10, 20].map(Duration::from_secs));
//! ```

use core::time::Duration;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::vec::Vec;

/// Until the returned value is dropped, calls skip their waits and record them.
///
/// The rng gives 1, so each delay is the longest that its jitter allows. A call's skipped waits
/// count against its deadline as if they were slept. `timeout_s` still runs on the real timer.
///
/// It covers the current thread and, inside a tokio runtime, every task of that runtime. Tests
/// with a thread and a runtime of their own, as `#[test]` and `#[tokio::test]` give them, do
/// not affect each other.
pub fn skip_waits() -> SkippedWaits {
    let mut tests = tests();
    let id = tests.last().map_or(0, |test| test.id + 1);
    let (thread, runtime) = (thread::current().id(), runtime::current());
    tests.push(Test { id, thread, runtime, random: 1.0, delays: Vec::new() });
    SkippedWaits { id }
}

/// The record of [`skip_waits`]. Dropping it brings real waits back.
#[derive(Debug)]
#[must_use = "waits are skipped only while this lives: write `let waits = skip_waits();`"]
pub struct SkippedWaits {
    id: u64,
}

impl SkippedWaits {
    /// Makes the rng give `random` instead of 1.
    pub fn with_rng(self, random: f64) -> Self {
        tests().iter_mut().filter(|test| test.id == self.id).for_each(|test| test.random = random);
        self
    }

    /// The waits skipped so far, in order.
    #[must_use]
    pub fn delays(&self) -> Vec<Duration> {
        tests()
            .iter()
            .filter(|test| test.id == self.id)
            .flat_map(|test| &test.delays)
            .copied()
            .collect()
    }
}

impl Drop for SkippedWaits {
    fn drop(&mut self) {
        tests().retain(|test| test.id != self.id);
    }
}

struct Test {
    id: u64,
    thread: ThreadId,
    runtime: Option<runtime::Id>,
    random: f64,
    delays: Vec<Duration>,
}

fn tests() -> MutexGuard<'static, Vec<Test>> {
    static TESTS: Mutex<Vec<Test>> = Mutex::new(Vec::new());
    TESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Visits the newest test on this thread, or else the newest on this runtime.
fn with_current<R>(visit: impl FnOnce(&mut Test) -> R) -> Option<R> {
    let (thread, runtime) = (thread::current().id(), runtime::current());
    let mut tests = tests();
    let on_thread = tests.iter().rposition(|test| test.thread == thread);
    let on_runtime = || tests.iter().rposition(|test| runtime.is_some() && test.runtime == runtime);
    let index = on_thread.or_else(on_runtime)?;
    Some(visit(&mut tests[index]))
}

pub(crate) fn fixed_random() -> Option<f64> {
    with_current(|test| test.random)
}

/// Records `delay` and tells whether a test took it.
pub(crate) fn record(delay: Duration) -> bool {
    with_current(|test| test.delays.push(delay)).is_some()
}

#[cfg(all(feature = "tokio", not(all(target_family = "wasm", target_os = "unknown"))))]
mod runtime {
    pub use tokio::runtime::Id;

    pub fn current() -> Option<Id> {
        tokio::runtime::Handle::try_current().ok().map(|handle| handle.id())
    }
}

#[cfg(not(all(feature = "tokio", not(all(target_family = "wasm", target_os = "unknown")))))]
mod runtime {
    pub type Id = ();

    pub fn current() -> Option<Id> {
        None
    }
}
