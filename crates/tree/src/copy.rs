//! An exact copy of a tree, fit to stand in for an overlay's upper folder.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::buffer::spare_capacity;
use rustix::fs::{
    AtFlags, FileType, Gid, Mode, SeekFrom, Stat, Timespec, Timestamps, Uid, XattrFlags, chownat, fgetxattr,
    flistxattr, fsetxattr, linkat, mkdirat, mknodat, readlinkat, seek, symlinkat, syncfs, utimensat,
};
use rustix::io::Errno;

use crate::folder::{Folder, kind};
use crate::{at, check_depth};

/// Keeps owners, modes, times, hard links, holes, whiteouts and the `user.` attributes. Sockets stay behind. `to` must
/// not exist, and is on disk when this returns.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).create(to)?;
    let top = Folder::open(to)?;
    Copier { top: &top, linked: HashMap::new() }.folder(&Folder::open(from)?, &top, Path::new(""))?;
    Ok(syncfs(top.read(".".as_ref())?)?)
}

struct Copier<'a> {
    top: &'a Folder,
    /// Where each file with several names was first copied to.
    linked: HashMap<u64, PathBuf>,
}

impl Copier<'_> {
    fn folder(&mut self, from: &Folder, to: &Folder, path: &Path) -> io::Result<()> {
        check_depth(path.iter().count())?;
        for name in from.names().map_err(at(path))? {
            let path = path.join(&name);
            let Some(stat) = from.stat(&name).map_err(at(&path))? else { continue };
            if kind(&stat).is_dir() {
                let _unlocked = from.unlock(&name, &stat, Mode::RUSR | Mode::XUSR).map_err(at(&path))?;
                mkdirat(to, &name, Mode::RWXU).map_err(at(&path))?;
                self.folder(&from.child(&name)?, &to.child(&name)?, &path)?;
                copy_attributes(&from.read(&name)?, &to.read(&name)?).map_err(at(&path))?;
            } else if !self.other(from, to, &name, &stat, &path).map_err(at(&path))? {
                continue;
            }
            finish(to, &name, &stat).map_err(at(&path))?;
        }
        Ok(())
    }

    /// Returns whether it made a new file.
    fn other(&mut self, from: &Folder, to: &Folder, name: &OsStr, stat: &Stat, path: &Path) -> io::Result<bool> {
        // The first copy may be out of reach by now, in a folder of mode 0. Then this one is a copy too.
        if self
            .linked
            .get(&stat.st_ino)
            .is_some_and(|first| linkat(self.top, first, to, name, AtFlags::empty()).is_ok())
        {
            return Ok(false);
        }
        match kind(stat) {
            FileType::RegularFile => {
                let _unlocked = from.unlock(name, stat, Mode::RUSR)?;
                let (old, new) = (from.read(name)?, to.create(name, 0o600)?);
                copy_data(&old, &new, stat.st_size as u64)?;
                copy_attributes(&old, &new)?;
            }
            FileType::Symlink => symlinkat(readlinkat(from, name, [])?, to, name)?,
            kind @ (FileType::Fifo | FileType::CharacterDevice) => mknodat(to, name, kind, Mode::empty(), 0)?,
            _ => return Ok(false),
        }
        if stat.st_nlink > 1 {
            self.linked.insert(stat.st_ino, path.to_owned());
        }
        Ok(true)
    }
}

/// `io::copy` shares the blocks where the file system can.
fn copy_data(mut from: &File, mut to: &File, length: u64) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        let start = match seek(from, SeekFrom::Data(done)) {
            Err(Errno::NXIO) => break,
            start => start?,
        };
        done = seek(from, SeekFrom::Hole(start))?;
        from.seek(io::SeekFrom::Start(start))?;
        to.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut from.take(done - start), &mut to)?;
    }
    to.set_len(length)
}

fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    // The kernel's limit, for the list and for a value.
    const MOST: usize = 64 * 1024;
    let (mut names, mut value) = (Vec::with_capacity(MOST), Vec::with_capacity(MOST));
    match flistxattr(from, spare_capacity(&mut names)) {
        Ok(_) | Err(Errno::NOTSUP) => {}
        Err(error) => return Err(error.into()),
    }
    for name in names.split(|byte: &u8| *byte == 0).filter(|name| name.starts_with(b"user.")) {
        value.clear();
        fgetxattr(from, name, spare_capacity(&mut value))?;
        fsetxattr(to, name, &value, XattrFlags::empty())?;
    }
    Ok(())
}

/// The copy is ours alone, so its names can be trusted.
fn finish(folder: &Folder, name: &OsStr, stat: &Stat) -> io::Result<()> {
    let (uid, gid) = (Uid::from_raw(stat.st_uid), Gid::from_raw(stat.st_gid));
    chownat(folder, name, Some(uid), Some(gid), AtFlags::SYMLINK_NOFOLLOW)?;
    if kind(stat) != FileType::Symlink {
        rustix::fs::chmodat(folder.as_fd(), name, Mode::from_raw_mode(stat.st_mode), AtFlags::empty())?;
    }
    let time = Timespec { tv_sec: stat.st_mtime, tv_nsec: stat.st_mtime_nsec as _ };
    Ok(utimensat(folder, name, &Timestamps { last_access: time, last_modification: time }, AtFlags::SYMLINK_NOFOLLOW)?)
}
