use crate::server::{OK, Reply, client, script};
use retry_core::reqwest::middleware::RetryMiddleware;
use retry_core::{Policy, Reason, test_util::skip_waits};
use std::sync::atomic::Ordering::SeqCst;

recipe!("middleware_body");

#[tokio::test]
async fn it_retries_a_cut_body_but_no_status_that_the_middleware_gave_up_on() {
    let _waits = skip_waits();
    let middleware = RetryMiddleware::new(Policy::DEFAULT);
    let client = reqwest_middleware::ClientBuilder::new(client()).with(middleware).build();
    assert_eq!(fetch(&client, &script(&[Reply::CutBody, OK]).await.0).await.unwrap(), "7");

    for (reply, reason, sent) in [
        (Reply::Answer(429, "retry-after: 3600\r\n", ""), Reason::RetryAfterTooLong, 1),
        (Reply::Answer(503, "", ""), Reason::AttemptsExhausted, 3),
        (Reply::Answer(404, "", ""), Reason::NotRetryable, 1),
    ] {
        let (url, requests) = script(&[reply; 9]).await;
        let error = fetch(&client, &url).await.unwrap_err();
        let Error::Middleware(error) = error else { panic!("{error:?}") };
        assert_eq!(error.downcast::<GiveUp>().unwrap().reason(), reason);
        assert_eq!(requests.load(SeqCst), sent);
    }
}
