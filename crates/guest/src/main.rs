//! PID 1 inside a sandbox. It holds no secret and makes no decision: it runs commands for the host and carries the
//! workload's connections out. Its stdin is the stream to the host, and when that ends, so does the sandbox.
//!
//! It is linked statically and must run in any image, so it never calls `getaddrinfo` or `getpwnam`: glibc would load
//! the image's own modules for them, and crash.

mod command;
mod network;
mod privileges;
mod reaper;
mod spawn;
mod stdio;

use std::error::Error;
use std::io;
use std::os::fd::AsFd;

use soundstage_wire::message::{Ready, send};
use soundstage_wire::{Link, Open, Side};
use tokio::net::UnixStream;
use tokio::task::{LocalSet, spawn_local};

use crate::command::Commands;

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    LocalSet::new().block_on(&runtime, serve())
}

async fn serve() -> Result<(), Box<dyn Error>> {
    let socket = std::os::unix::net::UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.set_nonblocking(true)?;
    let (reader, writer) = UnixStream::from_std(socket)?.into_split();
    let (link, mut incoming) = soundstage_wire::connect(reader, writer, Side::Guest).await?;

    let Some((Open::Setup { network }, mut setup)) = incoming.recv().await else { return Ok(()) };
    let ready = prepare(&link, network).unwrap_or_else(|error| Ready::Failed(error.to_string()));
    send(&mut setup, &ready).await?;

    let commands = Commands::new()?;
    while let Some((open, stream)) = incoming.recv().await {
        match open {
            _ if matches!(ready, Ready::Failed(_)) => {}
            Open::Command => drop(spawn_local(commands.clone().serve(stream))),
            Open::Stdio { command, channel } => commands.attach(command, channel, stream),
            Open::Setup { .. } | Open::Connection { .. } => {}
        }
    }
    Ok(())
}

fn prepare(link: &Link, network: bool) -> io::Result<Ready> {
    network::raise_loopback().map_err(failed_to("bring up the loopback interface"))?;
    let ready = if network { network::catch_connections(link)? } else { Ready::Yes };
    privileges::give_up().map_err(failed_to("give up its privileges"))?;
    Ok(ready)
}

fn failed_to(step: &'static str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {step}: {error}"))
}
