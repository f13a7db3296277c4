use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use retry_core::Reason;

recipe!("keyless_post");

#[tokio::test]
async fn it_is_sent_once_and_tells_a_decline_from_a_doubt() {
    let provider = Router::new()
        .route("/slow", post(StatusCode::GATEWAY_TIMEOUT))
        .route("/declined", post((StatusCode::PAYMENT_REQUIRED, "card expired")));
    let url = super::serve(provider).await;
    let http = super::client();

    let error = pay(&http, &format!("{url}/slow")).await.unwrap_err();
    assert_eq!((error.attempts(), error.reason()), (1, Reason::NotIdempotent));
    assert!(error.in_doubt());

    let error = pay(&http, &format!("{url}/declined")).await.unwrap_err();
    assert!(!error.in_doubt());
    assert_eq!(error.inner().body(), Some("card expired".as_bytes()));
}
