//! Verdicts on reqwest's own errors and responses.

use crate::condition::{HasStatus, chain, status_verdict};
use crate::http::Response;
use crate::integrations::transport;
use crate::{Transient, Verdict};
use core::error::Error;
use http::{HeaderMap, StatusCode};
use std::io;
use std::string::ToString;

/// Retries timeouts, failures to connect, reset or closed connections, and cut bodies. It stops at
/// invalid JSON, a rejected certificate, and an https URL on a client without TLS. An error from
/// `error_for_status` is judged by its status, as in [`http::verdict`](crate::http::verdict), but
/// has lost its `Retry-After`.
///
/// Every such error is in doubt. reqwest follows redirects, and does not say whether it did, so
/// even a refused connection may come after a request that took effect.
/// [`HttpClient`](crate::reqwest::HttpClient) can tell.
impl Transient for reqwest::Error {
    fn verdict(&self) -> Verdict {
        if_sent_once(self).in_doubt()
    }
}

/// The verdict on an error, if no other request went before the one that failed.
pub(super) fn if_sent_once(error: &reqwest::Error) -> Verdict {
    if let Some(status) = error.status() {
        return status_verdict(status.as_u16(), None);
    }
    // Under hyper's error, a failure to connect is that of a stream which feeds the body.
    let connected = transport::find::<hyper::Error>(error).is_some();
    #[cfg(os)]
    if super::guard::has_refused(error) {
        return Verdict::stop().no_effect();
    } else if error.is_request() && error.is_connect() && !connected {
        return transport::not_connected(error);
    }
    if error.is_builder() {
        Verdict::stop().no_effect()
    } else if error.is_request() {
        transport::unanswered(error)
    } else if error.is_timeout() || connected || chain(error).skip(1).any(is_cut_short) {
        // A cut body is a decode error, like invalid JSON. Only its cause tells them apart.
        Verdict::retry()
    } else {
        Verdict::stop()
    }
}

/// Whether a decompressor ran out of input. If a body has no length, or a proxy has passed on a part as
/// the whole, nothing else shows the cut. The one for deflate says so only in its text.
fn is_cut_short(cause: &(dyn Error + 'static)) -> bool {
    cause.downcast_ref().is_some_and(|error: &io::Error| {
        error.kind() == io::ErrorKind::UnexpectedEof || error.to_string() == "unexpected BufError"
    })
}

impl HasStatus for reqwest::Error {
    fn status(&self) -> Option<u16> {
        self.status().map(|status| status.as_u16())
    }

    fn may_follow_redirect(&self) -> bool {
        true
    }
}

impl Response for reqwest::Response {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}

#[cfg(all(feature = "reqwest-blocking", os))]
impl Response for reqwest::blocking::Response {
    fn head(&self) -> (StatusCode, &HeaderMap) {
        (self.status(), self.headers())
    }
}
