//! A [`Retrier`] as a policy for tower's retry middleware.
//!
//! ```
//! use retry_core::{Policy, Retrier, tower::RetryPolicy};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
//! let retrier = Retrier::new(Policy::DEFAULT).when_ok::<http::Response<()>>(retry_core::http::verdict).shared();
//!
//! let (sent, log) = std::sync::mpsc::channel();
//! let service = ServiceBuilder::new()
//!     .layer(RetryPolicy::http(retrier).into_layer())
//!     .service_fn(|request: http::Request<String>| {
//!         sent.send(request.method().to_string()).unwrap();
//!         async { std::io::Result::Ok(http::Response::builder().status(503).body(()).unwrap()) }
//!     });
//!
//! for method in ["GET", "POST"] {
//!     let request = http::Request::builder().method(method).body(String::new()).unwrap();
//!     service.clone().oneshot(request).await.unwrap();
//! }
//! assert_eq!(log.try_iter().collect::<Vec<_>>(), ["GET", "GET", "GET", "POST"]);
//! # }
//! ```

use crate::call::Call;
use crate::call::interrupt::unless_dropped;
use crate::platform::sleep_async;
use crate::run::retrier::Sees;
use crate::{AnyValue, Retrier, Verdict};
use core::pin::Pin;
use std::boxed::Box;
use std::sync::Arc;

type Filter<Req, E, T> = dyn Fn(&Req, Result<&T, &E>) -> Verdict + Send + Sync;

/// Retries requests `Req` with the policy, condition, backoff, budget and hooks of a [`Retrier`].
///
/// tower's middleware cannot cut an attempt, so put a timeout layer inside this one. The
/// retrier's `timeout_s` then only keeps that much time free before the deadline.
#[must_use]
pub struct RetryPolicy<Req, E, T: ?Sized = dyn AnyValue> {
    retrier: Retrier<E, T>,
    try_clone: fn(&Req) -> Option<Req>,
    idempotent: fn(&Req) -> bool,
    when: Option<Arc<Filter<Req, E, T>>>,
    call: Call,
}

impl<Req, E, T: ?Sized> RetryPolicy<Req, E, T> {
    /// For any type of request.
    ///
    /// A request for which `try_clone` gives `None` is sent once. One that is not `idempotent`
    /// is sent again only after a failure that had [no effect](Verdict::no_effect).
    pub fn new(
        retrier: Retrier<E, T>,
        try_clone: fn(&Req) -> Option<Req>,
        idempotent: fn(&Req) -> bool,
    ) -> Self {
        Self { retrier, try_clone, idempotent, when: None, call: Call::NEW }
    }

    /// Replaces the test of which requests are safe to repeat, for example to trust an
    /// `Idempotency-Key` header.
    pub fn idempotent(self, idempotent: fn(&Req) -> bool) -> Self {
        Self { idempotent, ..self }
    }

    /// Retries a failure only if this agrees too. It sees the request and its outcome.
    pub fn when<V: Into<Verdict>>(
        self,
        when: impl Fn(&Req, Result<&T, &E>) -> V + Send + Sync + 'static,
    ) -> Self {
        Self { when: Some(Arc::new(move |request, outcome| when(request, outcome).into())), ..self }
    }

    /// The layer to add to a service.
    #[must_use]
    pub fn into_layer(self) -> tower::retry::RetryLayer<Self> {
        tower::retry::RetryLayer::new(self)
    }
}

impl<B: Clone, E, T: ?Sized> RetryPolicy<http::Request<B>, E, T> {
    /// For HTTP requests with a body that can be cloned. Only an idempotent method (not `POST`,
    /// `PATCH` or `CONNECT`) is repeated after a failure that may have taken effect.
    pub fn http(retrier: Retrier<E, T>) -> Self {
        Self::new(
            retrier,
            |request| Some(request.clone()),
            |request| request.method().is_idempotent(),
        )
    }
}

#[cfg(feature = "reqwest")]
impl<E, T: ?Sized> RetryPolicy<reqwest::Request, E, T> {
    /// [`http`](Self::http) for reqwest's requests. One with a streaming body is sent once.
    pub fn reqwest(retrier: Retrier<E, T>) -> Self {
        Self::new(retrier, reqwest::Request::try_clone, |request| request.method().is_idempotent())
    }
}

impl<Req, Res, E: 'static, T: Sees<Res> + ?Sized + 'static> tower::retry::Policy<Req, Res, E>
    for RetryPolicy<Req, E, T>
{
    type Future = Pin<Box<dyn Future<Output = ()> + Send + Sync>>;

    fn retry(&mut self, request: &mut Req, result: &mut Result<Res, E>) -> Option<Self::Future> {
        let outcome = result.as_ref().map(T::see);
        let mut verdict = self.retrier.judge(&self.call, outcome)?;
        if let Some(when) = &self.when {
            verdict = verdict.pin_doubt().and(when(request, outcome));
        }
        let idempotent = (self.idempotent)(request);
        let delay = self.retrier.failed(&mut self.call, outcome, &verdict, true, |setup| {
            setup.idempotent &= idempotent;
        })?;
        let retrier = self.retrier.clone();
        Some(Box::pin(unless_dropped(sleep_async(delay), move || retrier.refund())))
    }

    fn clone_request(&mut self, request: &Req) -> Option<Req> {
        // tower calls this as a request starts, and then clones the policy for that request.
        if self.call.context().retries() == 0 {
            self.call = self.retrier.start(true);
        }
        (self.try_clone)(request)
    }
}

impl<Req, E, T: ?Sized> Clone for RetryPolicy<Req, E, T> {
    fn clone(&self) -> Self {
        Self { retrier: self.retrier.clone(), when: self.when.clone(), ..*self }
    }
}

impl<Req, E, T: ?Sized> core::fmt::Debug for RetryPolicy<Req, E, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("RetryPolicy").field("retrier", &self.retrier).finish_non_exhaustive()
    }
}
