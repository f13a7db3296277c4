//! The sync loop and the async loop. Both follow the sequence that [`Call`] lays out.

use super::Retrier;
use super::held::Held;
use super::parts::{AsyncHook, AsyncSleep, Clock, Hooks, Rng, Sees, Sleep};
use crate::call::Call;
use crate::call::config::{Config, Site};
#[cfg(os)]
use crate::call::hedging::{Hedging, hedged_fn};
use crate::call::race::{Cancel, timed};
use crate::call::running::Running;
use crate::call::wait::Admission;
use crate::condition::Condition;
use crate::platform::{self, cancel::CancelToken};
use crate::{Attempt, RetryError};
use core::borrow::Borrow;
use core::time::Duration;

/// What a closure is given: nothing, or its [`Attempt`].
pub(super) trait Argument: Clone {
    fn new(call: &Call, attempt: &mut Running, config: &Config<'_>) -> Self;
}

impl Argument for () {
    fn new(_: &Call, _: &mut Running, _: &Config<'_>) {}
}

impl Argument for Attempt {
    fn new(call: &Call, attempt: &mut Running, config: &Config<'_>) -> Self {
        call.bind(attempt, config)
    }
}

impl<E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>, V: Clock + Rng> Retrier<E, T, W, H, V> {
    #[inline]
    pub(super) fn run<U, A: Argument>(
        &self,
        site: Site,
        cancel: Option<&CancelToken>,
        mut operation: impl FnMut(A) -> Result<U, E>,
    ) -> Result<U, RetryError<E>>
    where
        T: Sees<U>,
        V: Sleep,
    {
        assert!(
            self.settings.timeout.is_none(),
            "a timeout cannot interrupt a sync closure: call `retry_async`, or remove the timeout \
             from the `Retrier` and set it on the client or socket"
        );
        let config = &Config { cancel, ..self.config(&site, platform::Clock::Sync) };
        #[cfg(os)]
        assert!(
            config.shared.hedge.is_none(),
            "a hedge needs an async closure: call `retry_async`"
        );
        let is_cancelled = || cancel.is_some_and(CancelToken::is_cancelled);
        let (mut call, mut held) = (Call::NEW, None);
        self.start(&mut call, config);
        loop {
            let wait = call.wait(self);
            loop {
                match call.admit(is_cancelled(), config) {
                    Admission::Go => break,
                    Admission::Wait(delay) => self.env.sleep(delay, cancel),
                    #[cfg(feature = "std")]
                    Admission::Queue(longest) => call.block_for_turn(longest, cancel),
                    Admission::Refuse => {
                        return call.report(held.unwrap_or_else(|| Err(self.rejected())));
                    }
                }
            }
            wait.done();
            held = None;

            let mut attempt = Running::default();
            call.begin(&mut attempt, config);
            let argument = A::new(&call, &mut attempt, config);
            let outcome = attempt.run(|| operation(argument));
            let seen = outcome.as_ref().map(T::see);
            let Some(verdict) = self.judge(&call, &attempt, seen) else {
                if call.succeeded(&attempt, config) {
                    return call.report(outcome);
                }
                continue;
            };
            let retry = self.failed(&mut call, (&attempt, &verdict), seen, is_cancelled(), config);
            if !retry.is_some_and(|retry| call.confirm(retry, config)) {
                return call.report(outcome);
            }
            // The outcome may hold a lock, so it outlives the sleep only if it may be returned.
            held = (cancel.is_some() || self.settings.refusal.is_some()).then_some(outcome);
        }
    }

    /// `K` is the room for the last outcome during a wait, and `timer` makes the timer of a timeout.
    #[inline]
    #[allow(clippy::manual_async_fn, reason = "an `async fn` would hold its arguments twice")]
    pub(super) fn run_async<K: Held<U, E>, U, A: Argument, F, L: Future>(
        this: impl Borrow<Self>,
        site: Site,
        cancel: impl Future + Unpin,
        timer: impl Fn(Duration) -> L,
        mut operation: impl FnMut(A) -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        V: AsyncSleep + AsyncHook<T, E>,
        F: Future<Output = Result<U, E>>,
    {
        async move {
            let this = this.borrow();
            // A config is not `Send`, so it is made anew for each question.
            macro_rules! config {
                () => {
                    &this.config(&site, platform::Clock::Async)
                };
            }
            let mut cancel = Cancel::listen(cancel);
            let (mut call, mut held) = (Call::NEW, K::default());
            this.start(&mut call, config!());
            loop {
                let wait = call.wait(this);
                loop {
                    let admission = call.admit(cancel.has_ended(), config!());
                    match admission {
                        Admission::Go => break,
                        Admission::Wait(delay) => drop(cancel.during(this.env.sleep(delay)).await),
                        #[cfg(feature = "std")]
                        Admission::Queue(longest) => {
                            cancel.during(timed(Some(longest), &timer, call.turn())).await;
                        }
                        Admission::Refuse => {
                            return call
                                .report(held.take().unwrap_or_else(|| Err(this.rejected())));
                        }
                    }
                }
                wait.done();
                held = K::default();

                // The outcome need not be `Send`, so no variable that holds it lives to the next `await`.
                let (mut retry, hook) = {
                    let mut attempt = Running::default();
                    call.begin(&mut attempt, config!());
                    let argument = A::new(&call, &mut attempt, config!());
                    let timeout = call.timeout(config!());
                    // The closure is called in the attempt too, since it may do work of its own.
                    #[cfg(not(os))]
                    let body = async { operation(argument).await };
                    #[cfg(os)]
                    let body = {
                        let hedging = Hedging::begin(config!(), || this);
                        assert!(
                            hedging.is_none() || this.settings.idempotent.answers_for_all(),
                            "a hedge runs the closure twice: add `.read_only()` or `.idempotent(true)` if that is safe"
                        );
                        hedged_fn(hedging, || operation(argument.clone()))
                    };
                    let outcome =
                        attempt.run_async(&mut cancel, timed(timeout, &timer, body)).await;
                    let outcome = attempt.or_cut(outcome, || this.timed_out());

                    let seen = outcome.as_ref().map(T::see);
                    let Some(verdict) = this.judge(&call, &attempt, seen) else {
                        if call.succeeded(&attempt, config!()) {
                            return call.report(outcome);
                        }
                        continue;
                    };
                    let (failure, cancelled) = ((&attempt, &verdict), cancel.has_ended());
                    let Some(retry) = this.failed(&mut call, failure, seen, cancelled, config!())
                    else {
                        return call.report(outcome);
                    };
                    match this.env.start(outcome, |it| retry.event(it.as_ref().map(T::see))) {
                        Ok(hook) => (retry, hook),
                        Err(outcome) if call.confirm(retry, config!()) => {
                            held = K::hold(outcome, this.settings.refusal);
                            continue;
                        }
                        Err(outcome) => return call.report(outcome),
                    }
                };
                let outcome = retry.run_hook_async(hook).await;
                if !call.confirm(retry, config!()) {
                    return call.report(outcome);
                }
                held = K::hold(outcome, this.settings.refusal);
            }
        }
    }

    /// [`run_async`](Self::run_async) for a retrier that may have a timeout.
    #[inline]
    pub(super) fn run_timed<K: Held<U, E>, U, A: Argument, F: Future<Output = Result<U, E>>>(
        &self,
        site: Site,
        cancel: impl Future + Unpin,
        operation: impl FnMut(A) -> F,
    ) -> impl Future<Output = Result<U, RetryError<E>>>
    where
        T: Sees<U>,
        V: AsyncSleep + AsyncHook<T, E>,
    {
        Self::run_async::<K, _, _, _, _>(
            self,
            site,
            cancel,
            |timeout| self.timer(timeout),
            operation,
        )
    }

    /// The timer of a timeout.
    #[inline]
    #[allow(clippy::unused_self, reason = "a target with no timer uses the retrier's sleep")]
    pub(super) fn timer(&self, timeout: Duration) -> impl Future
    where
        V: AsyncSleep,
    {
        let timer = crate::__real!(timer or |timeout| self.env.sleep(timeout));
        timer(timeout)
    }
}
