//! The sync loop.

use super::Retrier;
use super::forms::Binding;
use super::parts::{Clock, Hooks, Rng, Sees};
use super::stages::Failed;
use crate::call::Call;
use crate::call::config::Site;
use crate::call::nesting::{AllParts, Slot};
use crate::call::running::Paused;
use crate::condition::Condition;
use crate::{Reason, RetryError, platform};
use core::borrow::Borrow;
use core::ops::ControlFlow::{self, Break, Continue};
use core::time::Duration;

impl<E, T: ?Sized, W: Condition<E>, H: Hooks<E, T>, V: Clock + Rng> Retrier<E, T, W, H, V> {
    /// It takes the retrier from a closure, so that `retry` need not keep one in memory.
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
        let mut call = Call::idle();
        if let Some(config) = &this.extras(site, platform::Clock::Sync) {
            assert!(
                config.timeout.is_none(),
                "a timeout cannot interrupt a sync closure: call `retry_async`, or remove the \
                 timeout from the `Retrier` and set it on the client or socket"
            );
            if !call.start(config) {
                return call.report(Err(this.rejected()));
            }
        }
        // The loop is in a function of its own, so that a first success does not pay to set it up.
        match this.attempt(&mut call, site, &mut operation) {
            Break(value) => Ok(value),
            Continue(failed) => {
                retrier().borrow().keep_trying(call, site, failed, is_cancelled, sleep, operation)
            }
        }
    }

    #[inline(always)]
    fn attempt<U, B: Binding>(
        &self,
        call: &mut Call,
        site: Site,
        operation: &mut impl FnMut(B) -> Result<U, E>,
    ) -> ControlFlow<U, Failed<U, E>>
    where
        T: Sees<U>,
    {
        let config = || self.config(site, platform::Clock::Sync);
        let (slot, (bound, attempt)) = (Slot::<AllParts<false>>::empty(), B::bind(call, config));
        let scope = ((&slot, self.extras(site, platform::Clock::Sync)), bound);
        let running = call.enter(scope, Paused::new(self.settings.idempotent));
        self.conclude(running, Some(operation(attempt)), config)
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
            let Failed { outcome, judged } = failed;
            // An answer that a test has thrown away is dropped here, before the next attempt.
            if let Some((outcome, judged)) = Some(outcome).zip(judged) {
                let cancelled = is_cancelled.is_some_and(|is_cancelled| is_cancelled());
                let seen = outcome.as_ref().map(T::see);
                let retry = self.failed(&mut call, judged, seen, cancelled, config);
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
            failed = match self.attempt(&mut call, site, &mut operation) {
                Break(value) => return Ok(value),
                Continue(failed) => failed,
            };
        }
    }
}
