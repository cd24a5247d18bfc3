//! Finds a runtime, and keeps its agent server going.

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use soundstage_sandbox::{Command, Job, Name, Sandbox, Terms};

use crate::fleet::{Leased, is_id};
use crate::ports::Address;
use crate::problem::{Problem, Result};
use crate::tokens::{Owner, fingerprint};
use crate::{Daemon, PublicUrl};

/// Of the lease's note.
pub(super) const NOTE: &str = "openhands";
/// The agent server reads its session key from one of these.
pub(super) const KEY_VARIABLES: [&str; 2] = ["OH_SESSION_API_KEYS_0", "SESSION_API_KEY"];
const LABEL: &str = "OpenHands' agent server";
const LOCK: &str = "openhands.lock";

/// What was asked for, as the lease keeps it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Launch {
    pub(super) session: String,
    pub(super) image: String,
    pub(super) argv: Vec<String>,
    /// The SDK sends its command as a string, and the app as a list.
    pub(super) is_from_sdk: bool,
    pub(super) directory: Option<String>,
    /// The agent server's.
    pub(super) port: u16,
    /// A digest of the variables, which are the sandbox's own.
    pub(super) env: String,
}

pub(super) struct Runtime {
    pub(super) leased: Arc<Leased>,
    pub(super) launch: Launch,
}

/// The session's id, if that will do as a name.
pub(super) fn name_of(session: &str) -> Result<Name> {
    let own = session.parse().ok().filter(|_| !is_id(session));
    own.map_or_else(|| format!("openhands-{}", &fingerprint(session)[..32]).parse(), Ok).map_err(Problem::internal)
}

/// The one that runs, or else the last.
pub(super) async fn server_in(sandbox: &Sandbox) -> Result<Option<Job>> {
    let all = sandbox.jobs().await?;
    Ok(all.into_iter().filter(|job| job.label == LABEL).max_by_key(|job| (job.ending.is_none(), job.id)))
}

impl Runtime {
    /// None if it was made in some other way.
    pub(super) fn of(leased: Arc<Leased>) -> Option<Self> {
        Some(Self { launch: leased.note(NOTE)?, leased })
    }

    pub(super) async fn by_session(daemon: &Daemon, owner: &Owner, session: &str) -> Result<Self> {
        let found = daemon.fleet.find(owner, name_of(session)?.as_str()).await.ok().and_then(Self::of);
        let found = found.filter(|runtime| runtime.launch.session == session);
        found.ok_or_else(|| Problem::not_found(format!("there is no session called {session}")))
    }

    pub(super) async fn by_id(daemon: &Daemon, owner: &Owner, id: &str) -> Result<Self> {
        let missing = || Problem::not_found("there is no runtime with this id");
        let address = id.rsplit('/').next().and_then(|key| Address::new(key, None)).ok_or_else(missing)?;
        daemon.fleet.find(owner, &address.id).await.ok().and_then(Self::of).ok_or_else(missing)
    }

    /// The app takes `/ID/vscode` and `/ID/work-1` for the other ports, and a browser sends no key to those. So the id
    /// is the whole of the path that needs no other proof.
    pub(super) fn id(&self, base: &PublicUrl) -> String {
        format!("{}/{}", base.prefix, self.leased.key()).split_off(1)
    }

    /// Resumes the sandbox, and starts the agent server unless that runs.
    pub(super) async fn run(&self, base: &PublicUrl) -> Result<()> {
        let _turn = self.take_turn().await?;
        self.leased.resume().await?;
        let inside = self.leased.enter().await?;
        if server_in(&inside).await?.is_some_and(|job| job.ending.is_none()) {
            return Ok(());
        }
        let key = self.leased.lease().token.clone();
        let editor = ("OH_VSCODE_BASE_PATH", format!("/{}/vscode", self.id(base)));
        let env = KEY_VARIABLES.map(|name| (name, key.clone())).into_iter().chain([editor]);
        let command = Command {
            argv: self.launch.argv.iter().map(Into::into).collect(),
            env: env.map(|(name, value)| (name.into(), value.into())).collect(),
            directory: self.launch.directory.as_ref().map(Into::into),
            terminal: None,
            merge_output: true,
            may_stop: false,
        };
        inside.start_job(command, Terms { label: LABEL.into(), ..Terms::default() }).await?;
        Ok(())
    }

    /// Or two requests at once would each start a server.
    async fn take_turn(&self) -> Result<File> {
        let failed = |error| Problem::internal(format!("cannot lock the runtime: {error}"));
        let lock = File::create(self.leased.folder().join(LOCK)).map_err(failed)?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(20)).await,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
    }
}
