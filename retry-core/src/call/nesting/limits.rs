//! Lets nested calls that share a budget or a breaker count each request once.
//!
//! An attempt puts the addresses of its own on a stack. An inner call that uses the same one
//! claims it, and the outer call then leaves the counting to the inner one.

use super::marks::Marks;
use super::{FromConfig, Scope, Shown, thread};
use crate::Breaker;
use crate::call::Call;
use crate::call::config::Config;
use core::cell::Cell;

// Both types are aligned to four bytes, so an address on the stack has two bits free.
/// An inner call has counted the request.
const CLAIMED: usize = 1;
/// An inner call has used the admission that the breaker gave to the attempt.
const ENTERED: usize = 2;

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
fn address<T>(limit: &T) -> usize {
    core::ptr::from_ref(limit).addr()
}

/// The part of a scope that offers the call's budget to the calls inside it.
pub type SharedBudget = Shared<false>;
/// The part of a scope that offers the call's breaker to the calls inside it.
pub type SharedBreaker = Shared<true>;

/// The address of a budget or a breaker.
#[derive(Clone, Copy)]
pub struct Shared<const BREAKER: bool>(usize);

/// Where on the stack a [`Shared`] is.
#[derive(Clone, Copy)]
pub struct Place<const BREAKER: bool>(usize);

impl<const BREAKER: bool> Shared<BREAKER> {
    /// Each bit of a key, and the mark that keeps it between two polls.
    const BITS: [(usize, Marks); 2] = if BREAKER {
        [(CLAIMED, Marks::BREAKER_CLAIMED), (ENTERED, Marks::BREAKER_ENTERED)]
    } else {
        [(CLAIMED, Marks::BUDGET_CLAIMED), (ENTERED, Marks::NONE)]
    };

    #[inline(always)]
    fn address(config: &Config<'_>) -> Option<usize> {
        if BREAKER { config.breaker.map(address) } else { config.budget.map(address) }
    }

    #[cold]
    fn key_with(self, marks: Marks) -> usize {
        Self::BITS
            .iter()
            .filter(|(_, mark)| marks.has(*mark))
            .fold(self.0, |key, (bit, _)| key | bit)
    }

    #[cold]
    fn marks_with(marks: Marks, key: usize) -> Marks {
        Self::BITS.iter().fold(marks, |marks, (bit, mark)| marks | mark.when(key & bit != 0))
    }
}

impl<const BREAKER: bool> Scope for Shared<BREAKER> {
    type Shown = Place<BREAKER>;

    #[inline(always)]
    fn show(self, _: &mut Call, marks: Marks) -> (Self::Shown, Marks) {
        let key = if marks.has(Marks::RARE) { self.key_with(marks) } else { self.0 };
        let top = thread(|thread| {
            let top = thread.limits.len.replace(thread.limits.len.get().wrapping_add(1));
            thread.limits.keys.get(top).inspect(|slot| slot.set(key));
            top
        });
        (Place(top), marks)
    }
}

impl<const BREAKER: bool> Shown for Place<BREAKER> {
    #[inline(always)]
    fn hide(self, _: &mut Call, marks: Marks) -> Marks {
        let key = thread(|thread| {
            thread.limits.len.set(self.0);
            thread.limits.keys.get(self.0).map_or(0, Cell::get)
        });
        if key & (CLAIMED | ENTERED) == 0 {
            marks
        } else {
            Shared::<BREAKER>::marks_with(marks, key)
        }
    }
}

impl<const BREAKER: bool> FromConfig for Shared<BREAKER> {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        Self::address(config).is_some()
    }

    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        Self(Self::address(config).unwrap_or_default())
    }
}

/// Tells the calls around this one that it counts the request in `limit`.
#[inline]
pub(in crate::call) fn claim<T>(limit: &T) {
    mark(address(limit), CLAIMED);
}

/// Uses the admission that `breaker` gave to a call around this one, unless that is used already.
#[inline]
pub(in crate::call) fn use_admission(breaker: &Breaker) -> bool {
    mark(address(breaker), ENTERED)
}

/// Sets `bit` wherever `key` is on the stack, and tells whether the innermost of those lacked it.
#[inline]
fn mark(key: usize, bit: usize) -> bool {
    #[inline(never)]
    fn search(key: usize, bit: usize) -> bool {
        thread(|thread| {
            let slots = thread.limits.keys.iter().take(thread.limits.len.get());
            let matching = slots.filter(|slot| slot.get() & !(CLAIMED | ENTERED) == key);
            matching.fold(false, |_, slot| slot.replace(slot.get() | bit) & bit == 0)
        })
    }
    thread(|thread| thread.limits.len.get() > 0) && search(key, bit)
}
