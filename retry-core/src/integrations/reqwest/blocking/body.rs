//! The bodies of blocking responses, which get the same treatment as the async ones.

use crate::integrations::reqwest::body::{self, Excerpt, PATIENCE};
use bytes::Bytes;
use core::pin::Pin;
use core::task::{Context, Poll};
use hyper::body::{Body, Frame, SizeHint};
use reqwest::blocking::Response;
use std::io::{self, Read};
use std::string::String;
use std::sync::{Mutex, MutexGuard, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;
use std::vec::Vec;

/// A copy of everything but the body and the URL.
pub(super) fn head(response: &Response) -> http::Response<()> {
    let mut head = http::Response::new(());
    (*head.status_mut(), *head.version_mut()) = (response.status(), response.version());
    head.headers_mut().clone_from(response.headers());
    head.extensions_mut().clone_from(response.extensions());
    head
}

/// How many threads one host may hold in bodies that have stalled.
const MAX_STALLED: usize = 8;

/// The threads that were left in a read, each with its host. One ends when the server sends more or
/// hangs up, or at the client's timeout.
fn stalled() -> MutexGuard<'static, Vec<(String, JoinHandle<()>)>> {
    static STALLED: Mutex<Vec<(String, JoinHandle<()>)>> = Mutex::new(Vec::new());
    let mut stalled = crate::platform::lock(&STALLED);
    stalled.retain(|(_, thread)| !thread.is_finished());
    stalled
}

/// Reads the body of a failed response on another thread, since a read that stalls cannot be ended.
/// If there is no thread to be had, or the host holds too many, the body counts as cut.
pub(super) fn excerpt(mut response: Response) -> Excerpt {
    let mut excerpt =
        Excerpt { is_whole: response.content_length() == Some(0), ..Excerpt::default() };
    let host = response.url().origin().ascii_serialization();
    if excerpt.is_whole || stalled().iter().filter(|(it, _)| *it == host).count() >= MAX_STALLED {
        return excerpt;
    }
    let (sender, chunks) = mpsc::sync_channel(0);
    let read = move || while sender.send(chunk(&mut response)).is_ok() {};
    let Ok(thread) = std::thread::Builder::new().spawn(read) else { return excerpt };
    let start = Instant::now();
    while let Ok(chunk) = chunks.recv_timeout(PATIENCE.saturating_sub(start.elapsed())) {
        if !chunk.is_ok_and(|chunk| excerpt.add(chunk.as_deref())) {
            return excerpt;
        }
    }
    stalled().push((host, thread));
    excerpt
}

/// See [`body::repeatable`].
pub(super) fn repeatable(response: Response) -> Response {
    let (url, left) = (response.url().clone(), response.content_length());
    body::repeatable(head(&response).map(|()| Reader { response, left }), url).into()
}

fn chunk(response: &mut Response) -> io::Result<Option<Bytes>> {
    let mut buffer = [0; 16 << 10];
    let length = response.read(&mut buffer)?;
    Ok((length > 0).then(|| Bytes::copy_from_slice(&buffer[..length])))
}

/// A response as a body. It may block, because a blocking response polls it on the reader's thread.
struct Reader {
    response: Response,
    left: Option<u64>,
}

impl Body for Reader {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let chunk = chunk(&mut self.response).transpose();
        if let (Some(left), Some(Ok(chunk))) = (&mut self.left, &chunk) {
            *left = left.saturating_sub(chunk.len() as u64);
        }
        Poll::Ready(chunk.map(|chunk| chunk.map(Frame::data)))
    }

    fn size_hint(&self) -> SizeHint {
        self.left.map(SizeHint::with_exact).unwrap_or_default()
    }
}
