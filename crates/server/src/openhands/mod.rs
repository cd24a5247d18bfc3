//! OpenHands' remote runtime API. A runtime is a sandbox with one job, the agent server, which clients reach through
//! the port proxy.

mod runtime;
mod start;
mod status;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use futures_util::{StreamExt, stream};
use http::Uri;
use serde::Deserialize;
use serde_json::{Value, json};

use self::runtime::Runtime;
use self::status::{Described, Status};
use crate::problem::{Problem, Result};
use crate::request::{Json, Path};
use crate::tokens::Owner;
use crate::{Daemon, PublicUrl, Routes};

pub(crate) const PATHS: &[&str] = &["/start", "/pause", "/resume", "/stop", "/list", "/sessions"];
const MAX_BATCH: usize = 1024;
/// How many sandboxes a listing asks at once.
const AT_ONCE: usize = 16;

pub(crate) fn routes() -> Routes {
    Routes::new()
        .route("/start", post(start::start))
        .route("/pause", post(pause))
        .route("/resume", post(resume))
        .route("/stop", post(stop))
        .route("/list", get(list))
        .route("/sessions/batch", get(batch))
        .route("/sessions/{session}", get(session))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Which {
    runtime_id: String,
}

async fn pause(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    Json(which): Json<Which>,
) -> Result<Json<Described>> {
    let runtime = Runtime::by_id(&daemon, &owner, &which.runtime_id).await?;
    runtime.leased.act(async |named| named.pause().await).await?;
    runtime.describe(&daemon, &base).await.map(Json)
}

async fn resume(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    Json(which): Json<Which>,
) -> Result<Json<Described>> {
    let runtime = Runtime::by_id(&daemon, &owner, &which.runtime_id).await?;
    runtime.run(&base).await?;
    runtime.describe(&daemon, &base).await.map(Json)
}

/// To OpenHands, what is stopped is gone.
async fn stop(State(daemon): State<Arc<Daemon>>, owner: Owner, Json(which): Json<Which>) -> Result<Json<Value>> {
    let runtime = Runtime::by_id(&daemon, &owner, &which.runtime_id).await?;
    let notices = daemon.fleet.remove(runtime.leased, "asked").await?;
    Ok(Json(json!({ "status": "stopped", "notices": notices })))
}

async fn session(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    Path(session): Path<String>,
) -> Result<Json<Described>> {
    Runtime::by_session(&daemon, &owner, &session).await?.describe(&daemon, &base).await.map(Json)
}

/// Sessions that do not exist are left out.
async fn batch(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    uri: Uri,
) -> Result<Json<Vec<Described>>> {
    let pairs = Vec::from_iter(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned());
    if pairs.len() > MAX_BATCH || pairs.iter().any(|(name, _)| name != "ids") {
        return Err(Problem::invalid(format!("the query takes only `ids`, up to {MAX_BATCH} times")));
    }
    let mut found = Vec::new();
    for (_, session) in pairs {
        found.extend(Runtime::by_session(&daemon, &owner, &session).await);
    }
    Ok(Json(describe_all(&daemon, &base, found).await))
}

/// The app counts all that is listed against its limit of running sandboxes, so the paused are left out.
async fn list(State(daemon): State<Arc<Daemon>>, owner: Owner, base: PublicUrl) -> Json<Value> {
    let own = Vec::from_iter(daemon.fleet.of(&owner).into_iter().filter_map(Runtime::of));
    let mut all = describe_all(&daemon, &base, own).await;
    all.retain(|described| described.status != Status::Paused);
    Json(json!({ "total": all.len(), "runtimes": all }))
}

async fn describe_all(daemon: &Daemon, base: &PublicUrl, all: Vec<Runtime>) -> Vec<Described> {
    let asked = Vec::from_iter(all.iter().map(|runtime| runtime.describe(daemon, base)));
    let answers: Vec<_> = stream::iter(asked).buffered(AT_ONCE).collect().await;
    answers.into_iter().flatten().collect()
}
