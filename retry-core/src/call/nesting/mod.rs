//! How a call learns of the calls around it and inside it, with no change to any signature.
//!
//! Each attempt has a `Scope`, which is to an attempt what a span is in tracing. While the attempt's
//! body runs, its scope is the thread's current one. A call that starts then is *inside* that
//! attempt. It keeps the scope until it ends, so it does not matter who polls it, or on which thread.
//!
//! - A deadline and a cancellation flow in: a call reads them from the scopes around it.
//! - Effects flow out: a call is a `Step` of the attempt around it, which counts it.
//! - A call that gives up is recorded in the scopes around it, so that it gets only one attempt when
//!   one of those calls retries.
//!
//! A hook and a `within` have a scope too, called a *passage*, which only changes what flows in.
//! This folder only gathers facts. `call/failure.rs` decides from them whether to retry.
//!
//! Read the files in this order:
//!
//! | file | what it has |
//! | --- | --- |
//! | `terms.rs` | what a scope belongs to, what it hands down, and what it finds out |
//! | `scope.rs` | the scope, which holds those |
//! | `current.rs` | the thread's current scope, how one is entered, and when it is allocated |
//! | `outer.rs` | what a call asks and tells the scopes around it |
//! | `step.rs` | the counts of effects |
//! | `give_ups.rs` | how a call is known again in a retry, and the record of those that gave up |
//! | `trail.rs` | the endpoints that have left a request unanswered |
//! | `scoped.rs` | the future that runs work in a scope |
//! | `carry.rs`, `within.rs` | the public functions |
//!
//! `docs/design.md` lists the invariants.

mod scoped;
mod terms;

pub use scoped::{HoldsScope, Scoped};
pub(crate) use terms::{Deadline, Findings};

#[cfg(feature = "std")]
mod carry;
#[cfg(feature = "std")]
mod current;
#[cfg(feature = "std")]
mod give_ups;
#[cfg(feature = "std")]
mod outer;
#[cfg(feature = "std")]
mod scope;
#[cfg(feature = "std")]
mod step;
#[cfg(feature = "std")]
mod trail;
#[cfg(os)]
mod within;

#[cfg(feature = "std")]
use terms::{CallId, Kind, Terms};
#[cfg(os)]
pub use within::{within, within_async};
#[cfg(feature = "std")]
pub use {carry::*, current::*};
#[cfg(feature = "std")]
pub(crate) use {outer::Outer, scope::Scope, step::Step, trail::*};

#[cfg(not(feature = "std"))]
mod alone;
#[cfg(not(feature = "std"))]
pub use alone::*;
