//! Lets nested calls that share a budget or a breaker count each request once.
//!
//! An attempt puts the addresses of its own on a stack. An inner call that uses the same one
//! claims it, and the outer call then leaves the counting to the inner one.

use super::thread;
use core::cell::Cell;
use core::num::NonZeroUsize;

/// An address, whose lowest bit is free for [`CLAIMED`].
pub(super) type Key = NonZeroUsize;

const CLAIMED: usize = 1;

/// Of a fixed size, so that a success allocates nothing. Calls that are deeper than it is long
/// count their requests as if they were alone.
pub(super) struct Stack {
    len: Cell<usize>,
    keys: [Cell<usize>; 32],
}

impl Stack {
    pub const fn new() -> Self {
        Self { len: Cell::new(0), keys: [const { Cell::new(0) }; 32] }
    }
}

#[inline]
pub(super) fn key<T>(limit: &T) -> Key {
    core::ptr::NonNull::from(limit).addr()
}

#[inline]
pub(super) fn push(key: Option<Key>, claimed: bool) {
    let Some(key) = key else { return };
    thread(|thread| {
        let len = thread.limits.len.replace(thread.limits.len.get() + 1);
        if let Some(slot) = thread.limits.keys.get(len) {
            slot.set(key.get() | usize::from(claimed));
        }
    });
}

/// Undoes [`push`], and tells whether the key has been claimed.
#[inline]
pub(super) fn pop(key: Option<Key>) -> bool {
    key.is_some()
        && thread(|thread| {
            let len = thread.limits.len.get().wrapping_sub(1);
            thread.limits.len.set(len);
            thread.limits.keys.get(len).is_some_and(|slot| slot.get() & CLAIMED != 0)
        })
}

/// Claims `limit` in the calls around this one. Tells whether this is the first claim on it in
/// the attempt of the nearest that has it.
#[inline]
pub(in crate::call) fn claim<T>(limit: &T) -> bool {
    fn search(key: usize) -> bool {
        thread(|thread| {
            let slots = thread.limits.keys.iter().take(thread.limits.len.get());
            let matching = slots.filter(|slot| slot.get() & !CLAIMED == key);
            matching.fold(false, |_, slot| slot.replace(key | CLAIMED) == key)
        })
    }
    thread(|thread| thread.limits.len.get() > 0) && search(key(limit).get())
}
