//! Decides what the sandbox's file system holds. Only what is listed here gets in from the host.

pub(crate) mod etc;
mod kept;
mod masks;
mod system;
mod toolchains;
mod trust;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use soundstage_workspace::{Layer, Owner};

pub(crate) use self::masks::Anchors;
use crate::{During, Error, Mount, Spec};

pub(crate) const HOST_NAME: &str = "soundstage";
pub(crate) const OWN_FOLDER: &CStr = c"/.soundstage";
pub(crate) const GUEST: &CStr = c"/.soundstage/guest";
pub(crate) const EMPTY_FILE: &CStr = c"/.soundstage/empty";

/// Something to mount from the host.
pub(crate) struct Source {
    pub(crate) path: CString,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Read-only, and passed over if it has gone.
    System,
    Device,
    /// The workspace or a volume.
    Shared {
        writable: bool,
    },
    Private,
    /// The lower folders of overlays.
    BelowWorkspace,
    BelowRoot,
}

impl Role {
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Shared { writable: true } | Self::Private)
    }

    /// Whether its files belong to the user, and not to the workload or the system.
    pub(crate) fn is_the_users(self) -> bool {
        matches!(self, Self::Shared { .. } | Self::BelowWorkspace | Self::BelowRoot)
    }
}

/// What stands at a path. Numbers are indexes of sources.
pub(crate) enum Entry<'a> {
    Folder,
    File {
        content: Cow<'a, [u8]>,
        executable: bool,
    },
    Link(CString),
    /// A file of the host's, covered by the [`Entry::File`] at this path.
    Covered(&'static CStr),
    /// A private tmpfs, with these options.
    Memory(&'static CStr),
    /// A private folder on disk, in which more may be mounted.
    Private(usize),
    Terminals,
    Host(usize),
    Overlay {
        lower: usize,
        layer: usize,
    },
    ReadOnly,
    /// Covered by an empty file or folder.
    Hidden {
        is_folder: bool,
    },
    /// Covered by a read-only file with this content.
    Masked(&'a [u8]),
}

pub(crate) struct Layout<'a> {
    pub(crate) sources: Vec<Source>,
    /// An image. With none, the root starts empty.
    pub(crate) root: Option<Entry<'a>>,
    /// Parents come before their children.
    pub(crate) entries: Vec<(CString, Entry<'a>)>,
    /// Mounts with something hidden in them. With a link on the way to one, the cover could land elsewhere.
    pub(crate) unlinked: Vec<PathBuf>,
    pub(crate) anchors: Vec<Anchors>,
}

pub(crate) struct Planner<'a> {
    spec: &'a Spec<'a>,
    /// Who the workload is to the host.
    owner: Owner,
    sources: Vec<Source>,
    root: Option<Entry<'a>>,
    entries: BTreeMap<PathBuf, Entry<'a>>,
    /// Host paths to hide, beyond the spec's.
    secrets: BTreeSet<PathBuf>,
    /// By their mount.
    anchored: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(spec: &'a Spec<'a>, owner: Owner) -> Self {
        let (entries, secrets, anchored) = Default::default();
        Self { spec, owner, sources: Vec::new(), root: None, entries, secrets, anchored }
    }

    pub(crate) fn image_root(&mut self, image: &Path, layer: &Layer) -> Result<(), Error> {
        self.root = Some(self.layered(Some(image), Role::BelowRoot, layer)?);
        Ok(())
    }

    /// The workspace and the volumes.
    pub(crate) fn mounts(&mut self, layer: Option<&Layer>) -> Result<(), Error> {
        let (spec, directory) = (self.spec, self.spec.directory());
        match (layer, spec.workspace) {
            (Some(layer), base) => {
                let entry = self.layered(base.map(|base| base.host.as_path()), Role::BelowWorkspace, layer)?;
                self.put(directory, entry);
            }
            (None, Some(workspace)) => self.share(workspace)?,
            (None, None) => self.private(directory, "workspace", 0o755)?,
        }
        spec.volumes.iter().try_for_each(|volume| self.share(volume))
    }

    pub(crate) fn finish(mut self) -> Result<Layout<'a>, Error> {
        let spec = self.spec;
        // A read-only mount does not stop a `connect`.
        let sockets = host_sockets().filter(|socket| !self.places_of(socket).is_empty()).collect::<Vec<_>>();
        let is_wanted = |socket: &PathBuf| spec.volumes.iter().any(|volume| volume.host == *socket);
        let is_socket = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| found.file_type().is_socket());
        self.secrets.extend(sockets.into_iter().filter(|socket| is_socket(socket) && !is_wanted(socket)));

        let mut unlinked = BTreeSet::new();
        for path in std::mem::take(&mut self.secrets).iter().chain(spec.hidden) {
            for (mount, place) in self.places_of(path) {
                let Ok(found) = path.metadata() else { continue };
                if spec.pinned.contains(path) {
                    self.pin(&mount, &place, path)?;
                } else if spec.anchored.contains(path) {
                    self.anchor(&mount, &place);
                }
                self.entries.insert(place, Entry::Hidden { is_folder: found.is_dir() });
                unlinked.insert(mount);
            }
        }
        unlinked.extend(self.masks());
        let anchors = self.anchors()?;
        let entries = self.entries.into_iter().map(|(path, entry)| Ok((c_string(&path)?, entry)));
        let entries = entries.collect::<Result<_, Error>>()?;
        Ok(Layout {
            sources: self.sources,
            root: self.root,
            entries,
            unlinked: unlinked.into_iter().collect(),
            anchors,
        })
    }

    /// Each mount that shows this host path, and where. A layer leaves hidden paths out by itself.
    fn places_of(&self, path: &Path) -> Vec<(PathBuf, PathBuf)> {
        let place = |(mount, entry): (&PathBuf, &Entry<'_>)| {
            let Entry::Host(source) = entry else { return None };
            let source = &self.sources[*source];
            let below = path.strip_prefix(as_path(&source.path)).ok().filter(|_| source.role != Role::Private)?;
            let place = if below.as_os_str().is_empty() { mount.clone() } else { mount.join(below) };
            // A hidden folder on the way to another mount would take that with it.
            let is_on_the_way = matches!(self.entries.get(&place), Some(Entry::Folder));
            (!is_on_the_way && self.nearest(&place)?.0 == mount).then(|| (mount.clone(), place))
        };
        self.entries.iter().filter_map(place).collect()
    }

    /// Mounts each folder between `mount` and `place` on itself, since a mount cannot be renamed.
    fn pin(&mut self, mount: &Path, place: &Path, path: &Path) -> Result<(), Error> {
        if matches!(self.entries.get(mount), Some(Entry::Host(source)) if self.sources[*source].role.is_writable()) {
            let above = place.ancestors().zip(path.ancestors()).skip(1);
            for (guest, host) in above.take_while(|(guest, _)| guest.starts_with(mount) && *guest != mount) {
                self.share(&Mount { host: host.into(), guest: guest.into(), writable: true })?;
            }
        }
        Ok(())
    }

    fn share(&mut self, mount: &Mount) -> Result<(), Error> {
        let source = self.source(&mount.host, Role::Shared { writable: mount.writable })?;
        self.put(&mount.guest, Entry::Host(source));
        Ok(())
    }

    fn layered(&mut self, base: Option<&Path>, role: Role, layer: &Layer) -> Result<Entry<'a>, Error> {
        Ok(match base.filter(|_| !layer.is_copy()) {
            Some(base) => {
                Entry::Overlay { lower: self.source(base, role)?, layer: self.source(&layer.mounted(), Role::Private)? }
            }
            None => Entry::Host(self.source(&layer.upper(), Role::Private)?),
        })
    }

    /// On disk if the sandbox has a folder, and else in memory.
    fn private(&mut self, path: impl AsRef<Path>, name: &str, mode: u32) -> Result<(), Error> {
        let entry = match (self.spec.folder, mode) {
            (Some(_), _) => {
                let folder = self.spec.private_folder(name, mode, self.owner)?;
                Entry::Private(self.source(&folder, Role::Private)?)
            }
            (None, 0o700) => Entry::Memory(c"mode=700"),
            (None, 0o755) => Entry::Memory(c"mode=755"),
            (None, _) => Entry::Memory(c"mode=1777"),
        };
        self.put(path, entry);
        Ok(())
    }

    fn source(&mut self, path: &Path, role: Role) -> Result<usize, Error> {
        self.sources.push(Source { path: c_string(path)?, role });
        Ok(self.sources.len() - 1)
    }

    fn put(&mut self, path: impl AsRef<Path>, entry: Entry<'a>) {
        let path = path.as_ref();
        for parent in path.ancestors().skip(1).filter(|parent| parent.parent().is_some()) {
            self.entries.entry(parent.to_owned()).or_insert(Entry::Folder);
        }
        self.entries.insert(path.to_owned(), entry);
    }

    fn file(&mut self, path: impl AsRef<Path>, content: impl Into<Cow<'a, [u8]>>, executable: bool) {
        if self.is_free(path.as_ref()) {
            self.put(path, Entry::File { content: content.into(), executable });
        }
    }

    /// The entry that decides what is at this path.
    fn nearest(&self, path: &Path) -> Option<(&PathBuf, &Entry<'a>)> {
        let mut above = path.ancestors().filter_map(|path| self.entries.get_key_value(path));
        above.find(|(_, entry)| !matches!(entry, Entry::Folder))
    }

    /// Whether a mount from the host, or a link into one, already decides what is at this path.
    fn is_from_host(&self, path: &Path) -> bool {
        matches!(self.nearest(path), Some((_, Entry::Host(_) | Entry::Overlay { .. } | Entry::Link(_))))
    }

    fn is_free(&self, path: &Path) -> bool {
        !self.is_from_host(path) && matches!(self.entries.get(path), None | Some(Entry::Folder))
    }

    fn show(&mut self, path: &Path) -> Result<(), Error> {
        if self.is_free(path) && path.exists() {
            let source = self.source(path, Role::System)?;
            self.put(path, Entry::Host(source));
        }
        Ok(())
    }

    fn link(&mut self, path: &Path, target: &Path) -> Result<(), Error> {
        if self.is_free(path) && !self.entries.contains_key(path) {
            self.put(path, Entry::Link(c_string(target)?));
        }
        Ok(())
    }
}

/// Where sockets on the host are. The kernel lists each as its server spelled it, perhaps through a link.
fn host_sockets() -> impl Iterator<Item = PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path = |line: &[u8]| {
        Some(PathBuf::from(OsStr::from_bytes(&line[line.windows(2).position(|pair| pair == b" /")? + 1..])))
    };
    let spelled: BTreeSet<_> = table.split(|byte| *byte == b'\n').filter_map(path).collect();
    spelled.into_iter().filter(|path| !path.starts_with("/proc")).filter_map(|path| path.canonicalize().ok())
}

pub(crate) fn as_path(path: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

fn c_string(path: &Path) -> Result<CString, Error> {
    CString::new(path.as_os_str().as_bytes()).during(format_args!("use the path {}", path.display()))
}
