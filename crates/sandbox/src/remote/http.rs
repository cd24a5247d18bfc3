//! Requests to a daemon. Each has a connection of its own.

use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, HOST, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use http::request::Builder;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::api::Refusal;
use super::{Remote, Role, Tunnel};
use crate::{Error, printable};

const CONNECT_DEADLINE: Duration = Duration::from_secs(20);
pub(super) const MAX_ANSWER: usize = 256 * 1024 * 1024;
/// Any 16 bytes in Base64. It is there for caches, which do not keep an answer to a request with a token.
const WEBSOCKET_KEY: &str = "c291bmRzdGFnZS1saW5rMQ==";

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Remote {
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<T, Error> {
        let body = self.send(self.head(method, path), body).await?.into_body();
        let bytes = Limited::new(body, MAX_ANSWER).collect().await.map_err(|error| self.unreachable(error))?.to_bytes();
        serde_json::from_slice(&bytes).map_err(|_| self.stranger("its answer is not the API's"))
    }

    pub(super) async fn stream(&self, path: &str) -> Result<Incoming, Error> {
        Ok(self.send(self.head(Method::GET, path), None).await?.into_body())
    }

    pub(super) async fn tunnel(&self) -> Result<Tunnel, Error> {
        let head = self.head(Method::GET, "/v1/link").header(CONNECTION, "Upgrade").header(UPGRADE, "websocket");
        let head = head.header(SEC_WEBSOCKET_VERSION, 13).header(SEC_WEBSOCKET_KEY, WEBSOCKET_KEY);
        let answer = timeout(CONNECT_DEADLINE * 2, self.send(head, None)).await;
        let upgraded = hyper::upgrade::on(answer.map_err(|_| self.unreachable("it did not answer".into()))??).await;
        let upgraded = upgraded.map_err(|_| self.stranger("it did not open a WebSocket"))?;
        Ok(Tunnel::new(TokioIo::new(upgraded), Role::Client).await)
    }

    fn head(&self, method: Method, path: &str) -> Builder {
        let head = Request::builder().method(method).uri(format!("{}{path}", self.0.prefix));
        head.header(HOST, &self.0.authority).header(AUTHORIZATION, &self.0.authorization)
    }

    async fn send(&self, head: Builder, body: Option<Value>) -> Result<Response<Incoming>, Error> {
        let exchange = async {
            let request = match body {
                Some(body) => head.header(CONTENT_TYPE, "application/json").body(Full::from(body.to_string()))?,
                None => head.body(Full::default())?,
            };
            let mut sender = timeout(CONNECT_DEADLINE, self.connect()).await.map_err(|_| "it did not answer")??;
            Ok(sender.send_request(request).await?)
        };
        let response = exchange.await.map_err(|error| self.unreachable(error))?;
        let status = response.status();
        if status.is_success() || status == StatusCode::SWITCHING_PROTOCOLS {
            return Ok(response);
        }
        let body = Limited::new(response.into_body(), 1024 * 1024).collect().await.unwrap_or_default().to_bytes();
        Err(serde_json::from_slice::<Refusal>(&body)
            .map_or_else(|_| self.stranger(&format!("it answered {status}")), Into::into))
    }

    async fn connect(&self) -> Result<SendRequest<Full<Bytes>>, Cause> {
        async fn speak(
            io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        ) -> Result<SendRequest<Full<Bytes>>, Cause> {
            let (sender, connection) = handshake(TokioIo::new(io)).await?;
            tokio::spawn(connection.with_upgrades());
            Ok(sender)
        }
        let socket = TcpStream::connect((self.0.host.as_str(), self.0.port)).await?;
        super::tunnel::notice_a_dead_peer(&socket)?;
        socket.set_nodelay(true)?;
        let Some(tls) = &self.0.tls else { return speak(socket).await };
        speak(TlsConnector::from(tls.clone()).connect(ServerName::try_from(self.0.host.clone())?, socket).await?).await
    }

    pub(super) fn unreachable(&self, error: Cause) -> Error {
        let root = std::iter::successors(Some(&*error as &dyn std::error::Error), |error| error.source()).last();
        let reason = root.map(ToString::to_string).unwrap_or_default();
        let hint = [
            ("invalid peer certificate", "--ca-cert names the authority that signed the daemon's certificate"),
            ("fatal alert", "it may want a certificate of yours: --client-cert and --client-key"),
            ("corrupt message", "it may speak plain HTTP"),
            ("Connection refused", "check that `soundstage serve` runs there. `--remote none` makes sandboxes here"),
        ];
        let hint = hint.iter().find(|(words, _)| reason.contains(words)).map(|(_, hint)| (*hint).into());
        Error::Relayed { message: printable(&format!("cannot reach the daemon at {self}: {reason}")), hint }
    }

    pub(super) fn stranger(&self, reason: &str) -> Error {
        let hint = "check the URL, and that any proxy in between passes WebSockets on";
        Error::Relayed { message: format!("{self} does not answer as a daemon: {reason}"), hint: Some(hint.into()) }
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { code, message, hint, retry_after }: Refusal) -> Self {
        let hint = hint.map(|hint| Vec::from_iter(hint.lines().map(printable)).join("\n"));
        Self::Refused(Box::new(Refusal { code, message: printable(&message), hint, retry_after }))
    }
}
