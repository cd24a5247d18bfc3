//! Limits on a sandbox's memory, CPU and processes, and its freezer, through the kernel's control groups.
//!
//! | The machine | Where a [`Group`] goes |
//! |---|---|
//! | cgroup v1 | Below the caller's own cgroup, in each controller's hierarchy |
//! | cgroup v2, and the caller's cgroup is ours to divide | Beside or below the caller's (`unified`) |
//! | cgroup v2, and systemd manages the caller's cgroup | In a scope that systemd delegates to us (`systemd`) |

mod bus;
mod folder;
mod group;
mod hierarchy;
mod limits;
mod systemd;
mod unified;

use std::fmt::Display;
use std::io;

pub use group::{Group, sweep};
pub use limits::{Limit, Limits};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{value} is not a possible limit on {what}")]
    Impossible { what: &'static str, value: String, remedy: &'static str },
    /// The user asked for this limit, and this machine cannot give it.
    #[error("cannot limit {what}: {cause}")]
    Unenforceable { what: &'static str, cause: String, remedy: &'static str },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        let (Self::Impossible { remedy, .. } | Self::Unenforceable { remedy, .. }) = self;
        Some(remedy)
    }
}

/// Why a controller cannot be used.
#[derive(Clone, Debug, PartialEq)]
struct Obstacle {
    cause: String,
    remedy: &'static str,
}

const DELEGATE: &str = "Run this in a cgroup that is delegated to you, or use `--backend docker`";

/// Names the step that an I/O error came from.
trait During<T> {
    fn during(self, step: impl Display) -> Result<T, Obstacle>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, step: impl Display) -> Result<T, Obstacle> {
        self.map_err(|error| Obstacle { cause: format!("cannot {step}: {error}"), remedy: DELEGATE })
    }
}
