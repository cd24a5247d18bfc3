//! `/files`: a file's contents, out and in.

use std::io::Write;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures_util::{TryStreamExt, stream};
use hyper::body::Body as _;
use serde_json::{Value, json};
use soundstage_sandbox::Sandbox;
use tokio::sync::Mutex;

use super::access::FileQuery;
use super::entries::name_of;
use super::multipart::Form;
use super::{Call, resolve};
use crate::e2b::unsupported;
use crate::problem::{Problem, Result};
use crate::request::{Chunks, Json, Upload, chunks, header};
use crate::response::streamed;

const MAX_FILES: usize = 10_000;
/// Of gzip at a time. It can grow a thousandfold.
const GZIP_STEP: usize = 4096;

pub(super) async fn download(call: Call) -> Result<Response> {
    let inside = call.enter().await?;
    let path = resolve(&inside, &FileQuery::of(&call.head)?.path)?;
    streamed("application/octet-stream", async move |to| Ok(inside.read_into(&path, to).await?)).await
}

pub(super) async fn upload(call: Call, body: Body) -> Result<Response> {
    if call.head.headers.keys().any(|name| name.as_str().starts_with("x-metadata-")) {
        // With the body unread, the connection would close under the client's next request.
        let _ = crate::request::whole(body, &call.daemon).await;
        return Err(unsupported("a file's metadata"));
    }
    let (config, path, length) = (&call.daemon.config, FileQuery::of(&call.head)?.path, body.size_hint().exact());
    let chunks = chunks(body, config.quotas.upload, config.request_timeout)?;
    let upload = match header(&call.head, "content-encoding") {
        None | Some("identity") => Upload { length, chunks },
        Some("gzip") => Upload { length: None, chunks: gunzip(chunks, config.quotas.upload) },
        Some(other) => return Err(unsupported(format!("the encoding {other}"))),
    };
    let inside = call.enter().await?;
    let kind = header(&call.head, "content-type").unwrap_or_default();
    if !kind.starts_with("multipart/") {
        return Ok(Json([write(&call, &inside, &path, upload).await?]).into_response());
    }

    let (form, mut written) = (Arc::new(Mutex::new(Form::new(kind, upload.chunks)?)), Vec::new());
    loop {
        let Some(own_path) = form.lock().await.next_file().await? else { break };
        // A signature is for the path in the query alone.
        if written.len() >= if path.is_empty() { MAX_FILES } else { 1 } {
            return Err(Problem::invalid(format!("a form takes up to {MAX_FILES} files, or one if `path` is given")));
        }
        let content = stream::try_unfold(form.clone(), |form| async move {
            let chunk = form.lock().await.next_chunk().await?;
            Ok(chunk.map(|chunk| (chunk, form)))
        });
        let upload = Upload { length: None, chunks: Box::pin(content) };
        written.push(write(&call, &inside, if path.is_empty() { &own_path } else { &path }, upload).await?);
    }
    if written.is_empty() { Err(Problem::invalid("the form has no file")) } else { Ok(Json(written).into_response()) }
}

async fn write(call: &Call, sandbox: &Sandbox, path: &str, upload: Upload) -> Result<Value> {
    if path.is_empty() {
        return Err(Problem::invalid("the file has no path"));
    }
    let path = resolve(sandbox, path)?;
    upload.write(sandbox, &path, &call.daemon).await?;
    Ok(json!({ "name": name_of(&path), "type": "file", "path": path.display().to_string() }))
}

/// `limit` is for what comes out.
fn gunzip(chunks: Chunks, limit: u64) -> Chunks {
    let start = (Some(chunks), Bytes::new(), MultiGzDecoder::new(Vec::new()), limit);
    Box::pin(stream::try_unfold(start, move |(mut chunks, mut held, mut decoder, left)| async move {
        let Some(source) = &mut chunks else { return Ok(None) };
        if held.is_empty() {
            match source.try_next().await? {
                Some(chunk) => held = chunk,
                None => chunks = None,
            }
        }
        let step = held.split_to(held.len().min(GZIP_STEP));
        let decoded = if chunks.is_some() { decoder.write_all(&step) } else { decoder.try_finish() };
        decoded.map_err(|_| Problem::invalid("the body is not gzip, or is cut short"))?;
        let plain = std::mem::take(decoder.get_mut());
        let left = left.checked_sub(plain.len() as u64).ok_or_else(|| Problem::too_large(limit))?;
        Ok(Some((plain.into(), (chunks, held, decoder, left))))
    }))
}
