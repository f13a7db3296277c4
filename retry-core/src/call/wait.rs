//! A retry, from the moment that it is offered to the end of its wait.

use crate::{Budget, RetryEvent, Verdict};
use core::time::Duration;

/// A retry that is offered, and not yet paid for.
#[derive(Clone, Copy)]
pub struct Retry {
    pub(super) attempt: u32,
    pub(super) verdict: Verdict,
    pub(super) backoff: Duration,
    /// How far to spread a hint, from 0 to 1.
    pub(super) random: f64,
    pub(super) delay: Duration,
    /// Whether a hook has run, so that time may have passed since `delay` was fitted.
    pub(super) hooked: bool,
}

impl Retry {
    /// What `on_retry` is told.
    pub fn event<'a, T: ?Sized, E>(
        &mut self,
        outcome: Result<&'a T, &'a E>,
    ) -> RetryEvent<'a, T, E> {
        self.hooked = true;
        RetryEvent { attempt: self.attempt, outcome, delay: self.delay }
    }
}

/// Whatever leads to the call's budget, if it has one.
pub trait Purse {
    /// That budget.
    fn budget(&self) -> Option<&Budget>;
}

impl Purse for () {
    fn budget(&self) -> Option<&Budget> {
        None
    }
}

impl Purse for &Budget {
    fn budget(&self) -> Option<&Budget> {
        Some(self)
    }
}

/// A retry that is paid for. If it is dropped before it is done, the budget gets it back.
pub struct Wait<P: Purse>(Option<P>);

impl<P: Purse> Wait<P> {
    pub(super) fn new(purse: P) -> Self {
        Self(Some(purse))
    }

    /// Says that the next attempt starts now.
    pub fn done(mut self) {
        self.0 = None;
    }
}

impl<P: Purse> Drop for Wait<P> {
    fn drop(&mut self) {
        if let Some(budget) = self.0.as_ref().and_then(P::budget) {
            budget.refund_retry();
        }
    }
}
