//! Where an image is built or taken apart, out of readers' sight.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::lock::{Kind, Lock};
use crate::digest::Digest;
use crate::progress::{Meter, Report};

/// An empty folder, removed when dropped. There is one for each subject, so two pulls of one name take turns.
pub(crate) struct Work {
    pub(crate) folder: PathBuf,
    _lock: Lock,
}

impl Work {
    pub(super) fn begin(parent: &Path, subject: &str, report: Report<'_>) -> io::Result<Self> {
        sweep(parent)?;
        let folder = parent.join(&Digest::of(subject.as_bytes()).hex()[..32]);
        let mut has_said_so = false;
        loop {
            fs::create_dir(&folder).or_else(|e| if e.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(e) })?;
            let lock = match Lock::take(&folder, Kind::ExclusiveNow) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if !std::mem::replace(&mut has_said_so, true) {
                        Meter::start(format!("waiting for another process to get {subject}"), None, report);
                    }
                    Lock::take(&folder, Kind::Exclusive)?
                }
                lock => lock?,
            };
            let Some(lock) = lock else { continue };
            if fs::read_dir(&folder)?.next().is_none() {
                return Ok(Self { folder, _lock: lock });
            }
            // The process that we waited for died.
            fs::remove_dir_all(&folder)?;
        }
    }

    /// Moves in a folder that is already locked. That takes no space, so it works on a full disk.
    pub(super) fn adopt(parent: &Path, from: &Path, lock: Lock) -> io::Result<Self> {
        sweep(parent)?;
        let folder = parent.join(from.file_name().ok_or(ErrorKind::InvalidInput)?);
        fs::rename(from, &folder).map(|()| Self { folder, _lock: lock })
    }

    /// As dropping does, but tells of a failure.
    pub(super) fn remove(self) -> io::Result<()> {
        fs::remove_dir_all(&self.folder)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Removes what dead processes left.
fn sweep(parent: &Path) -> io::Result<()> {
    for entry in fs::read_dir(parent)? {
        let folder = entry?.path();
        if let Ok(Some(lock)) = Lock::take(&folder, Kind::ExclusiveNow) {
            drop(Work { folder, _lock: lock });
        }
    }
    Ok(())
}
