//! Jobs: commands that belong to the guest. One outlives the link that started it, and any link can follow it by its
//! id and an offset into its output.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::message::{Channel, Command, Control, Message};

/// The first version of the protocol that has jobs.
pub const SINCE: u16 = 2;
/// Of one [`Reply::Output`].
pub const MAX_OUTPUT: usize = 64 * 1024;
pub const MAX_LABEL: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Starts a job, and follows it from its first byte.
    Start {
        command: Command,
        terms: Terms,
    },
    /// Answered with [`Reply::Following`], any [`Reply::Output`], and [`Reply::Ended`]. With no offset, only new output.
    Follow {
        id: u64,
        offset: Option<u64>,
    },
    List,
    /// The rest of the stream is input.
    Feed {
        id: u64,
        then_close: bool,
    },
    Control {
        id: u64,
        control: Control,
    },
    /// Kills every process in the sandbox, jobs or not.
    EndAll,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    /// The starter's own, given back in [`Job::label`]. It is cut at [`MAX_LABEL`] bytes.
    pub label: String,
    /// It is killed after this long, with all that it started.
    pub limit: Option<Duration>,
    /// Or else its stdin is empty. A terminal always has input.
    pub has_input: bool,
    /// It is killed if its starter stops following it.
    pub is_tied: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// Never used again, also after the sandbox has been stopped.
    pub id: u64,
    /// As the sandbox sees it.
    pub pid: u32,
    pub label: String,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// 128 + N after signal N.
    pub code: u8,
    pub timed_out: bool,
    pub out_of_memory: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Following(Job),
    /// As [`crate::message::Event::NotStarted`].
    NotStarted {
        code: u8,
        reason: String,
    },
    /// `length` bytes follow. `offset` counts both channels, and leaps where output is no longer kept.
    Output {
        channel: Channel,
        offset: u64,
        length: usize,
    },
    Ended(Ending),
    Jobs(Vec<Job>),
    Done,
    NoSuchJob,
    NoInput,
}

impl Message for Request {
    const LIMIT: usize = Command::LIMIT;
}
impl Message for Reply {
    const LIMIT: usize = 8 * 1024 * 1024;
}
