//! Images from the host's files. An archive is unpacked as if it were a root filesystem, and only then looked at: it
//! either is one, or is a folder that holds images.

mod folder;
mod layout;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use self::layout::Layout;
use crate::digest::Digest;
use crate::manifest::Config;
use crate::progress::{Meter, Report};
use crate::source::ARCHIVE_ENDINGS;
use crate::store::{Draft, Work};
use crate::{During, Error, Image, Progress, Reference, Store};

impl Store {
    /// Stores every image in an archive or a folder, under `name`, or the names that it has there, or the file's name.
    pub fn import(
        &self,
        path: &Path,
        name: Option<&Reference>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Vec<Image>, Error> {
        if let Some(name) = name.filter(|name| name.is_pinned()) {
            return Err(Error::unusable(name, "only a registry can vouch for a digest; name the image with a tag"));
        }
        let canonical = self.admit(path)?;
        let work = self.work(&canonical.to_string_lossy(), progress)?;
        let stem = name_from(if path.file_name().is_some() { path } else { &canonical });
        let images = self.load(&work, &canonical, name.is_some(), progress)?;
        let is_alone = images.len() == 1;
        let named = images.into_iter().map(|(image, labels)| {
            let mut names = match name {
                Some(name) => vec![name.to_string()],
                None => labels.iter().filter_map(|label| name_for(label, &stem)).collect(),
            };
            if names.is_empty() && is_alone {
                names.push(format!("{stem}:latest"));
            }
            self.name(image, names, None)
        });
        named.collect()
    }

    /// The path is the image's only name. A project can choose this file, so it must not get to redefine `debian:12`.
    pub(crate) fn obtain_path(&self, path: &Path, report: Report<'_>) -> Result<Image, Error> {
        let path = self.admit(path)?;
        let stamp = folder::stamp(&path).during(format_args!("read {}", path.display()))?;
        self.stored_or(&path.to_string_lossy(), Some(stamp.hex().into()), report, |work, report| {
            let image = self.load(work, &path, true, report)?.pop().map(|(image, _)| image);
            image.ok_or_else(|| Error::unusable(path.display(), "it holds no image"))
        })
    }

    fn admit(&self, path: &Path) -> Result<PathBuf, Error> {
        let unusable = |why: &str| Error::unusable(format_args!("{} as an image", path.display()), why);
        let canonical =
            fs::canonicalize(path).map_err(|e| unusable(&format!("{e}; expected a tar archive or a folder")))?;
        if !canonical.is_file() && !canonical.is_dir() {
            return Err(unusable("expected a tar archive or a folder"));
        }
        let store = std::path::absolute(&self.folder).during("find the current folder")?;
        let store = store.ancestors().find_map(|folder| fs::canonicalize(folder).ok());
        if store.is_some_and(|store| store.starts_with(&canonical)) {
            return Err(unusable("Soundstage keeps its own images inside it"));
        }
        Ok(canonical)
    }

    /// Each image, stored but not named, with what the archive calls it.
    fn load(
        &self,
        work: &Work,
        path: &Path,
        needs_one: bool,
        report: Report<'_>,
    ) -> Result<Vec<(Image, Vec<String>)>, Error> {
        let step = format!("import {}", path.display());
        let mut draft = Draft::new(work, "archive")?;
        let unpacked = if path.is_dir() { None } else { Some(unpack(path, &mut draft, report).during(&step)?) };
        let layout = Layout { folder: if unpacked.is_some() { draft.tree.root() } else { path }, origin: path };
        if let Some(contents) = layout.contents()? {
            if needs_one && contents.len() > 1 {
                return Err(Error::Several { path: path.into(), count: contents.len() });
            }
            let stored = contents.into_iter().map(|packed| {
                let Some(image) = self.find(&packed.config.id)? else {
                    let mut draft = Draft::new(work, packed.config.id.hex())?;
                    for (index, (name, digest)) in packed.layers.iter().enumerate() {
                        draft.add_layer(&packed.config, index, &layout.open(name)?, digest.as_ref(), report)?;
                    }
                    return Ok((self.publish(draft, &packed.config)?, packed.labels));
                };
                Ok((image, packed.labels))
            });
            return stored.collect();
        }

        let content = unpacked.map_or_else(|| folder::copy(path, &mut draft.tree, report).during(&step), Ok)?;
        if fs::read_dir(draft.tree.root()).during(&step)?.next().is_none() {
            return Err(Error::unusable(format_args!("{} as an image", path.display()), "it is empty"));
        }
        Ok(vec![(self.publish(draft, &Config::of_root(&content))?, Vec::new())])
    }
}

fn unpack(path: &Path, draft: &mut Draft, report: Report<'_>) -> std::io::Result<Digest> {
    let file = File::open(path)?;
    let mut meter = Meter::start(format!("reading {}", path.display()), Some(file.metadata()?.len()), report);
    draft.tree.apply(meter.count(file))
}

/// In an OCI layout, a label may be a whole reference or only a tag.
fn name_for(label: &str, stem: &str) -> Option<String> {
    let text = if label.contains([':', '/']) { label.into() } else { format!("{stem}:{label}") };
    text.parse::<Reference>().ok().filter(|name| !name.is_pinned()).map(|name| name.to_string())
}

/// A valid repository name, as near to the file's as can be.
pub(crate) fn name_from(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let stem = ARCHIVE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let words: Vec<_> = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_valid = |name: &String| !name.contains([':', '@']) && format!("{name}:latest").parse::<Reference>().is_ok();
    [stem.into(), words.join("-")].into_iter().find(is_valid).unwrap_or_else(|| "image".into())
}
