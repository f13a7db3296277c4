//! The ways in which an attempt or a sleep ends early: a timeout, `cancel`, or a drop.

use core::pin::Pin;
use core::task::{Context, Poll, Waker};

/// The output of `main`, or `None` if `limit` ends first. On a tie `main` wins.
pub fn race<A: Future, B: Future>(limit: B, main: A) -> Race<A, B> {
    Race { main, limit }
}

/// Whether `cancel` has ended. It must not be polled again once it has.
#[must_use]
pub fn has_ended(cancel: Pin<&mut impl Future>) -> bool {
    cancel.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

/// Sleeps, and tells whether `cancel` ended before the sleep did or along with it.
pub fn cancelled_during<X: Future, S: Future>(
    cancel: Pin<&mut X>,
    sleep: S,
) -> CancellableSleep<'_, X, S> {
    CancellableSleep { cancel, sleep }
}

// These are structs because an `async fn` would hold each future twice.
pin_project_lite::pin_project! {
    pub struct Race<A, B> {
        #[pin]
        main: A,
        #[pin]
        limit: B,
    }
}

impl<A: Future, B: Future> Future for Race<A, B> {
    type Output = Option<A::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        match this.main.poll(cx) {
            Poll::Ready(output) => Poll::Ready(Some(output)),
            Poll::Pending => this.limit.poll(cx).map(|_| None),
        }
    }
}

pin_project_lite::pin_project! {
    pub struct CancellableSleep<'a, X, S> {
        cancel: Pin<&'a mut X>,
        #[pin]
        sleep: S,
    }
}

impl<X: Future, S: Future> Future for CancellableSleep<'_, X, S> {
    type Output = bool;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        let this = self.project();
        let slept = this.sleep.poll(cx);
        if this.cancel.as_mut().poll(cx).is_ready() {
            Poll::Ready(true)
        } else {
            slept.map(|_| false)
        }
    }
}

/// `FnOnce()`, in a form that `pin_project!` can parse.
pub trait OnDrop: FnOnce() {}

impl<D: FnOnce()> OnDrop for D {}

/// `sleep`, which calls `on_drop` if it is dropped before it ends.
pub fn unless_dropped<S: Future, D: FnOnce()>(sleep: S, on_drop: D) -> UnlessDropped<S, D> {
    UnlessDropped { sleep, on_drop: Some(on_drop) }
}

pin_project_lite::pin_project! {
    pub struct UnlessDropped<S, D>
    where
        D: OnDrop,
    {
        #[pin]
        sleep: S,
        on_drop: Option<D>,
    }

    impl<S, D> PinnedDrop for UnlessDropped<S, D>
    where
        D: OnDrop,
    {
        fn drop(this: Pin<&mut Self>) {
            if let Some(on_drop) = this.project().on_drop.take() {
                on_drop();
            }
        }
    }
}

impl<S: Future, D: FnOnce()> Future for UnlessDropped<S, D> {
    type Output = S::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<S::Output> {
        let this = self.project();
        let output = core::task::ready!(this.sleep.poll(cx));
        *this.on_drop = None;
        Poll::Ready(output)
    }
}
