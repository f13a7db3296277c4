use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use retry_core::test_util::skip_waits;

recipe!("plain_client");

#[tokio::test]
async fn it_follows_a_redirect_and_gives_the_last_response() -> anyhow::Result<()> {
    let site = Router::new()
        .route("/", get(Redirect::to("/mirror")))
        .route("/mirror", get(StatusCode::BAD_GATEWAY));
    let url = super::serve(site).await;

    let (client, waits) = (reqwest::Client::builder().no_proxy().build()?, skip_waits());
    assert_eq!(fetch(&client, &url).await?.status(), 502);
    assert_eq!(waits.delays().len(), 2);
    Ok(())
}
