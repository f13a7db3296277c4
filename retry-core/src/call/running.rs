//! Runs an attempt, so that the calls that start in it are inside its call.

use super::Call;
use super::config::{Config, Idempotent};
use super::disposable::Disposable;
use super::nesting::{self, Ended, Flight, FromConfig, Marks, Scope, Shown};
use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};

/// An attempt while it does not run: before it begins, or between two polls.
#[derive(Clone, Copy)]
pub struct Paused {
    marks: Marks,
    flight: Flight,
}

impl Paused {
    /// An attempt that is yet to begin.
    #[inline(always)]
    pub(crate) fn new(idempotent: Idempotent) -> Self {
        Self { marks: Marks::opening(idempotent), flight: Flight::NONE }
    }
}

/// The scope `S` of an attempt, and that attempt before it begins.
#[cfg_attr(not(debug_assertions), inline(always))]
#[must_use]
pub fn begin<S: FromConfig>(config: &Config<'_>) -> (S, Paused) {
    (S::new(config), Paused::new(config.idempotent))
}

impl Call {
    /// Runs a sync body as an attempt.
    #[inline(always)]
    pub fn run<R>(
        &mut self,
        scope: impl Scope,
        attempt: Paused,
        body: impl FnOnce() -> R,
    ) -> (Ended, R) {
        let running = self.enter(scope, attempt);
        let outcome = body();
        (running.end(), outcome)
    }

    /// Runs an async body as an attempt.
    #[inline(always)]
    pub fn run_async<S: Scope + Copy, F: Future>(
        &mut self,
        scope: S,
        attempt: Paused,
        body: F,
    ) -> InScope<'_, S, F> {
        InScope { call: self, scope, attempt, body: Disposable::new(body) }
    }

    /// Begins an attempt, or goes on with it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enter<S: Scope>(&mut self, scope: S, attempt: Paused) -> Running<'_, S::Shown> {
        let (shown, marks) = scope.show(self, attempt.marks);
        self.enter_shown(shown, Paused { marks, ..attempt })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter_shown<S: Shown>(&mut self, shown: S, attempt: Paused) -> Running<'_, S> {
        attempt.flight.end();
        Running { outer: nesting::enter(attempt.marks, &mut self.give_ups), call: self, shown }
    }

    /// Drops an unfinished body in its attempt, so that the calls in it report to the right caller.
    #[cold]
    #[inline(never)]
    pub(crate) fn abandon<F>(
        &mut self,
        scope: impl Scope,
        attempt: Paused,
        body: Pin<&mut Disposable<F>>,
    ) {
        let _running = self.enter(scope, attempt);
        body.dispose();
    }
}

/// While this lives, the attempt is the innermost on its thread. It is never held over an `await`.
pub(crate) struct Running<'a, S: Shown> {
    call: &'a mut Call,
    shown: S,
    /// The marks of the attempt around this one.
    outer: Marks,
}

impl<S: Shown> Running<'_, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end(self) -> Ended {
        self.end_and(|_, ended| ended)
    }

    /// Ends the attempt, and gives the call back to `count` it.
    #[inline(always)]
    pub fn end_and<R>(self, count: impl FnOnce(&mut Call, Ended) -> R) -> R {
        let this = &mut *ManuallyDrop::new(self);
        let ended = Ended::new(this.leave());
        count(this.call, ended)
    }

    /// The future may never be polled again, so the attempt around it counts it as in flight.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pause(self) -> Paused {
        let marks = ManuallyDrop::new(self).leave();
        Paused { marks, flight: Flight::begin(marks) }
    }

    #[inline(always)]
    fn leave(&mut self) -> Marks {
        let marks = nesting::leave(self.outer, &mut self.call.give_ups);
        self.shown.hide(self.call, marks)
    }
}

impl<S: Shown> Drop for Running<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        // It takes the fields by value, so that they can stay in registers.
        #[cold]
        #[inline(never)]
        fn unwind(call: &mut Call, shown: impl Shown, outer: Marks) {
            drop(Running { call, shown, outer }.end());
        }
        unwind(self.call, self.shown, self.outer);
    }
}

pin_project_lite::pin_project! {
    /// An async body that is polled and dropped in its attempt.
    pub struct InScope<'a, S, F> where S: Scope, S: Copy {
        call: &'a mut Call,
        scope: S,
        attempt: Paused,
        #[pin]
        body: Disposable<F>,
    }

    impl<S, F> PinnedDrop for InScope<'_, S, F> where S: Scope, S: Copy {
        #[inline(always)]
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            if this.body.is_live() {
                this.call.abandon(*this.scope, *this.attempt, this.body);
            }
        }
    }
}

impl<S: Scope + Copy, F: Future> Future for InScope<'_, S, F> {
    type Output = (Ended, F::Output);

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        // A large scope is lent to the attempt, because a copy would slow it down.
        let (shown, marks) = this.scope.show(this.call, this.attempt.marks);
        let running = this.call.enter_shown(&shown, Paused { marks, ..*this.attempt });
        let Poll::Ready(outcome) = this.body.poll(cx) else {
            *this.attempt = running.pause();
            return Poll::Pending;
        };
        Poll::Ready((running.end(), outcome))
    }
}
