//! The future of a body that a [`Hedge`] may start a second time.

use super::config::{Config, Name};
use super::nesting::{Step, current_attempt_may_repeat, current_attempt_was_paced, trail};
use super::telemetry;
use crate::limit::{Limits, Shared};
use crate::platform::{Moment, Timer, now_async, timer};
use crate::{Breaker, Hedge, Pacer};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use std::boxed::Box;

/// Whatever can start the body `F` when it is asked to.
pub trait Again<F> {
    /// Gives a new body, or `None` if there can be none.
    fn poll_again(&mut self, cx: &mut Context<'_>) -> Poll<Option<F>>;
}

impl<F, M: FnMut() -> F> Again<F> for M {
    fn poll_again(&mut self, _: &mut Context<'_>) -> Poll<Option<F>> {
        Poll::Ready(Some(self()))
    }
}

/// The hedging of one attempt.
pub struct Hedging<L> {
    limits: L,
    name: Name,
    began: Moment,
    /// It ends when the first body is slow.
    timer: Option<Pin<Box<Timer>>>,
    /// Whether a second body is paid for, and has yet to start.
    is_due: bool,
}

impl<L: Limits> Hedging<L> {
    /// Begins it, if the call has a hedge. `limits` leads to the same limits as the config does.
    #[inline]
    pub fn begin(config: &Config<'_>, limits: impl FnOnce() -> L) -> Option<Box<Self>> {
        Some(Box::new(Self::new(config.shared.hedge?, config.name(), limits())))
    }

    fn new(hedge: &Hedge, name: Name, limits: L) -> Self {
        let timer = hedge.begin().map(|delay| Box::pin(timer(delay)));
        Self { limits, name, began: now_async(), timer, is_due: false }
    }

    /// Gives the second body once the first is slow, if the provider can bear it.
    fn poll_start<F>(
        &mut self,
        again: &mut impl Again<F>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<F>> {
        let Shared { hedge, pacer, breaker, .. } = self.limits.limits();
        if let Some(timer) = &mut self.timer {
            ready!(timer.as_mut().poll(cx));
            self.timer = None;
            let is_struggling =
                pacer.is_some_and(Pacer::is_active) || breaker.is_some_and(Breaker::is_open);
            self.is_due = !is_struggling
                && !current_attempt_was_paced()
                && current_attempt_may_repeat()
                && hedge.is_some_and(Hedge::withdraw);
            if self.is_due {
                trail::hedge_begins();
            }
        }
        if !self.is_due {
            return Poll::Ready(None);
        }
        let second = ready!(again.poll_again(cx));
        self.is_due = false;
        Poll::Ready(second.inspect(|_| {
            // Only one of the two outcomes is judged, so the other counts as a step that may have taken effect.
            drop(Step::new(true));
            telemetry::hedged(self.name);
        }))
    }
}

pin_project_lite::pin_project! {
    /// Gives the first `Ok` of the body `F` and its second run, or else the last error.
    pub struct Hedged<F, A, L> {
        #[pin]
        first: Option<F>,
        // Whether the first body has been made. `hedged_fn` leaves that to the first poll.
        has_started: bool,
        second: Option<Pin<Box<F>>>,
        again: A,
        hedging: Option<Box<Hedging<L>>>,
    }
}

/// Runs `first`, and with `hedging` perhaps a second body from `again`.
#[cfg(feature = "tower")]
#[inline]
pub fn hedged<F, A: Again<F>, L>(
    hedging: Option<Box<Hedging<L>>>,
    first: F,
    again: A,
) -> Hedged<F, A, L> {
    Hedged { first: Some(first), has_started: true, second: None, again, hedging }
}

/// Calls `body` at the first poll, and with `hedging` perhaps a second time.
#[inline]
pub fn hedged_fn<F, M: FnMut() -> F, L>(
    hedging: Option<Box<Hedging<L>>>,
    body: M,
) -> Hedged<F, M, L> {
    Hedged { first: None, has_started: false, second: None, again: body, hedging }
}

impl<T, E, F: Future<Output = Result<T, E>>, A: Again<F>, L: Limits> Future for Hedged<F, A, L> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        if !*this.has_started {
            this.first.set(ready!(this.again.poll_again(cx)));
            *this.has_started = true;
        }
        let mut poll_first =
            || this.first.as_mut().as_pin_mut().map_or(Poll::Pending, |it| it.poll(cx));
        let Some(hedging) = this.hedging else { return poll_first() };
        let outcome = match poll_first() {
            Poll::Ready(outcome) if outcome.is_ok() || this.second.is_none() => outcome,
            first => {
                if first.is_ready() {
                    this.first.set(None);
                } else if let Poll::Ready(Some(second)) = hedging.poll_start(this.again, cx) {
                    *this.second = Some(Box::pin(second));
                }
                let outcome =
                    ready!(this.second.as_mut().map_or(Poll::Pending, |it| it.as_mut().poll(cx)));
                *this.second = None;
                if outcome.is_err() && this.first.is_some() {
                    return Poll::Pending;
                }
                outcome
            }
        };
        // Time in a pacer's queue says nothing of how fast the provider is.
        let is_sample = outcome.is_ok() && !current_attempt_was_paced();
        if let Some(hedge) = hedging.limits.limits().hedge.filter(|_| is_sample) {
            hedge.succeeded(now_async() - hedging.began);
        }
        Poll::Ready(outcome)
    }
}
