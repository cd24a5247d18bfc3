//! A folder that goes when its owner does, also if the owner is killed: whoever next makes one removes the
//! folders that nobody holds a lock on.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, chmodat, openat, renameat, unlinkat};
use rustix::io::Errno;

const PREFIX: &str = "layer-";

pub(super) struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub(super) fn create(parent: &Path) -> io::Result<Self> {
        // Held until the new folder has its own lock, so that nobody takes it for a stale one.
        let everyone = File::open(parent)?;
        everyone.lock()?;
        let private = fs::Permissions::from_mode(0o700);
        let path = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?.keep();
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

    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If this fails, the next sandbox tries again.
        let _ = remove(&self.path);
    }
}

/// Removes a tree that the workload made, so of any depth and with any modes, and follows no link.
///
/// Rather than descend, it moves each folder that it meets to the top. That takes no stack and two descriptors.
fn remove(path: &Path) -> io::Result<()> {
    let top = open_folder(CWD, path)?;
    let mut waiting = vec![c".".to_owned()];
    let mut moved = 0u64;
    while let Some(name) = waiting.pop() {
        let folder = open_folder(top.as_fd(), name.as_c_str())?;
        let names: Vec<CString> =
            Dir::read_from(&folder)?.flatten().map(|entry| entry.file_name().to_owned()).collect();
        for child in names.iter().filter(|child| ![c".", c".."].contains(&child.as_c_str())) {
            match unlinkat(&folder, child, AtFlags::empty()) {
                // Systems differ on which error means "that is a folder".
                Err(Errno::ISDIR | Errno::PERM) => {
                    moved += 1;
                    let new_name = CString::new(format!("{}-{moved}", std::process::id()))?;
                    chmodat(&folder, child, Mode::RWXU, AtFlags::empty())?;
                    renameat(&folder, child, &top, &new_name)?;
                    waiting.push(new_name);
                }
                result => result?,
            }
        }
        if name.as_c_str() != c"." {
            unlinkat(&top, &name, AtFlags::REMOVEDIR)?;
        }
    }
    fs::remove_dir(path)
}

fn open_folder(parent: BorrowedFd<'_>, name: impl rustix::path::Arg) -> io::Result<OwnedFd> {
    Ok(openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}
