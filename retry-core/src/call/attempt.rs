//! One attempt: what its body is told, and the scope that it runs in.

use super::Call;
use super::futures::Race;
use super::nesting::{Marks, Scope};
use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

/// The attempt in progress, as `bind_attempt = name` or
/// [`Retrier::retry_with`](crate::Retrier::retry_with) gives it to the body.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub(super) number: u32,
    pub(super) remaining: Option<Duration>,
    #[cfg(feature = "std")]
    pub(super) id: usize,
}

impl Attempt {
    /// Which attempt this is, from 1.
    #[must_use]
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The time from the start of this attempt to the nearest deadline, if there is one. That may
    /// be the deadline of a call around this one.
    #[must_use]
    pub fn remaining(&self) -> Option<Duration> {
        self.remaining
    }

    /// Says that the work so far will not be done again, so a failure after this is a new problem.
    ///
    /// This attempt then counts as the first: the count of attempts and the backoff start over.
    /// A step that is not idempotent and came before this point no longer forbids a retry of this
    /// call. The deadline stays, and a call that fails after progress is in doubt.
    ///
    /// ```
    /// use retry_core::retrying;
    /// use std::io;
    ///
    /// #[retrying(attempts = 3, base_s = 0.001, bind_attempt = attempt)]
    /// fn download(received: &mut u32) -> io::Result<()> {
    ///     *received += 1; // one more part arrives, and then the connection breaks
    ///     attempt.progress();
    ///     if *received < 10 { Err(io::ErrorKind::ConnectionReset.into()) } else { Ok(()) }
    /// }
    ///
    /// assert!(download(&mut 0).is_ok());
    /// ```
    #[cfg(feature = "std")]
    pub fn progress(&self) {
        super::nesting::progress(self.id);
    }
}

/// An attempt that has begun. The calls that run in it are inside its call.
pub struct Running<'a, S> {
    pub(crate) call: &'a mut Call,
    pub(crate) scope: S,
}

impl<'a, S: Scope> Running<'a, S> {
    /// Runs a sync body.
    #[inline(always)]
    pub fn run<R>(mut self, body: impl FnOnce() -> R) -> R {
        self.inside(body)
    }

    #[inline(always)]
    pub(crate) fn inside<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.scope.show(self.call);
        let inside =
            Inside { outer: self.call.frame.enter(), call: self.call, scope: &mut self.scope };
        let result = body();
        // This is what a drop does, but certain to be inlined. Only a panic needs the destructor.
        ManuallyDrop::new(inside).leave();
        result
    }

    /// Runs an async body.
    #[inline]
    pub fn run_async<F: Future>(self, body: F) -> InScope<'a, S, F> {
        InScope { running: self, body: Some(body) }
    }

    /// Runs an async body, which gives `None` if the `timer` for its `timeout` ends first.
    #[inline(always)]
    pub fn run_timed<F: Future, T: Future>(
        self,
        timeout: Option<Duration>,
        timer: impl FnOnce(Duration) -> T,
        body: F,
    ) -> Race<InScope<'a, S, F>, T> {
        Race::new(timeout.map(timer), self.run_async(body))
    }

    /// Polls an async body, and drops it once it has ended.
    #[inline(always)]
    pub(crate) fn poll<F: Future>(
        &mut self,
        mut body: Pin<&mut Option<F>>,
        cx: &mut Context<'_>,
    ) -> Poll<F::Output> {
        let poll = self.inside(|| {
            let poll = body.as_mut().as_pin_mut().map_or(Poll::Pending, |body| body.poll(cx));
            if poll.is_ready() {
                body.set(None);
            }
            poll
        });
        if poll.is_pending() {
            self.call.frame.suspend();
        }
        poll
    }

    /// Drops an unfinished body in its scope, so that the calls in it report to the right caller.
    #[cold]
    pub(crate) fn abandon<F>(&mut self, mut body: Pin<&mut Option<F>>) {
        self.run_dyn(&mut || body.set(None));
    }

    #[inline(never)]
    fn run_dyn(&mut self, body: &mut dyn FnMut()) {
        self.inside(body);
    }
}

/// While this lives, new calls on this thread are inside the attempt of `call`.
struct Inside<'a, S: Scope> {
    call: &'a mut Call,
    scope: &'a mut S,
    outer: Marks,
}

impl<S: Scope> Inside<'_, S> {
    #[inline(always)]
    fn leave(&mut self) {
        self.call.frame.leave(self.outer);
        self.scope.hide(self.call);
    }
}

impl<S: Scope> Drop for Inside<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn unwind<S: Scope>(call: &mut Call, scope: &mut S, outer: Marks) {
            ManuallyDrop::new(Inside { call, scope, outer }).leave();
        }
        unwind(self.call, self.scope, self.outer);
    }
}

pin_project_lite::pin_project! {
    /// An async body that is polled and dropped in the scope of its attempt.
    pub struct InScope<'a, S: Scope, F> {
        running: Running<'a, S>,
        #[pin]
        body: Option<F>,
    }

    impl<S: Scope, F> PinnedDrop for InScope<'_, S, F> {
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            if this.body.is_some() {
                this.running.abandon(this.body);
            }
        }
    }
}

impl<S: Scope, F: Future> Future for InScope<'_, S, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.running.poll(this.body, cx)
    }
}
