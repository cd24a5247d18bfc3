//! The machine of a guest that is our own child, as on `native` and `local`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Signal, WaitId, WaitIdOptions, pidfd_send_signal, waitid};
use soundstage_cgroup::Group;
use soundstage_guest::processes::{self, Process};
use soundstage_wire::message::Setup;
use soundstage_workspace::Layer;

use crate::{During, Error, Machine, Started};

/// The guest's program, to run outside a sandbox.
pub(crate) struct GuestProgram(File);

impl GuestProgram {
    pub(crate) fn new() -> io::Result<Self> {
        let mut file = File::from(memfd_create("soundstage-guest", MemfdFlags::CLOEXEC)?);
        file.write_all(soundstage_guest::BINARY)?;
        Ok(Self(file))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(format!("/proc/self/fd/{}", self.0.as_raw_fd()));
        command.arg0("soundstage-guest").env_clear().current_dir("/");
        command
    }
}

pub(crate) struct Child {
    handle: OwnedFd,
    /// Its id in /proc, which may belong to an outer PID namespace.
    pub(crate) id: u32,
    pub(crate) group: Group,
    /// It is PID 1 of a namespace. The kernel lets that end only after every other process there.
    is_init: bool,
    /// Where there is no freezer: the processes that we stopped, in that order.
    stopped: Mutex<Vec<Process>>,
}

impl Child {
    pub(crate) fn new(handle: OwnedFd, group: Group, is_init: bool) -> Result<Self, Error> {
        let mut child = Self { handle, id: 0, group, is_init, stopped: Mutex::default() };
        child.id = id_in_proc(child.handle.as_fd())?;
        Ok(child)
    }

    /// Call it once the guest has been admitted to its cgroup.
    pub(crate) fn into_started(
        self,
        [stream, door]: [UnixStream; 2],
        setup: Setup,
        layer: Option<Layer>,
        directory: PathBuf,
        env: Vec<(OsString, OsString)>,
    ) -> Started {
        let (notices, unlimited) = (Vec::new(), self.group.notice());
        Started { stream, door: Some(door), machine: Box::new(self), setup, layer, directory, env, notices, unlimited }
    }

    fn guest(&self) -> Process {
        Process { id: self.id, parent: 0, state: 'S' }
    }

    fn is_alive(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.id != 0 && matches!(waitid(WaitId::PidFd(self.handle.as_fd()), peek), Ok(None))
    }

    fn freeze_by_signals(&self, frozen: bool) -> io::Result<()> {
        let mut stopped = self.stopped.lock().unwrap_or_else(PoisonError::into_inner);
        if !frozen {
            stopped.drain(..).rev().for_each(|process| process.signal(Signal::CONT));
            return Ok(());
        }
        // Without a namespace, the guest must stay awake to clean up if we are killed.
        if self.is_init {
            self.guest().signal(Signal::STOP);
            stopped.push(self.guest());
        }
        processes::stop_all(self.id, &mut stopped)
    }
}

impl Machine for Child {
    fn kill(&self) {
        if !self.is_init && self.is_alive() {
            let _ = self.group.freeze(false);
            processes::kill_all(|| processes::below(self.id));
        }
        let _ = pidfd_send_signal(&self.handle, Signal::KILL);
        let _ = self.group.freeze(false);
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::PidFd(self.handle.as_fd()), WaitIdOptions::EXITED));
    }

    fn freeze(&self, frozen: bool) -> Result<(), Error> {
        let step = if frozen { "pause the sandbox" } else { "resume the sandbox" };
        if self.is_alive() && !self.group.freeze(frozen).during(step)? {
            self.freeze_by_signals(frozen).inspect_err(|_| drop(self.freeze_by_signals(false))).during(step)?;
        }
        Ok(())
    }

    fn is_idle(&self) -> bool {
        has_no_children(self.id)
    }

    fn oom_kills(&self) -> u64 {
        self.group.oom_kills()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The guest adopts every orphan, so this means that nothing else runs.
pub(crate) fn has_no_children(id: u32) -> bool {
    fs::read(format!("/proc/{id}/task/{id}/children")).is_ok_and(|children| children.is_empty())
}

pub(crate) fn id_in_proc(handle: BorrowedFd<'_>) -> Result<u32, Error> {
    const FIND: &str = "find the sandbox in /proc";
    let facts = fs::read_to_string(format!("/proc/self/fdinfo/{}", handle.as_raw_fd())).during(FIND)?;
    let id = facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok());
    id.ok_or(io::Error::other("the kernel gives no id")).during(FIND)
}
