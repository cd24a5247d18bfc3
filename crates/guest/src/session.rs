//! Leads the session of a command that has a terminal.
//!
//! When a session's leader ends, the kernel hangs up the terminal's foreground group. Were the command the leader,
//! that would kill the server that `sh -c 'server &'` left. So the leader is a process that only waits for the command,
//! and takes the foreground before it ends.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Signal, WaitOptions, getpid, ioctl_tiocsctty, kill_process, kill_process_group, setpgid, wait};
use rustix::stdio::stdin;
use rustix::termios::tcsetpgrp;
use soundstage_wire::tool::GUEST;

pub(crate) const FLAG: &str = "--lead";
/// The leader stops whenever the command does, which is how the guest learns of it.
pub(crate) const FOLLOW: &str = "--follow";

/// Called between fork and exec, in a new session. It returns in a child, which writes its id to `report`.
pub(crate) fn split(report: BorrowedFd<'_>, may_stop: bool) -> io::Result<()> {
    ioctl_tiocsctty(stdin())?;
    // SAFETY: the guest has one thread, so no lock is held and both sides may do anything.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            setpgid(None, None)?;
            take_the_foreground()?;
            Ok(rustix::io::write(report, &getpid().as_raw_pid().to_ne_bytes()).map(drop)?)
        }
        // An exec closes the guest's descriptors.
        _ => Err(Command::new(GUEST).arg0("soundstage-session").arg(FLAG).args(may_stop.then_some(FOLLOW)).exec()),
    }
}

/// Returns the command's exit code.
pub(crate) fn lead(follows: bool) -> u8 {
    while let Ok(Some((pid, status))) = wait(WaitOptions::UNTRACED) {
        if let Some(code) = crate::reaper::exit_code(status) {
            let _ = take_the_foreground();
            return code;
        }
        if follows {
            let _ = kill_process(getpid(), Signal::STOP);
        } else if status.stopping_signal() == Some(libc::SIGTSTP) {
            // After Ctrl-Z, there is no shell to bring the command back.
            let _ = kill_process_group(pid, Signal::CONT);
        }
    }
    125
}

fn take_the_foreground() -> io::Result<()> {
    // SAFETY: neither action needs a handler.
    unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
    let taken = tcsetpgrp(stdin(), getpid());
    // SAFETY: as above.
    unsafe { libc::signal(libc::SIGTTOU, libc::SIG_DFL) };
    Ok(taken?)
}
