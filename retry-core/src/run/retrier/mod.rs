//! Retrying without the attribute.

mod entry;
pub(crate) mod env;
mod hooks;
mod run;

pub use entry::{Cancellable, retry, retry_async};
pub use hooks::AnyValue;
#[cfg(feature = "tower")]
pub(crate) use hooks::Sees;

use crate::backoff::{Backoff, Failure};
use crate::condition::{Condition, plain};
use crate::{Budget, ConfigError, Policy, RetryEvent, TimedOut, Verdict, classify::timeout};
use core::marker::PhantomData;
use core::ops::Deref;
use core::time::Duration;
use env::Env;
use hooks::{ByType, Hooks, Judge, OnRetry, Shared, Untyped, WhenOk, WithBackoff, WithBudget};

/// A policy, a condition, a backoff and hooks in one reusable value, for errors `E`.
///
/// The methods are named after the options of `#[retrying]`, which describes them. Setting them
/// allocates nothing, and closures may borrow. [`shared`](Self::shared) gives the type
/// `Retrier<E>`, which is cheap to clone and can be stored and shared across threads; with
/// `when_ok` on values `T`, it is `Retrier<E, T>`. You never write the other parameters.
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
pub struct Retrier<
    E,
    T: ?Sized = dyn AnyValue,
    W = Shared<dyn Condition<E> + Send + Sync>,
    H = Shared<dyn Hooks<E, T> + Send + Sync>,
    V = Env,
> {
    settings: Settings<E>,
    when: W,
    hooks: H,
    env: V,
    value: PhantomData<fn(&T)>,
}

/// The options whose type is always the same.
struct Settings<E> {
    policy: Policy,
    name: &'static str,
    idempotent: bool,
    timeout: Option<Timeout<E>>,
}

type Timeout<E> = (Duration, fn() -> E);

impl<E> Retrier<E> {
    /// Retries what `E` calls [`Transient`](crate::Transient), unless `when` says otherwise.
    pub const fn new(policy: Policy) -> Retrier<E, dyn AnyValue, ByType, ()> {
        let settings = Settings { policy, name: "closure", idempotent: true, timeout: None };
        Retrier { settings, when: ByType, hooks: (), env: Env::REAL, value: PhantomData }
    }
}

impl<E, T: ?Sized, W, H: Hooks<E, T>, V> Retrier<E, T, W, H, V> {
    /// Names the operation in events and metrics, as the attribute names its function.
    pub fn name(mut self, name: &'static str) -> Self {
        self.settings.name = name;
        self
    }

    /// With `false`, only failures with [`no_effect`](Verdict::no_effect) are retried.
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.settings.idempotent = idempotent;
        self
    }

    /// Cuts an attempt of [`retry_async`](Self::retry_async) after this many seconds.
    ///
    /// A sync attempt cannot be cut. There, give the client this timeout too: a retry then starts
    /// only if all of it fits the deadline.
    ///
    /// # Errors
    /// Unless it is above 0, finite and at most the deadline.
    pub fn timeout_s(mut self, timeout_s: f64) -> Result<Self, ConfigError>
    where
        E: From<TimedOut>,
    {
        let timeout = timeout::check(timeout_s, &self.settings.policy)?;
        self.settings.timeout = Some((timeout, || TimedOut.into()));
        Ok(self)
    }

    /// Retries the errors for which a closure gives `true` or a retry [`Verdict`].
    pub fn when<F: Fn(&E) -> A, A: Into<Verdict>>(self, when: F) -> Retrier<E, T, F, H, V> {
        self.map(|_, hooks, env| (when, hooks, env))
    }

    /// [`when`](Self::when) for a value from [`condition`](crate::condition), or a closure of
    /// the error and its [`Context`](crate::Context).
    pub fn condition<F>(
        self,
        when: impl Condition<E, F>,
    ) -> Retrier<E, T, impl Condition<E>, H, V> {
        self.map(|_, hooks, env| (plain(when), hooks, env))
    }

    /// Takes the waits from a [`backoff`](crate::backoff) strategy instead of the policy.
    pub fn backoff(self, backoff: impl Backoff<E>) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.with(WithBackoff(backoff))
    }

    /// [`backoff`](Self::backoff) for a closure.
    pub fn backoff_fn<D: Into<Option<Duration>>>(
        self,
        backoff: impl Fn(&Failure<'_, E>) -> D,
    ) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.backoff(backoff)
    }

    /// Pays for retries from a `&Budget` or an `Arc<Budget>`.
    pub fn budget(
        self,
        budget: impl Deref<Target = Budget>,
    ) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.with(WithBudget(budget))
    }

    /// Calls `hook` before each sleep, after any hook added earlier.
    pub fn on_retry(
        self,
        hook: impl Fn(RetryEvent<'_, T, E>),
    ) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.with(OnRetry(hook))
    }

    fn with<N>(self, hook: N) -> Retrier<E, T, W, (H, N), V> {
        self.map(|when, hooks, env| (when, (hooks, hook), env))
    }

    fn map<U: ?Sized, X, I, Y>(
        self,
        change: impl FnOnce(W, H, V) -> (X, I, Y),
    ) -> Retrier<E, U, X, I, Y> {
        let (when, hooks, env) = change(self.when, self.hooks, self.env);
        Retrier { settings: self.settings, when, hooks, env, value: PhantomData }
    }
}

impl<E, W, H: Hooks<E, dyn AnyValue>, V> Retrier<E, dyn AnyValue, W, H, V> {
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
    pub fn when_ok<T>(self, when_ok: impl Judge<T>) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.ok_condition(when_ok)
    }

    /// [`when_ok`](Self::when_ok) for a value from [`condition`](crate::condition).
    pub fn ok_condition<T, F>(
        self,
        when_ok: impl Condition<T, F>,
    ) -> Retrier<E, T, W, impl Hooks<E, T>, V> {
        self.map(|when, hooks, env| (when, (Untyped(hooks), WhenOk(plain(when_ok))), env))
    }
}

#[cfg(feature = "std")]
impl<E, T: ?Sized, W, H> Retrier<E, T, W, H>
where
    W: Condition<E> + Send + Sync + 'static,
    H: Hooks<E, T> + Send + Sync + 'static,
{
    /// Moves the closures to the heap, for a type that is easy to write.
    ///
    /// A shared retrier has the real sleep, clock and rng. Tests skip its waits with `test-util`.
    pub fn shared(self) -> Retrier<E, T> {
        self.map(|when, hooks, env| (Shared::condition(when), Shared::hooks(hooks), env))
    }
}

impl<E, T: ?Sized, W: Clone, H: Clone, V: Clone> Clone for Retrier<E, T, W, H, V> {
    fn clone(&self) -> Self {
        let (when, hooks, env) = (self.when.clone(), self.hooks.clone(), self.env.clone());
        Self { settings: Settings { ..self.settings }, when, hooks, env, value: PhantomData }
    }
}

impl<E, T: ?Sized, W, H, V> core::fmt::Debug for Retrier<E, T, W, H, V> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let Settings { name, policy, .. } = &self.settings;
        f.debug_struct("Retrier")
            .field("name", name)
            .field("policy", policy)
            .finish_non_exhaustive()
    }
}
