//! Lists, reads, writes and searches a user's files.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::response::Response;
use futures_util::TryStreamExt;
use http::StatusCode;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use soundstage_sandbox::{Kind, Match};
use tokio::io::{AsyncReadExt, duplex};

use super::home::{Home, Place};
use super::users::{Caller, User};
use crate::problem::{Problem, Result};
use crate::request::{Json, Query, Upload};
use crate::response::streamed;

const MAX_ENTRIES: usize = 20_000;
const MAX_LINES: usize = 5_000;
const MAX_QUERY: usize = 1024;
/// In characters.
const MAX_SNIPPET: usize = 500;
const CHUNK: usize = 128 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct At {
    pub(super) user_id: User,
    #[serde(default)]
    pub(super) path: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Listing {
    user_id: User,
    #[serde(default)]
    path: String,
    #[serde(default, deserialize_with = "switch")]
    recursive: bool,
}

/// Python writes `True`.
fn switch<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    match String::deserialize(from)?.to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(serde::de::Error::custom("expected true or false")),
    }
}

pub(super) async fn list(caller: Caller, Query(asked): Query<Listing>) -> Result<Json<Value>> {
    let (home, place) = Home::open(&caller, &asked.user_id, &asked.path).await?;
    let walked = home.walk(place, asked.recursive, MAX_ENTRIES).await?;
    let shown = walked.entries.iter().filter(|(_, entry)| !asked.recursive || entry.kind != Kind::Folder);
    let entries = Vec::from_iter(shown.map(|(path, entry)| {
        let kind = if entry.kind == Kind::Folder { "dir" } else { "file" };
        json!({ "path": path.to_string_lossy(), "type": kind, "size": entry.size, "mtime": entry.modified })
    }));
    Ok(Json(json!({ "root": home.root.to_string_lossy(), "entries": entries, "truncated": walked.truncated })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reading {
    user_id: User,
    path: String,
    max_bytes: Option<u64>,
}

pub(super) async fn read(caller: Caller, Query(asked): Query<Reading>) -> Result<Response> {
    let (home, Place { path, entry }) = Home::open(&caller, &asked.user_id, &asked.path).await?;
    let file = entry.filter(|entry| entry.kind == Kind::File);
    let size = file.ok_or_else(|| Problem::not_found(format!("there is no file at {}", asked.path)))?.size;
    let most = asked.max_bytes.unwrap_or(10_000_000);
    if size > most {
        let message = format!("the file has {size} bytes, and `max_bytes` is {most}");
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message));
    }
    streamed("application/octet-stream", async move |mut to| copy(&home, &path, size, &mut to).await).await
}

/// Exactly `size` bytes, however the file has grown since it was listed.
pub(super) async fn copy(home: &Home, path: &Path, size: u64, to: &mut tokio::io::DuplexStream) -> Result<()> {
    let ((into, from), whole) = (duplex(CHUNK), home.whole(path));
    let pass_on = async move { tokio::io::copy(&mut from.take(size), to).await };
    match tokio::join!(home.inside.read_into(&whole, into), pass_on) {
        (_, Ok(copied)) if copied == size => Ok(()),
        (Err(error), _) => Err(error.into()),
        _ => Err(Problem::new(StatusCode::CONFLICT, "conflict", format!("{} shrank as it was read", path.display()))),
    }
}

pub(super) async fn write(caller: Caller, Query(at): Query<At>, upload: Upload) -> Result<Json<Value>> {
    let (home, place) = Home::open(&caller, &at.user_id, &at.path).await?;
    if place.path.file_name().is_none() || place.is(&Kind::Folder) {
        return Err(Problem::invalid("the path names a folder"));
    }
    let bytes = Arc::new(AtomicU64::default());
    let count = bytes.clone();
    let chunks = upload.chunks.inspect_ok(move |chunk| _ = count.fetch_add(chunk.len() as u64, Ordering::Relaxed));
    let counted = Upload { length: upload.length, chunks: Box::pin(chunks) };
    counted.write(&home.inside, &home.whole(&place.path), &caller.daemon).await?;
    Ok(Json(json!({ "path": at.path, "bytes": bytes.load(Ordering::Relaxed) })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    user_id: User,
    /// Plain text, in either case.
    query: String,
    #[serde(default)]
    path: String,
    /// For a file's name.
    include: Option<String>,
    max_count: Option<usize>,
}

/// Gives the first match in each file.
pub(super) async fn grep(caller: Caller, Json(search): Json<Search>) -> Result<Json<Value>> {
    let (include, most) = (search.include.as_deref().unwrap_or("*"), search.max_count.unwrap_or(200).min(MAX_LINES));
    if search.query.len().max(include.len()) > MAX_QUERY {
        return Err(Problem::invalid(format!("`query` and `include` have at most {MAX_QUERY} bytes")));
    }
    let include = glob::Pattern::new(include).map_err(|error| Problem::invalid(format!("include: {}", error.msg)))?;
    let is_included = |path: &Path| path.file_name().is_some_and(|name| include.matches(&name.to_string_lossy()));
    let (home, place) = Home::open(&caller, &search.user_id, &search.path).await?;
    if search.query.is_empty() || place.entry.is_none() {
        return Ok(Json(json!({ "results": [], "truncated": false })));
    }

    let pattern = in_either_case(&search.query);
    let all = home.inside.grep(&home.whole(&place.path), &pattern, MAX_LINES).await?;
    let (mut found, mut truncated) = (all.found, false);
    // The lines of a few files have crowded the others out, so each is asked by itself.
    if all.truncated {
        let walked = home.walk(place, true, MAX_ENTRIES).await?;
        (found, truncated) = (Vec::new(), walked.truncated);
        for (path, entry) in walked.entries {
            let is_searched = entry.kind == Kind::File && is_included(&path) && !path.iter().any(|it| it == ".git");
            if is_searched && found.len() <= most {
                found.extend(home.inside.grep(&home.whole(&path), &pattern, 1).await?.found);
            }
        }
    }
    found.retain(|one| is_included(one.path.as_ref()));
    found.dedup_by(|one, other| one.path == other.path);
    let results = Vec::from_iter(found.iter().take(most).filter_map(|one| result(&home, one)));
    Ok(Json(json!({ "results": results, "truncated": truncated || found.len() > most })))
}

fn result(home: &Home, found: &Match) -> Option<Value> {
    let (whole, line) = (Path::new(&found.path), found.text.trim());
    let mut snippet = String::from_iter(line.chars().take(MAX_SNIPPET));
    if found.truncated || snippet.len() < line.len() {
        snippet += " [truncated]";
    }
    let (path, folder) = (whole.strip_prefix(&home.root).ok()?, whole.parent()?.file_name()?);
    Some(json!({ "path": path.to_string_lossy(), "session_id": folder.to_string_lossy(), "snippet": snippet }))
}

/// The guest's `(?i)` knows only ASCII.
fn in_either_case(text: &str) -> String {
    let forms = |char: char| {
        let others = [char.to_lowercase().to_string(), char.to_uppercase().to_string()];
        let all = others.iter().filter_map(|form| form.parse().ok()).chain([char]);
        format!("[{}]", String::from_iter(all.map(|form: char| format!("\\x{{{:x}}}", u32::from(form)))))
    };
    text.chars().map(forms).collect()
}
