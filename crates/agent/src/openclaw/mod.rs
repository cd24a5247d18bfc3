//! OpenClaw as the agent: its gateway is started in the sandbox, on a copy of the user's home, and sent the task.
//!
//! The copy travels as a tar. What comes back for the next run is only ever handed to another sandbox.

mod config;
mod home;
mod keys;
mod package;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;
use soundstage_sandbox::{Captured, Command, Error, Kept, Process, Sandbox, Services, Settings, State};

use self::package::Package;
use crate::{Mishap, Turn, invalid};

const MEMORY: u64 = 4 << 30;
/// In the sandbox's home folder.
const HOME: &str = ".openclaw";
const TO_START: Duration = Duration::from_secs(180);
const TO_STOP: Duration = Duration::from_secs(30);
const MAX_CARRIED: u64 = 1 << 30;
/// It would sign in to the user's real chat accounts, and do their scheduled work.
const SWITCHES: [&str; 6] = [
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_SKIP_CRON",
    "OPENCLAW_SKIP_GMAIL_WATCHER",
    "OPENCLAW_SKIP_CANVAS_HOST",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_NO_AUTO_UPDATE",
];
/// At the sight of these, it tries to install a chat plugin, and stalls where it cannot.
const CHAT_TOKENS: &str = "-u SLACK_BOT_TOKEN -u SLACK_APP_TOKEN -u DISCORD_BOT_TOKEN";
const WAIT: &str = "for (;;) {
  if (await fetch(`http://127.0.0.1:${process.argv[1]}/readyz`).then((it) => it.ok, () => false)) break;
  await new Promise((resolve) => setTimeout(resolve, 250));
}";
const FREE_PORT: &str = "const s = require('net').createServer().listen(0, '127.0.0.1', () => { console.log(`${s.address().port}`); s.close(); })";

/// What the user says of OpenClaw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wishes {
    pub home: Option<PathBuf>,
    pub workspace: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub version: Option<String>,
    pub is_stateful: bool,
}

pub struct OpenClaw {
    package: Package,
    /// The agent that gets the task.
    agent: String,
    /// A tar of the home that the next run starts from.
    home: Mutex<File>,
    is_stateful: bool,
}

impl OpenClaw {
    /// Installs it if need be, makes sure that it can start, and adds what it needs to the settings.
    pub async fn prepare(
        wishes: &Wishes,
        settings: &mut Settings,
        state: &State,
        services: Services,
        notice: &mut dyn FnMut(String),
    ) -> Result<Self, Error> {
        let prepared = home::prepare(wishes, settings, services, notice)?;
        settings.usual_memory = Some(MEMORY);
        let package = Package::obtain(wishes.version.as_deref().unwrap_or("latest"), settings, state, notice).await?;
        settings.volumes.get_or_insert_default().extend(package.mount());
        Ok(Self { package, agent: prepared.agent, home: Mutex::new(prepared.tar), is_stateful: wishes.is_stateful })
    }

    pub(crate) async fn act(&self, sandbox: &Sandbox, task: &str, limit: Duration) -> Turn {
        let home = PathBuf::from(sandbox.variable("HOME").unwrap_or("/tmp".as_ref()));
        let (mut gateway, port) = match self.start(sandbox, &home).await {
            Ok(started) => started,
            Err(mishap) => return Turn { outcome: Err(mishap), duration: Duration::ZERO },
        };
        let send =
            format!("exec env {CHAT_TOKENS} node \"$0\" agent --agent \"$1\" --message=\"$2\" --timeout 0 --json");
        let mut turn = Turn::of(sandbox, self.command(&send, &[&self.agent, task], &port), limit).await;
        turn.outcome = turn.outcome.and_then(answer);
        if self.is_stateful {
            // Its databases are whole only once it has stopped.
            gateway.controls.send(soundstage_sandbox::Control::Signal(soundstage_sandbox::Signal::Terminate)).await;
            let _ = tokio::time::timeout(TO_STOP, gateway.events.exit_code()).await;
            if let Err(error) = self.carry(sandbox, &home).await {
                let reason = format!("OpenClaw's home could not be kept for the next run: {error}");
                turn.outcome = Err(Mishap::Harness { reason, log: Kept::default() });
            }
        }
        turn
    }

    fn command(&self, script: &str, arguments: &[&str], port: &str) -> Command {
        let start = ["sh".into(), "-c".into(), script.into(), self.package.program().into_os_string()];
        let env = SWITCHES.map(|name| (name, "1")).into_iter().chain([("OPENCLAW_GATEWAY_PORT", port)]);
        Command {
            argv: start.into_iter().chain(arguments.iter().map(OsString::from)).collect(),
            env: env.map(|(name, value)| (name.into(), value.into())).collect(),
            ..Command::default()
        }
    }

    /// The gateway, once it is ready, and its port. On the `local` backend, the usual one may be the user's own.
    async fn start(&self, sandbox: &Sandbox, home: &Path) -> Result<(Process, String), Mishap> {
        sandbox.upload_tar(Tar { file: self.home().map_err(invalid)?, offset: 0 }, home).await?;
        let free = sandbox.capture(self.command("exec node -e \"$1\"", &[FREE_PORT], ""), TO_START).await?;
        let port = String::from_utf8_lossy(&free.stdout.bytes).trim().to_owned();

        let run = format!("exec env {CHAT_TOKENS} node \"$0\" gateway run >\"$HOME/gateway.log\" 2>&1");
        let mut gateway = sandbox.spawn(self.command(&run, &[], &port)).await?;
        let wait = self.command("exec node --input-type=module -e \"$1\" \"$2\"", &[WAIT, &port], &port);
        let reason = tokio::select! {
            waited = sandbox.capture(wait, TO_START) => match waited?.code {
                Some(0) => return Ok((gateway, port)),
                _ => format!("OpenClaw's gateway was not ready within {TO_START:?}"),
            },
            code = gateway.events.exit_code() => format!("OpenClaw's gateway did not start: it exited with code {}", code?),
        };
        let bytes = sandbox.read(&home.join("gateway.log")).await.unwrap_or_default();
        Err(Mishap::Harness { reason, log: Kept { bytes, truncated: false } })
    }

    fn home(&self) -> io::Result<File> {
        self.home.lock().unwrap_or_else(PoisonError::into_inner).try_clone()
    }

    async fn carry(&self, sandbox: &Sandbox, home: &Path) -> Result<(), Error> {
        let file = tempfile::tempfile().map_err(invalid)?;
        sandbox.download_tar(&home.join(HOME), Capped(file.try_clone().map_err(invalid)?)).await?;
        *self.home.lock().unwrap_or_else(PoisonError::into_inner) = file;
        Ok(())
    }
}

/// Its JSON becomes the plain answer. It exits 1 only when it could not finish the turn, as when the model is down.
fn answer(mut captured: Captured) -> Result<Captured, Mishap> {
    let text = String::from_utf8_lossy(&captured.stdout.bytes);
    let start = text.find("\n{").filter(|_| !text.starts_with('{')).unwrap_or(0);
    let reply = serde_json::Deserializer::from_str(&text[start..])
        .into_iter::<Value>()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default();
    let result = reply.get("result").unwrap_or(&reply);
    let texts = result["payloads"].as_array().into_iter().flatten().filter_map(|payload| payload["text"].as_str());
    let said = Vec::from_iter(texts).join("\n\n");
    if captured.code == Some(1) && !captured.out_of_memory {
        let errors = [&reply["error"]["message"], &result["meta"]["error"]["message"]];
        let why = errors.into_iter().find_map(Value::as_str).unwrap_or(&said);
        let reason = format!("OpenClaw could not finish its turn: {}", String::from_iter(why.chars().take(300)));
        return Err(Mishap::Harness { reason: reason.trim_end_matches([':', ' ']).to_owned(), log: captured.stderr });
    }
    captured.stdout.bytes = serde_json::json!({"text": said}).to_string().into_bytes();
    Ok(captured)
}

/// Reads from an offset of its own, as runs in parallel share the file.
struct Tar {
    file: File,
    offset: u64,
}

impl io::Read for Tar {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = std::os::unix::fs::FileExt::read_at(&self.file, buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

struct Capped(File);

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.stream_position()? + bytes.len() as u64 {
            ..=MAX_CARRIED => self.0.write(bytes),
            _ => Err(io::Error::other(format!("it is larger than the limit of {} GiB", MAX_CARRIED >> 30))),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
