//! The client for code that is not async.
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

use super::client::request_starters;
use super::error::{BODY_LIMIT, HttpError};
use super::exchange::{Exchange, Outcome};
use super::lock;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::{redirect, retry};
use std::io::Read;
use std::vec::Vec;

/// The blocking twin of [the async client](super::HttpClient), with the same rules.
#[derive(Clone, Debug)]
pub struct HttpClient(Client);

impl HttpClient {
    /// Builds the client, with no redirects and none of reqwest's own retries.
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
    /// # Errors
    ///
    /// They are those of [the async client's `send`](super::HttpClient::send).
    pub fn send(&self, request: RequestBuilder) -> Result<Response, HttpError> {
        let mut request = request.build().map_err(HttpError::unbuilt)?;
        lock::unlock(request.version_mut());
        let exchange = Exchange::begin(request.method(), request.headers());
        match exchange.end(self.0.execute(request)) {
            Outcome::Success(response) => Ok(response),
            Outcome::Unanswered(error) => Err(error),
            Outcome::Failed(verdict, mut response) => {
                let mut body = Vec::new();
                // The status stands even if its body is cut.
                drop(response.by_ref().take(BODY_LIMIT as u64).read_to_end(&mut body));
                Err(HttpError::answered(verdict, &response, body))
            }
        }
    }
}
