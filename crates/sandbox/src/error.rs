//! What can go wrong, and what the user can do about it.

use std::io;
use std::path::PathBuf;

use crate::Name;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Backend(#[from] soundstage_backend::Error),
    #[error(transparent)]
    Engine(#[from] soundstage_engine::Error),
    #[error(transparent)]
    Gateway(#[from] soundstage_gateway::Error),
    #[error(transparent)]
    Image(#[from] soundstage_image::Error),
    #[error(transparent)]
    Layer(#[from] soundstage_workspace::Error),
    /// The message says all.
    #[error("{0}")]
    Invalid(String),
    /// A path in a sandbox does not exist.
    #[error("{0}")]
    NoSuchFile(String),
    #[error("the sandbox has no job {0}")]
    NoSuchJob(u64),
    #[error("{native}; and {docker}")]
    NoBackend { native: String, docker: String, remedies: String },
    /// From another process.
    #[error("{message}")]
    Relayed { message: String, hint: Option<String> },
    #[error("{}", .0.message)]
    Refused(Box<crate::remote::api::Refusal>),
    #[error("lost the connection to the daemon")]
    Disconnected,
    #[error("cannot use {} as the workspace: {source}", path.display())]
    Workspace { path: PathBuf, source: io::Error },
    #[error("cannot use {} as the workspace: it holds the home folder, its settings, or part of the system", .0.display())]
    WorkspaceTooWide(PathBuf),
    #[error("cannot mount {}: {source}", path.display())]
    MountGone { path: PathBuf, source: io::Error },
    #[error("cannot keep files in {}: {source}", path.display())]
    State { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: String },
    #[error("clones cannot be reached with `--net none`; `--net closed` allows them and nothing else")]
    ClonesWithoutNetwork,
    #[error("cannot publish on the host's port {port}: {source}")]
    Port { port: u16, source: io::Error },
    #[error("there is no sandbox called {0}")]
    NoSuchSandbox(Name),
    #[error("there is already a sandbox called {0}")]
    SandboxExists(Name),
    #[error("{name} already has a snapshot called {tag}")]
    SnapshotExists { name: Name, tag: Name },
    #[error("{flag} {wanted} contradicts the sandbox {name}, which has: {has}")]
    Contradiction { name: Name, flag: &'static str, wanted: String, has: String },
    #[error("{0} is paused; `soundstage resume {0}` lets it go on")]
    Paused(Name),
    #[error("{0} has no copy-on-write workspace, so it holds no changes to one")]
    NoLayer(Name),
    #[error("the keeper of {} does not answer", .0.display())]
    Unanswered(PathBuf),
    #[error("the sandbox did not start: {0}")]
    Setup(String),
    #[error("lost the sandbox: {0}")]
    Lost(#[from] soundstage_wire::Error),
    /// `code` is what a shell would exit with.
    #[error("{program}: {reason}")]
    NotStarted { program: String, code: u8, reason: String },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Backend(error) => return error.hint(),
            Self::Engine(error) => return error.hint(),
            Self::Image(error) => return error.hint(),
            Self::Layer(error) => return error.hint(),
            Self::NoBackend { remedies, .. } => remedies,
            Self::Refused(refusal) => return refusal.hint.as_deref(),
            Self::Relayed { hint, .. } => return hint.as_deref(),
            Self::State { source, .. } if source.kind() == io::ErrorKind::StorageFull => {
                "free some space, and try again"
            }
            Self::State { .. } => "set SOUNDSTAGE_HOME to a folder that you can write to",
            Self::MountGone { .. } => "put it back, or make an empty folder there; the sandbox still has its own files",
            Self::Lost(soundstage_wire::Error::Closed) => "it may have been stopped, restored or removed meanwhile",
            Self::WorkspaceTooWide(_) => "name a project's folder with --workspace",
            Self::Port { .. } => {
                "free that port, or give --publish HOSTPORT:PORT another, or 0 for any. A sandbox that exists keeps its \
                 ports, but a `fork` of it takes free ones"
            }
            Self::NoSuchSandbox(_) => "`soundstage ls` lists them, and `exec --name` makes one",
            Self::SnapshotExists { .. } => "choose another tag, or remove that one with `snapshot --delete`",
            Self::Contradiction { .. } => {
                "leave out that option or its variable, choose another name, or remove the sandbox with `soundstage rm`"
            }
            Self::NoLayer(_) => "make the sandbox with --cow, in a project's folder",
            Self::Unanswered(_) => "kill its `soundstage keep` process; the next use brings the sandbox back",
            Self::NotStarted { code: 127, .. } => {
                "a sandbox sees the workspace, and either its image or the system folders and the toolchains on your PATH"
            }
            _ => return None,
        })
    }

    pub fn is_for_want_of_a_backend(&self) -> bool {
        use soundstage_backend::Error::Engine;
        matches!(self, Self::NoBackend { .. } | Self::Backend(Engine(soundstage_engine::Error::Unreachable { .. })))
    }

    pub fn is_of_a_limit(&self) -> bool {
        matches!(self, Self::Backend(soundstage_backend::Error::Limits(_)))
    }

    /// Whether `native` cannot work on this machine at all.
    pub(crate) fn is_forbidden(&self) -> bool {
        matches!(self, Self::Backend(soundstage_backend::Error::Forbidden { .. }))
    }
}
