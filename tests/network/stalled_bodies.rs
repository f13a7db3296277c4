//! Responses whose body never ends.

use crate::server::{Reply, http_client, script};
use retry_core::reqwest::{HttpClient, HttpError, blocking};
use retry_core::{RetryError, Transient, Verdict, retrying};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use tokio::task::spawn_blocking;

const DECLINED: Reply = Reply::Stall("HTTP/1.1 402 X\r\ncontent-length: 99\r\n\r\ncard");

fn blocking_client(timeout: Option<Duration>) -> blocking::HttpClient {
    blocking::HttpClient::new(reqwest::blocking::Client::builder().no_proxy().timeout(timeout))
        .unwrap()
}

#[tokio::test]
async fn a_failed_status_stands_under_any_timeout() {
    #[retrying(timeout = limit)]
    async fn charge(
        http: &HttpClient,
        url: &str,
        limit: Option<Duration>,
    ) -> Result<(), RetryError<HttpError>> {
        http.send(http.post(url).header("Idempotency-Key", "order-17")).await.map(drop)
    }
    for limit in [None, Some(500), Some(2000)] {
        let (url, requests) = script(&[DECLINED; 3]).await;
        let error =
            charge(&http_client(), &url, limit.map(Duration::from_millis)).await.unwrap_err();
        assert_eq!((requests.load(SeqCst), error.in_doubt()), (1, false), "{limit:?}");
        assert_eq!(error.inner().status().unwrap(), 402);
        assert_eq!(error.inner().body().unwrap(), b"card");
    }
}

#[tokio::test]
async fn a_failed_status_stands_on_a_blocking_client_with_no_timeout() {
    let (url, _) = script(&[DECLINED]).await;
    let send = move || {
        let http = blocking_client(None);
        http.send(http.post(url)).unwrap_err()
    };
    let error = spawn_blocking(send).await.unwrap();
    assert_eq!((error.status().unwrap().as_u16(), error.body().unwrap()), (402, &b"card"[..]));
}

#[tokio::test]
async fn a_success_that_stalls_times_out_and_is_retried() {
    let (url, _) = script(&[Reply::HangInBody; 2]).await;
    let (http, timeout) = (http_client(), Duration::from_millis(500));
    let response = http.send(http.get(&url).timeout(timeout)).await.unwrap();
    let first = response.text().await.unwrap_err();
    let read = move || {
        let http = blocking_client(Some(timeout));
        http.send(http.get(url)).unwrap().text().unwrap_err()
    };
    for error in [first, spawn_blocking(read).await.unwrap()].map(HttpError::from) {
        assert_eq!((error.verdict(), error.is_timeout()), (Verdict::retry(), true), "{error:?}");
    }
}

/// A reader keeps its connection open, so the server can count the threads that are left behind.
#[test]
fn a_host_that_stalls_every_body_holds_only_a_few_threads() {
    use std::io::{BufRead, BufReader, Read, Write};
    let serve = |length: usize| {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, sockets) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
                sender.send(socket.try_clone().unwrap()).unwrap();
                write!(socket, "HTTP/1.1 402 X\r\ncontent-length: {length}\r\n\r\ncard").unwrap();
            }
        });
        (url, sockets)
    };
    let (http, (url, sockets), (healthy, _sockets)) = (blocking_client(None), serve(99), serve(4));
    let body = |url: &str| {
        let error = http.send(http.post(url)).unwrap_err();
        assert_eq!(error.status().unwrap(), 402);
        error.body().unwrap().to_vec()
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(body(&url), b"card"));
        }
    });
    let held: Vec<_> = sockets.try_iter().collect();
    for _ in 0..30 {
        body(&url);
        let mut socket = sockets.recv().unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        let end = socket.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(end, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "still open");
    }
    assert_eq!(body(&healthy), b"card");

    // Once the host lets go, its bodies are read again.
    drop(held);
    assert!((0..10_000).any(|_| (body(&url), sockets.recv()).0 == b"card"));
}
