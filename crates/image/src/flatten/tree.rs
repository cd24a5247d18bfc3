//! The only code that writes an image's files. The kernel is never given a path that passes through a link: each is
//! resolved here first, inside the root. That cannot race, as the folder is private and has one writer.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, Timespec, Timestamps, mknodat, utimensat};

use super::compression::BUFFER;

/// As in Linux.
const MAX_LINKS: usize = 40;
/// Removing a tree takes a descriptor for each level.
pub(crate) const MAX_DEPTH: usize = 200;

pub(crate) enum Node<'a> {
    Folder,
    File(&'a mut dyn Read),
    Symlink(&'a Path),
    /// To a path in the tree.
    HardLink(&'a Path),
    Fifo,
    /// Replaces what was there with nothing. An overlay would read the device 0:0 as a whiteout.
    Device,
}

#[derive(Clone, Copy)]
pub(crate) struct Attributes {
    pub(crate) mode: u32,
    pub(crate) modified: i64,
}

pub(crate) struct Tree {
    root: PathBuf,
    /// What the current layer wrote, and the folders above it. Its own whiteouts spare these, in whichever order.
    fresh: HashSet<PathBuf>,
    /// Devices, so that hard links to them are left out too.
    skipped: HashSet<PathBuf>,
    /// Set last, because writing in a folder changes its time.
    folder_times: HashMap<PathBuf, i64>,
}

impl Tree {
    pub(crate) fn create(root: PathBuf) -> io::Result<Self> {
        make_folder(&root)?;
        Ok(Self { root, fresh: HashSet::new(), skipped: HashSet::new(), folder_times: HashMap::new() })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn begin_layer(&mut self) {
        self.fresh.clear();
    }

    pub(crate) fn put(&mut self, path: &Path, node: Node<'_>, attributes: Attributes) -> io::Result<()> {
        let path = self.locate(path)?;
        if path == self.root && !matches!(node, Node::Folder) {
            return Err(io::Error::other("the root must be a folder"));
        }
        self.claim(&path)?;
        // Set-id bits go, and the owner keeps what it needs to read the image and to remove it.
        let mode = |least: u32| Permissions::from_mode(attributes.mode & 0o1777 | least);
        match node {
            Node::Folder => {
                if !inspect(&path)?.is_some_and(|found| found.is_dir()) {
                    remove(&path).and_then(|()| fs::create_dir(&path))?;
                }
                self.folder_times.insert(path.clone(), attributes.modified);
                return fs::set_permissions(&path, mode(0o700));
            }
            Node::File(content) => {
                // Never written in place, which would also change the file's other names.
                let mut file = BufWriter::with_capacity(BUFFER, remove(&path).and_then(|()| File::create_new(&path))?);
                io::copy(content, &mut file).and_then(|_| file.flush())?;
                file.get_ref().set_permissions(mode(0o400))?;
            }
            Node::Symlink(target) => remove(&path).and_then(|()| symlink(target, &path))?,
            Node::HardLink(target) => return self.link(&self.locate(target)?, &path),
            Node::Fifo => {
                remove(&path)?;
                mknodat(CWD, &path, FileType::Fifo, Mode::empty(), 0)?;
                fs::set_permissions(&path, mode(0o400))?;
            }
            Node::Device => {
                self.skipped.insert(path.clone());
                return remove(&path);
            }
        }
        set_time(&path, attributes.modified)
    }

    fn link(&self, target: &Path, path: &Path) -> io::Result<()> {
        if target == path {
            return Ok(());
        }
        remove(path)?;
        match inspect(target)? {
            // This does not follow a target that is a symbolic link.
            Some(_) => fs::hard_link(target, path),
            None if self.skipped.contains(target) => Ok(()),
            None => Err(io::Error::other("a hard link's target is not in the image")),
        }
    }

    /// Removes what lower layers put at a path.
    pub(super) fn white_out(&self, path: &Path) -> io::Result<()> {
        self.prune(&self.locate(path)?)
    }

    /// Removes what lower layers put in a folder.
    pub(super) fn make_opaque(&mut self, folder: &Path) -> io::Result<()> {
        let folder = resolve(&self.root, folder)?;
        self.claim(&folder)?;
        if inspect(&folder)?.is_none() { make_folder(&folder) } else { self.prune(&folder) }
    }

    fn prune(&self, path: &Path) -> io::Result<()> {
        if !self.fresh.contains(path) {
            remove(path)
        } else if inspect(path)?.is_some_and(|found| found.is_dir()) {
            children(path)?.iter().try_for_each(|child| self.prune(child))
        } else {
            Ok(())
        }
    }

    /// Resolves all but the last name.
    fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => Ok(resolve(&self.root, parent)?.join(name)),
            _ => resolve(&self.root, path),
        }
    }

    /// Marks a located path as this layer's, and makes the folders above it that the layer left out.
    fn claim(&mut self, path: &Path) -> io::Result<()> {
        let mut missing = Vec::new();
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root)) {
            if inspect(folder)?.is_some() {
                break;
            }
            missing.push(folder);
        }
        missing.into_iter().rev().try_for_each(make_folder)?;
        for path in path.ancestors() {
            if !self.fresh.insert(path.into()) {
                break;
            }
        }
        Ok(())
    }

    /// Sets the folders' times, and gives the size of the files.
    pub(crate) fn finish(self) -> io::Result<u64> {
        // This walks what is there now: a path noted earlier may since have come to pass through a link.
        let (mut pending, mut seen, mut size) = (vec![self.root], HashSet::new(), 0);
        while let Some(path) = pending.pop() {
            let found = fs::symlink_metadata(&path)?;
            if found.is_dir() {
                pending.extend(children(&path)?);
                self.folder_times.get(&path).map_or(Ok(()), |&time| set_time(&path, time))?;
            } else if found.is_file() && (found.nlink() == 1 || seen.insert(found.ino())) {
                size += found.len();
            }
        }
        Ok(size)
    }
}

/// Where `path` leads for a process whose root is `root`. The result need not exist, and passes through no link.
pub(crate) fn resolve(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let steps = |path: &Path| -> Vec<OsString> {
        let steps = path.components().rev().filter(|step| matches!(step, Component::Normal(_) | Component::ParentDir));
        steps.map(|step| step.as_os_str().into()).collect()
    };
    let (mut pending, mut reached, mut depth, mut links) = (steps(path), root.to_owned(), 0, 0);
    while let Some(step) = pending.pop() {
        if step == ".." {
            if depth > 0 {
                reached.pop();
                depth -= 1;
            }
            continue;
        }
        let next = reached.join(step);
        if inspect(&next)?.is_some_and(|found| found.is_symlink()) {
            let target = fs::read_link(&next)?;
            if target.is_absolute() {
                (reached, depth) = (root.to_owned(), 0);
            }
            pending.extend(steps(&target));
            links += 1;
        } else {
            (reached, depth) = (next, depth + 1);
        }
        if links > MAX_LINKS || depth > MAX_DEPTH {
            return Err(io::Error::other("links loop, or folders nest too deeply"));
        }
    }
    Ok(reached)
}

/// Any other failure, such as a path that is too long, must not be taken to mean that there is no link.
fn inspect(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

fn remove(path: &Path) -> io::Result<()> {
    inspect(path)?.map_or(Ok(()), |found| if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
}

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// With the usual mode, whatever the umask.
fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path).and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o755)))
}

fn set_time(path: &Path, seconds: i64) -> io::Result<()> {
    let time = Timespec { tv_sec: seconds, tv_nsec: 0 };
    Ok(utimensat(CWD, path, &Timestamps { last_access: time, last_modification: time }, AtFlags::SYMLINK_NOFOLLOW)?)
}
