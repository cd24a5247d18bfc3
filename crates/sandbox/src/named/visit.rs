//! Using a named sandbox: it is made if it does not exist, and started if it is stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use soundstage_backend::{PRIVATE, local, trees};
use soundstage_gateway::trace::Trace;
use soundstage_wire::Link;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::protocol::{self, Connection, JOIN, Reply, Request};
use super::record::Record;
use super::{KEEPER_COMMAND, LOCK, Named, contradiction};
use crate::backend::{Backend, Watcher};
use crate::running::link_over;
use crate::sandbox::Holder;
use crate::secrets::Declared;
use crate::{Error, GUEST_DEADLINE, Options, Review, Sandbox, Settings, Stopped};

pub(crate) struct Visit {
    keeper: Connection,
    link: Link,
    pub(crate) options: Options,
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.link.close();
    }
}

impl Visit {
    pub(crate) async fn leave(mut self) -> Stopped {
        match self.keeper.ask(&Request::Leave).await {
            Ok(Reply::Left { review, trace, writes }) => Stopped {
                review,
                trace: trace.map(Trace::from).unwrap_or_default().with_writes(&writes),
                ..Stopped::default()
            },
            _ => {
                let notice = "the sandbox was stopped meanwhile. If it still exists, its next use brings it back";
                Stopped { review: Review { notices: vec![notice.into()], ..Review::default() }, ..Stopped::default() }
            }
        }
    }
}

impl Named {
    /// `given` are the flags and variables. Config files count only when the sandbox is made.
    pub async fn enter(&self, given: &Settings, trace: bool, progress: Watcher<'_>) -> Result<Sandbox, Error> {
        let mut sandbox = self.join_or_create(given, trace, progress).await?;
        sandbox.stand_with_the_caller(given);
        Ok(sandbox)
    }

    /// Makes it and starts it, and gives the notices.
    pub async fn make(&self, mut options: Options) -> Result<Vec<String>, Error> {
        options.check_clones()?;
        options.prepare(&mut drop)?;
        let _gate = self.claim()?;
        if self.exists() {
            return Err(Error::SandboxExists(self.name.clone()));
        }
        self.create(Record::new(options)).await
    }

    async fn join_or_create(&self, given: &Settings, trace: bool, progress: Watcher<'_>) -> Result<Sandbox, Error> {
        if self.exists() {
            match self.join(given, trace).await {
                Err(Error::NoSuchSandbox(_)) => {}
                joined => return joined,
            }
        }
        let settings = given.clone().over_files(&self.state, self.services)?;
        let mut options = Options::new(&settings, self.state.clone())?;
        options.check_clones()?;
        options.prepare(progress)?;
        let _gate = self.claim()?;
        let mut notices = Vec::new();
        if Record::read(&self.folder, &self.state)?.is_none() {
            notices = self.create(Record::new(options)).await?;
        }
        self.join_at_the_gate(given, trace, notices).await
    }

    /// Uses a sandbox that exists.
    pub async fn join(&self, given: &Settings, trace: bool) -> Result<Sandbox, Error> {
        let record = self.agreed(given)?;
        if let Some(keeper) = Connection::to(&self.folder) {
            match self.visit(keeper, record, given, trace, Vec::new()).await {
                Err(Error::Lost(_)) => {}
                visited => return visited,
            }
        }
        let _gate = self.gate()?;
        self.join_at_the_gate(given, trace, Vec::new()).await
    }

    async fn join_at_the_gate(
        &self,
        given: &Settings,
        trace: bool,
        mut notices: Vec<String>,
    ) -> Result<Sandbox, Error> {
        // A keeper that answers may be ending, after a while with no use.
        for is_last in [false, true] {
            let record = self.agreed(given)?;
            let (keeper, more) = self.wake().await?;
            notices.extend(more);
            match self.visit(keeper, record, given, trace, notices.clone()).await {
                Err(Error::Lost(_)) if !is_last => {}
                visited => return visited,
            }
        }
        Err(soundstage_wire::Error::Closed.into())
    }

    fn agreed(&self, given: &Settings) -> Result<Record, Error> {
        let record = self.record()?;
        match contradiction::find(given, &record)? {
            Some((flag, wanted, has)) => Err(Error::Contradiction { name: self.name.clone(), flag, wanted, has }),
            None => Ok(record),
        }
    }

    async fn create(&self, record: Record) -> Result<Vec<String>, Error> {
        let make = || {
            trees::remove(&self.folder.join(PRIVATE))
                .and_then(|()| record.seed_clones(&self.folder))
                .and_then(|()| record.write(&self.folder))
        };
        match make().map_err(self.failed()).and_then(|()| self.start_keeper(&record.options.network.secrets)) {
            Ok(mut notices) => {
                notices.extend(record.options.notices.iter().cloned());
                if record.options.is_copied_unasked() {
                    let notice =
                        "the sandbox is remote, so the workspace is a copy; `diff` and `apply` bring changes back";
                    notices.push(notice.into());
                }
                Ok(notices)
            }
            Err(error) => {
                let delete_pod = record.options.kubernetes().map(|cluster| cluster.disown(&self.folder));
                let _ = self.end_the_keeper().await;
                delete_pod.map(|delete| delete());
                record.options.docker().map(|docker| docker.remove_containers(&self.folder));
                let _ = self.discard(&self.folder);
                Err(error)
            }
        }
    }

    /// Starts the keeper unless it runs. Call it with the gate held.
    pub(super) async fn wake(&self) -> Result<(Connection, Vec<String>), Error> {
        if let Some(keeper) = self.settle().await? {
            return Ok((keeper, Vec::new()));
        }
        self.record()?;
        let notices = self.start_keeper(&[])?;
        Ok((self.connect().await?.ok_or(soundstage_wire::Error::Closed)?, notices))
    }

    /// A keeper reads secrets from its environment, which is ours with these added.
    fn start_keeper(&self, secrets: &[Declared]) -> Result<Vec<String>, Error> {
        let log = self.folder.join("log");
        let start = || {
            let lock = File::create(self.folder.join(LOCK))?;
            lock.lock()?;
            // A daemon's own file may have been replaced since it started.
            let program = Some(std::env::current_exe()?).filter(|program| program.exists());
            let mut command = Command::new(program.unwrap_or_else(|| "/proc/self/exe".into()));
            command.arg(KEEPER_COMMAND).arg(self.folder.canonicalize()?).current_dir("/");
            command.envs(secrets.iter().filter_map(Declared::variable));
            // A pipe for each of many keepers would use up the user's budget for those.
            let (report, theirs) = UnixStream::pair()?;
            command.stdin(lock).stdout(OwnedFd::from(theirs)).stderr(File::create(&log)?);
            soundstage_backend::detached(&mut command);
            let keeper = command.spawn()?;
            drop(command);
            let mut line = String::new();
            BufReader::new(&report).read_line(&mut line)?;
            reap(keeper, report)?;
            serde_json::from_str::<Reply>(&line)
                .map_err(|_| io::Error::other(format!("it ended; see {}", log.display())))
        };
        start().map_err(|error| Error::Setup(format!("cannot start its keeper: {error}")))?.notices()
    }

    async fn visit(
        &self,
        mut keeper: Connection,
        Record { mut options, clones, .. }: Record,
        given: &Settings,
        trace: bool,
        mut notices: Vec<String>,
    ) -> Result<Sandbox, Error> {
        if !given.env_files.is_empty() {
            options.check_links(given)?;
        }
        let mut variables = given.variables(options.workspace())?;
        let secrets = Declared::offers(&options, given, &mut variables)?;
        // First, so that the guest is greeting us while the keeper answers.
        let stream = protocol::open(&self.folder, JOIN).map_err(soundstage_wire::Error::from)?;
        let mut context = match keeper.ask(&Request::Visit { trace, secrets }).await? {
            Reply::Welcome { context, notices: more } => {
                notices.extend(more);
                context
            }
            Reply::Paused => return Err(Error::Paused(self.name.clone())),
            other => return Err(other.notices().err().unwrap_or(soundstage_wire::Error::Closed.into())),
        };
        let limits = &options.limits;
        let is_only_a_default = [
            ("--memory", given.memory.is_some() && limits.memory.is_some_and(|limit| !limit.asked)),
            ("--cpus", given.cpus.is_some() && limits.cpus.is_some_and(|limit| !limit.asked)),
            ("--pids", given.pids.is_some() && limits.pids.is_some_and(|limit| !limit.asked)),
        ];
        if let Some((flag, _)) = is_only_a_default.iter().find(|(_, is_so)| *is_so && !context.has_its_limits) {
            return Err(Error::Invalid(format!(
                "{flag} cannot be enforced: {} started without its default limits",
                self.name
            )));
        }
        let linked = timeout(GUEST_DEADLINE, link_over(stream)).await;
        let (link, _) = linked.map_err(|_| Error::Setup("the guest did not answer".into()))??;

        context.env.extend(variables);
        options.kept_clones = self.services.iter().copied().filter(|it| clones.contains_key(it.name())).collect();
        // A keeper that has just started has said it already.
        if matches!(options.backend, Some(Backend::Local)) && !notices.iter().any(|notice| notice == local::WARNING) {
            notices.push(local::WARNING.into());
        }
        Ok(Sandbox {
            link: link.clone(),
            context,
            notices,
            holder: Holder::Keeper(Box::new(Visit { keeper, link, options })),
        })
    }
}

/// Collects a keeper when it ends, which is when its stdout does. A daemon cannot spare a thread for each.
fn reap(mut keeper: Child, stdout: UnixStream) -> io::Result<()> {
    stdout.set_nonblocking(true)?;
    let mut stdout = tokio::net::UnixStream::from_std(stdout)?;
    tokio::spawn(async move {
        while stdout.read_u8().await.is_ok() {}
        tokio::task::spawn_blocking(move || keeper.wait());
    });
    Ok(())
}
