//! A TLS server on loopback, with a certificate that it has signed itself.

use std::sync::Arc;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto::ring};

/// Gives its URL and its certificate. It answers 204, unless it `hangs_up` in the handshake.
#[allow(deprecated, reason = "ring is far quicker to build than the provider that rustls prefers")]
pub async fn serve(hangs_up: bool) -> (String, reqwest::Certificate) {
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
            } else if let Ok(mut socket) = acceptor.accept(socket).await {
                drop(socket.read_buf(&mut Vec::with_capacity(4096)).await);
                drop(socket.write_all(b"HTTP/1.1 204 OK\r\nconnection: close\r\n\r\n").await);
            }
        }
    });
    (url, reqwest::Certificate::from_der(own.cert.der()).unwrap())
}
