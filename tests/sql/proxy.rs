//! A proxy in front of a database that breaks a connection at a chosen statement.

use sqlx::PgPool;
use sqlx::postgres::PgConnectOptions;
use std::io;
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Hangs up before the server gets the request.
    DropRequest,
    /// Hangs up once the server has answered.
    DropAnswer,
    /// Passes the request on, and never answers.
    Hang,
    /// Has the client cut while it waits for the answer, and then passes the request on.
    Cut(&'static Cutter),
    /// Puts a bracket in place of the last byte of this text, so that the server refuses its statement.
    Garble(&'static str),
    /// Hangs up on the client, and passes the request on once it is notified.
    Delay(&'static Notify),
}

/// Drops a client's future at the request that meets [`Fault::Cut`], as a timeout would.
#[derive(Debug)]
pub struct Cutter {
    sent: Notify,
    dropped: Notify,
}

impl Cutter {
    pub const fn new() -> Self {
        Self { sent: Notify::const_new(), dropped: Notify::const_new() }
    }

    pub async fn cut(&self, work: impl Future) {
        let ended = async {
            work.await;
            panic!("the work ended before it was cut");
        };
        futures_lite::future::or(self.sent.notified(), ended).await;
        self.dropped.notify_one();
    }
}

/// A pool whose connections to PostgreSQL go through the proxy.
pub async fn pool(
    server: &PgConnectOptions,
    decide: impl FnMut(&str) -> Option<Fault> + Send + 'static,
) -> PgPool {
    PgPool::connect_lazy_with(server.clone().port(start(server.get_port(), decide).await))
}

/// Gives the port of a new proxy to `port`. `decide` gets each piece that the client sends.
pub async fn start(port: u16, decide: impl FnMut(&str) -> Option<Fault> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (own_port, decide) = (listener.local_addr().unwrap().port(), Arc::new(Mutex::new(decide)));
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let decide = Arc::clone(&decide);
            tokio::spawn(relay(client, port, move |request| decide.lock().unwrap()(request)));
        }
    });
    own_port
}

/// Has the fault strike the first request that holds this text.
pub fn once(text: &'static str, fault: Fault) -> impl FnMut(&str) -> Option<Fault> {
    let mut fault = Some(fault);
    move |request| fault.take_if(|_| request.contains(text))
}

async fn relay(
    mut client: TcpStream,
    port: u16,
    decide: impl Fn(&str) -> Option<Fault>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    loop {
        // There is room for all that the client sends before it waits for an answer.
        let (mut request, mut answer) = (Vec::with_capacity(4096), Vec::with_capacity(4096));
        let read = tokio::select! {
            read = client.read_buf(&mut request) => read?,
            read = server.read_buf(&mut answer) => read?,
        };
        let fault =
            if request.is_empty() { None } else { decide(&String::from_utf8_lossy(&request)) };
        if read == 0 || matches!(fault, Some(Fault::DropRequest)) {
            return Ok(());
        }
        client.write_all(&answer).await?;
        match fault {
            Some(Fault::Cut(cutter)) => {
                cutter.sent.notify_one();
                cutter.dropped.notified().await;
            }
            Some(Fault::Delay(release)) => {
                client.shutdown().await?;
                release.notified().await;
            }
            Some(Fault::Garble(text)) => {
                let start = request.windows(text.len()).position(|it| it == text.as_bytes());
                request[start.unwrap() + text.len() - 1] = b'(';
            }
            _ => {}
        }
        server.write_all(&request).await?;
        match fault {
            Some(Fault::Hang) => return client.read_to_end(&mut request).await.map(drop),
            Some(Fault::Cut(_) | Fault::Garble(_)) | None => {}
            Some(_) => return server.read_u8().await.map(drop),
        }
    }
}
