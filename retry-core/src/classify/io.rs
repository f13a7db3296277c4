//! The verdict on `io::Error`.

use super::give_up::already_retried;
use crate::{Transient, Verdict};
use std::io::{self, ErrorKind};

/// Retries `TimedOut`, `WouldBlock` (a socket's read timeout on Unix), `Interrupted`,
/// `ConnectionReset`, `ConnectionAborted`, `BrokenPipe`, `UnexpectedEof`, `HostUnreachable`,
/// `NetworkUnreachable` and `ConnectionRefused`.
///
/// Only `ConnectionRefused` had no effect. Linux reports an unreachable host on an open connection
/// too, after the request has arrived.
///
/// An error that wraps another `io::Error` is retried if that one is, but stays in doubt. One that
/// holds a [`RetryError`](crate::RetryError) stops, with that error's doubt.
impl Transient for io::Error {
    fn verdict(&self) -> Verdict {
        if let Some(verdict) = super::condition::chain(self).find_map(already_retried) {
            return verdict;
        }
        if let Some(inner) = self.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return inner.verdict().unsure();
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
            | ErrorKind::NetworkUnreachable => Verdict::retry(),
            ErrorKind::ConnectionRefused => Verdict::retry().no_effect(),
            _ => Verdict::stop(),
        }
    }
}
