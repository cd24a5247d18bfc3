//! The sandbox handle that every front end uses. It joins a backend's guest to a gateway.

mod capture;
mod environment;
mod options;
mod process;
mod sandbox;

use std::io;
use std::path::PathBuf;

pub use soundstage_backend::layer::{Change, Changes, Content, Status};
pub use soundstage_gateway::Policy;
pub use soundstage_wire::Stream;
pub use soundstage_wire::message::{Control, Event, INPUT_SAMPLE, Signal, Size};

pub use self::capture::{Captured, Kept};
pub use self::options::{Options, Workspace};
pub use self::process::{Command, Controls, Events, Process};
pub use self::sandbox::{Sandbox, Stopped};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Backend(#[from] soundstage_backend::Error),
    #[error(transparent)]
    Gateway(#[from] soundstage_gateway::Error),
    #[error("cannot use {} as the workspace: {source}", path.display())]
    Workspace { path: PathBuf, source: io::Error },
    #[error("cannot use {} as the workspace: it holds the home folder, its settings, or part of the system", .0.display())]
    WorkspaceTooWide(PathBuf),
    #[error("cannot keep files in {}: {source}", path.display())]
    State { path: PathBuf, source: io::Error },
    #[error("the {0} clone is named twice; a sandbox has one of each")]
    ClonedTwice(&'static str),
    #[error("clones cannot be reached with `--net none`; `--net closed` allows them and nothing else")]
    ClonesWithoutNetwork,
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
        match self {
            Self::Backend(error) => error.hint(),
            Self::State { .. } => Some("set SOUNDSTAGE_HOME to a folder that you can write to"),
            Self::WorkspaceTooWide(_) => Some("name a project's folder with --workspace"),
            Self::NotStarted { code: 127, .. } => Some(
                "a sandbox sees the system folders, the toolchains on your PATH and the workspace, and nothing else",
            ),
            _ => None,
        }
    }
}

/// Text from the guest, made safe to print.
fn printable(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { char::REPLACEMENT_CHARACTER } else { char }).collect()
}
