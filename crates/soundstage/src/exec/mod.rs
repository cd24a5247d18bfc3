//! `soundstage exec`: runs one command in a fresh sandbox, as if it ran directly.
//!
//! The command never holds one of our own descriptors. Through a terminal it could type on the user's behalf, and
//! through a file or a folder reach what is behind it. So every byte is relayed.

mod input;
mod output;
mod terminal;

use std::fs::File;
use std::time::Duration;

use libc::c_int;
use rustix::stdio::{stderr, stdout};
use soundstage_sandbox::{Command, Control, Controls, Error, Event, Events, Process, Sandbox, Signal};
use tokio::time::{sleep, timeout};

use self::input::Input;
use self::terminal::RawMode;
use crate::args::ExecArgs;
use crate::say::{self, Failure};
use crate::signals::{self, CtrlC, Signals};

const TIMED_OUT: u8 = 124;
pub(crate) const OUR_FAILURE: u8 = 125;
const TRACE_VERSION: u32 = 1;

const PASSED_ON: [(c_int, Signal); 7] = [
    (libc::SIGALRM, Signal::Alarm),
    (libc::SIGHUP, Signal::Hangup),
    (libc::SIGINT, Signal::Interrupt),
    (libc::SIGQUIT, Signal::Quit),
    (libc::SIGTERM, Signal::Terminate),
    (libc::SIGUSR1, Signal::User1),
    (libc::SIGUSR2, Signal::User2),
];
/// How long the last output of a command that we told to end may wait for its reader.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// Long enough for a message to leave before this process stops.
const SEND_TIME: Duration = Duration::from_millis(20);

pub(crate) async fn exec(args: ExecArgs) -> Result<u8, Failure> {
    let ExecArgs { timeout: limit, trace, command: argv, sandbox } = args;
    let mut options = sandbox.options().map_err(failure)?;
    let trace_failure = |path: &std::path::Path, error| ours(format!("cannot write {}: {error}", path.display()));
    // Opened now: later, the command could have put a link in its place.
    let trace =
        trace.map(|path| File::create(&path).map_err(|error| trace_failure(&path, error)).map(|file| (path, file)));
    let trace = trace.transpose()?;
    options.hidden.extend(trace.iter().filter(|(path, _)| path.is_file()).map(|(path, _)| path.clone()));

    let terminal = terminal::size();
    let job_control = if terminal.is_some() { libc::SIGWINCH } else { libc::SIGTSTP };
    let mut signals = Signals::catch(PASSED_ON.iter().map(|(number, _)| *number).chain([job_control])).map_err(ours)?;

    let sandbox = Sandbox::start(&options).await.map_err(failure)?;
    sandbox.notices().iter().for_each(say::notice);
    let command = Command { argv, terminal, merge_output: output::is_one_file(), env: Vec::new() };
    let mut ctrl_c = None;
    let result = attend(&sandbox, command, limit, &mut signals, &mut ctrl_c).await;
    let stopped = sandbox.stop().await;

    if let Some((path, file)) = trace {
        let (requests, truncated) = (stopped.trace.entries, stopped.trace.truncated);
        let document = serde_json::json!({ "version": TRACE_VERSION, "requests": requests, "truncated": truncated });
        say::write_json(file, &document).map_err(|error| trace_failure(&path, error))?;
    }
    if let (Ok(code), Some(how)) = (&result, ctrl_c) {
        signals::share_ctrl_c(*code, how);
    }
    result
}

async fn attend(
    sandbox: &Sandbox,
    command: Command,
    limit: Option<Duration>,
    signals: &mut Signals,
    ctrl_c: &mut Option<CtrlC>,
) -> Result<u8, Failure> {
    let raw_mode = command.terminal.map(|_| RawMode::enter()).transpose().map_err(ours)?;
    let process = sandbox.spawn(command).await.map_err(failure)?;
    let Process { stdin, stdout: out, stderr: err, mut controls, events } = process;
    let input = Input::relay(stdin).map_err(ours)?;
    let outputs =
        tokio::spawn(async { tokio::join!(output::relay(Some(out), stdout()), output::relay(err, stderr())) });

    let mut exit = std::pin::pin!(follow(events, &input));
    let mut deadline = std::pin::pin!(sleep(limit.unwrap_or_default()));
    let mut told_to_end = false;
    let result = loop {
        tokio::select! {
            biased;
            result = &mut exit => break result.map_err(failure),
            number = signals.next() => {
                told_to_end |= signals::ENDING.contains(&number);
                if number == libc::SIGINT {
                    *ctrl_c = Some(CtrlC::Signalled);
                }
                pass_on(number, &mut controls).await;
            }
            () = &mut deadline, if limit.is_some() => {
                told_to_end = true;
                controls.send(Control::Signal(Signal::Kill)).await;
                let _ = timeout(LAST_WORDS, exit).await;
                break Err(Failure::new(TIMED_OUT, format!("the command ran past its limit of {:?}", limit.unwrap_or_default())));
            }
        }
    };

    if raw_mode.is_some() && input.ended_with_ctrl_c() {
        *ctrl_c = Some(CtrlC::Typed);
    }

    let killed = told_to_end && result.as_ref().map_or(true, |code| *code > 128);
    tokio::select! {
        biased;
        written = outputs => {
            let (out, err) = written.map_err(ours)?;
            out.and(err).map_err(|error| ours(format!("cannot write the command's output: {error}")))?;
        }
        () = sleep(LAST_WORDS), if killed => {}
        number = ending(signals) => return Ok(signals::exit_code(number)),
    }
    result
}

async fn follow(mut events: Events, input: &Input) -> Result<u8, Error> {
    loop {
        match events.next().await? {
            Event::InputWanted => input.wanted(),
            Event::Exited { code, input_read } => {
                input.settle(input_read);
                return Ok(code);
            }
            Event::Started | Event::NotStarted { .. } => {}
        }
    }
}

async fn pass_on(number: c_int, controls: &mut Controls) {
    if let Some((_, signal)) = PASSED_ON.iter().find(|(passed, _)| *passed == number) {
        controls.send(Control::Signal(*signal)).await;
    } else if number == libc::SIGTSTP {
        controls.send(Control::Signal(Signal::Stop)).await;
        sleep(SEND_TIME).await;
        let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::STOP);
        controls.send(Control::Signal(Signal::Continue)).await;
    } else if let Some(size) = terminal::size() {
        controls.send(Control::Resize(size)).await;
    }
}

async fn ending(signals: &mut Signals) -> c_int {
    loop {
        let number = signals.next().await;
        if signals::ENDING.contains(&number) {
            return number;
        }
    }
}

fn failure(error: Error) -> Failure {
    let code = if let Error::NotStarted { code, .. } = error { code } else { OUR_FAILURE };
    Failure::of_sandbox(code, &error)
}

fn ours(error: impl std::fmt::Display) -> Failure {
    Failure::new(OUR_FAILURE, error)
}
