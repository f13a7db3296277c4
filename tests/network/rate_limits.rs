//! The waits that providers ask for, through `HttpClient` and through `http::verdict`.

use crate::server::{OK, Reply, client, http_client, script};
use retry_core::condition::{standard, status};
use retry_core::reqwest::HttpError;
use retry_core::{Reason, RetryError, retrying, test_util::skip_waits};
use std::time::Duration;

/// Unix time 1700000000.
const DATE: &str = "Date: Tue, 14 Nov 2023 22:13:20 GMT";

/// The milliseconds that a call waits after this answer, if it retries. Both ways agree.
async fn wait(status: u16, headers: &[&str]) -> Option<u128> {
    #[retrying(jitter = none, base_s = 0.001, max_retry_after_s = 600)]
    async fn ours(url: &str) -> Result<(), HttpError> {
        let http = http_client();
        http.send(http.post(url).header("Idempotency-Key", "order-17")).await.map(drop)
    }
    #[retrying(jitter = none, base_s = 0.001, max_retry_after_s = 600, when_ok = retry_core::http::verdict)]
    async fn plain(url: &str) -> reqwest::Result<reqwest::Response> {
        client().get(url).send().await
    }
    let lines = [&[DATE], headers, &[""]].concat().join("\r\n");
    let replies = [Reply::Answer(status, lines.leak(), ""), OK];
    let waits = skip_waits();
    let is_retried = ours(&script(&replies).await.0).await.is_ok();
    plain(&script(&replies).await.0).await.unwrap();
    match *waits.delays() {
        [] if !is_retried => None,
        [first, second] if first == second => Some(first.as_millis()),
        ref waits => panic!("{headers:?}: {waits:?}"),
    }
}

#[tokio::test]
async fn a_spent_limit_gives_the_wait_of_a_429_or_403_and_of_nothing_else() {
    for (headers, millis) in [
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 1700000030"][..], 30_000),
        (&["X-Rate-Limit-Remaining: 0", "X-Rate-Limit-Reset: 1700000030500"], 30_500),
        (&["x-ratelimit-remaining-requests: 0", "x-ratelimit-reset-requests: 6m0s"], 360_000),
        (&["x-ratelimit-remaining-tokens: 0", "x-ratelimit-reset-tokens: 1M2.5S"], 62_500),
        (&["x-ratelimit-remaining-tokens: 0", "x-ratelimit-reset-tokens: 20ms"], 20),
        (&["x-ms-user-quota-remaining: 0", "x-ms-user-quota-resets-after: 00:01:03"], 63_000),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 2023-11-14T22:13:25Z"], 5000),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 2023-11-14T22:14Z"], 40_000),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 2023-11-14T23:13:25.5+01:00"], 5500),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 2023-11-14t17:13:25-0500"], 5000),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: Tue, 14 Nov 2023 22:13:27 GMT"], 7000),
        (&["x-user-limit-24hour-remaining: 0", "x-user-limit-24hour-reset: 1700000500"], 500_000),
        (&["x-app-limit-24hour-remaining: 0", "x-app-limit-24hour-reset: 1700000400"], 400_000),
        (&["ratelimit-remaining: 0", "ratelimit-reset: 20"], 20_000),
        (&["RateLimit-Remaining:  0 , 0", "RateLimit-Reset: 5,20 "], 20_000),
        (&[r#"ratelimit: "burst";r=0;t=40"#], 40_000),
        (&[r#"RateLimit: "day"; r=9; t=500 , "burst" ; R = 0 ; T = 40"#], 40_000),
        (&["ratelimit: r=0;t=40"], 40_000),
        (&["ratelimit: limit=10, remaining=0, reset=40"], 40_000),
        (&["x-ratelimit-remaining: 0", "x-ratelimit-reset: 1600000000"], 1000),
        (&["x-ratelimit-remaining: 0"], 1000),
    ] {
        assert_eq!(wait(429, headers).await, Some(millis), "{headers:?}");
        assert_eq!(wait(403, headers).await, Some(millis), "{headers:?}");
        assert_eq!(wait(503, headers).await, Some(1), "{headers:?}");
        assert_eq!(wait(404, headers).await, None, "{headers:?}");
    }
}

#[tokio::test]
async fn retry_after_comes_first_and_then_the_limit_that_ran_out() {
    assert_eq!(wait(429, &["retry-after: 3", "ratelimit-reset: 20"]).await, Some(3000));
    assert_eq!(wait(403, &["retry-after: 45"]).await, Some(45_000));
    assert_eq!(wait(429, &["ratelimit-reset: 20"]).await, Some(20_000));
    let both = [
        "x-ratelimit-remaining-requests: 0",
        "x-ratelimit-reset-requests: 2s",
        "x-ratelimit-remaining-tokens: 149984",
        "x-ratelimit-reset-tokens: 6m0s",
    ];
    assert_eq!(wait(429, &both).await, Some(2000));
}

#[tokio::test]
async fn a_limit_that_is_not_spent_means_nothing() {
    for headers in [
        &[][..],
        &["x-ratelimit-remaining: 4990", "x-ratelimit-reset: 30"],
        &[r#"ratelimit: "burst";r=5;t=40"#],
        &["ratelimit: ;;="],
    ] {
        assert_eq!(wait(429, headers).await, Some(1000), "{headers:?}");
        assert_eq!(wait(403, headers).await, None, "{headers:?}");
    }
}

#[tokio::test]
async fn junk_is_no_reset() {
    for junk in ["", "soon", "-5", "-5s", "NaN", "::", "1:x:3", "18446744073709551615s1000ms"] {
        let headers = ["x-ratelimit-remaining: 0", &format!("x-ratelimit-reset: {junk}")];
        assert_eq!(wait(429, &headers).await, Some(1000), "{junk}");
    }
}

#[tokio::test]
async fn our_guess_of_a_wait_shrinks_and_a_wait_that_the_server_named_does_not() {
    macro_rules! check {
        ($reason:ident, $($options:tt)*) => {{
            #[retrying(attempts = 2, jitter = none, base_s = 0.001, $($options)*)]
            async fn get(url: &str) -> Result<(), RetryError<HttpError>> {
                let http = http_client();
                http.send(http.get(url)).await.map(drop)
            }
            let waits = skip_waits();
            get(&script(&[Reply::Answer(429, "", ""), OK]).await.0).await.unwrap();
            let shrunk = Duration::from_millis(2)..=Duration::from_millis(500);
            assert!(shrunk.contains(&waits.delays()[0]), "{:?}", waits.delays());
            let named = Reply::Answer(429, "retry-after: 1\r\n", "");
            let error = get(&script(&[named, OK]).await.0).await.unwrap_err();
            assert_eq!(error.reason(), Reason::$reason);
        }};
    }
    check!(DeadlineExceeded, timeout_s = 1, deadline_s = 1.9);
    check!(RetryAfterTooLong, max_retry_after_s = 0.25);
    check!(RetryAfterTooLong, max_retry_after_s = 0.25, when = standard());
    check!(RetryAfterTooLong, max_retry_after_s = 0.25, when = status([429]));
}
