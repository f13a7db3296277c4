#![doc = include_str!("docs/crate.md")]
#![no_std]
#![forbid(unsafe_code)]
#![warn(unnameable_types)]
// The engine has one form, whichever of the front ends and integrations that use it are built.
#![cfg_attr(
    not(all(os, feature = "reqwest", feature = "sqlx", feature = "stream", feature = "tower")),
    allow(dead_code, unused_imports)
)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "std")]
extern crate std;

mod call;
mod classify;
mod integrations;
mod limit;
mod platform;
mod policy;
mod run;
#[cfg(feature = "test-util")]
pub mod test_util;

#[doc(hidden)]
#[path = "run/attribute/mod.rs"]
pub mod __private;

pub use call::attempt::Attempt;
pub use call::event::RetryEvent;
#[cfg(feature = "std")]
pub use call::nesting::{carry, carry_async};
#[cfg(os)]
pub use call::nesting::{within, within_async};
pub use classify::condition::{self, caused_by};
pub use classify::error::{DynRetryError, RetryError};
pub use classify::give_up::{GiveUp, Reason};
pub use classify::rejected::Rejected;
pub use classify::timeout::TimedOut;
pub use classify::transient::Transient;
pub use classify::verdict::Verdict;
#[allow(unused_imports, reason = "each is behind a feature")]
pub use integrations::*;
pub use limit::{Breaker, Budget};
#[cfg(feature = "std")]
pub use limit::{Pacer, PerKey};
#[cfg(feature = "std")]
pub use platform::cancel::CancelToken;
pub use policy::config_error::ConfigError;
pub use policy::context::Context;
pub use policy::delay::{Jitter, backoff_delay, fits_deadline};
pub use policy::{Policy, PolicyBuilder, backoff};
#[cfg(feature = "stream")]
pub use run::retrier::stream;
pub use run::retrier::{AnyValue, Cancellable, Retrier, parts, retry, retry_async};
pub use run::retries::Retries;
#[cfg(all(feature = "tower", os))]
pub use run::tower;
#[cfg(os)]
pub use {limit::Hedge, run::endpoints::Endpoints};

#[cfg(feature = "macros")]
#[doc = include_str!("docs/derive.md")]
pub use retry_macros::Transient;
#[cfg(feature = "macros")]
#[doc = include_str!("docs/retrying.md")]
#[doc = include_str!("docs/repeats.md")]
#[doc = include_str!("docs/arguments.md")]
pub use retry_macros::retrying;
