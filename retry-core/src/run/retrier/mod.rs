//! Retrying without the attribute.

mod entry;
pub(crate) mod environment;
mod held;
mod hooks;
mod loops;
pub mod parts;
mod shared;
mod stages;
pub(crate) mod stored;
#[cfg(feature = "stream")]
pub mod stream;

pub use entry::{Cancellable, retry, retry_async};
pub use hooks::AnyValue;

use crate::backoff::{Backoff, Failure};
use crate::call::config::Idempotent;
use crate::classify::timeout;
use crate::condition::{Condition, erase_form};
use crate::{Breaker, Budget, ConfigError, Policy, Rejected, RetryEvent, TimedOut, Verdict};
use core::marker::PhantomData;
use core::ops::Deref;
use core::time::Duration;
use held::Refusal;
use hooks::{OnRetry, Untyped, WhenOk, WithBackoff, WithLimit};
use parts::{ByType, Env, Hooks, Judge, Parts, When, With};

/// A policy, a condition, a backoff and hooks in one reusable value, for errors `E`.
///
/// The methods are named after the options of `#[retrying]`, which describes them. Setting them
/// allocates nothing, and closures may borrow.
///
/// To store a retrier, end with [`shared`](Self::shared). That gives the type `Retrier<E>`, which
/// is cheap to clone and works across threads. With `when_ok` on values `T` it is `Retrier<E, T>`.
/// You never write `P`, which stands for the types of the closures. For a `static`, see
/// [`constant`](Self::constant).
///
/// ```
/// use retry_core::{Policy, Retrier};
/// use std::io;
///
/// struct Client {
///     retrier: Retrier<io::Error>,
/// }
///
/// let client = Client {
///     retrier: Retrier::<io::Error>::new(Policy::builder().base_s(0.001).build()?)
///         .when(|error| error.kind() == io::ErrorKind::NotFound)
///         .on_retry(|retry| println!("attempt {} failed", retry.attempt()))
///         .shared(),
/// };
///
/// let mut answers = vec![Ok("found"), Err(io::ErrorKind::NotFound.into())];
/// assert_eq!(client.retrier.retry(|| answers.pop().unwrap())?, "found");
///
/// // For `or_else`, use the method of `Result`.
/// let missing = client.retrier.retry(|| Err(io::ErrorKind::NotFound.into()));
/// assert_eq!(missing.or_else(|_| io::Result::Ok("default"))?, "default");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Retrier<E, T: ?Sized = dyn AnyValue, P: Parts = shared::SharedParts<E, T>> {
    pub(crate) settings: Settings<E>,
    when: P::When,
    hooks: P::Hooks,
    env: P::Env,
    value: PhantomData<fn(&T)>,
}

/// The options whose type is always the same.
pub(crate) struct Settings<E> {
    policy: Policy,
    name: Option<&'static str>,
    pub idempotent: Idempotent,
    /// Whether the work cannot be done twice, as a request that cannot be cloned.
    pub is_once: bool,
    inherit: bool,
    timeout: Option<Duration>,
    /// Makes the error of a cut attempt. Only the setter of `timeout` knows that `E` has this conversion.
    timed_out: Option<fn() -> E>,
    /// What a refused attempt needs of `E`. Only the setters of `breaker` and `pacer` know that `E` has it.
    refusal: Option<Refusal<E>>,
}

impl<E> Settings<E> {
    const fn new(policy: Policy) -> Self {
        Self {
            policy,
            name: None,
            idempotent: Idempotent::Unstated,
            is_once: false,
            inherit: true,
            timeout: None,
            timed_out: None,
            refusal: None,
        }
    }
}

impl<E> Retrier<E> {
    /// Retries what `E` calls [`Transient`](crate::Transient), unless `when` says otherwise.
    pub const fn new(policy: Policy) -> Retrier<E, dyn AnyValue, (ByType, (), Env)> {
        let settings = Settings::new(policy);
        Retrier { settings, when: ByType, hooks: (), env: Env::REAL, value: PhantomData }
    }
}

impl<E, T: ?Sized, P: Parts<Hooks: Hooks<E, T>>> Retrier<E, T, P> {
    /// Names the operation in events and metrics. The default is the path of the function in which
    /// the closure is written.
    pub const fn name(mut self, name: &'static str) -> Self {
        self.settings.name = Some(name);
        self
    }

    /// With `false`, only failures with [`no_effect`](Verdict::no_effect) are retried. With `true`,
    /// the closure is repeated even if a step inside it is not idempotent.
    pub const fn idempotent(mut self, idempotent: bool) -> Self {
        self.settings.idempotent = Idempotent::stated(idempotent);
        self
    }

    /// Says that the closure only reads, as `effect = none` does. It is then safe to repeat, is never
    /// in doubt, and adds no doubt to the calls around it.
    pub const fn read_only(mut self) -> Self {
        self.settings.idempotent = Idempotent::ReadOnly;
        self
    }

    /// With `false`, a call keeps all its attempts and ignores the deadlines of calls around it.
    pub const fn inherit(mut self, inherit: bool) -> Self {
        self.settings.inherit = inherit;
        self
    }

    /// Cuts an attempt after this long, given as a `Duration` or an `Option` of one.
    ///
    /// A sync attempt cannot be cut, so with a timeout [`retry`](Self::retry) panics.
    ///
    /// It ignores the `sleep` option, because a test's `sleep` returns at once, and would cut every attempt
    /// that has to wait for anything.
    pub fn timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self
    where
        E: From<TimedOut>,
    {
        self.settings.timeout = timeout.into();
        self.settings.timed_out = Some(|| TimedOut.into());
        self
    }

    /// [`timeout`](Self::timeout) in seconds.
    ///
    /// # Errors
    /// Unless it is above 0, finite and at most the deadline.
    pub fn timeout_s(self, timeout_s: f64) -> Result<Self, ConfigError>
    where
        E: From<TimedOut>,
    {
        let timeout = timeout::check(timeout_s, &self.settings.policy)?;
        Ok(self.timeout(timeout))
    }

    /// Retries the errors for which a closure gives `true` or a retry [`Verdict`].
    ///
    /// Here a `bool` cannot ask the error's type anything. So it leaves doubt, drops a server's hint,
    /// and repeats a step that the type calls [`not_idempotent`](Verdict::not_idempotent). If the
    /// error is [`Transient`](crate::Transient), write `.condition(transient().and(..))` or
    /// `.condition(transient().or(..))`, which keep all three.
    pub fn when<F: Fn(&E) -> A, A: Into<Verdict>>(self, when: F) -> Retrier<E, T, When<P, F>> {
        self.map(|_, hooks, env| (when, hooks, env))
    }

    /// [`when`](Self::when) for a value from [`condition`](crate::condition), or a closure of
    /// the error and its [`Context`](crate::Context).
    ///
    /// They are two methods because Rust infers a closure's parameter types only from a direct `Fn` bound.
    pub fn condition<F>(
        self,
        when: impl Condition<E, F>,
    ) -> Retrier<E, T, When<P, impl Condition<E>>> {
        self.map(|_, hooks, env| (erase_form(when), hooks, env))
    }

    /// Takes the waits from a [`backoff`](crate::backoff) strategy instead of the policy.
    pub fn backoff(self, backoff: impl Backoff<E>) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.with(WithBackoff(backoff))
    }

    /// [`backoff`](Self::backoff) for a closure.
    pub fn backoff_fn<D: Into<Option<Duration>>>(
        self,
        backoff: impl Fn(&Failure<'_, E>) -> D,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.backoff(backoff)
    }

    /// Pays for retries from a `&Budget` or an `Arc<Budget>`.
    pub fn budget(
        self,
        budget: impl Deref<Target = Budget>,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.with(WithLimit(budget))
    }

    /// Asks a `&Breaker` or an `Arc<Breaker>` before each attempt.
    ///
    /// The last error is then kept during each wait, so that a refused retry can give it.
    pub fn breaker(
        mut self,
        breaker: impl Deref<Target = Breaker>,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>>
    where
        E: From<Rejected> + Send + 'static,
    {
        self.settings.refusal = Some(Refusal::NEW);
        self.with(WithLimit(breaker))
    }

    /// Waits for a `&Pacer` or an `Arc<Pacer>` before each attempt. The last error is kept as for a breaker.
    #[cfg(feature = "std")]
    pub fn pacer(
        mut self,
        pacer: impl Deref<Target = crate::Pacer>,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>>
    where
        E: From<Rejected> + Send + 'static,
    {
        self.settings.refusal = Some(Refusal::NEW);
        self.with(WithLimit(pacer))
    }

    /// Lets a `&Hedge` or an `Arc<Hedge>` call the closure a second time when the first is slow.
    ///
    /// It takes [`read_only`](Self::read_only) or [`idempotent(true)`](Self::idempotent). A call panics if it is
    /// sync, or if the retrier says nothing of a repeat. The tower layer and the middleware then hedge the
    /// requests that are idempotent.
    #[cfg(os)]
    pub fn hedge(
        self,
        hedge: impl Deref<Target = crate::Hedge>,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.with(WithLimit(hedge))
    }

    /// Calls `hook` before each sleep, after any hook added earlier.
    pub fn on_retry(
        self,
        hook: impl Fn(RetryEvent<'_, T, E>),
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.with(OnRetry(hook))
    }

    fn with(self, hook: impl Hooks<E, T>) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.map(|when, hooks, env| (when, (hooks, hook), env))
    }
}

impl<E, T: ?Sized, P: Parts> Retrier<E, T, P> {
    fn map<U: ?Sized, X, I, Y>(
        self,
        change: impl FnOnce(P::When, P::Hooks, P::Env) -> (X, I, Y),
    ) -> Retrier<E, U, (X, I, Y)> {
        let (when, hooks, env) = change(self.when, self.hooks, self.env);
        Retrier { settings: self.settings, when, hooks, env, value: PhantomData }
    }
}

impl<E, P: Parts<Hooks: Hooks<E, dyn AnyValue>>> Retrier<E, dyn AnyValue, P> {
    /// Retries the `Ok` values, of type `T`, for which a closure gives `true` or a retry
    /// [`Verdict`]. Hooks added after this see the value.
    ///
    /// ```
    /// # use retry_core::{Policy, Retrier};
    /// let poll = Retrier::<std::io::Error>::new(Policy::DEFAULT)
    ///     .when_ok::<String>(|state| state.starts_with("pending"))
    ///     .sleep(|_| ());
    /// let mut states = vec!["done", "pending"];
    /// assert_eq!(poll.retry(|| Ok(states.pop().unwrap().to_owned())).unwrap(), "done");
    /// ```
    pub fn when_ok<T>(self, when_ok: impl Judge<T>) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.ok_condition(when_ok)
    }

    /// [`when_ok`](Self::when_ok) for a value from [`condition`](crate::condition).
    pub fn ok_condition<T, F>(
        self,
        when_ok: impl Condition<T, F>,
    ) -> Retrier<E, T, With<P, impl Hooks<E, T>>> {
        self.map(|when, hooks, env| (when, (Untyped(hooks), WhenOk(erase_form(when_ok))), env))
    }
}

impl<E, T: ?Sized, P: Parts<When: Clone, Hooks: Clone, Env: Clone>> Clone for Retrier<E, T, P> {
    fn clone(&self) -> Self {
        let (when, hooks, env) = (self.when.clone(), self.hooks.clone(), self.env.clone());
        Self { settings: Settings { ..self.settings }, when, hooks, env, value: PhantomData }
    }
}

impl<E, T: ?Sized, P: Parts> core::fmt::Debug for Retrier<E, T, P> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let Settings { name, policy, .. } = &self.settings;
        f.debug_struct("Retrier")
            .field("name", name)
            .field("policy", policy)
            .finish_non_exhaustive()
    }
}
