//! Runs a command with no input, and keeps a bounded amount of its output.

use std::time::Duration;

use soundstage_wire::Stream;
use soundstage_wire::message::{Control, Signal};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::{Command, Error, Process, Sandbox};

const MAX_STDOUT: usize = 1024 * 1024;
const MAX_STDERR: usize = 64 * 1024;

pub struct Captured {
    /// None if time ran out.
    pub code: Option<u8>,
    /// Its start, if it was long.
    pub stdout: Kept,
    /// Its end, if it was long: that is where the reason for a crash is.
    pub stderr: Kept,
    /// The guest saw the kernel kill a process for lack of memory.
    pub out_of_memory: bool,
}

#[derive(Default)]
pub struct Kept {
    pub bytes: Vec<u8>,
    pub truncated: bool,
}

impl Sandbox {
    pub async fn capture(&self, command: Command, limit: Duration) -> Result<Captured, Error> {
        let Process { mut stdin, stdout, stderr, mut controls, mut events } = self.spawn(command).await?;
        let _ = stdin.shutdown().await;
        let (mut head, mut tail) = (Kept::default(), Kept::default());
        let everything = async { tokio::join!(events.exit_code(), head.keep_head(stdout), tail.keep_tail(stderr)).0 };
        let code = timeout(limit, everything).await.ok().transpose()?;
        if code.is_none() {
            controls.send(Control::Signal(Signal::Kill)).await;
        }
        Ok(Captured { code, stdout: head, stderr: tail, out_of_memory: events.out_of_memory })
    }
}

impl Kept {
    async fn keep_head(&mut self, mut stream: Stream) {
        while self.read_more(&mut stream).await {
            self.truncated |= self.bytes.len() > MAX_STDOUT;
            self.bytes.truncate(MAX_STDOUT);
        }
    }

    pub(crate) async fn keep_tail(&mut self, stream: Option<Stream>) {
        let Some(mut stream) = stream else { return };
        while self.read_more(&mut stream).await {
            self.truncated |= self.bytes.len() > MAX_STDERR;
            self.bytes.drain(..self.bytes.len().saturating_sub(MAX_STDERR));
        }
    }

    async fn read_more(&mut self, stream: &mut Stream) -> bool {
        self.bytes.reserve(64 * 1024);
        stream.read_buf(&mut self.bytes).await.is_ok_and(|length| length > 0)
    }
}
