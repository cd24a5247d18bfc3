//! The guest's one stream, over one connection after another.
//!
//! A connection is the stdin and stdout of a command that the API server starts in the container. The container's own
//! would be copied to the node's logs. The workload can start such a command too, so only the host's key opens the stream.

use std::cell::OnceCell;
use std::error::Error;
use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use soundstage_wire::message::{receive, send};
use soundstage_wire::pod::{CLAIM, Claim, Greeting, UNCLAIMED_PATIENCE, WAIT};
use soundstage_wire::resume::{Parting, Resumable};
use tokio::io::{AsyncReadExt, DuplexStream, Join, duplex, join, split};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use crate::network::seal;
use crate::serve;

/// Abstract, so that the workload cannot remove it.
const SOCKET: &str = "soundstage-guest";
/// How long a guest that nobody has claimed outlasts a connection that closed.
const SECOND_CHANCE: Duration = Duration::from_secs(5);

struct Connection {
    pipes: Join<Receiver, Sender>,
    /// The command ends when this closes.
    _command: UnixStream,
}

/// What becomes of a connection before it carries the stream.
enum News {
    Waiting,
    Closed,
    Claimed(Connection, Duration),
}

/// The command's part.
pub(super) fn hand_over() -> io::Result<()> {
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let mut guest = net::UnixStream::connect_addr(&SocketAddr::from_abstract_name(SOCKET)?)?;
    let (stdin, stdout, mut space) =
        (io::stdin(), io::stdout(), [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))]);
    let (pipes, mut passed) = ([stdin.as_fd(), stdout.as_fd()], SendAncillaryBuffer::new(&mut space));
    passed.push(SendAncillaryMessage::ScmRights(&pipes));
    sendmsg(&guest, &[IoSlice::new(&[0])], &mut passed, SendFlags::empty())?;
    guest.read(&mut [0]).map(drop)
}

/// Returns when the sandbox is to end: the host has said so, or has been gone for too long.
pub(super) async fn serve() -> Result<(), Box<dyn Error>> {
    seal::check()?;
    let listener = net::UnixListener::bind_addr(&SocketAddr::from_abstract_name(SOCKET)?)?;
    listener.set_nonblocking(true)?;
    let (mut terminations, (sender, mut news)) = (signal(SignalKind::terminate())?, mpsc::channel(1));
    spawn_local(accept(UnixListener::from_std(listener)?, sender));

    let mut patience = UNCLAIMED_PATIENCE;
    let first = loop {
        let next = tokio::select! {
            next = timeout(patience, news.recv()) => next.ok().flatten(),
            _ = terminations.recv() => None,
        };
        patience = match next {
            None => return Ok(()),
            Some(News::Waiting) => UNCLAIMED_PATIENCE,
            Some(News::Closed) => SECOND_CHANCE,
            Some(News::Claimed(connection, patience)) => break (connection, patience),
        };
    };
    let (ours, guests) = duplex(512 * 1024);
    let (reader, writer) = split(guests);
    tokio::select! {
        served = serve::host(reader, writer, None) => served,
        carried = carry(ours, first, news, terminations) => Ok(carried?),
    }
}

async fn carry(
    stream: DuplexStream,
    (first, patience): (Connection, Duration),
    mut news: mpsc::Receiver<News>,
    mut terminations: Signal,
) -> Result<(), soundstage_wire::Error> {
    let (mut stream, mut current) = (Resumable::new(stream, patience), Some(first));
    let mut next = async || loop {
        match news.recv().await {
            Some(News::Claimed(connection, _)) => return connection,
            Some(_) => {}
            None => std::future::pending().await,
        }
    };
    loop {
        current = match current {
            Some(mut connection) => tokio::select! {
                parting = stream.carry(&mut connection.pipes) => match parting? {
                    Parting::Ended => return Ok(()),
                    Parting::Dropped => None,
                },
                newer = next() => Some(newer),
                // The host then asks the cluster why, and has the pod's grace period to save the files.
                _ = terminations.recv() => None,
            },
            None => match timeout(patience.saturating_sub(stream.heard().elapsed()), next()).await {
                Ok(connection) => Some(connection),
                Err(_) => return Ok(()),
            },
        };
    }
}

async fn accept(listener: UnixListener, news: mpsc::Sender<News>) {
    let shared = Rc::new((Greeting { env: super::trust::variables() }, OnceCell::new(), news));
    loop {
        let Ok((command, _)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let shared = shared.clone();
        spawn_local(async move {
            let (greeting, key, news) = &*shared;
            let _ = news.send(greet(command, greeting, key, news).await.unwrap_or(News::Closed)).await;
        });
    }
}

async fn greet(
    command: UnixStream,
    greeting: &Greeting,
    key: &OnceCell<[u8; 16]>,
    news: &mpsc::Sender<News>,
) -> Option<News> {
    let [stdin, stdout] = serve::descriptors(&command).await.ok()??.try_into().ok()?;
    let mut pipes = join(Receiver::from_owned_fd(stdin).ok()?, Sender::from_owned_fd(stdout).ok()?);
    send(&mut pipes, greeting).await.ok()?;
    loop {
        match timeout(UNCLAIMED_PATIENCE, pipes.read_u8()).await.ok()?.ok()? {
            WAIT => news.send(News::Waiting).await.ok()?,
            CLAIM => break,
            _ => return None,
        }
    }
    let claim: Claim = receive(&mut pipes).await.ok()?;
    let is_the_hosts = *key.get_or_init(|| claim.key) == claim.key;
    is_the_hosts.then_some(News::Claimed(Connection { pipes, _command: command }, claim.patience))
}
