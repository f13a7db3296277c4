//! The async loop. It is written by hand, because as an `async` block a success cost twice as much.

use super::forms::{Binding, Cancellation, Source};
use super::parts::{AsyncHook, AsyncSleep, HookFuture, Sees};
use super::stages::Failed;
use crate::call::Call;
use crate::call::futures::Cancel;
use crate::call::nesting::{Bounded, Slot};
use crate::call::running::Paused;
use crate::call::wait::{Purse, Retry, Wait};
use crate::{Reason, RetryError};
use core::borrow::Borrow;
use core::mem;
use core::ops::ControlFlow::{Break, Continue};
use core::pin::{Pin, pin};
use core::task::{Context, Poll, ready};
use core::time::Duration;

pin_project_lite::pin_project! {
    /// Retries the futures `F` of the closure `O`. `M` makes the timer for a timeout.
    pub(super) struct Retrying<S, M, X, O, B, F, W> where S: Source, B: Binding {
        source: S,
        timer: M,
        cancel: Cancel<X>,
        operation: O,
        call: Call,
        stage: Stage<B::Scope>,
        #[pin]
        body: Option<F>,
        #[pin]
        waiting: Option<W>,
    }

    impl<S, M, X, O, B, F, W> PinnedDrop for Retrying<S, M, X, O, B, F, W> where S: Source, B: Binding {
        #[inline(always)]
        fn drop(this: Pin<&mut Self>) {
            if let Stage::Attempt(paused, bound) = this.stage {
                this.abandon(paused, bound);
            }
        }
    }
}

/// During a poll it is `Done`, so that a panic ends the call too.
#[derive(Clone, Copy)]
enum Stage<Bound> {
    New,
    Attempt(Paused, Bound),
    /// The hook or the sleep.
    Between,
    Done,
}

pin_project_lite::pin_project! {
    /// Whatever the loop waits for, other than the closure's future.
    #[project = PinnedWaiting]
    pub(super) enum Waiting<L, K, Z, P: Purse, Held> {
        Timeout { #[pin] timer: L },
        Hook { #[pin] hook: Bounded<K>, retry: Retry },
        Sleep { #[pin] sleep: Z, paid: Option<(Wait<P>, Held)> },
    }
}

type WaitingOf<S, L, X, U> = Waiting<
    L,
    <<S as Source>::Env as HookFuture>::Future<Outcome<S, U>>,
    <<S as Source>::Env as AsyncSleep>::Future,
    <S as Source>::Purse,
    <X as Cancellation>::Held<Outcome<S, U>>,
>;

type Outcome<S, U> = Result<U, <S as Source>::Error>;

impl<S: Source, M, X, O, B: Binding, F, W> Retrying<S, M, X, O, B, F, W> {
    #[inline(always)]
    pub fn new(source: S, timer: M, cancel: X, operation: O) -> Self {
        let (cancel, call, stage) = (Cancel::new(cancel), Call::idle(), Stage::New);
        Self { source, timer, cancel, operation, call, stage, body: None, waiting: None }
    }

    #[cold]
    #[inline(never)]
    fn abandon(self: Pin<&mut Self>, paused: Paused, bound: B::Scope) {
        let (this, slot) = (self.project(), Slot::<S::Parts>::empty());
        this.call.abandon(((&slot, this.source.extras()), bound), paused, this.body);
    }
}

impl<S, M, L, X, O, B, F, U> Future for Retrying<S, M, X, O, B, F, WaitingOf<S, L, X, U>>
where
    S: Source<Value: Sees<U>>,
    M: Fn(Duration) -> L,
    L: Future,
    X: Cancellation,
    O: FnMut(B) -> F,
    B: Binding,
    F: Future<Output = Outcome<S, U>>,
{
    type Output = Result<U, RetryError<S::Error>>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let last = loop {
            if let Stage::Between | Stage::Done = self.stage {
                if let Some(last) = ready!(self.as_mut().poll_between(cx)) {
                    break last;
                }
            }
            let (mut this, slot) = (self.as_mut().project(), Slot::<S::Parts>::empty());
            let (source, is_new) = (&*this.source, matches!(this.stage, Stage::New));
            let (running, bound) = if let Stage::Attempt(paused, bound) = *this.stage {
                *this.stage = Stage::Done;
                (this.call.enter(((&slot, source.extras()), bound), paused), bound)
            } else {
                *this.stage = Stage::Done;
                // This makes it listen.
                this.cancel.has_ended();
                let extras = source.extras();
                if let Some(config) = &extras {
                    if is_new && !this.call.start(config) {
                        break Err(source.retrier().borrow().rejected());
                    }
                    if let Some(timer) = this.call.timeout(config).map(&*this.timer) {
                        this.waiting.set(Some(Waiting::Timeout { timer }));
                    }
                }
                let (bound, attempt) = B::bind(this.call, || source.config());
                let paused = Paused::new(source.retrier().borrow().settings.idempotent);
                let running = this.call.enter(((&slot, extras), bound), paused);
                // The closure is called in the attempt too, since it may do work of its own.
                this.body.set(Some((this.operation)(attempt)));
                (running, bound)
            };
            let outcome = match this.body.as_mut().as_pin_mut().map(|body| body.poll(cx)) {
                Some(Poll::Ready(outcome)) => Some(outcome),
                _ if this.waiting.as_pin_mut().is_some_and(|waiting| waiting.is_cut(cx)) => None,
                _ => {
                    *this.stage = Stage::Attempt(running.pause(), bound);
                    return Poll::Pending;
                }
            };
            this.body.set(None);
            let concluded =
                source.retrier().borrow().conclude(running, outcome, || source.config());
            let last = match concluded {
                Break(value) => return Poll::Ready(Ok(value)),
                Continue(failed) => self.as_mut().after_failure(failed),
            };
            match last {
                Some(last) => break last,
                None => *self.as_mut().project().stage = Stage::Between,
            }
        };
        Poll::Ready(self.call.report(last))
    }
}

impl<L: Future, K, Z, P: Purse, Held> Waiting<L, K, Z, P, Held> {
    fn is_cut(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool {
        let PinnedWaiting::Timeout { timer } = self.project() else { return false };
        timer.poll(cx).is_ready()
    }
}

/// Each of these gives the last outcome if the call stops.
impl<S, M, L, X, O, B, F, U> Retrying<S, M, X, O, B, F, WaitingOf<S, L, X, U>>
where
    S: Source<Value: Sees<U>>,
    X: Cancellation,
    B: Binding,
    F: Future<Output = Outcome<S, U>>,
{
    #[cold]
    #[inline(never)]
    fn after_failure(
        mut self: Pin<&mut Self>,
        Failed { outcome, judged }: Failed<U, S::Error>,
    ) -> Option<Outcome<S, U>> {
        let mut this = self.as_mut().project();
        let (retry, hook) = {
            let (retrier, config) = (this.source.retrier(), &this.source.config());
            let (seen, cancelled) = (outcome.as_ref().map(Sees::see), this.cancel.has_ended());
            let retry = retrier.borrow().failed(this.call, judged?, seen, cancelled, config);
            let Some(mut retry) = retry else { return Some(outcome) };
            let hook =
                retrier.borrow().env.start(outcome, |it| retry.event(it.as_ref().map(Sees::see)));
            (retry, hook.map(|hook| this.call.bounds(config).run_async(hook)))
        };
        match hook {
            Ok(hook) => this.waiting.set(Some(Waiting::Hook { hook, retry })),
            Err(outcome) => return self.after_hook(retry, outcome),
        }
        None
    }

    fn after_hook(
        self: Pin<&mut Self>,
        retry: Retry,
        outcome: Outcome<S, U>,
    ) -> Option<Outcome<S, U>> {
        let mut this = self.project();
        let paid = this.call.confirm(retry, &this.source.config(), this.source.purse());
        let Some((delay, wait)) = paid else { return Some(outcome) };
        let paid = Some((wait, X::hold(outcome)));
        let sleep = this.source.retrier().borrow().env.sleep(delay);
        this.waiting.set(Some(Waiting::Sleep { sleep, paid }));
        None
    }

    #[cold]
    #[inline(never)]
    fn poll_between(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Outcome<S, U>>> {
        let stage = mem::replace(self.as_mut().project().stage, Stage::Done);
        assert!(matches!(stage, Stage::Between), "polled after it ended");
        let poll = self.as_mut().poll_hook_and_sleep(cx);
        let mut this = self.project();
        match poll {
            Poll::Ready(_) => this.waiting.set(None),
            Poll::Pending => *this.stage = Stage::Between,
        }
        poll
    }

    fn poll_hook_and_sleep(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Outcome<S, U>>> {
        let this = self.as_mut().project();
        match this.waiting.as_pin_mut().map(Waiting::project) {
            Some(PinnedWaiting::Hook { hook, retry: &mut retry }) => {
                let outcome = ready!(hook.poll(cx));
                match self.as_mut().after_hook(retry, outcome) {
                    None => self.poll_hook_and_sleep(cx),
                    last => Poll::Ready(last),
                }
            }
            Some(PinnedWaiting::Sleep { sleep, paid }) => {
                let cancelled = ready!(pin!(this.cancel.during(sleep)).poll(cx));
                let (wait, held) = paid.take().expect("it is there until the sleep ends");
                let last = X::give_back(held).filter(|_| cancelled);
                match last {
                    Some(_) => this.call.withdraw(wait, Reason::Cancelled, &this.source.config()),
                    None => wait.done(),
                }
                Poll::Ready(last)
            }
            // No wait follows an answer that a test has thrown away.
            _ => Poll::Ready(None),
        }
    }
}
