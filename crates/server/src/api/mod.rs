//! Our own API. `docs/openapi.json` is made from what these modules declare.

mod catalog;
mod commands;
mod files;
mod link;
mod reports;
mod sandboxes;
mod screen;
mod state;
mod tools;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use axum::extract::{FromRequestParts, State};
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_sandbox::remote::api::Done;

use self::catalog::Catalog;
use crate::fleet::Leased;
use crate::front::HEALTH;
use crate::problem::{Problem, Result};
use crate::request::{Json, Path};
use crate::tokens::Owner;
use crate::{Daemon, Routes};

const PROMETHEUS: &str = "text/plain; version=0.0.4";

pub(crate) fn routes() -> Routes {
    catalog().routes
}

pub fn openapi() -> Value {
    catalog().document()
}

fn catalog() -> Catalog {
    let mut api = Catalog::new();
    api.describe("health", &format!("GET {HEALTH}")).says("Say that the daemon answers.").needs_no_token().responds(
        200,
        "It does.",
        json!({ "application/json": { "example": { "status": "ok" } } }),
    );
    api.add("metrics", "GET /metrics", metrics).says("Give the daemon's counts to Prometheus.").gives_bytes(PROMETHEUS);
    api.add("openapi", "GET /v1/openapi.json", async || Json(openapi()))
        .says("Give this document.")
        .gives::<Value>(200);
    api.add("about", "GET /v1/about", about).says("Say what this daemon offers.").gives::<About>(200);
    sandboxes::declare(&mut api);
    commands::declare(&mut api);
    screen::declare(&mut api);
    files::declare(&mut api);
    state::declare(&mut api);
    tools::declare(&mut api);
    reports::declare(&mut api);
    link::declare(&mut api);
    api
}

async fn metrics(State(daemon): State<Arc<Daemon>>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, PROMETHEUS)],
        daemon.metrics.render(
            daemon.fleet.count(),
            daemon.config.quotas.sandboxes,
            daemon.fleet.warm(),
            daemon.work.len(),
        ),
    )
}

#[derive(Serialize, JsonSchema)]
struct About {
    version: &'static str,
    presets: Vec<String>,
    clones: Vec<&'static str>,
    /// How many sandboxes this token may have.
    max_sandboxes: usize,
    max_lifetime_seconds: Option<u64>,
    /// Whether `/v1/reports` shows any.
    has_reports: bool,
}

async fn about(State(daemon): State<Arc<Daemon>>) -> Json<About> {
    let quotas = &daemon.config.quotas;
    Json(About {
        version: env!("CARGO_PKG_VERSION"),
        presets: daemon.fleet.presets().map(Into::into).collect(),
        clones: daemon.config.services.iter().map(|service| service.name()).collect(),
        max_sandboxes: quotas.sandboxes_a_token.min(quotas.sandboxes),
        max_lifetime_seconds: quotas.max_lifetime.map(|most| most.as_secs()),
        has_reports: daemon.has_reports(),
    })
}

/// The caller's sandbox that `{sandbox}` names.
struct Own(Arc<Leased>);

impl FromRequestParts<Arc<Daemon>> for Own {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            sandbox: String,
        }
        let Path(Named { sandbox }) = Path::from_request_parts(head, daemon).await?;
        daemon.fleet.find(&Owner::from_request_parts(head, daemon).await?, &sandbox).await.map(Self)
    }
}

fn done(leased: &Leased, notices: Vec<String>) -> Json<Done> {
    Json(Done { notices: notices.iter().map(|notice| leased.reword(notice)).collect() })
}

/// For a sandbox or a command.
pub(crate) fn variables(all: &BTreeMap<String, String>) -> Result<Vec<(OsString, OsString)>> {
    let check =
        |(name, value): (&String, &String)| match name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
        {
            true => Err(Problem::invalid(format!("the variable {name:?} has no name, `=` in its name, or a NUL"))),
            false => Ok((name.into(), value.into())),
        };
    all.iter().map(check).collect()
}
