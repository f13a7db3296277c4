//! The manual's recipes, each against the failure that it names.

/// The code of a recipe, as `tests/manual/build.rs` has taken it from the manual.
macro_rules! recipe {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

mod batch;
mod blocking;
mod cache;
mod checkout;
mod consumer;
mod download;
mod events;
mod grpc_call;
mod grpc_connect;
mod keyed_charge;
mod keyless_post;
mod middleware_body;
mod mirrors;
mod partial_batch;
mod plain_client;
mod token;
mod with_anyhow;

use retry_core::reqwest::HttpClient;
use std::io::{BufRead, BufReader, Read, Write};

/// Serves `router` on loopback, and gives its address.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

fn client() -> HttpClient {
    HttpClient::new(reqwest::Client::builder().no_proxy()).unwrap()
}

/// Serves each request with the text that `answer` gives for its head, in lower case, and hangs up.
fn serve_raw(mut answer: impl FnMut(&[String]) -> String + Send + 'static) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut request = BufReader::new(&socket);
            let lines = request.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> =
                lines.take_while(|line| !line.is_empty()).map(|line| line.to_lowercase()).collect();
            let length = number_after(&head, "content-length: ").unwrap_or(0);
            request.read_exact(&mut vec![0; length]).unwrap();
            socket.write_all(answer(&head).as_bytes()).unwrap();
        }
    });
    url
}

/// The number between `prefix` and the end of its line or the next character that is no digit.
fn number_after(head: &[String], prefix: &str) -> Option<usize> {
    head.iter().find_map(|line| {
        line.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}
