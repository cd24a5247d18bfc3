//! How much of the disk a tree takes.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use rustix::fs::Mode;

use crate::check_depth;
use crate::folder::{Folder, kind};

/// An empty file takes no block, but it takes an inode.
const LEAST: u64 = 256;

/// In bytes. The tree may be changing: what goes meanwhile is not counted.
pub fn measure(path: &Path) -> io::Result<u64> {
    walk(&Folder::open(path)?, &mut HashSet::new(), 0)
}

fn walk(folder: &Folder, linked: &mut HashSet<u64>, depth: usize) -> io::Result<u64> {
    check_depth(depth)?;
    let mut total = 0;
    for name in folder.names()? {
        let Some(stat) = folder.stat(&name)? else { continue };
        if kind(&stat).is_dir() {
            let below =
                folder.unlock(&name, &stat, Mode::RUSR | Mode::XUSR).and_then(|_unlocked| match folder.child(&name) {
                    Ok(child) => walk(&child, linked, depth + 1),
                    Err(_) => Ok(0),
                });
            total += below.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(0) } else { Err(error) })?;
        } else if stat.st_nlink > 1 && !linked.insert(stat.st_ino) {
            continue;
        }
        total += LEAST.max(stat.st_blocks as u64 * 512);
    }
    Ok(total)
}
