//! Keeps a request from being sent by anything but the client that started it.
//!
//! reqwest's own `send` would hide a request from the retrying calls around it, which could then
//! repeat a POST. So requests are started on a *starter*, a client that can never connect. Each also
//! bears its [`Owner`], since another client would add its own credentials.

use crate::integrations::transport::find;
use core::error::Error;
use core::fmt;
use core::future::{Ready, ready};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::task::{Context, Poll};
use std::boxed::Box;
use std::sync::OnceLock;
use tower_service::Service;

/// Names a client and its clones.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Owner(pub(super) usize);

impl Owner {
    pub(super) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// The starter in `cell`. One serves the whole process, because a blocking client has a thread of its own.
pub(super) fn starter<C>(
    cell: &'static OnceLock<C>,
    build: impl FnOnce() -> reqwest::Result<C>,
) -> reqwest::Result<&'static C> {
    match cell.get() {
        Some(starter) => Ok(starter),
        None => build().map(|starter| cell.get_or_init(|| starter)),
    }
}

/// Stands in for a builder's own `tls_certs_only`, which exists only if reqwest has a TLS feature.
///
/// A starter is given no root certificates. It would otherwise load the system's, and fail to build
/// where there are none, as in an empty container whose real client brings its own.
#[allow(dead_code, reason = "with TLS, the builder's own method is called")]
pub(super) trait WithoutTls: Sized {
    fn tls_certs_only(self, _: [(); 0]) -> Self {
        self
    }
}

impl WithoutTls for reqwest::ClientBuilder {}

#[cfg(feature = "reqwest-blocking")]
impl WithoutTls for reqwest::blocking::ClientBuilder {}

/// Wraps the connector of a starter, and never calls it.
#[derive(Clone)]
pub(super) struct NeverConnect<S>(pub(super) S);

impl<S: Service<R>, R> Service<R> for NeverConnect<S> {
    type Response = S::Response;
    type Error = Box<dyn Error + Send + Sync>;
    type Future = Ready<Result<S::Response, Self::Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: R) -> Self::Future {
        ready(Err(Misuse::OwnSend.into()))
    }
}

/// Whether `error` comes from a starter, and not from the source of a body that was being sent.
pub(super) fn has_refused(error: &reqwest::Error) -> bool {
    error.is_request() && find::<hyper::Error>(error).is_none() && find::<Misuse>(error).is_some()
}

/// Why a request was not sent.
#[derive(Debug)]
pub(super) enum Misuse {
    OwnSend,
    OtherClient,
}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OwnSend => {
                "nothing was sent: write `http.send(request)` in place of `request.send()`"
            }
            Self::OtherClient => "nothing was sent: send a request with the client that started it",
        })
    }
}

impl Error for Misuse {}
