use std::net::TcpListener;
use std::process::Stdio;
use tokio::process::{Child, Command};

recipe!("cache");

async fn start(port: u16, client: &Client) -> Child {
    let arguments = ["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()];
    let server = Command::new("redis-server")
        .args(arguments)
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn();
    let server = server.expect("redis-server is installed");
    while client.get_multiplexed_async_connection().await.is_err() {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    server
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_breaker_opens_while_redis_is_down_and_closes_once_it_is_back() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let client = Client::open(("127.0.0.1", port)).unwrap();
    let _waits = retry_core::test_util::skip_waits();
    let mut server = start(port, &client).await;
    assert_eq!(cached(&client, "price").await.unwrap(), None);

    server.kill().await.unwrap();
    let mut refused = 0;
    for _ in 0..200 {
        refused +=
            u32::from(matches!(cached(&client, "price").await, Err(CacheError::Rejected(_))));
    }
    assert!(BREAKER.is_open() && refused > 100, "{refused}");

    let _server = start(port, &client).await;
    for _ in 0..1_000_000 {
        if cached(&client, "price").await.is_ok() && !BREAKER.is_open() {
            return;
        }
    }
    panic!("the breaker stayed open");
}
