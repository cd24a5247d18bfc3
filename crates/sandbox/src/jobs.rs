//! Commands that go on without their caller. The guest keeps the last MiB of each one's output.

use std::ffi::OsString;

use soundstage_wire::job::{Ending, Job, MAX_OUTPUT, Reply, Request, SINCE, Terms};
use soundstage_wire::message::{Channel, Control, receive, send};
use soundstage_wire::{Open, Stream};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, split};
use tokio::time::timeout;

use crate::{Command, Error, GUEST_DEADLINE, Sandbox, printable};

/// While it lives, the job waits for it rather than lose output.
pub struct Follower {
    pub job: Job,
    stream: Stream,
}

pub enum Output {
    /// `offset` counts both channels. It leaps where output was no longer kept.
    Bytes { channel: Channel, offset: u64, bytes: Vec<u8> },
    /// The last.
    Ended(Ending),
}

impl Follower {
    /// Not safe to cancel.
    pub async fn next(&mut self) -> Result<Output, Error> {
        match receive(&mut self.stream).await? {
            Reply::Output { channel, offset: offset @ ..0x20_0000_0000_0000, length: length @ ..=MAX_OUTPUT } => {
                let mut bytes = vec![0; length];
                self.stream.read_exact(&mut bytes).await.map_err(soundstage_wire::Error::from)?;
                Ok(Output::Bytes { channel, offset, bytes })
            }
            Reply::Ended(ending) => Ok(Output::Ended(ending)),
            _ => Err(out_of_turn()),
        }
    }
}

impl Sandbox {
    pub async fn start_job(&self, command: Command, terms: Terms) -> Result<Follower, Error> {
        let program = command.argv.first().map(|program: &OsString| program.display().to_string()).unwrap_or_default();
        match self.ask(Request::Start { command: self.complete(command), terms }).await? {
            (Reply::Following(job), stream) => Ok(Follower { job, stream }),
            (Reply::NotStarted { code, reason }, _) => {
                Err(Error::NotStarted { program, code, reason: printable(&reason) })
            }
            _ => Err(out_of_turn()),
        }
    }

    /// With no offset, it gives only new output.
    pub async fn follow_job(&self, id: u64, offset: Option<u64>) -> Result<Follower, Error> {
        match self.ask(Request::Follow { id, offset }).await? {
            (Reply::Following(job), stream) => Ok(Follower { job, stream }),
            (reply, _) => done(id, reply).and(Err(out_of_turn())),
        }
    }

    /// Those that run, and the last few that have ended. The oldest is first.
    pub async fn jobs(&self) -> Result<Vec<Job>, Error> {
        match self.ask(Request::List).await? {
            (Reply::Jobs(jobs), _) => Ok(jobs),
            _ => Err(out_of_turn()),
        }
    }

    /// Closing a terminal's input types Ctrl-D.
    pub async fn feed_job(&self, id: u64, mut input: impl AsyncRead + Unpin, then_close: bool) -> Result<(), Error> {
        let (mut replies, mut to) = split(self.request(Request::Feed { id, then_close }).await?);
        let write = async {
            match tokio::io::copy(&mut input, &mut to).await {
                Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => error,
                _ => {
                    let _ = to.shutdown().await;
                    std::future::pending().await
                }
            }
        };
        tokio::select! {
            reply = receive(&mut replies) => done(id, reply?),
            error = write => Err(Error::Invalid(format!("cannot read the input: {error}"))),
        }
    }

    pub async fn control_job(&self, id: u64, control: Control) -> Result<(), Error> {
        done(id, self.ask(Request::Control { id, control }).await?.0)
    }

    /// Kills every process inside, and leaves the sandbox running.
    pub async fn end_processes(&self) -> Result<(), Error> {
        done(0, self.ask(Request::EndAll).await?.0)
    }

    async fn request(&self, request: Request) -> Result<Stream, Error> {
        if self.link.version() < SINCE {
            return Err(Error::Invalid("an older Soundstage started this sandbox; stop it, and use it again".into()));
        }
        let mut stream = self.link.open(&Open::Job);
        send(&mut stream, &request).await?;
        Ok(stream)
    }

    async fn ask(&self, request: Request) -> Result<(Reply, Stream), Error> {
        let exchange = async {
            let mut stream = self.request(request).await?;
            Ok((receive(&mut stream).await?, stream))
        };
        timeout(GUEST_DEADLINE, exchange).await.map_err(|_| Error::Setup("the guest did not answer".into()))?
    }
}

fn done(id: u64, reply: Reply) -> Result<(), Error> {
    match reply {
        Reply::Done => Ok(()),
        Reply::NoSuchJob => Err(Error::NoSuchJob(id)),
        Reply::NoInput => Err(Error::Invalid("the command has ended, or its stdin is not open".into())),
        _ => Err(out_of_turn()),
    }
}

fn out_of_turn() -> Error {
    soundstage_wire::Error::Protocol("an answer to another question").into()
}
