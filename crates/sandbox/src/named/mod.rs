//! Named sandboxes. Each is a folder, and while it runs, a process of its own: its keeper.
//!
//! | In the folder | Is |
//! |---|---|
//! | `sandbox.json` | Its options. A folder without one is a sandbox that was never finished. |
//! | `private/` | Its private files and its clones' state |
//! | `snapshots/TAG/` | A copy of `private/` |
//! | `socket`, `lock`, `log` | Its keeper's, who holds the lock for as long as it lives |
//! | `owner` | Locked by the process with which a temporary sandbox goes |
//! | `trace.jsonl`, `trace.old.jsonl` | Its trace |
//! | `pod.json` | The pod that has newer files than `private/` |
//! | `lease.json` | The daemon's, if that made it |
//! | `audit.json`, `notices` | The audit's baseline, and what it found while nobody was there to be told |
//!
//! Whoever makes, starts, copies or removes a sandbox holds a lock on the folder itself. Using one takes no lock.

mod allow;
mod clones;
pub(crate) mod contradiction;
mod keeper;
mod listing;
mod protocol;
mod record;
mod snapshot;
mod temporary;
mod trace;
mod visit;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use soundstage_backend::{LAYER, Mount, PRIVATE, trees};
use soundstage_workspace::{Applied, Diff, Layer};

pub use self::keeper::{KEEPER_COMMAND, keep};
pub use self::listing::{Listed, list, user_of_image};
use self::protocol::{Connection, Reply, Request};
pub(crate) use self::record::Record;
pub use self::temporary::Temporary;
pub use self::trace::TraceReader;
pub(crate) use self::visit::Visit;
use crate::dotenv::Cover;
use crate::state::SANDBOXES;
use crate::{Error, Name, Options, Services, State};

const LOCK: &str = "lock";

/// A name, whether or not a sandbox has it yet.
#[derive(Clone)]
pub struct Named {
    name: Name,
    state: State,
    services: Services,
    folder: PathBuf,
}

/// The lock on a sandbox's folder.
struct Gate {
    _lock: File,
}

/// The paths, from the top of the workspace.
pub(crate) fn within(workspace: &Mount, paths: &[PathBuf]) -> Vec<PathBuf> {
    let relative = |path: &PathBuf| {
        path.strip_prefix(&workspace.host).or(path.strip_prefix(&workspace.guest)).unwrap_or(path).to_owned()
    };
    paths.iter().map(relative).collect()
}

fn pod_is_left(error: soundstage_backend::Error) -> String {
    format!("{error}. The sandbox's pod ends by itself")
}

impl Named {
    pub fn new(name: Name, state: State, services: Services) -> Self {
        Self { folder: state.folder().join(SANDBOXES).join(&name), name, state, services }
    }

    /// Every one that has a folder, by name.
    pub fn all(state: &State, services: Services) -> impl Iterator<Item = Self> {
        let names = snapshot::names_in(&state.folder().join(SANDBOXES));
        names.into_iter().map(move |name| Self::new(name, state.clone(), services))
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whoever makes it may keep a file of their own here, which goes when the sandbox does.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes that folder.
    pub fn reserve(&self) -> Result<(), Error> {
        self.claim().map(drop)
    }

    /// False if it was never finished, or has been removed.
    pub fn exists(&self) -> bool {
        self.folder.join(record::FILE).exists()
    }

    /// Freezes its processes. A sandbox that is stopped has none.
    pub async fn pause(&self) -> Result<Vec<String>, Error> {
        self.record()?;
        match self.connect().await? {
            Some(mut keeper) => keeper.ask(&Request::Pause).await?.notices(),
            None => Ok(vec![format!("{} is stopped, so there is nothing to pause", self.name)]),
        }
    }

    /// Also starts a sandbox that is stopped.
    pub async fn resume(&self) -> Result<Vec<String>, Error> {
        let _gate = self.gate()?;
        let (mut keeper, notices) = self.wake().await?;
        Ok([notices, keeper.ask(&Request::Resume).await?.notices()?].concat())
    }

    /// Ends its processes, and keeps its files.
    pub async fn stop(&self) -> Result<Vec<String>, Error> {
        let _gate = self.gate()?;
        self.end_the_keeper().await
    }

    /// Ends its processes, and removes its private files and snapshots.
    pub async fn remove(&self) -> Result<Vec<String>, Error> {
        let _gate = self.gate()?;
        // One that cannot be read can still be removed.
        let options = self.record().ok().map(|record| record.options);
        let delete_pod = options.as_ref().and_then(Options::kubernetes).map(|cluster| cluster.disown(&self.folder));
        let mut notices = self.end_the_keeper().await?;
        notices.extend(delete_pod.and_then(|delete| delete().err()).map(pod_is_left));
        if let Some(options) = options {
            notices.extend(keeper::last_audit(&self.folder, &options));
            if let Some(docker) = options.docker() {
                let forget = |copy: &PathBuf| docker.forget_copy(copy, &[]);
                if let Err(error) =
                    docker.remove_containers(&self.folder).and_then(|()| self.copies().iter().try_for_each(forget))
                {
                    notices.push(format!("{error}. Its container goes when a sandbox next uses that engine"));
                }
            }
        }
        self.discard(&self.folder).map(|()| notices)
    }

    pub fn trace(&self) -> Result<TraceReader, Error> {
        self.record().map(|_| TraceReader::new(&self.folder))
    }

    /// `show` has the sandbox frozen, and should be quick.
    pub async fn diff<T>(&self, paths: &[PathBuf], show: impl FnOnce(&Diff) -> T) -> Result<T, Error> {
        self.with_layer(paths, |layer, paths| Ok(show(&layer.diff(paths)?))).await
    }

    pub async fn apply(&self, paths: &[PathBuf]) -> Result<Applied, Error> {
        self.with_layer(paths, |layer, paths| Ok(layer.apply(paths, &self.state.aside())?)).await
    }

    async fn with_layer<T>(
        &self,
        paths: &[PathBuf],
        work: impl FnOnce(&mut Layer, &[PathBuf]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _gate = self.gate()?;
        let Record { options, .. } = self.record()?;
        let (Some(mut layer), Some(workspace)) = (self.layer()?, &options.workspace) else {
            return Err(Error::NoLayer(self.name.clone()));
        };
        let held = self.hold().await?;
        self.fetch(&options, &layer, held.is_some())?;
        // The host's files may have gained secrets since the sandbox started.
        layer.spare(&Cover::withheld(&options, Some(&self.folder))?);
        work(&mut layer, &within(workspace, paths))
    }

    fn record(&self) -> Result<Record, Error> {
        Record::read(&self.folder, &self.state)?.ok_or_else(|| self.missing())
    }

    fn missing(&self) -> Error {
        Error::NoSuchSandbox(self.name.clone())
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error {
        |source| Error::State { path: self.folder.clone(), source }
    }

    fn gate(&self) -> Result<Gate, Error> {
        loop {
            let folder = match File::open(&self.folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(self.missing()),
                folder => folder.map_err(self.failed())?,
            };
            folder.lock().map_err(self.failed())?;
            // It may have been removed while we waited, and made again.
            if self.folder.metadata().ok().map(|now| now.ino()) == Some(folder.metadata().map_err(self.failed())?.ino())
            {
                return Ok(Gate { _lock: folder });
            }
        }
    }

    /// Makes the folder if it is missing.
    fn claim(&self) -> Result<Gate, Error> {
        loop {
            self.state.make(&format!("{SANDBOXES}/{}", self.name)).or_else(|error| match error {
                Error::State { source, .. }
                    if source.kind() == io::ErrorKind::NotFound && self.state.folder().is_dir() =>
                {
                    Ok(PathBuf::new())
                }
                error => Err(error),
            })?;
            match self.gate() {
                Err(Error::NoSuchSandbox(_)) => {}
                gate => return gate,
            }
        }
    }

    /// None if no keeper answers.
    async fn connect(&self) -> Result<Option<Connection>, Error> {
        let Some(mut keeper) = Connection::to(&self.folder) else { return Ok(None) };
        match keeper.greet().await {
            Err(Error::Lost(_)) => Ok(None),
            greeted => greeted.map(|()| Some(keeper)),
        }
    }

    /// Waits while a keeper is starting or ending. None once there is none, which lasts while the gate is held.
    async fn settle(&self) -> Result<Option<Connection>, Error> {
        loop {
            if let Some(keeper) = self.connect().await? {
                return Ok(Some(keeper));
            }
            if File::open(self.folder.join(LOCK)).map_or(true, |lock| lock.try_lock().is_ok()) {
                return Ok(None);
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// The sandbox is frozen for as long as the result lives. Call it with the gate held.
    async fn hold(&self) -> Result<Option<Connection>, Error> {
        while let Some(mut keeper) = self.settle().await? {
            match keeper.ask(&Request::Hold).await {
                Err(Error::Lost(_)) => {}
                reply => return reply.and_then(Reply::notices).map(|_| Some(keeper)),
            }
        }
        Ok(None)
    }

    /// Call it with the gate held.
    async fn end_the_keeper(&self) -> Result<Vec<String>, Error> {
        let mut has_answered = false;
        loop {
            match self.settle().await {
                Ok(None) => break,
                Ok(Some(mut keeper)) => {
                    // It answers by ending.
                    let _ = keeper.ask(&Request::Stop).await;
                    has_answered = true;
                }
                Err(error) => Connection::to(&self.folder).map_or(Some(()), Connection::kill).ok_or(error)?,
            }
        }
        // A keeper that ends in good order removes its socket and its cgroups, and a sweep looks at every sandbox's.
        if !has_answered || self.folder.join(protocol::SOCKET).exists() {
            soundstage_backend::sweep();
        }
        Ok(keeper::take_notices(&self.folder))
    }

    /// Brings the layer up to date, if the workspace is on a remote engine or in a pod. The sandbox must be held.
    fn fetch(&self, options: &Options, layer: &Layer, has_keeper: bool) -> Result<(), Error> {
        options.kubernetes().map_or(Ok(()), |cluster| cluster.fetch(&self.folder, has_keeper))?;
        Ok(options
            .docker()
            .map_or(Ok(()), |docker| docker.fetch_workspace(&self.folder, options.directory(), layer))?)
    }

    fn layer(&self) -> Result<Option<Layer>, Error> {
        Ok(Layer::open(&self.folder.join(PRIVATE).join(LAYER))?)
    }

    /// Takes a folder out of its place in one step. If we are killed while removing it, a later sandbox does that.
    fn discard(&self, folder: &Path) -> Result<(), Error> {
        match self.state.scratch().map(|bin| (fs::rename(folder, bin.path().join("removed")), bin)) {
            Ok((Ok(()), bin)) => trees::remove(&bin.path().join("removed")),
            // On a full disk, removing must work all the more.
            _ => fs::remove_file(folder.join(record::FILE)).or(Ok(())).and_then(|()| trees::remove(folder)),
        }
        .map_err(self.failed())
    }
}
