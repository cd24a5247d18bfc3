//! The protocol's WebSocket: numbered commands out, and their results and events in.

use futures_util::{SinkExt, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use http_body_util::Empty;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use soundstage_sandbox::{Error, Sandbox};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::PORT;
use crate::apps::http::{request, send};
use crate::invalid;

const MAX_MESSAGE: usize = 16 << 20;
/// A key only keeps caches from answering, and there is none on the way.
const KEY: &str = "c291bmRzdGFnZS10b29scw==";

pub(super) struct Socket {
    stream: WebSocketStream<TokioIo<Upgraded>>,
    last_id: u64,
}

impl Socket {
    pub(super) async fn open(sandbox: &Sandbox, path: &str) -> Result<Self, Error> {
        let offer = request(PORT, path).header(CONNECTION, "Upgrade").header(UPGRADE, "websocket");
        let offer = offer.header(SEC_WEBSOCKET_VERSION, "13").header(SEC_WEBSOCKET_KEY, KEY).body(Empty::new());
        let upgraded = hyper::upgrade::on(send(sandbox, PORT, offer.map_err(invalid)?).await?).await.map_err(lost)?;
        let config = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE)).max_frame_size(Some(MAX_MESSAGE));
        let stream = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Client, Some(config)).await;
        Ok(Self { stream, last_id: 0 })
    }

    /// Returns the id that its result will have.
    pub(super) async fn send(&mut self, method: &str, parameters: Value) -> Result<u64, Error> {
        self.last_id += 1;
        let command = json!({"id": self.last_id, "method": method, "params": parameters});
        self.stream.send(Message::text(command.to_string())).await.map_err(lost).map(|()| self.last_id)
    }

    /// Safe to cancel.
    pub(super) async fn receive(&mut self) -> Result<Value, Error> {
        loop {
            if let Message::Text(text) = self.stream.next().await.ok_or_else(|| lost("it hung up"))?.map_err(lost)? {
                return serde_json::from_str(&text).map_err(lost);
            }
        }
    }
}

fn lost(reason: impl std::fmt::Display) -> Error {
    invalid(format!("lost the browser's tab: {reason}"))
}
