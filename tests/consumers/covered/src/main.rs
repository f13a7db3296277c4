//! Calls each function once, with or without the attribute. No line with `missed` runs.

use std::io;
use std::pin::pin;
use std::task::{Context, Waker};

fn send(cents: u32) -> io::Result<u32> {
    Ok(cents)
}

async fn post(cents: u32) -> io::Result<u32> {
    Ok(cents)
}

fn missed() -> io::Error {
    io::ErrorKind::InvalidInput.into()
}

#[cfg_attr(feature = "retry", retry_core::retrying)]
fn plain(cents: u32) -> io::Result<u32> {
    if cents == 0 {
        return Err(missed());
    }
    send(cents)
}

#[cfg_attr(feature = "retry", retry_core::retrying)]
fn owned_with_steps(name: String) -> io::Result<u32> {
    let first = send(1)?;
    if name.into_bytes().is_empty() {
        return Err(missed());
    }
    send(first + send(2)?)
}

#[cfg_attr(feature = "retry", retry_core::retrying)]
async fn plain_async(cents: u32) -> io::Result<u32> {
    if cents == 0 {
        return Err(missed());
    }
    post(cents).await
}

#[cfg_attr(feature = "retry", retry_core::retrying)]
async fn owned_async(name: (String,)) -> io::Result<u32> {
    if name.0.into_bytes().is_empty() {
        return Err(missed());
    }
    post(1).await
}

#[cfg_attr(feature = "retry", retry_core::retrying(timeout_s = 60))]
async fn timed_with_steps(cents: u32) -> io::Result<u32> {
    let first = post(cents).await?;
    match first {
        0 => Err(missed()),
        _ => post(first + post(2).await?).await,
    }
}

#[cfg_attr(feature = "retry", retry_core::retrying(timeout_s = 60, keep(log)))]
async fn timed_and_kept(name: String, mut log: Vec<String>) -> io::Result<u32> {
    log.push(name);
    if log.is_empty() {
        return Err(missed());
    }
    post(1).await
}

struct Account(u32);

impl Account {
    #[cfg_attr(feature = "retry", retry_core::retrying(timeout_s = 60))]
    async fn pay(&mut self, name: String) -> io::Result<u32> {
        self.0 += post(1).await?;
        if name.into_bytes().is_empty() {
            self.0 = 0;
            return Err(missed());
        }
        post(self.0).await
    }
}

fn main() {
    plain(1).unwrap();
    owned_with_steps("a".into()).unwrap();
    let calls = pin!(async {
        plain_async(1).await.unwrap();
        owned_async(("a".into(),)).await.unwrap();
        timed_with_steps(1).await.unwrap();
        timed_and_kept("a".into(), Vec::new()).await.unwrap();
        Account(0).pay("a".into()).await.unwrap();
    });
    assert!(calls.poll(&mut Context::from_waker(Waker::noop())).is_ready());
}
