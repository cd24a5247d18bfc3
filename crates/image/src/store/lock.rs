use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// An `flock` on a folder. The kernel drops it when the process dies, so none is ever stale.
#[derive(Debug)]
pub(super) struct Lock(File);

pub(super) enum Kind {
    Shared,
    Exclusive,
    /// Fails with `WouldBlock` instead of waiting.
    ExclusiveNow,
}

impl Lock {
    /// None if the folder is not there, or if its last holder removed it.
    pub(super) fn take(folder: &Path, kind: Kind) -> io::Result<Option<Self>> {
        let attempt = || -> io::Result<Option<Self>> {
            let lock = Self(File::open(folder)?);
            match kind {
                Kind::Shared => lock.0.lock_shared()?,
                Kind::Exclusive => lock.0.lock()?,
                Kind::ExclusiveNow => lock.0.try_lock()?,
            }
            Ok((lock.0.metadata()?.ino() == fs::metadata(folder)?.ino()).then_some(lock))
        };
        loop {
            match attempt() {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                outcome => return outcome,
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread has forked shares the descriptor until it execs.
        let _ = self.0.unlock();
    }
}
