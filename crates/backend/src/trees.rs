//! Removes, copies and measures private files.
//!
//! In an image, a user's workload can give files to the user's subordinate ids, and then the user alone has no right
//! to them. So what fails is tried again by the guest's program, in a user namespace that has those ids.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use soundstage_guest::AWAIT_IDS;
use soundstage_wire::tool::Tool;

use crate::native::{Subordinate, sys};
use crate::process::GuestProgram;

pub fn remove(path: &Path) -> io::Result<()> {
    soundstage_tree::remove(path).or_else(|error| retry(error, Tool::Remove { path: path.into() }).map(drop))
}

/// After a failure, `to` is gone.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let copied = soundstage_tree::copy(from, to).or_else(|error| {
        remove(to)?;
        retry(error, Tool::Copy { from: from.into(), to: to.into() }).map(drop)
    });
    copied.inspect_err(|_| drop(remove(to)))
}

/// Swaps two folders in one step.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

/// Replaces a folder with the top of a tar, whole or not at all. Returns what was left out.
pub fn replace_from_tar(folder: &Path, tar: impl Read) -> io::Result<Vec<PathBuf>> {
    let (fetched, parent) = (folder.with_file_name("fetched"), folder.parent().ok_or(io::ErrorKind::InvalidInput)?);
    remove(&fetched)?;
    let skipped = soundstage_tree::unpack(tar, &soundstage_tree::Folder::open(parent)?, fetched.file_name())?;
    if !fetched.symlink_metadata()?.is_dir() {
        return std::fs::remove_file(&fetched).and(Err(io::ErrorKind::NotADirectory.into()));
    }
    exchange(&fetched, folder).and_then(|()| remove(&fetched)).map(|()| skipped)
}

pub fn measure(path: &Path) -> io::Result<u64> {
    soundstage_tree::measure(path)
        .or_else(|error| retry(error, Tool::Measure { path: path.into() })?.trim().parse().map_err(io::Error::other))
}

fn retry(error: io::Error, tool: Tool) -> io::Result<String> {
    let ids = (error.kind() == io::ErrorKind::PermissionDenied).then(|| Subordinate::find(&crate::Host::current()));
    let Some(ids) = ids.flatten() else { return Err(error) };
    let program = GuestProgram::new()?;
    let mut command = program.command();
    command.arg(AWAIT_IDS).args(&tool.argv()[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    sys::in_a_user_namespace(&mut command);
    let child = command.spawn()?;
    let mapped = ids.map(child.id());
    // This closes its stdin, which it waits for.
    let output = child.wait_with_output()?;
    mapped?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(io::Error::other(text(&output.stderr))) }
}
