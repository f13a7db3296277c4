//! The loop of the tower layer. It is a state machine, because a service has to name its future.

use super::RetryPolicy;
use crate::Reason;
use crate::call::Call;
use crate::call::config::Idempotent;
use crate::call::hedging::{Bodies, Hedged, hedged};
use crate::call::race::{Race, timed};
use crate::limit::{Limits, Shared};
use crate::parts::Sees;
use crate::platform::{Timer, sleep_async, timer};
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::time::Duration;
use std::boxed::Box;
use std::sync::Arc;
use tower_service::Service;

type Outcome<S, Req> = Result<<S as Service<Req>>::Response, <S as Service<Req>>::Error>;
type Policy<S, Req, T> = Arc<RetryPolicy<Req, <S as Service<Req>>::Error, T>>;
type Body<S, Req, T> = Hedged<<S as Service<Req>>::Future, Requests<S, Req>, Policy<S, Req, T>>;

/// The future of a [`Retry`](super::Retry) service.
#[must_use = "futures do nothing unless they are polled"]
pub struct ResponseFuture<S: Service<Req>, Req, T: ?Sized>(
    // It is dropped as soon as the call ends, since the service may hold a permit.
    Option<Box<Retrying<S, Req, T>>>,
);

struct Retrying<S: Service<Req>, Req, T: ?Sized> {
    call: Call,
    stage: Stage<Body<S, Req, T>>,
    service: S,
    /// The request for the next attempt.
    spare: Option<Req>,
    /// The outcome of the last attempt, for the case that no other follows.
    last: Option<Outcome<S, Req>>,
    idempotent: Idempotent,
    policy: Policy<S, Req, T>,
}

enum Stage<F> {
    Waiting(Pin<Box<Timer>>),
    /// The attempt is admitted. The timer is the time left for the service to get ready.
    Readying(Option<Pin<Box<Timer>>>),
    Running(Pin<Box<Race<F, Timer>>>),
    Ended,
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> ResponseFuture<S, Req, T> {
    /// Sends `request` at once if the call admits it, since `service` is ready for it now.
    pub(super) fn start(policy: &Policy<S, Req, T>, service: &mut S, request: Req) -> Self {
        let idempotent =
            policy.retrier.settings.idempotent.for_request((policy.idempotent)(&request));
        let mut retrying = Box::new(Retrying {
            call: policy.retrier.start(&policy.config(idempotent)),
            stage: Stage::Ended,
            service: service.clone(),
            spare: Some(request),
            last: None,
            idempotent,
            policy: Arc::clone(policy),
        });
        retrying.admit();
        if let Stage::Readying(_) = retrying.stage {
            retrying.send(Some(service));
        } else {
            // Being ready can mean holding a permit, which only a call or a drop gives back.
            *service = service.clone();
        }
        Self(Some(retrying))
    }
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> Future
    for ResponseFuture<S, Req, T>
{
    type Output = Outcome<S, Req>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let outcome = ready!(self.0.as_mut().expect("polled after it ended").poll(cx));
        self.0 = None;
        Poll::Ready(outcome)
    }
}

impl<S: Service<Req> + Clone, Req, T: Sees<S::Response> + ?Sized> Retrying<S, Req, T> {
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Outcome<S, Req>> {
        loop {
            match &mut self.stage {
                Stage::Waiting(timer) => {
                    if self.call.poll_turn(cx).is_pending() {
                        ready!(timer.as_mut().poll(cx));
                    }
                    self.admit();
                }
                Stage::Readying(_) => match ready!(self.poll_ready(cx)) {
                    Ok(()) => self.send(None),
                    Err(reason) => {
                        self.call.give_up(reason, &self.policy.config(self.idempotent));
                        self.stage = Stage::Ended;
                    }
                },
                Stage::Running(attempt) => {
                    let outcome = ready!(self.call.run(|| attempt.as_mut().poll(cx)));
                    self.call.run(|| self.stage = Stage::Ended);
                    if !self.ends(outcome) {
                        self.admit();
                    }
                }
                Stage::Ended => {
                    return Poll::Ready(
                        self.last.take().unwrap_or_else(|| Err(self.policy.retrier.rejected())),
                    );
                }
            }
        }
    }

    /// Asks the call for its next attempt.
    fn admit(&mut self) {
        self.stage = if self.call.is_held(&self.policy.config(self.idempotent)) {
            Stage::Waiting(Box::pin(sleep_async(self.call.delay())))
        } else if self.call.is_refused() {
            Stage::Ended
        } else {
            Stage::Readying(None)
        };
    }

    /// Waits for the service, or gives the reason why no attempt can follow.
    ///
    /// The timer is set only once the service is seen to be busy. So a wait that ends right on the
    /// deadline is followed by its attempt, as it is in the other forms.
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Reason>> {
        let room = self.call.room_for(Duration::ZERO, &self.policy.config(self.idempotent));
        if self.last.is_some() && self.call.is_forbidden() {
            return Poll::Ready(Err(Reason::NotIdempotent));
        }
        let Stage::Readying(timer) = &mut self.stage else { unreachable!() };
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
            return Poll::Pending;
        }
        let timer = timer.get_or_insert_with(|| Box::pin(sleep_async(room.unwrap_or_default())));
        timer.as_mut().poll(cx).map(|()| Err(Reason::DeadlineExceeded))
    }

    /// Begins an attempt on the caller's `ready` service, or else on the clone. It is in flight from
    /// now on, even if its future is never polled.
    fn send(&mut self, ready: Option<&mut S>) {
        let Self { call, service, spare, policy, .. } = self;
        let request = spare.take().expect("a request without a spare is not retried");
        (self.last, *spare) = (None, (policy.try_clone)(&request));
        if spare.is_none() {
            call.make_last(Reason::AttemptsExhausted);
        }

        let config = &policy.config(self.idempotent);
        call.begin(config);
        let first = Some(call.run(|| ready.unwrap_or(service).call(request)));
        let hedging = call.hedging(Arc::clone(policy), config);
        let second = hedging.as_ref().and(spare.as_ref()).and_then(policy.try_clone);
        let requests = Requests { first, second: second.map(|request| (service.clone(), request)) };
        self.stage =
            Stage::Running(Box::pin(timed(call.timeout(config), timer, hedged(hedging, requests))));
    }

    /// Counts an attempt, whose outcome is `None` if it was cut. Tells whether the call ends.
    fn ends(&mut self, outcome: Option<Outcome<S, Req>>) -> bool {
        let (retrier, config) = (&self.policy.retrier, &self.policy.config(self.idempotent));
        let outcome = self.last.insert(self.call.or_cut(outcome, retrier.timed_out()));
        let seen = outcome.as_ref().map(T::see);
        let failure = retrier.judge(&self.call, seen).map(|verdict| {
            let filter = self.policy.when.as_ref().zip(self.spare.as_ref());
            filter.map_or(verdict, |(when, request)| verdict.keep_doubt().and(when(request, seen)))
        });
        let retry = retrier.decide(&mut self.call, failure, seen, config);
        self.call.ends_with(retry, config)
    }
}

/// An attempt is dropped inside its scope, since a destructor can make calls. A wait gives its retry back.
impl<S: Service<Req>, Req, T: ?Sized> Drop for Retrying<S, Req, T> {
    fn drop(&mut self) {
        self.call.run(|| self.stage = Stage::Ended);
        self.call.refund(self.policy.limits().budget);
    }
}

impl<Req, E, T: ?Sized> Limits for Arc<RetryPolicy<Req, E, T>> {
    fn limits(&self) -> Shared<'_> {
        self.retrier.limits()
    }
}

/// The request that was sent, and for a hedge, a clone of it and of the service.
struct Requests<S: Service<Req>, Req> {
    first: Option<S::Future>,
    second: Option<(S, Req)>,
}

impl<S: Service<Req>, Req> Bodies<S::Future> for Requests<S, Req> {
    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<S::Future>> {
        let (None, Some((service, _))) = (&self.first, &mut self.second) else {
            return Poll::Ready(self.first.take());
        };
        let is_ready = ready!(service.poll_ready(cx)).is_ok();
        Poll::Ready(
            self.second
                .take()
                .filter(|_| is_ready)
                .map(|(mut service, request)| service.call(request)),
        )
    }
}
