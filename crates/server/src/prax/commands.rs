//! Commands. The answer comes when one has ended, and one whose caller goes is killed.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use soundstage_sandbox::{Channel, Command, Ending, Error, Output, Terms};
use tokio::time::timeout;

use super::users::{Caller, User};
use crate::api::variables;
use crate::problem::{Problem, Result};
use crate::request::Json;
use crate::response::Decoder;

pub(super) const CAN_INSTALL: &str = "command -v apt-get && test -w /var/lib/dpkg";
const INSTALL: &str = r#"apt-get update -qq && apt-get install -y -qq --no-install-recommends -- "$1""#;
/// In bytes, of stdout and of stderr. A shell's output goes to a model, and Prax expects no more of it than this.
const SHELL_OUTPUT: [usize; 2] = [10_000, 5_000];
const EXEC_OUTPUT: [usize; 2] = [8 << 20, 1 << 20];
const TIMED_OUT: u8 = 124;
/// How long after its time-out the guest must have ended a command.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shell {
    command: String,
    timeout: Option<f64>,
    user_id: Option<User>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exec {
    cmd: Vec<String>,
    cwd: Option<String>,
    env: Option<BTreeMap<String, String>>,
    timeout: Option<f64>,
    user_id: Option<User>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Package {
    package_name: String,
    user_id: Option<User>,
}

struct Ran {
    code: u8,
    stdout: String,
    stderr: String,
    timed_out: bool,
    truncated: bool,
}

pub(super) async fn shell(caller: Caller, Json(shell): Json<Shell>) -> Result<Json<Value>> {
    let (command, seconds) = (script(&shell.command), shell.timeout.unwrap_or(60.0));
    let Ran { code, stdout, stderr, timed_out, truncated } =
        run(&caller, shell.user_id.as_ref(), command, seconds, SHELL_OUTPUT).await?;
    Ok(Json(
        json!({ "stdout": stdout, "stderr": stderr, "exit_code": code, "timed_out": timed_out, "truncated": truncated }),
    ))
}

pub(super) async fn exec(caller: Caller, Json(exec): Json<Exec>) -> Result<Json<Value>> {
    if exec.cmd.is_empty() {
        return Err(Problem::invalid("`cmd` cannot be empty"));
    }
    let command = Command {
        argv: exec.cmd.iter().map(Into::into).collect(),
        env: variables(&exec.env.unwrap_or_default())?,
        directory: exec.cwd.map(Into::into),
        ..Command::default()
    };
    let Ran { code, stdout, stderr, timed_out, truncated } =
        run(&caller, exec.user_id.as_ref(), command, exec.timeout.unwrap_or(300.0), EXEC_OUTPUT).await?;
    Ok(Json(json!({
        "args": exec.cmd, "returncode": code, "stdout": stdout, "stderr": stderr,
        "timed_out": timed_out, "truncated": truncated,
    })))
}

/// Prax's tools expect a failure to install as an `error` in a 200.
pub(super) async fn install(caller: Caller, Json(package): Json<Package>) -> Result<Json<Value>> {
    let name = package.package_name;
    // To apt, a `-` at the end means to remove.
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|char| char.is_ascii_alphanumeric() || "._+:-".contains(char))
        && !name.ends_with('-');
    if !is_valid {
        return Err(Problem::invalid("`package_name` is not the name of a Debian package"));
    }
    let cannot = "this sandbox cannot install system packages: that takes an image with apt-get";
    let mut command =
        script(&format!("{{ {CAN_INSTALL}; }} >/dev/null || {{ echo {cannot} >&2; exit 1; }}; {INSTALL}"));
    command.argv.extend(["sh".into(), (&name).into()]);
    command.env.push(("DEBIAN_FRONTEND".into(), "noninteractive".into()));
    let ran = run(&caller, package.user_id.as_ref(), command, 600.0, SHELL_OUTPUT).await?;
    Ok(Json(match ran.code {
        0 => json!({ "installed": name, "output": ran.stdout }),
        code => json!({ "error": format!("installing {name} failed with code {code}: {}", ran.stderr.trim()) }),
    }))
}

/// Whether a script of our own succeeds.
pub(super) async fn holds(caller: &Caller, test: &str) -> Result<bool> {
    Ok(run(caller, None, script(test), 10.0, [0, 0]).await?.code == 0)
}

fn script(text: &str) -> Command {
    Command { argv: ["sh", "-c", text].map(Into::into).into(), ..Command::default() }
}

async fn run(caller: &Caller, user: Option<&User>, command: Command, seconds: f64, most: [usize; 2]) -> Result<Ran> {
    let limit = Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero());
    let limit = limit.ok_or_else(|| Problem::invalid("`timeout` must be a number of seconds above 0"))?;
    let found = caller.sandbox(user).await?;
    let inside = found.leased.enter().await?;
    let label = command.argv.join(" ".as_ref()).to_string_lossy().into();
    let terms = Terms { label, limit: Some(limit), has_input: false, is_tied: true };
    let ([mut stdout, mut stderr], mut notes) = (most.map(Start::new), Vec::from_iter(found.notice.map(String::from)));
    let follow = async {
        let mut follower = inside.start_job(command, terms).await?;
        loop {
            match follower.next().await? {
                Output::Bytes { channel: Channel::Stderr, bytes, .. } => stderr.push(&bytes),
                Output::Bytes { bytes, .. } => stdout.push(&bytes),
                Output::Ended(ending) => return Ok(ending),
            }
        }
    };
    let late = |_| Problem::new(StatusCode::GATEWAY_TIMEOUT, "lost", "the sandbox did not end the command in time");
    let ending = match timeout(limit.saturating_add(GRACE), follow).await.map_err(late)? {
        Err(error @ Error::NotStarted { code, .. }) => {
            notes.push(error.to_string());
            Ending { code, timed_out: false, out_of_memory: false }
        }
        ending => ending?,
    };
    let review = inside.leave().await.review;
    notes.extend(ending.timed_out.then(|| format!("the command timed out after {seconds} s, and was killed")));
    notes.extend((ending.out_of_memory || review.out_of_memory).then(|| "a process ran out of memory".into()));
    notes.extend(review.over_disk);
    Ok(Ran {
        code: if ending.timed_out { TIMED_OUT } else { ending.code },
        timed_out: ending.timed_out,
        truncated: stdout.cut + stderr.cut > 0,
        stdout: stdout.finish(Vec::new()),
        stderr: stderr.finish(notes),
    })
}

/// The start of an output.
struct Start {
    bytes: Vec<u8>,
    most: usize,
    cut: u64,
}

impl Start {
    fn new(most: usize) -> Self {
        Self { bytes: Vec::new(), most, cut: 0 }
    }

    fn push(&mut self, bytes: &[u8]) {
        let (kept, rest) = bytes.split_at(bytes.len().min(self.most - self.bytes.len()));
        self.bytes.extend(kept);
        self.cut += rest.len() as u64;
    }

    /// Prax's client passes on only the text, so that must have the notes.
    fn finish(self, mut notes: Vec<String>) -> String {
        let mut decoder = Decoder::default();
        let mut text = decoder.push(&self.bytes);
        match self.cut {
            0 => text += &decoder.finish(),
            cut => notes.insert(0, format!("output truncated: {} more bytes were cut", cut + decoder.held() as u64)),
        }
        for note in notes {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let _ = writeln!(text, "{gap}[soundstage] {note}");
        }
        text
    }
}
