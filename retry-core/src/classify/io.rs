//! The verdict on `io::Error`.

use crate::{GiveUp, Rejected, Transient, Verdict};
use std::io::{self, ErrorKind};
use std::string::ToString;

/// Retries `TimedOut`, `WouldBlock` (a socket's read timeout on Unix), `Interrupted`,
/// `ConnectionReset`, `ConnectionAborted`, `BrokenPipe`, `UnexpectedEof`, `HostUnreachable`,
/// `NetworkUnreachable`, `NetworkDown` and `ConnectionRefused`. It also retries a name lookup that
/// the system says has failed only for now.
///
/// Only `ConnectionRefused` had no effect. Linux reports an unreachable host on an open connection
/// too, after the request has arrived.
///
/// An error that wraps another `io::Error` is retried if that one is, but stays in doubt. With the
/// `reqwest` feature, the same goes for a `reqwest::Error`, which is what reading a blocking response
/// fails with. One that holds a [`RetryError`](crate::RetryError) stops, with that error's doubt.
impl Transient for io::Error {
    fn verdict(&self) -> Verdict {
        if let Some(give_up) = GiveUp::find(self) {
            return give_up.verdict();
        }
        if let Some(inner) = self.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return inner.verdict().unsure();
        }
        if let Some(rejected) = self.get_ref().and_then(|inner| inner.downcast_ref::<Rejected>()) {
            return rejected.verdict();
        }
        if let Some(verdict) = self.get_ref().and_then(|inner| crate::integrations::verdict(inner))
        {
            return verdict;
        }
        match self.kind() {
            ErrorKind::TimedOut
            | ErrorKind::WouldBlock
            | ErrorKind::Interrupted
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof
            | ErrorKind::HostUnreachable
            | ErrorKind::NetworkUnreachable
            | ErrorKind::NetworkDown => Verdict::retry(),
            ErrorKind::ConnectionRefused => Verdict::retry().no_effect(),
            _ if is_temporary_lookup_failure(self) => Verdict::retry(),
            _ => Verdict::stop(),
        }
    }
}

/// The standard library gives a failed lookup no kind. On Unix it keeps only the C library's text.
fn is_temporary_lookup_failure(error: &io::Error) -> bool {
    const WSATRY_AGAIN: i32 = 11002;
    if cfg!(windows) {
        return error.raw_os_error() == Some(WSATRY_AGAIN);
    }
    matches!(
        error.to_string().strip_prefix("failed to lookup address information: "),
        // The second text is musl's.
        Some("Temporary failure in name resolution" | "Try again")
    )
}
