//! What host and guest say to each other. A message is its length (4 bytes, big-endian) and then JSON.

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::Error;

/// Where the guest answers DNS. A backend names it in the sandbox's `resolv.conf`.
pub const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);

/// What a stream is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Open {
    /// The host's first stream. It sends a [`Setup`]; the guest prepares the sandbox, gives up its privileges and
    /// answers [`Ready`].
    Setup,
    /// Carries a whole link, on which another process of the host runs commands.
    Link,
    /// The raw bytes of a TCP connection to this port on the sandbox's loopback.
    Port(u16),
    /// The host sends a [`Command`] and then [`Control`]s; the guest answers with [`Event`]s. If the host lets go of
    /// the stream first, the guest kills the command.
    Command,
    /// The raw bytes of a started command's standard stream. `command` is the id of its [`Open::Command`] stream.
    Stdio { command: u64, channel: Channel },
    /// The host sends one [`crate::job::Request`].
    Job,
    /// From the guest: the raw bytes of a TCP connection that the workload made to a name or an address.
    Connection { host: String, port: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Channel {
    Stdin,
    Stdout,
    Stderr,
}

/// What the guest does before it runs anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// Catch outbound connections.
    pub network: bool,
    /// Catch those to these ports of the sandbox's loopback too. They stand for the host's.
    pub host_ports: Vec<u16>,
    /// The ports to catch, beside 80 and 443, on a kernel that cannot catch all.
    pub allowed_ports: Vec<u16>,
    pub rights: Rights,
    /// Become this user.
    pub user: Option<User>,
    /// Text files to put in the root's writable layer.
    pub files: Vec<(PathBuf, String)>,
    /// Text files to write as the workload, where nothing is yet.
    pub logins: Vec<(PathBuf, String)>,
    /// If there are any, the root's writable layer gets them as its trust store, in PEM.
    pub authorities: String,
    /// Where to look, beside the usual places, for runtimes that do not read that store.
    pub prefixes: Vec<PathBuf>,
    /// An empty file, to fill with the trust store in Java's format.
    pub keystore: Option<PathBuf>,
    /// Refuse to start if there is a link on the way to one of these.
    pub unlinked: Vec<OsString>,
    /// `/sys/fs/cgroup` is the sandbox's own, so the guest can tell when memory ran out.
    pub sees_cgroup: bool,
}

/// What commands may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rights {
    #[default]
    None,
    /// What a package manager needs: to own, change and run as any user of the sandbox's own user namespace.
    OverOwnUsers,
    /// The guest has none to give up either. It is in a pod, whose network is already closed.
    NeverHad,
    /// The guest is a plain process of the host, and touches neither the network nor its privileges.
    Unconfined,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
    pub name: String,
    /// If there is one, it is made, and so is an entry in `/etc/passwd`.
    pub home: Option<PathBuf>,
}

/// The guest's answer to [`Open::Setup`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ready {
    Yes,
    /// The kernel cannot redirect connections, so the guest holds these ports and catches no others.
    OnlyPorts(Vec<u16>),
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<OsString>,
    /// The whole environment. Of two values for one name, the later wins.
    pub env: Vec<(OsString, OsString)>,
    pub directory: OsString,
    /// Stdin and stdout are a pseudo-terminal of this size instead of pipes.
    pub terminal: Option<Size>,
    /// Stderr shares stdout's pipe or terminal, which keeps the order of their writes.
    pub merge_output: bool,
    /// If it stops on its terminal, as after Ctrl-Z, the host gets [`Event::Stopped`]. Otherwise it goes on at once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_stop: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub rows: u16,
    pub columns: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    Signal(Signal),
    Resize(Size),
}

/// Signals go by name, because their numbers differ between systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    Hangup,
    Interrupt,
    Quit,
    Terminate,
    Alarm,
    User1,
    User2,
    Stop,
    Continue,
    /// Ends the command and all that it started.
    Kill,
}

/// The guest lets a command's stdin hold this much until the command first empties it. So the host can offer input
/// without taking it from its own stdin, and learn whether it is wanted.
pub const INPUT_SAMPLE: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Started,
    /// `code` is what a shell would exit with: 127 if there is no such program, otherwise 126.
    NotStarted {
        code: u8,
        reason: String,
    },
    /// The command has read all of the first input that it was given.
    InputWanted,
    /// It waits for [`Signal::Continue`].
    Stopped,
    /// `code` is 128 + N after signal N. `input_read` counts the bytes that it took from a piped stdin.
    Exited {
        code: u8,
        input_read: u64,
        /// The kernel ended a process for lack of memory while the command ran.
        out_of_memory: bool,
    },
}

/// Something sent on a stream, with the most JSON that a reader accepts for it.
pub trait Message: Serialize + DeserializeOwned {
    const LIMIT: usize = 16 * 1024;
}

impl Message for Setup {
    const LIMIT: usize = 32 * 1024 * 1024;
}
impl Message for Ready {}
impl Message for Control {}
impl Message for Event {}
impl Message for Command {
    /// Room for the kernel's largest argument list, at four characters a byte.
    const LIMIT: usize = 32 * 1024 * 1024;
}

pub async fn send<M: Message>(to: &mut (impl AsyncWrite + Unpin), message: &M) -> Result<(), Error> {
    let json = serde_json::to_vec(message).expect("messages are plain data");
    to.write_all(&[&(json.len() as u32).to_be_bytes(), &json[..]].concat()).await?;
    Ok(())
}

/// Not safe to cancel: a message that was half read is lost.
pub async fn receive<M: Message>(from: &mut (impl AsyncRead + Unpin)) -> Result<M, Error> {
    let length = from.read_u32().await? as usize;
    if length > M::LIMIT {
        return Err(Error::Protocol("a message that is too long"));
    }
    let mut json = vec![0; length];
    from.read_exact(&mut json).await?;
    serde_json::from_slice(&json).map_err(|_| Error::Protocol("a message of an unknown kind"))
}
