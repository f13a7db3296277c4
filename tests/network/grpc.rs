use crate::server::{self, Reply};
use retry_core::test_util::skip_waits;
use retry_core::tonic::{otlp, unary};
use retry_core::{Rejected, Transient, Verdict, retrying};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint, Server, server::TcpIncoming};
use tonic::{Code, Request, Response, Status};
use tonic_prost::ProstCodec;
use tonic_types::{ErrorDetails, StatusExt};

const PATH: &str = "/test.Pay/Charge";

/// A gRPC server that fails with these statuses and then succeeds. `None` hangs.
async fn serve(script: Vec<Option<Status>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let script = Arc::new(Mutex::new(script.into_iter()));
    let service = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        let next = script.lock().unwrap().next();
        let method = tower::service_fn(move |_: Request<()>| {
            let next = next.clone();
            async move {
                match next {
                    None => Ok(Response::new(())),
                    Some(Some(status)) => Err(status),
                    Some(None) => std::future::pending().await,
                }
            }
        });
        async move {
            std::io::Result::Ok(
                tonic::server::Grpc::new(ProstCodec::default()).unary(method, request).await,
            )
        }
    });
    tokio::spawn(Server::builder().serve_with_incoming(service, TcpIncoming::from(listener)));
    url
}

pub fn endpoint(url: String) -> Endpoint {
    Endpoint::from_shared(url).unwrap()
}

async fn call(channel: &Channel, request: Request<()>) -> Result<(), Status> {
    let mut client = Grpc::new(channel.clone());
    client.ready().await.map_err(|error| Status::from_error(error.into()))?;
    client
        .unary(request, PATH.parse().unwrap(), ProstCodec::default())
        .await
        .map(Response::into_inner)
}

pub async fn failure(endpoint: Endpoint) -> Status {
    call(&endpoint.connect_lazy(), Request::new(())).await.unwrap_err()
}

fn pushback(code: Code, value: &str) -> Status {
    let mut status = Status::new(code, "");
    status.metadata_mut().insert("grpc-retry-pushback-ms", value.parse().unwrap());
    status
}

fn retry_info(code: Code, seconds: u64) -> Status {
    Status::with_error_details(
        code,
        "",
        ErrorDetails::with_retry_info(Some(Duration::from_secs(seconds))),
    )
}

#[tokio::test]
async fn hints_cross_the_wire_and_a_cut_attempt_is_retried() {
    #[retrying(attempts = 9, timeout_s = 1)]
    async fn charge(channel: &Channel) -> Result<(), Status> {
        call(channel, Request::new(())).await
    }
    let waits = skip_waits().with_rng(0.0);
    let script = vec![
        Some(pushback(Code::Unavailable, "2500")),
        Some(retry_info(Code::ResourceExhausted, 7)),
        None,
    ];
    charge(&endpoint(serve(script).await).connect_lazy()).await.unwrap();
    assert_eq!(waits.delays(), [2500, 7000, 0].map(Duration::from_millis));
}

#[tokio::test]
async fn transport_failures() {
    let (url, _port) = server::refusing();
    assert_eq!(failure(endpoint(url)).await.verdict(), Verdict::retry().no_effect());

    let hanging = endpoint(serve(vec![None, None]).await);
    assert_eq!(
        failure(hanging.clone().timeout(Duration::from_millis(50))).await.verdict(),
        Verdict::retry()
    );
    let mut request = Request::new(());
    request.set_timeout(Duration::from_millis(50));
    assert_eq!(
        call(&hanging.connect_lazy(), request).await.unwrap_err().verdict(),
        Verdict::retry()
    );

    for reply in [Reply::Reset, Reply::Close] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let (mut socket, _) = listener.accept().await.unwrap();
            socket.read_exact(&mut [0; 100]).await.unwrap();
            if let Reply::Reset = reply {
                socket.set_zero_linger().unwrap();
            }
        });
        let status = failure(endpoint(url)).await;
        assert_eq!(
            [status.verdict(), otlp(&status)],
            [Verdict::retry(); 2],
            "{reply:?}: {status:?}"
        );
    }
}

#[tokio::test]
async fn a_stream_that_is_refused_halfway_is_in_doubt() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let method = tower::service_fn(|request: Request<tonic::Streaming<u32>>| async move {
        let booked = request.into_inner().message().await?;
        Err::<Response<()>, _>(Status::invalid_argument(format!("after {booked:?}")))
    });
    let service = tower::service_fn(move |request: http::Request<tonic::body::Body>| async move {
        let mut server = tonic::server::Grpc::new(ProstCodec::default());
        std::io::Result::Ok(server.client_streaming(method, request).await)
    });
    tokio::spawn(Server::builder().serve_with_incoming(service, TcpIncoming::from(listener)));

    let mut client = Grpc::new(endpoint(url).connect_lazy());
    client.ready().await.unwrap();
    let (request, codec) =
        (Request::new(futures::stream::iter([7, 0])), ProstCodec::<u32, ()>::default());
    let status = client.client_streaming(request, PATH.parse().unwrap(), codec).await.unwrap_err();
    assert_eq!((status.message(), status.verdict()), ("after Some(7)", Verdict::stop()));
}

#[tokio::test]
async fn connecting_has_no_effect() {
    let (url, _port) = server::refusing();
    for endpoint in [endpoint(url.clone()), endpoint(url).connect_timeout(Duration::from_secs(50))]
    {
        assert_eq!(endpoint.connect().await.unwrap_err().verdict(), Verdict::retry().no_effect());
    }
    let bad_uri = Endpoint::from_shared("not a URI").unwrap_err();
    assert!(!bad_uri.verdict().is_retry());
}

#[test]
fn codes() {
    use Code::{Aborted, Cancelled, DataLoss, DeadlineExceeded, OutOfRange, Unavailable};
    use Code::{FailedPrecondition, InvalidArgument, NotFound, PermissionDenied, Unauthenticated};
    let retried = |judge: fn(&Status) -> Verdict| -> Vec<_> {
        (0..=16)
            .map(Code::from_i32)
            .filter(|&code| judge(&Status::new(code, "")).is_retry())
            .collect()
    };
    assert_eq!(retried(Status::verdict), [DeadlineExceeded, Unavailable]);
    assert_eq!(
        retried(otlp),
        [Cancelled, DeadlineExceeded, Aborted, OutOfRange, Unavailable, DataLoss]
    );
    assert_eq!(
        otlp(&retry_info(Code::ResourceExhausted, 1)),
        Verdict::retry().throttled().after(Duration::from_secs(1))
    );
    assert!(!otlp(&pushback(Code::ResourceExhausted, "5")).is_retry());

    let is_certain = |&code: &Code| unary(&Status::new(code, "")) == Verdict::stop().no_effect();
    assert_eq!(
        (0..=16).map(Code::from_i32).filter(is_certain).collect::<Vec<_>>(),
        [InvalidArgument, NotFound, PermissionDenied, FailedPrecondition, Unauthenticated]
    );
    assert_eq!(Status::from(Rejected).verdict(), Rejected.verdict());
}

#[tokio::test]
async fn a_peer_that_speaks_http_1_is_not_retried() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await?;
        socket.read_exact(&mut [0; 100]).await?;
        socket.write_all(b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n").await?;
        socket.read_to_end(&mut vec![]).await
    });
    let status = failure(endpoint(url)).await;
    assert_eq!([status.verdict(), otlp(&status)], [Verdict::stop(); 2], "{status:?}");
}

#[tokio::test]
async fn a_message_over_either_limit_is_not_retried() {
    let channel = endpoint(serve(vec![]).await).connect_lazy();
    for (own_limit, size) in [(10, 100), (usize::MAX, 5 << 20)] {
        let mut client = Grpc::new(channel.clone()).max_encoding_message_size(own_limit);
        client.ready().await.unwrap();
        let (request, codec) = (Request::new(vec![0_u8; size]), ProstCodec::<_, ()>::default());
        let status = client.unary(request, PATH.parse().unwrap(), codec).await.unwrap_err();
        assert_eq!([status.verdict(), otlp(&status)], [Verdict::stop(); 2], "{status:?}");
    }
}

#[tokio::test]
async fn an_answer_that_cannot_be_decompressed_is_in_doubt() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let compressed = axum::Router::new().fallback(async || [("grpc-encoding", "snappy")]);
    tokio::spawn(Server::builder().serve_with_incoming(compressed, TcpIncoming::from(listener)));
    let status = failure(endpoint(url)).await;
    assert_eq!((status.code(), status.verdict()), (Code::Unimplemented, Verdict::stop()));
}

#[test]
fn pushback_can_stop_a_retry_but_not_cause_one() {
    for value in ["-1", "soon", "", "1.5"] {
        assert_eq!(
            pushback(Code::Unavailable, value).verdict(),
            Verdict::stop().in_doubt(),
            "{value}"
        );
    }
    assert_eq!(unary(&pushback(Code::InvalidArgument, "5")), Verdict::stop().no_effect());
}

#[test]
fn a_status_made_from_another_error_is_not_a_broken_connection() {
    assert_eq!(Status::from_error("declined".into()).verdict(), Verdict::stop().in_doubt());
    let retried =
        retry_core::retry(retry_core::Policy::DISABLED, || Err::<(), _>(Status::unavailable("")));
    assert!(!Status::from_error(retried.unwrap_err().into()).verdict().is_retry());
}

#[test]
fn the_most_negative_retry_info_is_no_wait() {
    let delay = [&[0x0a, 11, 0x08][..], &[0x80; 9], &[0x01]].concat();
    let url = tonic_types::RetryInfo::TYPE_URL.as_bytes();
    let field =
        |tag: u8, bytes: &[u8]| [&[tag, u8::try_from(bytes.len()).unwrap()], bytes].concat();
    let details = field(0x1a, &[field(0x0a, url), field(0x12, &delay)].concat());
    let status = Status::with_details(Code::Unavailable, "", details.into());
    assert_eq!(status.verdict(), Verdict::retry().after(Duration::ZERO));
}

#[tokio::test]
async fn a_proxys_page_is_judged_as_its_status_alone_is() {
    for code in [200, 400, 401, 404, 429, 500, 502, 503, 504] {
        for page in ["", "<html><h1>Try again later</h1></html>"] {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let answer = (http::StatusCode::from_u16(code).unwrap(), page);
            let proxy = axum::Router::new().fallback(async move || answer);
            tokio::spawn(Server::builder().serve_with_incoming(proxy, TcpIncoming::from(listener)));
            let status = failure(endpoint(url)).await;
            let heals = matches!(code, 429 | 502..=504);
            let expected = if heals { Verdict::retry() } else { Verdict::stop() };
            assert_eq!(status.verdict(), expected, "{status:?}");
            assert_eq!([unary(&status), otlp(&status)].map(|it| it.is_retry()), [heals; 2]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_connector_that_times_out_is_retried_and_had_no_effect() {
    let (url, _port) = server::refusing();
    let endpoint = endpoint(url).connect_timeout(Duration::from_secs(5));
    let connector = tower::service_fn(|_| {
        std::future::pending::<std::io::Result<hyper_util::rt::TokioIo<tokio::net::TcpStream>>>()
    });
    let channel = endpoint.connect_with_connector_lazy(connector);
    let status = call(&channel, Request::new(())).await.unwrap_err();
    let eager = endpoint.connect_with_connector(connector).await.unwrap_err();
    assert_eq!(
        [status.verdict(), unary(&status), otlp(&status), eager.verdict()],
        [Verdict::retry().no_effect(); 4],
        "{status:?}"
    );
}
