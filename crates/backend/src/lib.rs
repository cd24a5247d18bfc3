//! A backend starts the guest in isolation and hands back one byte stream to it. It knows nothing of the workload's
//! HTTP, or of clones.

pub mod docker;
mod host;
mod image;
pub mod kubernetes;
mod layout;
pub mod local;
pub mod native;
mod private;
mod process;
mod scratch;
pub mod socket;
pub mod trees;

use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
pub use soundstage_cgroup::{Limit, Limits};
use soundstage_wire::message::Setup;
use soundstage_workspace::{Layer, Mask};

pub use self::host::Host;
pub use self::native::sys::detached;
pub use self::private::{LAYER, PRIVATE};
pub use self::scratch::{Scratch, random_name};

/// The working directory of a sandbox that has no workspace from the host.
pub const EMPTY_WORKSPACE: &str = "/workspace";
/// Where [`Spec::authorities`] appears inside.
pub const TRUST_STORE: &str = soundstage_guest::trust::STORE;

/// A file or folder of the host, and where the sandbox sees it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mount {
    /// Canonical.
    pub host: PathBuf,
    pub guest: PathBuf,
    pub writable: bool,
}

/// What a sandbox is to hold.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub host: &'a Host,
    /// From [`native::keep_guest`]. Without it, the program is written into the sandbox.
    pub guest: Option<&'a Path>,
    pub workspace: Option<&'a Mount>,
    /// A link to the workspace, where the root is the host's and nothing else stands there.
    pub workspace_alias: Option<&'a Path>,
    /// Writes to the workspace go to a [`Layer`].
    pub copy_on_write: bool,
    pub volumes: &'a [Mount],
    /// Folders of ours that outlast the sandbox, each at a path from its home.
    pub kept: &'a [Mount],
    /// Canonical folders to show as toolchains are, where the root is the host's.
    pub installed: &'a [PathBuf],
    /// The sandbox's own folder, two below the state folder. Only `native` can do without one, and only if it has no
    /// image and no layer. Its private files are then in memory.
    pub folder: Option<&'a Path>,
    /// The private files will be used again.
    pub lasting: bool,
    /// Canonical host paths to keep out of sight, wherever they would show.
    pub hidden: &'a [PathBuf],
    /// Those among them that the host will read again, so that the workload must not move the folders above them.
    pub pinned: &'a [PathBuf],
    /// Others among them that the next start must find again, so that the folders above them must not move either.
    pub anchored: &'a [PathBuf],
    /// Host files that show other content, wherever they would show. None is hidden.
    pub masks: &'a [Mask],
    /// The certificate authorities that the sandbox trusts, in PEM, its own first.
    pub authorities: &'a [u8],
    pub limits: &'a Limits,
}

impl Spec<'_> {
    fn directory(&self) -> &Path {
        self.workspace.map_or(Path::new(EMPTY_WORKSPACE), |workspace| &workspace.guest)
    }

    /// Whom the first writable mount belongs to. When root starts a sandbox, the workload is that user.
    fn owner(&self) -> Result<Option<(u32, u32)>, Error> {
        use std::os::unix::fs::MetadataExt;
        let Some(Mount { host, .. }) = self.workspace.into_iter().chain(self.volumes).find(|mount| mount.writable)
        else {
            return Ok(None);
        };
        host.metadata().map(|found| Some((found.uid(), found.gid()))).during(format_args!("read {}", host.display()))
    }
}

/// A guest that is running, and waits for `setup`.
pub struct Started {
    pub stream: UnixStream,
    /// A socket that is sent through this becomes another link to the guest.
    pub door: Option<UnixStream>,
    pub machine: Box<dyn Machine>,
    pub setup: Setup,
    pub layer: Option<Layer>,
    pub directory: PathBuf,
    /// What commands need in order to find their home and their toolchains.
    pub env: Vec<(OsString, OsString)>,
    /// Whatever is weaker or slower than usual, for the user to read.
    pub notices: Vec<String>,
    /// A notice of the default limits that are not enforced.
    pub unlimited: Option<String>,
}

/// The host's hold on a sandbox's processes. Except in a pod, none of it relies on the guest. Dropping it kills them.
pub trait Machine: Send + Sync {
    /// Ends every process inside, and waits for that.
    fn kill(&self);

    fn freeze(&self, frozen: bool) -> Result<(), Error>;

    /// True only if it is certain that nothing but the guest runs.
    fn is_idle(&self) -> bool;

    fn oom_kills(&self) -> u64 {
        0
    }

    /// Of the private files, which are in this folder unless the machine has its own.
    fn size(&self, private: &Path) -> Result<u64, Error> {
        trees::measure(private).during("measure them")
    }

    /// How it ended, if that was neither our doing nor the workload's. Or what we failed to do when we killed it.
    fn failure(&self) -> Option<String> {
        None
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This machine does not let an unprivileged program isolate another.
    #[error("cannot make a sandbox here: {cause}")]
    Forbidden { cause: String, remedy: String },
    /// The backend cannot do what was asked.
    #[error("{problem}")]
    Unable { problem: String, remedy: &'static str },
    #[error("{problem}")]
    Pod { problem: String, remedy: Option<&'static str> },
    #[error(transparent)]
    Cluster(#[from] soundstage_cluster::Error),
    #[error("cannot {step}: {source}")]
    Step { step: String, source: io::Error },
    #[error(transparent)]
    Limits(#[from] soundstage_cgroup::Error),
    #[error(transparent)]
    Engine(#[from] soundstage_engine::Error),
    #[error(transparent)]
    Layer(#[from] soundstage_workspace::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Forbidden { remedy, .. } => Some(remedy),
            Self::Unable { remedy, .. } => Some(remedy),
            Self::Pod { remedy, .. } => *remedy,
            Self::Cluster(error) => error.hint(),
            Self::Step { .. } => None,
            Self::Limits(error) => error.hint(),
            Self::Engine(error) => error.hint(),
            Self::Layer(error) => error.hint(),
        }
    }
}

/// Thaws and removes the cgroups that killed processes left.
pub fn sweep() {
    soundstage_cgroup::sweep();
}

/// Names the step that an I/O error came from.
trait During<T> {
    fn during(self, step: impl std::fmt::Display) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during(self, step: impl std::fmt::Display) -> Result<T, Error> {
        self.map_err(|source| Error::Step { step: step.to_string(), source: source.into() })
    }
}
