//! Carries `Attempt::progress` to its own call, from wherever the body has passed its `Attempt`.

use super::marks::{Marks, update};
use super::{Scope, Shown, posted, thread};
use crate::call::Call;
use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Ids {
    /// The id of the innermost attempt that can report progress.
    bound: Cell<usize>,
    /// The id of an attempt further out whose progress is on its way there, or 0.
    passing: Cell<usize>,
}

impl Ids {
    pub const fn new() -> Self {
        Self { bound: Cell::new(0), passing: Cell::new(0) }
    }
}

#[inline(never)]
pub(in crate::call) fn progress(id: usize) {
    thread(|thread| {
        let (marks, Ids { bound, passing }) = (thread.marks.get(), &thread.progress);
        if marks.has(Marks::BOUND) && bound.get() == id {
            let earlier = Marks::EARLIER_UNREPEATABLE.when(marks.has(Marks::UNREPEATABLE));
            let marks = marks.without(Marks::EFFECT | Marks::UNREPEATABLE);
            thread.marks.set(marks | Marks::PROGRESS | earlier);
            if marks.has(Marks::GIVE_UPS) {
                super::give_ups::start_over();
            }
        } else if marks.has(Marks::OPEN) && passing.get() == 0 {
            passing.set(id);
            update(|marks| marks | Marks::OUTER_PROGRESS);
        } else if passing.get() != id {
            posted::post(id);
        }
    });
}

/// As an attempt is left: hands progress that is not its own to the attempt around it.
pub(super) fn pass_outwards(marks: Marks) -> Marks {
    if marks.has(Marks::OUTER_PROGRESS) {
        progress(thread(|thread| thread.progress.passing.take()));
    }
    marks.without(Marks::OUTER_PROGRESS)
}

/// The part of a scope that lets the body report progress.
#[derive(Clone, Copy)]
pub struct Bound {
    /// It is never 0.
    pub(in crate::call) id: usize,
}

impl Bound {
    pub(in crate::call) fn fresh() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self { id: NEXT.fetch_add(2, Relaxed) }
    }
}

impl Scope for Bound {
    /// That of the attempt around this one.
    type Shown = Self;

    fn show(self, _: &mut Call, marks: Marks) -> (Self, Marks) {
        (Self { id: thread(|thread| thread.progress.bound.replace(self.id)) }, marks | Marks::BOUND)
    }
}

impl Shown for Bound {
    /// Nothing tells which of this thread's steps came before the progress that another thread
    /// has posted, so that frees the call from none of them.
    fn hide(self, _: &mut Call, marks: Marks) -> Marks {
        let own = thread(|thread| thread.progress.bound.replace(self.id));
        pass_outwards(marks) | posted::collect(own)
    }
}
