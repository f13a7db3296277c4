//! Failed TLS handshakes, with rustls and with the system's own library.

use retry_core::reqwest::HttpClient;
use retry_core::{Transient, Verdict};
use std::sync::Arc;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto::ring};
use tonic::Status;
use tonic::transport::{ClientTlsConfig, Endpoint};

/// A server whose certificate nobody trusts, or one that hangs up in the handshake. Gives its URL.
#[allow(deprecated, reason = "ring is far quicker to build than the provider that rustls prefers")]
async fn serve(hangs_up: bool) -> String {
    // Every test needs the provider, and only the first can install it.
    drop(ring::default_provider().install_default());
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            if hangs_up {
                drop(socket.read_u8().await);
            } else {
                drop(acceptor.accept(socket).await);
            }
        }
    });
    url
}

const CASES: [(bool, Verdict); 2] =
    [(false, Verdict::stop().no_effect()), (true, Verdict::retry().no_effect())];

#[tokio::test]
async fn reqwest_retries_a_cut_handshake_but_not_a_rejected_certificate() {
    for (hangs_up, verdict) in CASES {
        let url = serve(hangs_up).await;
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
        let endpoint = Endpoint::from_shared(serve(hangs_up).await).unwrap();
        let status = failure(endpoint.tls_config(ClientTlsConfig::new()).unwrap()).await;
        assert_eq!(status.verdict(), verdict, "{status:?}");
    }
}

#[tokio::test]
async fn tonic_does_not_retry_https_without_tls() {
    let status = failure(Endpoint::from_shared(serve(false).await).unwrap()).await;
    assert_eq!(status.verdict(), Verdict::stop().no_effect(), "{status:?}");
}
