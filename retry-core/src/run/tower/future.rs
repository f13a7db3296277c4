//! The loop of the tower layer. It is a state machine, because a service has to name its future.

use super::{RequestTraits, RetryPolicy};
use crate::Reason;
use crate::call::Call;
use crate::call::config::Idempotent;
use crate::call::hedging::{Again, Hedged, Hedging, hedged};
use crate::call::nesting::Scoped;
use crate::call::race::{Race, timed};
use crate::call::running::Running;
use crate::call::wait::{Admission, Wait};
use crate::limit::{Limits, Shared};
use crate::parts::Sees;
use crate::platform::{Timer, sleep_async, timer};
use core::future::{Pending, pending};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;
use std::boxed::Box;
use std::sync::Arc;
use tower_service::Service;

type Outcome<S, Req> = Result<<S as Service<Req>>::Response, <S as Service<Req>>::Error>;
type SharedPolicy<Req, E, T> = Arc<RetryPolicy<Req, E, T>>;
type Attempt<F> = Scoped<Running, Race<F, Timer>, Pending<()>>;
type Body<S, Req, T> = Hedged<
    <S as Service<Req>>::Future,
    Resend<S, Req>,
    SharedPolicy<Req, <S as Service<Req>>::Error, T>,
>;

pin_project_lite::pin_project! {
    /// The future of a [`Retry`](super::Retry) service.
    pub struct ResponseFuture<S: Service<Req>, Req, T: ?Sized> {
        #[pin]
        stage: Stage<Body<S, Req, T>>,
        // It is dropped as soon as the call ends, since the service may hold a permit.
        retrying: Option<Retrying<S, Req, T>>,
    }
}

pin_project_lite::pin_project! {
    #[project = PinnedStage]
    enum Stage<F> {
        // The call is asked for its next attempt once the timer has ended.
        Waiting { #[pin] timer: Option<Timer> },
        // The same, except that the call's turn in a pacer's queue ends the wait too.
        Queued { #[pin] timer: Timer },
        // The attempt is admitted. The timer is the time left for the service to get ready.
        Readying { #[pin] timer: Option<Timer> },
        Running { #[pin] attempt: Attempt<F> },
        Refused,
    }
}

impl<F> From<Admission> for Stage<F> {
    fn from(admission: Admission) -> Self {
        match admission {
            Admission::Go => Self::Readying { timer: None },
            Admission::Wait(delay) => Self::Waiting { timer: Some(sleep_async(delay)) },
            Admission::Queue(longest) => Self::Queued { timer: sleep_async(longest) },
            Admission::Refuse => Self::Refused,
        }
    }
}

/// The part of the future that lasts through all its stages.
struct Retrying<S: Service<Req>, Req, T: ?Sized> {
    call: Call,
    wait: Option<Wait<SharedPolicy<Req, S::Error, T>>>,
    service: S,
    /// The request for the next attempt.
    spare: Option<Req>,
    /// The outcome of the last attempt, for the case that no other follows.
    last: Option<Outcome<S, Req>>,
    traits: RequestTraits,
    policy: SharedPolicy<Req, S::Error, T>,
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> ResponseFuture<S, Req, T> {
    /// Sends `request` at once if the call admits it, since `service` is ready for it now.
    #[inline]
    pub(super) fn start(
        policy: &Arc<RetryPolicy<Req, S::Error, T>>,
        service: &mut S,
        request: Req,
    ) -> Self {
        let traits = policy.traits_of(&request);
        let mut call = Call::NEW;
        policy.retrier.start(&mut call, &policy.config(traits));
        let admission = call.admit(false, &policy.config(traits));
        let (clone, spare, policy) = (service.clone(), Some(request), Arc::clone(policy));
        let mut retrying =
            Retrying { call, wait: None, service: clone, spare, last: None, traits, policy };
        let stage = match admission {
            Admission::Go => retrying.send(Some(service)),
            _ => admission.into(),
        };
        if !matches!(admission, Admission::Go) {
            // Being ready can mean holding a permit, which only a call or a drop gives back.
            *service = service.clone();
        }
        Self { stage, retrying: Some(retrying) }
    }
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> Future
    for ResponseFuture<S, Req, T>
{
    type Output = Outcome<S, Req>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let retrying = this.retrying.as_mut().expect("polled after it ended");
        let outcome = loop {
            let next = match this.stage.as_mut().project() {
                PinnedStage::Waiting { timer } => {
                    ready!(timer.as_pin_mut().map_or(Poll::Ready(()), |timer| timer.poll(cx)));
                    retrying.admit()
                }
                PinnedStage::Queued { timer } => {
                    if retrying.call.poll_turn(cx).is_pending() {
                        ready!(timer.poll(cx));
                    }
                    retrying.admit()
                }
                PinnedStage::Readying { timer } => match ready!(retrying.poll_ready(timer, cx)) {
                    Ok(()) => retrying.send(None),
                    Err(reason) => {
                        retrying.call.give_up(reason, &retrying.policy.config(retrying.traits));
                        Stage::Refused
                    }
                },
                PinnedStage::Running { mut attempt } => {
                    let outcome = ready!(attempt.as_mut().poll(cx));
                    match retrying.conclude(attempt.holder(), outcome) {
                        Some(outcome) => break outcome,
                        None => Stage::Waiting { timer: None },
                    }
                }
                PinnedStage::Refused => {
                    let rejected = || Err(retrying.policy.retrier.rejected());
                    break retrying.last.take().unwrap_or_else(rejected);
                }
            };
            this.stage.set(next);
        };
        *this.retrying = None;
        Poll::Ready(outcome)
    }
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> Retrying<S, Req, T> {
    fn admit(&mut self) -> Stage<Body<S, Req, T>> {
        self.wait.get_or_insert_with(|| self.call.wait(Arc::clone(&self.policy)));
        self.call.admit(false, &self.policy.config(self.traits)).into()
    }

    /// Waits for the service, or gives the reason why no attempt can follow.
    ///
    /// The timer is set only once the service is seen to be busy. So a wait that ends right on the
    /// deadline is followed by its attempt, as it is in the other forms.
    fn poll_ready(
        &mut self,
        mut timer: Pin<&mut Option<Timer>>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Reason>> {
        let room = self.call.room(&self.policy.config(self.traits));
        if timer.is_some() && room.is_none() {
            return Poll::Ready(Err(Reason::DeadlineExceeded));
        }
        if let Poll::Ready(readiness) = self.service.poll_ready(cx) {
            return Poll::Ready(readiness.map_err(|error| {
                self.last.get_or_insert(Err(error));
                Reason::NotRetryable
            }));
        }
        if room == Some(Duration::MAX) {
            // A response can hold the very connection that the service is waiting for. With no
            // deadline to end that wait, it has to go.
            if self.last.take_if(|outcome| outcome.is_ok()).is_some() {
                cx.waker().wake_by_ref();
            }
        } else if timer.is_none() {
            timer.set(Some(sleep_async(room.unwrap_or_default())));
        }
        let late = timer.as_pin_mut().map_or(Poll::Pending, |timer| timer.poll(cx));
        late.map(|()| Err(Reason::DeadlineExceeded))
    }

    /// Begins an attempt on the caller's `ready` service, or else on the clone. It is in flight from
    /// now on, even if its future is never polled.
    #[inline]
    fn send(&mut self, ready: Option<&mut S>) -> Stage<Body<S, Req, T>> {
        self.wait.take().into_iter().for_each(Wait::done);
        self.last = None;
        let request = self.spare.take().expect("a request without a spare is not retried");
        self.spare = (self.policy.try_clone)(&request);
        self.traits.can_clone = self.spare.is_some();

        let config = &self.policy.config(self.traits);
        let mut running = Running::default();
        self.call.begin(&mut running, config);
        let response = running.run(|| ready.unwrap_or(&mut self.service).call(request));
        let spare = self.spare.as_ref().filter(|_| config.idempotent != Idempotent::No);
        let hedging = spare.and_then(|_| Hedging::begin(config, || Arc::clone(&self.policy)));
        let resend = hedging.as_ref().and(spare).and_then(self.policy.try_clone);
        let resend = Resend(resend.map(|request| Box::new((self.service.clone(), request))));
        let timed = timed(self.call.timeout(config), timer, hedged(hedging, response, resend));
        Stage::Running { attempt: Scoped::new(running, pending(), timed) }
    }

    /// Counts an attempt, whose outcome is `None` if it was cut. Gives the outcome if the call ends.
    #[inline]
    fn conclude(
        &mut self,
        attempt: &mut Running,
        outcome: Option<Outcome<S, Req>>,
    ) -> Option<Outcome<S, Req>> {
        let (retrier, config) = (&self.policy.retrier, &self.policy.config(self.traits));
        let outcome = attempt.or_cut(outcome, || retrier.timed_out());
        let (call, seen) = (&mut self.call, outcome.as_ref().map(T::see));
        let goes_on = match retrier.judge(call, attempt, seen) {
            None => !call.succeeded(attempt, config),
            Some(mut verdict) => {
                if let Some((when, request)) = self.policy.when.as_ref().zip(self.spare.as_ref()) {
                    verdict = verdict.pin_doubt().and(when(request, seen));
                }
                let retry = retrier.failed(call, (attempt, &verdict), seen, false, config);
                retry.is_some_and(|retry| call.confirm(retry, config))
            }
        };
        if !goes_on {
            return Some(outcome);
        }
        self.last = Some(outcome);
        None
    }
}

impl<Req, E, T: ?Sized> Limits for Arc<RetryPolicy<Req, E, T>> {
    fn limits(&self) -> Shared<'_> {
        self.retrier.limits()
    }
}

/// A clone of the service and of the request, for a hedge.
struct Resend<S, Req>(Option<Box<(S, Req)>>);

impl<S: Service<Req>, Req> Again<S::Future> for Resend<S, Req> {
    fn poll_again(&mut self, cx: &mut Context<'_>) -> Poll<Option<S::Future>> {
        let Some(both) = &mut self.0 else { return Poll::Ready(None) };
        let is_ready = ready!(both.0.poll_ready(cx)).is_ok();
        Poll::Ready(self.0.take().filter(|_| is_ready).map(|mut both| both.0.call(both.1)))
    }
}
