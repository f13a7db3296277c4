//! The sync loop and the async loop, and the stages that they share with the tower layer.

use super::Retrier;
use super::parts::{AsyncHook, AsyncSleep, Clock, Hooks, Rng, Sees};
use crate::call::Call;
use crate::call::attempt::Running;
use crate::call::config::{Config, Site};
use crate::call::futures::Cancel;
use crate::call::nesting::{AllParts, Bound, FromConfig, InPlace, Scope};
use crate::call::wait::{Purse, Retry};
use crate::condition::Condition;
use crate::platform;
use crate::{Attempt, Budget, Reason, RetryError, Verdict};
use core::borrow::Borrow;
use core::future::Pending;
use core::ops::ControlFlow::{self, Break, Continue};
use core::pin::Pin;
use core::time::Duration;

/// A failed outcome and its verdict, or `None` for an answer that a test has thrown away.
type Failed<U, E> = Option<(Result<U, E>, Verdict)>;

impl<E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>, V: Clock + Rng> Retrier<E, T, W, H, V> {
    /// Both loops take the retrier from a closure, so that `retry` and `retry_async` need not
    /// keep one in memory.
    #[inline(always)]
    pub(super) fn run<U, B: Binding, R: Borrow<Self>>(
        retrier: impl Fn() -> R,
        site: Site,
        is_cancelled: Option<impl Fn() -> bool + Copy>,
        sleep: impl Fn(Duration),
        mut operation: impl FnMut(B) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
    {
        let this = retrier();
        let this = this.borrow();
        assert!(
            this.settings.timeout.is_none(),
            "a timeout cannot interrupt a sync closure: call `retry_async`, or remove the timeout \
             from the `Retrier` and set it on the client or socket"
        );
        let config = &this.config(site, platform::Clock::Sync);
        let mut call = Call::new(config);
        if !call.admit(config) {
            return call.report(Err(this.rejected()));
        }
        // The loop is in a function of its own, so that a first success does not pay to set it up.
        match this.attempt(&mut call, site, config, &mut operation) {
            Break(outcome) => call.report(outcome),
            Continue(failed) => {
                retrier().borrow().keep_trying(call, site, failed, is_cancelled, sleep, operation)
            }
        }
    }

    /// Makes one sync attempt. Unless that ends the call, it gives the outcome and its verdict.
    #[inline(always)]
    fn attempt<U, B: Binding>(
        &self,
        call: &mut Call,
        site: Site,
        config: &Config<'_>,
        operation: &mut impl FnMut(B) -> Result<U, E>,
    ) -> ControlFlow<Result<U, E>, Failed<U, E>>
    where
        T: Sees<U>,
    {
        let mut scope = InPlace::<AllParts<false>>::empty();
        scope.fill(config);
        let (running, attempt) = B::begin(call, &mut scope, config);
        let outcome = running.run(|| operation(attempt));
        match self.judge::<U>(call, outcome.as_ref().map(T::see)) {
            None if call.succeeded(&self.config(site, platform::Clock::Sync)) => Break(outcome),
            verdict => Continue(verdict.map(|verdict| (outcome, verdict))),
        }
    }

    #[cold]
    #[inline(never)]
    fn keep_trying<U, B: Binding>(
        &self,
        mut call: Call,
        site: Site,
        mut failed: Failed<U, E>,
        is_cancelled: Option<impl Fn() -> bool + Copy>,
        sleep: impl Fn(Duration),
        mut operation: impl FnMut(B) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
    {
        let config = &self.config(site, platform::Clock::Sync);
        loop {
            if let Some((outcome, verdict)) = failed {
                let cancelled = is_cancelled.is_some_and(|is_cancelled| is_cancelled());
                let retry = self.failed(
                    &mut call,
                    outcome.as_ref().map(T::see),
                    &verdict,
                    cancelled,
                    config,
                );
                let Some((delay, wait)) = retry.and_then(|retry| call.confirm(retry, config, self))
                else {
                    return call.report(outcome);
                };
                // The outcome may hold a lock, so it outlives the sleep only if it may be returned.
                let held = is_cancelled.zip(Some(outcome));
                sleep(delay);
                if let Some((_, outcome)) = held.filter(|(is_cancelled, _)| is_cancelled()) {
                    call.withdraw(wait, Reason::Cancelled, config);
                    return call.report(outcome);
                }
                wait.done();
            }
            failed = match self.attempt(&mut call, site, config, &mut operation) {
                Break(outcome) => return call.report(outcome),
                Continue(failed) => failed,
            };
        }
    }

    /// `S` has the parts of a scope that this retrier may need.
    #[inline]
    #[allow(clippy::manual_async_fn, reason = "an `async fn` would hold its arguments twice")]
    pub(super) fn run_async<
        S: FromConfig,
        U,
        B: Binding,
        F,
        R: Borrow<Self>,
        L: Future,
        X: Cancellation,
    >(
        this: impl Fn() -> R,
        site: Site,
        purse: impl Purse + Copy,
        timer: impl Fn(Duration) -> L,
        cancel: X,
        mut operation: impl FnMut(B) -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        F: Future<Output = Result<U, E>>,
        T: Sees<U>,
        V: AsyncSleep + AsyncHook<T, E>,
    {
        macro_rules! config {
            () => {
                &this().borrow().config(site, platform::Clock::Async)
            };
        }
        async move {
            let mut cancel = Cancel::listen(cancel);
            let mut call = Call::new(config!());
            if !call.admit(config!()) {
                return call.report(Err(this().borrow().rejected()));
            }
            'attempts: loop {
                // Each scope ends before the next `await`, so that the outcome need not be `Send`.
                let (delay, wait, held) = 'confirmed: {
                    macro_rules! confirm {
                        ($retry:expr, $outcome:expr) => {{
                            let Some((delay, wait)) = call.confirm($retry, config!(), purse) else {
                                return call.report($outcome);
                            };
                            break 'confirmed (delay, wait, X::hold($outcome));
                        }};
                    }
                    let (retry, hook) = {
                        let mut scope = InPlace::<S>::empty();
                        let (timeout, (running, attempt)) = {
                            let this = this();
                            let config = &this.borrow().config(site, platform::Clock::Async);
                            scope.fill(config);
                            (call.timeout(config), B::begin(&mut call, &mut scope, config))
                        };
                        // The closure is called in the scope too, since it may do work of its own.
                        let operation = &mut operation;
                        let body = async move { operation(attempt).await };
                        let outcome = running.run_timed(timeout, &timer, body).await;
                        let outcome = call.or_cut(outcome, || this().borrow().timed_out());
                        let seen = outcome.as_ref().map(T::see);
                        let Some(verdict) = this().borrow().judge::<U>(&call, seen) else {
                            if call.succeeded(config!()) {
                                return call.report(outcome);
                            }
                            continue 'attempts;
                        };
                        let cancelled = cancel.has_ended();
                        let Some(mut retry) =
                            this().borrow().failed(&mut call, seen, &verdict, cancelled, config!())
                        else {
                            return call.report(outcome);
                        };
                        let hook = (this().borrow().env)
                            .start(outcome, |outcome| retry.event(outcome.as_ref().map(T::see)));
                        match hook {
                            Ok(hook) => (retry, call.bounds(config!()).run_async(hook)),
                            Err(outcome) => confirm!(retry, outcome),
                        }
                    };
                    let outcome = hook.await;
                    confirm!(retry, outcome)
                };
                let sleep = cancel.during(this().borrow().env.sleep(delay));
                let cancelled = sleep.await;
                if let Some(outcome) = X::give_back(held).filter(|_| cancelled) {
                    call.withdraw(wait, Reason::Cancelled, config!());
                    return call.report(outcome);
                }
                wait.done();
            }
        }
    }

    #[inline(always)]
    pub(crate) fn config<'a>(&'a self, site: Site, real: platform::Clock<'a>) -> Config<'a> {
        let (budget, breaker) = self.hooks.limits();
        Config {
            site,
            name: self.settings.name,
            policy: &self.settings.policy,
            idempotent: self.settings.idempotent,
            inherit: self.settings.inherit,
            timeout: self.settings.timeout,
            budget,
            breaker,
            clock: self.env.own_clock().map_or(real, platform::Clock::Own),
            rng: self.env.own_rng(),
        }
    }

    /// The verdict on a failure, or `None` for a success.
    #[inline(always)]
    pub(crate) fn judge<U>(&self, call: &Call, outcome: Result<&T, &E>) -> Option<Verdict>
    where
        T: Sees<U>,
    {
        match outcome {
            Ok(_) if !T::JUDGES => None,
            Ok(value) => self.hooks.when_ok(value, &call.context()).filter(Verdict::is_failure),
            Err(error) => Some(self.when.check(error, &call.context())),
        }
    }

    /// Tells the call of a failure. If it offers a retry, runs the hooks.
    #[cold]
    pub(crate) fn failed(
        &self,
        call: &mut Call,
        outcome: Result<&T, &E>,
        verdict: &Verdict,
        cancelled: bool,
        config: &Config<'_>,
    ) -> Option<Retry> {
        let mut retry = match self.hooks.backoff() {
            None => call.failed(verdict, cancelled, config),
            Some(backoff) => {
                call.failed_with(verdict, cancelled, config, outcome.err(), |it| backoff.delay(it))
            }
        }?;
        call.bounds(config).run(|| self.hooks.on_retry(&mut || retry.event(outcome)));
        Some(retry)
    }

    pub(crate) fn timed_out(&self) -> E {
        self.settings.timed_out.expect("it is set along with the timeout")()
    }

    pub(crate) fn rejected(&self) -> E {
        self.settings.rejected.expect("it is set along with the breaker")()
    }
}

impl<E, T: ?Sized, W, H: Hooks<E, T>, V> Purse for &Retrier<E, T, W, H, V> {
    fn budget(&self) -> Option<&Budget> {
        self.hooks.limits().0
    }
}

/// What a closure is given: nothing, or its [`Attempt`].
pub(super) trait Binding: Sized {
    type Scope: Scope;

    fn begin<'a, S: Scope>(
        call: &'a mut Call,
        scope: S,
        config: &Config<'_>,
    ) -> (Running<'a, (S, Self::Scope)>, Self);
}

impl Binding for () {
    type Scope = ();

    #[inline(always)]
    fn begin<'a, S: Scope>(
        call: &'a mut Call,
        scope: S,
        config: &Config<'_>,
    ) -> (Running<'a, (S, Self::Scope)>, Self) {
        (call.begin((scope, ()), config), ())
    }
}

impl Binding for Attempt {
    type Scope = Bound;

    #[inline(always)]
    fn begin<'a, S: Scope>(
        call: &'a mut Call,
        scope: S,
        config: &Config<'_>,
    ) -> (Running<'a, (S, Self::Scope)>, Self) {
        call.begin_bound(scope, config)
    }
}

/// Whether the async loop can be cancelled. A type decides, because a future that may hold the
/// outcome over the sleep is `Send` only if the outcome is.
pub(super) trait Cancellation: Future + Unpin {
    type Held<O>;

    fn hold<O>(outcome: O) -> Self::Held<O>;

    fn give_back<O>(held: Self::Held<O>) -> Option<O>;
}

impl Cancellation for Pending<()> {
    type Held<O> = ();

    fn hold<O>(_: O) {}

    fn give_back<O>((): ()) -> Option<O> {
        None
    }
}

impl<X: Future> Cancellation for Pin<&mut X> {
    type Held<O> = O;

    fn hold<O>(outcome: O) -> O {
        outcome
    }

    fn give_back<O>(outcome: O) -> Option<O> {
        Some(outcome)
    }
}
