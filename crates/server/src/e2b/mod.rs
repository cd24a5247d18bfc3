//! E2B's API, for its SDKs. These routes manage sandboxes with the daemon's tokens. [`envd`] stands in for the server
//! that E2B has inside each sandbox, and takes only that sandbox's own token.

pub(crate) mod envd;
mod listing;
mod order;
mod sandboxes;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use http::StatusCode;
use http::request::Parts;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fleet::Leased;
use crate::ports::Address;
use crate::problem::{Problem, Result};
use crate::request::{Json, Path};
use crate::tokens::Owner;
use crate::{Daemon, Routes};

/// The key of its [`Notes`] in a lease.
const NAME: &str = "e2b";
/// An SDK chooses what to send by this.
const ENVD_VERSION: &str = "0.6.4";
/// Where E2B's own sandboxes work. Its users write it into their paths.
const HOME: &str = "/home/user";
const SECRET_BYTES: usize = 32;

/// Where the paths of what we lack start, and what to call it.
const LACKING: [(&[&str], &str); 5] = [
    (&["/templates", "/v2/templates", "/v3/templates", "/default-templates"], "building or managing templates"),
    (&["/volumes"], "volumes"),
    (&["/secrets"], "stored secrets"),
    (&["/snapshots"], "snapshots"),
    (&["/sandboxes/metrics"], "metrics"),
];

pub(crate) fn routes() -> Routes {
    let mut routes = Routes::new()
        .route("/sandboxes", post(sandboxes::create).get(listing::running))
        .route("/v2/sandboxes", post(sandboxes::create).get(listing::page))
        .route("/sandboxes/{sandbox}", get(listing::one).delete(sandboxes::kill))
        .route("/sandboxes/{sandbox}/timeout", post(sandboxes::set_timeout))
        .route("/sandboxes/{sandbox}/pause", post(sandboxes::pause))
        .route("/sandboxes/{sandbox}/resume", post(sandboxes::resume))
        .route("/sandboxes/{sandbox}/connect", post(sandboxes::connect))
        .route("/v2/sandboxes/{sandbox}/connect", post(sandboxes::connect));
    for path in ["/sandboxes/{sandbox}/{*rest}", "/v2/sandboxes/{sandbox}/{*rest}"] {
        let refuse = async |Path((_, rest)): Path<(String, String)>| unsupported(format!("a sandbox's `{rest}`"));
        routes = routes.route(path, any(refuse));
    }
    for (paths, what) in LACKING {
        for path in paths.iter().flat_map(|path| [path.to_string(), format!("{path}/{{*rest}}")]) {
            routes = routes.route(&path, any(move || async move { unsupported(what) }));
        }
    }
    routes.layer(map_response(async |response: Response| restyle(response, |problem| problem.status.as_u16().into())))
}

/// What a lease holds for a sandbox that was made here. No other is shown.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notes {
    /// It gives commands and files, so it is not the token that opens the ports.
    secret: String,
    template: String,
    /// Its id in E2B's eyes then has the ports' token in it.
    is_public: bool,
    has_internet: bool,
    allow_out: Vec<String>,
    deny_out: Vec<String>,
    /// Here 0 is no limit.
    cpu_count: u64,
    memory_mb: u64,
    disk_mb: u64,
}

impl Notes {
    fn of(leased: &Leased) -> Option<Self> {
        leased.note(NAME)
    }
}

/// A sandbox that was made here.
struct Known {
    leased: Arc<Leased>,
    notes: Notes,
}

impl Known {
    fn new(leased: Arc<Leased>) -> Option<Self> {
        Some(Self { notes: Notes::of(&leased)?, leased })
    }

    /// What E2B calls it. An SDK makes a port's host name from this, and sends nothing else there.
    fn id(&self) -> String {
        if self.notes.is_public { self.leased.key() } else { self.leased.id().to_string() }
    }

    /// It starts with the sandbox's id, since older SDKs send no other.
    fn access_token(&self) -> String {
        format!("{}{}", self.leased.id(), self.notes.secret)
    }

    /// One that the daemon has stopped for want of use still runs, as far as a client can tell.
    async fn is_paused(&self) -> Result<bool> {
        let described = self.leased.describe().await?;
        Ok(described.listed.state == "paused" || described.listed.state == "stopped" && described.ends.is_none())
    }
}

/// The caller's sandbox that `{sandbox}` names.
impl FromRequestParts<Arc<Daemon>> for Known {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self> {
        let Path::<String>(given) = Path::from_request_parts(head, daemon).await?;
        let missing = || Problem::no_such_sandbox(&given);
        let address = Address::new(&given, None).ok_or_else(missing)?;
        let leased = daemon.fleet.find(&Owner::from_request_parts(head, daemon).await?, &address.id).await?;
        Self::new(leased).filter(|known| address.token.is_none() || known.leased.key() == given).ok_or_else(missing)
    }
}

/// E2B's answers have no place for them.
fn log_notices(daemon: &Daemon, leased: &Leased, notices: &[String]) {
    if !notices.is_empty() {
        daemon.config.log.info("notices", json!({ "sandbox": leased.id(), "notices": notices }));
    }
}

fn unsupported(what: impl Display) -> Problem {
    Problem::new(StatusCode::NOT_IMPLEMENTED, "unsupported", format!("Soundstage's E2B API does not support {what}"))
}

/// The fields of a body that we do not act on. SDKs send some of them with nothing in them.
#[derive(Default, Deserialize)]
struct Others(BTreeMap<String, Value>);

impl Others {
    fn refuse(&self) -> Result<()> {
        fn is_empty(value: &Value) -> bool {
            match value {
                Value::Null | Value::Bool(false) => true,
                Value::Array(items) => items.is_empty(),
                Value::Object(fields) => fields.iter().all(|(name, value)| name == "enabled" && is_empty(value)),
                _ => false,
            }
        }
        let asked = self.0.iter().find(|(_, value)| !is_empty(value));
        asked.map_or(Ok(()), |(name, _)| Err(unsupported(format!("the option `{name}`"))))
    }
}

fn error(problem: &Problem, code: Value) -> Value {
    let hint = problem.refusal.hint.as_ref().map(|hint| format!("; {hint}"));
    json!({ "code": code, "message": format!("{}{}", problem.refusal.message, hint.unwrap_or_default()) })
}

/// Writes a problem again as E2B would. Its `code` is a number, but a word in a remote procedure call.
fn restyle(mut response: Response, code: fn(&Problem) -> Value) -> Response {
    if let Some(problem) = response.extensions().get::<Problem>() {
        *response.body_mut() = Json(error(problem, code(problem))).into_response().into_body();
        response.headers_mut().remove(http::header::CONTENT_LENGTH);
    }
    response
}
