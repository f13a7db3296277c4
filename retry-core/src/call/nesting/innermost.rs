//! Moves an attempt's marks into the thread-local, and out again.

use super::give_ups::Held;
use super::marks::Marks;
use super::thread;

/// Makes an attempt the innermost on this thread, and gives the marks of the one that was.
#[inline(always)]
pub(in crate::call) fn enter(mut own: Marks, give_ups: &mut Held) -> Marks {
    #[cold]
    fn rarely(own: Marks, give_ups: &mut Held) -> Marks {
        let has_record = give_ups.is_some();
        if has_record {
            give_ups.push();
        }
        // If the attempt succeeds, its function has to be struck from the records.
        own | Marks::UNUSUAL | Marks::GIVE_UPS.when(has_record)
    }
    if give_ups.any_here_or_around() {
        own = rarely(own, give_ups);
    }
    thread(|thread| thread.marks.replace(own))
}

/// Undoes [`enter`], and gives the marks of the attempt that is left.
#[inline(always)]
pub(in crate::call) fn leave(outer: Marks, give_ups: &mut Held) -> Marks {
    let own = thread(|thread| thread.marks.get());
    if own.has(Marks::RARE) {
        // With this mark, the optimiser knows the answer to each later test for a rare one.
        return leave_rarely(outer, give_ups) | Marks::UNUSUAL;
    }
    thread(|thread| thread.marks.set(outer));
    own
}

/// [`leave`], with all that a rare mark calls for.
#[cold]
fn leave_rarely(outer: Marks, give_ups: &mut Held) -> Marks {
    let own = thread(|thread| thread.marks.replace(outer));
    if own.has(Marks::GIVE_UPS) {
        give_ups.pop(!own.has(Marks::DETACHED));
    }
    // While the attempt is bound, progress would be taken for its own. `Bound` passes it on.
    #[cfg(feature = "std")]
    if !own.has(Marks::BOUND) {
        return super::progress::pass_outwards(own);
    }
    own
}
