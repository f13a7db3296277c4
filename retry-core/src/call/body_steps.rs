//! Counts the steps that a body has run, as the attribute finds them in its text.
//!
//! An error's `no_effect` describes the step that failed. So once a second step has run, the attempt
//! is in doubt whatever its error says.

use super::config::Config;
use super::failure::Failed;
use super::{Call, aids, nesting};
use crate::classify::give_up::Doubt;
use crate::{Attempt, Verdict};
use core::pin::Pin;
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use core::task::{Context, Poll};

/// A loop can have any number of steps, and each stop by a test runs all the steps before it again.
const MOST_STOPS: u8 = 64;

/// The count for one call. It is atomic only so that a future which borrows it is `Send`.
#[derive(Default)]
pub struct BodySteps {
    /// The steps of this attempt since its last progress.
    count: AtomicU8,
    /// Whether a test may stop this attempt before a step, and how many steps had run at its last stop.
    may_stop: AtomicBool,
    last_stop: AtomicU8,
}

impl BodySteps {
    /// Starts the count over.
    pub fn begin_attempt(&self, call: &Call, config: &Config<'_>) {
        let stopped =
            || Failed { ran_several_steps: true, ..call.failed(Verdict::retry().no_effect()) };
        self.may_stop
            .store(aids::fails_later_steps() && call.would_repeat(&stopped(), config), Relaxed);
        self.count.store(0, Relaxed);
    }

    /// What the body counts with. It needs the `attempt` if the body can report progress.
    #[must_use]
    pub fn counter<'a>(&'a self, attempt: Option<&'a Attempt>) -> Counter<'a> {
        Counter { steps: self, attempt }
    }

    /// Tells the call whether more than one step has run.
    pub fn end_attempt(&self, call: &mut Call) {
        call.attempt.ran_several_steps =
            self.count.load(Relaxed) > 1 && !call.attempt.scope.has_new_progress();
    }

    /// Stops the body if it has come further than before, and a real failure here would be retried.
    fn stop_if_new(&self) {
        let count = self.count.load(Relaxed);
        let is_new = (self.last_stop.load(Relaxed)..MOST_STOPS).contains(&count.wrapping_sub(1));
        if is_new && nesting::current_findings().may_repeat() {
            self.last_stop.store(count, Relaxed);
            aids::stop_body();
        }
    }
}

impl Call {
    /// Counts an attempt that a test has stopped at a later step. The next one follows at once.
    pub fn stopped_at_a_step(&mut self) {
        self.doubt.get_or_insert(Doubt::EarlierStep);
    }
}

/// The same body, except that it gives `None` if a test stops it.
pub fn stoppable<R>(body: impl FnOnce() -> R) -> impl FnOnce() -> Option<R> {
    || aids::unless_stopped(body)
}

pin_project_lite::pin_project! {
    /// [`stoppable`] for an async body.
    #[allow(missing_docs)]
    pub struct Stoppable<F> {
        #[pin]
        pub body: F,
    }
}

impl<F: Future> Future for Stoppable<F> {
    type Output = Option<F::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let poll = aids::unless_stopped(|| self.project().body.poll(cx));
        poll.map_or(Poll::Ready(None), |poll| poll.map(Some))
    }
}

/// The body's handle on its [`BodySteps`].
#[derive(Clone, Copy)]
pub struct Counter<'a> {
    steps: &'a BodySteps,
    attempt: Option<&'a Attempt>,
}

impl Counter<'_> {
    /// Says that a step is about to begin. A test may stop the attempt here.
    #[must_use]
    pub fn next(self) -> Self {
        if self.steps.may_stop.load(Relaxed) {
            self.steps.stop_if_new();
        }
        self
    }

    /// Counts steps that are about to begin.
    #[allow(clippy::should_implement_trait, reason = "it is no operator")]
    pub fn add(self, steps: u8) {
        self.next().count(steps);
    }

    fn count(self, steps: u8) {
        let before = if self.has_new_progress() { 0 } else { self.steps.count.load(Relaxed) };
        self.steps.count.store(before.saturating_add(steps), Relaxed);
    }

    fn has_new_progress(self) -> bool {
        self.attempt.is_some_and(Attempt::take_new_progress)
    }
}

/// Counts a step: a call that has given `value`, or a future that is about to be awaited.
pub fn step<T>(counter: Counter<'_>, value: T) -> T {
    counter.count(1);
    value
}

/// Notes that an `.await` has given `value`. Progress during it frees the steps before it, but not itself.
pub fn resumed<T>(counter: Counter<'_>, value: T) -> T {
    if counter.has_new_progress() {
        counter.steps.count.store(1, Relaxed);
    }
    value
}
