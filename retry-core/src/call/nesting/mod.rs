//! How a call learns of the calls around it and inside it, with no change to any signature.
//!
//! While an attempt runs, its state is in a thread-local, and that of the attempt around it waits
//! on the stack. An async attempt moves its state in and out at each poll. So a task can change
//! threads, the siblings of a `join!` do not see each other, and nothing outlives a call.

mod bounded;
mod deadline;
mod ended;
mod flight;
#[cfg_attr(not(feature = "std"), path = "no_give_ups.rs")]
mod give_ups;
mod innermost;
mod limits;
mod marks;
#[cfg(feature = "std")]
mod posted;
#[cfg_attr(not(feature = "std"), path = "no_progress.rs")]
mod progress;
mod scope;
#[cfg(any(
    feature = "sqlx",
    all(feature = "reqwest", not(all(target_family = "wasm", target_os = "unknown")))
))]
mod step;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
mod within;

pub use bounded::{Bounded, Bounds};
#[cfg(feature = "test-util")]
pub(super) use deadline::skip;
pub use deadline::{Deadline, Detached, Hidden, Saved};
pub(super) use deadline::{Limit, time_left};
pub use ended::Ended;
pub(super) use ended::took_effect;
pub(super) use flight::Flight;
pub(super) use give_ups::{Held, may_repeat_an_effect};
pub(super) use innermost::{enter, leave};
pub use limits::{Place, Shared, SharedBreaker, SharedBudget};
pub(super) use limits::{claim, use_admission};
pub use marks::Marks;
pub use progress::Bound;
#[cfg(feature = "std")]
pub(super) use progress::progress;
pub(crate) use scope::{AllParts, Slot};
pub use scope::{FromConfig, Scope, Shown};
#[cfg(any(
    feature = "sqlx",
    all(feature = "reqwest", not(all(target_family = "wasm", target_os = "unknown")))
))]
pub(crate) use step::Step;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub use within::{within, within_async};

use super::config::Config;
use core::cell::Cell;
use core::num::NonZeroU16;

/// What the innermost attempt on this thread shares with the calls inside it.
///
/// It has no destructor, so reading it costs no check, and works while a thread ends.
struct Thread {
    marks: Cell<marks::Marks>,
    /// The id that was last given to an attempt, for its flights.
    last_id: Cell<Option<NonZeroU16>>,
    #[cfg(feature = "std")]
    give_ups: give_ups::Stack,
    deadlines: deadline::Deadlines,
    limits: limits::Stack,
    #[cfg(feature = "std")]
    progress: progress::Ids,
}

impl Thread {
    const fn new() -> Self {
        Self {
            marks: Cell::new(marks::Marks::NONE),
            last_id: Cell::new(None),
            #[cfg(feature = "std")]
            give_ups: give_ups::Stack::new(),
            deadlines: deadline::Deadlines::new(),
            limits: limits::Stack::new(),
            #[cfg(feature = "std")]
            progress: progress::Ids::new(),
        }
    }
}

#[cfg(feature = "std")]
#[inline]
fn thread<R>(visit: impl FnOnce(&Thread) -> R) -> R {
    std::thread_local!(static THREAD: Thread = const { Thread::new() });
    // Unlike `with`, `try_with` is always inlined. The `Cell` keeps the tag of its `Result` out of
    // the value, where the optimiser would have to test it.
    let result = THREAD.try_with(|thread| Cell::new(visit(thread)));
    result.expect("it has no destructor, so it outlives every caller").into_inner()
}

/// Without thread-locals, every call takes itself to be alone.
#[cfg(not(feature = "std"))]
#[inline]
fn thread<R>(visit: impl FnOnce(&Thread) -> R) -> R {
    visit(&Thread::new())
}

/// Whether this function gave up in an earlier attempt of a call around it.
pub(super) fn already_retried(config: &Config<'_>) -> bool {
    config.inherit && give_ups::is_spent(config.site)
}

/// Tells the call around this one that the function gave up on a retryable failure.
pub(super) fn gave_up(config: &Config<'_>) {
    if config.inherit {
        give_ups::record(config.site);
    }
}
