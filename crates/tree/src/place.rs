//! Finds what a path of the user's names, where a workload may have put links along it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags, openat};

use crate::at;
use crate::folder::Folder;

const MAX_LINKS: usize = 40;

/// The canonical folders that a workload can write. No link in them is followed, and neither is one that came out of a
/// tar. With None, every link is.
pub type Distrusted<'a> = Option<&'a [PathBuf]>;

/// A name in an open folder. The name is `.` for the folder itself.
pub struct Place {
    pub folder: Folder,
    pub name: OsString,
}

impl Place {
    /// Something to copy. If it is a link, that is the link itself, unless the path ends in `/` or `/.`.
    pub fn source(path: &Path, distrusted: Distrusted<'_>) -> io::Result<Self> {
        let place = match split(path) {
            Some((parent, name)) => open(parent, distrusted).map(|folder| Self { folder, name: name.into() }),
            None => open(path, distrusted).map(|folder| Self { folder, name: ".".into() }),
        };
        let exists =
            |place: Self| place.folder.stat(&place.name)?.map(|_| place).ok_or(rustix::io::Errno::NOENT.into());
        place.and_then(exists).map_err(at(path))
    }

    /// Where `cp` would put something called `name`: inside `path` if that is a folder, and otherwise at `path`. A
    /// path that ends in `/` is made a folder, and so is any path if the name is `.`.
    pub fn target(path: &Path, name: &OsStr, distrusted: Distrusted<'_>) -> io::Result<Self> {
        let find = || {
            let error = match open(path, distrusted) {
                Ok(folder) => return Ok(Self { folder, name: name.into() }),
                Err(error) => error,
            };
            let Some((parent, last)) = path.parent().zip(path.file_name()) else { return Err(error) };
            let folder = open(parent, distrusted)?;
            if folder.kind(last)? == Some(FileType::Symlink) && error.kind() == io::ErrorKind::Other {
                Err(error)
            } else if split(path).is_none() || name == "." {
                Ok(Self { folder: folder.make_folders(last.as_ref())?, name: name.into() })
            } else if folder.kind(last)?.is_some_and(|kind| !kind.is_file()) {
                // Such as /dev/null or /dev/stdout, which root could replace.
                Err(io::Error::other("it is not a plain file or a folder, so it is not replaced"))
            } else {
                Ok(Self { folder, name: last.into() })
            }
        };
        find().map_err(at(path))
    }

    /// What a copy of `path` is called: `.` if only its contents are meant, as in `folder/.`.
    pub fn name_of(path: &Path) -> &OsStr {
        let is_contents = path.as_os_str().as_encoded_bytes().ends_with(b"/.");
        path.file_name().filter(|_| !is_contents).unwrap_or(".".as_ref())
    }
}

/// None if the path can only mean a folder.
fn split(path: &Path) -> Option<(&Path, &OsStr)> {
    let bytes = path.as_os_str().as_encoded_bytes();
    path.parent().zip(path.file_name()).filter(|_| !bytes.ends_with(b"/") && !bytes.ends_with(b"/."))
}

fn open(path: &Path, distrusted: Distrusted<'_>) -> io::Result<Folder> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let Some(distrusted) = distrusted else { return Folder::open(path) };
    by_descriptors(&resolve(path, &mut |link| refuse(link, distrusted))?)
}

/// In case a link has been put there since the path was resolved.
fn by_descriptors(real: &Path) -> io::Result<Folder> {
    real.iter().skip(1).try_fold(Folder::open(Path::new("/"))?, |folder, name| folder.child(name))
}

fn refuse(link: &Path, distrusted: &[PathBuf]) -> io::Result<()> {
    let why = match () {
        () if distrusted.iter().any(|folder| link.starts_with(folder)) => "in a folder that the sandbox can write",
        () if is_copied(link) => "that was copied from a sandbox",
        () => return Ok(()),
    };
    Err(io::Error::other(format!("{link:?} is a link {why}, so it is not followed. If it is yours, name its target")))
}

fn is_copied(link: &Path) -> bool {
    link.symlink_metadata().is_ok_and(|link| link.mtime() == crate::unpack::LINK_TIME)
}

/// Fails if `path` leads through a link that a workload may have made, and by that out of the workload's folder.
pub fn check_links(path: &Path, distrusted: &[PathBuf]) -> io::Result<()> {
    let real = path.canonicalize()?;
    let left: Vec<_> = distrusted.iter().filter(|folder| !real.starts_with(folder)).cloned().collect();
    resolve(path, &mut |link| refuse(link, &left)).map(drop)
}

/// Opens a file to read it, through no link that a workload may have made.
pub fn open_file(path: &Path, distrusted: &[PathBuf]) -> io::Result<File> {
    let real = resolve(path, &mut |link| refuse(link, distrusted))?;
    match real.parent().zip(real.file_name()).filter(|_| distrusted.iter().any(|folder| real.starts_with(folder))) {
        Some((parent, name)) => by_descriptors(parent)?.read(name),
        None => File::open(path),
    }
}

/// Opens a file to write it anew, through no link that a workload may have made.
pub fn create(path: &Path, distrusted: &[PathBuf]) -> io::Result<File> {
    let real = resolve(path, &mut |link| refuse(link, distrusted))?;
    match real.parent().zip(real.file_name()).filter(|_| distrusted.iter().any(|folder| real.starts_with(folder))) {
        Some((parent, name)) => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
            Ok(openat(by_descriptors(parent)?, name, flags | OFlags::CLOEXEC, Mode::from_raw_mode(0o666))?.into())
        }
        // Such as /dev/stdout, whose target may have no name.
        None => File::create(path),
    }
}

/// `check` is given each link before it is followed. What does not exist is taken as it is spelled.
fn resolve(path: &Path, check: &mut dyn FnMut(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
    let mut real = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir()? };
    let mut waiting: Vec<PathBuf> = path.iter().rev().map(PathBuf::from).collect();
    let mut links = 0;
    while let Some(name) = waiting.pop() {
        match name.components().next() {
            Some(Component::CurDir) | None => {}
            Some(Component::ParentDir) => drop(real.pop()),
            Some(_) => real.push(name),
        }
        let Ok(target) = real.read_link() else { continue };
        check(&real)?;
        links += 1;
        if links > MAX_LINKS {
            return Err(rustix::io::Errno::LOOP.into());
        }
        real.pop();
        waiting.extend(target.iter().rev().map(PathBuf::from));
    }
    Ok(real)
}
