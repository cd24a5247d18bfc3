//! Copy-on-write for a workspace: an overlay's upper folder where one can be mounted, and a whole copy elsewhere.

mod apply;
mod baseline;
mod binary;
mod changes;
mod copy;
mod diff;
mod hunks;
mod mask;
mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, lchown};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde::{Deserialize, Serialize};

pub use self::apply::Applied;
use self::baseline::Baseline;
pub use self::changes::{Change, Changes, Content, Status};
pub use self::diff::Diff;
pub use self::mask::Mask;
use crate::Owner;
use crate::error::{During, Error};
use crate::stored::{self, Bytes, Digest};

/// The folder that takes a sandbox's writes, and the one beside it that an overlay works in.
pub const UPPER: &str = "upper";
pub const WORK: &str = "work";

const HEADER: &str = "layer.json";
const BASELINE: &str = "baseline.json";
const MAX_DEPTH: usize = 128;

pub struct Recipe<'a> {
    /// Must not exist. The caller removes it, also after a failure.
    pub folder: &'a Path,
    pub base: Option<&'a Path>,
    /// Absolute. Those outside the base are ignored.
    pub hidden: &'a [PathBuf],
    pub masks: &'a [Mask],
    pub owner: Owner,
    /// Saves a baseline, without which there is no [`Layer::open`], [`Layer::diff`] or [`Layer::apply`].
    pub lasting: bool,
}

pub struct Layer {
    folder: PathBuf,
    base: Option<PathBuf>,
    /// Relative to the base.
    hidden: Vec<PathBuf>,
    /// Relative to the base, with the digests of the first and the latest mask that was put there.
    masks: BTreeMap<PathBuf, Vec<Digest>>,
    is_copy: bool,
    lasting: bool,
    baseline: OnceLock<Baseline>,
}

/// Written last, so that a layer that has one is complete.
#[derive(Serialize, Deserialize)]
struct Header {
    base: Option<Bytes>,
    hidden: Vec<Bytes>,
    #[serde(default)]
    masks: Vec<(Bytes, Vec<Digest>)>,
    is_copy: bool,
}

impl Layer {
    /// An empty upper folder, but for a whiteout at each hidden path.
    pub fn overlay(recipe: &Recipe<'_>) -> Result<Self, Error> {
        let layer = Self::new(recipe, false)?;
        let mut baseline = Baseline::default();
        if let Some(base) = recipe.base {
            layer.whiteouts(base, Path::new(""), recipe.owner).during("hide paths in", base)?;
            if recipe.lasting {
                baseline = Baseline::of_host(&layer, base)?;
            }
        }
        layer.complete(baseline, recipe)
    }

    /// A copy of the base without the hidden paths, or an empty folder.
    pub fn copy(recipe: &Recipe<'_>) -> Result<Self, Error> {
        let layer = Self::new(recipe, true)?;
        let baseline = recipe.base.map(|base| copy::fill(&layer, base, recipe.owner)).transpose()?;
        layer.complete(baseline.unwrap_or_default(), recipe)
    }

    /// Nothing if no lasting layer was completed there.
    pub fn open(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(stored::load(&folder.join(HEADER))?.map(|Header { base, hidden, masks, is_copy }| Self {
            folder: folder.to_owned(),
            base: base.map(Bytes::into_path),
            hidden: hidden.into_iter().map(Bytes::into_path).collect(),
            masks: masks.into_iter().map(|(path, digests)| (path.into_path(), digests)).collect(),
            is_copy,
            lasting: true,
            baseline: OnceLock::new(),
        }))
    }

    fn new(&Recipe { folder, base, hidden, masks, owner, lasting }: &Recipe<'_>, is_copy: bool) -> Result<Self, Error> {
        let hidden = hidden.iter().filter_map(|path| path.strip_prefix(base?).ok()).map(Path::to_owned).collect();
        let masks = masks.iter().filter_map(|mask| Some((mask.path.strip_prefix(base?).ok()?.to_owned(), Vec::new())));
        let (masks, base) = (masks.collect(), base.map(Path::to_owned));
        let layer =
            Self { folder: folder.to_owned(), base, hidden, masks, is_copy, lasting, baseline: OnceLock::new() };
        let make = || {
            DirBuilder::new().mode(0o700).create(folder)?;
            [layer.mounted(), layer.upper(), layer.mounted().join(WORK)]
                .iter()
                .try_for_each(|folder| fs::create_dir(folder).and_then(|()| hand_over(folder, owner)))
        };
        make().during("make a private layer in", folder)?;
        Ok(layer)
    }

    fn complete(mut self, baseline: Baseline, recipe: &Recipe<'_>) -> Result<Self, Error> {
        self.put_masks(recipe.masks, recipe.owner, true)?;
        if self.lasting {
            // After a power cut, a file that the copy lost would pass for one that the sandbox deleted.
            if self.is_copy && self.base.is_some() {
                let sync = |folder| Ok(rustix::fs::syncfs::<fs::File>(folder)?);
                fs::File::open(&self.folder).and_then(sync).during("write", &self.folder)?;
            }
            baseline.save(&self.folder.join(BASELINE))?;
            self.save_header()?;
            return Ok(self);
        }
        Ok(Self { baseline: baseline.into(), ..self })
    }

    fn save_header(&self) -> Result<(), Error> {
        let hidden = self.hidden.iter().map(|path| Bytes::of(path)).collect();
        let masks = self.masks.iter().map(|(path, digests)| (Bytes::of(path), digests.clone())).collect();
        let header = Header { base: self.base.as_deref().map(Bytes::of), hidden, masks, is_copy: self.is_copy };
        stored::save(&self.folder.join(HEADER), &header)
    }

    /// Holds [`UPPER`] and [`WORK`]. It is one below the layer's own folder, which stays the host user's alone.
    pub fn mounted(&self) -> PathBuf {
        self.folder.join("layer")
    }

    pub fn upper(&self) -> PathBuf {
        self.mounted().join(UPPER)
    }

    pub fn is_copy(&self) -> bool {
        self.is_copy
    }

    fn baseline(&self) -> Result<&Baseline, Error> {
        match self.baseline.get() {
            Some(baseline) => Ok(baseline),
            None => self.saved_baseline().map(|baseline| self.baseline.get_or_init(|| baseline)),
        }
    }

    /// Read afresh, since another process may have applied.
    fn saved_baseline(&self) -> Result<Baseline, Error> {
        Baseline::load(&self.folder.join(BASELINE))?.ok_or(Error::NoBaseline)
    }

    fn is_hidden(&self, relative: &Path) -> bool {
        self.hidden.iter().any(|hidden| relative.starts_with(hidden))
    }

    /// Whether the host's content at this path stays out of the layer and its baseline.
    fn is_withheld(&self, relative: &Path) -> bool {
        self.is_hidden(relative) || self.is_masked(relative)
    }

    fn whiteouts(&self, base: &Path, folder: &Path, owner: Owner) -> io::Result<()> {
        let below = self.hidden.iter().filter_map(|hidden| hidden.strip_prefix(folder).ok()?.iter().next());
        for name in below.collect::<BTreeSet<_>>() {
            let (relative, path) = (folder.join(name), self.upper().join(folder).join(name));
            if self.is_hidden(&relative) {
                mknodat(CWD, &path, FileType::CharacterDevice, Mode::empty(), 0)?;
            } else {
                fs::create_dir(&path)?;
                self.whiteouts(base, &relative, owner)?;
            }
            hand_over(&path, owner)?;
        }
        // A folder in the upper layer gives the merged one its mode.
        fs::set_permissions(self.upper().join(folder), fs::metadata(base.join(folder))?.permissions())
    }
}

fn hand_over(path: &Path, owner: Owner) -> io::Result<()> {
    lchown(path, Some(owner.0), Some(owner.1))
}

/// What the user cannot read, or what has just gone, the workload would not see under an overlay either.
fn if_visible<T>(result: io::Result<Option<T>>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => Ok(None),
        result => result,
    }
}
