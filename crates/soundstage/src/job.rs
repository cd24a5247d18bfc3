//! Where we stand in the terminal's job control.

use std::os::fd::{AsFd, AsRawFd};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    /// The file is not our controlling terminal.
    Unrelated,
    /// In front, and first in the session: no shell shares the terminal with us.
    Leader,
    Foreground,
    Background,
}

/// A session or a group whose leader is outside our PID namespace, as in some containers, has the id 0. rustix's
/// `Pid` cannot hold that, so this asks libc. Two such ids cannot be told apart, and count as the same.
#[allow(unsafe_code)]
pub(crate) fn standing_on(terminal: impl AsFd) -> Standing {
    let fd = terminal.as_fd().as_raw_fd();
    // SAFETY: these calls take and return plain numbers, and `terminal` keeps the descriptor open.
    let (session, its_session, group, its_group) =
        unsafe { (libc::getsid(0), libc::tcgetsid(fd), libc::getpgrp(), libc::tcgetpgrp(fd)) };
    if session != its_session {
        Standing::Unrelated
    } else if group != its_group {
        Standing::Background
    } else if u32::try_from(session) == Ok(std::process::id()) {
        Standing::Leader
    } else {
        Standing::Foreground
    }
}
