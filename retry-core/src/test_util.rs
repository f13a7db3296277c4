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

use core::sync::atomic::{AtomicBool, Ordering::SeqCst};
use core::time::Duration;
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::vec::Vec;

/// Until the returned value is dropped, calls skip their waits and record them.
///
/// The rng gives 1, so each delay is the longest that its jitter allows. Skipped waits count
/// against the deadline of their call, and of the calls around it, as if they were slept.
/// `timeout_s` still runs on the real timer.
///
/// It covers the current thread and, inside a tokio runtime, every task of that runtime. Tests
/// with a thread and a runtime of their own, as `#[test]` and `#[tokio::test]` give them, do
/// not affect each other. Before tokio 1.49 a runtime has no id, so only the thread is covered.
pub fn skip_waits() -> SkippedWaits {
    SkippedWaits(Guard::new(Kind::SkipWaits))
}

/// The record of [`skip_waits`]. Dropping it brings real waits back.
#[derive(Debug)]
#[must_use = "waits are skipped only while this lives: write `let waits = skip_waits();`"]
pub struct SkippedWaits(Guard);

impl SkippedWaits {
    /// Makes the rng give `random` instead of 1.
    pub fn with_rng(self, random: f64) -> Self {
        self.0.with(|test| test.random = random);
        self
    }

    /// The waits skipped so far, in order.
    #[must_use]
    pub fn delays(&self) -> Vec<Duration> {
        self.0.with(|test| test.delays.clone())
    }
}

/// Until the returned value is dropped, calls act as if their first good answer was lost.
///
/// Each call that may be repeated throws its first success away and runs again at once, as it
/// would after a timeout. A test that counts charges then shows whether a repeat is harmless. A
/// call is left alone if it is not idempotent or has no attempt left.
///
/// It covers the same threads and tasks as [`skip_waits`].
///
/// ```
/// use retry_core::{retrying, test_util::lose_answers};
///
/// #[retrying]
/// fn charge(ledger: &mut Vec<u64>) -> std::io::Result<()> {
///     ledger.push(500);
///     Ok(())
/// }
///
/// let _lost = lose_answers();
/// let mut ledger = vec![];
/// charge(&mut ledger).unwrap();
/// assert_eq!(ledger, [500, 500]);
/// ```
pub fn lose_answers() -> LostAnswers {
    LostAnswers { _guard: Guard::new(Kind::LoseAnswers) }
}

/// The guard of [`lose_answers`].
#[derive(Debug)]
#[must_use = "answers are lost only while this lives: write `let _lost = lose_answers();`"]
pub struct LostAnswers {
    _guard: Guard,
}

/// Until the returned value is dropped, each step of a body but the first fails once.
///
/// The attempt ends just before that step, as if it had been refused, and the call runs again at
/// once. A test that counts what the earlier steps did then shows what a retry would repeat. These
/// extra runs use up no attempts, and make no wait and no call of a hook.
///
/// A step is left alone where a real failure would not be retried: in a call that is not idempotent or
/// has no attempt left, and after a step that is not safe to repeat. So are the steps of a closure
/// and of a function with `effect = none`, and those after the 64th.
///
/// The body is ended by unwinding, so a `std::sync::Mutex` that it holds then is poisoned. The guard
/// covers the same threads and tasks as [`skip_waits`].
///
/// ```
/// use retry_core::{retrying, test_util::fail_later_steps};
/// use std::io;
///
/// fn send(log: &mut Vec<&'static str>, request: &'static str) -> io::Result<()> {
///     log.push(request);
///     Ok(())
/// }
///
/// #[retrying]
/// fn checkout(log: &mut Vec<&'static str>) -> io::Result<()> {
///     send(log, "charge")?;
///     send(log, "receipt")
/// }
///
/// let _failing = fail_later_steps();
/// let mut log = vec![];
/// checkout(&mut log).unwrap();
/// assert_eq!(log, ["charge", "charge", "receipt"]);
/// ```
pub fn fail_later_steps() -> FailingSteps {
    FailingSteps { _guard: Guard::new(Kind::FailLaterSteps) }
}

/// The guard of [`fail_later_steps`].
#[derive(Debug)]
#[must_use = "steps fail only while this lives: write `let _failing = fail_later_steps();`"]
pub struct FailingSteps {
    _guard: Guard,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    SkipWaits,
    LoseAnswers,
    FailLaterSteps,
}

struct Test {
    id: u64,
    kind: Kind,
    thread: ThreadId,
    runtime: Option<runtime::Id>,
    random: f64,
    delays: Vec<Duration>,
}

/// Without a test, a call must not take the lock: a forked child may have inherited it locked.
static ANY_TEST: AtomicBool = AtomicBool::new(false);

fn tests() -> MutexGuard<'static, Vec<Test>> {
    static TESTS: Mutex<Vec<Test>> = Mutex::new(Vec::new());
    crate::platform::lock(&TESTS)
}

/// Keeps the [`Test`] of this id in the list.
#[derive(Debug)]
struct Guard(u64);

impl Guard {
    fn new(kind: Kind) -> Self {
        let mut tests = tests();
        let id = tests.last().map_or(0, |test| test.id + 1);
        let (thread, runtime) = (thread::current().id(), runtime::current());
        tests.push(Test { id, kind, thread, runtime, random: 1.0, delays: Vec::new() });
        ANY_TEST.store(true, SeqCst);
        Self(id)
    }

    fn with<R: Default>(&self, visit: impl FnOnce(&mut Test) -> R) -> R {
        tests().iter_mut().find(|test| test.id == self.0).map(visit).unwrap_or_default()
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut tests = tests();
        tests.retain(|test| test.id != self.0);
        ANY_TEST.store(!tests.is_empty(), SeqCst);
    }
}

/// Visits the newest test of this kind on this thread, or else the newest on this runtime.
fn with_current<R>(kind: Kind, visit: impl FnOnce(&mut Test) -> R) -> Option<R> {
    if !ANY_TEST.load(SeqCst) {
        return None;
    }
    let (thread, runtime) = (thread::current().id(), runtime::current());
    let mut tests = tests();
    let newest = |covers: &dyn Fn(&Test) -> bool| {
        tests.iter().rposition(|test| test.kind == kind && covers(test))
    };
    let index = newest(&|test| test.thread == thread)
        .or_else(|| newest(&|test| runtime.is_some() && test.runtime == runtime))?;
    Some(visit(&mut tests[index]))
}

/// What the engine asks, through `call/aids.rs`.
pub(crate) mod aids {
    use super::{Duration, Kind, with_current};
    use core::panic::AssertUnwindSafe;
    use std::panic::{catch_unwind, resume_unwind};

    pub fn fixed_random() -> Option<f64> {
        with_current(Kind::SkipWaits, |test| test.random)
    }

    /// Records `delay` and tells whether a test took it.
    pub fn skips(delay: Duration) -> bool {
        with_current(Kind::SkipWaits, |test| test.delays.push(delay)).is_some()
    }

    pub fn loses_answers() -> bool {
        with_current(Kind::LoseAnswers, |_| ()).is_some()
    }

    pub fn fails_later_steps() -> bool {
        with_current(Kind::FailLaterSteps, |_| ()).is_some()
    }

    /// What a stopped body unwinds with.
    struct Stopped;

    /// No error of the body's own type can be made here, so this unwinds it, as a panic with no message would.
    pub fn stop_body() {
        resume_unwind(std::boxed::Box::new(Stopped));
    }

    pub fn unless_stopped<R>(body: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(outcome) => Some(outcome),
            Err(payload) if payload.is::<Stopped>() => None,
            Err(panic) => resume_unwind(panic),
        }
    }
}

#[cfg(all(feature = "tokio", os))]
mod runtime {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    use tokio::runtime::Handle;

    /// The hash of a runtime's id, whose type an older tokio does not have.
    pub type Id = u64;

    pub fn current() -> Option<Id> {
        let id = Handle::try_current().ok()?.id();
        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(id))
    }

    /// Before tokio 1.49, the thread stands in for the runtime.
    #[allow(dead_code, reason = "a newer tokio has a method of this name, which comes first")]
    trait WithoutId {
        fn id(&self) -> std::thread::ThreadId {
            std::thread::current().id()
        }
    }

    impl WithoutId for Handle {}
}

#[cfg(not(all(feature = "tokio", os)))]
mod runtime {
    pub type Id = ();

    pub fn current() -> Option<Id> {
        None
    }
}
