//! The signals that are sent to Soundstage itself.

use std::fs::File;
use std::future::poll_fn;
use std::io;
use std::task::Poll;
use std::time::Duration;

use libc::c_int;
use rustix::process::{self, getpid};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;

use crate::job::{Standing, standing_on};

/// Those that ask a program to end.
pub(crate) const ENDING: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

pub(crate) struct Signals(Vec<(c_int, Signal)>);

impl Signals {
    pub(crate) fn catch(numbers: impl IntoIterator<Item = c_int>) -> io::Result<Self> {
        let wanted = numbers.into_iter().filter(|number| *number != libc::SIGHUP || !is_under_nohup());
        wanted.map(|number| Ok((number, signal(SignalKind::from_raw(number))?))).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) async fn next(&mut self) -> c_int {
        poll_fn(|cx| {
            let arrived =
                self.0.iter_mut().find_map(|(number, signal)| signal.poll_recv(cx).is_ready().then_some(*number));
            arrived.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// Gives the exit code for the first signal that asks us to end. If the caller is too busy to end in good order,
/// copying a large workspace say, the process ends anyway: the kernel then ends the sandbox.
pub(crate) fn interruption() -> io::Result<oneshot::Receiver<u8>> {
    const GRACE: Duration = Duration::from_secs(3);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = {
        let _entered = runtime.enter();
        Signals::catch(ENDING)?
    };
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        let code = exit_code(runtime.block_on(signals.next()));
        let _ = sender.send(code);
        std::thread::sleep(GRACE);
        std::process::exit(code.into());
    })?;
    Ok(receiver)
}

pub(crate) fn exit_code(number: c_int) -> u8 {
    128 + number as u8
}

/// How the user's Ctrl-C reached us.
#[derive(Clone, Copy)]
pub(crate) enum CtrlC {
    /// The terminal signalled its whole foreground group.
    Signalled,
    /// The terminal was in raw mode, so only we know of it.
    Typed,
}

/// If Ctrl-C ended the command, this lets it end the script that called us too. A shell stops its script only if it
/// got the signal itself and its child died of it: an exit code of 130 will not do. Anywhere else this returns.
#[allow(unsafe_code)]
pub(crate) fn share_ctrl_c(code: u8, how: CtrlC) {
    let is_in_foreground =
        || File::open("/dev/tty").is_ok_and(|terminal| standing_on(terminal) == Standing::Foreground);
    if code != exit_code(libc::SIGINT) || !is_in_foreground() {
        return;
    }
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    let _ = match how {
        CtrlC::Signalled => process::kill_process(getpid(), process::Signal::INT),
        CtrlC::Typed => process::kill_current_process_group(process::Signal::INT),
    };
}

#[allow(unsafe_code)]
fn is_under_nohup() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the current one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
