//! The real sleep, clock and rng, where the target has them.
//!
//! Each of `os`, `web` and `bare` defines the macro `__real!`, through which the attribute asks for them.

#[cfg(feature = "std")]
pub(crate) mod cancel;
#[cfg(not(feature = "std"))]
pub(crate) mod cancel {
    /// Without `std` there is no token, so this has no values.
    #[derive(Clone)]
    #[allow(unnameable_types, reason = "it only fills a place in signatures")]
    pub enum CancelToken {}

    impl CancelToken {
        pub(crate) fn is_cancelled(&self) -> bool {
            match *self {}
        }

        pub(crate) fn is(&self, _: &Self) -> bool {
            match *self {}
        }
    }
}
#[cfg(feature = "std")]
mod task;

#[cfg(feature = "std")]
pub(crate) use task::{Task, task};

#[cfg(os)]
mod os;
#[cfg(os)]
pub use os::*;

#[cfg(web)]
mod web;
#[cfg(web)]
pub use web::*;

#[cfg(not(any(os, web)))]
mod bare;
#[cfg(not(any(os, web)))]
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
    pub(crate) fn is_real(self) -> bool {
        !matches!(self, Self::Own(_))
    }

    pub(crate) fn now(self) -> Moment {
        match self {
            Self::Sync => now(),
            Self::Async => now_async(),
            // The limit, of 30,000 years, keeps the sum from overflowing.
            Self::Own(read) => origin() + read().min(Duration::from_secs(1 << 40)),
        }
    }

    /// The moment `length` from now. A length saturates at 292 years.
    pub(crate) fn after(self, length: Duration) -> Moment {
        self.now() + length.min(Duration::from_nanos(i64::MAX.unsigned_abs()))
    }
}

/// Locks shared state, even after a panic. Ours is whole between any two statements, so that spoils nothing.
#[cfg(feature = "std")]
pub(crate) fn lock<T>(state: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
