//! A folder that goes when its owner does, also if the owner is killed: whoever next makes one removes the
//! folders that nobody holds a lock on.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::trees::remove;

const KEPT: &str = "kept";
const PREFIX: &str = "layer-";

pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn create(parent: &Path) -> io::Result<Self> {
        // Held until the new folder has its own lock, so that nobody takes it for a stale one.
        let everyone = File::open(parent)?;
        everyone.lock()?;
        let path = parent.join(format!("{PREFIX}{}", random_name()));
        DirBuilder::new().mode(0o700).create(&path)?;
        let scratch = Self::claim(path)?;
        let others =
            fs::read_dir(parent)?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        let stale: Vec<Self> = others.filter_map(|entry| Self::claim(entry.path()).ok()).collect();
        drop(everyone);
        drop(stale);
        Ok(scratch)
    }

    fn claim(path: PathBuf) -> io::Result<Self> {
        let lock = File::open(&path)?;
        lock.try_lock()?;
        Ok(Self { path, _lock: lock })
    }

    /// Leaves the folder until the user removes it.
    pub fn keep(&self) -> io::Result<()> {
        File::create(self.path.join(KEPT)).map(drop)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If this fails, the next sandbox tries again.
        if !self.path.join(KEPT).exists() {
            let _ = remove(&self.path);
        }
    }
}

/// 16 hexadecimal digits that no other call gives. They are not a secret.
pub fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
