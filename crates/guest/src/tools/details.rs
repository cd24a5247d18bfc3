//! All that `ls -l` would say of a file.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use soundstage_wire::tool::{Details, Kind};

use super::{sorted, write_line};

/// The names of users and groups. It reads their files itself, since `getpwuid` would load the image's modules.
pub(super) struct Accounts {
    users: HashMap<u32, String>,
    groups: HashMap<u32, String>,
}

impl Accounts {
    pub(super) fn read() -> Self {
        let names = |path| {
            let account = |line: &str| {
                let mut fields = line.split(':');
                let name = fields.next()?.to_owned();
                Some((fields.nth(1)?.parse().ok()?, name))
            };
            // The first name for an id is the one that counts.
            fs::read_to_string(path).unwrap_or_default().lines().rev().filter_map(account).collect()
        };
        Self { users: names("/etc/passwd"), groups: names("/etc/group") }
    }

    pub(super) fn describe(&self, path: &Path) -> io::Result<Details> {
        let own = path.symlink_metadata()?;
        let name = |names: &HashMap<_, String>, id: u32| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
        Ok(Details {
            path: path.display().to_string(),
            kind: if own.is_symlink() { path.metadata().ok().as_ref().map(kind) } else { Some(kind(&own)) },
            target: path.read_link().ok().map(|target| target.display().to_string()),
            size: own.len(),
            mode: own.mode() & 0o7777,
            modified: (own.mtime(), own.mtime_nsec() as i32),
            owner: name(&self.users, own.uid()),
            group: name(&self.groups, own.gid()),
        })
    }

    /// Below the top, it follows no link, and passes over what it cannot read.
    pub(super) fn walk(&self, top: &Path, depth: u32, out: &mut impl Write) -> io::Result<()> {
        let mut waiting = Vec::from_iter(sorted(top)?.into_iter().rev().map(|path| (path, 1)));
        while let Some((path, level)) = waiting.pop() {
            let Ok(details) = self.describe(&path) else { continue };
            if level < depth && details.kind == Some(Kind::Folder) && details.target.is_none() {
                waiting.extend(sorted(&path).unwrap_or_default().into_iter().rev().map(|path| (path, level + 1)));
            }
            write_line(out, &details)?;
        }
        Ok(())
    }
}

fn kind(found: &Metadata) -> Kind {
    match found.file_type() {
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_file() => Kind::File,
        _ => Kind::Other,
    }
}
