//! Running programs of ours in a sandbox: for one call, or as residents that later calls find again.

mod resident;
mod spool;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use soundstage_sandbox::{Channel, Command, Ending, Error, Follower, Output, Sandbox, Terms};
use tokio::time::{Instant, timeout_at};

pub(crate) use self::resident::{Resident, residents};
pub(crate) use self::spool::Spool;
use crate::invalid;

const PRELUDE: &str = include_str!("prelude.sh");
/// How long the guest may take to end a command whose time is up.
const GRACE: Duration = Duration::from_secs(10);
/// Of a failure's reason.
const LAST_WORDS: usize = 2000;

pub(crate) struct Ran {
    pub(crate) ending: Ending,
    pub(crate) stdout: Spool,
    pub(crate) stderr: Spool,
}

/// Where the tools keep their files.
pub(crate) fn own_folder(sandbox: &Sandbox) -> PathBuf {
    Path::new(sandbox.variable("HOME").unwrap_or("/".as_ref())).join(".sandbox-tools")
}

/// What comes from a model or a user goes in `arguments`, never in `text`.
pub(crate) fn script(text: &str, arguments: &[&str]) -> Command {
    let start = ["sh".into(), "-c".into(), format!("{PRELUDE}{text}").into(), "sh".into()];
    Command { argv: start.into_iter().chain(arguments.iter().map(OsString::from)).collect(), ..Command::default() }
}

/// Dropping the future kills the command and all that it started. What it leaves running when it ends goes on.
pub(crate) async fn run(sandbox: &Sandbox, command: Command, input: &[u8], limit: Duration) -> Result<Ran, Error> {
    let terms =
        Terms { label: "soundstage:tool".into(), limit: Some(limit), has_input: !input.is_empty(), is_tied: true };
    let follower = sandbox.start_job(command, terms).await?;
    let id = follower.job.id;
    let feed = async {
        if !input.is_empty() {
            // It may end without reading, and then says why itself.
            let _ = sandbox.feed_job(id, input, true).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        ran = collect(follower, Instant::now() + limit + GRACE) => ran,
        never = feed => never,
    }
}

/// Output until the job ends, which must be by the deadline.
pub(crate) async fn collect(mut follower: Follower, deadline: Instant) -> Result<Ran, Error> {
    let (mut stdout, mut stderr) = (Spool::default(), Spool::default());
    while Instant::now() < deadline {
        let Ok(output) = timeout_at(deadline, follower.next()).await else { break };
        match output? {
            Output::Bytes { channel: Channel::Stderr, bytes, .. } => stderr.push(&bytes),
            Output::Bytes { bytes, .. } => stdout.push(&bytes),
            Output::Ended(ending) => return Ok(Ran { ending, stdout, stderr }),
        }
    }
    Err(invalid("the sandbox did not end a command whose time was up"))
}

impl Ran {
    /// Its stdout, or else an error with what it said.
    pub(crate) fn success(self) -> Result<Spool, Error> {
        if self.ending.code == 0 { Ok(self.stdout) } else { Err(invalid(self.failure())) }
    }

    fn failure(&self) -> String {
        let said = self.stderr.end(LAST_WORDS);
        match self.ending {
            Ending { timed_out: true, .. } => "it ran past its time limit, and was ended".into(),
            Ending { out_of_memory: true, .. } => "the sandbox ran out of memory".into(),
            Ending { code, .. } if said.trim().is_empty() => format!("it ended with code {code}"),
            _ => said.trim().into(),
        }
    }
}
