//! The API of Prax's sandbox daemon. Each of a token's users has a sandbox.

mod archives;
mod commands;
mod files;
mod home;
mod users;

use std::sync::Arc;

use axum::response::Response;
use axum::routing::{get, post, put};
use http::StatusCode;
use http::request::Parts;
use serde_json::{Value, json};
use soundstage_agent::apps::App;

use self::users::Caller;
use crate::front::Seat;
use crate::ports::cdp;
use crate::problem::{Problem, Result};
use crate::request::Json;
use crate::{PublicUrl, Routes};

const CDP: &str = "/v1/cdp";
const HAS_BROWSER: &str = "command -v chromium || command -v chromium-browser || command -v google-chrome";

pub(crate) const PATHS: &[&str] = &[
    "/prax",
    "/v1/capabilities",
    CDP,
    "/v1/exec",
    "/v1/files",
    "/v1/health",
    "/v1/packages",
    "/v1/rebuild",
    "/v1/restart",
    "/v1/runtime-mode",
    "/v1/shell",
];

pub(crate) fn routes() -> Routes {
    let routes = Routes::new()
        .route("/v1/health", get(health))
        .route("/v1/capabilities", get(capabilities))
        .route("/v1/runtime-mode", get(runtime_mode))
        .route("/v1/restart", post(restart))
        .route("/v1/rebuild", post(rebuild))
        .route("/v1/shell", post(commands::shell))
        .route("/v1/exec", post(commands::exec))
        .route("/v1/packages", post(commands::install))
        .route("/v1/files/list", get(files::list))
        .route("/v1/files/read", get(files::read))
        .route("/v1/files/write", put(files::write))
        .route("/v1/files/grep", post(files::grep))
        .route("/v1/files/pull_tar", get(archives::pull))
        .route("/v1/files/push_tar", put(archives::push))
        .route("/v1/cdp/{*rest}", get(browser));
    // Its client's commands name no user, but its URL can.
    routes.clone().nest("/prax/{user}", routes)
}

/// Its client looks only at the status.
async fn health(caller: Caller) -> (StatusCode, Json<Value>) {
    match commands::holds(&caller, "true").await {
        Ok(true) => (StatusCode::OK, Json(json!({ "status": "ok", "sandbox": true }))),
        failed => {
            let detail = failed.err().map_or("its shell does not work".into(), |problem| problem.refusal.message);
            let body = json!({ "status": "sandbox-unreachable", "sandbox": false, "detail": detail });
            (StatusCode::SERVICE_UNAVAILABLE, Json(body))
        }
    }
}

async fn capabilities(caller: Caller) -> Result<Json<Value>> {
    Ok(Json(json!({
        "persistent": true, "shell": true, "file_api": true, "remote": true,
        "install": commands::holds(&caller, commands::CAN_INSTALL).await?,
        "rebuild": false, "desktop": false,
        "browser_cdp": commands::holds(&caller, HAS_BROWSER).await?,
    })))
}

/// Prax puts it in its model's prompt.
async fn runtime_mode(caller: Caller) -> Result<Json<Value>> {
    let verb = if commands::holds(&caller, commands::CAN_INSTALL).await? { "can" } else { "cannot" };
    Ok(Json(json!({ "mode": format!("soundstage (persistent sandbox, which {verb} install system packages)") })))
}

async fn restart(caller: Caller) -> Result<Json<Value>> {
    let leased = caller.sandbox(None).await?.leased;
    leased.act(async |named| named.stop().await).await?;
    leased.resume().await?;
    Ok(Json(json!({ "status": "restarted" })))
}

async fn rebuild() -> Problem {
    Problem::forbidden("this daemon builds no images for its callers")
        .with_hint("its operator chooses one, with --image")
}

/// The browser is in the sandbox where commands run.
async fn browser(caller: Caller, base: PublicUrl, head: Parts) -> Result<Response> {
    let (whole, own) = (head.uri.path().to_owned(), caller.prefix());
    let path = whole.strip_prefix(CDP).unwrap_or_default();
    let (leased, seat) = (caller.sandbox(None).await?.leased, head.extensions.get::<Arc<Seat>>().cloned());
    if path.starts_with("/json") {
        App::Browser.start(&*leased.enter().await?).await?;
    }
    let (sockets, path) =
        (format!("{}{}{own}{CDP}/ws", base.origin.0, base.prefix), path.strip_prefix("/ws").unwrap_or(path));
    cdp::answer(&caller.daemon, &seat.ok_or_else(Problem::unauthorized)?, &leased, (&sockets, path), head).await
}
