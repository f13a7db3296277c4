//! The loop, as a future that can be named and allocates nothing.

use super::{RetryPolicy, Traits};
use crate::call::Call;
use crate::call::config::Idempotent;
use crate::call::disposable::Disposable;
use crate::call::nesting::{AllParts, Slot};
use crate::call::running::Paused;
use crate::call::wait::{Purse, Wait};
use crate::parts::Sees;
use crate::platform::{Countdown, Timer, sleep_async};
use crate::run::retrier::stages::Failed;
use crate::{Budget, Reason};
use core::ops::ControlFlow::{Break, Continue};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;
use std::sync::Arc;
use tower_service::Service;

type Parts = Slot<AllParts<true>>;

/// Why a retry could not start.
enum NotReady<E> {
    Late,
    Failed(E),
}

/// What a call does while it has no attempt.
enum Stage<Outcome, P: Purse> {
    /// The breaker refused the first attempt.
    Refused,
    /// The timer is the backoff.
    Backoff(Outcome, Wait<P>),
    /// The timer is the time left for the service to get ready. A lost answer has no wait.
    Readiness(Option<Outcome>, Option<Wait<P>>),
}

pin_project_lite::pin_project! {
    /// The future of a [`Retry`](super::Retry) service.
    pub struct ResponseFuture<S, Req, T: ?Sized>
    where
        S: Service<Req>,
    {
        #[pin]
        attempt: Disposable<S::Future>,
        #[pin]
        timer: Option<Timer>,
        // While this is there, the timer is the timeout of the attempt.
        paused: Option<Paused>,
        stage: Option<Stage<Result<S::Response, S::Error>, Arc<RetryPolicy<Req, S::Error, T>>>>,
        call: Call,
        service: S,
        spare: Option<Req>,
        traits: Traits,
        policy: Arc<RetryPolicy<Req, S::Error, T>>,
    }

    impl<S, Req, T: ?Sized> PinnedDrop for ResponseFuture<S, Req, T>
    where
        S: Service<Req>,
    {
        fn drop(this: Pin<&mut Self>) {
            if let Some(paused) = this.paused {
                this.abandon(paused);
            }
        }
    }
}

impl<S: Service<Req>, Req, T: Sees<S::Response> + ?Sized> Future for ResponseFuture<S, Req, T> {
    type Output = Result<S::Response, S::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.paused {
            Some(paused) => self.poll_attempt(paused, cx),
            None => self.poll_retry(cx),
        }
    }
}

impl<S: Service<Req>, Req, T: ?Sized> ResponseFuture<S, Req, T> {
    #[inline(always)]
    pub(super) fn start(
        policy: &Arc<RetryPolicy<Req, S::Error, T>>,
        service: &mut S,
        request: Req,
    ) -> Self
    where
        S: Clone,
    {
        let (spare, mut call) = ((policy.try_clone)(&request), Call::idle());
        let idempotent = if (policy.idempotent)(&request) {
            policy.retrier.settings.idempotent
        } else {
            Idempotent::No
        };
        let traits = Traits { can_clone: spare.is_some(), idempotent };
        let (attempt, timeout, paused) = if policy.extras().is_none_or(|config| call.start(&config))
        {
            let (attempt, timeout, paused) =
                Self::send(&mut call, policy, traits, service, request);
            (Disposable::new(attempt), timeout, Some(paused))
        } else {
            (Disposable::Gone, None, None)
        };
        let (service, policy) = (service.clone(), Arc::clone(policy));
        let (timer, stage) =
            (timeout.map(Timer::from), if paused.is_some() { None } else { Some(Stage::Refused) });
        Self { attempt, timer, paused, stage, call, service, spare, traits, policy }
    }

    /// Begins an attempt. It is in flight from now on, even if its future is never polled.
    #[inline(always)]
    fn send(
        call: &mut Call,
        policy: &RetryPolicy<Req, S::Error, T>,
        traits: Traits,
        service: &mut S,
        request: Req,
    ) -> (S::Future, Option<Countdown>, Paused) {
        let (extras, slot) = (policy.extras(), Parts::empty());
        let timeout = extras.and_then(|config| call.timeout(&config)).map(Countdown::start);
        let running = call.enter((&slot, extras), Paused::new(traits.idempotent));
        (service.call(request), timeout, running.pause())
    }

    #[cold]
    fn abandon(self: Pin<&mut Self>, paused: Paused) {
        let (this, slot) = (self.project(), Parts::empty());
        this.call.abandon((&slot, this.policy.extras()), paused, this.attempt);
    }
}

/// Each `after_` method moves on to the next stage, or gives the outcome of the whole call.
impl<S: Service<Req>, Req, T: Sees<S::Response> + ?Sized> ResponseFuture<S, Req, T> {
    #[inline(always)]
    fn poll_attempt(
        mut self: Pin<&mut Self>,
        paused: Paused,
        cx: &mut Context<'_>,
    ) -> Poll<Result<S::Response, S::Error>> {
        let (mut this, slot) = (self.as_mut().project(), Parts::empty());
        let policy = &**this.policy;
        // A panic ends the attempt, so a drop after it must not resume that.
        *this.paused = None;
        let running = this.call.enter((&slot, policy.extras()), paused);
        let outcome = match this.attempt.as_mut().poll(cx) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending if poll_timer(this.timer, cx).is_ready() => {
                this.attempt.dispose();
                None
            }
            Poll::Pending => {
                *this.paused = Some(running.pause());
                return Poll::Pending;
            }
        };
        let failed = match policy.retrier.conclude(running, outcome, || policy.config(*this.traits))
        {
            Break(response) => return Poll::Ready(Ok(response)),
            Continue(failed) => failed,
        };
        match self.as_mut().after_failure(failed) {
            Some(outcome) => Poll::Ready(outcome),
            None => self.poll_retry(cx),
        }
    }

    /// Polls the stages between two attempts, and then the attempt that follows.
    #[cold]
    #[inline(never)]
    fn poll_retry(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<S::Response, S::Error>> {
        let mut this = self.as_mut().project();
        match this.stage {
            None => panic!("polled after it ended"),
            Some(Stage::Refused) => return Poll::Ready(Err(this.policy.retrier.rejected())),
            Some(Stage::Backoff(..)) => {
                ready!(poll_timer(this.timer.as_mut(), cx));
                this.timer.set(None);
                if let Some(Stage::Backoff(outcome, wait)) = this.stage.take() {
                    *this.stage = Some(Stage::Readiness(Some(outcome), Some(wait)));
                }
            }
            Some(Stage::Readiness(..)) => {}
        }
        let readiness = ready!(self.as_mut().poll_readiness(cx));
        self.as_mut().after_readiness(readiness).map_or_else(|| self.poll(cx), Poll::Ready)
    }

    #[cold]
    #[inline(never)]
    fn after_failure(
        self: Pin<&mut Self>,
        Failed { outcome, judged }: Failed<S::Response, S::Error>,
    ) -> Option<Result<S::Response, S::Error>> {
        let mut this = self.project();
        let (policy, call, seen) = (&*this.policy, this.call, outcome.as_ref().map(T::see));
        let Some((ended, mut verdict)) = judged else {
            this.timer.set(None);
            *this.stage = Some(Stage::Readiness(Some(outcome), None));
            return None;
        };
        if let Some((when, request)) = policy.when.as_ref().zip(this.spare.as_ref()) {
            verdict = verdict.pin_doubt().and(when(request, seen));
        }
        let config = &policy.config(*this.traits);
        let retry = policy.retrier.failed(call, (ended, verdict), seen, false, config);
        let Some((delay, wait)) = retry.and_then(|it| call.confirm(it, config, Arc::clone(policy)))
        else {
            return Some(outcome);
        };
        this.timer.set(Some(sleep_async(delay)));
        *this.stage = Some(Stage::Backoff(outcome, wait));
        None
    }

    /// The timer is set only once the service is seen to be busy. So a wait that ends right on the
    /// deadline is followed by its attempt, as it is in the other forms.
    #[cold]
    fn poll_readiness(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), NotReady<S::Error>>> {
        let mut this = self.project();
        let room = this.call.room(&this.policy.config(*this.traits));
        if this.timer.is_some() && room.is_none() {
            return Poll::Ready(Err(NotReady::Late));
        }
        if let Poll::Ready(readiness) = this.service.poll_ready(cx) {
            return Poll::Ready(readiness.map_err(NotReady::Failed));
        }
        match this.stage {
            // A response can hold the very connection that the service is waiting for. With no
            // deadline to end that wait, it has to go.
            Some(Stage::Readiness(held, _)) if room == Some(Duration::MAX) => {
                if held.take_if(|outcome| outcome.is_ok()).is_some() {
                    cx.waker().wake_by_ref();
                }
                return Poll::Pending;
            }
            Some(Stage::Readiness(None, _)) => return Poll::Pending,
            _ if this.timer.is_none() => {
                this.timer.set(Some(sleep_async(room.unwrap_or_default())));
            }
            _ => {}
        }
        poll_timer(this.timer, cx).map(|()| Err(NotReady::Late))
    }

    #[cold]
    fn after_readiness(
        self: Pin<&mut Self>,
        readiness: Result<(), NotReady<S::Error>>,
    ) -> Option<Result<S::Response, S::Error>> {
        let mut this = self.project();
        let Some(Stage::Readiness(outcome, wait)) = this.stage.take() else {
            unreachable!("it is called in that stage only")
        };
        if let Err(not_ready) = readiness {
            let (reason, outcome) = match not_ready {
                NotReady::Late => (Reason::DeadlineExceeded, outcome),
                NotReady::Failed(error) => (Reason::NotRetryable, outcome.or(Some(Err(error)))),
            };
            if let Some(wait) = wait {
                this.call.withdraw(wait, reason, &this.policy.config(*this.traits));
            }
            return Some(outcome.expect("the timer is set only while the outcome is held"));
        }
        let request = this.spare.take().expect("a request without a spare is not retried");
        drop((outcome, wait.map(Wait::done)));
        *this.spare = (this.policy.try_clone)(&request);
        this.traits.can_clone = this.spare.is_some();

        let (attempt, timeout, paused) =
            Self::send(this.call, this.policy, *this.traits, this.service, request);
        this.timer.set(timeout.map(Timer::from));
        this.attempt.set(Disposable::new(attempt));
        *this.paused = Some(paused);
        None
    }
}

fn poll_timer(timer: Pin<&mut Option<Timer>>, cx: &mut Context<'_>) -> Poll<()> {
    timer.as_pin_mut().map_or(Poll::Pending, |timer| timer.poll(cx))
}

impl<Req, E, T: ?Sized> Purse for Arc<RetryPolicy<Req, E, T>> {
    fn budget(&self) -> Option<&Budget> {
        self.config(Traits { can_clone: true, idempotent: Idempotent::Unstated }).budget
    }
}
