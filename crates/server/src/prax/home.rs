//! A user's folder, `/workspace/USER`, and paths that stay in it.
//!
//! A command can swap a link in after a path has been resolved. That leads only to the rest of its own sandbox.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use soundstage_sandbox::{Entry, Error, Kind};

use super::users::{Caller, User};
use crate::fleet::Inside;
use crate::problem::{Problem, Result};

/// As Linux has them.
const MAX_LINKS: usize = 40;
const MAX_PATH: usize = 4096;
/// Each name costs a listing.
const MAX_STEPS: usize = 512;

pub(super) struct Home {
    pub(super) inside: Inside,
    pub(super) root: PathBuf,
}

/// Something in a home.
pub(super) struct Place {
    /// From the root, with no link in it.
    pub(super) path: PathBuf,
    /// None if nothing is there.
    pub(super) entry: Option<Entry>,
}

/// What is below a folder, each with its path from the root.
#[derive(Default)]
pub(super) struct Walked {
    pub(super) entries: Vec<(PathBuf, Entry)>,
    pub(super) truncated: bool,
}

impl Place {
    pub(super) fn is(&self, kind: &Kind) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.kind == *kind)
    }
}

impl Home {
    pub(super) async fn open(caller: &Caller, user: &User, path: &str) -> Result<(Self, Place)> {
        if path.len() > MAX_PATH || path.contains('\0') {
            return Err(Problem::invalid("the path is too long, or has a NUL"));
        }
        if path.starts_with('/') {
            return Err(escape(path));
        }
        let inside = caller.sandbox(Some(user)).await?.leased.enter().await?;
        let home = Self { root: inside.directory().join(&user.0), inside };
        let place = home.resolve(path).await?;
        Ok((home, place))
    }

    pub(super) fn whole(&self, path: &Path) -> PathBuf {
        self.root.iter().chain(path).collect()
    }

    async fn resolve(&self, given: &str) -> Result<Place> {
        let names = |path: &Path| {
            let names = path.components().filter(|name| *name != Component::CurDir);
            VecDeque::from_iter(names.map(|name| OsString::from(name.as_os_str())))
        };
        let top = self.entry(&self.root).await?;
        if top.as_ref().is_some_and(|top| top.kind != Kind::Folder) {
            return Err(escape(given));
        }
        let (mut path, mut entries, mut left, mut links) = (PathBuf::new(), vec![top], names(given.as_ref()), 0);
        for _ in 0..MAX_STEPS {
            let Some(name) = left.pop_front() else { return Ok(Place { path, entry: entries.pop().flatten() }) };
            if name == ".." {
                path.pop().then(|| entries.pop()).ok_or_else(|| escape(given))?;
                continue;
            }
            let is_in_folder = matches!(entries.last(), Some(Some(Entry { kind: Kind::Folder, .. })));
            match if is_in_folder { self.entry(&self.whole(&path).join(&name)).await? } else { None } {
                Some(Entry { kind: Kind::Link(_), .. }) if links == MAX_LINKS => break,
                Some(Entry { kind: Kind::Link(target), .. }) => {
                    let mut target = Path::new(&target);
                    if target.is_absolute() {
                        target = target.strip_prefix(&self.root).map_err(|_| escape(given))?;
                        path.clear();
                        entries.truncate(1);
                    }
                    left = names(target).into_iter().take(MAX_STEPS).chain(left).collect();
                    links += 1;
                }
                entry => {
                    path.push(name);
                    entries.push(entry);
                }
            }
        }
        Err(Problem::invalid(format!("the path {given} is too deep, or has too many links")))
    }

    async fn entry(&self, whole: &Path) -> Result<Option<Entry>> {
        let Some((folder, name)) = whole.parent().zip(whole.file_name()) else { return Ok(None) };
        Ok(self.list(folder).await?.into_iter().find(|entry| entry.name == name))
    }

    /// A folder that has gone meanwhile is empty.
    async fn list(&self, whole: &Path) -> Result<Vec<Entry>> {
        let is_plain = |entry: &Entry| Path::new(&entry.name).file_name() == Some(&entry.name);
        match self.inside.list(whole).await {
            Err(Error::NoSuchFile(_)) => Ok(Vec::new()),
            listed => Ok(listed?.into_iter().filter(is_plain).collect()),
        }
    }

    /// It follows no link. A file stands for itself.
    pub(super) async fn walk(&self, place: Place, is_deep: bool, most: usize) -> Result<Walked> {
        let (mut walked, mut folders) = (Walked::default(), VecDeque::new());
        match place.entry {
            Some(Entry { kind: Kind::Folder, .. }) => folders.push_back(place.path),
            other => walked.entries.extend(other.map(|entry| (place.path, entry))),
        }
        while let Some(folder) = folders.pop_front() {
            for entry in self.list(&self.whole(&folder)).await? {
                let path = folder.join(&entry.name);
                if walked.entries.len() == most || path.as_os_str().len() > MAX_PATH {
                    return Ok(Walked { truncated: true, ..walked });
                }
                folders.extend((is_deep && entry.kind == Kind::Folder).then(|| path.clone()));
                // A link's target could be of any length.
                let kind = if let Kind::Link(_) = entry.kind { Kind::Other } else { entry.kind };
                walked.entries.push((path, Entry { kind, ..entry }));
            }
        }
        walked.entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(walked)
    }
}

pub(super) fn escape(path: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("the path {path} leads out of the user's folder"))
}
