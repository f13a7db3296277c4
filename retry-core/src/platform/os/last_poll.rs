//! Lets work that has its result, and only waits for details, hand it over before a timeout cuts it.

use core::cell::Cell;
use core::task::Poll;

std::thread_local! {
    /// How often work on this thread has offered to end early.
    static OFFERS: Cell<usize> = const { Cell::new(0) };
    static IS_LAST: Cell<bool> = const { Cell::new(false) };
}

/// Is ready if a timeout is about to cut the caller. Otherwise it asks for a poll before that happens.
pub(crate) fn poll_cut() -> Poll<()> {
    OFFERS.set(OFFERS.get().wrapping_add(1));
    if IS_LAST.get() { Poll::Ready(()) } else { Poll::Pending }
}

pub(crate) fn offers() -> usize {
    OFFERS.get()
}

/// Runs a last `poll` of some work, if it has made an offer since there were so many.
pub(crate) fn give<R>(offers: usize, poll: impl FnOnce() -> Poll<R>) -> Poll<R> {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_LAST.set(self.0);
        }
    }
    if OFFERS.get() == offers {
        return Poll::Pending;
    }
    let _restore = Restore(IS_LAST.replace(true));
    poll()
}
