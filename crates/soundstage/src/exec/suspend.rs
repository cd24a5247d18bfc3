//! Ctrl-Z: when the command stops on its terminal, we stop on the user's, and their shell brings both back.

use std::time::Duration;

use libc::c_int;
use rustix::process::{Signal, kill_current_process_group};
use tokio::time::{sleep, timeout};

use super::terminal::{RawMode, is_in_background};
use crate::signals::Signals;

/// Time for the output with which the command gave the screen back, and for a signal that came while we were stopped.
const SETTLE: Duration = Duration::from_millis(100);

/// Returns once we are in front again, or else with a signal that asks us to end.
pub(super) async fn until_resumed(raw_mode: &mut Option<RawMode>, signals: &mut Signals) -> Option<c_int> {
    sleep(SETTLE).await;
    *raw_mode = None;
    // The whole group, as the terminal would: a script may have called us. With no shell to resume it, this does nothing.
    let _ = kill_current_process_group(Signal::TSTP);
    while is_in_background() {
        if let Ok(number) = timeout(SETTLE, super::ending(signals)).await {
            return Some(number);
        }
        let _ = kill_current_process_group(Signal::TTOU);
    }
    *raw_mode = RawMode::enter().ok();
    None
}
