//! What the expansion of `#[retrying]` calls. It is not public API: the two crates are pinned to
//! each other's version.
//!
//! A closure literal gets its parameter types only from a direct `Fn` bound, so each option that
//! takes one passes through a function here. The compiler quotes some of these lines in errors.
#![allow(missing_docs)]
#![allow(clippy::missing_errors_doc, clippy::missing_panics_doc, clippy::must_use_candidate)]

mod body;
mod conditions;
mod half_used;
mod numbers;
mod options;
mod result;
mod waiting;

pub use {body::*, conditions::*, half_used::*, numbers::*, options::*, result::*, waiting::*};

pub use crate::__real as real;
pub use crate::call::Call;
pub use crate::call::config::{Config, Idempotent, Site};
pub use crate::call::futures::{Cancel, CancellableSleep, Race, Then, timed};
pub use crate::call::nesting::{
    Bound, Bounded, Bounds, Deadline, Detached, Ended, FromConfig, Hidden, Marks, Place, Saved,
    Scope, Shared, SharedBreaker, SharedBudget, Shown,
};
pub use crate::call::running::{InScope, Paused, begin};
pub use crate::call::wait::{Purse, Retry, Wait};
pub use crate::platform::Clock;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub use crate::platform::{Timer, sleep, sleep_async, sleep_unless_cancelled, timer};
pub use crate::{Attempt, Jitter, Policy, PolicyBuilder, Reason, Verdict};
pub use core::option::Option::{self, None, Some};
pub use core::pin::Pin;
pub use core::result::Result::{self, Err, Ok};
pub use core::time::Duration;
