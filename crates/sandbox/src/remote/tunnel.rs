//! The WebSocket between a client and a daemon. Text messages are JSON, and binary ones are the bytes of a link, whose
//! end is an empty one.

use std::io;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::{SinkExt, StreamExt};
use rustix::net::sockopt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, duplex, split};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at, timeout};
use tokio_tungstenite::WebSocketStream;
pub use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

use crate::Error;

const CHUNK: usize = 128 * 1024;
/// A client's largest has seeds in it.
const MAX_FROM_CLIENT: usize = 32 * 1024 * 1024;
/// A reverse proxy drops a connection that is quiet for a minute.
const PING_EVERY: Duration = Duration::from_secs(20);
const LAST_WORDS: Duration = Duration::from_secs(120);

/// Dropping it ends the WebSocket at once.
pub struct Tunnel {
    outgoing: mpsc::Sender<String>,
    incoming: mpsc::Receiver<Utf8Bytes>,
    bytes: Option<DuplexStream>,
    task: JoinSet<()>,
}

impl Tunnel {
    pub async fn new(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, role: Role) -> Self {
        let most = Some(if role == Role::Server { MAX_FROM_CLIENT } else { super::http::MAX_ANSWER });
        let config = WebSocketConfig::default().read_buffer_size(16 * 1024).max_message_size(most).max_frame_size(most);
        let socket = WebSocketStream::from_raw_socket(io, role, Some(config)).await;
        let ((outgoing, to_send), (received, incoming)) = (mpsc::channel(1), mpsc::channel(1));
        let ((bytes, ours), mut task) = (duplex(2 * CHUNK), JoinSet::new());
        task.spawn(carry(socket, ours, to_send, received));
        Self { outgoing, incoming, bytes: Some(bytes), task }
    }

    pub async fn send(&self, message: &impl Serialize) -> Result<(), Error> {
        let text = serde_json::to_string(message).map_err(|error| Error::Invalid(error.to_string()))?;
        self.outgoing.send(text).await.map_err(|_| Error::Disconnected)
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let text = self.incoming.recv().await.ok_or(Error::Disconnected)?;
        let unknown = |error| format!("the other side may be another release, since its message is unknown: {error}");
        serde_json::from_str(&text).map_err(|error| Error::Invalid(crate::printable(&unknown(error))))
    }

    /// There is one.
    pub fn take_bytes(&mut self) -> Result<DuplexStream, Error> {
        self.bytes.take().ok_or(Error::Disconnected)
    }

    /// Waits until what was sent has gone out.
    pub async fn close(self) {
        let Self { outgoing, mut task, .. } = self;
        drop(outgoing);
        let _ = timeout(LAST_WORDS, task.join_next()).await;
    }
}

async fn carry(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    bytes: DuplexStream,
    mut to_send: mpsc::Receiver<String>,
    received: mpsc::Sender<Utf8Bytes>,
) {
    let ((mut sink, mut messages), (mut from_link, mut to_link)) = (socket.split(), split(bytes));
    let read = async {
        while let Some(Ok(message)) = messages.next().await {
            // What nobody wants any more is dropped.
            match message {
                Message::Text(text) => drop(received.send(text).await),
                Message::Binary(bytes) if bytes.is_empty() => drop(to_link.shutdown().await),
                Message::Binary(bytes) => drop(to_link.write_all(&bytes).await),
                _ => {}
            }
        }
    };
    let write = async {
        let (mut buffer, mut is_open) = (BytesMut::new(), true);
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        loop {
            buffer.reserve(CHUNK);
            let message = tokio::select! {
                text = to_send.recv() => text.map_or(Message::Close(None), Message::text),
                _ = from_link.read_buf(&mut buffer), if is_open => {
                    is_open = !buffer.is_empty();
                    Message::Binary(buffer.split().freeze())
                }
                _ = pings.tick() => Message::Ping(Vec::new().into()),
            };
            let is_last = message.is_close();
            sink.send(message).await.ok()?;
            if is_last {
                // Closing a socket with something unread in it would lose what the peer has yet to read.
                std::future::pending::<()>().await;
                return Some(());
            }
        }
    };
    tokio::select! {
        () = read => {}
        _ = write => {}
    }
}

/// Has the kernel end a connection whose peer has lost its power or its network. A peer that is only stopped or busy
/// still answers.
pub fn notice_a_dead_peer(socket: &TcpStream) -> io::Result<()> {
    sockopt::set_socket_keepalive(socket, true)?;
    sockopt::set_tcp_keepidle(socket, Duration::from_secs(30))?;
    sockopt::set_tcp_keepintvl(socket, Duration::from_secs(10))?;
    #[cfg(target_os = "linux")]
    sockopt::set_tcp_user_timeout(socket, 120_000)?;
    Ok(())
}
