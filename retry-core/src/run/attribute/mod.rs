//! What the expansion of `#[retrying]` calls. It is not public API: the two crates are pinned to
//! each other's version.
//!
//! A closure literal gets its parameter types only from a direct `Fn` bound, so each option that
//! takes one passes through a function here. The compiler quotes some of these lines in errors.
#![allow(missing_docs)]
#![allow(clippy::missing_errors_doc, clippy::missing_panics_doc, clippy::must_use_candidate)]

mod body;
mod conditions;
mod hooks;
mod numbers;
mod waiting;

pub use {body::*, conditions::*, hooks::*, numbers::*, waiting::*};

pub use crate::__real as real;
pub use crate::call::interrupt::{cancelled_during, has_ended, race, unless_dropped};
pub use crate::call::skipping::time_to_sleep;
pub use crate::call::step::Setup;
pub use crate::call::{Call, Tally};
pub use crate::classify::timeout::within_deadline;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub use crate::platform::{
    clock, clock_async, random, sleep, sleep_async, sleep_unless_cancelled, timer,
};
pub use crate::{Attempt, Jitter, Policy, PolicyBuilder, Verdict};
pub use core::option::Option::{self, None, Some};
pub use core::pin::Pin;
pub use core::result::Result::{self, Err, Ok};
pub use core::time::Duration;
