//! Stands in for `envd`, the server that E2B has in each sandbox: commands and files. Nothing of it runs inside.
//!
//! A client reaches it at `49983-ID.DOMAIN`, or at the daemon's own address with the id in a header.

mod access;
mod entries;
mod interpreter;
mod multipart;
mod processes;
mod rpc;
mod shell;
mod transfer;
mod watchers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{Method, StatusCode};
use soundstage_sandbox::Sandbox;
use soundstage_sandbox::remote::api::NO_SUCH_SANDBOX;

pub(crate) use self::watchers::Watchers;
use super::{Known, restyle, unsupported};
use crate::Daemon;
use crate::fleet::Inside;
use crate::front::{Party, Seat, make_inert};
use crate::ports::{self, Address};
use crate::problem::{Problem, Result};
use crate::request::header;

const PORT: u16 = 49983;
const INTERPRETER_PORT: u16 = 49999;
const ID_HEADER: &str = "e2b-sandbox-id";
const PORT_HEADER: &str = "e2b-sandbox-port";
/// E2B's name for a sandbox's usual user.
const USUAL_USER: &str = "user";
const MAX_PATH: usize = 4096;

/// Whether a request is for [`answer`]. `address` is what its host or its path says.
pub(crate) fn claims(head: &Parts, address: Option<&Address>) -> bool {
    let (path, has) = (head.uri.path(), |name: &str| head.headers.contains_key(name));
    match address {
        Some(address) => matches!(address.port, Some(PORT | INTERPRETER_PORT)),
        // Older SDKs send a sandbox's token along when they manage it.
        None if has("x-api-key") && path.trim_start_matches("/v2").starts_with("/sandboxes") => false,
        None => path == "/files" || has(ID_HEADER) || has(access::HEADER),
    }
}

pub(crate) async fn answer(
    daemon: &Arc<Daemon>,
    seat: &Arc<Seat>,
    address: Option<Address>,
    head: Parts,
    body: Body,
) -> Response {
    let (is_by_host, address) = (address.is_some(), address.map_or_else(|| of_headers(&head), |it| Ok(Some(it))));
    let answered = match address {
        Ok(Some(address)) if address.port == Some(INTERPRETER_PORT) => {
            interpreter::answer(daemon, seat, address, head, body).await.map(make_inert)
        }
        Ok(Some(address)) if address.port != Some(PORT) => {
            other_port(daemon, seat, address, is_by_host, head, body).await
        }
        Ok(address) => serve(daemon, seat, address, head, body).await.map(make_inert),
        Err(problem) => Err(problem),
    };
    answered.unwrap_or_else(|problem| restyle(as_gone(problem).into_response(), |it| it.status.as_u16().into()))
}

fn of_headers(head: &Parts) -> Result<Option<Address>> {
    let Some(id) = header(head, ID_HEADER) else { return Ok(None) };
    let port = header(head, PORT_HEADER).map_or(Some(PORT), |port| port.parse().ok());
    port.and_then(|port| Address::new(id, Some(port))).map(Some).ok_or_else(Problem::unauthorized)
}

async fn other_port(
    daemon: &Daemon,
    seat: &Arc<Seat>,
    mut address: Address,
    is_by_host: bool,
    mut head: Parts,
    body: Body,
) -> Result<Response> {
    // By header, a port shares the daemon's origin, just as it does by path.
    if let Some(port) = address.port.take_if(|_| !is_by_host) {
        let mut parts = head.uri.into_parts();
        let rest = parts.path_and_query.map(|rest| rest.to_string()).unwrap_or_default();
        let path = format!("/{}{}/{port}{rest}", address.id, address.token.as_deref().unwrap_or_default());
        parts.path_and_query = Some(path.parse().map_err(Problem::invalid)?);
        head.uri = parts.try_into().map_err(Problem::invalid)?;
    }
    ports::answer(daemon, seat, address, head, body).await
}

async fn serve(
    daemon: &Arc<Daemon>,
    seat: &Seat,
    address: Option<Address>,
    head: Parts,
    body: Body,
) -> Result<Response> {
    let (known, user) = access::admit(daemon, address, &head)?;
    seat.charge(Party::Sandbox(known.leased.id().to_string()))?;
    let call = Call { daemon: daemon.clone(), known, user, head };
    let (method, path) = (call.head.method.clone(), call.head.uri.path().to_owned());
    match (method, path.as_str()) {
        (Method::GET, "/health") if call.known.is_paused().await? => Err(paused()),
        (Method::GET, "/health") => Ok(StatusCode::NO_CONTENT.into_response()),
        (Method::GET, "/files") => transfer::download(call).await,
        (Method::POST, "/files") => transfer::upload(call, body).await,
        (Method::POST, path) if path.starts_with("/process.") || path.starts_with("/filesystem.") => {
            Ok(procedure(path, call, body).await.unwrap_or_else(rpc::failure))
        }
        (method, path) => Err(unsupported(format!("{method} {path} in a sandbox"))),
    }
}

async fn procedure(name: &str, call: Call, body: Body) -> Result<Response> {
    match name {
        "/process.Process/Start" => rpc::streaming(call, body, processes::start).await,
        "/process.Process/Connect" => rpc::streaming(call, body, processes::connect).await,
        "/process.Process/StreamInput" => rpc::listening(call, body, processes::stream_input).await,
        "/process.Process/List" => rpc::unary(call, body, processes::list).await,
        "/process.Process/SendInput" => rpc::unary(call, body, processes::send_input).await,
        "/process.Process/CloseStdin" => rpc::unary(call, body, processes::close_stdin).await,
        "/process.Process/SendSignal" => rpc::unary(call, body, processes::send_signal).await,
        "/process.Process/Update" => rpc::unary(call, body, processes::resize).await,
        "/filesystem.Filesystem/Stat" => rpc::unary(call, body, entries::stat).await,
        "/filesystem.Filesystem/ListDir" => rpc::unary(call, body, entries::list).await,
        "/filesystem.Filesystem/MakeDir" => rpc::unary(call, body, entries::make_folder).await,
        "/filesystem.Filesystem/Move" => rpc::unary(call, body, entries::rename).await,
        "/filesystem.Filesystem/Remove" => rpc::unary(call, body, entries::remove).await,
        "/filesystem.Filesystem/WatchDir" => rpc::streaming(call, body, watchers::stream).await,
        "/filesystem.Filesystem/CreateWatcher" => rpc::unary(call, body, watchers::create).await,
        "/filesystem.Filesystem/GetWatcherEvents" => rpc::unary(call, body, watchers::poll).await,
        "/filesystem.Filesystem/RemoveWatcher" => rpc::unary(call, body, watchers::remove).await,
        _ => Err(unsupported(format!("the procedure {name}"))),
    }
}

/// A request that has been let in.
struct Call {
    daemon: Arc<Daemon>,
    known: Known,
    user: Option<String>,
    head: Parts,
}

impl Call {
    async fn enter(&self) -> Result<Inside> {
        let inside = self.known.leased.enter().await?;
        let own = inside.variable("USER").unwrap_or_default();
        if let Some(user) = self.user.as_deref().filter(|user| *user != USUAL_USER && own != *user) {
            let hint = format!("this sandbox runs everything as {}, so leave out `user`", own.display());
            return Err(unsupported(format!("acting as the user {user}")).with_hint(hint));
        }
        Ok(inside)
    }
}

/// The path that a client means. A relative one starts at the workspace.
fn resolve(sandbox: &Sandbox, path: &str) -> Result<PathBuf> {
    if path.len() > MAX_PATH || path.contains('\0') {
        return Err(Problem::invalid(format!("the path has a NUL, or more than {MAX_PATH} bytes")));
    }
    let whole = match (Path::new(path).strip_prefix("~"), sandbox.variable("HOME")) {
        (Ok(below), Some(home)) => sandbox.directory().join(home).join(below),
        _ => sandbox.directory().join(path),
    };
    Ok(whole.components().collect())
}

/// An SDK knows a sandbox that does not run by this status, and by the words "was not found".
fn gone(reason: &str) -> Problem {
    Problem::new(StatusCode::BAD_GATEWAY, "gone", format!("the sandbox was not found{reason}"))
}

fn paused() -> Problem {
    gone(" among those that run: it is paused, and `connect` resumes it")
}

/// Or a missing sandbox would pass for a missing file.
fn as_gone(problem: Problem) -> Problem {
    match problem.refusal.code.as_str() {
        NO_SUCH_SANDBOX => gone(""),
        "paused" => paused(),
        _ => problem,
    }
}
