//! A client with root certificates of its own, on a system that has none, such as an empty container.

mod server;

use retry_core::reqwest::{HttpClient, blocking};

#[tokio::test]
#[ignore = "needs rustls alone and no root certificates, as .ci/tls arranges"]
async fn a_client_needs_only_the_roots_that_it_is_given() {
    let (url, root) = server::serve(false).await;
    reqwest::Client::builder().build().unwrap_err();

    let builder = reqwest::Client::builder().no_proxy().tls_certs_only([root.clone()]);
    let http = HttpClient::new(builder).unwrap();
    assert_eq!(http.send(http.get(&url)).await.unwrap().status(), 204);

    let status = tokio::task::spawn_blocking(move || {
        let builder = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([root]);
        let http = blocking::HttpClient::new(builder).unwrap();
        http.send(http.get(&url)).unwrap().status()
    });
    assert_eq!(status.await.unwrap(), 204);
}
