//! The images on disk. Locks are taken in the order of these lines.
//!
//! ```text
//! work/SUBJECT/            locked by its one user, and swept once that has died
//! catalog.json             changed under a lock on the store's folder, as is the list of images
//! images/ID/root/          whole from the moment it appears, and never changed; each handle shares a lock on ID
//! images/ID/image.json
//! ```

mod catalog;
mod draft;
mod lock;
mod work;

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{self, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::catalog::{Catalog, Named};
pub(crate) use self::draft::Draft;
use self::lock::{Kind, Lock};
pub(crate) use self::work::Work;
use crate::digest::Digest;
use crate::manifest::{Config, parse};
use crate::progress::Report;
use crate::{During, Error, Logins, Progress, Source};

const IMAGES: &str = "images";
const WORK: &str = "work";
const ROOT: &str = "root";
const RECORD: &str = "image.json";
const MIN_ID_PREFIX: usize = 4;

#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) folder: PathBuf,
    /// How long a registry may stay silent.
    pub(crate) patience: Duration,
}

/// An image that cannot be removed while this lives.
#[derive(Debug)]
pub struct Image {
    /// 64 hexadecimal digits.
    pub id: String,
    pub names: Vec<String>,
    /// Shared by every user of the image, so never to be written.
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
    _lock: Lock,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listed {
    pub id: String,
    pub names: Vec<String>,
    /// Of its files, in bytes.
    pub size: u64,
    /// When it was built, or else imported, in RFC 3339.
    pub created: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    env: Vec<(String, String)>,
    size: u64,
    created: String,
}

impl Store {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, patience: Duration::from_secs(30) }
    }

    /// The stored image if there is one and its path has not changed. Otherwise it is pulled or imported.
    pub fn obtain(&self, source: &Source, logins: &Logins, progress: &mut dyn FnMut(Progress)) -> Result<Image, Error> {
        match source {
            Source::Path(path) => self.obtain_path(path, progress),
            Source::Registry(reference) => self.stored_or(&reference.to_string(), None, progress, |work, progress| {
                self.download(work, reference, logins, progress)
            }),
        }
    }

    /// None if it would have to be pulled.
    pub fn cached(&self, reference: &crate::Reference) -> Result<Option<Image>, Error> {
        self.stored(&reference.to_string(), None)
    }

    /// By its id, or by a start of it that is no other's.
    pub fn by_id(&self, id: &str) -> Result<Image, Error> {
        let catalog = Catalog::read(&self.folder)?;
        self.open(&self.complete(id)?, &catalog)?.ok_or_else(|| Error::Unknown(id.into()))
    }

    /// The newest first.
    pub fn list(&self) -> Result<Vec<Listed>, Error> {
        let (catalog, mut listed) = (Catalog::read(&self.folder)?, Vec::new());
        for id in self.ids()? {
            if let Some(Record { size, created, .. }) = self.record(&id)? {
                listed.push(Listed { names: catalog.names_of(&id), id, size, created });
            }
        }
        listed.sort_by(|a, b| (&b.created, &a.id).cmp(&(&a.created, &b.id)));
        Ok(listed)
    }

    /// Removes a name, and the image with its last one; or by id, the image with all its names.
    ///
    /// `is_needed` gives the sandbox that needs an id. It runs with the store locked, and so must not use the store.
    pub fn remove(&self, name_or_id: &str, is_needed: &dyn Fn(&str) -> Option<String>) -> Result<(), Error> {
        let step = format!("remove {name_or_id}");
        // Looked up before locking too, since there may be no store to lock.
        self.identify(name_or_id, &Catalog::read(&self.folder)?)?;
        let (_store, mut catalog) = self.lock()?;
        let (id, name) = self.identify(name_or_id, &catalog)?;
        if let Some(name) = name.filter(|_| catalog.names_of(&id).len() > 1) {
            catalog.names.remove(&name);
            return catalog.write(&self.folder).during(step);
        }

        // Locked before asking: whoever is making a sandbox holds the image until the need is on record.
        let lock = Lock::take(&self.place(&id), Kind::ExclusiveNow);
        if let Some(sandbox) = is_needed(&id) {
            return Err(Error::Needed { image: name_or_id.into(), sandbox });
        }
        let lock = match lock {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(Error::InUse(name_or_id.into())),
            lock => lock.during(&step)?,
        };
        // The files go before the names, which frees the space that the catalog needs on a full disk.
        if let Some(lock) = lock {
            let trash = Work::adopt(&self.folder.join(WORK), &self.place(&id), lock).during(&step)?;
            self.sync_images().and_then(|()| trash.remove()).during(&step)?;
        }
        catalog.names.retain(|_, named| named.id != id);
        catalog.write(&self.folder).during(step)
    }

    /// The id that the text means, and the name if it is one.
    fn identify(&self, text: &str, catalog: &Catalog) -> Result<(String, Option<String>), Error> {
        let name = match text.parse() {
            Ok(Source::Registry(reference)) => Some(reference.to_string()),
            Ok(Source::Path(path)) => {
                fs::canonicalize(&path).or_else(|_| path::absolute(&path)).ok().map(|it| it.to_string_lossy().into())
            }
            Err(_) => None,
        };
        match name.as_ref().and_then(|name| catalog.names.get(name)) {
            Some(named) => Ok((named.id.clone(), name)),
            None => Ok((self.complete(text)?, None)),
        }
    }

    fn complete(&self, text: &str) -> Result<String, Error> {
        let start = text.strip_prefix("sha256:").unwrap_or(text);
        if Digest::from_hex(start).is_some() && self.place(start).exists() {
            return Ok(start.into());
        }
        let mut ids = self.ids()?.into_iter().filter(|id| start.len() >= MIN_ID_PREFIX && id.starts_with(start));
        match (ids.next(), ids.next()) {
            (Some(id), None) => Ok(id),
            (Some(_), Some(_)) => Err(Error::Ambiguous(text.into())),
            (None, _) => Err(Error::Unknown(text.into())),
        }
    }

    /// The image with this name and stamp, or else the one that `make` gives, which then has them.
    pub(crate) fn stored_or(
        &self,
        name: &str,
        stamp: Option<String>,
        report: Report<'_>,
        make: impl FnOnce(&Work, Report<'_>) -> Result<Image, Error>,
    ) -> Result<Image, Error> {
        let stored = || self.stored(name, stamp.as_deref());
        if let Some(image) = stored()? {
            return Ok(image);
        }
        let work = self.work(name, report)?;
        match stored()? {
            Some(image) => Ok(image),
            None => self.name(make(&work, report)?, [name.into()], stamp),
        }
    }

    fn stored(&self, name: &str, stamp: Option<&str>) -> Result<Option<Image>, Error> {
        let catalog = Catalog::read(&self.folder)?;
        let named = catalog.names.get(name).filter(|named| named.stamp.as_deref() == stamp);
        named.map_or(Ok(None), |named| self.open(&named.id, &catalog))
    }

    pub(crate) fn work(&self, subject: &str, report: Report<'_>) -> Result<Work, Error> {
        Catalog::read(&self.folder)?;
        let mut begin = || {
            for part in [IMAGES, WORK] {
                DirBuilder::new().recursive(true).mode(0o700).create(self.folder.join(part))?;
            }
            // Images have folders that anyone may write in.
            fs::set_permissions(&self.folder, Permissions::from_mode(0o700))?;
            Work::begin(&self.folder.join(WORK), subject, report)
        };
        begin().during(format_args!("write in {}", self.folder.display()))
    }

    pub(crate) fn find(&self, id: &Digest) -> Result<Option<Image>, Error> {
        self.open(id.hex(), &Catalog::read(&self.folder)?)
    }

    pub(crate) fn publish(&self, draft: Draft, config: &Config) -> Result<Image, Error> {
        let (id, step) = (config.id.hex(), format!("store the image in {}", self.folder.display()));
        let sealed = draft.seal(config).during(&step)?;
        let (_store, catalog) = self.lock()?;
        // It may have come under another name meanwhile.
        if !self.place(id).exists() {
            fs::rename(sealed, self.place(id)).and_then(|()| self.sync_images()).during(&step)?;
        }
        self.open(id, &catalog)?.ok_or_else(|| Error::Unknown(id.into()))
    }

    /// Gives the names to the image, taking them from any other.
    pub(crate) fn name(
        &self,
        image: Image,
        names: impl IntoIterator<Item = String>,
        stamp: Option<String>,
    ) -> Result<Image, Error> {
        let (_store, mut catalog) = self.lock()?;
        catalog
            .names
            .extend(names.into_iter().map(|name| (name, Named { id: image.id.clone(), stamp: stamp.clone() })));
        catalog.write(&self.folder).during(format_args!("name the image in {}", self.folder.display()))?;
        Ok(Image { names: catalog.names_of(&image.id), ..image })
    }

    fn lock(&self) -> Result<(Lock, Catalog), Error> {
        let lock = Lock::take(&self.folder, Kind::Exclusive).and_then(|lock| lock.ok_or(ErrorKind::NotFound.into()));
        Ok((lock.during(format_args!("lock {}", self.folder.display()))?, Catalog::read(&self.folder)?))
    }

    fn open(&self, id: &str, catalog: &Catalog) -> Result<Option<Image>, Error> {
        let lock = Lock::take(&self.place(id), Kind::Shared).during(format_args!("open the image {id}"))?;
        let (Some(_lock), Some(Record { env, .. })) = (lock, self.record(id)?) else { return Ok(None) };
        Ok(Some(Image { id: id.into(), names: catalog.names_of(id), root: self.place(id).join(ROOT), env, _lock }))
    }

    fn record(&self, id: &str) -> Result<Option<Record>, Error> {
        let path = self.place(id).join(RECORD);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => parse(&bytes.during(format_args!("read {}", path.display()))?, &path.to_string_lossy()),
        }
    }

    fn ids(&self) -> Result<Vec<String>, Error> {
        let entries = match fs::read_dir(self.folder.join(IMAGES)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.during(format_args!("list the images in {}", self.folder.display()))?,
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter(|name| Digest::from_hex(name).is_some()).collect())
    }

    fn place(&self, id: &str) -> PathBuf {
        self.folder.join(IMAGES).join(id)
    }

    fn sync_images(&self) -> io::Result<()> {
        File::open(self.folder.join(IMAGES))?.sync_all()
    }
}
