//! One cgroup that we made, and those that a killed process left behind.
//!
//! The maker holds a lock on its folder. The kernel lets go of that when the maker dies, which a process in any PID
//! namespace can tell.

use std::fmt::Display;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::hierarchy::{Controller, Version};

const PREFIX: &str = "soundstage-";
/// A process in the middle of a slow system call delays both freezing and dying.
const TIME_TO_FREEZE: Duration = Duration::from_secs(10);
const TIME_TO_DIE: Duration = Duration::from_secs(2);

/// Empty if it cannot be read.
pub(crate) fn read(cgroup: &Path, file: &str) -> String {
    fs::read_to_string(cgroup.join(file)).unwrap_or_default().trim_end().to_owned()
}

pub(crate) fn write(cgroup: &Path, file: &str, value: impl Display) -> io::Result<()> {
    File::options().write(true).open(cgroup.join(file))?.write_all(value.to_string().as_bytes())
}

pub(crate) fn new_name() -> String {
    format!("{PREFIX}{:016x}", random())
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) controllers: Vec<Controller>,
    version: Version,
    lock: File,
}

impl Folder {
    pub(crate) fn make(parent: &Path, version: Version) -> io::Result<Self> {
        // Until it is locked, another process's sweep may take it for a leftover.
        for _ in 0..100 {
            let path = parent.join(new_name());
            fs::create_dir(&path)?;
            match lock(&path) {
                Ok(lock) => return Ok(Self { path, controllers: Vec::new(), version, lock }),
                Err(error) if was_swept(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other("something keeps removing it"))
    }

    /// Moving a whole process takes a lock that waits for an RCU grace period, and a thread that moves itself does not.
    fn members(&self) -> &'static str {
        match self.version {
            Version::One => "tasks",
            Version::Two => "cgroup.procs",
        }
    }

    pub(crate) fn door(&self) -> io::Result<OwnedFd> {
        Ok(File::options().write(true).open(self.path.join(self.members()))?.into())
    }

    pub(crate) fn admit(&self, pid: u32) -> io::Result<()> {
        let is_inside = || read(&self.path, self.members()).lines().any(|member| member.parse() == Ok(pid));
        // 0 would mean ourselves.
        if pid != 0 && (is_inside() || write(&self.path, "cgroup.procs", pid).map(|()| is_inside())?) {
            return Ok(());
        }
        Err(io::Error::other("it has ended"))
    }

    pub(crate) fn oom_kills(&self) -> u64 {
        let file = if self.version == Version::One { "memory.oom_control" } else { "memory.events" };
        read(&self.path, file).lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
    }

    pub(crate) fn freeze(&self, frozen: bool) -> io::Result<()> {
        let holds = || match self.version {
            Version::One => {
                // Asked each time, since a process that was forking can miss the request.
                let state = if frozen { "FROZEN" } else { "THAWED" };
                write(&self.path, "freezer.state", state).map(|()| read(&self.path, "freezer.state") == state)
            }
            Version::Two => write(&self.path, "cgroup.freeze", u8::from(frozen))
                .map(|()| read(&self.path, "cgroup.events").contains("frozen 1") == frozen),
        };
        let mut outcome = Ok(false);
        retry(TIME_TO_FREEZE, || {
            outcome = holds();
            matches!(outcome, Ok(false))
        });
        if outcome? {
            return Ok(());
        }
        thaw(&self.path);
        Err(io::Error::new(io::ErrorKind::TimedOut, "a process is stuck in the kernel"))
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.lock.as_fd()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.controllers.contains(&Controller::Freezer) {
            thaw(&self.path);
        }
        remove(&self.path, TIME_TO_DIE);
    }
}

/// Removes the leftovers in each of `parents`, looking at no more than `most` folders in each, from a random one on.
pub(crate) fn sweep(parents: &[PathBuf], most: usize) {
    let mut patience = Duration::ZERO;
    for parent in parents {
        let names = fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let names: Vec<_> = names.filter(|name| name.to_str().is_some_and(is_ours)).collect();
        let start = random() as usize % names.len().max(1);
        for path in names.iter().cycle().skip(start).take(most.min(names.len())).map(|name| parent.join(name)) {
            let Ok(_lock) = lock(&path) else { continue };
            // Its processes were killed along with its maker, but could not die until now.
            if thaw(&path) {
                patience = TIME_TO_DIE;
            }
            remove(&path, patience);
        }
    }
}

fn is_ours(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|id| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn lock(path: &Path) -> io::Result<File> {
    let folder = File::open(path)?;
    folder.try_lock()?;
    // A sweep may have come and gone since it was opened.
    fs::metadata(path).map(|_| folder)
}

fn was_swept(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::WouldBlock)
        || error.raw_os_error() == Some(rustix::io::Errno::NODEV.raw_os_error())
}

/// Says whether it was frozen.
fn thaw(cgroup: &Path) -> bool {
    [("freezer.state", "THAWED"), ("cgroup.freeze", "0")].into_iter().any(|(file, thawed)| {
        !["", thawed].contains(&read(cgroup, file).as_str()) && write(cgroup, file, thawed).is_ok()
    })
}

fn remove(cgroup: &Path, patience: Duration) {
    retry(patience, || fs::remove_dir(cgroup).is_err_and(|error| error.kind() == io::ErrorKind::ResourceBusy));
}

fn retry(patience: Duration, mut again: impl FnMut() -> bool) {
    let (deadline, mut pause) = (Instant::now() + patience, Duration::from_micros(100));
    while again() && Instant::now() < deadline {
        sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}
