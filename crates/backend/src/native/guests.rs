//! Keeps the guest's program on disk, for `native` to mount read-only. Writing it into each sandbox would take a
//! tenth of a start, and two thirds of an idle sandbox's memory.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{StatVfsMountFlags, statvfs};
use soundstage_guest::{BINARY, FINGERPRINT};
use soundstage_tree::{Folder, replace_file};

/// Another release's goes at this age. It is written again if that release is still in use.
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// Gives its canonical path, or none if this folder will not do. No sandbox may be able to write there.
pub fn keep_guest(folder: &Path) -> Option<PathBuf> {
    let (path, user) = (folder.join(FINGERPRINT), rustix::process::geteuid().as_raw());
    // Under `sudo`, the folder may be another user's.
    let is_ours = |found: &fs::Metadata| found.uid() == user && found.mode() & 0o022 == 0;
    let is_whole =
        || path.symlink_metadata().is_ok_and(|it| it.is_file() && is_ours(&it) && it.len() == BINARY.len() as u64);
    if !is_whole() {
        let nearest = folder.ancestors().find_map(|folder| folder.metadata().ok())?;
        (nearest.uid() == user).then(|| write(folder, is_whole))?.ok()?;
    }
    let may_run = !statvfs(&path).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    path.canonicalize().ok().filter(|_| may_run && folder.metadata().is_ok_and(|found| is_ours(&found)))
}

fn write(folder: &Path, is_whole: impl Fn() -> bool) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // A file that has been replaced cannot be mounted, and another start may be about to.
    let lock = fs::File::open(folder)?;
    lock.lock()?;
    if is_whole() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)?.flatten() {
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(MAX_AGE) {
            let _ = fs::remove_file(entry.path());
        }
    }
    replace_file(&Folder::open(folder)?, FINGERPRINT.as_ref(), 0o555, |file| {
        file.write_all(BINARY)?;
        // Whatever the umask: root's workload is another user.
        file.set_permissions(fs::Permissions::from_mode(0o555))?;
        file.sync_all()
    })
}
