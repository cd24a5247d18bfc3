//! The guest's links: one to the host process that made the sandbox, and one for each other that uses it.
//!
//! Another's link arrives as a socket through the door where there is one, and else as a stream on the first link.

use std::error::Error;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::OwnedFd;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use soundstage_wire::message::{Ready, Setup, receive, send};
use soundstage_wire::{Incoming, Open, Side, Stream, connect, relay};
use tokio::io::{AsyncRead, AsyncWrite, Interest, split};
use tokio::net::{TcpStream, UnixStream};
use tokio::task::spawn_local;

use crate::command::Commands;
use crate::setup::prepare;

pub(crate) fn socket(fd: OwnedFd) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(fd);
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

/// `sockets` are the one that `writer` writes to, and the door.
pub(crate) async fn host(
    reader: impl AsyncRead + Unpin + Send + 'static,
    writer: impl AsyncWrite + Unpin + Send + 'static,
    sockets: Option<(OwnedFd, UnixStream)>,
) -> Result<(), Box<dyn Error>> {
    let (link, mut incoming) = connect(reader, writer, Side::Guest).await?;
    let Some((Open::Setup, mut stream)) = incoming.recv().await else { return Ok(()) };
    let setup: Setup = receive(&mut stream).await?;
    let ready = prepare(&link, &setup).unwrap_or_else(|error| Ready::Failed(error.to_string()));
    send(&mut stream, &ready).await?;
    if matches!(ready, Ready::Failed(_)) {
        while incoming.recv().await.is_some() {}
        return Ok(());
    }

    let (socket, door) = sockets.unzip();
    let commands = Commands::new(setup.sees_cgroup, socket)?;
    drop(setup);
    if let Some(door) = door {
        spawn_local(answer_the_door(door, commands.clone()));
    }
    streams(incoming, commands).await;
    Ok(())
}

async fn streams(mut incoming: Incoming, commands: Commands) {
    while let Some((open, stream)) = incoming.recv().await {
        match open {
            Open::Command => drop(spawn_local(commands.clone().serve(stream))),
            Open::Stdio { command, channel } => commands.attach(command, channel, stream),
            Open::Job => drop(spawn_local(commands.jobs.clone().serve(stream))),
            Open::Link => admit(split(stream), commands.for_another_link(None)),
            Open::Port(port) => drop(spawn_local(reach(port, stream))),
            Open::Setup | Open::Connection { .. } => {}
        }
    }
}

fn admit(
    (reader, writer): (impl AsyncRead + Unpin + Send + 'static, impl AsyncWrite + Unpin + Send + 'static),
    commands: Commands,
) {
    spawn_local(async move {
        if let Ok((_link, incoming)) = connect(reader, writer, Side::Guest).await {
            streams(incoming, commands).await;
        }
    });
}

async fn answer_the_door(door: UnixStream, commands: Commands) -> io::Result<()> {
    while let Some(sockets) = descriptors(&door).await? {
        for fd in sockets {
            let commands = commands.for_another_link(fd.try_clone().ok());
            let _ = socket(fd).map(|socket| admit(socket.into_split(), commands));
        }
    }
    Ok(())
}

/// Up to two that come with the socket's next byte. None at its end.
pub(crate) async fn descriptors(socket: &UnixStream) -> io::Result<Option<Vec<OwnedFd>>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut passed = RecvAncillaryBuffer::new(&mut space);
    let knock = || Ok(recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut passed, RecvFlags::CMSG_CLOEXEC)?);
    let length = socket.async_io(Interest::READABLE, knock).await?.bytes;
    let rights = |message| if let RecvAncillaryMessage::ScmRights(all) = message { Some(all) } else { None };
    Ok((length > 0).then(|| passed.drain().filter_map(rights).flatten().collect()))
}

/// A server that binds `localhost` may get either address.
async fn reach(port: u16, stream: Stream) {
    for address in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
        if let Ok(socket) = TcpStream::connect((address, port)).await {
            let _ = socket.set_nodelay(true);
            let _ = relay(stream, socket).await;
            return;
        }
    }
}
