//! An open folder, and the steps that can be taken from it without following a link.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use rustix::fs::{
    AtFlags, CWD, Dir, FileType, Gid, Mode, OFlags, Stat, Uid, chmod, chownat, fstat, mkdirat, openat, renameat,
    statat, symlinkat, unlinkat,
};
use rustix::io::Errno;
use rustix::process::geteuid;
use rustix::thread::{CapabilitySet, capabilities};

const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

pub struct Folder(OwnedFd, Option<(Uid, Gid)>);

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Folder {
    /// Links in `path` are followed, so it must be one that the workload cannot change.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(openat(CWD, path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?, None))
    }

    /// For root: what the `make_` methods make below it will belong to this folder's owner.
    pub fn for_its_owner(self) -> io::Result<Self> {
        let Stat { st_uid, st_gid, .. } = fstat(&self)?;
        Ok(Self(self.0, geteuid().is_root().then(|| (Uid::from_raw(st_uid), Gid::from_raw(st_gid)))))
    }

    fn hand_over(&self, name: &OsStr) -> io::Result<()> {
        self.1.map_or(Ok(()), |(uid, gid)| Ok(chownat(self, name, Some(uid), Some(gid), AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub(crate) fn child(&self, name: &OsStr) -> io::Result<Self> {
        match openat(self, name, OFlags::PATH | OFlags::DIRECTORY | NO_LINK, Mode::empty()) {
            Err(Errno::NOTDIR) if self.kind(name)? == Some(FileType::Symlink) => {
                Err(io::Error::other(format!("{name:?} is a link, which is not followed")))
            }
            opened => Ok(Self(opened?, self.1)),
        }
    }

    /// The folder at a relative path, made if it is missing.
    pub fn make_folders(&self, path: &Path) -> io::Result<Self> {
        plain(path)?.into_iter().try_fold(self.child(".".as_ref())?, |folder, name| {
            match mkdirat(&folder, name, Mode::from_raw_mode(0o777)) {
                Ok(()) => folder.hand_over(name).and_then(|()| folder.child(name)),
                Err(Errno::EXIST) => folder.child(name),
                Err(error) => Err(error.into()),
            }
        })
    }

    /// Makes an empty file at a relative path, unless a file is there.
    pub fn make_file(&self, path: &Path) -> io::Result<()> {
        let (folder, name) = self.make_parent(path)?;
        match folder.kind(name)? {
            None => folder.create(name, 0o644).and_then(|_| folder.hand_over(name)),
            Some(FileType::RegularFile) => Ok(()),
            Some(_) => Err(io::Error::other(format!("{name:?} is not a plain file"))),
        }
    }

    /// Makes a link at a relative path, unless something is there.
    pub fn make_link(&self, path: &Path, target: &Path) -> io::Result<()> {
        let (folder, name) = self.make_parent(path)?;
        match symlinkat(target, &folder, name) {
            Ok(()) => folder.hand_over(name),
            Err(Errno::EXIST) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn make_parent<'a>(&self, path: &'a Path) -> io::Result<(Self, &'a OsStr)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok((self.make_folders(parent)?, name))
    }

    pub(crate) fn create(&self, name: &OsStr, mode: u32) -> io::Result<File> {
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | NO_LINK;
        Ok(openat(self, name, flags, Mode::from_raw_mode(mode))?.into())
    }

    /// None if nothing is there.
    pub(crate) fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match statat(self, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            stat => Ok(Some(stat?)),
        }
    }

    pub(crate) fn kind(&self, name: &OsStr) -> io::Result<Option<FileType>> {
        Ok(self.stat(name)?.as_ref().map(kind))
    }

    /// Opens a file or a folder to read it. A pipe that has taken its place does not block.
    pub(crate) fn read(&self, name: &OsStr) -> io::Result<File> {
        Ok(openat(self, name, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | NO_LINK, Mode::empty())?.into())
    }

    /// In order.
    pub(crate) fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in Dir::new(self.read(".".as_ref())?)? {
            let name = OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned();
            names.extend((name != "." && name != "..").then_some(name));
        }
        names.sort();
        Ok(names)
    }

    /// Gives the owner `rights` over a file or a folder for as long as the result lives: the workload may have taken
    /// them away.
    pub(crate) fn unlock(&self, name: &OsStr, stat: &Stat, rights: Mode) -> io::Result<Option<Unlocked>> {
        if Mode::from_raw_mode(stat.st_mode).contains(rights) || can_override_modes() {
            return Ok(None);
        }
        let handle = openat(self, name, OFlags::PATH | NO_LINK, Mode::empty())?;
        let mode = Mode::from_raw_mode(fstat(&handle)?.st_mode);
        set_mode(handle.as_fd(), mode | rights)?;
        Ok(Some(Unlocked { handle, mode }))
    }
}

/// Root in a pod cannot.
fn can_override_modes() -> bool {
    geteuid().is_root() && capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::DAC_OVERRIDE))
}

pub(crate) struct Unlocked {
    handle: OwnedFd,
    mode: Mode,
}

impl Drop for Unlocked {
    fn drop(&mut self) {
        let _ = set_mode(self.handle.as_fd(), self.mode);
    }
}

/// `fchmodat` follows links, and `fchmod` needs the very rights that may be missing.
pub(crate) fn set_mode(handle: BorrowedFd<'_>, mode: Mode) -> io::Result<()> {
    Ok(chmod(format!("/proc/self/fd/{}", handle.as_raw_fd()), mode)?)
}

pub(crate) fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

/// The names in a path that stays below its start.
pub(crate) fn plain(path: &Path) -> io::Result<Vec<&OsStr>> {
    let name = |component| match component {
        Component::Normal(name) => Some(Ok(name)),
        Component::CurDir => None,
        _ => Some(Err(io::Error::other("it leads out of the folder"))),
    };
    path.components().filter_map(name).collect()
}

/// Makes something under a passing name, and then renames it over `name`. After a failure, what was there still is.
pub(crate) fn replace(folder: &Folder, name: &OsStr, make: impl FnOnce(&OsStr) -> io::Result<()>) -> io::Result<()> {
    let draft = OsString::from(format!(".soundstage-{}.new", rustix::process::getpid().as_raw_pid()));
    let _ = unlinkat(folder, &draft, AtFlags::empty());
    let result = make(&draft).and_then(|()| match renameat(folder, &draft, folder, name) {
        // A file that is a mount of its own can only be written in place.
        Err(Errno::BUSY) => {
            let mut target = File::from(openat(folder, name, OFlags::WRONLY | NO_LINK, Mode::empty())?);
            io::copy(&mut folder.read(&draft)?, &mut target)?;
            let length = target.stream_position()?;
            target.set_len(length)
        }
        renamed => Ok(renamed?),
    });
    let _ = unlinkat(folder, &draft, AtFlags::empty());
    result
}

/// Replaces a file whole or not at all, so that a full disk loses nothing.
pub fn replace_file(
    folder: &Folder,
    name: &OsStr,
    mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    replace(folder, name, |draft| fill(&mut folder.create(draft, mode)?))
}

/// Replaces a file that only its owner may read, and waits until the disk has its content.
pub fn save(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    replace_file(&Folder::open(folder)?, name.as_ref(), 0o600, |file| {
        io::Write::write_all(file, content).and_then(|()| file.sync_all())
    })
}
