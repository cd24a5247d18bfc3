//! Commands and terminals. Each is a job of the guest's, so it outlives its client and the daemon.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_sandbox::{
    Channel, Command, Control, Ending, Follower, Job, Output, Review, Sandbox, Signal, Size, Terms,
};
use soundstage_wire::job::MAX_LABEL;

use super::rpc::{Messages, Replies, out_of_time};
use super::{Call, resolve, shell};
use crate::api::variables;
use crate::e2b::log_notices;
use crate::fleet::Inside;
use crate::problem::{Problem, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    cmd: String,
    args: Vec<String>,
    envs: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
}

/// What the guest keeps for us with a job. One that has none was not started here.
#[derive(Serialize, Deserialize)]
struct Label {
    config: Config,
    tag: Option<String>,
    is_terminal: bool,
}

impl Label {
    /// The variables and then the ends of the texts give way, until it fits.
    fn write(mut self) -> Result<String> {
        for most in [2048, 256, 16, 0] {
            let text = serde_json::to_string(&self).map_err(Problem::internal)?;
            if text.len() <= MAX_LABEL {
                return Ok(text);
            }
            let Config { cmd, args, envs, cwd } = &mut self.config;
            envs.clear();
            if args.len() > 64 {
                args.splice(63.., ["…".into()]);
            }
            for text in args.iter_mut().chain([cmd]).chain(cwd).filter(|text| text.len() > most) {
                *text = String::from_iter(text.char_indices().take_while(|(at, _)| *at < most).map(|it| it.1)) + "…";
            }
        }
        Err(Problem::invalid("the tag is too long"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Selector {
    Pid(u32),
    Tag(String),
}

/// The latest first, since a process id may come round again.
async fn ours(sandbox: &Sandbox) -> Result<impl Iterator<Item = (Job, Label)>> {
    Ok(sandbox
        .jobs()
        .await?
        .into_iter()
        .rev()
        .filter_map(|job| serde_json::from_str(&job.label).ok().map(|it| (job, it))))
}

impl Selector {
    async fn find(&self, sandbox: &Sandbox, may_have_ended: bool) -> Result<(Job, Label)> {
        let mut all = ours(sandbox).await?.filter(|(job, _)| may_have_ended || job.ending.is_none());
        let (found, name) = match self {
            Self::Pid(pid) => (all.find(|(job, _)| job.pid == *pid), format!("pid {pid}")),
            Self::Tag(tag) => (all.find(|(_, label)| label.tag.as_ref() == Some(tag)), format!("tag {tag}")),
        };
        found.ok_or_else(|| Problem::not_found(format!("no command with the {name} is running")))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Terminal {
    size: Cells,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Cells {
    rows: u16,
    cols: u16,
}

impl From<Terminal> for Size {
    fn from(Terminal { size }: Terminal) -> Self {
        Self { rows: size.rows, columns: size.cols }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Start {
    process: Config,
    pty: Option<Terminal>,
    tag: Option<String>,
    /// Older SDKs cannot say, and expect it to be open.
    stdin: Option<bool>,
}

/// As at E2B, the call's time-out is the command's too, whether or not the client stays.
pub(super) async fn start(call: Call, Start { process, pty, tag, stdin }: Start, replies: Replies) -> Result<()> {
    let inside = call.enter().await?;
    let command = Command {
        argv: std::iter::once(&process.cmd).chain(&process.args).map(Into::into).collect(),
        env: variables(&process.envs)?,
        directory: process.cwd.as_deref().map(|path| resolve(&inside, path)).transpose()?,
        terminal: pty.map(Size::from),
        merge_output: pty.is_some(),
        may_stop: false,
    };
    let label = Label { config: process, tag, is_terminal: pty.is_some() }.write()?;
    let terms = Terms { label, limit: call.limit()?, has_input: stdin.unwrap_or(true), is_tied: false };
    let follower = shell::start(&inside, command, terms).await?;
    narrate(&call, inside, follower, pty.is_some(), replies).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chosen {
    process: Selector,
}

/// It gives only new output.
pub(super) async fn connect(call: Call, Chosen { process }: Chosen, replies: Replies) -> Result<()> {
    let inside = call.enter().await?;
    let (job, label) = process.find(&inside, true).await?;
    let follower = inside.follow_job(job.id, None).await?;
    narrate(&call, inside, follower, label.is_terminal, replies).await
}

async fn narrate(
    call: &Call,
    inside: Inside,
    mut follower: Follower,
    is_terminal: bool,
    replies: Replies,
) -> Result<()> {
    replies.send(json!({ "event": { "start": { "pid": follower.job.pid } } })).await?;
    let sign_of_life = json!({ "event": { "keepalive": {} } });
    let ending = loop {
        let (channel, bytes) = match replies.wait_for(follower.next(), &sign_of_life).await? {
            Ok(Output::Bytes { channel, bytes, .. }) => (channel, bytes),
            Ok(Output::Ended(Ending { timed_out: true, .. })) => return Err(out_of_time()),
            Ok(Output::Ended(ending)) => break Ok(ending),
            Err(error) => break Err(error),
        };
        let name = match channel {
            _ if is_terminal => "pty",
            Channel::Stderr => "stderr",
            _ => "stdout",
        };
        replies.send(json!({ "event": { "data": { name: BASE64_STANDARD.encode(bytes) } } })).await?;
    };
    // Only the host may know that a limit was the cause.
    let review =
        if matches!(ending, Ok(Ending { code: 0, .. })) { Review::default() } else { inside.leave().await.review };
    log_notices(&call.daemon, &call.known.leased, &review.notices);
    if let Some(reason) = review.over_disk {
        return Err(Problem::new(StatusCode::INSUFFICIENT_STORAGE, "over_disk", reason));
    }
    let Ending { code, out_of_memory, .. } = ending?;
    let status = format!("exit status {code}");
    let cause = if out_of_memory || review.out_of_memory { ": the sandbox ran out of memory" } else { "" };
    let error = (code != 0).then(|| format!("{status}{cause}"));
    let end = json!({ "exitCode": code, "exited": true, "status": status, "error": error });
    replies.send(json!({ "event": { "end": end } })).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

pub(super) async fn list(call: Call, _: Nothing) -> Result<Value> {
    let inside = call.enter().await?;
    let running = ours(&inside).await?.filter(|(job, _)| job.ending.is_none());
    let mut all =
        Vec::from_iter(running.map(|(job, it)| json!({ "pid": job.pid, "config": it.config, "tag": it.tag })));
    all.reverse();
    Ok(json!({ "processes": all }))
}

/// In Base64.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Input {
    Stdin(String),
    Pty(String),
}

impl Input {
    async fn feed(self, sandbox: &Sandbox, job: u64) -> Result<()> {
        let (Self::Stdin(text) | Self::Pty(text)) = self;
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| Problem::invalid("the input is not Base64"))?;
        Ok(sandbox.feed_job(job, &bytes[..], false).await?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SendInput {
    process: Selector,
    input: Input,
}

pub(super) async fn send_input(call: Call, SendInput { process, input }: SendInput) -> Result<Value> {
    let inside = call.enter().await?;
    let (job, _) = process.find(&inside, false).await?;
    input.feed(&inside, job.id).await.map(|()| json!({}))
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Streamed {
    Start(Chosen),
    Data { input: Input },
    Keepalive {},
}

pub(super) async fn stream_input(call: Call, first: Streamed, mut rest: Messages) -> Result<()> {
    let (inside, mut job, mut next) = (call.enter().await?, None, Some(first));
    while let Some(message) = next {
        match (message, job) {
            (Streamed::Start(Chosen { process }), _) => job = Some(process.find(&inside, false).await?.0.id),
            (Streamed::Data { input }, Some(job)) => input.feed(&inside, job).await?,
            (Streamed::Data { .. }, None) => return Err(Problem::invalid("the stream must first name a command")),
            (Streamed::Keepalive {}, _) => {}
        }
        next = rest.next().await?;
    }
    Ok(())
}

pub(super) async fn close_stdin(call: Call, Chosen { process }: Chosen) -> Result<Value> {
    let inside = call.enter().await?;
    let (job, _) = process.find(&inside, false).await?;
    Ok(inside.feed_job(job.id, tokio::io::empty(), true).await.map(|()| json!({}))?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SendSignal {
    process: Selector,
    /// An enum is its name or its number.
    signal: Value,
}

pub(super) async fn send_signal(call: Call, SendSignal { process, signal }: SendSignal) -> Result<Value> {
    let signal = match (signal.as_str(), signal.as_u64()) {
        (Some("SIGNAL_SIGKILL"), _) | (_, Some(9)) => Signal::Kill,
        (Some("SIGNAL_SIGTERM"), _) | (_, Some(15)) => Signal::Terminate,
        _ => return Err(Problem::invalid("the signal must be SIGNAL_SIGKILL or SIGNAL_SIGTERM")),
    };
    control(call, process, Control::Signal(signal)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resize {
    process: Selector,
    pty: Terminal,
}

pub(super) async fn resize(call: Call, Resize { process, pty }: Resize) -> Result<Value> {
    control(call, process, Control::Resize(pty.into())).await
}

async fn control(call: Call, process: Selector, control: Control) -> Result<Value> {
    let inside = call.enter().await?;
    let (job, label) = process.find(&inside, false).await?;
    if matches!(control, Control::Resize(_)) && !label.is_terminal {
        return Err(Problem::invalid("the command has no terminal"));
    }
    Ok(inside.control_job(job.id, control).await.map(|()| json!({}))?)
}
