//! The layer, its service, and the loop as a future that can be named and allocates nothing.

use super::{RetryPolicy, Traits};
use crate::call::Call;
use crate::call::attempt::Running;
use crate::call::nesting::{AllParts, InPlace};
use crate::call::wait::{Purse, Wait};
use crate::parts::Sees;
use crate::platform::{Timer, sleep_async, timer};
use crate::{AnyValue, Budget, Reason, Verdict};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;
use core::{fmt, mem};
use std::sync::Arc;
use tower_layer::Layer;
use tower_service::Service;

/// The layer that [`RetryPolicy::into_layer`] gives.
pub struct RetryLayer<Req, E, T: ?Sized = dyn AnyValue>(pub(super) Arc<RetryPolicy<Req, E, T>>);

impl<S, Req, E, T: ?Sized> Layer<S> for RetryLayer<Req, E, T> {
    type Service = Retry<S, Req, E, T>;

    fn layer(&self, inner: S) -> Self::Service {
        Retry { inner, policy: Arc::clone(&self.0) }
    }
}

/// The service `S`, with retries. Each request retries on a clone of it.
pub struct Retry<S, Req, E, T: ?Sized = dyn AnyValue> {
    inner: S,
    policy: Arc<RetryPolicy<Req, E, T>>,
}

impl<S, Req, E, T> Service<Req> for Retry<S, Req, E, T>
where
    S: Service<Req, Error = E> + Clone,
    T: Sees<S::Response> + ?Sized,
{
    type Response = S::Response;
    type Error = E;
    type Future = ResponseFuture<S, Req, T>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), E>> {
        self.inner.poll_ready(cx)
    }

    #[inline]
    fn call(&mut self, request: Req) -> Self::Future {
        let (policy, spare) = (Arc::clone(&self.policy), (self.policy.try_clone)(&request));
        let traits =
            Traits { can_clone: spare.is_some(), idempotent: (policy.idempotent)(&request) };
        let config = policy.config(traits);
        let mut call = Call::new(&config);
        let mut scope = InPlace::empty();
        scope.fill(&config);
        let admitted = call.admit(&config);
        let timeout = call.timeout(&config).map(timer);
        let attempt =
            admitted.then(|| call.begin(&mut scope, &config).run(|| self.inner.call(request)));
        if admitted {
            // The service may have sent the request already, though its future is never polled.
            call.suspend();
        }
        let stage = if admitted { Stage::Attempt } else { Stage::Refused };
        let service = self.inner.clone();
        ResponseFuture {
            attempt,
            timer: timeout,
            stage,
            call,
            scope,
            service,
            spare,
            traits,
            policy,
        }
    }
}

/// Why a retry could not start.
enum NotReady<E> {
    Late,
    Failed(E),
}

enum Stage<Outcome, P: Purse> {
    /// The breaker refused the first attempt.
    Refused,
    /// The timer is the attempt's timeout.
    Attempt,
    /// The timer is the backoff.
    Backoff(Outcome, Wait<P>),
    /// The timer is the time left for the service to get ready. A lost answer has no wait.
    Readiness(Option<Outcome>, Option<Wait<P>>),
    Done,
}

pin_project_lite::pin_project! {
    /// The future of a [`Retry`] service.
    pub struct ResponseFuture<S, Req, T: ?Sized>
    where
        S: Service<Req>,
    {
        #[pin]
        attempt: Option<S::Future>,
        #[pin]
        timer: Option<Timer>,
        stage: Stage<Result<S::Response, S::Error>, Arc<RetryPolicy<Req, S::Error, T>>>,
        call: Call,
        scope: InPlace<AllParts<true>>,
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
            let this = this.project();
            if this.attempt.is_some() {
                Running { call: this.call, scope: this.scope }.abandon(this.attempt);
            }
        }
    }
}

impl<S: Service<Req>, Req, T: Sees<S::Response> + ?Sized> Future for ResponseFuture<S, Req, T> {
    type Output = Result<S::Response, S::Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            let mut this = self.as_mut().project();
            let ended = match *this.stage {
                Stage::Refused => Some(Err(this.policy.retrier.rejected())),
                Stage::Attempt => {
                    let mut running = Running { call: this.call, scope: this.scope };
                    let outcome = match running.poll(this.attempt.as_mut(), cx) {
                        Poll::Ready(outcome) => Some(outcome),
                        Poll::Pending => {
                            ready!(poll_timer(this.timer, cx));
                            running.abandon(this.attempt);
                            None
                        }
                    };
                    let outcome = this.call.or_cut(outcome, || this.policy.retrier.timed_out());
                    self.as_mut().after_attempt(outcome)
                }
                Stage::Backoff(..) => {
                    ready!(poll_timer(this.timer.as_mut(), cx));
                    this.timer.set(None);
                    if let Stage::Backoff(outcome, wait) = mem::replace(this.stage, Stage::Done) {
                        *this.stage = Stage::Readiness(Some(outcome), Some(wait));
                    }
                    None
                }
                Stage::Readiness(..) => {
                    let readiness = ready!(self.as_mut().poll_readiness(cx));
                    self.as_mut().after_readiness(readiness)
                }
                Stage::Done => panic!("polled after it ended"),
            };
            if let Some(outcome) = ended {
                return Poll::Ready(outcome);
            }
        }
    }
}

/// Each `after_` method moves on to the next stage, or gives the outcome of the whole call.
impl<S: Service<Req>, Req, T: Sees<S::Response> + ?Sized> ResponseFuture<S, Req, T> {
    #[inline]
    fn after_attempt(
        mut self: Pin<&mut Self>,
        outcome: Result<S::Response, S::Error>,
    ) -> Option<Result<S::Response, S::Error>> {
        let this = self.as_mut().project();
        let verdict =
            this.policy.retrier.judge::<S::Response>(this.call, outcome.as_ref().map(T::see));
        if verdict.is_none() && this.call.succeeded(&this.policy.config(*this.traits)) {
            return Some(outcome);
        }
        self.after_failure(outcome, verdict)
    }

    /// Without a verdict, the outcome is a success that a test has thrown away.
    #[cold]
    #[inline(never)]
    fn after_failure(
        self: Pin<&mut Self>,
        outcome: Result<S::Response, S::Error>,
        verdict: Option<Verdict>,
    ) -> Option<Result<S::Response, S::Error>> {
        let mut this = self.project();
        let (policy, call, seen) = (&*this.policy, this.call, outcome.as_ref().map(T::see));
        let Some(mut verdict) = verdict else {
            this.timer.set(None);
            *this.stage = Stage::Readiness(Some(outcome), None);
            return None;
        };
        if let Some((when, request)) = policy.when.as_ref().zip(this.spare.as_ref()) {
            verdict = verdict.pin_doubt().and(when(request, seen));
        }
        let config = &policy.config(*this.traits);
        let retry = policy.retrier.failed(call, seen, &verdict, false, config);
        let Some((delay, wait)) = retry.and_then(|it| call.confirm(it, config, Arc::clone(policy)))
        else {
            return Some(outcome);
        };
        this.timer.set(Some(sleep_async(delay)));
        *this.stage = Stage::Backoff(outcome, wait);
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
            Stage::Readiness(held, _) if room == Some(Duration::MAX) => {
                if held.take_if(|outcome| outcome.is_ok()).is_some() {
                    cx.waker().wake_by_ref();
                }
                return Poll::Pending;
            }
            Stage::Readiness(None, _) => return Poll::Pending,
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
        let Stage::Readiness(outcome, wait) = mem::replace(this.stage, Stage::Done) else {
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

        let config = &this.policy.config(*this.traits);
        this.timer.set(this.call.timeout(config).map(timer));
        let running = this.call.begin(this.scope, config);
        this.attempt.set(Some(running.run(|| this.service.call(request))));
        *this.stage = Stage::Attempt;
        None
    }
}

fn poll_timer(timer: Pin<&mut Option<Timer>>, cx: &mut Context<'_>) -> Poll<()> {
    timer.as_pin_mut().map_or(Poll::Pending, |timer| timer.poll(cx))
}

impl<Req, E, T: ?Sized> Purse for Arc<RetryPolicy<Req, E, T>> {
    fn budget(&self) -> Option<&Budget> {
        self.config(Traits { can_clone: true, idempotent: true }).budget
    }
}

impl<Req, E, T: ?Sized> Clone for RetryLayer<Req, E, T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S: Clone, Req, E, T: ?Sized> Clone for Retry<S, Req, E, T> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), policy: Arc::clone(&self.policy) }
    }
}

impl<Req, E, T: ?Sized> fmt::Debug for RetryLayer<Req, E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RetryLayer").field(&self.0).finish()
    }
}

impl<S: fmt::Debug, Req, E, T: ?Sized> fmt::Debug for Retry<S, Req, E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retry").field("inner", &self.inner).field("policy", &self.policy).finish()
    }
}
