//! The file tools. Each is a process of its own, started as a command.

mod details;
mod watch;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use rustix::process::{getegid, geteuid};
use soundstage_tree::{Folder, Place, pack, replace_file, unpack};
use soundstage_wire::tool::{Entry, Kind, Match, Tool};

use self::details::Accounts;

const BUFFER: usize = 128 * 1024;
const MAX_SHOWN: usize = 4096;
/// A longer line is searched in pieces.
const MAX_LINE: u64 = 16 * 1024 * 1024;

pub(crate) fn run(tool: Tool) -> io::Result<()> {
    // The standard handle would flush at each newline of a binary file.
    let mut out = BufWriter::with_capacity(BUFFER, File::from(io::stdout().as_fd().try_clone_to_owned()?));
    let input = BufReader::with_capacity(BUFFER, io::stdin().lock());
    let skipped = match tool {
        Tool::Read { path } => open(path.as_ref()).and_then(|mut file| io::copy(&mut file, &mut out)).map(|_| vec![]),
        Tool::Write { path, length } => write(path.as_ref(), input, length).map(|()| vec![]),
        Tool::List { path } => list(path.as_ref(), &mut out).map(|()| vec![]),
        Tool::Grep { path, pattern, limit } => grep(path.into(), &pattern, limit, &mut out).map(|()| vec![]),
        Tool::Stat { path } => write_line(&mut out, &Accounts::read().describe(path.as_ref())?).map(|()| vec![]),
        Tool::Walk { path, depth } => Accounts::read().walk(path.as_ref(), depth, &mut out).map(|()| vec![]),
        Tool::Watch { path, is_recursive } => watch::watch(path.as_ref(), is_recursive, &mut out).map(|()| vec![]),
        Tool::MakeFolder { path } => fs::create_dir_all(path).map(|()| vec![]),
        Tool::Rename { from, to } => rename(from.as_ref(), to.as_ref()).map(|()| vec![]),
        Tool::Delete { path } => delete(path.as_ref()).map(|()| vec![]),
        Tool::Remove { path } => soundstage_tree::remove(path.as_ref()).map(|()| vec![]),
        Tool::Copy { from, to } => soundstage_tree::copy(from.as_ref(), to.as_ref()).map(|()| vec![]),
        Tool::Measure { path } => writeln!(out, "{}", soundstage_tree::measure(path.as_ref())?).map(|()| vec![]),
        Tool::Pack { path, name } => {
            let owner = (geteuid().as_raw(), getegid().as_raw());
            pack(&Place::source(path.as_ref(), None)?, &name, owner, &[], &mut out)
        }
        Tool::Unpack { path, name } => {
            let place = Place::target(path.as_ref(), name.as_deref().unwrap_or(".".as_ref()), None)?;
            unpack(input, &place.folder, name.is_some().then_some(&place.name))
        }
    }?;
    for path in skipped {
        writeln!(io::stderr(), "{} was left out: it is a socket, a pipe or a device", path.display())?;
    }
    out.flush()
}

/// A pipe or a device might never end.
fn open(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a plain file")) }
}

fn write(path: &Path, input: impl Read, length: u64) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    replace_file(&Folder::open(folder)?, name, 0o666, |file| {
        if io::copy(&mut input.take(length), file)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        path.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))
    })
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    from.symlink_metadata()?;
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    match fs::rename(from, to) {
        // The workspace, the home folder and `/tmp` are each a mount of their own.
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => carry(from, to).and_then(|()| delete(from)),
        renamed => renamed,
    }
}

/// Copies to the very name `to`.
fn carry(from: &Path, to: &Path) -> io::Result<()> {
    let (folder, name) = to.parent().zip(to.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let own = from.symlink_metadata()?;
    if own.is_dir() && folder.canonicalize()?.starts_with(from.canonicalize()?) {
        return Err(io::Error::other("a folder cannot be moved into itself"));
    }
    if own.is_dir() {
        let _ = fs::remove_dir(to);
        soundstage_tree::copy(from, to).and_then(|()| fs::set_permissions(to, own.permissions()))
    } else if own.is_symlink() {
        let _ = fs::remove_file(to);
        std::os::unix::fs::symlink(from.read_link()?, to)
    } else {
        let fill =
            |file: &mut File| io::copy(&mut open(from)?, file).and_then(|_| file.set_permissions(own.permissions()));
        replace_file(&Folder::open(&folder.canonicalize()?)?, name, 0o600, fill)
    }
}

/// Unlike [`Tool::Remove`], it changes no mode and moves nothing on the way, so a watcher sees only removals.
fn delete(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

fn write_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(out, "{}", serde_json::to_string(value)?)
}

fn sorted(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn list(folder: &Path, out: &mut impl Write) -> io::Result<()> {
    for path in sorted(folder)? {
        let (Ok(found), Some(name)) = (path.symlink_metadata(), path.file_name()) else { continue };
        let kind = match path.read_link() {
            Ok(target) => Kind::Link(target.into()),
            Err(_) if found.is_dir() => Kind::Folder,
            Err(_) if found.is_file() => Kind::File,
            Err(_) => Kind::Other,
        };
        let (size, mode, modified) = (found.len(), found.mode() & 0o7777, found.mtime());
        write_line(out, &Entry { name: name.into(), kind, size, mode, modified })?;
    }
    Ok(())
}

/// Below the top, it passes over links, binary files, `.git`, and what it cannot read.
fn grep(top: PathBuf, pattern: &str, mut limit: usize, out: &mut impl Write) -> io::Result<()> {
    let pattern = Regex::new(pattern).map_err(|error| io::Error::other(format!("the pattern is invalid: {error}")))?;
    let mut waiting =
        if top.metadata()?.is_dir() { sorted(&top)? } else { return search(&top, &pattern, &mut limit, out) };
    waiting.reverse();
    while let Some(path) = waiting.pop().filter(|_| limit > 0) {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() && !path.ends_with(".git") => {
                waiting.extend(sorted(&path).unwrap_or_default().into_iter().rev());
            }
            Ok(found) if found.is_file() => drop(search(&path, &pattern, &mut limit, out)),
            _ => {}
        }
    }
    Ok(())
}

fn search(path: &Path, pattern: &Regex, limit: &mut usize, out: &mut impl Write) -> io::Result<()> {
    let (mut file, mut bytes, mut line) = (BufReader::new(open(path)?), Vec::new(), 1);
    if file.fill_buf()?.contains(&0) {
        return Ok(());
    }
    while *limit > 0 && file.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes)? > 0 {
        let whole = String::from_utf8_lossy(&bytes);
        let whole = whole.trim_end_matches(['\r', '\n']);
        if pattern.is_match(whole) {
            let text: String = whole.chars().take(MAX_SHOWN).collect();
            let found = Match { path: path.into(), line, truncated: text.len() < whole.len(), text };
            write_line(out, &found)?;
            *limit -= 1;
        }
        line += u64::from(bytes.ends_with(b"\n"));
        bytes.clear();
    }
    Ok(())
}
