//! Progress that was reported on another thread or in another task, until its attempt collects it.

use super::marks::Marks;
use core::mem;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// The ids of attempts. Nobody collects that of an attempt which has ended, so whenever `recent`
/// is full it takes the place of `earlier`.
struct Posted {
    recent: BTreeSet<usize>,
    earlier: BTreeSet<usize>,
    /// The highest id that was lost that way.
    forgotten: usize,
}

const MOST_RECENT: usize = 100_000;

/// Ids grow, so an attempt with a higher one than this need not take the lock.
static HIGHEST: AtomicUsize = AtomicUsize::new(0);

pub(super) fn post(id: usize) {
    with_posted(|posted| {
        if posted.recent.len() == MOST_RECENT {
            let lost = mem::replace(&mut posted.earlier, mem::take(&mut posted.recent));
            posted.forgotten = posted.forgotten.max(lost.last().copied().unwrap_or_default());
        }
        posted.earlier.remove(&id);
        posted.recent.insert(id);
    });
}

/// What the attempt `id` has to add to its marks.
pub(super) fn collect(id: usize) -> Marks {
    if id > HIGHEST.load(Relaxed) {
        return Marks::NONE;
    }
    with_posted(|posted| {
        let was_posted = posted.recent.remove(&id) || posted.earlier.remove(&id);
        // If its progress may have been lost, the attempt at least must not claim to be certain.
        Marks::PROGRESS.when(was_posted) | Marks::EFFECT.when(id <= posted.forgotten)
    })
}

fn with_posted<R>(visit: impl FnOnce(&mut Posted) -> R) -> R {
    static POSTED: Mutex<Posted> =
        Mutex::new(Posted { recent: BTreeSet::new(), earlier: BTreeSet::new(), forgotten: 0 });
    let posted = &mut *POSTED.lock().unwrap_or_else(PoisonError::into_inner);
    let result = visit(posted);
    let highest = posted.recent.last().max(posted.earlier.last());
    HIGHEST.store(posted.forgotten.max(highest.copied().unwrap_or_default()), Relaxed);
    result
}
