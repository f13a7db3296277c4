//! The client for code that is not async. It needs the `reqwest-blocking` feature.
//!
//! ```
//! use retry_core::reqwest::{HttpError, blocking::HttpClient};
//! use retry_core::retrying;
//!
//! #[retrying]
//! fn download(http: &HttpClient, url: &str) -> Result<String, HttpError> {
//!     Ok(http.send(http.get(url))?.text()?)
//! }
//!
//! let http = HttpClient::new(reqwest::blocking::Client::builder())?;
//! assert!(download(&http, "not a URL").is_err());
//! # Ok::<(), reqwest::Error>(())
//! ```

mod body;

use super::HttpError;
use super::client::{build_client, request_starters};
use super::exchange::{Exchange, is_success};
use super::guard::{self, Misuse, Owner};
use reqwest::blocking::{Client, ClientBuilder, Request, RequestBuilder, Response};
use std::format;

/// A blocking request has no extensions that can be read, so its owner follows this in the URL's
/// fragment, which no client sends.
const MARK: &str = "retry-core-client-";

/// The blocking twin of [the async client](super::HttpClient), with the same rules.
///
/// A blocking read cannot be ended, so a failed response whose body stalls holds a thread until the client's
/// timeout. While a host holds eight, its failed responses are judged without their bodies.
///
/// The builder's timeout limits each read of a body, so set one on the request to limit the whole of it.
/// Until a request is sent, the fragment of its URL names the client that started it.
#[derive(Clone)]
pub struct HttpClient {
    client: Client,
    starter: &'static Client,
    owner: Owner,
    may_redirect: bool,
}

impl HttpClient {
    /// Builds the client, with no redirects and none of reqwest's own retries.
    ///
    /// # Errors
    ///
    /// It fails as [the async client's `new`](super::HttpClient::new) does.
    ///
    /// # Panics
    ///
    /// Where the async client's `new` does, and inside an async runtime, as reqwest's blocking client may.
    pub fn new(builder: ClientBuilder) -> reqwest::Result<Self> {
        let client = Self::with_redirects(builder.redirect(reqwest::redirect::Policy::none()))?;
        Ok(Self { may_redirect: false, ..client })
    }

    /// Builds a client that keeps the builder's redirect policy, and whose failures are all in doubt, as
    /// [the async client's `with_redirects`](super::HttpClient::with_redirects) does.
    ///
    /// # Errors
    ///
    /// It fails as [`new`](Self::new) does.
    ///
    /// # Panics
    ///
    /// Where `new` does.
    pub fn with_redirects(builder: ClientBuilder) -> reqwest::Result<Self> {
        build_client!(builder)
    }

    request_starters!();

    /// Sends the request once, and gives the response if its status is 2xx, 101 or 304.
    ///
    /// # Errors
    ///
    /// They are those of [the async client's `send`](super::HttpClient::send).
    pub fn send(&self, request: RequestBuilder) -> Result<Response, HttpError> {
        match unmark(request.build().map_err(HttpError::unbuilt)?) {
            (request, Some(owner)) if owner == self.owner => self.exchange(request),
            _ => Err(HttpError::misused(Misuse::OtherClient)),
        }
    }

    /// [`send`](Self::send) for a request that is already built.
    ///
    /// # Errors
    ///
    /// They are those of [the async client's `execute`](super::HttpClient::execute).
    pub fn execute(&self, request: Request) -> Result<Response, HttpError> {
        match unmark(request) {
            (_, Some(owner)) if owner != self.owner => Err(HttpError::misused(Misuse::OtherClient)),
            (request, _) => self.exchange(request),
        }
    }

    fn exchange(&self, request: Request) -> Result<Response, HttpError> {
        let exchange = Exchange::begin(request.method(), request.headers(), self.may_redirect);
        match self.client.execute(request) {
            Err(error) => Err(exchange.unanswered(error)),
            Ok(response) if !is_success(response.status()) => {
                Err(exchange.failed(&body::head(&response), body::excerpt(response)))
            }
            Ok(response) if exchange.is_repeatable() => Ok(body::repeatable(response)),
            Ok(response) => Ok(response),
        }
    }
}

#[allow(clippy::unnecessary_wraps, reason = "the async client's can fail")]
fn mark(mut request: Request, owner: Owner) -> Option<Request> {
    let fragment = format!("{}{MARK}{}", request.url().fragment().unwrap_or_default(), owner.0);
    request.url_mut().set_fragment(Some(&fragment));
    Some(request)
}

fn unmark(mut request: Request) -> (Request, Option<Owner>) {
    let url = request.url().clone();
    let owner = url.fragment().and_then(|it| it.rsplit_once(MARK)).and_then(|(fragment, owner)| {
        request.url_mut().set_fragment(Some(fragment).filter(|it| !it.is_empty()));
        owner.parse().ok().map(Owner)
    });
    (request, owner)
}

impl core::fmt::Debug for HttpClient {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("HttpClient").finish_non_exhaustive()
    }
}
