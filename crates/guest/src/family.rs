//! Tells which processes a command started, however they have detached themselves since.
//!
//! Each command gets a limit on file locks of its own. The kernel has not enforced that limit since 2.4, but it is
//! inherited through every fork, `setsid` and exec. A cgroup for each command would need privileges.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use soundstage_guest::processes::{self, Process};

#[derive(Clone, Copy)]
pub(crate) struct Family(u64);

impl Family {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let most = getrlimit(Resource::Locks).maximum.unwrap_or(u64::MAX).min(1 << 52);
        Self(most.saturating_sub(COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    /// Marks this process.
    pub(crate) fn join(self) -> io::Result<()> {
        Ok(setrlimit(Resource::Locks, Rlimit { current: Some(self.0), maximum: Some(self.0) })?)
    }

    pub(crate) fn kill(self) {
        processes::kill_all(|| {
            let (mut all, mut members) =
                (processes::own_id().map(processes::below).unwrap_or_default(), HashSet::new());
            all.retain(|process| {
                (members.contains(&process.parent) || self.marks(process)) && members.insert(process.id)
            });
            all
        });
    }

    fn marks(self, process: &Process) -> bool {
        let limits = fs::read_to_string(process.folder().join("limits")).unwrap_or_default();
        let locks = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
        locks.and_then(|locks| locks.split_whitespace().nth(1)?.parse().ok()) == Some(self.0)
    }
}
