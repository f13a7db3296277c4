use retry_core::test_util::skip_waits;
use retry_core::{CancelToken, retrying};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

#[retrying(attempts = unlimited, cap_s = 30, idempotent = true, cancel = shutdown, bind_attempt = attempt)]
fn consume(server: SocketAddr, shutdown: &CancelToken, handle: impl Fn(&str)) -> io::Result<()> {
    let mut connection = BufReader::new(TcpStream::connect(server)?);
    while !shutdown.is_cancelled() {
        let mut line = String::new();
        connection.read_line(&mut line)?;
        handle(line.strip_suffix('\n').ok_or(io::ErrorKind::UnexpectedEof)?);
        attempt.progress();
    }
    Ok(())
}

#[test]
fn only_a_message_starts_the_backoff_over() -> io::Result<()> {
    // This server hangs up on three connections, and then sends one message on each.
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let server = listener.local_addr()?;
    std::thread::spawn(move || {
        let send = |text| write!(listener.accept()?.0, "{text}");
        ["", "", "half a mess", "hello\n", "bye\n"].into_iter().try_for_each(send)
    });

    let (shutdown, waits) = (CancelToken::new(), skip_waits());
    consume(server, &shutdown, |message| {
        if message == "bye" {
            shutdown.cancel();
        }
    })?;
    assert!(waits.delays().iter().map(std::time::Duration::as_millis).eq([100, 200, 400, 100]));
    Ok(())
}
