//! With an operating system.

mod random;
mod time;

pub use random::random;
use time::AsyncSleep;
pub use time::{clock, clock_async, sleep, sleep_async, sleep_unless_cancelled, timer};

use crate::CancelToken;
use crate::run::retrier::env::{self, Real};
use core::time::Duration;

#[doc(hidden)]
#[macro_export]
macro_rules! __real {
    // Not the `sleep` option: a stub that returns at once would cut every attempt in flight.
    (timer, $timeout:expr, $own_sleep:expr) => {
        $crate::__private::timer($timeout)
    };
    ($function:ident for $option:ident) => {
        $crate::__private::$function
    };
}

impl env::Sleep for Real {
    fn sleep(&self, delay: Duration) {
        sleep(delay);
    }

    fn sleep_unless_cancelled(&self, token: &CancelToken, delay: Duration) {
        sleep_unless_cancelled(token, delay);
    }
}

impl env::AsyncSleep for Real {
    type Future = AsyncSleep;

    fn sleep(&self, delay: Duration) -> AsyncSleep {
        sleep_async(delay)
    }
}

impl env::Clock for Real {
    #[inline]
    fn now(&self, is_async: bool) -> Duration {
        if is_async { clock_async() } else { clock() }
    }
}

impl env::Rng for Real {
    #[inline]
    fn random(&self) -> f64 {
        random()
    }
}
