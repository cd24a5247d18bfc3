//! The user's terminal, when the command gets one of its own.

use std::fs::{File, TryLockError};
use std::io;

use rustix::fs::{Mode, OFlags, open};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{OptionalActions, Termios, isatty, tcgetattr, tcgetwinsize, tcsetattr, ttyname};
use soundstage_sandbox::Size;

use crate::job::{Standing, standing_on};

/// The terminal's size, if stdin and stdout are both on it and it is ours to use. In a pipeline or in the
/// background, other programs rely on its modes.
pub(super) fn size() -> Option<Size> {
    let size = tcgetwinsize(stdout()).ok().filter(|_| isatty(stdin()) && !is_in_background())?;
    Some(Size { rows: size.ws_row, columns: size.ws_col })
}

pub(super) fn is_in_background() -> bool {
    standing_on(stdin()) == Standing::Background
}

/// Hands every key, Ctrl-C too, to the terminal inside. Dropping it restores the modes.
pub(super) struct RawMode {
    /// None if another `exec` has the modes in hand, as under `make -j`. We would save its raw ones, and restore those.
    before: Option<Termios>,
    _lock: Option<File>,
}

impl RawMode {
    pub(super) fn enter() -> io::Result<Self> {
        // A lock belongs to one opening of the device, and our siblings share stdin's.
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = ttyname(stdin(), []).and_then(|name| open(name, flags, Mode::empty())).ok().map(File::from);
        if device.as_ref().is_some_and(|device| matches!(device.try_lock(), Err(TryLockError::WouldBlock))) {
            return Ok(Self { before: None, _lock: None });
        }
        let before = tcgetattr(stdin())?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok(Self { before: Some(before), _lock: device })
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        if let Some(before) = &self.before {
            let _ = tcsetattr(stdin(), OptionalActions::Now, before);
        }
    }
}
