//! HTTP to a port inside a sandbox.

use std::time::Duration;

use bytes::Bytes;
use http::header::HOST;
use http::{Request, Response};
use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use soundstage_sandbox::{Error, Sandbox};
use tokio::time::timeout;

use crate::invalid;

const MAX_ANSWER: usize = 4 << 20;
const TO_ANSWER: Duration = Duration::from_secs(20);

/// On a connection of its own, which can be upgraded.
pub(crate) async fn send<B>(sandbox: &Sandbox, port: u16, request: Request<B>) -> Result<Response<Incoming>, Error>
where
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    let failed = |error| invalid(format!("port {port} in the sandbox does not answer: {error}"));
    let (mut sender, connection) = http1::handshake(TokioIo::new(sandbox.connect(port))).await.map_err(failed)?;
    tokio::spawn(connection.with_upgrades());
    sender.send_request(request).await.map_err(failed)
}

/// Chromium answers only if the host is an address.
pub(crate) fn request(port: u16, path: &str) -> http::request::Builder {
    Request::builder().uri(path).header(HOST, format!("127.0.0.1:{port}"))
}

pub(crate) async fn get(sandbox: &Sandbox, port: u16, path: &str) -> Result<Bytes, Error> {
    let fetch = async {
        let response = send(sandbox, port, request(port, path).body(Empty::new()).map_err(invalid)?).await?;
        if !response.status().is_success() {
            return Err(invalid(format!("port {port} in the sandbox answers {path} with {}", response.status())));
        }
        Ok(Limited::new(response.into_body(), MAX_ANSWER).collect().await.map_err(invalid)?.to_bytes())
    };
    timeout(TO_ANSWER, fetch).await.map_err(|_| invalid(format!("port {port} in the sandbox does not answer")))?
}
