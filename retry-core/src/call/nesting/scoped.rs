//! The one future that runs work in a scope: an attempt's body, a hook, `within_async` or `carry_async`.

use super::LazyScope;
use core::pin::Pin;
use core::task::{Context, Poll};

/// Whatever owns or borrows the scope of a [`Scoped`] future.
pub trait HoldsScope {
    /// The scope to enter.
    fn scope(&mut self) -> &mut LazyScope;

    /// Is called when the work has given its output.
    fn work_ended(&mut self) {}
}

impl HoldsScope for &mut LazyScope {
    #[inline]
    fn scope(&mut self) -> &mut LazyScope {
        self
    }
}

pin_project_lite::pin_project! {
    /// Polls the work `F` in the scope of `S`, and drops it there too, since a destructor can make calls.
    ///
    /// Once the future `X` is ready, the calls inside are cancelled. It must then stay ready.
    pub struct Scoped<S: HoldsScope, F, X> {
        holder: S,
        cancel: X,
        #[pin]
        work: Option<F>,
    }

    impl<S: HoldsScope, F, X> PinnedDrop for Scoped<S, F, X> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            if this.work.is_some() {
                this.abandon();
            }
        }
    }
}

impl<S: HoldsScope, F, X> Scoped<S, F, X> {
    pub(crate) fn new(holder: S, cancel: X, work: F) -> Self {
        Self { holder, cancel, work: Some(work) }
    }

    /// Drops the work before its end.
    #[cold]
    fn abandon(self: Pin<&mut Self>) {
        let mut this = self.project();
        let _entered = this.holder.scope().enter();
        this.work.set(None);
    }
}

impl<S: HoldsScope, F: Future, X: Future + Unpin> Future for Scoped<S, F, X> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        let scope = this.holder.scope();
        if Pin::new(this.cancel).poll(cx).is_ready() {
            scope.cancel();
        }
        let entered = scope.enter();
        let Some(work) = this.work.as_mut().as_pin_mut() else { panic!("polled after it ended") };
        let poll = work.poll(cx);
        if poll.is_ready() {
            this.work.set(None);
            drop(entered);
            this.holder.work_ended();
        }
        poll
    }
}
