//! The retrier whose type is just `Retrier<E>`: in a `static`, or with its closures on the heap.

use super::hooks::Hooks;
use super::parts::Env;
use super::{Retrier, Settings};
use crate::classify::transient::comes_from_writes;
use crate::condition::Condition;
use crate::{Context, Policy, Transient, Verdict};
use core::marker::PhantomData;
#[cfg(feature = "std")]
use {
    crate::{RetryEvent, backoff::Backoff, limit::Shared},
    std::sync::Arc,
};

impl<E: Transient> Retrier<E> {
    /// A `Retrier<E>` for a `static`. It retries what `E` calls [`Transient`].
    ///
    /// [`name`](Self::name), [`idempotent`](Self::idempotent) and [`inherit`](Self::inherit) work
    /// in a constant too. For any other option, put a [`shared`](Self::shared) one in a `LazyLock`.
    ///
    /// ```
    /// use retry_core::{Budget, Policy, Retrier};
    /// use std::{io, sync::LazyLock};
    ///
    /// static TRANSFERS: Retrier<io::Error> = Retrier::constant(Policy::DEFAULT).idempotent(false);
    ///
    /// static BUDGET: Budget = Budget::new(10, 0.1);
    /// static QUOTES: LazyLock<Retrier<io::Error>> =
    ///     LazyLock::new(|| Retrier::new(Policy::DEFAULT).budget(&BUDGET).shared());
    ///
    /// let timeout = || Err::<(), _>(io::ErrorKind::TimedOut.into());
    /// assert_eq!(TRANSFERS.retry(timeout).unwrap_err().attempts(), 1);
    /// assert_eq!(QUOTES.retry(timeout).unwrap_err().attempts(), 3);
    /// ```
    pub const fn constant(policy: Policy) -> Self {
        Self {
            settings: Settings::new(policy),
            when: SharedCondition::Static(E::verdict, comes_from_writes::<E>),
            hooks: None,
            env: Env::REAL,
            value: PhantomData,
        }
    }
}

#[cfg(feature = "std")]
impl<E, T: ?Sized, W, H> Retrier<E, T, (W, H, Env)>
where
    W: Condition<E> + Send + Sync + 'static,
    H: Hooks<E, T> + Send + Sync + 'static,
{
    /// Moves the closures to the heap, for a type that is easy to write.
    ///
    /// A shared retrier has the real sleep, clock and rng. Tests skip its waits with `test-util`.
    pub fn shared(self) -> Retrier<E, T> {
        self.map(|when, hooks, env| {
            let hooks: SharedHooks<E, T> = Some(Arc::new(hooks));
            (SharedCondition::Heap(Arc::new(when)), hooks, env)
        })
    }
}

/// The condition of a `Retrier<E>`.
pub enum SharedCondition<E> {
    /// The verdict of the type, and whether its errors come from writes.
    Static(fn(&E) -> Verdict, fn() -> bool),
    /// Any other condition.
    #[cfg(feature = "std")]
    Heap(Arc<dyn Condition<E> + Send + Sync>),
}

impl<E> Condition<E> for SharedCondition<E> {
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    fn check(&self, error: &E, context: &Context) -> Verdict {
        match self {
            Self::Static(verdict, _) => verdict(error),
            #[cfg(feature = "std")]
            Self::Heap(condition) => condition.check(error, context),
        }
    }

    fn judges_writes(&self) -> bool {
        match self {
            Self::Static(_, writes) => writes(),
            #[cfg(feature = "std")]
            Self::Heap(condition) => condition.judges_writes(),
        }
    }
}

impl<E> Clone for SharedCondition<E> {
    fn clone(&self) -> Self {
        match self {
            &Self::Static(verdict, writes) => Self::Static(verdict, writes),
            #[cfg(feature = "std")]
            Self::Heap(condition) => Self::Heap(Arc::clone(condition)),
        }
    }
}

/// The parts of a `Retrier<E>`.
pub type SharedParts<E, T> = (SharedCondition<E>, SharedHooks<E, T>, Env);

#[cfg(feature = "std")]
type SharedHooks<E, T> = Option<Arc<dyn Hooks<E, T> + Send + Sync>>;
/// Without an allocator there is only the constant retrier, which has no hooks.
#[cfg(not(feature = "std"))]
type SharedHooks<E, T> = Option<PhantomData<fn(&E, &T)>>;

#[cfg(not(feature = "std"))]
impl<E, T: ?Sized> Hooks<E, T> for SharedHooks<E, T> {}

#[cfg(feature = "std")]
impl<E, T: ?Sized> Hooks<E, T> for SharedHooks<E, T> {
    fn when_ok(&self, value: &T, context: &Context) -> Option<Verdict> {
        self.as_ref()?.when_ok(value, context)
    }

    fn backoff(&self) -> Option<&dyn Backoff<E>> {
        self.as_ref()?.backoff()
    }

    fn limits(&self) -> Shared<'_> {
        self.as_ref().map_or(Shared::NONE, |hooks| hooks.limits())
    }

    fn on_retry(&self, event: RetryEvent<'_, T, E>) -> bool {
        self.as_ref().is_some_and(|hooks| hooks.on_retry(event))
    }
}
