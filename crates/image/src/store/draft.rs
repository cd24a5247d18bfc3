//! An image on its way into the store.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::PathBuf;

use jiff::Timestamp;

use super::{RECORD, ROOT, Record, Work};
use crate::digest::{Digest, Hashed};
use crate::flatten::Tree;
use crate::manifest::Config;
use crate::progress::{Meter, Report};
use crate::{During, Error};

pub(crate) struct Draft {
    folder: PathBuf,
    pub(crate) tree: Tree,
}

impl Draft {
    pub(crate) fn new(work: &Work, name: &str) -> Result<Self, Error> {
        let folder = work.folder.join(name);
        let tree = fs::create_dir(&folder).and_then(|()| Tree::create(folder.join(ROOT)));
        Ok(Self { tree: tree.during(format_args!("make {}", folder.display()))?, folder })
    }

    /// Applies the layer at `index`. If the file's own `digest` is known, it is checked before anything is unpacked.
    pub(crate) fn add_layer(
        &mut self,
        config: &Config,
        index: usize,
        mut file: &File,
        digest: Option<&Digest>,
        report: Report<'_>,
    ) -> Result<(), Error> {
        let layer = config.layer_name(index);
        let step = format!("unpack {layer}");
        if let Some(digest) = digest {
            digest.verify(&file.rewind().and_then(|()| Hashed::new(file).finish()).during(&step)?, &layer)?;
        }
        let size = file.rewind().and_then(|()| file.metadata()).during(&step)?.len();
        let mut meter = Meter::start(format!("unpacking {layer}"), Some(size), report);
        let unpacked = self.tree.apply(meter.count(file)).during(&step)?;
        // Without this, one image could bring other files under the id of another.
        config.diff_ids[index].verify(&unpacked, format_args!("the content of {layer}"))
    }

    /// Completes the folder, and puts it on the disk.
    pub(super) fn seal(self, config: &Config) -> io::Result<PathBuf> {
        let created = format!("{:.0}", config.created.unwrap_or_else(Timestamp::now));
        let record = Record { env: config.env.clone(), size: self.tree.finish()?, created };
        fs::write(self.folder.join(RECORD), serde_json::to_vec(&record)?)?;
        // One flush, where an `fsync` for each of many thousand files would take minutes.
        rustix::fs::syncfs(File::open(&self.folder)?)?;
        Ok(self.folder)
    }
}
