//! Reads a root filesystem from a host folder. A sandbox may be writing in that folder, so it is walked by
//! descriptor, and a link that appears meanwhile is not followed.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, Stat, fstat, openat, readlinkat, statat};

use crate::digest::{Digest, Hashed};
use crate::flatten::{Attributes, MAX_DEPTH, Node, Tree};
use crate::progress::{Meter, Report};

struct Found<'a> {
    parent: &'a File,
    name: &'a OsStr,
    /// From the top of the walk.
    path: &'a Path,
    stat: Stat,
}

/// Changes when a file, or anything in a folder, does. Unlike the modification time, `ctime` cannot be set back.
pub(super) fn stamp(path: &Path) -> io::Result<Digest> {
    let (top, mut facts) = (fs::metadata(path)?, Vec::new());
    writeln!(facts, "{:?}", (top.ino(), top.size(), top.ctime(), top.ctime_nsec()))?;
    if top.is_dir() {
        walk(&File::open(path)?, Path::new(""), &mut |Found { path, stat, .. }| {
            writeln!(facts, "{:?}", (path, stat.st_ino, stat.st_size, stat.st_ctime, stat.st_ctime_nsec))
        })?;
    }
    Ok(Digest::of(&facts))
}

/// Gives a digest of what was copied.
pub(super) fn copy(folder: &Path, tree: &mut Tree, report: Report<'_>) -> io::Result<Digest> {
    let mut meter = Meter::start(format!("copying {}", folder.display()), None, report);
    let (mut facts, mut first_names) = (Vec::new(), HashMap::<_, PathBuf>::new());
    walk(&File::open(folder)?, Path::new(""), &mut |Found { parent, name, path, stat }| {
        let attributes = Attributes { mode: stat.st_mode, modified: stat.st_mtime };
        facts.extend(path.as_os_str().as_bytes());
        write!(facts, "\0{} {} ", attributes.mode, attributes.modified)?;
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => tree.put(path, Node::Folder, attributes)?,
            FileType::Fifo => tree.put(path, Node::Fifo, attributes)?,
            FileType::Symlink => {
                let target = readlinkat(parent, name, Vec::new())?;
                facts.extend(target.as_bytes());
                tree.put(path, Node::Symlink(Path::new(OsStr::from_bytes(target.as_bytes()))), attributes)?;
            }
            FileType::RegularFile => match first_names.entry((stat.st_dev, stat.st_ino)) {
                Entry::Occupied(first) => {
                    facts.extend([b"= ", first.get().as_os_str().as_bytes()].concat());
                    tree.put(path, Node::HardLink(first.get()), attributes)?;
                }
                Entry::Vacant(first) => {
                    if stat.st_nlink > 1 {
                        first.insert(path.into());
                    }
                    let mut content = Hashed::new(meter.count(open(parent, name, OFlags::NONBLOCK)?));
                    tree.put(path, Node::File(&mut content), attributes)?;
                    write!(facts, "{}", content.finish()?)?;
                }
            },
            _ => {}
        }
        facts.write_all(b"\0")
    })?;
    // Tagged, so that no tar archive has the same bytes and with them the same id.
    Ok(Digest::of(format!("folder {}", Digest::of(&facts)).as_bytes()))
}

/// In order of name, and not into other filesystems, such as a `/proc` that is still mounted in a chroot.
fn walk(parent: &File, above: &Path, visit: &mut dyn FnMut(Found<'_>) -> io::Result<()>) -> io::Result<()> {
    if above.iter().count() > MAX_DEPTH {
        return Err(io::Error::other("folders nest too deeply"));
    }
    let device = fstat(parent)?.st_dev;
    let mut entries = Dir::read_from(parent)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by(|a, b| a.file_name().cmp(b.file_name()));
    let names = entries.iter().map(|entry| OsStr::from_bytes(entry.file_name().to_bytes()));
    for name in names.filter(|&name| name != "." && name != "..") {
        let path = &above.join(name);
        let mut enter = || -> io::Result<_> {
            let stat = statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
            visit(Found { parent, name, path, stat })?;
            let is_ours = FileType::from_raw_mode(stat.st_mode) == FileType::Directory && stat.st_dev == device;
            is_ours.then(|| open(parent, name, OFlags::DIRECTORY)).transpose()
        };
        if let Some(folder) = enter().map_err(|error| io::Error::new(error.kind(), format!("{error}, at {path:?}")))? {
            walk(&folder, path, visit)?;
        }
    }
    Ok(())
}

fn open(parent: &File, name: &OsStr, flags: OFlags) -> io::Result<File> {
    Ok(openat(parent, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?.into())
}
