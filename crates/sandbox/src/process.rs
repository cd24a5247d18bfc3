//! A command that is running in a sandbox.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use soundstage_wire::message::{self, Channel, Control, Event, Size, receive, send};
use soundstage_wire::{Link, Open, Stream};
use tokio::io::{ReadHalf, WriteHalf, split};

use crate::{Error, printable};

const CONTROL_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub argv: Vec<OsString>,
    /// Added to the sandbox's variables.
    pub env: Vec<(OsString, OsString)>,
    /// Where it runs, from the sandbox's working directory.
    pub directory: Option<PathBuf>,
    /// Stdin and stdout are a terminal of this size instead of pipes.
    pub terminal: Option<Size>,
    /// Stderr goes to stdout, in the order written.
    pub merge_output: bool,
    /// It can be suspended on its terminal, which gives [`Event::Stopped`].
    pub may_stop: bool,
}

/// Its parts can be driven separately. Dropping an output closes the command's pipe, and dropping both `controls` and
/// `events` kills the command.
pub struct Process {
    pub stdin: Stream,
    pub stdout: Stream,
    pub stderr: Option<Stream>,
    pub controls: Controls,
    pub events: Events,
}

pub struct Controls(WriteHalf<Stream>);

pub struct Events {
    stream: ReadHalf<Stream>,
    link: Link,
    pub(crate) out_of_memory: bool,
}

impl Process {
    pub(crate) async fn start(link: &Link, command: &message::Command) -> Result<Self, Error> {
        let stream = link.open(&Open::Command);
        let id = stream.id();
        let (stream, mut controls) = split(stream);
        send(&mut controls, command).await?;

        let mut events = Events { stream, link: link.clone(), out_of_memory: false };
        if let Event::NotStarted { code, reason } = events.next().await? {
            let program = command.argv.first().map(|program| program.display().to_string()).unwrap_or_default();
            return Err(Error::NotStarted { program, code, reason: printable(&reason) });
        }
        let open = |channel| link.open(&Open::Stdio { command: id, channel });
        let (stdin, stdout) = (open(Channel::Stdin), open(Channel::Stdout));
        let stderr = (!command.merge_output).then(|| open(Channel::Stderr));
        Ok(Self { stdin, stdout, stderr, controls: Controls(controls), events })
    }
}

impl Controls {
    /// Does nothing once the command has ended. It gives up on a guest that does not read, which could otherwise put
    /// off a time-out for ever.
    pub async fn send(&mut self, control: Control) {
        let _ = tokio::time::timeout(CONTROL_DEADLINE, send(&mut self.0, &control)).await;
    }
}

impl Events {
    /// Not safe to cancel. `Exited` is the last.
    pub async fn next(&mut self) -> Result<Event, Error> {
        let event = receive(&mut self.stream).await;
        // Or the command's other streams would stay open, and their readers wait.
        if let Err(soundstage_wire::Error::Protocol(_)) = event {
            self.link.close();
        }
        Ok(event?)
    }

    /// The exit code, or 128 + N after signal N.
    pub async fn exit_code(&mut self) -> Result<u8, Error> {
        loop {
            if let Event::Exited { code, out_of_memory, .. } = self.next().await? {
                self.out_of_memory = out_of_memory;
                return Ok(code);
            }
        }
    }
}
