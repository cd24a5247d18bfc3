//! The parts of a request, read within limits. Each fails with a [`Problem`].

use std::io::{self, Seek, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::header::{CONTENT_TYPE, HOST};
use http::request::Parts;
use hyper::body::Body as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::AsyncRead;
use tokio::task::block_in_place;
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use crate::problem::{Problem, Result};
use crate::tokens::Owner;
use crate::{Daemon, Origin, PublicUrl};

const MAX_JSON: u64 = 4 * 1024 * 1024;
/// A sandbox's options may have seeds in them.
const MAX_SPEC: u64 = 32 * 1024 * 1024;
/// More of an upload of unknown length waits on disk.
const MAX_IN_MEMORY: usize = 1024 * 1024;
const CHUNK: usize = 128 * 1024;

pub(crate) type Chunks = Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>;

impl FromRequestParts<Arc<Daemon>> for Owner {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, _: &Arc<Daemon>) -> Result<Self> {
        head.extensions.get().cloned().ok_or_else(Problem::unauthorized)
    }
}

/// The operator's, or else the one that this request came to.
impl FromRequestParts<Arc<Daemon>> for PublicUrl {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self> {
        let own = || Some(Self { origin: daemon.origin_of(head)?, prefix: String::new() });
        daemon.config.public_url.clone().or_else(own).ok_or_else(|| Problem::invalid("the request names no valid host"))
    }
}

impl Daemon {
    /// Where the client thinks that it sent a request.
    pub(crate) fn origin_of(&self, head: &Parts) -> Option<Origin> {
        let forwarded = || header(head, "x-forwarded-proto").filter(|_| self.config.is_behind_proxy);
        let is_secure = match (forwarded(), &self.config.public_url) {
            (Some(scheme), _) => scheme.starts_with("https") || scheme.starts_with("wss"),
            (None, Some(url)) if self.config.is_behind_proxy => url.origin.0.starts_with("https"),
            (None, _) => self.tls.is_some(),
        };
        format!("http{}://{}", if is_secure { "s" } else { "" }, host_of(head)?).parse().ok()
    }
}

/// With its port.
pub(crate) fn host_of(head: &Parts) -> Option<&str> {
    head.uri.authority().map(http::uri::Authority::as_str).or_else(|| header(head, HOST.as_str()))
}

pub(crate) fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

/// As a body, an empty one counts as `{}`, and its type is not looked at.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Arc<Daemon>> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, daemon: &Arc<Daemon>) -> Result<Self> {
        let limit = if request.uri().path() == "/v1/sandboxes" { MAX_SPEC } else { MAX_JSON };
        let bytes = up_to(limit, request.into_body(), daemon).await?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let mut reader = serde_json::Deserializer::from_slice(if text.is_empty() { b"{}" } else { text });
        let malformed = |error: &dyn std::fmt::Display| Problem::invalid(format!("the body will not do: {error}"));
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| malformed(&error))?;
        reader.end().map(|()| Self(value)).map_err(|error| malformed(&error))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_vec(&self.0) {
            Ok(text) => ([(CONTENT_TYPE, "application/json")], text).into_response(),
            Err(error) => Problem::internal(error).into_response(),
        }
    }
}

pub(crate) struct Query<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequestParts<Arc<Daemon>> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, _: &Arc<Daemon>) -> Result<Self> {
        query(head).map(Self)
    }
}

pub(crate) fn query<T: DeserializeOwned>(head: &Parts) -> Result<T> {
    let pairs = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let read = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
    read.map_err(|error| Problem::invalid(format!("the query will not do: {error}")))
}

pub(crate) struct Path<T>(pub(crate) T);

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<Daemon>> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self> {
        let read = axum::extract::Path::from_request_parts(head, daemon).await;
        read.map(|axum::extract::Path(value)| Self(value)).map_err(|error| Problem::invalid(error.body_text()))
    }
}

/// A body of the size of a JSON document.
pub(crate) async fn whole(body: Body, daemon: &Daemon) -> Result<Vec<u8>> {
    up_to(MAX_JSON, body, daemon).await
}

async fn up_to(limit: u64, body: Body, daemon: &Daemon) -> Result<Vec<u8>> {
    let patience = daemon.config.request_timeout;
    let collect = chunks(body, limit, patience)?.map_ok(Vec::from).try_concat();
    timeout(patience, collect).await.map_err(|_| Problem::too_slow())?
}

/// `patience` is for each chunk.
pub(crate) fn chunks(body: Body, limit: u64, patience: Duration) -> Result<Chunks> {
    if body.size_hint().lower() > limit {
        return Err(Problem::too_large(limit));
    }
    Ok(Box::pin(stream::try_unfold((body.into_data_stream(), limit), move |(mut body, left)| async move {
        let Some(chunk) = timeout(patience, body.next()).await.map_err(|_| Problem::too_slow())? else {
            return Ok(None);
        };
        let chunk = chunk.map_err(|_| Problem::invalid("the body is cut short or malformed"))?;
        let left = left.checked_sub(chunk.len() as u64).ok_or_else(|| Problem::too_large(limit))?;
        Ok(Some((chunk, (body, left))))
    })))
}

/// A file or an archive on its way into a sandbox.
pub(crate) struct Upload {
    pub(crate) length: Option<u64>,
    pub(crate) chunks: Chunks,
}

impl FromRequest<Arc<Daemon>> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, daemon: &Arc<Daemon>) -> Result<Self> {
        let (length, config) = (request.body().size_hint().exact(), &daemon.config);
        Ok(Self { length, chunks: chunks(request.into_body(), config.quotas.upload, config.request_timeout)? })
    }
}

impl Upload {
    /// Gives it to `take`. If the upload is at fault for a failure, that is the failure.
    pub(crate) async fn read<T, F>(self, take: impl FnOnce(Box<dyn AsyncRead + Send + Unpin>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, soundstage_sandbox::Error>>,
    {
        let (report, fault) = std::sync::mpsc::sync_channel(1);
        let chunks = self.chunks.map_err(move |problem| {
            let _ = report.try_send(problem);
            io::Error::other("the upload failed")
        });
        let taken = take(Box::new(StreamReader::new(chunks))).await;
        taken.map_err(|error| fault.try_recv().unwrap_or_else(|_| error.into()))
    }

    /// Replaces the file whole or not at all.
    pub(crate) async fn write(
        self,
        sandbox: &soundstage_sandbox::Sandbox,
        path: &std::path::Path,
        daemon: &Daemon,
    ) -> Result<()> {
        let (length, upload) = match self.length {
            Some(length) => (length, self),
            None => self.spool(daemon).await?,
        };
        upload.read(|content| sandbox.write_from(path, length, content)).await
    }

    /// The guest must know a file's length beforehand, or it could not tell a whole one from one that is cut short.
    async fn spool(mut self, daemon: &Daemon) -> Result<(u64, Self)> {
        let failed = |error| Problem::internal(format!("the daemon cannot hold the upload: {error}"));
        let (mut file, mut length) = (tempfile::spooled_tempfile_in(MAX_IN_MEMORY, daemon.config.state.daemon()?), 0);
        while let Some(chunk) = self.chunks.try_next().await? {
            block_in_place(|| file.write_all(&chunk)).map_err(failed)?;
            length += chunk.len() as u64;
        }
        file.rewind().map_err(failed)?;
        let next = move || {
            let mut chunk = vec![0; CHUNK];
            let read = block_in_place(|| io::Read::read(&mut file, &mut chunk)).map_err(failed);
            read.map(|length| (length > 0).then(|| Bytes::from(chunk).slice(..length))).transpose()
        };
        Ok((length, Self { length: Some(length), chunks: Box::pin(stream::iter(std::iter::from_fn(next)).fuse()) }))
    }
}
