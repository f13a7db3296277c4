use core::time::Duration;
use std::sync::LazyLock;
use std::time::Instant;

/// A reading of a clock.
pub(crate) type Moment = Instant;

pub(crate) fn now() -> Moment {
    Instant::now()
}

/// Follows tokio's paused time, as the async sleep does.
pub(crate) fn now_async() -> Moment {
    #[cfg(feature = "tokio")]
    return tokio::time::Instant::now().into_std();
    #[cfg(not(feature = "tokio"))]
    Instant::now()
}

/// The moment that the readings of a user's clock count from.
pub(crate) fn origin() -> Moment {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    *ORIGIN
}

/// The time from `now` to `then`, unless `then` has passed.
pub(crate) fn until(now: Moment, then: Moment) -> Option<Duration> {
    then.checked_duration_since(now)
}
