//! Tells which files of a writable workspace have changed, by their stamps. It reads no file and follows no link.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::Status;
use crate::folder::Folder;
use crate::stamp::Stamp;

const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 64;
/// What tools write there would bury the rest.
const PASSED_OVER: [&str; 8] = [".git", "node_modules", "target", ".venv", "venv", "__pycache__", ".cache", ".tox"];

pub struct Census {
    files: BTreeMap<PathBuf, Stamp>,
    /// Folders that were not read to their end, so that nothing can be said of what is in them.
    unread: Vec<PathBuf>,
}

impl Census {
    pub fn of(top: &Path) -> Self {
        let mut census = Self { files: BTreeMap::new(), unread: Vec::new() };
        let (top, mut budget) = (Folder::open(top).ok().map(Folder::without_prying), MAX_ENTRIES);
        let mut waiting = VecDeque::from([PathBuf::new()]);
        while let Some(parent) = waiting.pop_front() {
            let is_in_reach = budget > 0 && parent.iter().count() < MAX_DEPTH;
            let folder = top.as_ref().filter(|_| is_in_reach).and_then(|top| top.folder(&parent).ok().flatten());
            let listed = folder.and_then(|folder| Some((folder.names().ok()?, folder)));
            let Some((names, folder)) = listed.filter(|(names, _)| names.len() <= budget) else {
                census.unread.push(parent);
                continue;
            };
            budget -= names.len();
            for (name, is_folder) in names {
                if !is_folder {
                    census.files.extend(folder.stamp(&name).ok().flatten().map(|stamp| (parent.join(name), stamp)));
                } else if !PASSED_OVER.iter().any(|passed| name == *passed) {
                    waiting.push_back(parent.join(name));
                }
            }
        }
        census.unread.sort();
        census
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// In the order of their paths.
    pub fn changes_since(&self, before: &Self) -> Vec<(PathBuf, Status)> {
        let now = self.files.iter().filter_map(|(path, stamp)| match before.files.get(path) {
            Some(old) => (old != stamp).then(|| (path.clone(), Status::Modified)),
            None => before.has_read(path).then(|| (path.clone(), Status::Added)),
        });
        let gone = before.files.keys().filter(|path| !self.files.contains_key(*path) && self.has_read(path));
        let mut changes = Vec::from_iter(now.chain(gone.map(|path| (path.clone(), Status::Deleted))));
        changes.sort_by(|one, other| one.0.cmp(&other.0));
        changes
    }

    fn has_read(&self, file: &Path) -> bool {
        !file.ancestors().skip(1).any(|folder| self.unread.binary_search_by(|own| own.as_path().cmp(folder)).is_ok())
    }
}
