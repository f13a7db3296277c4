//! One seeded simulation of the real library, in tokio's paused time.
//!
//! A [`World`] is a provider, a load and a client. [`World::random`] draws one, [`named`] has those that the
//! manual cites, and [`harm::check`] tells whether one of the client's limits made things worse.

#![allow(missing_docs, clippy::missing_errors_doc, clippy::missing_panics_doc)]
#![allow(clippy::must_use_candidate, clippy::return_self_not_must_use)]
#![allow(clippy::cast_possible_truncation, clippy::cast_precision_loss, clippy::cast_sign_loss)]

mod client;
pub mod harm;
mod load;
pub mod named;
mod provider;
mod quota;
mod random;
mod run;
mod world;

pub use provider::{Failure, Job, Outcome, Provider};
pub use run::{Call, Request, Run};
pub use world::*;

use std::sync::Mutex;
use std::thread;

/// Maps the items on all cores, and keeps their order.
pub fn in_parallel<T: Send, U: Send>(
    items: impl Iterator<Item = T> + Send,
    map: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let items = Mutex::new(items.enumerate());
    let work = || {
        let taken = std::iter::from_fn(|| items.lock().unwrap().next());
        taken.map(|(index, item)| (index, map(item))).collect::<Vec<_>>()
    };
    let mut outputs: Vec<_> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    outputs.sort_by_key(|(index, _)| *index);
    outputs.into_iter().map(|(_, output)| output).collect()
}
