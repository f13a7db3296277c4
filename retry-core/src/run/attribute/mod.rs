//! What the expansion of `#[retrying]` calls. It is not public API: the two crates are pinned to
//! each other's version.
//!
//! A closure literal gets its parameter types only from a direct `Fn` bound, so each option that
//! takes one passes through a function here. The compiler quotes some of these lines in errors.
#![allow(missing_docs)]
#![allow(clippy::missing_errors_doc, clippy::missing_panics_doc, clippy::must_use_candidate)]

mod begin;
mod body;
mod conditions;
mod half_used;
mod never_retries;
mod numbers;
mod options;
mod result;
mod waiting;

pub use {
    begin::*, body::*, conditions::*, half_used::*, never_retries::*, numbers::*, options::*,
    result::*, waiting::*,
};

pub use crate::__real as real;
pub use crate::call::Call;
pub use crate::call::body_steps::{BodySteps, Counter, Stoppable, resumed, step, stoppable};
pub use crate::call::config::{Config, Idempotent, Site};
#[cfg(os)]
pub use crate::call::hedging::{Bodies, Hedged, Hedging, hedged};
pub use crate::call::nesting::{HoldsScope, LazyScope, Scoped};
pub use crate::call::race::{Cancel, Race, timed};
pub use crate::call::retry::Retry;
pub use crate::classify::transient::MOST_POINTERS;
pub use crate::limit::{Limits, Shared};
pub use crate::platform::Clock;
#[cfg(os)]
pub use crate::platform::sleep;
#[cfg(any(os, web))]
pub use crate::platform::{Timer, sleep_async, timer};
pub use crate::run::retrier::environment::Then;
pub use crate::run::retrier::stored::Stored;
pub use crate::{Attempt, Jitter, Policy, PolicyBuilder, Reason, Verdict};
pub use core::option::Option::{self, None, Some};
pub use core::pin::Pin;
pub use core::result::Result::{self, Err, Ok};
pub use core::time::Duration;
