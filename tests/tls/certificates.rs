//! Failed TLS handshakes, with rustls and with the system's own library.

mod server;

use retry_core::reqwest::HttpClient;
use retry_core::{Transient, Verdict};
use server::serve;
use tonic::Status;
use tonic::transport::{ClientTlsConfig, Endpoint};

const CASES: [(bool, Verdict); 2] =
    [(false, Verdict::stop().no_effect()), (true, Verdict::retry().no_effect())];

#[tokio::test]
async fn reqwest_retries_a_cut_handshake_but_not_a_rejected_certificate() {
    for (hangs_up, verdict) in CASES {
        let url = serve(hangs_up).await.0;
        let builder = || reqwest::Client::builder().no_proxy();
        for builder in [builder().tls_backend_rustls(), builder().tls_backend_native()] {
            let http = HttpClient::new(builder).unwrap();
            let error = http.send(http.post(&url)).await.unwrap_err();
            assert_eq!(error.verdict(), verdict, "{error:?}");
        }
    }
}

async fn failure(endpoint: Endpoint) -> Status {
    Status::from_error(endpoint.connect().await.unwrap_err().into())
}

#[tokio::test]
async fn tonic_retries_a_cut_handshake_but_not_a_rejected_certificate() {
    for (hangs_up, verdict) in CASES {
        let endpoint = Endpoint::from_shared(serve(hangs_up).await.0).unwrap();
        let status = failure(endpoint.tls_config(ClientTlsConfig::new()).unwrap()).await;
        assert_eq!(status.verdict(), verdict, "{status:?}");
    }
}

#[tokio::test]
async fn tonic_does_not_retry_https_without_tls() {
    let status = failure(Endpoint::from_shared(serve(false).await.0).unwrap()).await;
    assert_eq!(status.verdict(), Verdict::stop().no_effect(), "{status:?}");
}
