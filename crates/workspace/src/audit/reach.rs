//! The folders that the sandbox can write to, and the only ones in which the audit opens anything.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::folder::Folder;
use crate::stamp::{Stamp, now};
use crate::stored::Bytes;

const MAX_LINKS: usize = 48;

#[derive(Clone)]
pub(super) struct Reach {
    pub tops: Vec<PathBuf>,
    /// None for a volume that is a file.
    opened: Arc<[Option<Folder>]>,
    /// With the inode, since the workload can move a hidden path's folder and make another in its place.
    hidden: Vec<(PathBuf, u64)>,
}

/// Where a path leads.
pub(super) enum Place {
    /// Has no link in it, and need not exist.
    Inside(PathBuf),
    Outside(PathBuf),
}

/// Everything that was looked at, as it was then. While all of it holds, a second look would find the same.
#[derive(Default)]
pub(super) struct Witnesses {
    seen: Vec<(PathBuf, Option<Stamp>)>,
    pub is_unsure: bool,
}

impl Witnesses {
    /// Git changes its folder at every command, so of a folder only the identity counts. See [`Self::listed`].
    fn saw(&mut self, path: &Path, stamp: Option<Stamp>) {
        self.listed(path, stamp.map(|stamp| if stamp.is_folder() { identity(stamp) } else { stamp }));
    }

    pub(super) fn listed(&mut self, path: &Path, stamp: Option<Stamp>) {
        self.is_unsure |= stamp.is_some_and(|stamp| !stamp.is_older_than(now()));
        self.seen.push((path.to_owned(), stamp));
    }

    pub(super) fn hold(&self) -> bool {
        let holds = |(path, then): &(PathBuf, Option<Stamp>)| match rustix::fs::lstat(path) {
            Ok(stat) => *then == Some(Stamp::of(&stat)) || *then == Some(identity(Stamp::of(&stat))),
            Err(error) => then.is_none() && error == rustix::io::Errno::NOENT,
        };
        !self.is_unsure && self.seen.iter().all(holds)
    }
}

fn identity(folder: Stamp) -> Stamp {
    Stamp { size: 0, modified: 0, changed: 0, ..folder }
}

impl Reach {
    pub(super) fn new(folders: &[PathBuf], hidden: &[PathBuf]) -> Self {
        // The path of a folder within another is the workload's to change, so it is reached through the outer one.
        let mut tops = folders.to_vec();
        tops.sort();
        tops.dedup_by(|inner, outer| inner.starts_with(outer));
        let opened = tops.iter().map(|top| Folder::open(top).ok()).collect();
        let reach = Self { tops, opened, hidden: Vec::new() };
        let hidden = hidden.iter().filter_map(|path| Some((path.clone(), reach.stamp(path).ok()??.inode))).collect();
        Self { hidden, ..reach }
    }

    pub(super) fn is_hidden(&self, path: &Path, stamp: &Stamp) -> bool {
        self.hidden.iter().any(|(hidden, inode)| *inode == stamp.inode && hidden == path)
    }

    pub(super) fn is_in_hidden(&self, path: &Path) -> bool {
        self.hidden.iter().any(|(hidden, _)| path.starts_with(hidden))
    }

    fn top_of<'a>(&self, path: &'a Path) -> Option<(&Folder, &'a Path)> {
        self.tops.iter().zip(&*self.opened).find_map(|(top, opened)| opened.as_ref().zip(path.strip_prefix(top).ok()))
    }

    pub(super) fn folder(&self, path: &Path) -> io::Result<Option<Folder>> {
        self.top_of(path).map_or(Ok(None), |(top, relative)| top.folder(relative))
    }

    pub(super) fn parent(&self, path: &Path) -> io::Result<Folder> {
        self.folder(path.parent().unwrap_or(path))?.ok_or(io::ErrorKind::NotFound.into())
    }

    pub(super) fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        match self.top_of(path) {
            Some((top, relative)) if !relative.as_os_str().is_empty() => top.stamp(relative),
            top => top.map(|(top, _)| top.own_stamp()).transpose(),
        }
    }

    pub(super) fn look(&self, path: &Path, witnesses: &mut Witnesses) -> Option<Stamp> {
        let stamp = self.stamp(path).inspect_err(|_| witnesses.is_unsure = true).ok().flatten();
        witnesses.saw(path, stamp);
        stamp
    }

    pub(super) fn read(&self, path: &Path, stamp: &Stamp) -> io::Result<Vec<u8>> {
        self.parent(path)?.read(path.file_name().unwrap_or_default(), stamp)
    }

    /// Follows `path` from the folder `from` as the kernel would, but stops on leaving. Also gives the links passed.
    pub(super) fn resolve(&self, from: &Path, path: &Path, witnesses: &mut Witnesses) -> (Place, Vec<PathBuf>) {
        let (mut at, mut rest, mut links) = (from.to_owned(), path.to_owned(), Vec::new());
        let is_inside = |path: &Path| self.tops.iter().any(|top| path.starts_with(top));
        'rest: loop {
            let mut parts = rest.components();
            while let Some(part) = parts.next() {
                match part {
                    Component::ParentDir => drop(at.pop()),
                    Component::CurDir => {}
                    _ => at.push(part),
                }
                if self.tops.iter().any(|top| top.starts_with(&at)) || !matches!(part, Component::Normal(_)) {
                    continue;
                } else if !is_inside(&at) || links.len() > MAX_LINKS || at.as_os_str().len() > 4096 {
                    return (Place::Outside(at.components().chain(parts).collect()), links);
                }
                let link = self.look(&at, witnesses).filter(Stamp::is_link);
                if let Some(target) = link.and_then(|link| self.read(&at, &link).ok()) {
                    rest = Bytes(target).into_path().components().chain(parts).collect();
                    links.push(at.clone());
                    at.pop();
                    continue 'rest;
                }
            }
            return (if is_inside(&at) { Place::Inside(at) } else { Place::Outside(at) }, links);
        }
    }
}
