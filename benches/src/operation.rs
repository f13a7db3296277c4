//! The work that every contender retries, and how it is called.

use std::future::poll_fn;
use std::hint::black_box;
use std::mem::take;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

#[derive(Clone, Copy, Debug, PartialEq, retry_core::Transient)]
pub enum SmallError {
    #[transient(throttled)]
    Busy,
    #[transient]
    TimedOut,
    Rejected,
}

impl From<retry_core::TimedOut> for SmallError {
    fn from(_: retry_core::TimedOut) -> Self {
        Self::TimedOut
    }
}

impl From<retry_core::Rejected> for SmallError {
    fn from(_: retry_core::Rejected) -> Self {
        Self::Rejected
    }
}

pub type Outcome = Result<u64, SmallError>;

#[allow(clippy::trivially_copy_pass_by_ref, reason = "the peers call it so")]
pub fn is_transient(error: &SmallError) -> bool {
    *error != SmallError::Rejected
}

/// How the work behaves.
pub struct Script {
    /// How many more times to fail. It is atomic only because some peers need a request to be `Send`.
    failures: AtomicU32,
    /// Whether async work is pending once before it answers, as a request is.
    waits: bool,
}

impl Script {
    pub fn failing(times: u32) -> &'static Self {
        Box::leak(Box::new(Self { failures: AtomicU32::new(times), waits: false }))
    }

    pub fn waiting_once() -> &'static Self {
        Box::leak(Box::new(Self { failures: AtomicU32::new(0), waits: true }))
    }

    fn fail(&self, times: u32) {
        self.failures.store(times, Relaxed);
    }

    pub fn failures_left(&self) -> u32 {
        self.failures.load(Relaxed)
    }
}

#[inline(never)]
pub fn work(script: &Script) -> Outcome {
    match script.failures_left().checked_sub(1) {
        None => Ok(black_box(7)),
        Some(left) => {
            script.fail(left);
            Err(black_box(SmallError::Busy))
        }
    }
}

pub async fn work_async(script: &Script) -> Outcome {
    let mut waits = script.waits;
    poll_fn(move |_| if take(&mut waits) { Poll::Pending } else { Poll::Ready(()) }).await;
    work(script)
}

/// What a closure calls. A function under an attribute has these same words as its body.
pub fn body(script: &Script) -> Outcome {
    Ok(work(script)? + 1)
}

pub async fn body_async(script: &Script) -> Outcome {
    Ok(work_async(script).await? + 1)
}

/// Polls from memory, as a task does, so that the optimiser cannot dissolve the future.
#[inline(always)]
#[allow(clippy::inline_always, reason = "a call would add a copy of the future")]
pub fn poll<T>(future: impl Future<Output = T>) -> T {
    let mut future: Pin<&mut dyn Future<Output = T>> = pin!(future);
    loop {
        let mut context = Context::from_waker(Waker::noop());
        if let Poll::Ready(output) = black_box(future.as_mut()).poll(&mut context) {
            return output;
        }
    }
}
