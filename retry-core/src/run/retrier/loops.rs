//! The sync loop and the async loop. Both have the shape that [`Call`] lays out.

use super::Retrier;
use super::held::Held;
use super::parts::{AsyncHook, AsyncSleep, Decides, Hooks, Sees, Sleep};
use crate::call::Call;
use crate::call::config::{Config, Idempotent, Site};
use crate::call::race::{Cancel, timed};
use crate::platform::{self, cancel::CancelToken};
use crate::{Attempt, RetryError};
use core::borrow::Borrow;
use core::future::Pending;
use core::time::Duration;

pub(super) const NO_CANCEL: Option<Pending<()>> = None;

/// What a closure is given: nothing, or its [`Attempt`].
pub(super) trait Argument: Clone {
    fn new(call: &mut Call, config: &Config<'_>) -> Self;
}

impl Argument for () {
    fn new(_: &mut Call, _: &Config<'_>) {}
}

impl Argument for Attempt {
    fn new(call: &mut Call, config: &Config<'_>) -> Self {
        call.bind(config)
    }
}

impl<E, T: ?Sized, P: Decides<E, T>> Retrier<E, T, P> {
    pub(super) fn run<U, A: Argument>(
        &self,
        site: Site,
        cancel: Option<&CancelToken>,
        mut operation: impl FnMut(A) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P::Env: Sleep,
    {
        assert!(
            self.settings.timeout.is_none(),
            "a timeout cannot interrupt a sync closure: call `retry_async`, or remove the timeout \
             from the `Retrier` and set it on the client or socket"
        );
        let config = &Config { cancel, ..self.config(&site, platform::Clock::Sync) };
        assert!(!config.shared.has_hedge(), "a hedge needs an async closure: call `retry_async`");
        let (mut call, mut held) = (self.start(config), None);
        loop {
            while call.must_wait(config) {
                call.block(config.shared.budget, cancel, |delay, cancel| {
                    self.env.sleep(delay, cancel);
                });
            }
            if call.is_refused() {
                return call.report(held.unwrap_or_else(|| Err(self.rejected())));
            }
            drop(held);

            let argument = A::new(&mut call, config);
            let outcome = call.run(|| operation(argument));
            let seen = outcome.as_ref().map(T::see);
            let failure = self.judge(&call, seen);
            let retry = self.decide(&mut call, failure, seen, config);
            if call.ends_with(retry, config) {
                return call.report(outcome);
            }
            held = call.keep(outcome, config);
        }
    }

    /// [`run_async`](Self::run_async) in a future that holds as little of the outcome as it can.
    pub(super) fn run_plain<U, F: Future<Output = Result<U, E>>>(
        this: impl Borrow<Self>,
        site: Site,
        operation: impl FnMut(()) -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        P::Env: AsyncSleep + AsyncHook<T, E>,
    {
        #[cfg(feature = "std")]
        return Self::run_async::<super::held::Stash<T, E>, _, _, _>(
            this, site, NO_CANCEL, operation,
        );
        #[cfg(not(feature = "std"))]
        Self::run_async::<Result<U, E>, _, _, _>(this, site, NO_CANCEL, operation)
    }

    /// `K` is the form in which the last outcome is held during a wait.
    pub(super) async fn run_async<K: Held<U, E>, U, A: Argument, F>(
        this: impl Borrow<Self>,
        site: Site,
        cancel: Option<impl Future + Unpin>,
        mut operation: impl FnMut(A) -> F,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        P::Env: AsyncSleep + AsyncHook<T, E>,
        F: Future<Output = Result<U, E>>,
    {
        let (this, mut cancel) = (this.borrow(), Cancel::listen(cancel));
        // A config is not `Send`, so it is made anew for each question.
        macro_rules! config {
            () => {
                &Config {
                    is_cancelled: cancel.has_ended(),
                    ..this.config(&site, platform::Clock::Async)
                }
            };
        }
        assert!(
            !this.hooks.limits().has_hedge() || this.settings.idempotent != Idempotent::Unstated,
            "a hedge runs the closure twice: add `.read_only()` or `.idempotent(true)` if that is safe"
        );
        let (mut call, mut held) = (this.start(config!()), None::<K>);
        loop {
            while call.must_wait(config!()) {
                let budget = this.hooks.limits().budget;
                cancel.during(call.pause(budget, |delay| this.env.sleep(delay))).await;
            }
            if call.is_refused() {
                return call.report(held.and_then(K::take).unwrap_or_else(|| Err(this.rejected())));
            }
            drop(held);

            let (argument, timeout) = (A::new(&mut call, config!()), call.timeout(config!()));
            #[cfg(os)]
            let hedging = call.hedging(this, config!());
            // The closure is called in the attempt too, since it may do work of its own.
            let body = async {
                #[cfg(os)]
                if hedging.is_some() {
                    return crate::call::hedging::hedged(hedging, || operation(argument.clone()))
                        .await;
                }
                operation(argument).await
            };
            // The outcome need not be `Send`, so no variable that holds it lives to the next `await`.
            let (mut retry, hook) = {
                let body = timed(timeout, |timeout| this.timer(timeout), body);
                let outcome = call.run_until(&mut cancel, body).await;
                let outcome = call.or_cut(outcome, this.timed_out());
                let seen = outcome.as_ref().map(T::see);
                let failure = this.judge(&call, seen);
                let retry = this.decide(&mut call, failure, seen, config!());
                match this.start_async_hook(retry, outcome, |it| it.as_ref().map(T::see)) {
                    Ok(started) => started,
                    Err((retry, outcome)) => {
                        if call.ends_with(retry, config!()) {
                            return call.report(outcome);
                        }
                        held = K::hold(outcome, this.settings.refusal)
                            .and_then(|it| call.keep(it, config!()));
                        continue;
                    }
                }
            };
            let outcome = retry.run_hook_async(hook).await;
            if call.ends_with(Some(retry), config!()) {
                return call.report(outcome);
            }
            held = K::hold(outcome, this.settings.refusal).and_then(|it| call.keep(it, config!()));
        }
    }

    /// The timer of a timeout.
    #[allow(clippy::unused_self, reason = "a target with no timer uses the retrier's sleep")]
    pub(super) fn timer(&self, timeout: Duration) -> impl Future
    where
        P::Env: AsyncSleep,
    {
        let timer = crate::__real!(timer or |timeout| self.env.sleep(timeout));
        timer(timeout)
    }
}
