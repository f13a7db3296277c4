//! `standard()` on an `HttpError` whose response has an error code of AWS.

use crate::server::Reply::Answer;
use crate::server::{OK, Reply, http_client, script, serve};
use futures::{StreamExt, stream};
use retry_core::condition::{HasCode, standard};
use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::{Pacer, Reason, RetryError, retrying, test_util::skip_waits};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

const SLOW_DOWN: Reply =
    Answer(503, "", "<?xml version=\"1.0\"?><Error><Code>SlowDown</Code></Error>");

#[retrying(when = standard(), pacer = pacer)]
async fn paced_put(http: &HttpClient, url: &str, pacer: &Pacer) -> Result<(), HttpError> {
    http.send(http.put(url).body("object")).await.map(drop)
}

#[tokio::test]
async fn the_code_is_read_from_a_header_json_or_xml() {
    let http = http_client();
    for (headers, body, code) in [
        (
            "x-amzn-ErrorType: Throttling:http://a.example/#b\r\n",
            r#"{"code":"B"}"#,
            Some("Throttling"),
        ),
        ("", r#"{"code":"B","__type":"com.amazonaws.v1#Throttling"}"#, Some("Throttling")),
        ("x-amzn-ErrorType: \r\n", r#"{"code":"Throttling"}"#, Some("Throttling")),
        ("", "<ErrorResponse><Error><Code>Throttling</Code></Error>", Some("Throttling")),
        ("", r#"{"code":7,"item":{"code":"B"},"message":"<Code>B</Code>"}"#, None),
        ("", "[]", None),
        ("", "<Code>Thro", None),
        ("", "", None),
    ] {
        let (url, _) = script(&[Answer(400, headers, body)]).await;
        assert_eq!(http.send(http.get(url)).await.unwrap_err().code(), code, "{body}");
    }
}

#[tokio::test]
async fn slow_down_starts_a_pacer_and_another_503_does_not() {
    let _waits = skip_waits();
    let down = Answer(503, "", "<Error><Code>InternalError</Code></Error>");
    for (reply, is_paced) in [(SLOW_DOWN, true), (down, false)] {
        let pacer = Pacer::new();
        paced_put(&http_client(), &script(&[reply; 3]).await.0, &pacer).await.unwrap_err();
        assert_eq!(pacer.rate().is_some(), is_paced);
    }
}

#[tokio::test]
async fn a_code_that_leaves_doubt_repeats_a_put_but_not_a_post() {
    #[retrying(when = standard())]
    async fn send(method: &http::Method, url: &str) -> Result<(), RetryError<HttpError>> {
        let http = http_client();
        http.send(http.request(method.clone(), url)).await.map(drop)
    }
    let _waits = skip_waits();
    let running = Answer(400, "", r#"{"__type":"TransactionInProgressException"}"#);
    for reply in [SLOW_DOWN, Answer(400, "", "<Code>RequestTimeout</Code>"), running] {
        send(&http::Method::PUT, &script(&[reply, OK]).await.0).await.unwrap();
        let error = send(&http::Method::POST, &script(&[reply, OK]).await.0).await.unwrap_err();
        assert_eq!((error.reason(), error.in_doubt()), (Reason::NotIdempotent, true));
    }
    let throttled = Answer(400, "", r#"{"__type":"ThrottlingException"}"#);
    send(&http::Method::POST, &script(&[throttled, OK]).await.0).await.unwrap();
}

/// `cargo test --test network -- --ignored batch_of_puts --nocapture`
#[tokio::test]
#[ignore = "runs on the real clock"]
async fn a_pacer_gets_a_batch_of_puts_through_slow_down() {
    #[retrying(when = standard())]
    async fn put(http: &HttpClient, url: &str) -> Result<(), HttpError> {
        http.send(http.put(url).body("object")).await.map(drop)
    }
    let mut failures = vec![];
    for pacer in [None, Some(&Pacer::new())] {
        // It admits 100 requests a second, with a burst of 20.
        let (bucket, refused) = (Mutex::new((20.0, Instant::now())), Arc::new(AtomicUsize::new(0)));
        let count = Arc::clone(&refused);
        let url = serve(move |_| {
            let (tokens, filled) = &mut *bucket.lock().unwrap();
            *tokens = f64::min(*tokens + filled.elapsed().as_secs_f64() * 100.0, 20.0);
            *filled = Instant::now();
            if *tokens < 1.0 {
                count.fetch_add(1, SeqCst);
                return SLOW_DOWN;
            }
            *tokens -= 1.0;
            OK
        });
        let (http, url, start) = (http_client(), url.await, Instant::now());
        let puts = stream::iter(0..600).map(async |_| match pacer {
            Some(pacer) => paced_put(&http, &url, pacer).await,
            None => put(&http, &url).await,
        });
        let failed =
            puts.buffer_unordered(64).filter(|it| std::future::ready(it.is_err())).count().await;
        println!("{failed} failed and {refused:?} were refused, in {:.1?}", start.elapsed());
        failures.push(failed);
    }
    assert!(failures[1] * 10 < failures[0], "{failures:?}");
}
