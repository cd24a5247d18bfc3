//! Carries a command's standard streams to and from the host.

use std::cell::Cell;
use std::io;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::io::ioctl_fionread;
use rustix::pipe::fcntl_setpipe_size;
use soundstage_wire::Stream;
use soundstage_wire::message::INPUT_SAMPLE;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout_at};

use crate::bulk::Bulk;
use crate::spawn::End;

pub(crate) const CHUNK: usize = 64 * 1024;
/// The most that a pipe or a terminal can be holding when its command ends.
const LARGEST_PIPE: usize = 1024 * 1024;
/// How long the output stays open for a child that is a step behind its command, as in `exec > >(tee log)`.
const LINGER: Duration = Duration::from_millis(250);

/// How far a command's stdin has got.
#[derive(Default)]
pub(crate) struct Fed {
    pub(crate) written: Cell<u64>,
    pub(crate) wanted: Notify,
}

/// Copies the host's input to the command. A pipe starts one sample wide, and grows once the command has emptied it.
pub(crate) async fn feed(mut from: Stream, to: End, piped: bool, fed: &Fed) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(INPUT_SAMPLE);
    let mut sampling = piped;
    while from.read_buf(&mut buffer).await? > 0 {
        write_all(&to, &buffer, &fed.written).await?;
        buffer.clear();
        if std::mem::take(&mut sampling) {
            to.async_io(Interest::WRITABLE, emptied).await?;
            fed.wanted.notify_one();
            // Past the user's pipe budget this fails, and input is only slower.
            let _ = fcntl_setpipe_size(&to, CHUNK);
            buffer.reserve(CHUNK);
        }
    }
    Ok(())
}

pub(crate) async fn write_all(to: &End, mut bytes: &[u8], written: &Cell<u64>) -> io::Result<()> {
    while !bytes.is_empty() {
        let length = to.async_io(Interest::WRITABLE, |fd| Ok(rustix::io::write(fd, bytes)?)).await?;
        written.set(written.get() + length as u64);
        bytes = &bytes[length..];
    }
    Ok(())
}

fn emptied(pipe: &OwnedFd) -> io::Result<()> {
    if ioctl_fionread(pipe)? == 0 { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
}

/// Copies the command's output to the host. If the host hangs up, so do we, and the command gets its SIGPIPE.
///
/// The output ends soon after the command does, even if the pipe is still open, as `sleep 99 &` keeps it.
pub(crate) async fn drain(
    from: End,
    mut to: Stream,
    socket: Option<Rc<OwnedFd>>,
    mut exited: watch::Receiver<bool>,
) -> io::Result<()> {
    let (mut buffer, mut bulk, mut is_enlarged) = (Vec::with_capacity(CHUNK), None::<Bulk>, false);
    loop {
        while let Some(bulk) = &bulk
            && !*exited.borrow()
            && bulk.send(&mut to).await?
        {}
        tokio::select! {
            biased;
            _ = exited.wait_for(|exited| *exited) => break,
            more = next_chunk(&from, &mut buffer) => if !more { break },
        }
        to.write_all(&buffer).await?;
        // Only for bulk output: all of a user's pipes share one budget. Past that this fails, and output is slower.
        if buffer.len() == CHUNK && !std::mem::replace(&mut is_enlarged, true) {
            let _ = fcntl_setpipe_size(&from, LARGEST_PIPE);
            bulk = socket.as_ref().and_then(|socket| Bulk::new(&from, socket).ok());
        }
    }
    drop((bulk, socket));
    if finish(&from, &mut buffer, async |bytes| to.write_all(bytes).await).await.is_ok() {
        let _ = to.shutdown().await;
    }
    drop(to);

    // Whatever the command left running must not die of SIGPIPE.
    if is_enlarged {
        let _ = fcntl_setpipe_size(&from, CHUNK);
    }
    while next_chunk(&from, &mut buffer).await {}
    Ok(())
}

/// Passes on what a command that has ended had still written.
pub(crate) async fn finish(
    from: &End,
    buffer: &mut Vec<u8>,
    mut pass_on: impl AsyncFnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut left = LARGEST_PIPE;
    while left > 0 && read(from.get_ref(), buffer).is_ok_and(|length| length > 0) {
        left = left.saturating_sub(buffer.len());
        pass_on(buffer).await?;
    }
    let deadline = Instant::now() + LINGER;
    while Instant::now() < deadline && timeout_at(deadline, next_chunk(from, buffer)).await == Ok(true) {
        pass_on(buffer).await?;
    }
    Ok(())
}

/// False at the end. A terminal reports its end as an error.
pub(crate) async fn next_chunk(from: &End, buffer: &mut Vec<u8>) -> bool {
    tokio::task::consume_budget().await;
    from.async_io(Interest::READABLE, |fd| read(fd, buffer)).await.is_ok_and(|length| length > 0)
}

fn read(from: &OwnedFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
    buffer.clear();
    Ok(rustix::io::read(from, spare_capacity(buffer))?)
}
