//! Copy-on-write for a workspace: an overlay's upper folder where one can be mounted, and a whole copy elsewhere.

mod changes;
mod copy;
mod scratch;

use std::fs;
use std::io;
use std::os::unix::fs::lchown;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, mknodat};

pub use self::changes::{Change, Changes, Content, Status};
use self::copy::Baseline;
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
    /// A copy has one, and an overlay does not.
    baseline: Option<Baseline>,
}

impl Layer {
    /// An empty upper folder, but for a whiteout at each hidden path.
    pub(crate) fn for_overlay(layers: &Path, base: &Path, hidden: &[PathBuf], owner: Owner) -> Result<Self, Error> {
        let layer = Self::new(layers, Some(base), hidden, owner)?;
        layer.whiteouts(base, Path::new("")).during("hide paths in the workspace")?;
        Ok(layer)
    }

    /// A copy of the base without the hidden paths, or an empty folder.
    pub(crate) fn copy_of(layers: &Path, base: Option<&Path>, hidden: &[PathBuf], owner: Owner) -> Result<Self, Error> {
        let mut layer = Self::new(layers, base, hidden, owner)?;
        let mut baseline = Baseline::default();
        if let Some(base) = base {
            layer.copy(base, Path::new(""), &mut baseline)?;
        }
        layer.baseline = Some(baseline);
        Ok(layer)
    }

    fn new(layers: &Path, base: Option<&Path>, hidden: &[PathBuf], owner: Owner) -> Result<Self, Error> {
        let step = format!("make a private layer in {}", layers.display());
        let scratch = Scratch::create(layers).during(&step)?;
        let hidden = hidden.iter().filter_map(|path| path.strip_prefix(base?).ok()).map(Path::to_owned).collect();
        let layer = Self { scratch, base: base.map(Path::to_owned), hidden, owner, baseline: None };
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
        self.baseline.is_some()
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
}
