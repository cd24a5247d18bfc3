//! Relays our stdin to the command, and takes from it no more than the command reads.
//!
//! A plain relay reads ahead, so `while read x; do soundstage exec …; done` would run once, as it does with ssh. Here
//! a file is read without moving its offset, which is set at the end. A pipe or a socket is only peeked at until the
//! command has read all of that first sample.

use std::io;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, SeekFrom, fstat, seek, stat, tell};
use rustix::io::{Errno, pread, read};
use rustix::net::{RecvFlags, recv};
use rustix::stdio::stdin;
use soundstage_sandbox::{INPUT_SAMPLE, Stream};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Handle;

use super::terminal::is_in_background;

const CHUNK: usize = 128 * 1024;
const CTRL_C: u8 = 3;

#[derive(Clone, Copy)]
enum Source {
    File { start: u64 },
    Peekable(fn(&mut [u8]) -> Result<usize, Errno>),
    Other,
}

/// How many bytes the command was shown that are still in our stdin.
#[derive(Default)]
struct Sample(Mutex<usize>);

pub(super) struct Input {
    source: Source,
    sample: Arc<Sample>,
    last_byte: Arc<AtomicU8>,
    wanted: mpsc::Sender<()>,
}

impl Input {
    pub(super) fn relay(to: Stream) -> io::Result<Self> {
        let file = fstat(stdin())?;
        let source = match (FileType::from_raw_mode(file.st_mode), tell(stdin())) {
            (FileType::RegularFile, Ok(start)) => Source::File { start },
            (FileType::Socket, _) => Source::Peekable(|buffer| Ok(recv(stdin(), buffer, RecvFlags::PEEK)?.0)),
            #[cfg(target_os = "linux")]
            (FileType::Fifo, _) => Source::Peekable(peek_pipe),
            _ => Source::Other,
        };
        let (sample, (wanted, is_wanted)) = (Arc::<Sample>::default(), mpsc::channel());
        let input = Self { source, sample: sample.clone(), last_byte: Arc::default(), wanted };
        // There is nothing to relay, and no need for a thread.
        if stat("/dev/null").is_ok_and(|null| (null.st_mode, null.st_rdev) == (file.st_mode, file.st_rdev)) {
            return Ok(input);
        }
        let (runtime, last_byte) = (Handle::current(), input.last_byte.clone());
        // Other programs share the descriptor, so it must stay blocking.
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(copy(source, to, &sample, &last_byte, &is_wanted)))?;
        Ok(input)
    }

    pub(super) fn wanted(&self) {
        let _ = self.wanted.send(());
    }

    pub(super) fn ended_with_ctrl_c(&self) -> bool {
        self.last_byte.load(Ordering::Relaxed) == CTRL_C
    }

    /// Leaves stdin as the command would have, had it read `count` bytes of it directly.
    pub(super) fn settle(&self, count: u64) {
        match self.source {
            Source::File { start } => drop(seek(stdin(), SeekFrom::Start(start.saturating_add(count)))),
            Source::Peekable(_) => self.sample.take(count),
            Source::Other => {}
        }
    }
}

impl Sample {
    fn set(&self, length: usize) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = length;
    }

    /// Takes up to `count` of its bytes out of stdin, and leaves the rest for whoever reads next.
    fn take(&self, count: u64) {
        let mut length = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let count = count.min(std::mem::take(&mut *length) as u64) as usize;
        if count > 0 && is_readable(Some(&Timespec::default())) {
            let _ = read(stdin(), &mut [0; INPUT_SAMPLE][..count]);
        }
    }
}

async fn copy(
    source: Source,
    mut to: Stream,
    sample: &Sample,
    last_byte: &AtomicU8,
    is_wanted: &mpsc::Receiver<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    if let Source::Peekable(peek) = source
        && let length @ 1.. = patiently(|| peek(&mut buffer[..INPUT_SAMPLE]))
    {
        sample.set(length);
        to.write_all(&buffer[..length]).await?;
        is_wanted.recv().map_err(io::Error::other)?;
        sample.take(u64::MAX);
    }
    let mut sent = 0;
    loop {
        let length = patiently(|| match source {
            Source::File { start } => pread(stdin(), &mut buffer, start + sent),
            // Reading the terminal from the background would stop us, though the command may never want a key.
            Source::Other if is_in_background() => {
                std::thread::sleep(Duration::from_millis(200));
                Err(Errno::AGAIN)
            }
            _ => read(stdin(), &mut buffer),
        });
        if length == 0 {
            return to.shutdown().await;
        }
        last_byte.store(buffer[length - 1], Ordering::Relaxed);
        to.write_all(&buffer[..length]).await?;
        sent += length as u64;
    }
}

/// Waits for input. A failure is the end of it: `nohup` leaves a stdin that cannot be read.
fn patiently(mut read: impl FnMut() -> Result<usize, Errno>) -> usize {
    loop {
        is_readable(None);
        match read() {
            Err(Errno::AGAIN | Errno::INTR) => {}
            result => return result.unwrap_or(0),
        }
    }
}

fn is_readable(within: Option<&Timespec>) -> bool {
    poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], within).is_ok_and(|ready| ready > 0)
}

#[cfg(target_os = "linux")]
fn peek_pipe(buffer: &mut [u8]) -> Result<usize, Errno> {
    use rustix::pipe::{PipeFlags, SpliceFlags, pipe_with, tee};
    let (copied, copy) = pipe_with(PipeFlags::CLOEXEC)?;
    match tee(stdin(), &copy, buffer.len(), SpliceFlags::NONBLOCK)? {
        0 => Ok(0),
        _ => read(copied, buffer),
    }
}
