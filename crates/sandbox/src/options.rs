//! What a caller can ask of a sandbox.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use soundstage_backend::{EMPTY_WORKSPACE, Host};
use soundstage_gateway::Policy;
use soundstage_kit::Blueprint;

use crate::Error;

#[derive(Clone, Debug)]
pub struct Options {
    pub host: Host,
    pub workspace: Workspace,
    /// Writes to the workspace go to a private layer.
    pub copy_on_write: bool,
    /// Host paths to keep out of sight. Those that do not exist are passed over.
    pub hidden: Vec<PathBuf>,
    /// These win over the variables that a sandbox sets by itself.
    pub env: Vec<(OsString, OsString)>,
    pub clones: Vec<Blueprint>,
    /// With none, there is no gateway.
    pub network: Option<Policy>,
}

/// The host folder that a sandbox works in, checked and canonical.
#[derive(Clone, Debug)]
pub struct Workspace {
    folder: Option<PathBuf>,
    /// The current folder, if it was passed over.
    passed_over: Option<PathBuf>,
}

impl Options {
    /// An open network and no clones, working in `workspace` or else the current folder.
    pub fn new(workspace: Option<&Path>) -> Result<Self, Error> {
        let host = Host::current();
        let workspace = Workspace::choose(&host, workspace)?;
        let network = Some(Policy::Open);
        Ok(Self {
            host,
            workspace,
            copy_on_write: false,
            hidden: Vec::new(),
            env: Vec::new(),
            clones: Vec::new(),
            network,
        })
    }

    /// Finds options that contradict each other.
    pub fn validate(&self) -> Result<(), Error> {
        let names: Vec<_> = self.clones.iter().map(|clone| clone.service().name()).collect();
        if let Some((_, name)) = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name)) {
            return Err(Error::ClonedTwice(name));
        }
        if self.network.is_none() && !names.is_empty() { Err(Error::ClonesWithoutNetwork) } else { Ok(()) }
    }

    /// Where Soundstage keeps its own files.
    pub(crate) fn state_folder(&self) -> PathBuf {
        let variable = |name| {
            env::var_os(name).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
        };
        variable("SOUNDSTAGE_HOME").unwrap_or_else(|| {
            variable("XDG_STATE_HOME").unwrap_or_else(|| self.host.home.join(".local/state")).join("soundstage")
        })
    }
}

impl Workspace {
    fn choose(host: &Host, named: Option<&Path>) -> Result<Self, Error> {
        let path = named.unwrap_or(Path::new("."));
        let is_folder = |path: PathBuf| if path.is_dir() { Ok(path) } else { Err(io::ErrorKind::NotADirectory.into()) };
        let folder =
            path.canonicalize().and_then(is_folder).map_err(|source| Error::Workspace { path: path.into(), source })?;
        match (host.is_too_wide(&folder), named) {
            (false, _) => Ok(Self { folder: Some(folder), passed_over: None }),
            (true, None) => Ok(Self { folder: None, passed_over: Some(folder) }),
            (true, Some(_)) => Err(Error::WorkspaceTooWide(folder)),
        }
    }

    /// With none, the sandbox works in an empty folder of its own.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(crate) fn notice(&self) -> Option<String> {
        let folder = self.passed_over.as_ref()?.display();
        Some(format!(
            "{folder} holds too much to show to a sandbox, so it works in an empty {EMPTY_WORKSPACE}. Start from a \
             project's folder, or name one with --workspace"
        ))
    }
}
