//! The two things that can end a wait early: a timeout, and `cancel`.
//!
//! These are structs because an `async fn` would hold each future twice.

use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};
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
pub fn timed<F: Future, T: Future>(
    timeout: Option<Duration>,
    timer: impl FnOnce(Duration) -> T,
    body: F,
) -> Race<F, T> {
    Race { main: body, limit: timeout.map(timer) }
}

impl<A: Future, B: Future> Future for Race<A, B> {
    type Output = Option<A::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        #[cfg(os)]
        let offers = crate::platform::last_poll::offers();
        if let Poll::Ready(output) = this.main.as_mut().poll(cx) {
            return Poll::Ready(Some(output));
        }
        ready!(this.limit.as_pin_mut().map_or(Poll::Pending, |limit| limit.poll(cx)));
        #[cfg(os)]
        if let Poll::Ready(output) = crate::platform::last_poll::give(offers, || this.main.poll(cx))
        {
            return Poll::Ready(Some(output));
        }
        Poll::Ready(None)
    }
}

/// The future of the `cancel` option, if there is one. Once that has ended, this stays ready.
pub struct Cancel<X> {
    future: Option<X>,
    has_ended: bool,
}

impl<X: Future + Unpin> Cancel<X> {
    /// Polls the future at once, because many signals reach only those who listen already.
    pub fn listen(future: Option<X>) -> Self {
        let mut cancel = Self { future, has_ended: false };
        cancel.has_ended();
        cancel
    }

    /// Whether the call is cancelled, if it can be.
    pub fn has_ended(&mut self) -> Option<bool> {
        self.future.as_ref()?;
        Some(Pin::new(self).poll(&mut Context::from_waker(Waker::noop())).is_ready())
    }

    /// Awaits `pause`, unless the call is cancelled first.
    pub fn during<S: Future>(&mut self, pause: S) -> Race<S, &mut Self> {
        Race { main: pause, limit: Some(self) }
    }
}

impl<X: Future + Unpin> Future for Cancel<X> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { future, has_ended } = &mut *self;
        *has_ended =
            *has_ended || future.as_mut().is_some_and(|it| Pin::new(it).poll(cx).is_ready());
        if *has_ended { Poll::Ready(()) } else { Poll::Pending }
    }
}
