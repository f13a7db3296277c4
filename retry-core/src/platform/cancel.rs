use core::task::Waker;
use core::time::Duration;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// Ends the waiting of sync calls from another thread. Clones share one state.
///
/// Async calls take any future instead, such as tokio-util's `token.cancelled()`.
///
/// ```
/// use retry_core::{CancelToken, Reason, RetryError, retrying};
/// use std::{io, thread};
///
/// #[retrying(attempts = unlimited, base_s = 60, cap_s = 60, cancel = shutdown)]
/// fn connect(shutdown: &CancelToken) -> Result<(), RetryError<io::Error>> {
///     Err(io::ErrorKind::ConnectionRefused.into())
/// }
///
/// let shutdown = CancelToken::new();
/// thread::scope(|scope| {
///     scope.spawn(|| shutdown.cancel());
///     assert_eq!(connect(&shutdown).unwrap_err().reason(), Reason::Cancelled);
/// });
/// ```
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: Mutex<bool>,
    changed: Condvar,
}

impl std::task::Wake for State {
    fn wake(self: Arc<Self>) {
        // Taking the lock makes sure that a thread which has just found nothing ready is waiting by now.
        drop(self.cancelled.lock());
        self.changed.notify_all();
    }
}

impl CancelToken {
    /// A token that is not cancelled.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Wakes every call that waits on this token, and stops later ones from waiting.
    pub fn cancel(&self) {
        *self.lock() = true;
        self.0.changed.notify_all();
    }

    /// Whether [`cancel`](Self::cancel) was called.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        *self.lock()
    }

    /// Whether `other` is a clone of this token.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Blocks until `longest` has passed, the token is cancelled, or `is_ready`, which is asked again each
    /// time that its waker is woken.
    pub(crate) fn wait_until(&self, longest: Duration, is_ready: impl Fn(&Waker) -> bool) {
        let waker = Waker::from(Arc::clone(&self.0));
        let waits = |cancelled: &mut bool| !*cancelled && !is_ready(&waker);
        drop(self.0.changed.wait_timeout_while(self.lock(), longest, waits));
    }

    fn lock(&self) -> MutexGuard<'_, bool> {
        crate::platform::lock(&self.0.cancelled)
    }
}
