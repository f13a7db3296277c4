//! The sync loop and the async loop.

use super::Retrier;
use super::env::{AsyncSleep, Clock, Env, Rng};
use super::hooks::{Hooks, Sees};
use crate::backoff::Failure;
use crate::call::Call;
use crate::call::interrupt::{cancelled_during, has_ended, race, unless_dropped};
use crate::call::skipping::time_to_sleep;
use crate::call::step::Setup;
use crate::condition::Condition;
use crate::{RetryError, Verdict};
use core::borrow::Borrow;
use core::future::Pending;
use core::pin::Pin;
use core::time::Duration;

impl<E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>, S, C: Clock, R: Rng>
    Retrier<E, T, W, H, Env<S, C, R>>
{
    /// The loops take the retrier as a closure, so that `retry` builds one only after a failure
    /// and `retry_async` keeps none in its future.
    #[inline]
    pub(super) fn run<U, B: Borrow<Self>>(
        this: impl Fn() -> B,
        is_cancelled: Option<impl Fn() -> bool + Copy>,
        sleep: impl Fn(Duration),
        mut operation: impl FnMut() -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
    {
        let mut call = this().borrow().start(false);
        loop {
            let outcome = operation();
            let seen = outcome.as_ref().map(T::see);
            let Some(delay) = this().borrow().judge(&call, seen).and_then(|verdict| {
                let cancelled = is_cancelled.is_some_and(|is_cancelled| is_cancelled());
                this()
                    .borrow()
                    .failed(&mut call, seen, &verdict, false, |setup| setup.cancelled = cancelled)
            }) else {
                return call.report(outcome);
            };
            let held = is_cancelled.zip(Some(outcome));
            sleep(delay);
            if let Some((_, outcome)) = held.filter(|(is_cancelled, _)| is_cancelled()) {
                this().borrow().cancelled(&mut call);
                return call.report(outcome);
            }
        }
    }

    #[inline]
    #[allow(clippy::manual_async_fn, reason = "an `async fn` would hold its arguments twice")]
    pub(super) fn run_async<
        U,
        B: Borrow<Self>,
        F: Future<Output = Result<U, E>>,
        X: Cancel,
        L: Future,
    >(
        this: impl Fn() -> B,
        timer: impl Fn(Duration) -> L,
        mut cancel: X,
        mut operation: impl FnMut() -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        S: AsyncSleep,
    {
        async move {
            let mut call = this().borrow().start(true);
            loop {
                let (delay, held) = {
                    let timeout = this().borrow().settings.timeout;
                    let outcome = match timeout {
                        None => operation().await,
                        Some((timeout, timed_out)) => {
                            let outcome = race(timer(timeout), operation()).await;
                            call.or_cut(outcome, timed_out)
                        }
                    };
                    let seen = outcome.as_ref().map(T::see);
                    let Some(delay) = this().borrow().judge(&call, seen).and_then(|verdict| {
                        let cancelled = has_ended(Pin::new(&mut cancel));
                        this().borrow().failed(&mut call, seen, &verdict, true, |setup| {
                            setup.cancelled = cancelled;
                        })
                    }) else {
                        return call.report(outcome);
                    };
                    (delay, X::hold(outcome))
                };
                let sleep =
                    cancelled_during(Pin::new(&mut cancel), this().borrow().env.sleep.sleep(delay));
                let cancelled = unless_dropped(sleep, || this().borrow().refund()).await;
                if let Some(outcome) = X::give_back(held).filter(|_| cancelled) {
                    this().borrow().cancelled(&mut call);
                    return call.report(outcome);
                }
            }
        }
    }

    #[allow(clippy::unused_self, reason = "used where the platform has no timer")]
    pub(super) fn timer(&self, timeout: Duration) -> impl Future
    where
        S: AsyncSleep,
    {
        crate::__real!(timer, timeout, self.env.sleep.sleep(timeout))
    }

    #[inline]
    pub(crate) fn start(&self, is_async: bool) -> Call {
        Call::start(&self.settings.policy, || self.env.clock.now(is_async))
    }

    /// The verdict on a failure, or `None` for a success.
    #[inline]
    pub(crate) fn judge(&self, call: &Call, outcome: Result<&T, &E>) -> Option<Verdict> {
        let verdict = match outcome {
            Ok(value) => self.hooks.when_ok(value, &call.context()).filter(Verdict::is_failure),
            Err(error) => Some(self.when.check(error, &call.context())),
        };
        if let (None, Some(budget)) = (verdict, self.hooks.budget()) {
            budget.earn();
        }
        verdict
    }

    /// Takes the step and runs the hooks. Gives the time to sleep, or `None` to stop.
    #[inline]
    pub(crate) fn failed(
        &self,
        call: &mut Call,
        outcome: Result<&T, &E>,
        verdict: &Verdict,
        is_async: bool,
        adjust: impl FnOnce(&mut Setup<'_>),
    ) -> Option<Duration> {
        let strategy = self.hooks.backoff();
        let backoff = strategy
            .map(|strategy| move |draw| strategy.delay(&Failure { draw, error: outcome.err() }));

        let mut setup = Setup {
            function: self.settings.name,
            policy: &self.settings.policy,
            backoff: backoff.as_ref().map(|backoff| backoff as _),
            idempotent: self.settings.idempotent,
            timeout: self.settings.timeout.map_or(Duration::ZERO, |(timeout, _)| timeout),
            budget: self.hooks.budget(),
            cancelled: false,
            clock: &|| self.env.clock.now(is_async),
            rng: &|| self.env.rng.random(),
        };
        adjust(&mut setup);

        let delay = call.failed(verdict, &setup)?;
        let hooked = self.hooks.on_retry(call.event(outcome, delay));
        if hooked { call.after_hook(verdict, delay, &setup) } else { Some(delay) }
            .map(time_to_sleep)
    }

    /// For a retry whose sleep was dropped.
    pub(crate) fn refund(&self) {
        if let Some(budget) = self.hooks.budget() {
            budget.refund_retry();
        }
    }

    fn cancelled(&self, call: &mut Call) {
        call.cancelled(self.settings.name, self.hooks.budget());
    }
}

/// Whether the async loop can be cancelled. A type decides, because a future that may hold the
/// outcome over the sleep is `Send` only if the outcome is.
pub(super) trait Cancel: Future + Unpin {
    type Held<O>;

    fn hold<O>(outcome: O) -> Self::Held<O>;

    fn give_back<O>(held: Self::Held<O>) -> Option<O>;
}

impl Cancel for Pending<()> {
    type Held<O> = ();

    fn hold<O>(_: O) {}

    fn give_back<O>((): ()) -> Option<O> {
        None
    }
}

impl<X: Future> Cancel for Pin<&mut X> {
    type Held<O> = O;

    fn hold<O>(outcome: O) -> O {
        outcome
    }

    fn give_back<O>(outcome: O) -> Option<O> {
        Some(outcome)
    }
}
