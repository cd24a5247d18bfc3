//! The folders that hold images: what `docker save` writes, and the OCI image layout.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::Deserialize;

use crate::digest::Digest;
use crate::flatten::resolve;
use crate::manifest::{Config, Descriptor, Document, for_this_machine, parse, read_document};
use crate::{During, Error};

/// The annotations that name an image, the fuller first.
const LABELS: [&str; 2] = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];

pub(super) struct Layout<'a> {
    pub(super) folder: &'a Path,
    /// What the user named, for messages.
    pub(super) origin: &'a Path,
}

pub(super) struct Packed {
    pub(super) config: Config,
    /// Each one's path in the layout, and the digest of that file where one is stated.
    pub(super) layers: Vec<(String, Option<Digest>)>,
    pub(super) labels: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

impl Layout<'_> {
    /// Each image once, or None if this is a root filesystem.
    pub(super) fn contents(&self) -> Result<Option<Vec<Packed>>, Error> {
        // Docker 25 and later write both layouts, and this one has the names. A root filesystem can have a
        // `manifest.json` of its own, so the name alone proves nothing.
        let saved = self.read("manifest.json").and_then(|bytes| parse::<Vec<Saved>>(&bytes, "manifest.json"));
        let all: Vec<_> = match saved {
            Ok(saved) if !saved.is_empty() => saved.into_iter().map(|it| self.saved(it)).collect::<Result<_, _>>()?,
            _ if self.open("oci-layout").is_ok() => {
                let index: Document = parse(&self.read("index.json")?, "index.json")?;
                let manifests = for_this_machine(index.manifests.unwrap_or_default())?;
                manifests.into_iter().map(|it| self.indexed(it)).collect::<Result<_, _>>()?
            }
            _ if self.has_saved_layers() => {
                return Err(Error::unusable(self.origin.display(), "it has layers, but no valid manifest.json"));
            }
            _ => return Ok(None),
        };
        let mut distinct = Vec::<Packed>::new();
        for packed in all {
            match distinct.iter_mut().find(|other| other.config.id == packed.config.id) {
                Some(other) => other.labels.extend(packed.labels),
                None => distinct.push(packed),
            }
        }
        Ok(Some(distinct))
    }

    fn saved(&self, saved: Saved) -> Result<Packed, Error> {
        let stated = |name: &str| Digest::from_hex(Path::new(name).file_stem()?.to_str()?);
        let layers = saved.layers.unwrap_or_default();
        let config = Config::parse(&self.read(&saved.config)?, stated(&saved.config).as_ref(), layers.len())?;
        // Tools disagree on what a layer's file is named after. The configuration's digests cover its content.
        let layers = layers.into_iter().map(|name| (name, None)).collect();
        Ok(Packed { config, layers, labels: saved.repo_tags.unwrap_or_default() })
    }

    fn indexed(&self, entry: Descriptor) -> Result<Packed, Error> {
        let blob = |digest: &Digest| format!("blobs/sha256/{}", digest.hex());
        let labels = LABELS.iter().find_map(|key| entry.annotations.as_ref()?.get(*key)).cloned().into_iter().collect();
        let manifest = Document::listing(entry).resolve(|digest| self.read(&blob(digest)))?;
        let id = &manifest.config.digest;
        let config = Config::parse(&self.read(&blob(id))?, Some(id), manifest.layers.len())?;
        let layers = manifest.layers.into_iter().map(|layer| (blob(&layer.digest), Some(layer.digest))).collect();
        Ok(Packed { config, layers, labels })
    }

    /// As in an archive that was cut short, or that Docker wrote before 1.10.
    fn has_saved_layers(&self) -> bool {
        let mut entries = fs::read_dir(self.folder).into_iter().flatten().flatten();
        entries.any(|entry| match entry.file_name().to_str() {
            Some("blobs") => entry.path().join("sha256").is_dir(),
            name => name.and_then(Digest::from_hex).is_some() && entry.path().join("layer.tar").exists(),
        })
    }

    /// `docker save` links a repeated layer to its first copy, so links are followed, but only inside the layout.
    pub(super) fn open(&self, name: &str) -> Result<File, Error> {
        let file = resolve(self.folder, Path::new(name)).and_then(|path| {
            // Opening a FIFO would wait for ever.
            if fs::metadata(&path)?.is_file() { File::open(path) } else { Err(io::Error::other("it is not a file")) }
        });
        file.during(format_args!("read {name:?} in {}", self.origin.display()))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        read_document(self.open(name)?).during(format_args!("read {name:?} in {}", self.origin.display()))
    }
}
