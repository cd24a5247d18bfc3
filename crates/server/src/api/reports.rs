//! The reports that `soundstage run` has saved on the daemon's machine. They are the operator's.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use serde_json::Value;
use soundstage_scenario::{Format, Listed, Saved};

use super::Catalog;
use crate::Daemon;
use crate::fleet::blocking;
use crate::problem::{Problem, Result};
use crate::request::{Json, Path};

const HTML: &str = "text/html; charset=utf-8";

pub(super) fn declare(api: &mut Catalog) {
    api.add("list_reports", "GET /v1/reports", list)
        .says("List the operator's saved scenario reports, the latest first. Each is as in `report --list -o json`.")
        .gives::<Vec<Value>>(200);
    api.add("report", "GET /v1/reports/{report}", report).says("Give one as a page.").gives_bytes(HTML);
}

impl Daemon {
    /// Whoever has the token that the daemon made could read the state folder anyway.
    pub(super) fn has_reports(&self) -> bool {
        self.config.shows_reports || self.tokens.is_own
    }

    fn reports(&self) -> Result<Saved> {
        let refusal =
            || Problem::forbidden("this daemon shows no reports").with_hint("its operator can, with --show-reports");
        self.has_reports().then(|| Saved::at(self.config.state.runs())).ok_or_else(refusal)
    }
}

async fn list(State(daemon): State<Arc<Daemon>>) -> Result<Json<Vec<Listed>>> {
    let saved = daemon.reports()?;
    blocking(async move || Ok(Json(saved.list().into_iter().flatten().rev().collect()))).await
}

async fn report(State(daemon): State<Arc<Daemon>>, Path(id): Path<String>) -> Result<Response> {
    let saved = daemon.reports()?;
    blocking(async move || {
        let report = saved.by_id(&id).ok_or_else(|| Problem::not_found("there is no such report"))?;
        let mut page = Vec::new();
        report.map_err(Problem::internal)?.write(Format::Html, &mut page).map_err(Problem::internal)?;
        Ok(([(CONTENT_TYPE, HTML)], page).into_response())
    })
    .await
}
