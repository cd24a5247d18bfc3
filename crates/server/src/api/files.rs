//! A sandbox's files. Paths are resolved inside it, with the rights of its commands.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use soundstage_sandbox::Kind;
use soundstage_sandbox::remote::api::Done;

use super::{Catalog, Own};
use crate::Daemon;
use crate::problem::{Problem, Result};
use crate::request::{Json, Query, Upload};
use crate::response::streamed;

const BYTES: &str = "application/octet-stream";
const TAR: &str = "application/x-tar";
const MAX_MATCHES: usize = 10_000;

pub(super) fn declare(api: &mut Catalog) {
    api.add("read", "GET /v1/sandboxes/{sandbox}/file", read).says("Read a file.").query::<At>().gives_bytes(BYTES);
    api.add("write", "PUT /v1/sandboxes/{sandbox}/file", write)
        .says("Replace a file, whole or not at all. Its folders are made.")
        .query::<At>()
        .takes_bytes(BYTES)
        .gives::<Done>(200);
    api.add("list_folder", "GET /v1/sandboxes/{sandbox}/folder", list)
        .says("List a folder, by name.")
        .query::<At>()
        .gives::<Vec<Entry>>(200);
    api.add("grep", "GET /v1/sandboxes/{sandbox}/matches", grep)
        .says("Search a file or a folder. It passes over links, binary files and `.git`.")
        .query::<Search>()
        .gives::<Matches>(200);
    api.add("pack", "GET /v1/sandboxes/{sandbox}/archive", pack)
        .says("Get a file or a folder as a tar. `FOLDER/.` gives its contents.")
        .query::<At>()
        .gives_bytes(TAR);
    api.add("unpack", "PUT /v1/sandboxes/{sandbox}/archive", unpack)
        .says("Unpack a tar into a folder.")
        .query::<At>()
        .takes_bytes(TAR)
        .gives::<Done>(200);
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct At {
    /// A relative one starts at the workspace.
    path: PathBuf,
}

async fn read(Own(leased): Own, Query(At { path }): Query<At>) -> Result<Response> {
    let inside = leased.enter().await?;
    streamed(BYTES, async move |to| Ok(inside.read_into(&path, to).await?)).await
}

async fn write(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    Query(At { path }): Query<At>,
    upload: Upload,
) -> Result<Json<Done>> {
    upload.write(&*leased.enter().await?, &path, &daemon).await.map(|()| Json(Done::default()))
}

async fn pack(Own(leased): Own, Query(At { path }): Query<At>) -> Result<Response> {
    let inside = leased.enter().await?;
    streamed(TAR, async move |to| Ok(inside.pack_into(&path, to).await.map(drop)?)).await
}

async fn unpack(Own(leased): Own, Query(At { path }): Query<At>, upload: Upload) -> Result<Json<Done>> {
    let inside = leased.enter().await?;
    upload.read(|tar| inside.unpack_from(tar, &path)).await.map(|notices| Json(Done { notices }))
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    name: String,
    /// `file`, `folder`, `link` or `other`.
    kind: &'static str,
    /// Of a link.
    target: Option<String>,
    size: u64,
    mode: u32,
    /// In seconds since 1970.
    modified: i64,
}

async fn list(Own(leased): Own, Query(At { path }): Query<At>) -> Result<Json<Vec<Entry>>> {
    let entry = |soundstage_sandbox::Entry { name, kind, size, mode, modified }| {
        let (kind, target) = match kind {
            Kind::File => ("file", None),
            Kind::Folder => ("folder", None),
            Kind::Link(target) => ("link", Some(target.display().to_string())),
            Kind::Other => ("other", None),
        };
        Entry { name: name.display().to_string(), kind, target, size, mode, modified }
    };
    Ok(Json(leased.enter().await?.list(&path).await?.into_iter().map(entry).collect()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    path: PathBuf,
    /// A regular expression.
    pattern: String,
    /// 100 by default, and at most 10,000.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    matches: Vec<Match>,
    /// There are more.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    line: u64,
    text: String,
    /// The line is longer than `text`.
    truncated: bool,
}

async fn grep(Own(leased): Own, Query(Search { path, pattern, limit }): Query<Search>) -> Result<Json<Matches>> {
    if limit > Some(MAX_MATCHES) {
        return Err(Problem::invalid(format!("`limit` is at most {MAX_MATCHES}")));
    }
    let found = leased.enter().await?.grep(&path, &pattern, limit.unwrap_or(100)).await?;
    let one = |soundstage_sandbox::Match { path, line, text, truncated }| Match {
        path: path.display().to_string(),
        line,
        text,
        truncated,
    };
    Ok(Json(Matches { matches: found.found.into_iter().map(one).collect(), truncated: found.truncated }))
}
