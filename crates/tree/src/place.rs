//! Finds what a path of the user's names, where a workload may have put links along it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use rustix::fs::FileType;

use crate::at;
use crate::folder::Folder;

const MAX_LINKS: usize = 40;

/// A name in an open folder. The name is `.` for the folder itself.
pub struct Place {
    pub folder: Folder,
    pub name: OsString,
}

impl Place {
    /// Something to copy. If it is a link, that is the link itself, unless the path ends in `/` or `/.`.
    ///
    /// No link is followed that lies below one of the canonical folders in `distrusted`.
    pub fn source(path: &Path, distrusted: &[PathBuf]) -> io::Result<Self> {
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
    pub fn target(path: &Path, name: &OsStr, distrusted: &[PathBuf]) -> io::Result<Self> {
        let find = || {
            let error = match open(path, distrusted) {
                Ok(folder) => return Ok(Self { folder, name: name.into() }),
                Err(error) => error,
            };
            let Some((parent, last)) = path.parent().zip(path.file_name()) else { return Err(error) };
            let folder = open(parent, distrusted)?;
            if split(path).is_none() || name == "." {
                Ok(Self { folder: folder.make_folders(last.as_ref())?, name: name.into() })
            } else if folder.kind(last)? == Some(FileType::Symlink) && error.kind() == io::ErrorKind::Other {
                Err(error)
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

fn open(path: &Path, distrusted: &[PathBuf]) -> io::Result<Folder> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    if distrusted.is_empty() {
        return Folder::open(path);
    }
    let mut real =
        std::env::current_dir().or_else(|error| if path.is_absolute() { Ok("/".into()) } else { Err(error) })?;
    resolve(&mut real, path, distrusted, &mut 0)?;
    // By descriptors, in case a link has been put there since.
    real.iter().skip(1).try_fold(Folder::open(Path::new("/"))?, |folder, name| folder.child(name))
}

fn resolve(real: &mut PathBuf, path: &Path, distrusted: &[PathBuf], links: &mut usize) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => real.push(component),
        }
        let Ok(target) = real.read_link() else { continue };
        if distrusted.iter().any(|folder| real.starts_with(folder)) {
            return Err(io::Error::other(format!(
                "{real:?} is a link in a folder that the sandbox can write, so it is not followed"
            )));
        }
        *links += 1;
        if *links > MAX_LINKS {
            return Err(rustix::io::Errno::LOOP.into());
        }
        real.pop();
        resolve(real, &target, distrusted, links)?;
    }
    Ok(())
}
