//! Unpacks a tar that anyone may have made.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, FileType, Mode, Timespec, Timestamps, linkat, symlinkat, utimensat};
use tar::{Archive, Entry, EntryType};

use crate::folder::{Folder, plain, replace, replace_file, set_mode};
use crate::{Metered, at, check_depth};

/// The tar crate holds a long name in memory, however long.
const MAX_HEADERS: u64 = 1024 * 1024;
/// Every link gets this time, by which a later copy knows not to follow it. A link can carry no other mark.
pub(crate) const LINK_TIME: i64 = 0x5353_5353;
const MAX_REMEMBERED: usize = 1_000_000;

/// With `top`, the first name in each entry's path is replaced with it, so that the tar cannot choose what is written
/// in `into`. Nothing is written outside, no link is followed, and set-id bits and owners are dropped. Returns what was
/// left out: pipes and devices.
pub fn unpack(from: impl Read, into: &Folder, top: Option<&OsStr>) -> io::Result<Vec<PathBuf>> {
    let allowance = Cell::new(0);
    let mut archive = Archive::new(Metered { from, allowance: &allowance });
    let mut entries = archive.entries()?;
    let mut unpacker = Unpacker { into, top, folders: Vec::new(), skipped: Vec::new() };
    loop {
        allowance.set(MAX_HEADERS);
        let Some(entry) = entries.next() else { break };
        let mut entry = entry.map_err(|error| io::Error::other(format!("not a whole tar: {}", printable(&error))))?;
        allowance.set(u64::MAX);
        let path = entry.path()?.into_owned();
        unpacker.entry(&mut entry, &path).and_then(|()| io::copy(&mut entry, &mut io::sink())).map_err(at(&path))?;
    }
    // Last, and from the bottom up: a folder's mode may forbid writing, and writing moves its time.
    for (path, mode, modified) in unpacker.folders.iter().rev() {
        let folder = into.make_folders(path).and_then(|folder| folder.read(".".as_ref())).map_err(at(path))?;
        folder.set_modified(*modified).map_err(at(path))?;
        folder.set_permissions(Permissions::from_mode(*mode)).map_err(at(path))?;
    }
    Ok(unpacker.skipped)
}

struct Unpacker<'a> {
    into: &'a Folder,
    top: Option<&'a OsStr>,
    /// Those that were made or unlocked, with their modes and times.
    folders: Vec<(PathBuf, u32, SystemTime)>,
    skipped: Vec<PathBuf>,
}

impl Unpacker<'_> {
    fn entry(&mut self, entry: &mut Entry<'_, impl Read>, path: &Path) -> io::Result<()> {
        if self.folders.len() + self.skipped.len() > MAX_REMEMBERED {
            return Err(io::Error::other(format!("the tar has over {MAX_REMEMBERED} folders")));
        }
        let (path, header) = (self.placed(path)?, entry.header());
        let (kind, mode) = (header.entry_type(), header.mode()? & 0o1777);
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(header.mtime().unwrap_or(0).min(u32::MAX.into()));
        if kind.is_pax_global_extensions() || kind.is_dir() && path.file_name().is_none() {
            return Ok(());
        }
        if path.file_name().is_none() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let (folder, name) = self.into.make_parent(&path)?;
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        if folder
            .kind(name)?
            .is_some_and(|old| ![FileType::RegularFile, FileType::Directory, FileType::Symlink].contains(&old))
        {
            return Err(io::Error::other("a socket, a pipe or a device is in its place"));
        }
        match kind {
            EntryType::Directory => {
                let old_mode = folder.stat(name)?.map(|old| old.st_mode & 0o7777);
                let made = folder.make_folders(name.as_ref())?;
                match old_mode {
                    None => self.folders.push((path.clone(), mode, modified)),
                    Some(old) if old & 0o700 != 0o700 && set_mode(made.as_fd(), Mode::RWXU).is_ok() => {
                        self.folders.push((path.clone(), old, modified));
                    }
                    Some(_) => {}
                }
                Ok(())
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                replace_file(&folder, name, 0o600, |file| {
                    io::copy(entry, file)?;
                    file.set_modified(modified)?;
                    file.set_permissions(Permissions::from_mode(mode))
                })
            }
            EntryType::Symlink => replace(&folder, name, |draft| {
                let time = Timespec { tv_sec: LINK_TIME, tv_nsec: 0 };
                let times = Timestamps { last_access: time, last_modification: time };
                symlinkat(&target, &folder, draft)?;
                Ok(utimensat(&folder, draft, &times, AtFlags::SYMLINK_NOFOLLOW)?)
            }),
            EntryType::Link => {
                let target = self.placed(&target)?;
                let (other, other_name) = self.into.make_parent(&target)?;
                replace(&folder, name, |draft| Ok(linkat(&other, other_name, &folder, draft, AtFlags::empty())?))
            }
            _ => {
                self.skipped.push(path.clone());
                Ok(())
            }
        }
    }

    /// Where an entry goes. As with `tar`, a leading `/` is dropped.
    fn placed(&self, path: &Path) -> io::Result<PathBuf> {
        let mut names = plain(path.strip_prefix("/").unwrap_or(path))?;
        check_depth(names.len())?;
        if let Some(top) = self.top {
            *names.first_mut().ok_or(io::ErrorKind::InvalidData)? = top;
        }
        Ok(names.into_iter().filter(|name| *name != ".").collect())
    }
}

fn printable(error: &io::Error) -> String {
    error.to_string().chars().take(200).flat_map(char::escape_debug).collect()
}
