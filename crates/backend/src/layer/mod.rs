//! Copy-on-write for a workspace: an overlay's upper folder where one can be mounted, and a whole copy elsewhere.

mod changes;
mod scratch;

use std::fs;
use std::io;
use std::os::unix::fs::{lchown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, mknodat};

pub use self::changes::{Change, Changes, Content, Status};
use self::scratch::Scratch;
use crate::{During, Error};

/// The folder that takes a sandbox's writes, and the one beside it that an overlay works in.
pub(crate) const UPPER: &str = "upper";
pub(crate) const WORK: &str = "work";

/// A user id and a group id.
pub(crate) type Owner = (u32, u32);

/// Removed from disk when dropped.
pub struct Layer {
    scratch: Scratch,
    base: Option<PathBuf>,
    /// Relative to the base.
    hidden: Vec<PathBuf>,
    owner: Owner,
    is_copy: bool,
}

impl Layer {
    /// An empty upper folder, but for a whiteout at each hidden path.
    pub(crate) fn for_overlay(layers: &Path, base: &Path, hidden: &[PathBuf], owner: Owner) -> Result<Self, Error> {
        let layer = Self::new(layers, Some(base), hidden, owner, false)?;
        layer.whiteouts(base, Path::new("")).during("hide paths in the workspace")?;
        Ok(layer)
    }

    /// A copy of the base without the hidden paths, or an empty folder.
    pub(crate) fn copy_of(layers: &Path, base: Option<&Path>, hidden: &[PathBuf], owner: Owner) -> Result<Self, Error> {
        let layer = Self::new(layers, base, hidden, owner, true)?;
        if let Some(base) = base {
            layer.copy(base, Path::new(""))?;
        }
        Ok(layer)
    }

    fn new(layers: &Path, base: Option<&Path>, hidden: &[PathBuf], owner: Owner, is_copy: bool) -> Result<Self, Error> {
        let step = format!("make a private layer in {}", layers.display());
        let scratch = Scratch::create(layers).during(&step)?;
        let hidden = hidden.iter().filter_map(|path| path.strip_prefix(base?).ok()).map(Path::to_owned).collect();
        let layer = Self { scratch, base: base.map(Path::to_owned), hidden, owner, is_copy };
        for folder in [layer.folder(), layer.upper(), layer.folder().join(WORK)] {
            fs::create_dir(&folder).and_then(|()| layer.hand_over(&folder)).during(&step)?;
        }
        Ok(layer)
    }

    /// Holds [`UPPER`] and [`WORK`]. It is one below the scratch folder, which stays the host user's alone.
    pub(crate) fn folder(&self) -> PathBuf {
        self.scratch.path().join("layer")
    }

    pub(crate) fn upper(&self) -> PathBuf {
        self.folder().join(UPPER)
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.is_copy
    }

    fn is_hidden(&self, relative: &Path) -> bool {
        self.hidden.iter().any(|hidden| relative.starts_with(hidden))
    }

    fn hand_over(&self, path: &Path) -> io::Result<()> {
        lchown(path, Some(self.owner.0), Some(self.owner.1))
    }

    fn whiteouts(&self, base: &Path, folder: &Path) -> io::Result<()> {
        let below = self.hidden.iter().filter_map(|hidden| hidden.strip_prefix(folder).ok()?.iter().next());
        for name in below.collect::<std::collections::BTreeSet<_>>() {
            let (relative, path) = (folder.join(name), self.upper().join(folder).join(name));
            if self.is_hidden(&relative) {
                mknodat(CWD, &path, FileType::CharacterDevice, Mode::empty(), 0)?;
            } else {
                fs::create_dir(&path)?;
                self.whiteouts(base, &relative)?;
            }
            self.hand_over(&path)?;
        }
        // A folder in the upper layer gives the merged one its mode.
        fs::set_permissions(self.upper().join(folder), fs::metadata(base.join(folder))?.permissions())
    }

    fn copy(&self, base: &Path, folder: &Path) -> Result<(), Error> {
        let step = |relative: &Path| format!("copy {} into a private layer", base.join(relative).display());
        for entry in fs::read_dir(base.join(folder)).during(step(folder))? {
            let relative = folder.join(entry.during(step(folder))?.file_name());
            if !self.is_hidden(&relative) && self.copy_entry(base, &relative).during(step(&relative))? {
                self.copy(base, &relative)?;
            }
        }
        let permissions = fs::metadata(base.join(folder)).during(step(folder))?.permissions();
        fs::set_permissions(self.upper().join(folder), permissions).during(step(folder))
    }

    /// Returns whether it was a folder. Sockets, pipes and devices stay behind.
    fn copy_entry(&self, base: &Path, relative: &Path) -> io::Result<bool> {
        let (from, to) = (base.join(relative), self.upper().join(relative));
        let metadata = from.symlink_metadata()?;
        if metadata.is_dir() {
            fs::create_dir(&to)?;
        } else if metadata.is_symlink() {
            symlink(from.read_link()?, &to)?;
        } else if metadata.is_file() {
            fs::copy(&from, &to)?;
            // Build tools go by these times.
            fs::File::open(&to)?.set_modified(metadata.modified()?)?;
        } else {
            return Ok(false);
        }
        self.hand_over(&to)?;
        Ok(metadata.is_dir())
    }
}
