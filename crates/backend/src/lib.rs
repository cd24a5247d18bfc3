//! A backend starts the guest in isolation and hands back one byte stream to it. It knows nothing of HTTP or clones.

mod host;
pub mod layer;
#[cfg(target_os = "linux")]
pub mod native;

use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

pub use host::Host;
use layer::Layer;

/// The working directory of a sandbox that has no workspace from the host.
pub const EMPTY_WORKSPACE: &str = "/workspace";
/// Where [`Spec::authorities`] appears inside.
pub const TRUST_STORE: &str = "/etc/ssl/certs/ca-certificates.crt";

/// What a sandbox is to hold.
pub struct Spec<'a> {
    pub host: &'a Host,
    /// A canonical host folder, shown at the same path.
    pub workspace: Option<&'a Path>,
    /// Writes to the workspace go to a [`Layer`], kept in this folder, which must exist.
    pub layers: Option<&'a Path>,
    /// Canonical host paths to keep out of sight, wherever they would show.
    pub hidden: &'a [PathBuf],
    /// The certificate authorities that the sandbox trusts, in PEM.
    pub authorities: &'a [u8],
}

/// A guest that is running. Dropping `machine` ends it and everything in its sandbox, and waits for that.
pub struct Started {
    pub stream: UnixStream,
    pub machine: Box<dyn Send + Sync>,
    pub layer: Option<Layer>,
    pub directory: PathBuf,
    /// What commands need in order to find their home and their toolchains.
    pub env: Vec<(OsString, OsString)>,
    /// Whatever is weaker or slower than usual, for the user to read.
    pub notices: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This machine does not let an unprivileged program isolate another.
    #[error("cannot make a sandbox here: {cause}")]
    Forbidden { cause: String, remedy: String },
    #[error("cannot {step}: {source}")]
    Step { step: String, source: io::Error },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Forbidden { remedy, .. } => Some(remedy),
            Self::Step { .. } => None,
        }
    }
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
