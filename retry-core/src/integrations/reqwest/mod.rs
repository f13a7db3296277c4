//! An HTTP client that knows which requests are safe to send again.
//!
//! Send requests with [`HttpClient`], and return [`HttpError`]. A bare `#[retrying]` then retries
//! what can heal, honours `Retry-After`, and never repeats a POST that has no idempotency key and
//! may have arrived.
//!
//! ```
//! use retry_core::reqwest::{HttpClient, HttpError};
//! use retry_core::retrying;
//!
//! #[retrying]
//! async fn charge(http: &HttpClient, url: &str, key: &str) -> Result<String, HttpError> {
//!     let request = http.post(url).header("Idempotency-Key", key).body("1200 cents");
//!     Ok(http.send(request).await?.text().await?)
//! }
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> reqwest::Result<()> {
//! let http = HttpClient::new(reqwest::Client::builder())?;
//! assert!(charge(&http, "not a URL", "order-17").await.is_err());
//! # Ok(()) }
//! ```
//!
//! A plain `reqwest::Error` is [`Transient`](crate::Transient) too, but it knows neither the method
//! nor whether a redirect came first. It is always in doubt.

mod plain;

// In a browser, reqwest can neither block nor turn redirects off.
#[cfg(all(feature = "reqwest-blocking", os))]
pub mod blocking;
#[cfg(os)]
mod body;
#[cfg(os)]
mod client;
#[cfg(os)]
mod code;
#[cfg(os)]
mod error;
#[cfg(os)]
mod exchange;
#[cfg(os)]
mod guard;
#[cfg(all(feature = "reqwest-middleware", os))]
pub mod middleware;

#[cfg(os)]
pub use {client::HttpClient, error::HttpError};
