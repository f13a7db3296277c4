//! `HttpClient::with_redirects`, and the error that leads to it.

use crate::server::Reply::{Answer, CutBody};
use crate::server::{OK, Reply, http_client, refusing, script};
use http::HeaderMap;
use reqwest::redirect;
use retry_core::reqwest::{HttpClient, HttpError, blocking};
use retry_core::{Reason, RetryError, Transient, retrying, test_util::skip_waits};
use std::sync::atomic::Ordering::SeqCst;

fn to(url: &str) -> Reply {
    Answer(303, format!("location: {url}\r\n").leak(), "")
}

fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}

#[retrying]
async fn download(http: &HttpClient, url: &str) -> Result<String, HttpError> {
    Ok(http.send(http.get(url)).await?.text().await?)
}

#[tokio::test]
async fn a_redirected_download_is_retried() {
    let _waits = skip_waits();
    let (storage, _) = script(&[Answer(503, "", ""), CutBody, OK]).await;
    let (api, _) = script(&[to(&storage); 3]).await;
    assert_eq!(download(&HttpClient::with_redirects(builder()).unwrap(), &api).await.unwrap(), "7");
}

#[tokio::test]
async fn the_token_does_not_go_to_another_origin() {
    let echo = async |headers: HeaderMap| headers.contains_key("authorization").to_string();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let storage = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(echo)).into_future());

    let token = HeaderMap::from_iter([(http::header::AUTHORIZATION, "Bearer 7".parse().unwrap())]);
    let http = HttpClient::with_redirects(builder().default_headers(token)).unwrap();
    assert_eq!(download(&http, &storage).await.unwrap(), "true");
    assert_eq!(download(&http, &script(&[to(&storage)]).await.0).await.unwrap(), "false");
}

#[tokio::test]
async fn a_failure_after_a_redirect_does_not_repeat_a_post() {
    #[retrying]
    async fn pay(http: &HttpClient, url: &str) -> Result<(), RetryError<HttpError>> {
        http.send(http.post(url)).await.map(drop)
    }
    let _waits = skip_waits();
    let (http, (nowhere, _socket)) = (HttpClient::with_redirects(builder()).unwrap(), refusing());
    for next in [nowhere, script(&[Answer(429, "", ""); 3]).await.0] {
        let (url, requests) = script(&[to(&next); 3]).await;
        let error = pay(&http, &url).await.unwrap_err();
        assert_eq!((error.reason(), error.in_doubt()), (Reason::NotIdempotent, true));
        assert_eq!(requests.load(SeqCst), 1);
    }
}

#[tokio::test]
async fn the_error_names_the_constructor_unless_the_client_came_from_it() {
    let (url, _) = script(&[to("/"); 2]).await;
    let error = download(&http_client(), &url).await.unwrap_err();
    assert!(error.to_string().contains("HttpClient::with_redirects"), "{error}");

    let http = HttpClient::with_redirects(builder().redirect(redirect::Policy::none())).unwrap();
    let error = download(&http, &url).await.unwrap_err();
    assert_eq!(error.to_string(), "the server answered 303 See Other");
}

#[tokio::test]
async fn the_blocking_client_has_the_same_rules() {
    let (url, _) = script(&[to("/"), OK, to("/"), Answer(429, "", ""), to("/")]).await;
    let calls = move || {
        let builder = || reqwest::blocking::Client::builder().no_proxy();
        let http = blocking::HttpClient::with_redirects(builder()).unwrap();
        assert_eq!(http.send(http.get(&url)).unwrap().text().unwrap(), "7");
        let verdict = http.send(http.post(&url)).unwrap_err().verdict();
        assert_eq!(verdict, verdict.in_doubt().not_idempotent());

        let http = blocking::HttpClient::new(builder()).unwrap();
        assert!(http.send(http.get(&url)).unwrap_err().to_string().contains("with_redirects"));
    };
    tokio::task::spawn_blocking(calls).await.unwrap();
}
