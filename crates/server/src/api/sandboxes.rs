//! A sandbox's life.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::duration;
use soundstage_sandbox::remote::api::{Described, Done, Fork, PortUrls, Spec};

use super::{Catalog, Own, done};
use crate::fleet::{Draft, Wish};
use crate::problem::{Problem, Result};
use crate::request::{Json, Path};
use crate::tokens::Owner;
use crate::{Daemon, PublicUrl};

pub(super) fn declare(api: &mut Catalog) {
    api.add("create", "POST /v1/sandboxes", create).says("Make a sandbox.").takes::<Spec>().gives::<Described>(201);
    api.add("list", "GET /v1/sandboxes", list)
        .says("List this token's sandboxes, by name.")
        .gives::<Vec<Described>>(200);
    api.add("describe", "GET /v1/sandboxes/{sandbox}", describe).says("Describe a sandbox.").gives::<Described>(200);
    api.add("remove", "DELETE /v1/sandboxes/{sandbox}", remove)
        .says("Remove a sandbox, with its files and snapshots.")
        .gives::<Done>(200);
    api.add("set_lifetime", "PUT /v1/sandboxes/{sandbox}/lifetime", set_lifetime)
        .says("Set how much longer a sandbox lasts.")
        .takes::<Lifetime>()
        .gives::<Described>(200);
    api.add("pause", "POST /v1/sandboxes/{sandbox}/pause", pause).says("Freeze its processes.").gives::<Done>(200);
    api.add("resume", "POST /v1/sandboxes/{sandbox}/resume", resume)
        .says("Let a paused sandbox go on, or start a stopped one.")
        .gives::<Done>(200);
    api.add("stop", "POST /v1/sandboxes/{sandbox}/stop", stop)
        .says("End its processes, and keep its files. Its next use starts it.")
        .gives::<Done>(200);
    api.add("fork", "POST /v1/sandboxes/{sandbox}/fork", fork)
        .says("Make a sandbox from its private files and its clones' state.")
        .takes::<Fork>()
        .gives::<Described>(201);
    api.add("list_ports", "GET /v1/sandboxes/{sandbox}/ports", list_ports)
        .says("List the first 64 ports on which something listens.")
        .gives::<BTreeMap<u16, PortUrls>>(200);
    api.add("port", "GET /v1/sandboxes/{sandbox}/ports/{port}", port)
        .says("Say where one of its ports is reached.")
        .gives::<PortUrls>(200);
}

async fn create(
    State(daemon): State<Arc<Daemon>>,
    owner: Owner,
    Json(spec): Json<Spec>,
) -> Result<(StatusCode, Json<Described>)> {
    hand_over(daemon.fleet.create(owner, Wish { spec, ..Wish::default() }).await?).await
}

async fn fork(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    Json(fork): Json<Fork>,
) -> Result<(StatusCode, Json<Described>)> {
    hand_over(daemon.fleet.fork(leased, fork.name).await?).await
}

async fn hand_over(draft: Draft) -> Result<(StatusCode, Json<Described>)> {
    let described = Described { notices: draft.notices.clone(), ..draft.describe().await? };
    draft.keep();
    Ok((StatusCode::CREATED, Json(described)))
}

async fn list(State(daemon): State<Arc<Daemon>>, owner: Owner) -> Json<Vec<Described>> {
    let mut all = BTreeMap::new();
    for leased in daemon.fleet.of(&owner) {
        all.extend(leased.describe().await.map(|described| (leased.name(), described)));
    }
    Json(all.into_values().collect())
}

async fn describe(Own(leased): Own) -> Result<Json<Described>> {
    leased.describe().await.map(Json)
}

async fn remove(State(daemon): State<Arc<Daemon>>, Own(leased): Own) -> Result<Json<Done>> {
    Ok(done(&leased, daemon.fleet.remove(leased.clone(), "asked").await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lifetime {
    /// From now, such as `10m`, or `none` for as long as the operator permits.
    lifetime: String,
}

async fn set_lifetime(Own(leased): Own, Json(Lifetime { lifetime }): Json<Lifetime>) -> Result<Json<Described>> {
    let lifetime = (lifetime != "none").then(|| duration(&lifetime)).transpose();
    leased.set_lifetime(lifetime.map_err(|form| Problem::invalid(format!("lifetime: {form}")))?).await?;
    leased.describe().await.map(Json)
}

async fn pause(Own(leased): Own) -> Result<Json<Done>> {
    Ok(done(&leased, leased.act(async |named| named.pause().await).await?))
}

async fn resume(Own(leased): Own) -> Result<Json<Done>> {
    Ok(done(&leased, leased.resume().await?))
}

async fn stop(Own(leased): Own) -> Result<Json<Done>> {
    Ok(done(&leased, leased.act(async |named| named.stop().await).await?))
}

async fn port(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    base: PublicUrl,
    Path((_, port)): Path<(String, std::num::NonZeroU16)>,
) -> Result<Json<PortUrls>> {
    daemon.urls(&base, &leased, port.get()).await.map(Json)
}

async fn list_ports(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    base: PublicUrl,
) -> Result<Json<BTreeMap<u16, PortUrls>>> {
    let mut all = BTreeMap::new();
    for port in leased.enter().await?.listening_ports().await?.into_iter().take(64) {
        all.insert(port, daemon.urls(&base, &leased, port).await?);
    }
    Ok(Json(all))
}
