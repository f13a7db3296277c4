use futures::future::join_all;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

recipe!("token");

fn answer(status: u16, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Twenty callers meet an expired token. The first refreshes get these `failures`, and the next succeeds.
/// Gives the number of callers that got their balance, and of refreshes that were sent.
async fn run(failures: Vec<String>) -> (usize, usize) {
    let sent = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&sent);
    let url = super::serve_raw(move |head| {
        if head[0].starts_with("post /token") {
            let issued = answer(200, r#"{"access": "new", "refresh": "second"}"#);
            failures.get(count.fetch_add(1, SeqCst)).cloned().unwrap_or(issued)
        } else if head.iter().any(|line| line == "authorization: bearer new") {
            answer(200, "120")
        } else {
            answer(401, "")
        }
    });
    let tokens = Mutex::new(Tokens { access: "expired".into(), refresh: Some("first".into()) });
    let api = Api { http: super::client(), url, tokens };
    let _waits = retry_core::test_util::skip_waits();
    let balances = join_all((0..20).map(|_| api.balance())).await;
    (balances.iter().flatten().filter(|it| *it == "120").count(), sent.load(SeqCst))
}

#[tokio::test]
async fn many_callers_share_one_refresh() {
    assert_eq!(run(vec![]).await, (20, 1));
}

#[tokio::test]
async fn a_refresh_token_that_may_be_spent_is_never_sent_again() {
    let cut = "HTTP/1.1 200 X\r\ncontent-length: 99\r\n\r\n{";
    for lost in [String::new(), cut.into(), answer(502, "")] {
        assert_eq!(run(vec![lost.clone(); 99]).await, (0, 1), "{lost}");
    }
}

#[tokio::test]
async fn a_refresh_token_that_was_turned_away_is_kept() {
    assert_eq!(run(vec![answer(429, ""); 2]).await, (20, 3));
    assert_eq!(run(vec![answer(429, ""); 3]).await, (19, 4));
}
