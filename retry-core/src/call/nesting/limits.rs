//! Lets nested calls that share a budget or a breaker count each request once.
//!
//! An attempt puts the addresses of its own on a stack. An inner call that uses the same one
//! claims it, and the outer call then leaves the counting to the inner one.

use super::marks::Marks;
use super::{FromConfig, Scope, thread};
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
pub struct Shared<const BREAKER: bool>(usize);

impl<const BREAKER: bool> Shared<BREAKER> {
    const MARK: Marks = if BREAKER { Marks::BREAKER_CLAIMED } else { Marks::BUDGET_CLAIMED };
    const ENTERED_MARK: Marks = if BREAKER { Marks::BREAKER_ENTERED } else { Marks::NONE };

    #[inline(always)]
    fn address(config: &Config<'_>) -> Option<usize> {
        if BREAKER { config.breaker.map(address) } else { config.budget.map(address) }
    }
}

impl<const BREAKER: bool> Scope for Shared<BREAKER> {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        let bit = |mark, bit| if call.frame.marks.has(mark) { bit } else { 0 };
        let key = self.0 | bit(Self::MARK, CLAIMED) | bit(Self::ENTERED_MARK, ENTERED);
        thread(|thread| {
            let top = thread.limits.len.replace(thread.limits.len.get().wrapping_add(1));
            thread.limits.keys.get(top).inspect(|slot| slot.set(key));
        });
    }

    #[inline(always)]
    fn hide(&mut self, call: &mut Call) {
        let key = thread(|thread| {
            let top = thread.limits.len.get().wrapping_sub(1);
            thread.limits.len.set(top);
            thread.limits.keys.get(top).map_or(0, Cell::get)
        });
        call.frame.marks = call.frame.marks
            | Self::MARK.when(key & CLAIMED != 0)
            | Self::ENTERED_MARK.when(key & ENTERED != 0);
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
pub(in crate::call) fn enter(breaker: &Breaker) -> bool {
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
