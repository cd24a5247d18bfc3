//! The agent's tools, as routes and through MCP, and the programs with a screen.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::request::Parts;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use soundstage_agent::apps::App;
use soundstage_agent::mcp;
use soundstage_agent::tools::{Definition, Outcome, Pending, Snapshots, Target, Toolbox, Visit};
use soundstage_sandbox::remote::api::Spec;
use soundstage_sandbox::{Error, Name};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::{Catalog, Own};
use crate::fleet::{Leased, Wish};
use crate::problem::{Problem, Result};
use crate::request::{Json, Path, header, whole};
use crate::response::{HEARTBEAT, streamed};
use crate::tokens::Owner;
use crate::{Daemon, PublicUrl};

const SESSION: &str = "mcp-session-id";
const EVENTS: &str = "text/event-stream";
/// A client may never say that its session is over.
const SESSION_LIFETIME: std::time::Duration = std::time::Duration::from_secs(3600);

pub(super) fn declare(api: &mut Catalog) {
    api.add("list_tools", "GET /v1/sandboxes/{sandbox}/tools", list)
        .says("List the agent's tools, each with a description for a model and the schema of its arguments.")
        .gives::<Vec<Definition>>(200);
    api.add("call_tool", "POST /v1/sandboxes/{sandbox}/tools/{tool}", call)
        .says("Call one. A tool that fails is a 200 with `is_error`, for the model to read.")
        .takes::<Value>()
        .gives::<Outcome>(200);
    api.add("sandbox_mcp", "POST /v1/sandboxes/{sandbox}/mcp", mcp_of_one)
        .says("Answer an MCP message about this sandbox, as streamable HTTP.")
        .takes::<Value>()
        .gives::<Value>(200);
    api.add("mcp", "POST /mcp", mcp_of_session)
        .says("Answer an MCP message. Each session has a new sandbox, which ends an hour after its last message.")
        .takes::<Value>()
        .gives::<Value>(200);
    api.add("end_mcp", "DELETE /mcp", end_session)
        .says("End an MCP session, and remove its sandbox.")
        .gives::<Value>(200);
    api.add("open_app", "POST /v1/sandboxes/{sandbox}/apps/{app}", open)
        .says("Start the `browser`, the `desktop` or the `editor`, and say where it is reached.")
        .gives::<Opened>(200);
}

struct Tooled(Arc<Leased>);

fn relayed(problem: Problem) -> Error {
    Error::Refused(problem.refusal.into())
}

impl Target for Tooled {
    fn enter(&self) -> Pending<'_, Visit<'_>> {
        Box::pin(async { self.0.enter().await.map(|inside| Visit::Joined(inside.into_sandbox())).map_err(relayed) })
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        Some(self)
    }
}

impl Snapshots for Tooled {
    fn snapshot<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        Box::pin(async { self.0.snapshot(tag.clone()).await.map_err(relayed) })
    }

    fn restore<'a>(&'a self, tag: &'a Name) -> Pending<'a, Vec<String>> {
        let tag = tag.clone();
        Box::pin(async { self.0.act(async move |named| named.restore(&tag).await).await.map_err(relayed) })
    }
}

impl Daemon {
    /// Each sandbox has its own, so that one caller's calls never wait for another's.
    fn toolbox<'a>(&self, leased: &'a Leased) -> &'a Toolbox {
        leased.toolbox.get_or_init(|| Toolbox::new(self.config.tools).with_delegate(self.config.delegate.clone()))
    }
}

async fn list(State(daemon): State<Arc<Daemon>>, Own(leased): Own) -> Result<Json<Vec<Definition>>> {
    Ok(Json(daemon.toolbox(&leased).list(&Tooled(leased.clone())).await?))
}

async fn call(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    Path((_, tool)): Path<(String, String)>,
    Json(arguments): Json<Value>,
) -> Result<Json<Outcome>> {
    let outcome = daemon.toolbox(&leased).call(&Tooled(leased.clone()), &tool, arguments).await;
    outcome.map(Json).ok_or_else(|| Problem::not_found(format!("there is no tool called {tool}")))
}

async fn mcp_of_one(State(daemon): State<Arc<Daemon>>, Own(leased): Own, head: Parts, body: Body) -> Result<Response> {
    match mcp::parse(&whole(body, &daemon).await?) {
        Ok(message) => answer(daemon, leased, &head, message).await,
        Err(reply) => Ok((StatusCode::BAD_REQUEST, Json(reply)).into_response()),
    }
}

async fn mcp_of_session(State(daemon): State<Arc<Daemon>>, owner: Owner, head: Parts, body: Body) -> Result<Response> {
    let message = match mcp::parse(&whole(body, &daemon).await?) {
        Ok(message) => message,
        Err(reply) => return Ok((StatusCode::BAD_REQUEST, Json(reply)).into_response()),
    };
    let lifetime = Some(daemon.config.quotas.max_lifetime.map_or(SESSION_LIFETIME, |most| most.min(SESSION_LIFETIME)));
    if message["method"] != "initialize" {
        let leased = session(&daemon, &owner, &head).await?;
        leased.set_lifetime(lifetime).await?;
        return answer(daemon, leased, &head, message).await;
    }
    let mut query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let spec =
        Spec { preset: query.find(|(name, _)| name == "preset").map(|(_, value)| value.into()), ..Spec::default() };
    let draft = daemon
        .fleet
        .create(owner, Wish { spec, lifetime, notes: [("mcp".into(), true.into())].into(), ..Wish::default() })
        .await?;
    let reply = mcp::answer(daemon.toolbox(&draft), &Tooled(draft.clone()), message).await;
    Ok(([(SESSION, draft.keep().id().to_string())], Json(reply)).into_response())
}

async fn end_session(State(daemon): State<Arc<Daemon>>, owner: Owner, head: Parts) -> Result<Json<Value>> {
    daemon.fleet.remove(session(&daemon, &owner, &head).await?, "ended").await.map(|_| Json(Value::Null))
}

async fn session(daemon: &Daemon, owner: &Owner, head: &Parts) -> Result<Arc<Leased>> {
    let id = header(head, SESSION)
        .ok_or_else(|| Problem::invalid("this needs the Mcp-Session-Id that `initialize` gave"))?;
    let leased = daemon.fleet.find(owner, id).await?;
    let is_a_session = leased.lease().notes.contains_key("mcp");
    if is_a_session { Ok(leased) } else { Err(Problem::no_such_sandbox(id)) }
}

/// A call is answered as a stream of events where the client takes one, so that a proxy does not drop a long one. It is
/// cancelled by hanging up.
async fn answer(daemon: Arc<Daemon>, leased: Arc<Leased>, head: &Parts, message: Value) -> Result<Response> {
    let is_call = message["method"] == "tools/call" && message.get("id").is_some();
    let reply = async move { mcp::answer(daemon.toolbox(&leased), &Tooled(leased.clone()), message).await };
    if !is_call || !header(head, "accept").is_some_and(|accepted| accepted.contains(EVENTS)) {
        return Ok(reply
            .await
            .map_or_else(|| StatusCode::ACCEPTED.into_response(), |reply| Json(reply).into_response()));
    }
    streamed(EVENTS, async move |mut to| {
        let mut reply = Box::pin(reply);
        loop {
            let Ok(reply) = timeout(HEARTBEAT, &mut reply).await else {
                to.write_all(b": waiting\n\n").await.map_err(Problem::internal)?;
                continue;
            };
            let event = format!("event: message\ndata: {}\n\n", reply.unwrap_or_default());
            return to.write_all(event.as_bytes()).await.map_err(Problem::internal);
        }
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Browser,
    Desktop,
    Editor,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    /// It has the sandbox's token in it. The browser's is for Playwright's `connect_over_cdp`.
    url: String,
}

async fn open(
    State(daemon): State<Arc<Daemon>>,
    Own(leased): Own,
    base: PublicUrl,
    Path((_, wanted)): Path<(String, Wanted)>,
) -> Result<Json<Opened>> {
    let app = match wanted {
        Wanted::Browser => App::Browser,
        Wanted::Desktop => App::Desktop,
        Wanted::Editor => App::Editor,
    };
    let inside = leased.enter().await?;
    let url = match app {
        App::Browser => format!("{}{}/{}/{}", base.origin.0, base.prefix, leased.key(), crate::ports::CDP),
        App::Desktop | App::Editor => {
            daemon.page_url(&base, &leased, app.port(), &app.first_page(&inside)).ok_or_else(|| {
                Problem::forbidden(
                    "in a browser that needs an origin of its own, and this daemon has no domain for one",
                )
                .with_hint("its operator can give --domain. `soundstage open` needs none")
            })?
        }
    };
    app.start(&inside).await?;
    Ok(Json(Opened { url }))
}
