//! Lets nested calls that share a budget or a breaker count each request once.
//!
//! An attempt puts the addresses of its own on a stack. An inner call that uses the same one
//! claims it, and the outer call then leaves the counting to the inner one.

use super::marks::Marks;
use super::{FromConfig, Scope, thread};
use crate::call::Call;
use crate::call::config::Config;
use core::cell::Cell;

/// An address on the stack has this bit free, to say that it is claimed.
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

    #[inline(always)]
    fn address(config: &Config<'_>) -> Option<usize> {
        if BREAKER { config.breaker.map(address) } else { config.budget.map(address) }
    }
}

impl<const BREAKER: bool> Scope for Shared<BREAKER> {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        let key = self.0 | usize::from(call.frame.marks.has(Self::MARK));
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
        call.frame.marks = call.frame.marks | Self::MARK.when(key & CLAIMED != 0);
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

/// Claims `limit` in the calls around this one. Tells whether this is the first claim on it in
/// the attempt of the nearest that has it.
#[inline]
pub(in crate::call) fn claim<T>(limit: &T) -> bool {
    #[inline(never)]
    fn search(key: usize) -> bool {
        thread(|thread| {
            let slots = thread.limits.keys.iter().take(thread.limits.len.get());
            let matching = slots.filter(|slot| slot.get() & !CLAIMED == key);
            matching.fold(false, |_, slot| slot.replace(key | CLAIMED) == key)
        })
    }
    thread(|thread| thread.limits.len.get() > 0) && search(address(limit))
}
