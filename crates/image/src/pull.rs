use std::fs::File;

use crate::manifest::Config;
use crate::progress::{Meter, Report};
use crate::registry::Registry;
use crate::store::{Draft, Work};
use crate::{During, Error, Image, Logins, Progress, Reference, Store};

impl Store {
    /// Asks the registry what the reference means now, and downloads that image unless it is here.
    pub fn pull(
        &self,
        reference: &Reference,
        logins: &Logins,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Image, Error> {
        let work = self.work(&reference.to_string(), progress)?;
        self.name(self.download(&work, reference, logins, progress)?, [reference.to_string()], None)
    }

    pub(crate) fn download(
        &self,
        work: &Work,
        reference: &Reference,
        logins: &Logins,
        report: Report<'_>,
    ) -> Result<Image, Error> {
        Meter::start(format!("looking up {reference}"), None, report);
        let mut registry = Registry::new(reference, logins, self.patience)?;
        let manifest = registry.manifest()?;
        let id = &manifest.config.digest;
        if let Some(image) = self.find(id)? {
            return Ok(image);
        }
        let config = Config::parse(&registry.document("blobs", id)?, Some(id), manifest.layers.len())?;
        let mut draft = Draft::new(work, "image")?;
        for (index, layer) in manifest.layers.iter().enumerate() {
            let path = work.folder.join("layer");
            let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
            let file = file.during(format_args!("make {}", path.display()))?;
            let step = format!("downloading {}", config.layer_name(index));
            registry.download(layer, &file, &mut Meter::start(step, Some(layer.size), report))?;
            draft.add_layer(&config, index, &file, Some(&layer.digest), report)?;
        }
        self.publish(draft, &config)
    }
}
