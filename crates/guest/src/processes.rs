//! The processes below another, as /proc shows them. The host uses this too.
//!
//! /proc may belong to an outer PID namespace, so its ids are good only for finding things in it, and a process is
//! signalled through its folder.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, pidfd_send_signal};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub id: u32,
    pub parent: u32,
    /// As `ps` spells it.
    pub state: char,
}

impl Process {
    pub fn folder(&self) -> PathBuf {
        Path::new("/proc").join(self.id.to_string())
    }

    /// It is no error if the process has ended.
    pub fn signal(&self, signal: Signal) {
        if File::open(self.folder()).is_ok_and(|folder| pidfd_send_signal(folder, signal) == Err(Errno::NOSYS)) {
            // gVisor lacks that call.
            let _ = self.pid().map(|pid| kill_process(pid, signal));
        }
    }

    /// Its id for system calls, if /proc is of our own PID namespace.
    pub fn pid(&self) -> Option<Pid> {
        Pid::from_raw(self.id.try_into().ok()?).filter(|_| own_id() == Some(std::process::id()))
    }

    fn read(id: u32) -> Option<Self> {
        // The name in brackets is the process's own to choose.
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let after_name = str::from_utf8(&stat[stat.iter().rposition(|byte| *byte == b')')? + 1..]).ok()?;
        let fields: Vec<_> = after_name.split_whitespace().collect();
        let (state, threads) = (fields.first()?.chars().next()?, *fields.get(17)?);
        // A process whose first thread has ended shows as a zombie while the others run.
        (state != 'Z' || threads != "1").then_some(Self { id, state, parent: fields.get(1)?.parse().ok()? })
    }
}

/// This process's id in /proc.
pub fn own_id() -> Option<u32> {
    fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()
}

/// Those that still run, each after its parent.
pub fn below(top: u32) -> Vec<Process> {
    let ids = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut rest: Vec<_> = ids.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?)).collect();
    let (mut found, mut parent, mut next) = (Vec::new(), Some(top), 0);
    while let Some(id) = parent {
        found.extend(rest.extract_if(.., |process| process.parent == id));
        parent = found.get(next).map(|process: &Process| process.id);
        next += 1;
    }
    found
}

/// Stops all that is below `top`, and adds those to `stopped`. Parents stop first, and should go on last, so that no
/// shell sees its job stop.
pub fn stop_all(top: u32, stopped: &mut Vec<Process>) -> io::Result<()> {
    for round in 0..2500 {
        // One that waits in the kernel stops before it runs again.
        let is_new = |process: &Process| stopped.iter().all(|known| known.id != process.id);
        let mut running = below(top);
        running.retain(|process| !"Tt".contains(process.state) && (process.state != 'D' || is_new(process)));
        if running.is_empty() {
            return Ok(());
        }
        running.iter().for_each(|process| process.signal(Signal::STOP));
        running.retain(is_new);
        stopped.extend(running);
        std::thread::sleep(std::time::Duration::from_millis(round.min(2)));
    }
    Err(io::Error::other("its processes keep running"))
}

/// Kills what `find` gives until that is nothing, since each may have forked meanwhile.
pub fn kill_all(find: impl Fn() -> Vec<Process>) {
    // One that is stuck in the kernel has its signal, and dies when it comes out.
    for _ in 0..200 {
        let found = find();
        if found.is_empty() {
            return;
        }
        found.iter().for_each(|process| process.signal(Signal::KILL));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
