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

use crate::classify::give_up::already_retried;
use crate::classify::verdict::Decision;
use crate::condition::chain;
use crate::{TimedOut, Transient, Verdict};
use core::error::Error;
use core::time::Duration;
use prost::Message;
use std::string::ToString;
use tonic::{Code, Status};
use tonic_types::{RetryInfo, pb};

/// Retries `Unavailable`, `DeadlineExceeded`, tonic's own timeout and a broken connection; a
/// failure to connect had no effect. `ResourceExhausted` is retried, as throttled, only with a hint.
///
/// The hint is the longer of `grpc-retry-pushback-ms` and `RetryInfo`. A negative or unreadable
/// pushback means stop. A stop is in doubt if its code can arise after the server has acted:
/// `Internal`, `Unknown`, `Cancelled`, `DataLoss`, and for an answer over the size limit,
/// `OutOfRange` and `ResourceExhausted`.
impl Transient for Status {
    fn verdict(&self) -> Verdict {
        // A server built on tonic reports a missed `grpc-timeout` in just this way.
        let timed_out = self.code() == Code::Cancelled
            && self.message() == tonic::TimeoutExpired(()).to_string();
        judge(self, timed_out || matches!(self.code(), Code::Unavailable | Code::DeadlineExceeded))
    }
}

/// A cut attempt is `DeadlineExceeded`.
impl From<TimedOut> for Status {
    fn from(timed_out: TimedOut) -> Self {
        Self::deadline_exceeded(timed_out.to_string())
    }
}

/// The condition of OTLP exporters, for `when`.
///
/// It retries `Cancelled`, `DeadlineExceeded`, `Aborted`, `OutOfRange`, `Unavailable`, `DataLoss`
/// and a broken connection, and `ResourceExhausted` only with a hint.
pub fn otlp(status: &Status) -> Verdict {
    use Code::{Aborted, Cancelled, DataLoss, DeadlineExceeded, OutOfRange, Unavailable};
    let codes = [Cancelled, DeadlineExceeded, Aborted, OutOfRange, Unavailable, DataLoss];
    judge(status, codes.contains(&status.code()))
}

fn judge(status: &Status, retryable: bool) -> Verdict {
    use Code::{Cancelled, DataLoss, Internal, OutOfRange, ResourceExhausted, Unknown};
    if let Some(verdict) = chain(status).find_map(already_retried) {
        return verdict;
    }
    let pushback = status
        .metadata()
        .get("grpc-retry-pushback-ms")
        .map(|value| milliseconds(value.to_str().ok()?));
    let retry_info = retry_info(status);

    let verdict = match status.code() {
        _ if retryable && has_cause::<tonic::ConnectError>(status) => Verdict::retry().no_effect(),
        _ if retryable => Verdict::retry(),
        // Where other gRPC libraries say `Unavailable` for a broken connection, tonic says these.
        Unknown | Cancelled | Internal if has_cause::<hyper::Error>(status) => Verdict::retry(),
        ResourceExhausted if pushback.is_some() || retry_info.is_some() => {
            Verdict::retry().throttled()
        }
        Internal | Unknown | Cancelled | DataLoss | OutOfRange | ResourceExhausted => {
            return Verdict::stop().in_doubt();
        }
        _ => return Verdict::stop(),
    };
    match pushback {
        Some(None) => verdict.pin_doubt().decide(Decision::Stop),
        _ => verdict.after(pushback.flatten().max(retry_info)),
    }
}

fn has_cause<C: Error + 'static>(status: &Status) -> bool {
    chain(status).any(<dyn Error>::is::<C>)
}

fn milliseconds(text: &str) -> Option<Duration> {
    text.trim().parse().ok().map(Duration::from_millis)
}

/// Not through tonic-types' own conversion, which overflows on the most negative delay.
fn retry_info(status: &Status) -> Option<Duration> {
    let details = pb::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|detail| detail.type_url == RetryInfo::TYPE_URL)?;
    let delay = pb::RetryInfo::decode(&*info.value).ok()?.retry_delay.unwrap_or_default();
    let seconds = Duration::from_secs(delay.seconds.try_into().unwrap_or(0));
    Some(seconds.saturating_add(Duration::from_nanos(delay.nanos.try_into().unwrap_or(0))))
}
