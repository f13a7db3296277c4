//! Retries inside a reqwest-middleware client, in place of reqwest-retry.
//!
//! ```
//! use retry_core::{Policy, reqwest::middleware::RetryMiddleware};
//!
//! let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
//!     .with(RetryMiddleware::new(Policy::DEFAULT))
//!     .build();
//! ```

mod failure;

pub use failure::Failure;

use super::body::Excerpt;
use super::exchange::{Exchange, is_idempotent, is_success};
use super::plain;
use crate::platform::lock;
use crate::{Policy, Retrier, Transient};
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Error, Middleware, Next};
use std::boxed::Box;
use std::sync::{Arc, Mutex};

/// Sends a request again if that is useful and safe, and waits as long as the server asks.
///
/// It retries what [`HttpClient::send`](super::HttpClient::send) calls retryable, up to the head of the
/// response. A request whose body is a stream is sent once. So is a POST or a PATCH without an
/// `Idempotency-Key` header, unless you say [`assume_no_redirects`](Self::assume_no_redirects). The
/// retrying calls around such a POST do not run again once it may have arrived.
///
/// When retrying stops at a response, that is given as `Ok` with its body unread, and with a
/// [`GiveUp`](crate::GiveUp) among its extensions. Any other failure is an `Error::Middleware` that holds
/// a [`RetryError`](crate::RetryError) of a [`Failure`], which [`GiveUp::find`](crate::GiveUp::find) reads.
///
/// `error_for_status` drops that `GiveUp` and the `Retry-After`, so a retrying function around the client would
/// send the request again too soon. There, fail with `Error::middleware(give_up)` instead.
#[derive(Clone)]
#[must_use]
pub struct RetryMiddleware {
    retrier: Arc<RetrierFor>,
    may_redirect: bool,
}

/// Gives the retrier for a host.
type RetrierFor = dyn Fn(&str) -> Retrier<Failure> + Send + Sync;

impl RetryMiddleware {
    /// Retries as `policy` says. Events and metrics name the calls `reqwest_middleware`.
    pub fn new(policy: Policy) -> Self {
        Self::with_retrier(Retrier::constant(policy).name("reqwest_middleware"))
    }

    /// Retries with the options of `retrier`, such as a budget, a breaker, a pacer, a timeout and hooks.
    ///
    /// With [`idempotent(true)`](Retrier::idempotent), every request counts as safe to repeat. A hedge
    /// applies to the requests that are.
    ///
    /// ```
    /// use retry_core::reqwest::middleware::{Failure, RetryMiddleware};
    /// use retry_core::{Budget, Policy, Retrier};
    /// use std::time::Duration;
    ///
    /// static BUDGET: Budget = Budget::new(10, 0.1);
    ///
    /// let retrier = Retrier::<Failure>::new(Policy::DEFAULT)
    ///     .name("registry")
    ///     .budget(&BUDGET)
    ///     .timeout(Duration::from_secs(10))
    ///     .on_retry(|retry| println!("attempt {} failed", retry.attempt()));
    /// let middleware = RetryMiddleware::with_retrier(retrier.shared());
    /// ```
    pub fn with_retrier(retrier: Retrier<Failure>) -> Self {
        Self::per_host(move |_| retrier.clone())
    }

    /// [`with_retrier`](Self::with_retrier) for a client that calls several hosts, so that a dead one does not
    /// open the breaker of the others.
    ///
    /// `retrier` is called once for each request, with the host of its URL, and the port unless that is the
    /// scheme's default. Look the limits up in a [`PerKey`](crate::PerKey), since new ones would learn nothing.
    ///
    /// ```
    /// use retry_core::reqwest::middleware::RetryMiddleware;
    /// use retry_core::{Breaker, PerKey, Policy, Retrier};
    ///
    /// static HOSTS: PerKey<String, Breaker> = PerKey::new();
    ///
    /// let middleware =
    ///     RetryMiddleware::per_host(|host| Retrier::new(Policy::DEFAULT).breaker(HOSTS.get(host)).shared());
    /// ```
    pub fn per_host(retrier: impl Fn(&str) -> Retrier<Failure> + Send + Sync + 'static) -> Self {
        Self { retrier: Arc::new(retrier), may_redirect: true }
    }

    /// Says that the client was built with `redirect::Policy::none()`, and that no later middleware
    /// sends a request twice.
    ///
    /// A refused connection or a 429 then had no effect, so even a POST without a key is sent again.
    /// Otherwise either could follow a redirect from a POST that took effect, and reqwest does not tell.
    pub fn assume_no_redirects(self) -> Self {
        Self { may_redirect: false, ..self }
    }

    /// Makes one attempt.
    async fn send(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Failure> {
        let exchange = Exchange::begin(request.method(), request.headers(), self.may_redirect);
        match next.run(request, extensions).await {
            Ok(response) if is_success(response.status()) => Ok(response),
            Ok(response) => Err(Failure::answered(
                exchange.judge(&response, &Excerpt::default(), None),
                response,
            )),
            Err(error) => {
                let verdict = match &error {
                    Error::Reqwest(error) => plain::if_sent_once(error),
                    // A middleware may fail after it has sent the request.
                    Error::Middleware(_) => error.verdict().in_doubt(),
                };
                Err(Failure::unanswered(exchange.fail(verdict), error))
            }
        }
    }
}

impl core::fmt::Debug for RetryMiddleware {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("RetryMiddleware")
            .field("may_redirect", &self.may_redirect)
            .finish_non_exhaustive()
    }
}

#[async_trait::async_trait]
impl Middleware for RetryMiddleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Error> {
        let spare = request.try_clone();
        // What comes before an `@` is a user and a password.
        let host = request.url().authority().rsplit('@').next().unwrap_or_default();
        let mut retrier = (self.retrier)(host);
        let settings = &mut retrier.settings;
        settings.idempotent =
            settings.idempotent.for_request(is_idempotent(request.method(), request.headers()));
        settings.is_once = spare.is_none();
        let mut first = Some(request);
        // An attempt cannot borrow these from the closure, so it takes a copy and puts that back.
        let extensions = &Mutex::new(extensions);
        let attempt = || {
            let request = first.take().or_else(|| spare.as_ref()?.try_clone());
            let (request, next) =
                (request.expect("a request without a spare is sent once"), next.clone());
            async move {
                let mut own = lock(extensions).clone();
                let outcome = self.send(request, &mut own, next).await;
                **lock(extensions) = own;
                outcome
            }
        };
        retrier.retry_async(attempt).await.or_else(failure::hand_over)
    }
}
