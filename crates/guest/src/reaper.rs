//! Collects every process that ends, as PID 1 must, and reports on the commands among them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;

use rustix::process::{Pid, WaitOptions, WaitStatus, wait};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, oneshot};
use tokio::task::spawn_local;

#[derive(Clone, Default)]
pub(crate) struct Reaper {
    watched: Rc<RefCell<HashMap<Pid, oneshot::Sender<u8>>>>,
    stops: Rc<RefCell<HashMap<Pid, Rc<Notify>>>>,
}

impl Reaper {
    pub(crate) fn start() -> io::Result<Self> {
        let mut children = signal(SignalKind::child())?;
        let reaper = Self::default();
        let running = reaper.clone();
        spawn_local(async move {
            while children.recv().await.is_some() {
                running.collect();
            }
        });
        Ok(reaper)
    }

    /// Gives the exit code, or 128 + N after signal N. Call it with no `await` since the spawn, or the process may
    /// already have been collected.
    pub(crate) fn watch(&self, pid: Pid) -> oneshot::Receiver<u8> {
        let (sender, receiver) = oneshot::channel();
        self.watched.borrow_mut().insert(pid, sender);
        receiver
    }

    /// Is notified whenever the process stops. Call it as [`Self::watch`].
    pub(crate) fn watch_stops(&self, pid: Pid) -> Rc<Notify> {
        self.stops.borrow_mut().entry(pid).or_default().clone()
    }

    fn collect(&self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
            let Some(code) = exit_code(status) else {
                self.stops.borrow().get(&pid).inspect(|stopped| stopped.notify_one());
                continue;
            };
            self.stops.borrow_mut().remove(&pid);
            if let Some(watcher) = self.watched.borrow_mut().remove(&pid) {
                let _ = watcher.send(code);
            }
        }
    }
}

/// None if the process has only stopped.
pub(crate) fn exit_code(status: WaitStatus) -> Option<u8> {
    status.exit_status().or(status.terminating_signal().map(|n| 128 + n)).map(|code| code as u8)
}
