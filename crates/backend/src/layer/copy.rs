//! Copies a workspace into a layer, and remembers the copy as it was made.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use super::Layer;
use crate::{During, Error};

/// What was copied. The workspace may change on the host afterwards, and that is not the workload's doing.
#[derive(Default)]
pub(super) struct Baseline(HashMap<PathBuf, Stamp>);

/// Any change to a file moves its `ctime`, which no program can set back.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    changed: (i64, i64),
    modified: (i64, i64),
    mode: u32,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let (changed, modified) = ((file.ctime(), file.ctime_nsec()), (file.mtime(), file.mtime_nsec()));
        Self { inode: file.ino(), changed, modified, mode: file.mode() }
    }
}

impl Baseline {
    pub(super) fn has(&self, relative: &Path) -> bool {
        relative.as_os_str().is_empty() || self.0.contains_key(relative)
    }

    pub(super) fn is_untouched(&self, relative: &Path, now: &Metadata) -> bool {
        self.0.get(relative) == Some(&Stamp::of(now))
    }
}

impl Layer {
    pub(super) fn copy(&self, base: &Path, folder: &Path, baseline: &mut Baseline) -> Result<(), Error> {
        let step = |relative: &Path| format!("copy {} into a private layer", base.join(relative).display());
        for entry in fs::read_dir(base.join(folder)).during(step(folder))? {
            let relative = folder.join(entry.during(step(folder))?.file_name());
            if self.is_hidden(&relative) {
                continue;
            }
            let copied = match self.copy_entry(base, &relative) {
                // What the user cannot read, or what has just gone, the workload would not see under an overlay either.
                Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => None,
                copied => copied.during(step(&relative))?,
            };
            let Some(copied) = copied else { continue };
            if copied.is_dir() {
                self.copy(base, &relative, baseline)?;
            }
            baseline.0.insert(relative, Stamp::of(&copied));
        }
        let permissions = fs::metadata(base.join(folder)).during(step(folder))?.permissions();
        fs::set_permissions(self.upper().join(folder), permissions).during(step(folder))
    }

    /// Describes the copy. Sockets, pipes and devices stay behind.
    fn copy_entry(&self, base: &Path, relative: &Path) -> io::Result<Option<Metadata>> {
        let (from, to) = (base.join(relative), self.upper().join(relative));
        let metadata = from.symlink_metadata()?;
        if metadata.is_dir() {
            fs::read_dir(&from).and_then(|_| fs::create_dir(&to))?;
        } else if metadata.is_symlink() {
            symlink(from.read_link()?, &to)?;
        } else if metadata.is_file() {
            fs::copy(&from, &to)?;
            // Build tools go by these times.
            fs::File::open(&to)?.set_modified(metadata.modified()?)?;
        } else {
            return Ok(None);
        }
        self.hand_over(&to)?;
        to.symlink_metadata().map(Some)
    }
}
