//! Stops a body before one of its steps, for `test_util::fail_later_steps`.
//!
//! No error of the body's own type can be made here, so the body is unwound, as a panic would do it
//! but with no message. Without the `test-util` feature, these functions change nothing.

pub use chosen::*;

#[cfg(not(feature = "test-util"))]
#[allow(missing_docs, clippy::unnecessary_wraps)]
mod chosen {
    pub use core::convert::{identity as stoppable, identity as stoppable_async};

    #[inline]
    pub fn unless_stopped<R>(outcome: R) -> Option<R> {
        Some(outcome)
    }
}

#[cfg(feature = "test-util")]
mod chosen {
    use crate::call::config::Config;
    use crate::call::failure::Failed;
    use crate::call::running::Running;
    use crate::call::{Call, nesting, test_util};
    use core::panic::AssertUnwindSafe;
    use core::pin::Pin;
    use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
    use core::task::{Context, Poll};
    use std::boxed::Box;
    use std::panic::{catch_unwind, resume_unwind};

    pub use core::convert::identity as unless_stopped;

    /// A loop can have any number of steps, and each stop runs all the steps before it again.
    const MOST_STOPS: u8 = 64;

    /// What a stopped body unwinds with.
    struct Stopped;

    /// Where one call has been stopped.
    #[derive(Default)]
    pub(crate) struct Stops {
        is_armed: AtomicBool,
        /// How many steps had run at the last stop.
        last: AtomicU8,
    }

    impl Stops {
        pub fn begin_attempt(&self, call: &Call, config: &Config<'_>) {
            let refusal = crate::Verdict::retry().no_effect();
            let stopped = Running { ran_several_steps: true, ..Running::default() };
            let is_armed = test_util::fails_later_steps()
                && call.would_repeat(&Failed::new(&stopped, &refusal), config);
            self.is_armed.store(is_armed, Relaxed);
        }

        /// Stops the body if it has come further than before, and a real failure here would be retried.
        pub fn before_step(&self, steps_so_far: u8) {
            let is_new =
                (self.last.load(Relaxed)..MOST_STOPS).contains(&steps_so_far.wrapping_sub(1));
            if self.is_armed.load(Relaxed) && is_new && nesting::current_attempt_may_repeat() {
                self.last.store(steps_so_far, Relaxed);
                resume_unwind(Box::new(Stopped));
            }
        }
    }

    fn catch<R>(body: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(outcome) => Some(outcome),
            Err(payload) if payload.is::<Stopped>() => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    /// The same body, except that it gives `None` if it is stopped.
    pub fn stoppable<R>(body: impl FnOnce() -> R) -> impl FnOnce() -> Option<R> {
        || catch(body)
    }

    /// [`stoppable`] for an async body.
    pub fn stoppable_async<F>(body: F) -> Stoppable<F> {
        Stoppable { body }
    }

    pin_project_lite::pin_project! {
        /// See [`stoppable_async`].
        #[allow(unnameable_types, reason = "only the expansion has one")]
        pub struct Stoppable<F> {
            #[pin]
            body: F,
        }
    }

    impl<F: Future> Future for Stoppable<F> {
        type Output = Option<F::Output>;

        fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
            catch(|| self.project().body.poll(cx)).map_or(Poll::Ready(None), |poll| poll.map(Some))
        }
    }
}
