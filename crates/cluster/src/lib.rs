//! A small client of the Kubernetes API: a namespace's pods, and commands in them. It knows nothing of sandboxes.
//!
//! An [`Access`] says where the cluster's settings are, `kubeconfig` reads them, `login` gets credentials, and a
//! [`Client`] makes each request on a connection of its own.

mod client;
mod connect;
mod exec;
mod kubeconfig;
mod login;

pub use client::{Client, Watch};
pub use exec::Exec;
pub use kubeconfig::Access;

/// How many characters of a cluster's text are quoted.
const MAX_QUOTE: usize = 1000;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Something that the user wrote or set is wrong.
    #[error("{problem}")]
    Setting { problem: String, remedy: &'static str },
    #[error("cannot reach the cluster at {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("the cluster says: {message}")]
    Refused { status: u16, message: String },
    /// A command in a pod failed, and said this.
    #[error("{0}")]
    Command(String),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Setting { remedy, .. } => remedy,
            Self::Unreachable { .. } => "check that `kubectl version` reaches it; --kube-context chooses another",
            Self::Refused { status: 401, .. } => "log in to the cluster again",
            Self::Refused { message, .. } if message.contains("violates PodSecurity") => {
                "an init container needs NET_ADMIN to close the pod's network; docs/kubernetes.md has the exception"
            }
            Self::Refused { message, .. } if message.contains(" cannot ") && message.contains(" resource ") => {
                "it takes create, get, list, watch and delete on pods, and create and get on pods/exec"
            }
            _ => return None,
        })
    }

    /// The HTTP status, if the cluster refused the request.
    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { Some(*status) } else { None }
    }

    /// Whether the same request may work a moment later.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Refused { status: 409 | 429 | 500.., .. })
    }
}

/// One short line that cannot steer a terminal.
pub fn quote(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    words
        .chars()
        .take(MAX_QUOTE)
        .map(|char| if char.is_control() { char::REPLACEMENT_CHARACTER } else { char })
        .collect()
}
