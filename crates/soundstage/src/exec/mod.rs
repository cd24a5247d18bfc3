//! `soundstage exec` and `shell`: run one command in a sandbox, as if it ran directly.
//!
//! The command never holds one of our own descriptors. Through a terminal it could type on the user's behalf, and
//! through a file or a folder reach what is behind it. So every byte is relayed.

mod input;
mod output;
mod summary;
mod suspend;
mod terminal;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use libc::c_int;
use rustix::stdio::{stderr, stdout};
use soundstage_sandbox::trace::{Document, har};
use soundstage_sandbox::{
    Command, Control, Controls, Error, Event, Events, Named, Options, Process, Review, Sandbox, Settings, Signal,
    State, Temporary, show_size,
};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use self::input::Input;
use self::summary::Summary;
use self::terminal::RawMode;
use crate::args::{CommandArgs, ShellArgs};
use crate::clones::SERVICES;
use crate::place::{Kept, Place, either};
use crate::progress::Meter;
use crate::say::{self, Failure};
use crate::signals::{self, CtrlC, Signals};

const TIMED_OUT: u8 = 124;
pub(crate) const OUR_FAILURE: u8 = 125;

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

pub(crate) async fn shell(ShellArgs { script, arguments, common }: ShellArgs, place: &Place) -> Result<u8, Failure> {
    let script = script.unwrap_or_else(|| "if command -v bash >/dev/null; then exec bash; else exec sh; fi".into());
    exec(common, [vec!["sh".into(), "-c".into(), script], arguments].concat(), place).await
}

pub(crate) async fn exec(args: CommandArgs, argv: Vec<OsString>, place: &Place) -> Result<u8, Failure> {
    let CommandArgs { name, idle_timeout, timeout, trace, sandbox } = args;
    let name = crate::named::or_variable(name).map_err(ours)?;
    if name.is_none() && idle_timeout.is_some() {
        return Err(ours("--idle-timeout is for a sandbox with a --name"));
    }
    let given = sandbox.settings(&[("timeout", timeout.as_deref()), ("idle-timeout", idle_timeout.as_deref())]);
    let mut given = Settings { remote: place.0.clone(), ..given.map_err(failure)? };
    let Some(profile) = given.profiles.first().filter(|_| name.is_none() && place.0.is_none()) else {
        let ended = run(name.map(|name| place.named(name)), false, &given, argv, trace).await;
        return ended.map(Ended::share_ctrl_c);
    };
    // `soundstage allow` needs a name to call it by, and a keeper to ask.
    let prefix = String::from_iter(profile.as_str().chars().take(40));
    let temporary = Temporary::reserve(&prefix, State::of_user(), SERVICES).await.map_err(failure)?;
    given.hidden.extend(trace.iter().flat_map(std::path::absolute));
    let ended = run(Some(Kept::Here(temporary.named.clone())), true, &given, argv, trace).await;
    temporary.end().await.map_err(failure)?.iter().for_each(say::notice);
    ended.map(Ended::share_ctrl_c)
}

/// How a command ended.
struct Ended {
    code: u8,
    ctrl_c: Option<CtrlC>,
    our_failure: Option<u8>,
}

impl Ended {
    /// This may end the process, so it comes last.
    fn share_ctrl_c(self) -> u8 {
        self.ctrl_c.inspect(|how| signals::share_ctrl_c(self.code, *how));
        self.our_failure.unwrap_or(self.code)
    }
}

async fn run(
    kept: Option<Kept>,
    is_temporary: bool,
    given: &Settings,
    argv: Vec<OsString>,
    trace: Option<PathBuf>,
) -> Result<Ended, Failure> {
    let named = if let Some(Kept::Here(named)) = &kept { Some(named.clone()) } else { None };
    let (sandbox, file) = enter(kept, given, trace.as_deref()).await.map_err(failure)?;
    sandbox.notices().iter().for_each(say::notice);
    if let Some(name) = named.as_ref().filter(|_| is_temporary).map(Named::name) {
        say::notice(format!("this sandbox is {name}. To let it reach another host: soundstage allow {name} HOST"));
    }
    let summary = named.and_then(|named| Summary::begin(named, is_temporary, sandbox.options()));
    // Until now, a signal has ended us and whatever we had started.
    let terminal = terminal::size();
    let job_control = if terminal.is_some() { libc::SIGWINCH } else { libc::SIGTSTP };
    let mut signals = Signals::catch(PASSED_ON.iter().map(|(number, _)| *number).chain([job_control])).map_err(ours)?;

    // Stopped, we could not keep to a time limit.
    let (may_stop, merge_output) = (terminal.is_some() && given.timeout.is_none(), output::is_one_file());
    let command = Command { argv, env: sandbox.habits(), terminal, merge_output, may_stop, ..Command::default() };
    let mut seen = Seen::default();
    let result = attend(&sandbox, command, given.timeout, &mut signals, &mut seen).await;
    let memory = sandbox.memory_limit();
    let mut stopped = sandbox.stop().await;

    let written = match file {
        Some(file)
            if trace.iter().any(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("har"))) =>
        {
            say::write_json(file, &har(&stopped.trace.entries))
        }
        Some(file) => say::write_json(file, &Document::from(std::mem::take(&mut stopped.trace))),
        None => Ok(()),
    };
    let unwritten = written.err().zip(trace).map(|(error, path)| format!("cannot write {}: {error}", path.display()));
    let Review { mut notices, out_of_memory, over_disk, failure, contacts } = stopped.review;
    if let Some(summary) = summary.filter(|_| seen.has_started) {
        summary.tell(&contacts, &mut notices).await;
    }
    notices.iter().for_each(say::notice);
    if out_of_memory || seen.out_of_memory {
        let limit = memory.map(|limit| format!(" Its limit is {}; --memory sets it", show_size(limit)));
        say::notice(format!(
            "the sandbox ran out of memory, and the kernel killed a process.{}",
            limit.unwrap_or_default()
        ));
    }
    // That says more than the broken stream does.
    let result = result
        .or_else(|error| if failure.is_some() && error.code == OUR_FAILURE { Ok(OUR_FAILURE) } else { Err(error) });
    let our_failure = failure.into_iter().chain(unwritten).map(|failure| ours(failure).report()).max();
    if let Some(reason) = over_disk {
        return Err(
            ours(reason).with_hint("--disk sets the limit. A named sandbox keeps its files, and can still delete some")
        );
    }
    result.map(|code| Ended { code, ctrl_c: seen.ctrl_c, our_failure })
}

/// Also opens the trace's file, before the command could put a link in its place.
async fn enter(kept: Option<Kept>, given: &Settings, trace: Option<&Path>) -> Result<(Sandbox, Option<File>), Error> {
    let open = |options: &Options| trace.map(|path| options.create_file(path)).transpose();
    if let Some(kept) = kept {
        let sandbox = either!(kept, enter(given, trace.is_some(), &mut Meter::watcher()))?;
        return open(sandbox.options()).map(|file| (sandbox, file));
    }
    let state = State::of_user();
    let mut options = Options::new(&given.clone().over_files(&state, SERVICES)?, state)?;
    let file = open(&options)?;
    options.has_detailed_trace = file.is_some();
    options.hidden.extend(trace.filter(|path| path.is_file()).map(Path::to_owned));
    Ok((Sandbox::start(options, &mut Meter::watcher()).await?, file))
}

/// What happened while the command ran, beyond its result.
#[derive(Default)]
struct Seen {
    has_started: bool,
    ctrl_c: Option<CtrlC>,
    out_of_memory: bool,
}

async fn attend(
    sandbox: &Sandbox,
    command: Command,
    limit: Option<Duration>,
    signals: &mut Signals,
    seen: &mut Seen,
) -> Result<u8, Failure> {
    let mut raw_mode = command.terminal.map(|_| RawMode::enter()).transpose().map_err(ours)?;
    let process = sandbox.spawn(command).await.map_err(failure)?;
    seen.has_started = true;
    let Process { stdin, stdout: out, stderr: err, mut controls, events } = process;
    let input = Input::relay(stdin).map_err(ours)?;
    let outputs =
        tokio::spawn(async { tokio::join!(output::relay(Some(out), stdout()), output::relay(err, stderr())) });

    let stopped = Notify::new();
    let mut exit = std::pin::pin!(follow(events, &input, &stopped, &mut seen.out_of_memory));
    let mut deadline = std::pin::pin!(sleep(limit.unwrap_or_default()));
    let timed_out =
        || Failure::new(TIMED_OUT, format!("the command ran past its limit of {:?}", limit.unwrap_or_default()));
    let mut told_to_end = false;
    let result = loop {
        tokio::select! {
            biased;
            result = &mut exit => break result.map_err(failure),
            number = signals.next() => {
                told_to_end |= signals::ENDING.contains(&number);
                if number == libc::SIGINT {
                    seen.ctrl_c = Some(CtrlC::Signalled);
                }
                pass_on(number, &mut controls).await;
            }
            // Only the guest's word says that it has stopped.
            () = stopped.notified(), if raw_mode.is_some() && limit.is_none() => {
                let number = suspend::until_resumed(&mut raw_mode, signals).await;
                told_to_end |= number.is_some();
                pass_on(number.unwrap_or(libc::SIGWINCH), &mut controls).await;
                controls.send(Control::Signal(Signal::Continue)).await;
            }
            () = &mut deadline, if limit.is_some() => {
                told_to_end = true;
                controls.send(Control::Signal(Signal::Kill)).await;
                let _ = timeout(LAST_WORDS, exit).await;
                break Err(timed_out());
            }
        }
    };

    if raw_mode.is_some() && input.ended_with_ctrl_c() {
        seen.ctrl_c = Some(CtrlC::Typed);
    }

    let killed = told_to_end && result.as_ref().map_or(true, |code| *code > 128);
    tokio::select! {
        biased;
        written = outputs => {
            let (out, err) = written.map_err(ours)?;
            if let (Err(error), true) = (out.and(err), result.is_ok()) {
                return Err(ours(format!("cannot write the command's output: {error}")));
            }
        }
        () = sleep(LAST_WORDS), if killed => {}
        // Only the guest's word says that the command has ended.
        () = deadline, if limit.is_some() && !killed => return result.and(Err(timed_out())),
        number = ending(signals) => return Ok(signals::exit_code(number)),
    }
    result
}

async fn follow(mut events: Events, input: &Input, stopped: &Notify, ran_out: &mut bool) -> Result<u8, Error> {
    loop {
        match events.next().await? {
            Event::InputWanted => input.wanted(),
            Event::Stopped => stopped.notify_one(),
            Event::Exited { code, input_read, out_of_memory } => {
                *ran_out = out_of_memory;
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
