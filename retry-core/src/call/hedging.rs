//! The future of a body that a [`Hedge`] may start a second time.

use super::config::{Config, Name};
use super::nesting::{current_findings, hedge_begins};
use super::{Call, telemetry};
use crate::limit::{Limits, Shared};
use crate::platform::{Moment, Timer, now_async, timer};
use crate::{Breaker, Hedge, Pacer};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use std::boxed::Box;

/// Whatever can start the body `F` when it is asked to.
pub trait Bodies<F> {
    /// Gives a new body, or `None` if there can be none. There is always a first.
    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<F>>;
}

impl<F, M: FnMut() -> F> Bodies<F> for M {
    fn poll_body(&mut self, _: &mut Context<'_>) -> Poll<Option<F>> {
        Poll::Ready(Some(self()))
    }
}

impl Call {
    /// The hedging of this attempt, if the call has a hedge, and the body is known to be safe to repeat and
    /// can be. `limits` leads to the same limits as the config does.
    pub fn hedging<L: Limits>(&self, limits: L, config: &Config<'_>) -> Option<Hedging<L>> {
        let hedge =
            config.shared.hedge.filter(|_| config.idempotent.is_known() && self.last.is_none())?;
        let timer = hedge.begin().map(|delay| Box::pin(timer(delay)));
        Some(Hedging { limits, name: config.name(), began: now_async(), timer, is_due: false })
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
    /// Gives the second body once the first is slow, if the provider can bear it.
    fn poll_second<F>(
        &mut self,
        bodies: &mut impl Bodies<F>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<F>> {
        let Shared { hedge, pacer, breaker, .. } = self.limits.limits();
        if let Some(timer) = &mut self.timer {
            ready!(timer.as_mut().poll(cx));
            self.timer = None;
            let is_struggling = pacer.is_some_and(Pacer::is_active)
                || breaker.is_some_and(Breaker::is_open)
                || current_findings().paced;
            self.is_due = !is_struggling
                && current_findings().may_repeat()
                && hedge.is_some_and(Hedge::withdraw);
        }
        if !self.is_due || !current_findings().may_repeat() {
            return Poll::Ready(None);
        }
        hedge_begins();
        let second = ready!(bodies.poll_body(cx));
        self.is_due = false;
        Poll::Ready(second.inspect(|_| telemetry::hedged(self.name)))
    }

    /// Counts the time of a success, unless some went to a pacer's queue. That says nothing of the provider.
    fn succeeded(&self) {
        let hedge = self.limits.limits().hedge.filter(|_| !current_findings().paced);
        hedge.inspect(|hedge| hedge.succeeded(now_async() - self.began));
    }
}

/// Gives the first `Ok` of the body `F` and its second run, or else the last error.
pub struct Hedged<F, B, L> {
    /// Both are empty until the first poll.
    running: [Option<Pin<Box<F>>>; 2],
    bodies: B,
    hedging: Option<Hedging<L>>,
}

/// Runs one of the `bodies`, and with `hedging` perhaps a second.
pub fn hedged<F, B: Bodies<F>, L>(hedging: Option<Hedging<L>>, bodies: B) -> Hedged<F, B, L> {
    Hedged { running: [None, None], bodies, hedging }
}

impl<F, B, L> Unpin for Hedged<F, B, L> {}

impl<T, E, F: Future<Output = Result<T, E>>, B: Bodies<F>, L: Limits> Future for Hedged<F, B, L> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { running, bodies, hedging } = self.get_mut();
        if running.iter().all(Option::is_none) {
            running[0] = ready!(bodies.poll_body(cx)).map(Box::pin);
        }
        // After `no_retry` only one body goes on: the one that said it, or else the first.
        let part = |running: &mut [Option<_>; 2], stays: usize| {
            if running.iter().all(Option::is_some) && current_findings().no_retry {
                running[1 - stays] = None;
            }
        };
        part(running, 0);
        for index in 0..2 {
            let hedging_now = hedging.as_mut().filter(|_| index == 1 && running[0].is_some());
            if let Some(Poll::Ready(Some(second))) =
                hedging_now.map(|it| it.poll_second(bodies, cx))
            {
                running[1] = Some(Box::pin(second));
            }
            let Some(body) = &mut running[index] else { continue };
            let poll = body.as_mut().poll(cx);
            part(running, index);
            let Poll::Ready(outcome) = poll else { continue };
            running[index] = None;
            if outcome.is_ok() || running[1 - index].is_none() {
                hedging.as_ref().filter(|_| outcome.is_ok()).inspect(|it| it.succeeded());
                return Poll::Ready(outcome);
            }
        }
        Poll::Pending
    }
}
