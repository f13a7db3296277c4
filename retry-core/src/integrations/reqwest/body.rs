//! The bodies of responses.
//!
//! A `reqwest::Error` does not say which request it belongs to. So the body of a request that is safe
//! to repeat is wrapped, and says so in each of its errors.

use crate::call::race::timed;
use crate::condition::chain;
use crate::platform::last_poll::poll_cut;
use bytes::Bytes;
use core::error::Error;
use core::fmt;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll};
use core::time::Duration;
use hyper::body::{Body, Frame, SizeHint};
use reqwest::{Response, ResponseBuilderExt, Url};
use std::boxed::Box;
use std::vec::Vec;

/// How much of a failed response's body is kept.
pub(super) const LIMIT: usize = 1 << 20;
/// How long it is waited for.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

/// As much of a failed response's body as was read.
#[derive(Default)]
pub(super) struct Excerpt {
    pub(super) bytes: Vec<u8>,
    pub(super) is_whole: bool,
}

impl Excerpt {
    /// Reads until the body ends, breaks or stalls, or a timeout is about to cut the attempt. The
    /// status must not be lost for the sake of its body.
    pub(super) async fn read(response: &mut Response) -> Self {
        let mut excerpt = Self::default();
        {
            let mut read = pin!(timed(Some(PATIENCE), crate::platform::timer, async {
                while let Ok(chunk) = response.chunk().await {
                    if !excerpt.add(chunk.as_deref()) {
                        break;
                    }
                }
            }));
            poll_fn(
                |cx| if read.as_mut().poll(cx).is_ready() { Poll::Ready(()) } else { poll_cut() },
            )
            .await;
        }
        excerpt
    }

    /// Adds a chunk, or with `None` the end. Tells whether to read on.
    pub(super) fn add(&mut self, chunk: Option<&[u8]>) -> bool {
        self.is_whole = chunk.is_none();
        self.bytes.extend(chunk.unwrap_or_default().iter().take(LIMIT - self.bytes.len()));
        !self.is_whole && self.bytes.len() < LIMIT
    }
}

/// Whether `error` is a failure to read a body that went through [`repeatable`].
pub(super) fn is_repeatable(error: &reqwest::Error) -> bool {
    // Under any other error, such a body only fed another request.
    let cause = chain(error).find(|cause| !cause.is::<reqwest::Error>());
    cause.is_some_and(<dyn Error>::is::<Interrupted>)
}

/// Marks a response as the answer to a request that is safe to repeat. reqwest takes the result back
/// through `From`.
pub(super) fn repeatable<B>(response: http::Response<B>, url: Url) -> http::Response<reqwest::Body>
where
    B: Body<Data = Bytes, Error: Error + Send + Sync> + Unpin + Send + Sync + 'static,
{
    let mut response = response.map(|body| reqwest::Body::wrap(Repeatable(body)));
    if let Some(with_url) = http::Response::builder().url(url).extensions_mut() {
        response.extensions_mut().extend(core::mem::take(with_url));
    }
    response
}

struct Repeatable<B>(B);

impl<B: Body<Error: Error + Send + Sync + 'static> + Unpin> Body for Repeatable<B> {
    type Data = B::Data;
    type Error = Interrupted;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, Interrupted>>> {
        Pin::new(&mut self.0).poll_frame(cx).map_err(|error| Interrupted(error.into()))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

#[derive(Debug)]
struct Interrupted(Box<dyn Error + Send + Sync>);

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the answer to a request that is safe to repeat was interrupted")
    }
}

impl Error for Interrupted {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}
