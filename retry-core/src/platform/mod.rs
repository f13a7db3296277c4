//! The real sleep, clock and rng, where the target has them.
//!
//! Both `os` and `bare` define the macro `__real!`, through which the attribute asks for them.

#[cfg(feature = "std")]
pub(crate) mod cancel;
mod task;

pub(crate) use task::{Task, task};

#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
mod os;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub use os::*;

#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
mod bare;
#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
pub(crate) use bare::*;

use core::time::Duration;

/// Where a call reads the time.
#[derive(Clone, Copy)]
pub enum Clock<'a> {
    /// The system's monotonic clock.
    Sync,
    /// The same, except that it follows tokio's paused time.
    Async,
    /// The `clock` option.
    Own(&'a dyn Fn() -> Duration),
}

impl Clock<'_> {
    #[inline]
    pub(crate) fn is_real(self) -> bool {
        !matches!(self, Self::Own(_))
    }

    #[inline]
    pub(crate) fn now(self) -> Moment {
        match self {
            Self::Sync => now(),
            Self::Async => now_async(),
            // The limit, of 30,000 years, keeps the sum from overflowing.
            Self::Own(read) => origin() + read().min(Duration::from_secs(1 << 40)),
        }
    }
}
