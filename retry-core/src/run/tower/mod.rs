//! A [`Retrier`] as a layer for tower's services.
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

mod future;
mod service;

pub use future::ResponseFuture;
pub use service::{Retry, RetryLayer};

use crate::call::config::{Config, Idempotent, Site};
use crate::platform::Clock;
use crate::{AnyValue, Retrier, Verdict};
use std::sync::Arc;

type Filter<Req, E, T> = dyn Fn(&Req, Result<&T, &E>) -> Verdict + Send + Sync;

/// Retries requests `Req` with all the options of a [`Retrier`].
///
/// A retry needs the inner service to be ready again. If that fails, or does not happen before the
/// deadline, the caller gets the outcome of the last attempt. So unlike the other forms, the layer
/// keeps that outcome during the wait. There is one exception. If the service is busy and there is no
/// deadline, a failed *response* is dropped, because it may hold the connection that the service is
/// waiting for. Should the service then fail, the caller gets that error.
#[must_use]
pub struct RetryPolicy<Req, E, T: ?Sized = dyn AnyValue> {
    retrier: Retrier<E, T>,
    try_clone: fn(&Req) -> Option<Req>,
    idempotent: fn(&Req) -> bool,
    when: Option<Arc<Filter<Req, E, T>>>,
    site: Site,
}

impl<Req, E, T: ?Sized> RetryPolicy<Req, E, T> {
    /// For any type of request.
    ///
    /// A request for which `try_clone` gives `None` is sent once. One that is not `idempotent`
    /// is sent again only after a failure that had [no effect](Verdict::no_effect). If the retrier says
    /// [`idempotent`](Retrier::idempotent) or [`read_only`](Retrier::read_only), that holds for every request.
    #[track_caller]
    pub fn new(
        retrier: Retrier<E, T>,
        try_clone: fn(&Req) -> Option<Req>,
        idempotent: fn(&Req) -> bool,
    ) -> Self {
        Self { retrier, try_clone, idempotent, when: None, site: Site::of::<Req>() }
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
    pub fn into_layer(self) -> RetryLayer<Req, E, T> {
        RetryLayer(Arc::new(self))
    }

    /// The options for a request that is `idempotent` or not.
    fn config(&self, idempotent: Idempotent) -> Config<'_> {
        Config { idempotent, ..self.retrier.config(&self.site, Clock::Async) }
    }
}

impl<B: Clone, E, T: ?Sized> RetryPolicy<http::Request<B>, E, T> {
    /// For HTTP requests with a body that can be cloned. Only an idempotent method (not `POST`,
    /// `PATCH` or `CONNECT`) is repeated after a failure that may have taken effect.
    #[track_caller]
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
    #[track_caller]
    pub fn reqwest(retrier: Retrier<E, T>) -> Self {
        Self::new(retrier, reqwest::Request::try_clone, |request| request.method().is_idempotent())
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
