//! The futures that the async loops are made of: a timeout, `cancel`, and a hook.
//!
//! These are structs because an `async fn` would hold each future twice.

use core::pin::Pin;
use core::task::{Context, Poll, Waker};
use core::time::Duration;

pin_project_lite::pin_project! {
    /// Gives the output of `main`, or `None` if `limit` ends first. On a tie `main` wins.
    pub struct Race<A, B> {
        #[pin]
        main: A,
        #[pin]
        limit: Option<B>,
    }
}

/// Gives the output of `body`, or `None` if the `timer` for its `timeout` ends first.
#[inline(always)]
pub fn timed<F: Future, T: Future>(
    timeout: Option<Duration>,
    timer: impl FnOnce(Duration) -> T,
    body: F,
) -> Race<F, T> {
    Race { main: body, limit: timeout.map(timer) }
}

impl<A: Future, B: Future> Future for Race<A, B> {
    type Output = Option<A::Output>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        match (this.main.poll(cx), this.limit.as_pin_mut()) {
            (Poll::Pending, Some(limit)) => limit.poll(cx).map(|_| None),
            (main, _) => main.map(Some),
        }
    }
}

/// The future of the `cancel` option, until it has ended.
pub struct Cancel<X>(Option<X>);

impl<X> Cancel<X> {
    #[inline]
    pub(crate) fn new(cancel: X) -> Self {
        Self(Some(cancel))
    }
}

impl<X: Future + Unpin> Cancel<X> {
    /// A `cancel` that listens from now on.
    #[inline]
    pub fn listen(cancel: X) -> Self {
        let mut cancel = Self::new(cancel);
        cancel.start_listening();
        cancel
    }

    /// Polls it once, because many signals reach only those who listen already.
    #[inline]
    pub(crate) fn start_listening(&mut self) {
        self.has_ended();
    }

    /// Whether the call is cancelled.
    #[inline]
    pub fn has_ended(&mut self) -> bool {
        self.poll(&mut Context::from_waker(Waker::noop()))
    }

    /// Sleeps, and tells whether the call was cancelled before the sleep ended or along with it.
    pub fn during<S: Future>(&mut self, sleep: S) -> CancellableSleep<'_, X, S> {
        CancellableSleep { cancel: self, sleep }
    }

    #[inline(always)]
    fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        self.0.take_if(|cancel| Pin::new(cancel).poll(cx).is_ready());
        self.0.is_none()
    }
}

pin_project_lite::pin_project! {
    /// See [`Cancel::during`].
    pub struct CancellableSleep<'a, X, S> {
        cancel: &'a mut Cancel<X>,
        #[pin]
        sleep: S,
    }
}

impl<X: Future + Unpin, S: Future> Future for CancellableSleep<'_, X, S> {
    type Output = bool;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        let this = self.project();
        let slept = this.sleep.poll(cx);
        if this.cancel.poll(cx) { Poll::Ready(true) } else { slept.map(|_| false) }
    }
}

pin_project_lite::pin_project! {
    /// Gives `value` once `first` has ended.
    pub struct Then<F, T> {
        #[pin]
        first: F,
        value: Option<T>,
    }
}

impl<F, T> Then<F, T> {
    pub(crate) fn new(first: F, value: T) -> Self {
        Self { first, value: Some(value) }
    }
}

impl<F: Future, T> Future for Then<F, T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        this.first.poll(cx).map(|_| this.value.take().expect("polled after it ended"))
    }
}
