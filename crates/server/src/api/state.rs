//! What a sandbox has become: its snapshots, its workspace's changes, its clones and its trace.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use axum::response::Response;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use soundstage_kit::{Export, Turn};
use soundstage_sandbox::remote::api::{ClockChange, ClockState, CloneHistory, Done, Exported};
use soundstage_sandbox::trace::Document;
use soundstage_sandbox::{Applied, Diff, Error, Name};
use tokio::task::block_in_place;

use super::{Catalog, Own, done};
use crate::problem::{Problem, Result};
use crate::request::{Json, Path, Query};
use crate::response::{HEARTBEAT, NDJSON, streamed, write_line};

const MAX_PATCH: usize = 64 * 1024 * 1024;
const POLL: Duration = Duration::from_millis(100);

pub(super) fn declare(api: &mut Catalog) {
    let route = |method, rest| format!("{method} /v1/sandboxes/{{sandbox}}{rest}");
    api.add("snapshot", &route("PUT", "/snapshots/{tag}"), snapshot)
        .says("Save its private files and its clones' state. A sandbox can have 32 snapshots.")
        .gives::<Done>(200);
    api.add("delete_snapshot", &route("DELETE", "/snapshots/{tag}"), delete_snapshot)
        .says("Remove a snapshot.")
        .gives::<Done>(200);
    api.add("restore", &route("POST", "/snapshots/{tag}/restore"), restore)
        .says("End its processes, and go back to a snapshot.")
        .gives::<Done>(200);
    api.add("diff", &route("GET", "/diff"), diff)
        .says("Show what a `cow` sandbox has changed in its workspace on the daemon's machine.")
        .gives::<Changes>(200);
    api.add("apply", &route("POST", "/apply"), apply)
        .says("Make those changes in the real workspace.")
        .takes::<Selection>()
        .gives::<Written>(200);
    api.add("export", &route("GET", "/clones/{service}/seed"), export)
        .says("Give a clone's state as a seed.")
        .gives::<Exported>(200);
    api.add("history", &route("GET", "/clones"), history)
        .says("Say what has happened in each clone since the sandbox last started.")
        .gives::<BTreeMap<String, CloneHistory>>(200);
    api.add("clock", &route("POST", "/clock"), clock)
        .says("Show, set or advance the clones' clock.")
        .takes::<ClockChange>()
        .gives::<ClockState>(200);
    api.add("trace", &route("GET", "/trace"), trace)
        .says("Give its requests, connections and refusals. Each line is a document like that of `trace -o json`.")
        .query::<Following>()
        .gives_lines::<Value>();
}

async fn snapshot(Own(leased): Own, Path((_, tag)): Path<(String, Name)>) -> Result<Json<Done>> {
    Ok(done(&leased, leased.snapshot(tag).await?))
}

async fn delete_snapshot(Own(leased): Own, Path((_, tag)): Path<(String, Name)>) -> Result<Json<Done>> {
    leased.act(async move |named| named.delete_snapshot(&tag).await).await.map(|()| Json(Done::default()))
}

async fn restore(Own(leased): Own, Path((_, tag)): Path<(String, Name)>) -> Result<Json<Done>> {
    Ok(done(&leased, leased.act(async move |named| named.restore(&tag).await).await?))
}

#[derive(Serialize, JsonSchema)]
struct Changes {
    /// As `diff -o json` lists them.
    files: Value,
    /// For `git apply`.
    patch: String,
    notices: Vec<String>,
}

async fn diff(Own(leased): Own) -> Result<Json<Changes>> {
    let show = |diff: &Diff| {
        let mut room = vec![0; MAX_PATCH];
        let mut patch = std::io::Cursor::new(&mut room[..]);
        diff.write_patch(&mut patch).map_err(|error| Error::Invalid(format!("{error}. A patch can have 64 MiB")))?;
        let length = patch.position() as usize;
        let files = serde_json::to_value(diff).map_err(|error| Error::Invalid(error.to_string()))?["files"].take();
        Ok(Changes { files, patch: String::from_utf8_lossy(&room[..length]).into(), notices: diff.notices() })
    };
    leased.act(async move |named| named.diff(&[], show).await?).await.map(Json)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Selection {
    /// Only these files and folders, from the top of the workspace.
    paths: Vec<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    paths: Vec<String>,
    notices: Vec<String>,
}

async fn apply(Own(leased): Own, Json(Selection { paths }): Json<Selection>) -> Result<Json<Written>> {
    if !leased.lease().may_apply {
        return Err(Problem::forbidden("only a workspace that the caller named can be written to"));
    }
    let Applied { paths, notices } = leased.act(async move |named| named.apply(&paths).await).await?;
    Ok(Json(Written { paths: paths.iter().map(|path| path.display().to_string()).collect(), notices }))
}

async fn export(Own(leased): Own, Path((_, service)): Path<(String, String)>) -> Result<Json<Exported>> {
    let Export { seed, left_out } = leased.act(async move |named| named.export(&service).await).await?;
    Ok(Json(Exported { seed, left_out }))
}

async fn history(Own(leased): Own) -> Result<Json<BTreeMap<String, CloneHistory>>> {
    leased.act(async |named| named.histories().await).await.map(Json)
}

async fn clock(Own(leased): Own, Json(ClockChange { time, stopped }): Json<ClockChange>) -> Result<Json<ClockState>> {
    let turn =
        time.map(|time| time.parse::<Turn>()).transpose().map_err(|form| Problem::invalid(format!("time: {form}")))?;
    leased.act(async move |named| named.turn_clock(turn, stopped).await).await.map(Json)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Following {
    /// Go on with more lines, until the sandbox is removed.
    follow: bool,
}

async fn trace(Own(leased): Own, Query(Following { follow }): Query<Following>) -> Result<Response> {
    let mut reader = leased.act(async |named| named.trace()).await?;
    streamed(NDJSON, async move |mut to| {
        let mut written = None::<Instant>;
        loop {
            let is_last = !follow || reader.is_removed();
            let trace = block_in_place(|| reader.read())?;
            if !trace.entries.is_empty() || written.is_none_or(|written| written.elapsed() > HEARTBEAT) {
                write_line(&mut to, &Document::from(trace)).await?;
                written = Some(Instant::now());
            }
            if is_last {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
    })
    .await
}
