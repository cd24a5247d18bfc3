//! Gets the image that a container starts from.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use soundstage_engine::{Engine, Login, Progress};

use super::{Docker, Image, unless};
use crate::{During, Error};

/// For a remote engine, if no image is named. It is Debian with git and curl.
pub const DEFAULT_IMAGE: &str = "buildpack-deps:bookworm-scm";

impl Docker {
    /// Returns false if the engine does not have it.
    pub fn use_image(&mut self, name: &str) -> Result<bool, Error> {
        let Some(found) = unless(&[404], self.engine()?.get(&format!("/images/{name}/json")))? else {
            return Ok(false);
        };
        let variables = found["Config"]["Env"].as_array().into_iter().flatten().filter_map(|text| text.as_str());
        let env = variables.filter_map(|text| text.split_once('=')).map(|(name, value)| (name.into(), value.into()));
        self.image = Some(Image { id: found["Id"].as_str().unwrap_or(name).into(), env: env.collect() });
        Ok(true)
    }

    pub fn pull(&mut self, name: &str, login: Option<&Login>, progress: &mut dyn FnMut(Progress)) -> Result<(), Error> {
        self.engine()?.pull(name, login, progress)?;
        self.use_new_image(name)
    }

    /// The Dockerfile's folder is the context, less `left_out`.
    pub fn build(
        &mut self,
        dockerfile: &Path,
        left_out: &[PathBuf],
        logins: &[(String, Login)],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), Error> {
        let context = dockerfile.parent().unwrap_or(dockerfile);
        let id = self.engine()?.build(dockerfile, context, left_out, logins, progress)?;
        self.use_new_image(&id)
    }

    /// Gives the engine an image from our own store.
    pub fn adopt(&mut self, id: &str, root: &Path, env: &[(String, String)]) -> Result<(), Error> {
        let name = format!("soundstage-image:{id}");
        if !self.use_image(&name)? {
            let (engine, (mut reader, writer)) = (self.engine()?, io::pipe().during("make a pipe")?);
            let pack = || {
                let root = soundstage_tree::Place::source(root, None)?;
                soundstage_tree::pack(&root, ".".as_ref(), (0, 0), &[], io::BufWriter::new(writer))
            };
            let (imported, packed) = std::thread::scope(|scope| {
                let packer = scope.spawn(pack);
                let imported = engine.import(&name, &mut reader);
                drop(reader);
                (imported, packer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            });
            if imported.is_ok() && packed.is_err() {
                let _ = engine.delete(&format!("/images/{name}"));
            }
            imported?;
            packed.during("read the image")?;
            self.use_new_image(&name)?;
        }
        self.image.iter_mut().for_each(|image| image.env = env.to_vec());
        Ok(())
    }

    fn use_new_image(&mut self, name: &str) -> Result<(), Error> {
        if self.use_image(name)? { Ok(()) } else { Err(io::ErrorKind::NotFound).during(format_args!("find {name}")) }
    }
}

/// An image with nothing but these links, on which the host's root is mounted.
pub(super) fn skeleton(engine: &Engine, links: &[(&Path, &Path)]) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    links.hash(&mut hasher);
    let name = format!("soundstage-root:{:016x}", hasher.finish());
    if unless(&[404], engine.get(&format!("/images/{name}/json")))?.is_none() {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, target) in links {
            let mut header = header(0o777, 0);
            header.set_entry_type(tar::EntryType::Symlink);
            tar.append_link(&mut header, path.strip_prefix("/").unwrap_or(path), target).during("make an image")?;
        }
        engine.import(&name, &mut &tar.into_inner().during("make an image")?[..])?;
    }
    Ok(name)
}

/// Of a file of root's.
pub(super) fn header(mode: u32, size: usize) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
