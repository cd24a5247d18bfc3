//! Commands. Each is a job of the guest's, so it can be followed again after a break, also of the daemon.

use std::collections::BTreeMap;
use std::ffi::OsString;

use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use soundstage_sandbox::remote::api::{Done, Refusal};
use soundstage_sandbox::{Channel, Command, Control, Ending, Follower, Job, Output, Signal, Size, Terms, duration};
use tokio::io::DuplexStream;
use tokio::time::timeout;

use super::{Catalog, Own, variables};
use crate::fleet::Inside;
use crate::problem::{Problem, Result};
use crate::request::{Json, Path, Query, Upload};
use crate::response::{Decoder, HEARTBEAT, NDJSON, streamed, write_line};

pub(super) fn declare(api: &mut Catalog) {
    let route = |method, rest| format!("{method} /v1/sandboxes/{{sandbox}}/commands{rest}");
    api.add("run", &route("POST", ""), run)
        .says("Run a command, and stream its output. Unless it is in the `background`, it ends if the caller goes.")
        .query::<Form>()
        .takes::<Run>()
        .gives_lines::<Event>();
    api.add("list_commands", &route("GET", ""), list)
        .says("List the commands that run, and the last 16 that have ended.")
        .gives::<Vec<Listed>>(200);
    api.add("follow", &route("GET", "/{command}"), follow)
        .says("Stream a command's output again. The last MiB of it is kept.")
        .query::<Form>()
        .gives_lines::<Event>();
    api.add("feed", &route("POST", "/{command}/stdin"), feed)
        .says("Write to a command's stdin.")
        .query::<Feed>()
        .takes_bytes("application/octet-stream")
        .gives::<Done>(200);
    api.add("signal", &route("POST", "/{command}/signal"), signal)
        .says("Signal a command.")
        .takes::<Sent>()
        .gives::<Done>(200);
    api.add("resize", &route("POST", "/{command}/resize"), resize)
        .says("Resize a command's terminal.")
        .takes::<Terminal>()
        .gives::<Done>(200);
}

/// It has either `argv` or `script`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Run {
    argv: Vec<String>,
    /// For `sh -c`.
    script: Option<String>,
    env: BTreeMap<String, String>,
    /// From the workspace.
    directory: Option<String>,
    /// It is killed after this long, such as `30s`, with all that it started.
    timeout: Option<String>,
    /// Keep its stdin open. Otherwise that is empty.
    stdin: bool,
    /// Give it a terminal. All its output is then `stdout`.
    terminal: Option<Terminal>,
    /// It goes on without the caller, and the answer ends after `started`.
    background: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Terminal {
    rows: u16,
    columns: u16,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Form {
    /// Send the output in Base64. Otherwise it is text, in which whatever is not UTF-8 is U+FFFD.
    base64: bool,
    /// To follow a command again: the `next` of the last output that was read.
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// The first.
    Started {
        id: u64,
        pid: u32,
    },
    Stdout {
        data: String,
        next: u64,
    },
    Stderr {
        data: String,
        next: u64,
    },
    /// So many bytes of output are no longer kept.
    Skipped {
        bytes: u64,
    },
    /// Nothing has happened for a while.
    Waiting,
    /// The last. `code` is 128 + N after signal N.
    Exited {
        code: u8,
        timed_out: bool,
        out_of_memory: bool,
        notices: Vec<String>,
    },
    /// The last, if the sandbox was lost.
    Failed(Refusal),
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Command")]
struct Listed {
    id: u64,
    pid: u32,
    /// Its start, for people to read.
    command: String,
    /// Null while it runs.
    code: Option<u8>,
}

async fn run(Own(leased): Own, Query(form): Query<Form>, Json(run): Json<Run>) -> Result<Response> {
    let argv = match (run.script, run.argv.is_empty()) {
        (Some(script), true) => vec!["sh".into(), "-c".into(), script],
        (None, false) => run.argv,
        _ => return Err(Problem::invalid("give either `argv` or `script`")),
    };
    let limit = run
        .timeout
        .as_deref()
        .map(duration)
        .transpose()
        .map_err(|form| Problem::invalid(format!("timeout: {form}")))?;
    let terms = Terms { label: argv.join(" "), limit, has_input: run.stdin, is_tied: !run.background };
    let command = Command {
        argv: argv.into_iter().map(OsString::from).collect(),
        env: variables(&run.env)?,
        directory: run.directory.map(Into::into),
        terminal: run.terminal.map(Size::from),
        merge_output: run.terminal.is_some(),
        may_stop: false,
    };
    let inside = leased.enter().await?;
    let follower = inside.start_job(command, terms).await?;
    streamed(NDJSON, async move |mut to| {
        write_line(&mut to, &Event::Started { id: follower.job.id, pid: follower.job.pid }).await?;
        if run.background { Ok(()) } else { narrate(inside, follower, Form { offset: 0, ..form }, to).await }
    })
    .await
}

async fn follow(Own(leased): Own, Path((_, id)): Path<(String, u64)>, Query(form): Query<Form>) -> Result<Response> {
    let inside = leased.enter().await?;
    let follower = inside.follow_job(id, Some(form.offset)).await?;
    streamed(NDJSON, async move |mut to| {
        write_line(&mut to, &Event::Started { id, pid: follower.job.pid }).await?;
        narrate(inside, follower, form, to).await
    })
    .await
}

async fn narrate(inside: Inside, mut follower: Follower, form: Form, mut to: DuplexStream) -> Result<()> {
    let (mut decoders, mut read) = ([Decoder::default(), Decoder::default()], form.offset);
    let event = |channel, data, next| {
        if channel == Channel::Stderr { Event::Stderr { data, next } } else { Event::Stdout { data, next } }
    };
    let ending = loop {
        let mut next = std::pin::pin!(follower.next());
        let output = loop {
            match timeout(HEARTBEAT, &mut next).await {
                Ok(output) => break output,
                Err(_) => write_line(&mut to, &Event::Waiting).await?,
            }
        };
        let (channel, offset, bytes) = match output {
            Ok(Output::Bytes { channel, offset, bytes }) => (channel, offset, bytes),
            Ok(Output::Ended(ending)) => break Ok(ending),
            Err(error) => break Err(error),
        };
        if offset > read {
            write_line(&mut to, &Event::Skipped { bytes: offset - read }).await?;
        }
        read = offset + bytes.len() as u64;
        let decoder = &mut decoders[usize::from(channel == Channel::Stderr)];
        let data = if form.base64 { BASE64_STANDARD.encode(bytes) } else { decoder.push(&bytes) };
        if !data.is_empty() {
            write_line(&mut to, &event(channel, data, read.saturating_sub(decoder.held() as u64))).await?;
        }
    };
    for (channel, decoder) in [Channel::Stdout, Channel::Stderr].into_iter().zip(&mut decoders) {
        if decoder.held() > 0 {
            write_line(&mut to, &event(channel, decoder.finish(), read)).await?;
        }
    }
    let (before, review) = (inside.notices().to_vec(), inside.leave().await.review);
    let last = match (ending, review.over_disk) {
        (_, Some(reason)) => {
            Event::Failed(Problem::new(http::StatusCode::INSUFFICIENT_STORAGE, "over_disk", reason).refusal)
        }
        (Err(error), None) => {
            let mut refusal = Problem::from(error).refusal;
            refusal.message = review.failure.unwrap_or(refusal.message);
            Event::Failed(refusal)
        }
        (Ok(Ending { code, timed_out, out_of_memory }), None) => {
            let (out_of_memory, notices) = (out_of_memory || review.out_of_memory, [before, review.notices].concat());
            Event::Exited { code, timed_out, out_of_memory, notices }
        }
    };
    write_line(&mut to, &last).await
}

async fn list(Own(leased): Own) -> Result<Json<Vec<Listed>>> {
    let listed =
        |Job { id, pid, label, ending }| Listed { id, pid, command: label, code: ending.map(|ending| ending.code) };
    Ok(Json(leased.enter().await?.jobs().await?.into_iter().map(listed).collect()))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Feed {
    /// This is the last of its input. On a terminal, that types Ctrl-D.
    close: bool,
}

async fn feed(
    Own(leased): Own,
    Path((_, id)): Path<(String, u64)>,
    Query(feed): Query<Feed>,
    upload: Upload,
) -> Result<Json<Done>> {
    let inside = leased.enter().await?;
    upload.read(|input| inside.feed_job(id, input, feed.close)).await.map(|()| Json(Done::default()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Signal")]
struct Sent {
    signal: SignalName,
}

/// `KILL` also ends all that the command started.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum SignalName {
    Hup,
    Int,
    Quit,
    Term,
    Alrm,
    Usr1,
    Usr2,
    Stop,
    Cont,
    Kill,
}

async fn signal(Own(leased): Own, Path((_, id)): Path<(String, u64)>, Json(sent): Json<Sent>) -> Result<Json<Done>> {
    let signal = match sent.signal {
        SignalName::Hup => Signal::Hangup,
        SignalName::Int => Signal::Interrupt,
        SignalName::Quit => Signal::Quit,
        SignalName::Term => Signal::Terminate,
        SignalName::Alrm => Signal::Alarm,
        SignalName::Usr1 => Signal::User1,
        SignalName::Usr2 => Signal::User2,
        SignalName::Stop => Signal::Stop,
        SignalName::Cont => Signal::Continue,
        SignalName::Kill => Signal::Kill,
    };
    leased.enter().await?.control_job(id, Control::Signal(signal)).await?;
    Ok(Json(Done::default()))
}

async fn resize(
    Own(leased): Own,
    Path((_, id)): Path<(String, u64)>,
    Json(size): Json<Terminal>,
) -> Result<Json<Done>> {
    leased.enter().await?.control_job(id, Control::Resize(size.into())).await?;
    Ok(Json(Done::default()))
}

impl From<Terminal> for Size {
    fn from(Terminal { rows, columns }: Terminal) -> Self {
        Self { rows, columns }
    }
}
