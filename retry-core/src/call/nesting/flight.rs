//! Counts a step or an async attempt in the attempt around it, for as long as it is in flight.

use super::marks::{Marks, update};
use super::{Thread, thread};
use core::num::NonZeroU16;

/// A place in the counts of one attempt.
///
/// A future can begin in one attempt and end in another. It then stays counted in the first, and
/// must not take the place of some other step in the second.
#[derive(Clone, Copy)]
pub(in crate::call) struct Flight(
    /// The id of that attempt, and the bit [`UNREPEATABLE`]. Outside any call it is 0.
    u32,
);

const UNREPEATABLE: u32 = 1 << 16;

impl Flight {
    pub const NONE: Self = Self(0);

    /// Counts something whose marks are `own`.
    #[inline]
    pub fn begin(own: Marks) -> Self {
        let is_inside = thread(|thread| thread.marks.get()).has(Marks::OPEN);
        if is_inside { Self::take_off(own) } else { Self::NONE }
    }

    #[inline]
    pub fn end(self) {
        if self.0 != 0 {
            self.land();
        }
    }

    fn take_off(own: Marks) -> Self {
        thread(|thread| {
            let outer = thread.marks.get();
            let id = NonZeroU16::new(outer.id()).unwrap_or_else(|| new_id(thread)).get();
            let flight = Self(u32::from(id) | if own.is_unrepeatable() { UNREPEATABLE } else { 0 });
            thread.marks.set(flight.count(outer.with_id(id), true));
            flight
        })
    }

    fn land(self) {
        let began_here = |outer: Marks| u32::from(outer.id()) == self.0 & !UNREPEATABLE;
        update(|outer| if began_here(outer) { self.count(outer, false) } else { outer });
    }

    #[inline]
    fn count(self, marks: Marks, up: bool) -> Marks {
        let marks = marks.count(Marks::FLYING, up);
        if self.0 & UNREPEATABLE != 0 { marks.count(Marks::FLYING_UNREPEATABLE, up) } else { marks }
    }
}

fn new_id(thread: &Thread) -> NonZeroU16 {
    /// Each thread counts from a number of its own, which comes from the address of its state.
    #[cold]
    #[allow(clippy::cast_possible_truncation, reason = "it is below 65521")]
    fn first(thread: &Thread) -> NonZeroU16 {
        NonZeroU16::MIN.saturating_add((core::ptr::from_ref(thread).addr() % 65521) as u16)
    }
    let next = |last: NonZeroU16| last.checked_add(1).unwrap_or(NonZeroU16::MIN);
    let id = thread.last_id.get().map_or_else(|| first(thread), next);
    thread.last_id.set(Some(id));
    id
}
