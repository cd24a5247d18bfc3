//! What a keeper and its clients say to each other. A keeper outlives upgrades, so it first says which version it is.
//!
//! A connection's first byte is [`ASK`] or [`JOIN`]. After `JOIN`, the keeper hands the connection to the guest, so
//! that a command's bytes do not pass through it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use soundstage_backend::socket;
use soundstage_gateway::trace::Document;
use soundstage_kit::Turn;
use soundstage_wire::message::{Message, receive, send};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::remote::api::CloneHistory;
use crate::running::Context;
use crate::secrets::Offer;
use crate::{Error, Port, Review};

pub(super) const SOCKET: &str = "socket";
pub(super) const ASK: u8 = b'A';
pub(super) const JOIN: u8 = b'J';
pub(super) const VERSION: u32 = 1;
/// A keeper answers at once, unless it is auditing a huge workspace.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) version: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// The client will run commands. The sandbox is in use until it sends `Leave` or hangs up.
    Visit {
        trace: bool,
        #[serde(default)]
        secrets: Vec<Offer>,
    },
    Leave,
    Status,
    Pause,
    Resume,
    /// Freezes the sandbox until the client hangs up.
    Hold,
    Stop,
    Clock {
        turn: Option<Turn>,
        stopped: Option<bool>,
    },
    Histories,
    Allow(Vec<soundstage_gateway::Rule>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Welcome {
        context: Context,
        notices: Vec<String>,
    },
    Paused,
    Left {
        review: Review,
        trace: Option<Document>,
        #[serde(default)]
        writes: Vec<usize>,
    },
    Status {
        is_paused: bool,
        ports: Vec<Port>,
        pid: u32,
    },
    Histories(BTreeMap<String, CloneHistory>),
    Done {
        notices: Vec<String>,
    },
    Failed {
        message: String,
        hint: Option<String>,
    },
}

impl Message for Hello {}
impl Message for Request {
    /// Room for secrets.
    const LIMIT: usize = 4 * 1024 * 1024;
}
impl Message for Reply {
    /// Room for a whole trace.
    const LIMIT: usize = 1024 * 1024 * 1024;
}

impl Reply {
    pub(super) fn of(result: Result<Vec<String>, Error>) -> Self {
        match result {
            Ok(notices) => Self::Done { notices },
            Err(error) => Self::Failed { message: error.to_string(), hint: error.hint().map(str::to_owned) },
        }
    }

    pub(super) fn notices(self) -> Result<Vec<String>, Error> {
        match self {
            Self::Done { notices } => Ok(notices),
            Self::Failed { message, hint } => Err(Error::Relayed { message, hint }),
            _ => Err(soundstage_wire::Error::Protocol("an answer to another question").into()),
        }
    }
}

pub(super) struct Connection {
    stream: UnixStream,
    /// Until the keeper's first message has been read: the sandbox's folder.
    ungreeted: Option<PathBuf>,
}

impl Connection {
    /// None if there is no keeper. If it is ending, the first question gives [`Error::Lost`].
    pub(super) fn to(folder: &Path) -> Option<Self> {
        let stream = open(folder, ASK).ok()?;
        let stream = stream.set_nonblocking(true).and_then(|()| UnixStream::from_std(stream)).ok()?;
        Some(Self { stream, ungreeted: Some(folder.into()) })
    }

    pub(super) async fn greet(&mut self) -> Result<(), Error> {
        let Some(folder) = self.ungreeted.take() else { return Ok(()) };
        match timeout(PATIENCE, receive(&mut self.stream)).await.map_err(|_| Error::Unanswered(folder.clone()))?? {
            Hello { version: ..=VERSION } => Ok(()),
            Hello { .. } => Err(Error::Unreadable { path: folder, reason: "a newer Soundstage is running it".into() }),
        }
    }

    /// For a keeper that cannot be asked to stop.
    pub(super) fn kill(self) -> Option<()> {
        let keeper = Pid::from_raw(self.stream.peer_cred().ok()?.pid()?)?;
        kill_process(keeper, Signal::KILL).ok()
    }

    pub(super) async fn ask(&mut self, request: &Request) -> Result<Reply, Error> {
        send(&mut self.stream, request).await?;
        self.greet().await?;
        Ok(receive(&mut self.stream).await?)
    }
}

pub(super) fn open(folder: &Path, purpose: u8) -> std::io::Result<std::os::unix::net::UnixStream> {
    let mut stream = socket::connect(folder, SOCKET)?;
    stream.write_all(&[purpose]).map(|()| stream)
}
