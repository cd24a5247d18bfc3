use std::io;
use std::path::{Path, PathBuf};

use crate::quote::{listed, shown};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {step}")]
    Io { step: String, source: io::Error },
    #[error("changed both on the host and in the sandbox: {}", listed(.0))]
    Conflict(Vec<PathBuf>),
    #[error("the sandbox has no change at {}", shown(.0))]
    NoChange(PathBuf),
    #[error("{} is not a path within the workspace", shown(.0))]
    BadPath(PathBuf),
    #[error("the sandbox keeps no baseline of a workspace on the host")]
    NoBaseline,
    #[error("another apply is writing to {}", shown(.0))]
    Busy(PathBuf),
    #[error("{} has format version {found}, and this Soundstage reads up to {known}", shown(.file))]
    Newer { file: PathBuf, found: u32, known: u32 },
    #[error("{} is damaged", shown(.file))]
    Damaged { file: PathBuf, source: serde_json::Error },
}

impl Error {
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Conflict(_))
    }

    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Io { source, .. } if source.kind() == io::ErrorKind::StorageFull => "free some space and try again",
            Self::Io { .. } => return None,
            Self::Conflict(_) => {
                "see `soundstage diff`; then name only the other paths, or make both sides the same with `soundstage cp`"
            }
            Self::NoChange(_) => "`soundstage diff` lists the changes, by their paths from the top of the workspace",
            Self::BadPath(_) => "give it from the top of the workspace, without `..`",
            Self::NoBaseline => "make the sandbox with `--name`, `--cow` and a workspace",
            Self::Busy(_) => "try again when it has finished",
            Self::Newer { .. } => "upgrade Soundstage",
            Self::Damaged { .. } => "save your work with `soundstage cp`, and make the sandbox again",
        })
    }
}

pub(crate) trait During<T> {
    fn during(self, verb: &str, path: &Path) -> Result<T, Error>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, verb: &str, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::Io { step: format!("{verb} {}", shown(path)), source })
    }
}
