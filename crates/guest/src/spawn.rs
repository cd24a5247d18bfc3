//! Starts a command's process, on pipes or on a terminal.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use rustix::fs::{Mode, OFlags, fcntl_setfl, open};
use rustix::pipe::{PipeFlags, fcntl_setpipe_size, pipe_with};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit, setsid};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, ptsname, unlockpt};
use rustix::termios::{InputModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};
use soundstage_wire::message::{Command, INPUT_SAMPLE, Size};
use tokio::io::unix::AsyncFd;

use crate::family::Family;
use crate::session;

/// The limit on open files that the guest started with. It takes more for itself, but a program that uses `select`
/// breaks with more.
static USUAL_FILES: LazyLock<Rlimit> = LazyLock::new(|| {
    let usual = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: usual.maximum, ..usual });
    usual
});

/// The guest's end of a pipe or a terminal.
pub(crate) type End = Rc<AsyncFd<OwnedFd>>;

pub(crate) struct Process {
    /// Our child. On a terminal, that is the leader of the command's session.
    pub(crate) child: Pid,
    pub(crate) pid: Pid,
    pub(crate) family: Family,
    pub(crate) stdin: End,
    pub(crate) stdout: End,
    pub(crate) stderr: Option<End>,
    pub(crate) input: Input,
}

pub(crate) enum Input {
    Terminal(End),
    /// The command's own end of its stdin, kept to count what it left unread.
    Pipe(Rc<OwnedFd>),
}

pub(crate) fn spawn(command: &Command) -> io::Result<Process> {
    let (program, arguments) = command.argv.split_first().ok_or(io::ErrorKind::NotFound)?;
    let mut process = std::process::Command::new(program);
    process.args(arguments).env_clear().envs(command.env.iter().cloned()).current_dir(&command.directory);

    let (stdin, stdout, input, their_stdin, their_stdout) = match command.terminal {
        Some(size) => {
            let (ours, theirs) = terminal(size)?;
            (ours.clone(), ours.clone(), Input::Terminal(ours), theirs.try_clone()?, theirs)
        }
        None => {
            let (their_stdin, stdin) = pipe_with(PipeFlags::CLOEXEC)?;
            fcntl_setpipe_size(&stdin, INPUT_SAMPLE)?;
            let (stdout, their_stdout) = pipe_with(PipeFlags::CLOEXEC)?;
            (end(stdin)?, end(stdout)?, Input::Pipe(their_stdin.try_clone()?.into()), their_stdin, their_stdout)
        }
    };
    let (stderr, their_stderr) = if command.merge_output {
        (None, their_stdout.try_clone()?)
    } else {
        let (ours, theirs) = pipe_with(PipeFlags::CLOEXEC)?;
        (Some(end(ours)?), theirs)
    };
    process.stdin(their_stdin).stdout(their_stdout).stderr(their_stderr);
    let (reports, report) = command.terminal.map(|_| pipe_with(PipeFlags::CLOEXEC)).transpose()?.unzip();
    let family = Family::new();
    start_a_session(&mut process, family, report, command.may_stop);

    let child = Pid::from_child(&process.spawn()?);
    drop(process);
    let mut id = [0; 4];
    reports.map(|reports| rustix::io::read(reports, &mut id)).transpose()?;
    let pid = Pid::from_raw(i32::from_ne_bytes(id)).unwrap_or(child);
    Ok(Process { child, pid, family, stdin, stdout, stderr, input })
}

/// The kernel gives one error for a missing program and for its missing interpreter.
pub(crate) fn program_exists(command: &Command) -> bool {
    let Some(program) = command.argv.first() else { return false };
    let is_in = |folder: &Path| Path::new(&command.directory).join(folder).join(program).is_file();
    if program.as_encoded_bytes().contains(&b'/') {
        return is_in(Path::new(""));
    }
    let path = command.env.iter().rfind(|(name, _)| name == "PATH");
    path.is_some_and(|(_, path)| std::env::split_paths(path).any(|folder| is_in(&folder)))
}

#[allow(unsafe_code)]
fn start_a_session(process: &mut std::process::Command, family: Family, report: Option<OwnedFd>, may_stop: bool) {
    let files = *USUAL_FILES;
    let enter = move || {
        setsid()?;
        family.join()?;
        setrlimit(Resource::Nofile, files)?;
        report.as_ref().map_or(Ok(()), |report| session::split(report.as_fd(), may_stop))
    };
    // SAFETY: the closure runs between fork and exec. The guest has one thread, so no lock is held there.
    unsafe { process.pre_exec(enter) };
}

#[allow(unsafe_code)]
fn end(fd: OwnedFd) -> io::Result<End> {
    fcntl_setfl(&fd, OFlags::NONBLOCK)?;
    // SAFETY: the `AsyncFd` owns the descriptor, and behind an `Rc` nothing can close or replace it.
    Ok(Rc::new(unsafe { AsyncFd::register(fd) }?))
}

fn terminal(size: Size) -> io::Result<(End, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let ours = openpt(flags)?;
    unlockpt(&ours)?;
    // gVisor opens the other end only by its name.
    let by_name = |_| open(ptsname(&ours, [])?, flags.into(), Mode::empty());
    let theirs = ioctl_tiocgptpeer(&ours, flags).or_else(by_name)?;
    let mut modes = tcgetattr(&theirs)?;
    modes.input_modes |= InputModes::IUTF8;
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    let ours = end(ours)?;
    resize(&ours, size)?;
    Ok((ours, theirs))
}

pub(crate) fn resize(terminal: &End, size: Size) -> io::Result<()> {
    Ok(tcsetwinsize(terminal, Winsize { ws_row: size.rows, ws_col: size.columns, ws_xpixel: 0, ws_ypixel: 0 })?)
}
