use core::time::Duration;

/// The attempt in progress, as `bind_attempt = name` or
/// [`Retrier::retry_with`](crate::Retrier::retry_with) gives it to the body.
///
/// A clone stands for the same attempt, and can be sent to another thread or task.
#[derive(Clone)]
pub struct Attempt {
    pub(super) number: u32,
    pub(super) attempts_left: Option<u32>,
    pub(super) remaining: Option<Duration>,
    #[cfg(feature = "std")]
    pub(super) scope: std::sync::Arc<super::nesting::Scope>,
}

impl Attempt {
    /// Which attempt this is, from 1.
    #[must_use]
    pub fn number(&self) -> u32 {
        self.number
    }

    /// How many attempts the policy allows after this one, or `None` if it has no limit. A deadline, a
    /// budget or a call around this one may allow fewer.
    #[must_use]
    pub fn attempts_left(&self) -> Option<u32> {
        self.attempts_left
    }

    /// The time from the start of this attempt to the nearest deadline, if there is one. That may
    /// be the deadline of a call around this one.
    #[must_use]
    pub fn remaining(&self) -> Option<Duration> {
        self.remaining
    }

    /// Says that the work so far will not be done again, so a failure after this is a new problem.
    ///
    /// This attempt then counts as the first: the count of attempts and the backoff start over.
    /// A step that is not idempotent and came before this point no longer forbids a retry of this
    /// call. The deadline stays, and a call that fails after progress is in doubt.
    ///
    /// It acts at once, from any thread. A step that is still running is not freed by it.
    ///
    /// - A consumer calls it for each message, and not on connecting. A server that accepts and hangs up
    ///   then meets ever longer waits.
    /// - A download keeps what has arrived behind a `&mut`, and asks for the rest with `Range` and a strong
    ///   tag in `If-Range`. It starts over on any status but 206. It calls this only beyond the furthest
    ///   point so far, or a server that always starts over and breaks off would be retried for ever.
    /// - A batch keeps its unsent items behind a `&mut`, and calls this when some were accepted. The items
    ///   of a lost answer are sent again, so the server must know each by an id.
    ///
    /// ```
    /// use retry_core::retrying;
    /// use std::io;
    ///
    /// #[retrying(attempts = 3, base_s = 0.001, bind_attempt = attempt)]
    /// fn download(received: &mut u32) -> io::Result<()> {
    ///     *received += 1; // one more part arrives, and then the connection breaks
    ///     attempt.progress();
    ///     if *received < 10 { Err(io::ErrorKind::ConnectionReset.into()) } else { Ok(()) }
    /// }
    ///
    /// assert!(download(&mut 0).is_ok());
    /// ```
    #[cfg(feature = "std")]
    pub fn progress(&self) {
        self.scope.progress();
    }

    /// Says that from here on nothing may be repeated, even under `idempotent = true`.
    ///
    /// If this attempt fails, the call stops and is in doubt, and so do the calls around it. It is
    /// for a body that has shown output, or has made a payment by means that the library cannot see.
    ///
    /// It also stops the next endpoint, the other body of a hedge, and a retry that is waiting. A call further out
    /// that is waiting already, and has dropped its last outcome, still runs again.
    ///
    /// ```
    /// use retry_core::retrying;
    /// use std::io;
    ///
    /// #[retrying(idempotent = true, bind_attempt = attempt)]
    /// fn answer(screen: &mut Vec<&str>) -> io::Result<()> {
    ///     attempt.no_retry();
    ///     screen.push("Dear customer,");
    ///     Err(io::ErrorKind::ConnectionReset.into())
    /// }
    ///
    /// let mut screen = vec![];
    /// answer(&mut screen).unwrap_err();
    /// assert_eq!(screen.len(), 1);
    /// ```
    #[cfg(feature = "std")]
    pub fn no_retry(&self) {
        self.scope.no_retry();
    }

    /// Whether progress was reported since this was last asked.
    #[cfg_attr(not(feature = "std"), allow(clippy::unused_self))]
    pub(super) fn take_new_progress(&self) -> bool {
        #[cfg(feature = "std")]
        return self.scope.take_new_progress();
        #[cfg(not(feature = "std"))]
        false
    }
}

impl core::fmt::Debug for Attempt {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Attempt")
            .field("number", &self.number)
            .field("remaining", &self.remaining)
            .finish_non_exhaustive()
    }
}
