//! The tar of a build's files. A workload may have written the folder, and may still be writing it, so every name is
//! opened relative to its parent and no link is followed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, openat, readlinkat, statat};
use tar::{Builder, EntryType, Header};

use super::ignore::Rules;
use crate::{During, Error, printable};

/// The Dockerfile goes under a name of its own, since it may be ignored or outside the folder.
pub(super) const DOCKERFILE: &str = ".soundstage.dockerfile";
const IGNORE_FILE: &str = ".dockerignore";
const MAX_FILE: u64 = 4 << 20;
const MAX_DEPTH: usize = 256;
/// Without `NONBLOCK`, opening a named pipe would wait.
const OPEN: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

type Tar<'a> = Builder<&'a mut dyn Write>;

pub(super) struct Context<'a> {
    root: PathBuf,
    left_out: &'a [PathBuf],
    rules: Rules,
    dockerfile: Vec<u8>,
    ignore_file: Vec<u8>,
}

impl<'a> Context<'a> {
    pub(super) fn open(dockerfile: &Path, folder: &Path, left_out: &'a [PathBuf]) -> Result<Self, Error> {
        let reading = |path: &Path| format!("read {}", path.display());
        let root = fs::canonicalize(folder).during(reading(folder))?;
        let real = fs::canonicalize(dockerfile).during(reading(dockerfile))?;
        let is_left_out = |path: &Path| left_out.iter().any(|hidden| path.starts_with(hidden));
        if is_left_out(&real) || is_left_out(&root) {
            return Err(io::Error::other("it is hidden from sandboxes")).during(reading(dockerfile));
        }
        if leaves_by_a_link(dockerfile, &root) {
            return Err(io::Error::other("a link leads it out of the build's folder")).during(reading(dockerfile));
        }
        let optional = |path: &Path| match small_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            outcome => outcome.map(Some).during(reading(path)),
        };
        let (shared, mut own) = (optional(&root.join(IGNORE_FILE))?, real.clone());
        own.as_mut_os_string().push(IGNORE_FILE);
        let rules = Rules::parse(&String::from_utf8_lossy(&optional(&own)?.or(shared.clone()).unwrap_or_default()))?;

        // The engine drops the Dockerfile and the ignore file from the build if the latter lists them.
        let is_sent = !rules.ignore(IGNORE_FILE) && !is_left_out(&root.join(IGNORE_FILE));
        let mut ignore_file = shared.filter(|_| is_sent).unwrap_or(IGNORE_FILE.into());
        ignore_file.extend(format!("\n{DOCKERFILE}\n").bytes());
        Ok(Self { dockerfile: small_file(&real).during(reading(dockerfile))?, root, left_out, rules, ignore_file })
    }

    pub(super) fn pack(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut tar = Builder::new(out);
        for (name, content) in [(DOCKERFILE, &self.dockerfile), (IGNORE_FILE, &self.ignore_file)] {
            tar.append_data(&mut header(EntryType::Regular, 0o644, content.len() as u64, 0), name, content.as_slice())?;
        }
        let root = openat(CWD, &self.root, OPEN | OFlags::DIRECTORY, Mode::empty())?;
        self.add_folder(&mut tar, &root, Path::new(""))?;
        tar.finish()
    }

    fn add_folder(&self, tar: &mut Tar<'_>, folder: &OwnedFd, at: &Path) -> io::Result<()> {
        let names =
            Dir::read_from(folder)?.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        for name in names.iter().filter(|name| *name != "." && *name != "..") {
            let path = at.join(name);
            if [DOCKERFILE, IGNORE_FILE].map(Path::new).contains(&&*path)
                || self.left_out.contains(&self.root.join(&path))
            {
                continue;
            }
            let named = |error: io::Error| io::Error::other(format!("{}: {error}", printable(&path.to_string_lossy())));
            if let Some(inner) = self.add(tar, folder, name, &path).map_err(named)? {
                self.add_folder(tar, &inner, &path)?;
            }
        }
        Ok(())
    }

    /// Returns a folder that is to be entered.
    fn add(&self, tar: &mut Tar<'_>, parent: &OwnedFd, name: &OsStr, path: &Path) -> io::Result<Option<OwnedFd>> {
        let text = path.to_string_lossy();
        let is_ignored = self.rules.ignore(&text);
        if is_ignored && !self.rules.may_keep_below(&text) {
            return Ok(None);
        }
        let stat = statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
        let like_it = |kind, size| header(kind, stat.st_mode & 0o7777, size, stat.st_mtime.try_into().unwrap_or(0));
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory if path.components().count() > MAX_DEPTH => {
                return Err(io::Error::other("it is too deep"));
            }
            FileType::Directory => {
                if !is_ignored {
                    tar.append_data(&mut like_it(EntryType::Directory, 0), path, io::empty())?;
                }
                return Ok(Some(openat(parent, name, OPEN | OFlags::DIRECTORY, Mode::empty())?));
            }
            FileType::Symlink if !is_ignored => {
                let target = readlinkat(parent, name, Vec::new())?;
                tar.append_link(&mut like_it(EntryType::Symlink, 0), path, OsStr::from_bytes(target.as_bytes()))?;
            }
            FileType::RegularFile if !is_ignored => {
                let size = stat.st_size.try_into().unwrap_or(0);
                let mut file = File::from(openat(parent, name, OPEN, Mode::empty())?).take(size);
                tar.append_data(&mut like_it(EntryType::Regular, size), path, &mut file)?;
                if file.limit() > 0 {
                    return Err(io::Error::other("it shrank while it was being sent"));
                }
            }
            _ => {}
        }
        Ok(None)
    }
}

/// Whether a path, once inside `root`, goes out again through a link.
fn leaves_by_a_link(path: &Path, root: &Path) -> bool {
    let is_inside = |path: &Path| fs::canonicalize(path).is_ok_and(|real| real.starts_with(root));
    let path = path::absolute(path).unwrap_or_default();
    path.ancestors().any(|step| step.is_symlink() && step.parent().is_some_and(is_inside) && !is_inside(step))
}

fn small_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = match openat(CWD, path, OPEN, Mode::empty()) {
        Err(rustix::io::Errno::LOOP) => return Err(io::Error::other("it is a link")),
        outcome => File::from(outcome?),
    };
    let mut content = Vec::new();
    if !file.metadata()?.is_file() || file.take(MAX_FILE + 1).read_to_end(&mut content)? as u64 > MAX_FILE {
        return Err(io::Error::other("it is not a small, regular file"));
    }
    Ok(content)
}

fn header(kind: EntryType, mode: u32, size: u64, modified: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_mtime(modified);
    header.set_uid(0);
    header.set_gid(0);
    header
}
