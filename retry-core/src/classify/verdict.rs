use core::time::Duration;

/// Whether to retry a failure, and what is known about it.
///
/// ```
/// use retry_core::Verdict;
/// use std::time::Duration;
///
/// let rate_limited = Verdict::retry().after(Duration::from_secs(2)).throttled().no_effect();
/// assert!(rate_limited.is_retry());
/// assert_eq!(rate_limited.hint(), Some(Duration::from_secs(2)));
/// assert_eq!(Verdict::from(false), Verdict::stop());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    pub(crate) decision: Decision,
    pub(crate) hint: Option<Duration>,
    pub(crate) throttled: bool,
    pub(crate) no_effect: bool,
    in_doubt: bool,
}

/// Ordered so that `and` takes the lesser and `or` the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decision {
    /// A stop that `not` leaves alone: an inner call has retried this already.
    Retried,
    Stop,
    /// Retryable, but past a condition's own limit.
    Exhausted,
    Retry,
}

impl Verdict {
    #[inline]
    pub(crate) const fn new(decision: Decision) -> Self {
        Self { decision, hint: None, throttled: false, no_effect: false, in_doubt: false }
    }

    /// Another attempt would not help.
    #[inline]
    pub const fn stop() -> Self {
        Self::new(Decision::Stop)
    }

    /// Another attempt may succeed.
    #[inline]
    pub const fn retry() -> Self {
        Self::new(Decision::Retry)
    }

    /// The server asked for this wait (a `Duration`, or an `Option` of one). It is never shortened.
    #[inline]
    pub fn after(self, hint: impl Into<Option<Duration>>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// The server is limiting our rate. See [`by_throttling`](crate::backoff::by_throttling).
    #[inline]
    pub const fn throttled(self) -> Self {
        Self { throttled: true, ..self }
    }

    /// The request certainly did nothing. It leaves no doubt, and is retried even with
    /// `idempotent = false`.
    #[inline]
    pub const fn no_effect(self) -> Self {
        Self { no_effect: true, ..self }
    }

    /// For a stop: the request may have taken effect all the same, as when its answer is
    /// unreadable. A retry without [`no_effect`](Self::no_effect) is in doubt already.
    #[inline]
    pub const fn in_doubt(self) -> Self {
        Self { in_doubt: true, ..self }
    }

    /// Whether this says retry.
    #[must_use]
    pub const fn is_retry(&self) -> bool {
        matches!(self.decision, Decision::Retry)
    }

    /// The wait given to [`after`](Self::after).
    #[must_use]
    pub const fn hint(&self) -> Option<Duration> {
        self.hint
    }

    /// Whether an `Ok` value with this verdict is a failure, and so earns no budget.
    #[inline]
    pub(crate) fn is_failure(&self) -> bool {
        self.decision > Decision::Stop || self.in_doubt
    }

    #[inline]
    pub(crate) fn leaves_doubt(&self) -> bool {
        !self.no_effect && self.is_failure()
    }

    /// Keeps this verdict's doubt even if it is combined into a stop.
    pub(crate) fn pin_doubt(self) -> Self {
        Self { in_doubt: self.leaves_doubt(), ..self }
    }

    /// Another decision on the same facts.
    pub(crate) fn decide(self, decision: Decision) -> Self {
        Self { decision, ..self }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        self.merge(other, self.decision.min(other.decision))
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.merge(other, self.decision.max(other.decision))
    }

    /// A new decision, with all that either verdict knows. Known doubt outranks `no_effect`.
    fn merge(self, other: Self, decision: Decision) -> Self {
        let in_doubt = self.in_doubt || other.in_doubt;
        Self {
            decision,
            hint: self.hint.max(other.hint),
            throttled: self.throttled || other.throttled,
            no_effect: (self.no_effect || other.no_effect) && !in_doubt,
            in_doubt,
        }
    }
}

impl From<bool> for Verdict {
    #[inline]
    fn from(retry: bool) -> Self {
        if retry { Self::retry() } else { Self::stop() }
    }
}
