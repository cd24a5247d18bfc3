//! Writes a tree as a tar.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, Stat, readlinkat};
use tar::{Builder, EntryType, Header};

use crate::folder::{Folder, kind};
use crate::{Place, at, check_depth};

/// Calls the top `name`, and gives every entry this user and group id. It leaves out the canonical paths in
/// `left_out`, and returns what else it did: sockets, pipes and devices.
pub fn pack(
    from: &Place,
    name: &OsStr,
    owner: (u32, u32),
    left_out: &[PathBuf],
    to: impl Write,
) -> io::Result<Vec<PathBuf>> {
    let left_out = left_out.iter().filter_map(|path| rustix::fs::stat(path).ok()).collect();
    Packer { owner, left_out, ..Packer::new(to) }.pack(from, name)
}

/// The same for a tree of our own, in which nothing runs. It also takes what we have no right to read.
pub fn pack_own(from: &Place, name: &OsStr, to: impl Write) -> io::Result<Vec<PathBuf>> {
    Packer { unlocks: true, ..Packer::new(to) }.pack(from, name)
}

struct Packer<W: Write> {
    tar: Builder<Cuttable<W>>,
    owner: (u32, u32),
    left_out: Vec<Stat>,
    unlocks: bool,
    skipped: Vec<PathBuf>,
}

impl<W: Write> Packer<W> {
    fn new(to: W) -> Self {
        let tar = Builder::new(Cuttable(Some(to)));
        Self { tar, owner: (0, 0), left_out: Vec::new(), unlocks: false, skipped: Vec::new() }
    }

    fn pack(mut self, from: &Place, name: &OsStr) -> io::Result<Vec<PathBuf>> {
        if let Err(error) = self.add(&from.folder, &from.name, name.as_ref()) {
            // Dropping the builder would end the tar as if it were whole.
            self.tar.get_mut().0 = None;
            return Err(error);
        }
        self.tar.into_inner()?.flush()?;
        Ok(self.skipped)
    }

    fn add(&mut self, folder: &Folder, name: &OsStr, path: &Path) -> io::Result<()> {
        check_depth(path.iter().count())?;
        let Some(stat) = folder.stat(name).map_err(at(path))? else { return Ok(()) };
        if self.left_out.iter().any(|other| (other.st_dev, other.st_ino) == (stat.st_dev, stat.st_ino)) {
            return Ok(());
        }
        let rights = match kind(&stat) {
            FileType::Directory if self.unlocks => Mode::RUSR | Mode::XUSR,
            FileType::RegularFile if self.unlocks => Mode::RUSR,
            _ => Mode::empty(),
        };
        let _unlocked = folder.unlock(name, &stat, rights).map_err(at(path))?;
        self.entry(folder, name, path, &stat).map_err(at(path))?;
        if kind(&stat).is_dir() {
            let folder = folder.child(name).map_err(at(path))?;
            for name in folder.names().map_err(at(path))? {
                self.add(&folder, &name, &path.join(&name))?;
            }
        }
        Ok(())
    }

    fn entry(&mut self, folder: &Folder, name: &OsStr, path: &Path, stat: &Stat) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_mode(stat.st_mode & 0o1777);
        header.set_mtime(stat.st_mtime.max(0) as u64);
        header.set_uid(self.owner.0.into());
        header.set_gid(self.owner.1.into());
        header.set_size(0);
        match kind(stat) {
            FileType::Directory => {
                header.set_entry_type(EntryType::Directory);
                self.tar.append_data(&mut header, path, io::empty())
            }
            FileType::Symlink => {
                header.set_entry_type(EntryType::Symlink);
                let target = readlinkat(folder, name, [])?;
                // `append_link` tidies the target, and takes one of any length.
                match header.set_link_name_literal(target.as_bytes()) {
                    Ok(()) => self.tar.append_data(&mut header, path, io::empty()),
                    Err(_) => self.tar.append_link(&mut header, path, OsStr::from_bytes(target.as_bytes())),
                }
            }
            FileType::RegularFile => {
                header.set_size(stat.st_size as u64);
                let content = folder.read(name)?.chain(Shrunk).take(stat.st_size as u64);
                self.tar.append_data(&mut header, path, content)
            }
            _ => {
                self.skipped.push(path.to_owned());
                Ok(())
            }
        }
    }
}

/// Stands after a file's end, where its header has promised more.
struct Shrunk;

impl Read for Shrunk {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("it shrank while it was being read"))
    }
}

struct Cuttable<W>(Option<W>);

impl<W: Write> Write for Cuttable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.as_mut().map_or(Ok(()), Write::flush)
    }
}
