//! A command in a container. Each message of its WebSocket is a channel's number and then bytes.
//!
//! It is version 4 of that protocol, which every cluster and proxy has, and which cannot end the command's input.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::{BufMut, Bytes, BytesMut};
use futures_util::{SinkExt, StreamExt};
use http::Method;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::time::sleep;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::client::with_query;
use crate::{Client, Error, quote};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const CHUNK: usize = 128 * 1024;
const MAX_MESSAGE: usize = 4 << 20;
const MAX_STDERR: usize = 4096;
/// A command whose streams stand still for this long is given up.
const STALL: Duration = Duration::from_secs(60);
const HEADERS: [(&str, &str); 5] = [
    ("connection", "Upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    // Any 16 bytes. It is there for caches, which do not keep an answer to a request with credentials.
    ("sec-websocket-key", "c291bmRzdGFnZS1leGVjMQ=="),
    ("sec-websocket-protocol", "v4.channel.k8s.io"),
];

pub struct Exec {
    client: Client,
    socket: WebSocketStream<TokioIo<Upgraded>>,
}

impl Client {
    pub async fn exec(&self, pod: &str, container: &str, argv: &[String]) -> Result<Exec, Error> {
        let streams = [("container", container), ("stdin", "true"), ("stdout", "true"), ("stderr", "true")];
        let query = streams.into_iter().chain(argv.iter().map(|word| ("command", &**word)));
        let path = with_query(&format!("pods/{pod}/exec"), query);
        let upgraded = hyper::upgrade::on(self.send(Method::GET, &path, &HEADERS, Bytes::new()).await?).await;
        let io = TokioIo::new(upgraded.map_err(|_| self.unreachable("it did not open a WebSocket".into()))?);
        let config = WebSocketConfig::default().read_buffer_size(32 * 1024).max_message_size(Some(MAX_MESSAGE));
        Ok(Exec {
            client: self.clone(),
            socket: WebSocketStream::from_raw_socket(io, Role::Client, Some(config)).await,
        })
    }
}

impl Exec {
    /// Joins the command's stdin and stdout to `io`, until the command ends or nobody reads its output any more.
    pub async fn carry(self, io: impl AsyncRead + AsyncWrite) -> Result<(), Error> {
        let Self { client, socket } = self;
        let ((mut sink, mut messages), (mut input, mut output)) = (socket.split(), split(io));
        let has_moved = AtomicBool::new(false);
        let feed = async {
            loop {
                let mut message = BytesMut::with_capacity(CHUNK);
                message.put_u8(STDIN);
                let is_read = matches!(input.read_buf(&mut message).await, Ok(1..));
                if !is_read || sink.send(Message::Binary(message.freeze())).await.is_err() {
                    return std::future::pending().await;
                }
                has_moved.store(true, Ordering::Relaxed);
            }
        };
        let drain = async {
            let mut said = Vec::new();
            while let Some(Ok(message)) = messages.next().await {
                match message.into_data().split_first() {
                    Some((&STDOUT, bytes)) if output.write_all(bytes).await.is_err() => return Ok(()),
                    Some((&STDOUT, _)) => has_moved.store(true, Ordering::Relaxed),
                    Some((&STDERR, bytes)) => said.extend(bytes.iter().take(MAX_STDERR - said.len())),
                    Some((&STATUS, status @ [_, ..])) => return outcome(status, &said),
                    _ => {}
                }
            }
            Err(client.unreachable("the connection to the pod dropped".into()))
        };
        let stalled = async {
            sleep(STALL).await;
            while has_moved.swap(false, Ordering::Relaxed) {
                sleep(STALL).await;
            }
        };
        tokio::select! {
            () = feed => Ok(()),
            outcome = drain => outcome,
            () = stalled => Err(client.unreachable("the pod has stopped answering".into())),
        }
    }
}

fn outcome(status: &[u8], stderr: &[u8]) -> Result<(), Error> {
    let (status, said) = (serde_json::from_slice::<Value>(status).unwrap_or_default(), String::from_utf8_lossy(stderr));
    match status["status"].as_str() {
        Some("Success") => Ok(()),
        _ if said.trim().is_empty() => Err(Error::Command(quote(status["message"].as_str().unwrap_or("it failed")))),
        _ => Err(Error::Command(quote(&said))),
    }
}
