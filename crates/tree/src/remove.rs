//! Removes a tree.

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{AtFlags, Mode, renameat, unlinkat};
use rustix::io::Errno;

use crate::folder::{Folder, set_mode};

/// It is no error if nothing is there.
///
/// Rather than descend, this moves each folder that it meets to the top. That takes no stack and three descriptors.
pub fn remove(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
        return fs::remove_file(path);
    }
    let top = match Folder::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        top => top?,
    };
    let mut waiting = vec![OsString::from(".")];
    let mut moved = 0u64;
    while let Some(name) = waiting.pop() {
        let folder = top.child(&name)?;
        for child in folder.names()? {
            match unlinkat(&folder, &child, AtFlags::empty()) {
                // Systems differ on which error means "that is a folder".
                Err(Errno::ISDIR | Errno::PERM) => {
                    set_mode(folder.child(&child)?.as_fd(), Mode::RWXU)?;
                    if name == "." {
                        waiting.push(child);
                        continue;
                    }
                    let new_name = loop {
                        moved += 1;
                        let new_name = OsString::from(moved.to_string());
                        if top.stat(&new_name)?.is_none() {
                            break new_name;
                        }
                    };
                    renameat(&folder, &child, &top, &new_name)?;
                    waiting.push(new_name);
                }
                result => result?,
            }
        }
        if name != "." {
            unlinkat(&top, &name, AtFlags::REMOVEDIR)?;
        }
    }
    fs::remove_dir(path)
}
