//! Answers that are streamed. Their work is done as the client reads, and is dropped if the client goes.

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::ready;
use futures_util::{FutureExt, StreamExt, stream};
use http::header::CONTENT_TYPE;
use serde::Serialize;
use tokio::io::{AsyncWriteExt, DuplexStream, duplex};
use tokio_util::io::ReaderStream;

use crate::problem::{Problem, Result};

const CHUNK: usize = 128 * 1024;
/// How long a stream may be quiet. A reverse proxy drops one after a minute.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(20);
pub(crate) const NDJSON: &str = "application/x-ndjson";

/// The body is what `work` writes. If that fails before it has written, the answer is the problem. If it fails later,
/// the connection is broken off, so that nobody takes a part for the whole.
pub(crate) async fn streamed<F>(kind: &'static str, work: impl FnOnce(DuplexStream) -> F) -> Result<Response>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (to, from) = duplex(CHUNK);
    let (report, outcome) = tokio::sync::oneshot::channel();
    let work = work(to).map(|result| drop(report.send(result))).into_stream().filter_map(|()| ready(None));
    let failure = outcome.into_stream().filter_map(|outcome| ready(outcome.ok().and_then(Result::err).map(Err)));
    let written = ReaderStream::with_capacity(from, CHUNK).map(|chunk| chunk.map_err(Problem::internal));
    let mut chunks = Box::pin(stream::select(written.chain(failure), work));
    let first: Option<Bytes> = chunks.next().await.transpose()?;
    let rest = chunks.map(|chunk| chunk.map_err(|problem| io::Error::other(problem.refusal.message)));
    let body = Body::from_stream(stream::iter(first.map(Ok)).chain(rest));
    // nginx would hold the chunks back.
    Ok(([(CONTENT_TYPE.as_str(), kind), ("x-accel-buffering", "no")], body).into_response())
}

pub(crate) async fn write_line(to: &mut DuplexStream, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value).map_err(Problem::internal)?;
    line.push(b'\n');
    to.write_all(&line).await.map_err(Problem::internal)
}

/// Turns chunks into text, and holds back a character that is split between two.
#[derive(Default)]
pub(crate) struct Decoder(Vec<u8>);

impl Decoder {
    /// What is not UTF-8 becomes U+FFFD.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> String {
        self.0.extend(bytes);
        let last = self.0.utf8_chunks().last().map(|chunk| chunk.invalid()).unwrap_or_default();
        let is_unfinished = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
        let held = self.0.split_off(self.0.len() - if is_unfinished { last.len() } else { 0 });
        String::from_utf8_lossy(&std::mem::replace(&mut self.0, held)).into_owned()
    }

    pub(crate) fn held(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn finish(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.0)).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn text_is_the_same_however_it_is_split(
            bytes in prop::collection::vec(prop::sample::select("a€😀é".bytes().chain([0xff]).collect::<Vec<_>>()), 0..24),
            size in 1..5usize,
        ) {
            let mut decoder = super::Decoder::default();
            let text: String = bytes.chunks(size).map(|chunk| decoder.push(chunk)).collect();
            prop_assert_eq!(text + &decoder.finish(), String::from_utf8_lossy(&bytes));
        }
    }
}
