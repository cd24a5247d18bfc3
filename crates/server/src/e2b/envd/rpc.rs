//! The Connect protocol with JSON, as far as E2B's SDKs use it. In a stream, each message has an envelope: a byte of
//! flags, and its length in four. The last message says how the call ended, and the status is always 200.

use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::TryStreamExt;
use http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::{Call, as_gone};
use crate::e2b::{error, restyle};
use crate::problem::{Problem, Result};
use crate::request::{Chunks, Json, chunks, header, whole};
use crate::response::{HEARTBEAT, streamed};

const STREAM: &str = "application/connect+json";
const END: u8 = 2;
const MAX_MESSAGE: usize = 4 * 1024 * 1024;
/// How long a client's stream may be quiet, since someone may be typing it.
const MAX_SILENCE: Duration = Duration::from_secs(600);

/// Where a procedure puts its answers. It waits while the client does not read.
pub(super) struct Replies(mpsc::Sender<Value>);

impl Replies {
    pub(super) async fn send(&self, message: Value) -> Result<()> {
        self.0.send(message).await.map_err(Problem::internal)
    }

    /// Sends `sign_of_life` now and then, until `next` is ready.
    pub(super) async fn wait_for<T>(&self, next: impl Future<Output = T>, sign_of_life: &Value) -> Result<T> {
        let mut next = std::pin::pin!(next);
        loop {
            match timeout(HEARTBEAT, &mut next).await {
                Ok(ready) => return Ok(ready),
                Err(_) => self.send(sign_of_life.clone()).await?,
            }
        }
    }
}

/// The messages of a client's stream.
pub(super) struct Messages {
    chunks: Chunks,
    held: Vec<u8>,
}

impl Messages {
    pub(super) async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        loop {
            if let Some((&[flags, a, b, c, d], rest)) = self.held.split_first_chunk() {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                if flags != 0 {
                    return Err(Problem::invalid("a message is compressed, or has no envelope"));
                }
                if length > MAX_MESSAGE {
                    return Err(Problem::too_large(MAX_MESSAGE as u64));
                }
                if let Some(message) = rest.get(..length).map(decode) {
                    self.held.drain(..5 + length);
                    return message.map(Some);
                }
            }
            match self.chunks.try_next().await? {
                Some(chunk) => self.held.extend(chunk),
                None if self.held.is_empty() => return Ok(None),
                None => return Err(Problem::invalid("a message is cut short")),
            }
        }
    }
}

fn decode<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    serde_json::from_slice(text).map_err(|error| Problem::invalid(format!("the message will not do: {error}")))
}

fn envelope(flags: u8, message: &Value) -> Vec<u8> {
    let text = message.to_string();
    [&[flags][..], &(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()
}

impl Call {
    /// How long the client lets the call take.
    pub(super) fn limit(&self) -> Result<Option<Duration>> {
        let limit = header(&self.head, "connect-timeout-ms").map(str::parse::<u64>).transpose();
        let limit = limit.map_err(|_| Problem::invalid("Connect-Timeout-Ms must be a number"))?;
        Ok(limit.filter(|limit| *limit > 0).map(Duration::from_millis))
    }

    fn expect_type(&self, expected: &str) -> Result<()> {
        let kind = header(&self.head, "content-type").and_then(|kind| kind.split(';').next());
        let wrong =
            || Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "invalid", format!("the body must be {expected}"));
        kind.filter(|kind| kind.trim() == expected).map(drop).ok_or_else(wrong)
    }

    async fn open<T: DeserializeOwned>(&self, body: Body) -> Result<(T, Messages)> {
        self.expect_type(STREAM)?;
        let config = &self.daemon.config;
        let mut messages = Messages { chunks: chunks(body, config.quotas.upload, MAX_SILENCE)?, held: Vec::new() };
        let first = timeout(config.request_timeout, messages.next()).await.map_err(|_| Problem::too_slow())??;
        Ok((first.ok_or_else(|| Problem::invalid("the body has no message"))?, messages))
    }
}

/// One message in, and one out.
pub(super) async fn unary<T: DeserializeOwned, F>(call: Call, body: Body, run: fn(Call, T) -> F) -> Result<Response>
where
    F: Future<Output = Result<Value>>,
{
    call.expect_type("application/json")?;
    let (limit, message) = (call.limit()?, decode(&whole(body, &call.daemon).await?)?);
    Ok(Json(within(limit, run(call, message)).await?).into_response())
}

/// One in, and many out. The procedure is dropped if the client goes.
pub(super) async fn streaming<T: DeserializeOwned, F>(
    call: Call,
    body: Body,
    run: fn(Call, T, Replies) -> F,
) -> Result<Response>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (limit, (message, mut rest)) = (call.limit()?, call.open(body).await?);
    let more = timeout(call.daemon.config.request_timeout, rest.next::<Value>()).await;
    if more.map_err(|_| Problem::too_slow())??.is_some() {
        return Err(Problem::invalid("this procedure takes one message"));
    }
    let (replies, mut messages) = mpsc::channel(1);
    let work = within(limit, run(call, message, Replies(replies)));
    streamed(STREAM, async move |mut to| {
        let relay = async {
            while let Some(message) = messages.recv().await {
                to.write_all(&envelope(0, &message)).await?;
            }
            Ok::<_, std::io::Error>(())
        };
        let (outcome, relayed) = tokio::join!(work, relay);
        relayed.and(to.write_all(&end(outcome)).await).map_err(Problem::internal)
    })
    .await
}

/// Many in, and an empty one out.
pub(super) async fn listening<T: DeserializeOwned, F>(
    call: Call,
    body: Body,
    run: fn(Call, T, Messages) -> F,
) -> Result<Response>
where
    F: Future<Output = Result<()>>,
{
    let (limit, (first, rest)) = (call.limit()?, call.open(body).await?);
    let outcome = within(limit, run(call, first, rest)).await;
    let reply = if outcome.is_ok() { envelope(0, &json!({})) } else { Vec::new() };
    Ok(([(http::header::CONTENT_TYPE, STREAM)], [reply, end(outcome)].concat()).into_response())
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(limit.unwrap_or(Duration::MAX), work).await.map_err(|_| out_of_time())?
}

pub(super) fn out_of_time() -> Problem {
    Problem::new(StatusCode::GATEWAY_TIMEOUT, "timed_out", "the time-out has passed")
}

fn end(outcome: Result<()>) -> Vec<u8> {
    let failed = |problem| json!({ "error": error(&problem, code(&problem)) });
    envelope(END, &outcome.map_err(as_gone).map_or_else(failed, |()| json!({})))
}

pub(super) fn failure(problem: Problem) -> Response {
    restyle(as_gone(problem).into_response(), code)
}

fn code(problem: &Problem) -> Value {
    json!(match problem.status.as_u16() {
        404 => "not_found",
        408 | 504 => "deadline_exceeded",
        409 => "already_exists",
        429 => "resource_exhausted",
        400..=499 => "invalid_argument",
        501 => "unimplemented",
        502 => "unavailable",
        _ => "internal",
    })
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use futures_util::{FutureExt, stream};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn messages_are_whole_however_the_stream_is_split_or_cut(
            texts in prop::collection::vec(".{0,8}", 0..4),
            size in 1..9usize,
            lost in 0..3usize,
        ) {
            let mut bytes = Vec::from_iter(texts.iter().flat_map(|text| envelope(0, &json!(text))));
            let is_cut = lost > 0 && !bytes.is_empty();
            bytes.truncate(bytes.len().saturating_sub(lost));
            let parts = Vec::from_iter(bytes.chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
            let mut messages = Messages { chunks: Box::pin(stream::iter(parts)), held: Vec::new() };
            for text in &texts[..texts.len() - usize::from(is_cut)] {
                prop_assert_eq!(&messages.next::<String>().now_or_never().unwrap().unwrap().unwrap(), text);
            }
            prop_assert_eq!(messages.next::<String>().now_or_never().unwrap().ok(), (!is_cut).then_some(None));
        }
    }
}
