//! Remembers the calls inside earlier attempts: which gave up, so that attempts add up and do not
//! multiply, and whether any had an effect, so that its repeat does not claim to have had none.

use super::marks::Marks;
use super::thread;
use crate::call::config::Site;
use core::cell::Cell;
use core::mem::{self, ManuallyDrop};
use std::boxed::Box;
use std::vec::Vec;

/// What became of the calls inside one call.
#[derive(Default)]
struct Record {
    /// These gave up in an earlier attempt, and get one attempt each time.
    spent: Vec<Site>,
    /// These gave up in this attempt, in which they keep their retries.
    fresh: Vec<Site>,
    had_effect: bool,
    hides_outer: bool,
    /// While this is on the thread's stack, the next record further out.
    outer: Option<Box<Record>>,
}

impl Record {
    fn start_over(&mut self) {
        self.spent.clear();
        self.had_effect = false;
    }
}

/// A call's record, between its attempts and polls. Most calls never have one.
///
/// It is dropped by hand, so that each function needs only a check and a call for that.
#[derive(Default)]
pub(in crate::call) struct Held(ManuallyDrop<Option<Box<Record>>>);

impl Drop for Held {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn release(held: &mut Held) {
            *held.0 = None;
        }
        if self.is_some() {
            release(self);
        }
    }
}

impl Held {
    pub const NONE: Self = Self(ManuallyDrop::new(None));

    #[inline]
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    /// Whether this call or one around it has a record.
    #[inline]
    pub fn any_here_or_around(&self) -> bool {
        self.is_some() | any()
    }

    /// Keeps the calls inside this one from seeing the records of the calls around it.
    pub fn hide_outer(&mut self) {
        self.0.get_or_insert_default().hides_outer = true;
    }

    /// Moves the record, or a new one, onto the thread's stack.
    #[cold]
    pub fn push(&mut self) {
        let mut record = self.0.take().unwrap_or_default();
        with_stack(|top| {
            record.outer = top.take();
            *top = Some(record);
        });
    }

    /// Takes the record back. With `tell_outer`, this attempt's give-ups count further out too.
    #[cold]
    #[inline(never)]
    pub fn pop(&mut self, tell_outer: bool) {
        with_stack(|top| {
            *self.0 = top.take();
            *top = self.0.as_mut().and_then(|record| record.outer.take());
        });
        let own = self.0.iter().filter(|_| tell_outer);
        own.flat_map(|own| &own.fresh).for_each(|&site| record(site));
    }

    /// Makes a failed attempt's give-ups count from now on, and notes if a call in it `had_effect`.
    pub fn end_attempt(&mut self, had_effect: bool) {
        if had_effect {
            self.0.get_or_insert_default().had_effect = true;
        }
        let Some(own) = &mut *self.0 else { return };
        for site in mem::take(&mut own.fresh) {
            add(&mut own.spent, site);
        }
    }

    /// Forgets the earlier attempts.
    pub fn start_over(&mut self) {
        self.0.iter_mut().for_each(|record| record.start_over());
    }
}

/// The records of the attempts that are running on this thread, the innermost first.
pub(super) struct Stack(Cell<ManuallyDrop<Option<Box<Record>>>>);

impl Stack {
    pub const fn new() -> Self {
        Self(Cell::new(ManuallyDrop::new(None)))
    }
}

#[inline]
fn with_stack<R>(visit: impl FnOnce(&mut Option<Box<Record>>) -> R) -> R {
    thread(|thread| {
        let mut top = thread.give_ups.0.take();
        let result = visit(&mut top);
        thread.give_ups.0.set(top);
        result
    })
}

/// Whether any call around this one has a record.
#[inline]
pub(super) fn any() -> bool {
    with_stack(|top| top.is_some())
}

/// Notes a give-up in the innermost attempt, if there is one.
pub(super) fn record(site: Site) {
    let marks = thread(|thread| thread.marks.get());
    if !marks.has(Marks::OPEN) {
        return;
    }
    if !marks.has(Marks::GIVE_UPS) {
        Held::default().push();
        super::marks::update(|marks| marks | Marks::GIVE_UPS);
    }
    with_stack(|top| top.iter_mut().for_each(|record| add(&mut record.fresh, site)));
}

pub(super) fn is_spent(site: Site) -> bool {
    with_stack(|top| {
        core::iter::successors(top.as_deref(), |record| visible_outer(record))
            .any(|record| record.spent.contains(&site))
    })
}

/// Whether a call inside an earlier attempt of a call around this one may have taken effect.
pub(in crate::call) fn may_repeat_an_effect() -> bool {
    with_stack(|top| {
        let mut records = core::iter::successors(top.as_deref(), |record| record.outer.as_deref());
        records.any(|record| record.had_effect)
    })
}

/// [`Held::start_over`] for the innermost record.
pub(super) fn start_over() {
    with_stack(|top| top.iter_mut().for_each(|record| record.start_over()));
}

fn visible_outer(record: &Record) -> Option<&Record> {
    record.outer.as_deref().filter(|_| !record.hides_outer)
}

/// Gives a function its retries back.
#[cold]
#[inline(never)]
pub(super) fn forget(site: Site) {
    with_stack(|top| {
        let mut next = top.as_deref_mut();
        while let Some(record) = next {
            record.spent.retain(|spent| *spent != site);
            record.fresh.retain(|fresh| *fresh != site);
            next = record.outer.as_deref_mut();
        }
    });
}

fn add(sites: &mut Vec<Site>, site: Site) {
    if !sites.contains(&site) {
        sites.push(site);
    }
}
