//! Relays the command's output to ours.

use std::io;
use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::fstat;
use rustix::io::Errno;
use rustix::stdio::{stderr, stdout};
use soundstage_sandbox::Stream;
use tokio::io::AsyncReadExt;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

const CHUNK: usize = 256 * 1024;

/// Whether stdout and stderr go to one place, as after `2>&1`. Then the order of their writes matters.
pub(super) fn is_one_file() -> bool {
    matches!((fstat(stdout()), fstat(stderr())), (Ok(out), Ok(err)) if (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino))
}

/// If our reader has gone, this lets go of the stream, and the command gets its own SIGPIPE.
pub(super) async fn relay(from: Option<Stream>, to: BorrowedFd<'static>) -> io::Result<()> {
    let Some(mut from) = from else { return Ok(()) };
    let mut buffer = Vec::with_capacity(CHUNK);
    if !read(&mut from, &mut buffer).await? {
        return Ok(());
    }
    // Other programs share the descriptor, so it must stay blocking. That takes a thread, once there is output.
    let written = spawn_blocking(move || {
        let mut is_enlarged = false;
        loop {
            // Only for bulk output. If it is no pipe, this does nothing.
            #[cfg(target_os = "linux")]
            if buffer.len() == CHUNK && !std::mem::replace(&mut is_enlarged, true) {
                let _ = rustix::pipe::fcntl_setpipe_size(to, 4 * CHUNK);
            }
            write_all(to, &buffer)?;
            if !Handle::current().block_on(read(&mut from, &mut buffer))? {
                return Ok(());
            }
        }
    });
    match written.await? {
        Err::<_, io::Error>(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

async fn read(from: &mut Stream, buffer: &mut Vec<u8>) -> io::Result<bool> {
    buffer.clear();
    from.read_buf(buffer)
        .await
        .map(|length| length > 0)
        .map_err(|_| io::Error::other("the sandbox ended before all was read"))
}

fn write_all(to: BorrowedFd<'_>, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match rustix::io::write(to, bytes) {
            Ok(length) => bytes = &bytes[length..],
            // Node leaves the pipes that it shares non-blocking.
            Err(Errno::AGAIN | Errno::INTR) => drop(poll(&mut [PollFd::new(&to, PollFlags::OUT)], None)),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
