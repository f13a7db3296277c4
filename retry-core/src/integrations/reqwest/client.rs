//! The async client.

use super::error::{BODY_LIMIT, HttpError};
use super::exchange::{Exchange, Outcome};
use super::lock;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, redirect, retry};
use std::vec::Vec;

/// Writes the methods that start a request, for the `RequestBuilder` that is in scope.
macro_rules! request_starters {
    () => {
        request_starters!(get GET, head HEAD, post POST, put PUT, patch PATCH, delete DELETE);
    };
    ($($name:ident $method:ident),*) => {
        /// Starts a request. Finish it as usual, and pass it to [`send`](Self::send). The request's
        /// own `send` method fails, and sends nothing.
        pub fn request(&self, method: http::Method, url: impl reqwest::IntoUrl) -> RequestBuilder {
            self.0.request(method, url).version(lock::LOCKED)
        }

        $(
            #[doc = concat!("Starts a ", stringify!($method), " request, for [`send`](Self::send).")]
            pub fn $name(&self, url: impl reqwest::IntoUrl) -> RequestBuilder {
                self.request(http::Method::$method, url)
            }
        )*
    };
}
pub(super) use request_starters;

/// A reqwest client that sends each request exactly as often as it is asked to.
///
/// It retries nothing itself. It gives the retrying function around it an [`HttpError`] that says
/// whether another attempt is useful and safe. Clones share one pool of connections.
#[derive(Clone)]
pub struct HttpClient(Client);

impl HttpClient {
    /// Builds the client. It follows no redirect and leaves out reqwest's own retries, whatever the
    /// builder says, because either would send requests that no error tells of.
    ///
    /// # Errors
    ///
    /// It fails if [`ClientBuilder::build`] does.
    pub fn new(builder: ClientBuilder) -> reqwest::Result<Self> {
        builder.redirect(redirect::Policy::none()).retry(retry::never()).build().map(Self)
    }

    request_starters!();

    /// Sends the request once, and gives the response if its status is 2xx, 101 or 304.
    ///
    /// A POST or a PATCH is safe to repeat only if the request itself has an `Idempotency-Key`
    /// header. Without one, the retrying calls around it do not run again once it may have arrived,
    /// even if it succeeded and something after it failed. A function that writes
    /// `idempotent = true` lifts this.
    ///
    /// # Errors
    ///
    /// | failure | retried | effect |
    /// | --- | --- | --- |
    /// | no connection, or a stream that HTTP/2 refused | yes | none |
    /// | a bad URL or header, a rejected certificate, https without TLS | no | none |
    /// | a timeout or a lost connection | yes | in doubt |
    /// | 409, if the request has a key | yes | in doubt |
    /// | a redirect | no | in doubt |
    /// | any other status | as in [`http::verdict`](crate::http::verdict) | the same |
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, HttpError> {
        let mut request = request.build().map_err(HttpError::unbuilt)?;
        lock::unlock(request.version_mut());
        let exchange = Exchange::begin(request.method(), request.headers());
        match exchange.end(self.0.execute(request).await) {
            Outcome::Success(response) => Ok(response),
            Outcome::Unanswered(error) => Err(error),
            Outcome::Failed(verdict, mut response) => {
                let mut body = Vec::new();
                while body.len() < BODY_LIMIT {
                    // The status stands even if its body is cut.
                    let Ok(Some(chunk)) = response.chunk().await else { break };
                    body.extend_from_slice(&chunk);
                }
                Err(HttpError::answered(verdict, &response, body))
            }
        }
    }
}

/// It leaves out the default headers, which can hold secrets.
impl core::fmt::Debug for HttpClient {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("HttpClient").finish_non_exhaustive()
    }
}
