use core::pin::Pin;
use core::task::{Context, Poll};

pin_project_lite::pin_project! {
    /// A future that is dropped as soon as it ends or panics, as the contents of an `async` block
    /// are. What it holds may be a lock, or a call that has to report to the attempt around it.
    #[project = Pinned]
    #[project_replace = Replaced]
    pub(crate) enum Disposable<F> {
        Live { #[pin] future: F },
        Gone,
    }
}

impl<F> Disposable<F> {
    #[inline(always)]
    pub fn new(future: F) -> Self {
        Self::Live { future }
    }

    #[inline(always)]
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Live { .. })
    }

    /// Drops the future before its end.
    #[inline(always)]
    pub fn dispose(self: Pin<&mut Self>) {
        self.project_replace(Self::Gone);
    }
}

impl<F: Future> Future for Disposable<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = DisposeOnDrop(self);
        let Pinned::Live { future } = this.0.as_mut().project() else {
            panic!("polled after it ended")
        };
        let poll = future.poll(cx);
        if poll.is_pending() {
            core::mem::forget(this);
        }
        poll
    }
}

struct DisposeOnDrop<'a, F>(Pin<&'a mut Disposable<F>>);

impl<F> Drop for DisposeOnDrop<'_, F> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.as_mut().dispose();
    }
}
