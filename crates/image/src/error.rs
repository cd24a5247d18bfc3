use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{value:?} is not an image: {why} (expected [REGISTRY/]NAME[:TAG][@sha256:DIGEST], such as debian:12)")]
    Reference { value: String, why: &'static str },
    #[error("cannot use {what}: {why}")]
    Unusable { what: String, why: String },
    #[error("{what} is corrupt: its digest is {actual}, not {expected}")]
    Corrupt { what: String, expected: String, actual: String },
    #[error("the image is for {offered}, and this machine is {wanted}")]
    Platform { offered: String, wanted: String },
    #[error("{} holds {count} images, and one is needed", path.display())]
    Several { path: PathBuf, count: usize },
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("cannot trust {host}: {cause}")]
    Untrusted { host: String, cause: String },
    #[error("cannot pull {reference}: the registry answered {answer}")]
    Registry { reference: String, status: u16, answer: String },
    #[error("cannot read the logins from {from}: {why}")]
    Logins { from: String, why: String },
    #[error("there is no image {0:?}")]
    Unknown(String),
    #[error("more than one image has an id that starts with {0}")]
    Ambiguous(String),
    #[error("cannot remove {image}: the sandbox {sandbox} needs it")]
    Needed { image: String, sandbox: String },
    #[error("cannot remove {0}: a running sandbox uses it")]
    InUse(String),
    #[error("the images in {} are in format {found}, and this Soundstage reads format {ours}", folder.display())]
    Newer { folder: PathBuf, found: u32, ours: u32 },
    #[error("cannot {step}: {source}")]
    Step { step: String, source: io::Error },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Reference { .. } => "a path to an archive or a folder starts with / or ./",
            Self::Corrupt { .. } => "nothing of it was kept; try again, or get the image from another place",
            Self::Platform { .. } => "choose an image that is built for this machine",
            Self::Several { .. } => "run `soundstage image import PATH`, then use one of the names that it prints",
            Self::Unreachable { .. } => "check the registry's name and the network; behind a proxy, set HTTPS_PROXY",
            Self::Untrusted { .. } => "set SSL_CERT_FILE to a PEM file that holds the registry's certificate authority",
            // Docker Hub answers 401 for a repository that does not exist.
            Self::Registry { status: 401 | 403, .. } => "check the name; if the image is private, run `docker login`",
            Self::Registry { status: 404, .. } => "check the image's name and tag",
            Self::Registry { status: 429, .. } => "wait, or run `docker login` for a higher limit",
            Self::Logins { .. } => "mend Docker's config.json, or set DOCKER_CONFIG to another folder",
            Self::Unknown(_) | Self::Ambiguous(_) => "`soundstage image ls` lists the images",
            Self::Needed { .. } => "remove that sandbox first, with `soundstage rm NAME`",
            Self::InUse(_) => "try again when that sandbox has ended",
            Self::Newer { .. } => "upgrade Soundstage, or set SOUNDSTAGE_HOME to another folder",
            Self::Step { source, .. } if matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                "free some space; `soundstage image ls` shows what the images take"
            }
            Self::Registry { .. } | Self::Unusable { .. } | Self::Step { .. } => return None,
        })
    }

    pub(crate) fn unusable(what: impl Display, why: impl Display) -> Self {
        Self::Unusable { what: what.to_string(), why: printable(why) }
    }
}

/// Text that quotes a registry or an archive, made short and safe for a terminal.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().trim().chars().take(400).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Names the step that an I/O error came from.
pub(crate) trait During<T> {
    fn during(self, step: impl Display) -> Result<T, Error>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, step: impl Display) -> Result<T, Error> {
        self.map_err(|e| Error::Step { step: step.to_string(), source: io::Error::new(e.kind(), printable(e)) })
    }
}
