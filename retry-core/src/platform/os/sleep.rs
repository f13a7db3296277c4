use super::now_async;
use crate::CancelToken;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;
use std::time::Instant;

/// Blocks until `delay` has passed or `cancel` is cancelled.
pub fn sleep(delay: Duration, cancel: Option<&CancelToken>) {
    match cancel {
        Some(token) => token.wait_until(delay, |_| false),
        None => std::thread::sleep(delay),
    }
}

/// Sleeps from its first poll: on tokio's timer where there is one, elsewhere on a portable one.
pub fn sleep_async(delay: Duration) -> Timer {
    Timer { state: State::Unset { delay, since: None } }
}

/// Ends `timeout` from now. If the attempt never has to wait, no timer is set.
pub fn timer(timeout: Duration) -> Timer {
    Timer { state: State::Unset { delay: timeout, since: Some(now_async()) } }
}

/// Unconstrained, because a busy attempt uses up tokio's cooperative budget, and a timer that is
/// polled after it would then stay pending for ever.
#[cfg(feature = "tokio")]
type TokioSleep = tokio::task::Unconstrained<tokio::time::Sleep>;

#[cfg(feature = "tokio")]
fn tokio_sleep(delay: Duration) -> Option<TokioSleep> {
    tokio::runtime::Handle::try_current().ok()?;
    // A panic is tokio's only way to say that this runtime was built without timers.
    std::panic::catch_unwind(|| tokio::time::sleep(delay)).ok().map(tokio::task::unconstrained)
}

#[cfg(not(feature = "tokio"))]
type TokioSleep = core::future::Pending<()>;

#[cfg(not(feature = "tokio"))]
fn tokio_sleep(_: Duration) -> Option<TokioSleep> {
    None
}

pin_project_lite::pin_project! {
    /// The real async sleep.
    #[must_use]
    pub struct Timer {
        #[pin]
        state: State,
    }
}

pin_project_lite::pin_project! {
    #[project = PinnedState]
    enum State {
        Unset { delay: Duration, since: Option<Instant> },
        Yielded,
        Tokio { #[pin] sleep: TokioSleep },
        Portable { #[pin] delay: futures_timer::Delay },
    }
}

impl Future for Timer {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let mut state = self.project().state;
        loop {
            let delay = match state.as_mut().project() {
                PinnedState::Unset { delay, since } => {
                    since.map_or(*delay, |since| delay.saturating_sub(now_async() - since))
                }
                PinnedState::Yielded => return Poll::Ready(()),
                PinnedState::Tokio { sleep } => return sleep.poll(cx),
                PinnedState::Portable { delay } => return delay.poll(cx),
            };
            // With no wait at all, a retry loop would starve its executor.
            if delay.is_zero() {
                state.set(State::Yielded);
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            state.set(match tokio_sleep(delay) {
                Some(sleep) => State::Tokio { sleep },
                None => State::Portable { delay: futures_timer::Delay::new(delay) },
            });
        }
    }
}
