//! A sandbox's life.

use std::sync::Arc;

use axum::extract::State;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::Value;
use soundstage_sandbox::remote::api::SANDBOX_EXISTS;

use super::order::{Order, lifetime};
use super::{HOME, Known, Others, listing, log_notices};
use crate::problem::{Problem, Result};
use crate::request::Json;
use crate::tokens::{Owner, hex};
use crate::{Daemon, PublicUrl};

type Handed = (StatusCode, Json<Value>);

pub(super) async fn create(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    base: PublicUrl,
    headers: HeaderMap,
    Json(order): Json<Order>,
) -> Result<Handed> {
    // The fleet gives a name to only one of an owner's sandboxes.
    let key = headers.get("idempotency-key").map(|key| hex(&digest(&SHA256, key.as_bytes()).as_ref()[..16]));
    let name = key.map(|key| format!("e2b-{key}"));
    let wish = order.wish(&daemon, name.as_deref().map(str::parse).transpose().map_err(Problem::internal)?)?;
    let image = wish.spec.image.clone();
    let has_image = image.is_some() || daemon.fleet.base(wish.spec.preset.as_deref())?.image.is_some();
    let leased = match (daemon.fleet.create(owner.clone(), wish).await, name) {
        (Ok(draft), _) => {
            if has_image {
                // An image's user may have no right to.
                let _ = draft.enter().await?.make_folder(HOME.as_ref()).await;
            }
            log_notices(&daemon, &draft, &draft.notices);
            draft.keep()
        }
        (Err(problem), Some(name)) if problem.refusal.code == SANDBOX_EXISTS => {
            daemon.fleet.find(&owner, &name).await?
        }
        (Err(problem), _) => return Err(about_templates(&daemon, problem, image)),
    };
    let known = Known::new(leased).ok_or_else(|| conflict("another sandbox has the name for this idempotency key"))?;
    Ok((StatusCode::CREATED, Json(listing::handle(&daemon, &base, &known))))
}

/// The client may have meant a template of its own at E2B.
fn about_templates(daemon: &Daemon, mut problem: Problem, image: Option<String>) -> Problem {
    if let Some(image) = image.filter(|_| problem.refusal.message.contains("image")) {
        let presets = Vec::from_iter(std::iter::once("base").chain(daemon.fleet.presets())).join(", ");
        let hint = problem.refusal.hint.map(|hint| format!("{hint}. ")).unwrap_or_default();
        problem.refusal.hint =
            Some(format!("{hint}The template {image} was taken for an image, as it is none of: {presets}"));
    }
    problem
}

fn conflict(message: &str) -> Problem {
    Problem::new(StatusCode::CONFLICT, "conflict", message)
}

pub(super) async fn kill(State(daemon): State<Arc<Daemon>>, known: Known) -> Result<StatusCode> {
    log_notices(&daemon, &known.leased, &daemon.fleet.remove(known.leased.clone(), "asked").await?);
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Timeout {
    timeout: u32,
}

pub(super) async fn set_timeout(
    State(daemon): State<Arc<Daemon>>,
    known: Known,
    Json(Timeout { timeout }): Json<Timeout>,
) -> Result<StatusCode> {
    if known.is_paused().await? {
        return Err(conflict("the sandbox is paused, so it has no time-out; connect to it first"));
    }
    known.leased.set_lifetime(Some(lifetime(&daemon, Some(timeout)))).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
pub(super) struct Pause {
    /// Keep its processes.
    memory: Option<bool>,
    /// Entering it shows that its guest answers.
    #[serde(rename = "requireHealthyGuest")]
    _require_healthy_guest: Option<bool>,
    #[serde(flatten)]
    others: Others,
}

/// A paused sandbox has no end but the operator's.
pub(super) async fn pause(Known { leased, .. }: Known, Json(pause): Json<Pause>) -> Result<StatusCode> {
    pause.others.refuse()?;
    // It goes on if the caller hangs up.
    tokio::spawn(async move {
        // This starts one that is stopped, and is the 409 for one that is paused.
        let inside = leased.enter().await?;
        if pause.memory == Some(false) { inside.end_processes().await } else { inside.jobs().await.map(drop) }?;
        drop(inside);
        leased.act(async |named| named.pause().await).await?;
        leased.set_lifetime(None).await.map(|()| StatusCode::NO_CONTENT)
    })
    .await
    .map_err(Problem::internal)?
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connect {
    timeout: Option<u32>,
    /// Keep the processes of one that is paused.
    memory: Option<bool>,
    auto_pause: Option<bool>,
    #[serde(flatten)]
    others: Others,
}

/// It resumes one that is paused, and never shortens the time of one that runs.
pub(super) async fn connect(
    State(daemon): State<Arc<Daemon>>,
    base: PublicUrl,
    known: Known,
    Json(connect): Json<Connect>,
) -> Result<Handed> {
    connect.others.refuse()?;
    let (leased, is_paused, wanted) = (&known.leased, known.is_paused().await?, lifetime(&daemon, connect.timeout));
    let left = leased.lease().ends.map(|ends| Timestamp::now().duration_until(ends));
    if is_paused || left.is_some_and(|left| left.as_secs_f64() < wanted.as_secs_f64()) {
        leased.set_lifetime(Some(wanted)).await?;
    }
    if let Some(auto_pause) = connect.auto_pause {
        leased.update(move |lease| lease.pauses_at_end = auto_pause).await?;
    }
    if is_paused {
        leased.resume().await?;
        if connect.memory == Some(false) {
            leased.enter().await?.end_processes().await?;
        }
    }
    Ok((if is_paused { StatusCode::CREATED } else { StatusCode::OK }, Json(listing::handle(&daemon, &base, &known))))
}

/// What older SDKs connect with.
pub(super) async fn resume(
    daemon: State<Arc<Daemon>>,
    base: PublicUrl,
    known: Known,
    body: Json<Connect>,
) -> Result<Handed> {
    if !known.is_paused().await? {
        return Err(conflict("the sandbox is already running"));
    }
    connect(daemon, base, known, body).await
}
