use core::time::Duration;

/// Whether to retry a failure, and what is known about it.
///
/// A failure is in doubt, which means that it may have taken effect, unless its verdict says
/// [`no_effect`](Self::no_effect).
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
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Verdict {
    pub(crate) decision: Decision,
    pub(crate) hint: Option<Duration>,
    /// Whether the hint is our own guess, which may be shortened, and not the server's word.
    pub(crate) is_guess: bool,
    pub(crate) throttled: bool,
    pub(crate) not_idempotent: bool,
    pub(crate) provider: Provider,
    /// A mark on an error that comes from writes, by which its integration knows it inside one of the user's own.
    pub(crate) tag: Option<u8>,
    effect: Effect,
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

/// What a breaker should make of a failure, beyond whether it is retryable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Provider {
    /// It is taken to be down if the failure is retryable.
    Unknown,
    /// The error's own type calls it a certain refusal, so it is no outage even if `when` does.
    Up,
    /// An inner call gave up on a retryable failure that was no outage.
    Inconclusive,
    /// The status says so, or an inner call gave up on an outage.
    Down,
    /// A limit refused an inner call, which says nothing new about the provider.
    NotAsked,
}

/// What a verdict says about the failure's effect. Where two verdicts meet, the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// The verdict only chooses whether to retry, so the error's type may add what it knows.
    NotAsked,
    Unknown,
    None,
    Possible,
}

impl Verdict {
    const fn new(decision: Decision, effect: Effect) -> Self {
        Self {
            decision,
            hint: None,
            is_guess: false,
            throttled: false,
            not_idempotent: false,
            provider: Provider::Unknown,
            tag: None,
            effect,
        }
    }

    /// Another attempt would not help.
    pub const fn stop() -> Self {
        Self::new(Decision::Stop, Effect::Unknown)
    }

    /// Another attempt may succeed.
    pub const fn retry() -> Self {
        Self::new(Decision::Retry, Effect::Unknown)
    }

    /// The server asked for this wait (a `Duration`, or an `Option` of one). It is never shortened.
    pub fn after(self, hint: impl Into<Option<Duration>>) -> Self {
        Self { hint: hint.into(), is_guess: false, ..self }
    }

    /// The server is limiting our rate. See [`by_throttling`](crate::backoff::by_throttling).
    pub const fn throttled(self) -> Self {
        Self { throttled: true, ..self }
    }

    /// The request certainly did nothing. It leaves no doubt, and is retried even with
    /// `idempotent = false`.
    pub const fn no_effect(self) -> Self {
        match self.effect {
            Effect::Possible => self,
            _ => Self { effect: Effect::None, ..self },
        }
    }

    /// The request may have taken effect, whatever else is said about it.
    ///
    /// Doubt is the default, so this matters in two places. It outranks a
    /// [`no_effect`](Self::no_effect), also one from a condition that it is combined with. And
    /// under `when_ok`, it makes a value that is not retried count as a failure.
    pub const fn in_doubt(self) -> Self {
        Self { effect: Effect::Possible, ..self }
    }

    /// The step that failed is not safe to repeat, such as a POST without an idempotency key.
    ///
    /// It is retried only if it had [`no_effect`](Self::no_effect), or if the function says
    /// `idempotent = true`.
    pub const fn not_idempotent(self) -> Self {
        Self { not_idempotent: true, ..self }
    }

    /// Whether this says retry.
    #[must_use]
    pub const fn is_retry(&self) -> bool {
        matches!(self.decision, Decision::Retry)
    }

    /// Whether this says [`throttled`](Self::throttled).
    #[must_use]
    pub const fn is_throttled(&self) -> bool {
        self.throttled
    }

    /// The wait given to [`after`](Self::after).
    #[must_use]
    pub const fn hint(&self) -> Option<Duration> {
        self.hint
    }

    /// The hint, unless it is our own guess.
    pub(crate) fn stated_hint(&self) -> Option<Duration> {
        self.hint.filter(|_| !self.is_guess)
    }

    /// A decision that says nothing about the failure itself.
    pub(crate) const fn choice(decision: Decision) -> Self {
        Self::new(decision, Effect::NotAsked)
    }

    /// Adds what the error's type knows. A mere choice takes all of it. Any other verdict takes only
    /// that the step is not safe to repeat, which nothing but `idempotent = true` overrules.
    pub(crate) fn informed_by(self, known: Self) -> Self {
        let known = known.of_type();
        if self.effect == Effect::NotAsked {
            return known.decide(self.decision);
        }
        let not_idempotent = self.not_idempotent || (known.not_idempotent && !known.is_certain());
        Self { not_idempotent, provider: self.provider.max(known.provider), ..self }
    }

    /// The same verdict, as the one that the error's own type gives.
    pub(crate) fn of_type(self) -> Self {
        if self.is_certain() && !self.is_retryable() {
            self.with_provider(Provider::Up)
        } else {
            self
        }
    }

    /// Adds what is known about the provider.
    pub(crate) fn with_provider(self, provider: Provider) -> Self {
        Self { provider: self.provider.max(provider), ..self }
    }

    /// Whether another endpoint may do better. It may also where an inner call has retried this one in vain.
    pub(crate) fn may_succeed_elsewhere(&self) -> bool {
        self.is_retry() || (self.was_retried() && self.provider > Provider::Up)
    }

    /// Whether the failure is of a kind that is retried, even if a limit forbids it this time.
    pub(crate) fn is_retryable(&self) -> bool {
        self.decision > Decision::Stop
    }

    /// Whether an `Ok` value with this verdict is a failure.
    pub(crate) fn is_failure(&self) -> bool {
        self.is_retryable() || self.effect == Effect::Possible
    }

    pub(crate) fn is_certain(&self) -> bool {
        self.effect == Effect::None
    }

    /// Keeps the doubt of a retryable failure, whatever it is combined with.
    pub(crate) fn keep_doubt(self) -> Self {
        if self.is_retryable() && !self.is_certain() { self.in_doubt() } else { self }
    }

    /// Whether this is the verdict on a `RetryError`.
    pub(crate) fn was_retried(&self) -> bool {
        self.decision == Decision::Retried
    }

    /// The same verdict, with nothing known about the effect.
    pub(crate) fn unsure(self) -> Self {
        Self { effect: Effect::Unknown, ..self }
    }

    /// Another decision on the same facts.
    pub(crate) fn decide(self, decision: Decision) -> Self {
        Self { decision, ..self }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        self.merge(other, self.decision.min(other.decision))
    }

    pub(crate) fn or(self, other: Self) -> Self {
        // If neither retries, the lesser stop wins, so that `not` still leaves a `Retried` alone.
        let retries = self.is_retryable() || other.is_retryable();
        if retries { self.merge(other, self.decision.max(other.decision)) } else { self.and(other) }
    }

    /// A new decision, with all that either verdict knows.
    fn merge(self, other: Self, decision: Decision) -> Self {
        let stated = self.stated_hint().max(other.stated_hint());
        Self {
            decision,
            hint: stated.or(self.hint.max(other.hint)),
            is_guess: stated.is_none() && (self.is_guess || other.is_guess),
            throttled: self.throttled || other.throttled,
            not_idempotent: self.not_idempotent || other.not_idempotent,
            provider: self.provider.max(other.provider),
            tag: self.tag.or(other.tag),
            effect: self.effect.max(other.effect),
        }
    }
}

/// Two verdicts are equal if a call treats an error alike under both. So `Verdict::stop()` equals
/// `Verdict::stop().in_doubt()`.
impl PartialEq for Verdict {
    fn eq(&self, other: &Self) -> bool {
        let meaning = |it: &Self| {
            let decision = it.decision.max(Decision::Stop);
            (decision, it.hint, it.throttled, it.not_idempotent, it.is_certain())
        };
        meaning(self) == meaning(other)
    }
}

impl Eq for Verdict {}

impl From<bool> for Verdict {
    fn from(retry: bool) -> Self {
        Self::choice(if retry { Decision::Retry } else { Decision::Stop })
    }
}
