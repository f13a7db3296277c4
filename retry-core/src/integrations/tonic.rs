//! Verdicts on gRPC statuses.
//!
//! ```
//! use retry_core::{Policy, retrying};
//! use tonic::Status;
//!
//! #[retrying(policy = Policy::OTEL_EXPORTER, when = retry_core::tonic::otlp, sleep = |_| ())]
//! fn export(answers: &mut Vec<Result<(), Status>>) -> Result<(), Status> {
//!     answers.remove(0)
//! }
//!
//! assert!(export(&mut vec![Err(Status::aborted("conflict")), Ok(())]).is_ok());
//! ```

use super::transport::{self, find};
use crate::classify::verdict::Decision;
use crate::{GiveUp, Rejected, TimedOut, Transient, Verdict};
use core::error::Error;
use core::time::Duration;
use prost::Message;
use std::string::ToString;
use std::sync::Arc;
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};
use tonic_types::{RetryInfo, pb};

/// | failure | retried | effect |
/// | --- | --- | --- |
/// | no connection, or a stream that HTTP/2 refused | yes | none |
/// | a rejected certificate, https without TLS | no | none |
/// | `Unavailable`, `DeadlineExceeded`, tonic's own timeout, a broken connection | yes | in doubt |
/// | a proxy's 429, 502, 503 or 504, with or without a page | yes | in doubt |
/// | `ResourceExhausted` with a hint | yes, as throttled | in doubt |
/// | a peer that does not speak HTTP/2, a message over a size limit, any other code | no | in doubt |
///
/// The hint is the longer of `grpc-retry-pushback-ms` and `RetryInfo`. A negative or unreadable
/// pushback means stop.
///
/// Every code is in doubt, because a streaming call can be refused after its earlier messages took
/// effect. [`unary`] knows more of a call that has only one message.
impl Transient for Status {
    fn verdict(&self) -> Verdict {
        judge(self, is_retryable(self))
    }
}

/// The error of `connect`. A failure to connect had no effect, and is retried unless it is a rejected
/// certificate or https without TLS. A bad URI is not retried.
#[cfg(not(target_family = "wasm"))]
impl Transient for tonic::transport::Error {
    fn verdict(&self) -> Verdict {
        let Some(source) = self.source() else { return Verdict::stop().no_effect() };
        // A channel that is used as a tower service also fails with this, after it has sent a request.
        if find::<hyper::Error>(source).is_some() {
            transport::unanswered(source)
        } else if is_from_connector(self) {
            transport::not_connected(self)
        } else if find::<tonic::TimeoutExpired>(source).is_some() {
            Verdict::retry()
        } else {
            find::<std::io::Error>(source).map_or(Verdict::stop(), |it| it.verdict().unsure())
        }
    }
}

/// A cut attempt is `DeadlineExceeded`.
impl From<TimedOut> for Status {
    fn from(timed_out: TimedOut) -> Self {
        Self::deadline_exceeded(timed_out.to_string())
    }
}

/// A call that a breaker refused is `Unavailable`, and had no effect.
impl From<Rejected> for Status {
    fn from(rejected: Rejected) -> Self {
        let mut status = Self::unavailable(rejected.to_string());
        status.set_source(Arc::new(rejected));
        status
    }
}

/// The condition of a call with one request and one answer, for `when`.
///
/// It retries what a `Status` does, and knows that `InvalidArgument`, `NotFound`,
/// `FailedPrecondition`, `PermissionDenied` and `Unauthenticated` had no effect.
///
/// `AlreadyExists` and `Aborted` stay in doubt because they can speak of an earlier copy of the same
/// request. `Unimplemented` does, because tonic also raises it for an answer that it cannot decompress.
pub fn unary(status: &Status) -> Verdict {
    judge_unary(status, is_retryable(status))
}

/// The condition of OTLP exporters, for `when`.
///
/// As OpenTelemetry's specification asks, it retries `Cancelled`, `DeadlineExceeded`, `Aborted`,
/// `OutOfRange`, `Unavailable` and `DataLoss`, and `ResourceExhausted` only with `RetryInfo`. It
/// judges a failed connection as a `Status` does, and does not retry a message over tonic's size
/// limit.
pub fn otlp(status: &Status) -> Verdict {
    use Code::{Aborted, Cancelled, DataLoss, DeadlineExceeded, Unavailable};
    let retryable = match status.code() {
        Cancelled | DeadlineExceeded | Aborted | Unavailable | DataLoss => true,
        Code::OutOfRange => !status.message().contains("message length too large"),
        Code::ResourceExhausted => retry_info(status).is_some(),
        _ => is_outage_page(status),
    };
    judge_unary(status, retryable)
}

fn is_retryable(status: &Status) -> bool {
    match status.code() {
        Code::Unavailable | Code::DeadlineExceeded => true,
        // A server built on tonic reports a missed `grpc-timeout` in just this way.
        Code::Cancelled => status.message() == tonic::TimeoutExpired(()).to_string(),
        Code::ResourceExhausted => pushback(status).is_some() || retry_info(status).is_some(),
        _ => is_outage_page(status),
    }
}

/// Whether a proxy answered with a page, under an HTTP status that gRPC maps to `Unavailable`. tonic
/// tries to decode the page as a message, and keeps the HTTP status only in its text.
fn is_outage_page(status: &Status) -> bool {
    let http = status.message().split_once("while receiving response with status: ");
    let http = http.and_then(|(_, http)| http.get(..3));
    status.code() == Code::Internal && matches!(http, Some("429" | "502" | "503" | "504"))
}

/// Whether no connection could be made.
fn is_from_connector(error: &(dyn Error + 'static)) -> bool {
    // Around a custom connector, `connect_timeout` is a bare `std::io::Error`. Once a channel is connected,
    // hyper wraps those.
    #[cfg(not(target_family = "wasm"))]
    if let Some(cause) = error.downcast_ref().and_then(tonic::transport::Error::source) {
        if cause.downcast_ref().map(std::io::Error::kind) == Some(std::io::ErrorKind::TimedOut) {
            return true;
        }
    }
    find::<tonic::ConnectError>(error).is_some()
}

fn judge_unary(status: &Status, retryable: bool) -> Verdict {
    use Code::{FailedPrecondition, InvalidArgument, NotFound, PermissionDenied, Unauthenticated};
    match status.code() {
        InvalidArgument | NotFound | FailedPrecondition | PermissionDenied | Unauthenticated => {
            by_cause(status).unwrap_or(Verdict::stop().no_effect())
        }
        _ => judge(status, retryable),
    }
}

fn judge(status: &Status, retryable: bool) -> Verdict {
    if let Some(verdict) = by_cause(status) {
        return verdict;
    }
    let verdict = match status.code() {
        Code::ResourceExhausted if retryable => Verdict::retry().throttled(),
        _ if retryable => Verdict::retry(),
        _ => return Verdict::stop(),
    };
    match pushback(status).map(milliseconds) {
        Some(None) => verdict.keep_doubt().decide(Decision::Stop),
        wait => verdict.after(wait.flatten().max(retry_info(status))),
    }
}

/// The verdict on a status that was made on this side. Its code says little: tonic reports a broken
/// connection as `Unknown`, `Cancelled` or `Internal`.
fn by_cause(status: &Status) -> Option<Verdict> {
    let source = status.source()?;
    if let Some(give_up) = GiveUp::find(source) {
        Some(give_up.verdict())
    } else if let Some(rejected) = source.downcast_ref::<Rejected>() {
        Some(rejected.verdict())
    } else if is_from_connector(source) {
        Some(transport::not_connected(status))
    } else if source.is::<hyper::Error>() {
        // The channel wraps its own errors, so a bare one comes from an answer that has begun.
        Some(transport::unanswered(source).unsure())
    } else {
        find::<hyper::Error>(source).map(|error| transport::unanswered(error))
    }
}

fn pushback(status: &Status) -> Option<&[u8]> {
    status.metadata().get("grpc-retry-pushback-ms").map(MetadataValue::as_encoded_bytes)
}

fn milliseconds(value: &[u8]) -> Option<Duration> {
    core::str::from_utf8(value).ok()?.trim().parse().ok().map(Duration::from_millis)
}

/// Not through tonic-types' own conversion, which overflows on the most negative delay.
fn retry_info(status: &Status) -> Option<Duration> {
    let details = pb::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|detail| detail.type_url == RetryInfo::TYPE_URL)?;
    let delay = pb::RetryInfo::decode(&*info.value).ok()?.retry_delay.unwrap_or_default();
    let seconds = Duration::from_secs(delay.seconds.try_into().unwrap_or(0));
    Some(seconds.saturating_add(Duration::from_nanos(delay.nanos.try_into().unwrap_or(0))))
}
