//! Stands in for the server of E2B's code interpreter, on the kernels that `run_python` has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use http::Method;
use http::request::Parts;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use soundstage_agent::python::{self, Cell, Context, DEFAULT, End, Event, Kernel};
use tokio::io::DuplexStream;
use tokio::time::timeout;

use super::access;
use crate::Daemon;
use crate::e2b::{Known, unsupported};
use crate::fleet::Inside;
use crate::front::{Party, Seat};
use crate::ports::{self, Address};
use crate::problem::{Problem, Result};
use crate::request::Json;
use crate::response::{HEARTBEAT, NDJSON, streamed, write_line};
use crate::tokens::random;

/// An SDK keeps its own time, and hangs up.
const LONGEST: Duration = Duration::from_secs(24 * 3600);
const LANGUAGE: &str = "python";
const FORMS: [(&str, &str); 10] = [
    ("text/plain", "text"),
    ("text/html", "html"),
    ("text/markdown", "markdown"),
    ("text/latex", "latex"),
    ("image/svg+xml", "svg"),
    ("image/png", "png"),
    ("image/jpeg", "jpeg"),
    ("application/pdf", "pdf"),
    ("application/json", "json"),
    ("application/javascript", "javascript"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Execute {
    code: String,
    context_id: Option<String>,
    language: Option<String>,
    env_vars: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewContext {
    language: Option<String>,
    cwd: Option<PathBuf>,
}

pub(super) async fn answer(
    daemon: &Arc<Daemon>,
    seat: &Seat,
    address: Address,
    mut head: Parts,
    body: Body,
) -> Result<Response> {
    // For contexts, an SDK sends only what opens the ports. Running code must take more.
    let known = if head.uri.path().starts_with("/contexts") && !head.headers.contains_key(access::HEADER) {
        Known::new(ports::admit(daemon, &address, &mut head)?).ok_or_else(Problem::unauthorized)?
    } else {
        access::admit(daemon, Some(address), &head)?.0
    };
    seat.charge(Party::Sandbox(known.leased.id().to_string()))?;
    let (method, path) = (head.method.clone(), head.uri.path().to_owned());
    let (request, inside) = (Request::from_parts(head, body), known.leased.enter().await?);
    match (method, &Vec::from_iter(path.split('/').skip(1))[..]) {
        (Method::POST, ["execute"]) => execute(inside, Json::from_request(request, daemon).await?.0).await,
        (Method::GET, ["contexts"]) => {
            Ok(Json(Vec::from_iter(python::contexts(&inside).await?.iter().map(describe))).into_response())
        }
        (Method::POST, ["contexts"]) => {
            let Json(NewContext { language, cwd }) = Json::from_request(request, daemon).await?;
            check_language(language)?;
            start(&inside, &random(8).map_err(Problem::internal)?, cwd.as_deref()).await
        }
        (Method::DELETE, ["contexts", id]) => {
            python::stop(&inside, &find(&inside, id).await?.name).await?;
            Ok(Json(Value::Null).into_response())
        }
        (Method::POST, ["contexts", id, "restart"]) => {
            let Context { name, directory } = find(&inside, id).await?;
            python::stop(&inside, &name).await?;
            start(&inside, &name, Some(&directory)).await
        }
        (method, _) => Err(unsupported(format!("{method} {path} in the code interpreter"))),
    }
}

fn check_language(language: Option<String>) -> Result<()> {
    let other = language.filter(|language| !language.eq_ignore_ascii_case(LANGUAGE));
    other.map_or(Ok(()), |other| Err(unsupported(format!("running {other} as code")).with_hint("use `commands.run`")))
}

/// The default one exists before its kernel does.
async fn find(inside: &Inside, id: &str) -> Result<Context> {
    let running = python::contexts(inside).await?.into_iter().find(|context| context.name == id);
    let default = (id == DEFAULT).then(|| Context { name: id.into(), directory: inside.directory().into() });
    running.or(default).ok_or_else(|| Problem::not_found(format!("there is no context {id}")))
}

async fn start(inside: &Inside, id: &str, directory: Option<&Path>) -> Result<Response> {
    Kernel::of(inside, id, directory).await?;
    Ok(Json(describe(&find(inside, id).await?)).into_response())
}

fn describe(Context { name, directory }: &Context) -> Value {
    json!({ "id": name, "language": LANGUAGE, "cwd": directory.to_string_lossy() })
}

async fn execute(inside: Inside, Execute { code, context_id, language, env_vars }: Execute) -> Result<Response> {
    check_language(language)?;
    let context = find(&inside, context_id.as_deref().unwrap_or(DEFAULT)).await?;
    streamed(NDJSON, async move |mut to| {
        let cell = Cell { code, env: env_vars.unwrap_or_default(), limit: LONGEST };
        let kernel = Kernel::of(&inside, &context.name, None).await?;
        let mut execution = patiently(kernel.run(cell), &mut to).await??;
        loop {
            let event = patiently(execution.next(), &mut to).await??;
            let is_last = matches!(event, Event::Ended(_));
            write_line(&mut to, &line(event)).await?;
            if is_last {
                return write_line(&mut to, &json!({ "type": "end_of_execution" })).await;
            }
        }
    })
    .await
}

/// An SDK passes over a line of a type that it does not know.
async fn patiently<T>(work: impl Future<Output = T>, to: &mut DuplexStream) -> Result<T> {
    let mut work = std::pin::pin!(work);
    loop {
        match timeout(HEARTBEAT, &mut work).await {
            Ok(done) => return Ok(done),
            Err(_) => write_line(to, &json!({ "type": "keepalive" })).await?,
        }
    }
}

fn line(event: Event) -> Value {
    let printed =
        |kind, text| json!({ "type": kind, "text": text, "timestamp": Timestamp::now().as_nanosecond() as i64 });
    let error = |name: &str, value: &str, traceback: &str| json!({ "type": "error", "name": name, "value": value, "traceback": traceback });
    match event {
        Event::Stdout(text) => printed("stdout", text),
        Event::Stderr(text) => printed("stderr", text),
        Event::Result { mut forms, is_main } => {
            let mut result =
                Map::from_iter(FORMS.iter().filter_map(|(kind, key)| Some(((*key).into(), forms.remove(*kind)?))));
            result.extend([("type".into(), "result".into()), ("is_main_result".into(), is_main.into())]);
            result.extend((!forms.is_empty()).then(|| ("extra".into(), json!(forms))));
            result.into()
        }
        Event::Error { name, value, traceback } => error(&name, &value, &traceback),
        Event::Ended(End::Finished(count)) => json!({ "type": "number_of_executions", "execution_count": count }),
        Event::Ended(End::Interrupted | End::Killed) => error("TimeoutError", "the code ran for a day", ""),
        Event::Ended(End::Died(reason)) => error("KernelDied", &format!("{reason}, and its variables are lost"), ""),
    }
}
