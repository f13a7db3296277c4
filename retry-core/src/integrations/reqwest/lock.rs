//! Keeps reqwest's own `send` from sending a request that one of our clients has started.
//!
//! That method would hide the request from the retrying calls around it, which could then repeat a
//! POST. A `RequestBuilder` has no place for a mark of ours, so it gets a version of HTTP that
//! hyper refuses before it connects.

use core::error::Error;
use http::Version;
use std::io;
use std::string::ToString;

pub(super) const LOCKED: Version = Version::HTTP_09;

pub(super) fn unlock(version: &mut Version) {
    if *version == LOCKED {
        *version = Version::default();
    }
}

/// An error that names the mistake, if `error` is hyper's refusal.
pub(super) fn explain(error: &reqwest::Error) -> Option<io::Error> {
    let advice = "nothing was sent: write `http.send(request)` in place of `request.send()`";
    let is_refusal = error.source()?.to_string().contains("UserUnsupportedVersion");
    is_refusal.then(|| io::Error::new(io::ErrorKind::InvalidInput, advice))
}
