//! Tells whether a file has changed without reading it.

use rustix::fs::{FileType, Stat};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::Owner;

const SECOND: i64 = 1_000_000_000;

/// Any change to a file moves its `ctime`, which no program can set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub inode: u64,
    pub mode: u32,
    pub size: u64,
    pub owner: Owner,
    pub modified: i64,
    pub changed: i64,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between architectures")]
    pub(crate) fn of(stat: &Stat) -> Self {
        Self {
            inode: stat.st_ino as u64,
            mode: stat.st_mode as u32,
            size: stat.st_size as u64,
            owner: (stat.st_uid, stat.st_gid),
            modified: nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }

    pub(crate) fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode)
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.kind() == FileType::Directory
    }

    pub(crate) fn is_file(&self) -> bool {
        self.kind() == FileType::RegularFile
    }

    pub(crate) fn is_link(&self) -> bool {
        self.kind() == FileType::Symlink
    }

    /// A socket, a pipe or a device.
    pub(crate) fn is_special(&self) -> bool {
        !(self.is_folder() || self.is_file() || self.is_link())
    }

    /// The kind and the permissions, without the set-id and sticky bits.
    pub(crate) fn plain_mode(&self) -> u32 {
        self.mode & !0o7000
    }

    /// Some file systems round times down, by up to two seconds.
    pub(crate) fn is_older_than(&self, time: i64) -> bool {
        self.changed.saturating_add(if self.changed % SECOND == 0 { 2 * SECOND } else { 0 }) < time
    }
}

/// By the clock that stamps files. It moves in ticks, and a second change within a tick may leave a stamp as it was.
pub(crate) fn now() -> i64 {
    let time = clock_gettime(ClockId::RealtimeCoarse);
    nanoseconds(time.tv_sec, time.tv_nsec)
}

fn nanoseconds(seconds: i64, rest: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(rest)
}
