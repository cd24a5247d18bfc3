//! Finds whatever git could take for a repository, and keeps that list fresh without walking again.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::reach::Reach;
use super::watch::Watch;
use crate::is_bulky;
use crate::stamp::{Stamp, now};

const MAX_FOLDERS: usize = 500_000;
const MAX_DEPTH: usize = 160;
/// Work is counted in entries read, of which opening a folder costs about this many.
pub(super) const FOLDER_COST: usize = 32;
/// A folder's size on disk gives away that it has thousands of entries.
const HUGE_FOLDER_BYTES: u64 = 64 * 1024;
/// Up to here, comparing stamps is about as quick as inotify.
const MAX_UNWATCHED: usize = 200;
const MARKS: [&str; 5] = [".git", "HEAD", "objects", "refs", "commondir"];
/// Nobody runs git in these parts of a `.git`. If something points into one, the survey follows it.
const INTERNAL: [&str; 6] = ["objects", "refs", "logs", "hooks", "info", "lfs"];

/// The order in which folders are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
    Changed,
    Plain,
    Bulky,
    /// Unchanged, and too long a read to start while someone may be waiting.
    Huge,
}

#[derive(Default)]
struct Known {
    /// None while it is too fresh to prove anything.
    stamp: Option<Stamp>,
    watch: Option<i32>,
}

pub(super) struct Finder {
    reach: Reach,
    /// What has changed since then goes first.
    since: i64,
    known: BTreeMap<PathBuf, Known>,
    waiting: [VecDeque<PathBuf>; 4],
    watch: Option<Watch>,
    /// Git's folders, and everything named `.git`.
    pub found: BTreeSet<PathBuf>,
    /// A folder went away between being listed and being read, perhaps to a place that had been read already.
    pub has_lost_one: bool,
    /// A folder that is beyond the limits, or could not be read.
    pub skipped: Option<PathBuf>,
}

/// `has` says whether the folder holds a name.
pub(crate) fn is_git_folder(path: &Path, has: impl Fn(&str) -> bool) -> bool {
    is_dot_git(path) || has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

/// Case is ignored, as some file systems do.
pub(super) fn is_dot_git(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
}

pub(super) fn is_in_dot_git(path: &Path) -> bool {
    path.ancestors().any(is_dot_git)
}

fn is_mark(name: &OsStr) -> bool {
    MARKS.iter().any(|mark| name.eq_ignore_ascii_case(mark))
}

impl Finder {
    pub(super) fn new(reach: Reach, since: i64) -> Self {
        let waiting = [VecDeque::new(), reach.tops.iter().cloned().collect(), VecDeque::new(), VecDeque::new()];
        // However small the budget, these are known.
        let found = reach.tops.iter().map(|top| top.join(".git")).collect();
        Self { reach, since, known: BTreeMap::new(), waiting, watch: None, found, has_lost_one: false, skipped: None }
    }

    pub(super) fn next_waiting(&self, last: Rank) -> Option<&PathBuf> {
        self.waiting[..=last as usize].iter().find_map(VecDeque::front)
    }

    /// Reads folders up to a rank until the budget is spent, and says what it spent.
    pub(super) fn explore(&mut self, last: Rank, budget: usize) -> usize {
        let mut spent = 0;
        while spent < budget
            && let Some(rank) = (0..=last as usize).find(|&rank| !self.waiting[rank].is_empty())
            && let Some(path) = self.waiting[rank].pop_front()
        {
            if self.known.len() >= MAX_FOLDERS || path.iter().count() > MAX_DEPTH {
                self.skipped = Some(path);
            } else if !self.known.contains_key(&path) {
                spent += FOLDER_COST + self.read(&path, rank != Rank::Huge as usize);
            }
        }
        spent
    }

    /// Reads again the known folders that have changed. New ones are left waiting.
    pub(super) fn refresh(&mut self) {
        for path in std::mem::take(&mut self.waiting[Rank::Huge as usize]) {
            let is_old = self.reach.stamp(&path).ok().flatten().is_some_and(|stamp| stamp.is_older_than(self.since));
            self.waiting[if is_old { Rank::Huge } else { Rank::Changed } as usize].push_back(path);
        }
        let events = self.watch.as_mut().and_then(|watch| watch.changes(is_mark));
        let mut changed = BTreeSet::new();
        for path in events.iter().flatten() {
            self.forget(path);
            changed.extend(path.parent().map(Path::to_owned));
        }
        let mut gone: Option<&Path> = None;
        for (path, known) in self.known.iter().filter(|(_, known)| events.is_none() || known.watch.is_none()) {
            // What has taken a folder's place may be a link.
            if !gone.is_some_and(|gone| path.starts_with(gone)) {
                let stamp = rustix::fs::lstat(path).ok().map(|stat| Stamp::of(&stat));
                gone = stamp.is_some_and(|stamp| !stamp.is_folder()).then_some(path);
                changed.extend((stamp.is_none() || stamp != known.stamp).then(|| path.clone()));
            }
        }
        for path in changed {
            if self.known.contains_key(&path) {
                self.read(&path, false);
            }
        }
    }

    /// Takes an inotify instance, if that is worth it and one is free.
    pub(super) fn start_watching(&mut self) {
        if self.watch.is_some() || self.known.len() <= MAX_UNWATCHED {
            return;
        }
        let Some(mut watch) = Watch::new() else { return };
        for (path, known) in &mut self.known {
            // One that changed before its watch began stays with the stamps until it has been read again.
            if !watch.is_full()
                && let Ok(Some(folder)) = self.reach.folder(path)
            {
                let id = watch.add(path, &folder);
                known.watch = id.filter(|_| known.stamp.is_some() && folder.own_stamp().ok() == known.stamp);
            }
        }
        self.watch = Some(watch);
    }

    pub(super) fn stop_watching(&mut self) {
        self.watch = None;
        self.known.values_mut().for_each(|known| known.watch = None);
    }

    fn forget(&mut self, top: &Path) {
        let from = (Bound::Included(top), Bound::Unbounded);
        let below = |path: &&PathBuf| path.starts_with(top);
        let known = self.known.range::<Path, _>(from).map(|(path, _)| path);
        for path in known
            .take_while(below)
            .chain(self.found.range::<Path, _>(from).take_while(below))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.found.remove(&path);
            if let Some((id, watch)) = self.known.remove(&path).and_then(|known| known.watch).zip(self.watch.as_mut()) {
                watch.remove(id, &path);
            }
        }
    }

    /// Another user's folder is no news.
    fn unless_failed<T: Default>(&mut self, path: &Path, result: io::Result<T>) -> T {
        use io::ErrorKind::{NotFound, PermissionDenied};
        if result.as_ref().is_err_and(|error| !matches!(error.kind(), PermissionDenied | NotFound)) {
            self.skipped = Some(path.to_owned());
        }
        result.unwrap_or_default()
    }

    /// Says how many entries the folder has.
    fn read(&mut self, path: &Path, may_put_off: bool) -> usize {
        let opened = self.unless_failed(path, self.reach.folder(path)).and_then(|it| Some((it.own_stamp().ok()?, it)));
        let Some((stamp, folder)) = opened.filter(|(stamp, _)| !self.reach.is_hidden(path, stamp)) else {
            self.has_lost_one |= matches!(self.reach.stamp(path), Ok(None));
            self.forget(path);
            return 0;
        };
        if may_put_off && stamp.size > HUGE_FOLDER_BYTES && stamp.is_older_than(self.since) {
            self.waiting[Rank::Huge as usize].push_back(path.to_owned());
            return 0;
        }
        // The watch comes before the listing, so that nothing falls between them.
        let watch = self.watch.as_mut().and_then(|watch| watch.add(path, &folder));
        let known = Known { stamp: stamp.is_older_than(now()).then_some(stamp), watch };
        if let Some(id) = self.known.insert(path.to_owned(), known).and_then(|known| known.watch)
            && let Some(watcher) = self.watch.as_mut().filter(|_| watch.is_some_and(|new| new != id))
        {
            watcher.remove(id, path);
        }
        let names = self.unless_failed(path, folder.names());
        let marks: Vec<_> = names.iter().map(|(name, _)| name).filter(|name| is_mark(name)).collect();
        let is_git = is_git_folder(path, |mark| marks.iter().any(|name| name.eq_ignore_ascii_case(mark)));
        self.found.remove(&path.join(".git"));
        self.found.extend(marks.iter().filter(|name| is_dot_git(name.as_ref())).map(|name| path.join(name)));
        if is_git {
            self.found.insert(path.to_owned())
        } else {
            self.found.remove(path)
        };

        let (has_changed, is_gits_own) = (!stamp.is_older_than(self.since), is_in_dot_git(path));
        let is_internal = |name: &OsStr| is_git && is_gits_own && INTERNAL.iter().any(|internal| name == *internal);
        let top = self.reach.tops.iter().find(|top| path.starts_with(top)).map_or(0, |top| top.iter().count());
        for (name, _) in names.iter().filter(|(name, is_folder)| *is_folder && !is_internal(name)) {
            let child = path.join(name);
            if self.known.contains_key(&child) {
                continue;
            }
            if has_changed && folder.stamp(name).ok().flatten().is_some_and(|it| !it.is_older_than(self.since)) {
                self.waiting[Rank::Changed as usize].push_back(child);
            } else if is_bulky(child.iter().skip(top)) {
                self.waiting[Rank::Bulky as usize].push_back(child);
            } else if is_gits_own || is_dot_git(&child) {
                self.waiting[Rank::Plain as usize].push_front(child);
            } else {
                self.waiting[Rank::Plain as usize].push_back(child);
            }
        }
        names.len()
    }
}
