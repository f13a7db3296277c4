//! Remembers which calls have given up, so that the attempts of nested calls add up and do not multiply.

use super::{CallId, Scope};
use crate::call::config::Site;
use core::hash::Hash;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// How many give-ups one call remembers. With that many, the provider is taken to be down for all.
const MOST_GIVE_UPS: usize = 4096;

/// Names a call at any depth inside an attempt: the hash of its [`CallId`] and of those in between.
type Path = u64;

/// The calls inside one attempt that have given up on a retryable failure.
#[derive(Default)]
pub(super) struct GiveUps {
    /// How many calls each site has made in this attempt, by its hash.
    calls: BTreeMap<u64, u32>,
    /// The calls that gave up in earlier attempts. Each gets one attempt, until it succeeds.
    earlier: BTreeSet<Path>,
    /// The calls that gave up in this attempt. They count from the next one.
    recent: BTreeSet<Path>,
}

impl GiveUps {
    /// The [`ordinal`](CallId::ordinal) of a call from `site` that begins now.
    pub fn next_ordinal(&mut self, site: Site) -> u32 {
        let count = self.calls.entry(hash(site)).or_default();
        core::mem::replace(count, count.wrapping_add(1))
    }

    /// The record for the next attempt of the same call, in which this attempt's give-ups count.
    pub fn for_next_attempt(mut self) -> Self {
        self.earlier.append(&mut self.recent);
        Self { earlier: self.earlier, ..Self::default() }
    }

    pub fn record(&mut self, path: Path) {
        if self.earlier.len() + self.recent.len() < MOST_GIVE_UPS && !self.earlier.contains(&path) {
            self.recent.insert(path);
        }
    }

    /// Whether the call gave up in an earlier attempt.
    pub fn contains(&self, path: Path) -> bool {
        self.earlier.contains(&path) || self.earlier.len() >= MOST_GIVE_UPS
    }

    /// Gives the call its retries back.
    pub fn forget(&mut self, path: Path) {
        self.earlier.remove(&path);
        self.recent.remove(&path);
    }
}

/// Each attempt around `call` that it inherits from, with the path from that attempt down to it.
pub(super) fn paths(scope: &Arc<Scope>, call: CallId) -> impl Iterator<Item = (Arc<Scope>, Path)> {
    let mut path = hash(call);
    scope.inherited().filter(|scope| scope.is_attempt()).map(move |attempt| {
        let from_here = path;
        path = attempt.call.map_or(path, |call| hash((path, call)));
        (attempt, from_here)
    })
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
