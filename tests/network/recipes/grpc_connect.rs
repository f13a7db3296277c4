use retry_core::test_util::skip_waits;
use retry_core::{RetryError, retrying};
use tonic::transport::{Channel, Endpoint, Error};

#[retrying]
async fn connect(endpoint: &Endpoint) -> Result<Channel, RetryError<Error>> {
    endpoint.connect().await
}

#[tokio::test]
async fn a_refused_connection_is_retried_and_certain() -> anyhow::Result<()> {
    // Nobody listens on this port.
    let port = tokio::net::TcpSocket::new_v4()?;
    port.bind("127.0.0.1:0".parse()?)?;
    let endpoint = Endpoint::from_shared(format!("http://{}", port.local_addr()?))?;

    let _waits = skip_waits();
    let error = connect(&endpoint).await.unwrap_err();
    assert_eq!((error.attempts(), error.in_doubt()), (3, false));
    Ok(())
}
