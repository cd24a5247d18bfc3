//! PID 1 inside a sandbox. It holds no secret and makes no decision: it runs commands for the host and carries the
//! workload's connections out. When its stream to the host ends, so does the sandbox.
//!
//! It is linked statically and must run in any image, so it never calls `getaddrinfo` or `getpwnam`: glibc would load
//! the image's own modules for them, and crash.

mod bulk;
mod command;
mod family;
mod job;
mod lease;
mod memory;
mod network;
mod pod;
mod reaper;
mod serve;
mod session;
mod setup;
mod spawn;
mod stdio;
mod tools;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use soundstage_guest::{AWAIT_IDS, CONNECT, MARK, MARK_FILE, PIPES, processes};
use soundstage_wire::pod::FLAG as POD;
use soundstage_wire::tool;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::task::LocalSet;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [session::FLAG, ref rest @ ..] => return session::lead(rest == [session::FOLLOW]).into(),
        [AWAIT_IDS, ..] => {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            Err(Command::new(tool::GUEST).args(&arguments[1..]).exec().into())
        }
        [tool::FLAG, tool] => {
            serde_json::from_str(tool).map_err(io::Error::from).and_then(tools::run).map_err(Into::into)
        }
        [POD, duty] => serde_json::from_str(duty).map_err(Into::into).and_then(pod::run),
        [MARK, word, ref transport @ ..] => {
            // The workload of an earlier start may have left a link there. The host reports a missing mark.
            let _ = fs::remove_file(MARK_FILE);
            let _ = File::create_new(MARK_FILE).and_then(|mut file| file.write_all(word.as_bytes()));
            be_the_guest(transport)
        }
        ref transport => be_the_guest(transport),
    };
    result.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "{error}");
        let is_missing = error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::NotFound);
        if is_missing { tool::MISSING.into() } else { ExitCode::FAILURE }
    })
}

/// By default, stdin is the stream and stdout is the door.
fn be_the_guest(transport: &[&str]) -> Result<(), Box<dyn Error>> {
    let served = on_one_thread(async {
        let (stdin, stdout) = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
        let (stream, door): (OwnedFd, OwnedFd) = match transport {
            [PIPES] => return serve::host(Receiver::from_owned_fd(stdin)?, Sender::from_owned_fd(stdout)?, None).await,
            [CONNECT, path] => (UnixStream::connect(path)?.into(), UnixStream::connect(path)?.into()),
            _ => (stdin, stdout),
        };
        let (reader, writer) = serve::socket(stream.try_clone()?)?.into_split();
        serve::host(reader, writer, Some((stream, serve::socket(door)?))).await
    });
    // Where the guest is not PID 1, the kernel does not do this.
    if let Some(id) = processes::own_id().filter(|_| !rustix::process::getpid().is_init()) {
        processes::kill_all(|| processes::below(id));
    }
    served
}

fn on_one_thread(work: impl Future<Output = Result<(), Box<dyn Error>>>) -> Result<(), Box<dyn Error>> {
    LocalSet::new().block_on(&tokio::runtime::Builder::new_current_thread().enable_all().build()?, work)
}

fn failed_to(step: &'static str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {step}: {error}"))
}
