//! The decisions of one call, for a loop that is not ours.

use super::retrier::parts::{Clock, Env, Rng};
use crate::call::Call;
use crate::call::config::{Config, Idempotent, Site};
use crate::limit::Shared;
use crate::{Breaker, Budget, GiveUp, Policy, Verdict, platform};
use core::ops::Deref;
use core::time::Duration;

/// Says whether and when to retry, for a loop or a `poll` function of your own. It never sleeps.
///
/// ```
/// use retry_core::{Policy, Retries, Transient};
/// use std::{io, thread, time::Duration};
///
/// let mut answers = vec![Ok(42), Err(io::Error::from(io::ErrorKind::TimedOut))];
/// let mut retries = Retries::new(Policy::DEFAULT.with_base(Duration::from_millis(1)));
/// let value = loop {
///     match answers.pop().unwrap() {
///         Ok(value) => break value,
///         Err(error) => thread::sleep(retries.failed(error.verdict())?),
///     }
/// };
/// assert_eq!(value, 42);
/// # Ok::<(), retry_core::GiveUp>(())
/// ```
///
/// With a budget or a breaker, also call [`succeeded`](Self::succeeded), and with a breaker call
/// [`admit`](Self::admit) before each attempt. `B` and `K` are the pointers to those two, as in
/// `Retries<Arc<Budget>>`.
///
/// No wait begins that would end after the deadline, so this can give up sooner than a loop that checks the
/// time only after each failure. If you need that loop's last attempt, add your longest wait to the deadline.
///
/// The deadline counts from `new`, and after a reset from the next `admit` or `failed`. It can be kept for
/// as long as you like, so it takes no part in [nesting](macro@crate::retrying#nesting).
pub struct Retries<B = &'static Budget, K = &'static Breaker> {
    call: Call,
    has_started: bool,
    settings: Settings,
    budget: Option<B>,
    breaker: Option<K>,
}

/// The options whose type is always the same.
struct Settings {
    policy: Policy,
    name: &'static str,
    idempotent: Idempotent,
}

impl Retries {
    /// Begins with no failure.
    #[must_use]
    pub fn new(policy: Policy) -> Self
    where
        // The binder defers this bound to the call, so that without a clock the error is there.
        for<'a> Env: Clock + Rng,
    {
        let settings = Settings { policy, name: "Retries", idempotent: Idempotent::Unstated };
        let mut retries = Self {
            call: Call::detached(),
            has_started: false,
            settings,
            budget: None,
            breaker: None,
        };
        // Any question starts the deadline.
        retries.ask(|_, _| ());
        retries
    }

    /// Goes on from what a job queue has stored: how many attempts have failed, and how long ago the first
    /// began. The queue owns the count and the timer.
    ///
    /// Nothing is known of those attempts, so after any of them a [`GiveUp`] is in doubt.
    ///
    /// ```
    /// use retry_core::{Policy, Reason, Retries, Verdict};
    /// use std::time::Duration;
    ///
    /// let mut retries = Retries::resume(Policy::DEFAULT, 2, Duration::from_secs(60));
    /// assert_eq!(retries.failed(Verdict::retry()).unwrap_err().reason(), Reason::AttemptsExhausted);
    /// ```
    #[must_use]
    pub fn resume(policy: Policy, failures: u32, age: Duration) -> Self
    where
        for<'a> Env: Clock + Rng,
    {
        let mut retries = Self::new(policy);
        retries.call.resume(failures, age, &policy);
        retries
    }
}

impl<B: Deref<Target = Budget>, K: Deref<Target = Breaker>> Retries<B, K> {
    /// Pays for retries from a `&Budget` or an `Arc<Budget>`.
    pub fn budget<P: Deref<Target = Budget>>(self, budget: P) -> Retries<P, K> {
        let Self { call, has_started, settings, breaker, .. } = self;
        Retries { call, has_started, settings, budget: Some(budget), breaker }
    }

    /// Counts outcomes in a `&Breaker` or an `Arc<Breaker>`, which [`admit`](Self::admit) asks.
    pub fn breaker<P: Deref<Target = Breaker>>(self, breaker: P) -> Retries<B, P> {
        let Self { call, has_started, settings, budget, .. } = self;
        Retries { call, has_started, settings, budget, breaker: Some(breaker) }
    }

    /// Names the operation in events and metrics. The default is `Retries`.
    #[must_use]
    pub fn name(mut self, name: &'static str) -> Self {
        self.settings.name = name;
        self
    }

    /// With `false`, only failures with [`no_effect`](Verdict::no_effect) are retried. With `true`, even
    /// those that are [`not_idempotent`](Verdict::not_idempotent) are.
    #[must_use]
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.settings.idempotent = Idempotent::stated(idempotent);
        self
    }

    /// Asks whether an attempt may begin now.
    ///
    /// # Errors
    /// If the breaker refuses it.
    pub fn admit(&mut self) -> Result<(), GiveUp> {
        self.ask(|call, config| {
            // The only wait is the backoff, which the caller has slept.
            while call.must_wait(config) {}
            if call.is_refused() { Err(call.why()) } else { Ok(()) }
        })
    }

    /// Counts a failed attempt, and gives the time to wait before the next.
    ///
    /// The budget pays for that retry now, and gets it back only if [`admit`](Self::admit) refuses it.
    ///
    /// # Errors
    /// If there must be no further attempt. To use it again after that, [`reset`](Self::reset) it.
    pub fn failed(&mut self, verdict: Verdict) -> Result<Duration, GiveUp> {
        self.ask(
            |call, config| {
                if call.ends(Some(verdict), config) { Err(call.why()) } else { Ok(call.delay()) }
            },
        )
    }

    /// Counts a success in the budget and the breaker, and then [`reset`](Self::reset)s.
    pub fn succeeded(&mut self) {
        self.ask(Call::succeed);
        self.reset();
    }

    /// Starts the count, the backoff and the deadline over, and forgets any doubt. Call it when real work
    /// has been done, and not merely on connecting.
    pub fn reset(&mut self) {
        (self.call, self.has_started) = (Call::detached(), false);
    }

    /// The policy that it follows.
    pub fn policy(&self) -> Policy {
        self.settings.policy
    }

    /// Follows another policy from now on, such as one with the base that a server has asked for.
    /// The count stays. A deadline that differs counts from the next `admit` or `failed`.
    pub fn set_policy(&mut self, policy: Policy) {
        self.has_started &= policy.deadline() == self.settings.policy.deadline();
        self.settings.policy = policy;
    }

    /// How many attempts have failed since it was new or reset.
    pub fn failures(&self) -> u32 {
        self.call.failures()
    }

    fn ask<R>(&mut self, question: impl FnOnce(&mut Call, &Config<'_>) -> R) -> R {
        let (Settings { policy, name, idempotent }, site) = (&self.settings, Site::of::<Self>());
        let mut shared = Shared::NONE;
        (shared.budget, shared.breaker) = (self.budget.as_deref(), self.breaker.as_deref());
        let config = &Config {
            policy,
            name: Some(name),
            idempotent: *idempotent,
            shared,
            ..Config::new(&site, platform::Clock::Async)
        };
        if !core::mem::replace(&mut self.has_started, true) {
            self.call.start_deadline(config);
        }
        question(&mut self.call, config)
    }
}

impl<B, K> core::fmt::Debug for Retries<B, K> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut out = f.debug_struct("Retries");
        out.field("policy", &self.settings.policy)
            .field("failures", &self.call.failures())
            .finish_non_exhaustive()
    }
}
