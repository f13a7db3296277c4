//! Counts a step or an async attempt in the attempt around it, for as long as it is in flight.

use super::marks::{Marks, update};
use super::thread;
use core::num::NonZeroU16;

/// A place in the counts of one attempt.
///
/// A future can begin in one attempt and end in another. It then stays counted in the first, and
/// must not take the place of some other step in the second.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    attempt: NonZeroU16,
    unrepeatable: bool,
}

impl Flight {
    /// Gives `None` outside any call.
    pub fn begin(unrepeatable: bool) -> Option<Self> {
        let marks = Some(thread(|thread| thread.marks.get())).filter(|it| it.has(Marks::OPEN))?;
        let attempt = NonZeroU16::new(marks.id()).unwrap_or_else(new_id);
        let flight = Self { attempt, unrepeatable };
        update(|marks| flight.count(marks.with_id(attempt.get()), true));
        Some(flight)
    }

    pub fn end(self) {
        update(
            |marks| if marks.id() == self.attempt.get() { self.count(marks, false) } else { marks },
        );
    }

    fn count(self, marks: Marks, up: bool) -> Marks {
        let marks = marks.count(Marks::FLYING, up);
        if self.unrepeatable { marks.count(Marks::FLYING_UNREPEATABLE, up) } else { marks }
    }
}

/// Each thread counts from a number of its own, which comes from the address of its state.
#[allow(clippy::cast_possible_truncation, reason = "any 16 bits will do")]
fn new_id() -> NonZeroU16 {
    thread(|thread| {
        let count = thread.ids.replace(thread.ids.get().wrapping_add(1));
        let offset = core::ptr::from_ref(thread).addr() % 65521;
        NonZeroU16::new(count.wrapping_add(offset as u16)).unwrap_or(NonZeroU16::MIN)
    })
}
