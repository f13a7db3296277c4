//! Compressed bodies that end early, where only the decoder can tell.

use crate::server::{client, http_client};
use retry_core::reqwest::{HttpError, blocking};
use retry_core::{Transient, Verdict};
use std::io::{BufRead, BufReader, Read, Write};

/// `[1,2,3]`, as gzip.
const GZIP: &[u8] =
    b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\x8b\x36\xd4\x31\xd2\x31\x8e\x05\0\xe9\xb3\x6d\xfd\x07\0\0\0";
/// The same, as deflate.
const DEFLATE: &[u8] = b"\x78\x9c\x8b\x36\xd4\x31\xd2\x31\x8e\x05\x00\x06\x95\x01\xa7";

/// Serves a body with no length, which ends when the connection does.
fn serve(encoding: &'static str, body: &'static [u8]) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
            let head = format!("HTTP/1.1 200 OK\r\ncontent-encoding: {encoding}\r\n\r\n");
            socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        }
    });
    url
}

async fn get(encoding: &'static str, body: &'static [u8]) -> reqwest::Result<Vec<u32>> {
    client().get(serve(encoding, body)).send().await?.json().await
}

#[tokio::test]
async fn a_body_that_is_cut_anywhere_is_retried_and_a_corrupt_one_is_not() {
    for (encoding, body) in [("gzip", GZIP), ("deflate", DEFLATE)] {
        assert_eq!(get(encoding, body).await.unwrap(), [1, 2, 3]);
        for length in 1..body.len() {
            let error = get(encoding, &body[..length]).await.unwrap_err();
            assert_eq!(
                error.verdict(),
                Verdict::retry().in_doubt(),
                "{encoding}, {length}: {error:?}"
            );
        }
        let error = get(encoding, b"this is not compressed at all").await.unwrap_err();
        assert_eq!(error.verdict(), Verdict::stop().in_doubt(), "{error:?}");
    }
}

#[tokio::test]
async fn a_cut_body_does_not_make_a_post_safe_to_repeat() {
    let (http, url) = (http_client(), serve("gzip", &GZIP[..15]));
    let error = http.send(http.post(url)).await.unwrap().text().await.unwrap_err();
    assert_eq!(HttpError::from(error).verdict(), Verdict::retry().not_idempotent());
}

#[test]
fn a_cut_body_is_retried_on_the_blocking_client() {
    let http = blocking::HttpClient::new(reqwest::blocking::Client::builder().no_proxy()).unwrap();
    let get = || http.send(http.get(serve("gzip", &GZIP[..15]))).unwrap();
    let (text, read) = (get().text().unwrap_err(), get().read_to_end(&mut vec![]).unwrap_err());
    for error in [HttpError::from(text), read.into()] {
        assert_eq!(error.verdict(), Verdict::retry(), "{error:?}");
    }
}
