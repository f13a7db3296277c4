//! Remembers which calls have given up, so that the attempts of nested calls add up and do not multiply.

use super::{CallId, Scope};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// How many give-ups one call remembers. With that many, the provider is taken to be down for all.
const MOST_GIVE_UPS: usize = 4096;

/// Names a call at any depth inside an attempt: the hash of its [`CallId`] and of those in between.
type Path = u64;

/// The calls inside one attempt that have given up on a retryable failure.
#[derive(Default)]
pub(super) struct GiveUps {
    /// The calls that gave up in earlier attempts. Each gets one attempt, until it succeeds.
    earlier: BTreeSet<Path>,
    /// The calls that gave up in this attempt. They count from the next one.
    recent: BTreeSet<Path>,
}

impl GiveUps {
    /// Makes this attempt's give-ups count, as the record passes to the next attempt of its call.
    pub fn end_attempt(&mut self) {
        self.earlier.append(&mut self.recent);
    }
}

/// Notes that `call`, which is inside `scope`, has given up.
pub(super) fn record(scope: &Scope, call: CallId) {
    for (attempt, path) in paths(scope, call) {
        let mut give_ups = attempt.give_ups();
        let GiveUps { earlier, recent } = &mut **give_ups.get_or_insert_default();
        if earlier.len() + recent.len() < MOST_GIVE_UPS && !earlier.contains(&path) {
            recent.insert(path);
        }
    }
}

/// Whether `call` gave up in an earlier attempt of a call around it.
pub(super) fn contains(scope: &Scope, call: CallId) -> bool {
    paths(scope, call).any(|(attempt, path)| {
        let is_in = |it: &GiveUps| it.earlier.contains(&path) || it.earlier.len() >= MOST_GIVE_UPS;
        attempt.give_ups().as_deref().is_some_and(is_in)
    })
}

/// Gives `call` its retries back.
pub(super) fn forget(scope: &Scope, call: CallId) {
    for (attempt, path) in paths(scope, call) {
        if let Some(give_ups) = &mut *attempt.give_ups() {
            give_ups.earlier.remove(&path);
            give_ups.recent.remove(&path);
        }
    }
}

/// Each attempt around `call` that it inherits from, with the path from that attempt down to it.
fn paths(scope: &Scope, call: CallId) -> impl Iterator<Item = (&Scope, Path)> {
    let extend = |path: Path, call: CallId| {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((path, call))
    };
    let mut path = extend(0, call);
    scope.inherited().filter(|scope| scope.is_attempt()).map(move |attempt| {
        let from_here = path;
        if let Some(call) = attempt.call {
            path = extend(path, call);
        }
        (attempt, from_here)
    })
}
