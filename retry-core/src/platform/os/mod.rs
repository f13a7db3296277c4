//! With an operating system.

mod clock;
pub(crate) mod last_poll;
mod random;
mod sleep;

pub(crate) use clock::{Moment, now, now_async, origin, until};
pub(crate) use random::random;
pub use sleep::{Timer, sleep, sleep_async, timer};

#[doc(hidden)]
#[macro_export]
macro_rules! __real {
    // Not the `sleep` option: a stub that returns at once would cut every attempt in flight.
    (timer or $own_sleep:expr) => {
        $crate::__private::timer
    };
    ($option:ident) => {};
    ($option:ident: $function:ident) => {
        $crate::__private::$function
    };
}
