//! The user's terminal, when the command gets one of its own.

use std::io;

use rustix::process::getpgrp;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{OptionalActions, Termios, isatty, tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr};
use soundstage_sandbox::Size;

/// The terminal's size, if stdin and stdout are both on it and it is ours to use. In a pipeline or in the
/// background, other programs rely on its modes.
pub(super) fn size() -> Option<Size> {
    let size = tcgetwinsize(stdout()).ok().filter(|_| isatty(stdin()) && !is_in_background())?;
    Some(Size { rows: size.ws_row, columns: size.ws_col })
}

pub(super) fn is_in_background() -> bool {
    tcgetpgrp(stdin()).is_ok_and(|foreground| foreground != getpgrp())
}

/// Hands every key, Ctrl-C too, to the terminal inside. Dropping it restores the modes.
pub(super) struct RawMode(Termios);

impl RawMode {
    pub(super) fn enter() -> io::Result<Self> {
        let before = tcgetattr(stdin())?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok(Self(before))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
