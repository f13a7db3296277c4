//! The async loop. It is written by hand, because an `async` block makes a success cost much more.

use super::forms::{Binding, Cancellation, Source};
use super::parts::{AsyncHook, AsyncSleep, HookFuture, Sees};
use super::stages::Failed;
use crate::call::Call;
use crate::call::disposable::Disposable;
use crate::call::futures::Cancel;
use crate::call::nesting::{Bounded, Slot};
use crate::call::running::Paused;
use crate::call::wait::{Purse, Retry, Wait};
use crate::{Reason, RetryError};
use core::borrow::Borrow;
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
        body: Disposable<F>,
        #[pin]
        waiting: Option<W>,
    }

    impl<S, M, X, O, B, F, W> PinnedDrop for Retrying<S, M, X, O, B, F, W> where S: Source, B: Binding {
        #[inline(always)]
        fn drop(this: Pin<&mut Self>) {
            if this.body.is_live() {
                this.abandon();
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Stage<Bound> {
    New,
    Attempt(Paused, Bound),
    /// The hook or the sleep.
    Between,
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
    pub fn new(source: S, timer: M, cancel: X, operation: O) -> Disposable<Self> {
        let (cancel, call, stage) = (Cancel::new(cancel), Call::idle(), Stage::New);
        Disposable::new(Self {
            source,
            timer,
            cancel,
            operation,
            call,
            stage,
            body: Disposable::Gone,
            waiting: None,
        })
    }

    #[cold]
    #[inline(never)]
    fn abandon(self: Pin<&mut Self>) {
        let (this, slot) = (self.project(), Slot::<S::Parts>::empty());
        if let Stage::Attempt(paused, bound) = *this.stage {
            this.call.abandon(((&slot, this.source.extras()), bound), paused, this.body);
        }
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

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let last = loop {
            if let Stage::Between = self.stage {
                if let Some(last) = ready!(self.as_mut().poll_between(cx)) {
                    break last;
                }
            }
            let (mut this, slot) = (self.as_mut().project(), Slot::<S::Parts>::empty());
            let (source, is_new) = (&*this.source, matches!(this.stage, Stage::New));
            let (running, bound) = if let Stage::Attempt(paused, bound) = *this.stage {
                (this.call.enter(((&slot, source.extras()), bound), paused), bound)
            } else {
                if is_new {
                    this.cancel.start_listening();
                }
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
                this.body.set(Disposable::new((this.operation)(attempt)));
                (running, bound)
            };
            let outcome = match this.body.as_mut().poll(cx) {
                Poll::Ready(outcome) => Some(outcome),
                Poll::Pending if Self::is_cut(this.waiting, cx) => {
                    this.body.dispose();
                    None
                }
                Poll::Pending => {
                    *this.stage = Stage::Attempt(running.pause(), bound);
                    return Poll::Pending;
                }
            };
            let concluded =
                source.retrier().borrow().conclude(running, outcome, || source.config());
            let last = match concluded {
                Break(value) => return Poll::Ready(Ok(value)),
                Continue(failed) => self.as_mut().after_attempt(failed),
            };
            if let Some(last) = last {
                break last;
            }
        };
        Poll::Ready(self.call.report(last))
    }
}

impl<S, M, L, X, O, B, F, U> Retrying<S, M, X, O, B, F, WaitingOf<S, L, X, U>>
where
    S: Source<Value: Sees<U>>,
    L: Future,
    X: Cancellation,
    B: Binding,
    F: Future<Output = Outcome<S, U>>,
{
    fn is_cut(waiting: Pin<&mut Option<WaitingOf<S, L, X, U>>>, cx: &mut Context<'_>) -> bool {
        match waiting.as_pin_mut().map(Waiting::project) {
            Some(PinnedWaiting::Timeout { timer }) => timer.poll(cx).is_ready(),
            _ => false,
        }
    }

    /// This and the stages that follow give the last outcome if the call stops.
    #[cold]
    #[inline(never)]
    fn after_attempt(
        mut self: Pin<&mut Self>,
        Failed { outcome, judged }: Failed<U, S::Error>,
    ) -> Option<Outcome<S, U>> {
        let mut this = self.as_mut().project();
        *this.stage = Stage::Between;
        this.waiting.set(None);
        // An answer that a test has thrown away has no verdict, and no wait follows it.
        let judged = judged?;
        let (retry, hook) = {
            let (retrier, config) = (this.source.retrier(), &this.source.config());
            let (seen, cancelled) = (outcome.as_ref().map(Sees::see), this.cancel.has_ended());
            let retry = retrier.borrow().failed(this.call, judged, seen, cancelled, config);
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
        this.waiting.set(None);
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
        let mut this = self.as_mut().project();
        match this.waiting.as_mut().as_pin_mut().map(Waiting::project) {
            Some(PinnedWaiting::Hook { hook, retry: &mut retry }) => {
                let outcome = ready!(hook.poll(cx));
                match self.as_mut().after_hook(retry, outcome) {
                    None => self.poll_between(cx),
                    last => Poll::Ready(last),
                }
            }
            Some(PinnedWaiting::Sleep { sleep, paid }) => {
                let cancelled = ready!(pin!(this.cancel.during(sleep)).poll(cx));
                let (wait, held) = paid.take().expect("it is there until the sleep ends");
                this.waiting.set(None);
                let last = X::give_back(held).filter(|_| cancelled);
                match last {
                    Some(_) => this.call.withdraw(wait, Reason::Cancelled, &this.source.config()),
                    None => wait.done(),
                }
                Poll::Ready(last)
            }
            _ => Poll::Ready(None),
        }
    }
}
