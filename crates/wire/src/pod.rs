//! What the guest's program does in a Kubernetes pod, and how a connection to it begins.
//!
//! The guest sends a [`Greeting`]. The host sends any number of [`WAIT`]s, then [`CLAIM`] and a [`Claim`], and from there
//! the connection carries a [`crate::resume::Resumable`] stream.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::message::Message;

pub const FLAG: &str = "--pod";
/// A volume for the guest's program, read-only once the workload runs.
pub const PROGRAM_VOLUME: &str = "/.soundstage/program";
pub const PROGRAM: &str = "/.soundstage/program/guest";
/// A volume for all that the workload can write. Its parts are also mounted where programs expect them.
pub const FILES_VOLUME: &str = "/.soundstage/files";

pub const WAIT: u8 = b'.';
pub const CLAIM: u8 = b'C';
/// A guest that nobody has claimed ends when it has had no [`WAIT`] for this long.
pub const UNCLAIMED_PATIENCE: Duration = Duration::from_secs(60);

/// A pod outlives upgrades of the host's program, so these keep their meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Duty {
    /// Makes folders with these modes, and files with this text, in the volume of files.
    Install {
        folders: Vec<(String, u32)>,
        files: Vec<(String, String)>,
    },
    /// Takes the pod off the cluster's network. Only this needs `NET_ADMIN`.
    Seal,
    /// PID 1 of the sandbox's container.
    Serve,
    /// Hands its stdin and stdout to that, as a connection.
    Connect,
    /// Stops every process, and writes in JSON those that it stopped.
    Freeze,
    Thaw(Vec<u32>),
    /// Writes a tar of a folder in the volume of files, whatever its modes.
    Save {
        folder: String,
        freezes: bool,
    },
}

impl Duty {
    pub fn argv(&self) -> Vec<String> {
        vec![PROGRAM.into(), FLAG.into(), serde_json::to_string(self).expect("a duty is plain data")]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    /// The image's variables, which only the pod knows.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// The first claim's key must be in every later one.
    pub key: [u8; 16],
    /// The guest ends when it has not heard from the host for this long.
    pub patience: Duration,
}

impl Message for Greeting {
    const LIMIT: usize = 1024 * 1024;
}
impl Message for Claim {}
