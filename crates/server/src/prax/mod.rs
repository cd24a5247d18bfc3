//! The API of Prax's sandbox daemon. Each of a token's users has a sandbox.

mod archives;
mod commands;
mod files;
mod home;
mod users;

use axum::routing::{any, get, post, put};
use http::StatusCode;
use serde_json::{Value, json};

use self::users::Caller;
use crate::Routes;
use crate::problem::{Problem, Result};
use crate::request::Json;

pub(crate) const PATHS: &[&str] = &[
    "/prax",
    "/v1/capabilities",
    "/v1/cdp",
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
        .route("/v1/cdp/{*rest}", any(browser));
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
        "rebuild": false, "desktop": false, "browser_cdp": false,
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

async fn browser() -> Problem {
    Problem::new(StatusCode::NOT_IMPLEMENTED, "unsupported", "Prax's CDP routes are not supported")
}
