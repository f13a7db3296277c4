//! A POST of 1 KiB on loopback, over a connection that is kept alive.
//!
//! The server has a thread of its own, so its instructions and allocations are not counted.

use super::{Case, Group, runtime};
use anyhow::Result;
use axum::body::Bytes;
use reqwest::{Client, Url};
use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::retrying;
use std::net::TcpListener;

const BODY: &[u8] = &[b'x'; 1024];

pub fn group() -> Result<Group> {
    let url = serve()?;
    let builder = || Client::builder().no_proxy();
    let plain = builder().build()?;
    let [alone, retried] = [HttpClient::new(builder())?, HttpClient::new(builder())?];
    let cases = [
        case("plain reqwest", &url, async move |url| {
            Ok(plain.post(url.clone()).body(BODY).send().await?.error_for_status()?.bytes().await?)
        }),
        case("**`HttpClient::send`**", &url, async move |url| Ok(post(&alone, url).await?)),
        case("**`HttpClient::send`** under the attribute", &url, async move |url| {
            Ok(post_retrying(&retried, url).await?)
        }),
    ];
    Ok(Group { calls: 100, ..Group::new("HTTP on loopback", cases) })
}

async fn post(client: &HttpClient, url: &Url) -> Result<Bytes, HttpError> {
    Ok(client.send(client.post(url.clone()).body(BODY)).await?.bytes().await?)
}

#[retrying]
async fn post_retrying(client: &HttpClient, url: &Url) -> Result<Bytes, HttpError> {
    post(client, url).await
}

fn case(
    name: &'static str,
    url: &Url,
    send: impl AsyncFn(&Url) -> Result<Bytes> + 'static,
) -> Case {
    let (runtime, url) = (runtime(), url.clone());
    Case::new(name, move |_| runtime.block_on(send(&url)))
}

fn serve() -> Result<Url> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}/charges", listener.local_addr()?).parse()?;
    std::thread::spawn(|| {
        runtime().block_on(async {
            let provider = axum::Router::new().fallback(async |_: Bytes| "charged");
            axum::serve(tokio::net::TcpListener::from_std(listener)?, provider).await
        })
    });
    Ok(url)
}
