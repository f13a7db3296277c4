//! Retries with no `std` and no allocator.
#![no_std]

use core::cell::Cell;
use core::future::{pending, ready};
use core::pin::pin;
use core::task::{Context, Poll, Waker};
use core::time::Duration;
use retry_core::{Budget, Policy, Retrier, TimedOut, retrying};

static BUDGET: Budget = Budget::new(10, 0.1);

#[retrying(budget = BUDGET, deadline_s = 9, sleep = |delay| now.set(now.get() + delay), clock = || now.get(), rng = || 1.0)]
fn read(now: &Cell<Duration>) -> Result<(), TimedOut> {
    Err(TimedOut)
}

#[retrying(timeout_s = 1, sleep = |delay| ready(now.set(now.get() + delay)), clock = || now.get(), rng = || 1.0)]
async fn hang(now: &Cell<Duration>) -> Result<(), TimedOut> {
    pending().await
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("it waited")
    };
    output
}

/// Panics unless every form retries and waits as it should.
pub fn run() {
    let now = Cell::new(Duration::ZERO);
    assert_eq!((read(&now), now.take().as_millis()), (Err(TimedOut), 300));
    assert_eq!((finish(hang(&now)), now.take().as_millis()), (Err(TimedOut), 3300));

    let retrier = Retrier::new(Policy::DEFAULT)
        .clock(|| now.get())
        .rng(|| 1.0)
        .sleep(|delay| now.set(now.get() + delay));
    assert_eq!(retrier.retry(|| Err::<(), _>(TimedOut)).unwrap_err().attempts(), 3);
    let retrier = retrier.sleep(|delay| ready(now.set(now.get() + delay))).timeout_s(1.0).unwrap();
    assert_eq!(finish(retrier.retry_async(pending::<Result<(), _>>)).unwrap_err().attempts(), 3);
    assert_eq!(now.get().as_millis(), 3600);
    one_alarm_serves_the_timeout_and_the_wait();
}

fn one_alarm_serves_the_timeout_and_the_wait() {
    struct Alarm<'a>(&'a Cell<bool>);

    impl Future for Alarm<'_> {
        type Output = ();

        fn poll(self: core::pin::Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
            Poll::Ready(())
        }
    }

    impl Drop for Alarm<'_> {
        fn drop(&mut self) {
            self.0.set(false);
        }
    }

    let is_armed = Cell::new(false);
    let arm = |_| {
        assert!(!is_armed.replace(true), "the alarm is in use");
        Alarm(&is_armed)
    };
    let retrier = Retrier::new(Policy::DEFAULT).clock(|| Duration::ZERO).rng(|| 1.0).sleep(arm);
    let retrier = retrier.timeout(Duration::from_secs(1));
    assert_eq!(
        finish(retrier.retry_async(pending::<Result<(), TimedOut>>)).unwrap_err().attempts(),
        3
    );
    assert!(!is_armed.get());
}

#[cfg(feature = "standalone")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[cfg(feature = "incomplete")]
pub mod incomplete;
