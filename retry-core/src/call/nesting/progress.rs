//! Carries `Attempt::progress` to its own call, from wherever the body has passed its `Attempt`.

use super::marks::{Marks, update};
use super::thread;
use core::cell::Cell;
use core::num::NonZeroUsize;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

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

pub(super) fn new_id() -> NonZeroUsize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NonZeroUsize::MIN | NEXT.fetch_add(2, Relaxed)
}

pub(in crate::call) fn progress(id: usize) {
    thread(|thread| {
        let (marks, Ids { bound, passing }) = (thread.marks.get(), &thread.progress);
        if marks.has(Marks::BOUND) && bound.get() == id {
            let earlier = Marks::EARLIER_UNREPEATABLE.when(marks.has(Marks::UNREPEATABLE));
            let marks = marks.without(Marks::EFFECT | Marks::UNREPEATABLE);
            thread.marks.set(marks | Marks::PROGRESS | earlier);
        } else if marks.has(Marks::OPEN) && passing.get() == 0 {
            passing.set(id);
            update(|marks| marks | Marks::OUTER_PROGRESS);
        } else if passing.get() != id {
            post(id);
        }
    });
}

/// As an attempt is left: hands progress that is not its own to the attempt around it.
pub(super) fn pass_outwards(marks: &mut Marks) {
    if marks.has(Marks::OUTER_PROGRESS) {
        *marks = marks.without(Marks::OUTER_PROGRESS);
        progress(thread(|thread| thread.progress.passing.take()));
    }
}

/// An attempt that can report progress, while it runs on this thread.
pub(super) struct Bound {
    id: usize,
    outer: usize,
}

impl Bound {
    pub fn new(id: NonZeroUsize, marks: &mut Marks) -> Self {
        *marks = *marks | Marks::BOUND;
        Self { id: id.get(), outer: thread(|thread| thread.progress.bound.replace(id.get())) }
    }

    pub fn unbind(self, marks: &mut Marks) {
        thread(|thread| thread.progress.bound.set(self.outer));
        // Nothing tells which of this thread's steps came before it, so they all still count.
        *marks = *marks | Marks::PROGRESS.when(ANY_POSTED.load(Relaxed) && collect(self.id));
    }
}

/// The ids of attempts whose progress was reported on another thread or in another task.
static POSTED: Mutex<VecDeque<usize>> = Mutex::new(VecDeque::new());
static ANY_POSTED: AtomicBool = AtomicBool::new(false);
/// Nobody collects the id of an attempt that has ended, so the oldest have to make room.
const MOST_POSTED: usize = 4096;

fn post(id: usize) {
    with_posted(|posted| {
        if !posted.contains(&id) {
            posted.push_front(id);
            posted.truncate(MOST_POSTED);
        }
    });
}

fn collect(id: usize) -> bool {
    with_posted(|posted| posted.remove(posted.iter().position(|posted| *posted == id)?)).is_some()
}

fn with_posted<R>(visit: impl FnOnce(&mut VecDeque<usize>) -> R) -> R {
    let mut posted = POSTED.lock().unwrap_or_else(PoisonError::into_inner);
    let result = visit(&mut posted);
    ANY_POSTED.store(!posted.is_empty(), Relaxed);
    result
}
