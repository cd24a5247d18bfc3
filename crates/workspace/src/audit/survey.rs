//! Visits every file of a repository that can make git run something, by the ways that git would reach it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::aside::Aside;
use super::finder::{is_dot_git, is_in_dot_git};
use super::reach::{Place, Reach, Witnesses};
use super::trust::{Item, MAX_ITEM_BYTES, Role, Trust};
use crate::stamp::Stamp;
use crate::stored::Bytes;

pub(super) const CONFIGS: [&str; 2] = ["config", "config.worktree"];
pub(super) const TODO: &str = "rebase-merge/git-rebase-todo";
/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;
const MAX_INDEX_BYTES: u64 = 256 * 1024 * 1024;

pub(super) enum Mode<'a> {
    /// All is the user's, but for what could not be set aside.
    Accept(&'a BTreeSet<PathBuf>),
    /// What is older than this time is the user's.
    AcceptOlder(i64),
    Check(&'a mut Aside),
}

pub(super) struct Survey<'a> {
    reach: &'a Reach,
    trust: &'a mut Trust,
    mode: Mode<'a>,
    pub witnesses: Witnesses,
    pub visited: BTreeSet<Bytes>,
    pub unsteady: Option<PathBuf>,
    /// Each config file, present or not.
    pub configs: BTreeMap<PathBuf, Config>,
}

pub(super) struct Config {
    pub git: PathBuf,
    hooks_paths: Vec<PathBuf>,
}

/// A git folder, and the top of its working tree.
#[derive(Clone, Copy)]
struct Repository<'a> {
    git: &'a Path,
    top: Option<&'a Path>,
}

pub(super) fn is_sample(name: &OsStr) -> bool {
    name.as_bytes().ends_with(b".sample")
}

impl<'a> Survey<'a> {
    pub(super) fn new(reach: &'a Reach, trust: &'a mut Trust, mode: Mode<'a>) -> Self {
        Self {
            reach,
            trust,
            mode,
            witnesses: Witnesses::default(),
            visited: BTreeSet::new(),
            unsteady: None,
            configs: BTreeMap::new(),
        }
    }

    /// Starts at a git folder, or at anything named `.git`.
    pub(super) fn visit(&mut self, found: &Path) {
        let top = found.parent().filter(|_| is_dot_git(found));
        let Some(git) = self.follow(found, b"gitdir: ") else { return };
        // A folder of old files becomes a repository when it is given a HEAD.
        if let Mode::AcceptOlder(time) = self.mode
            && !is_in_dot_git(found)
            && !self.look(&git.join("HEAD")).is_some_and(|head| head.is_older_than(time))
        {
            return;
        }
        let (repository, common) = (Repository { git: &git, top }, self.follow(&git.join("commondir"), b""));
        self.file(&git, TODO.as_ref(), Role::Todo, None, repository);
        for folder in [Some(&git), common.as_ref()].into_iter().flatten() {
            self.hooks(folder, "hooks".as_ref(), repository);
            for path in CONFIGS.map(|name| self.config(folder, name.as_ref(), repository, 0)).concat() {
                // Most hooks run at the top of the working tree, but those of a push run in git's folder.
                top.into_iter().chain([&*git]).for_each(|from| self.hooks(from, &path, repository));
            }
        }
    }

    fn look(&mut self, path: &Path) -> Option<Stamp> {
        self.reach.look(path, &mut self.witnesses)
    }

    fn load(&mut self, path: &Path, role: Role) -> Option<Item> {
        let stamp = self.look(path)?;
        let is_readable = (stamp.is_file() || stamp.is_link()) && stamp.size <= MAX_ITEM_BYTES;
        let bytes = is_readable.then(|| self.reach.read(path, &stamp).ok()).flatten();
        // Git replaces its files by renaming, so a read may have met a newer file than the stamp's.
        let has_changed = |now: Option<Stamp>| now.is_none_or(|now| (now.inode, now.size) != (stamp.inode, stamp.size));
        if has_changed(self.reach.stamp(path).unwrap_or(Some(stamp))) {
            (self.witnesses.is_unsure, self.unsteady) = (true, Some(path.to_owned()));
            return None;
        }
        Some(Item { role, path: path.to_owned(), stamp, bytes })
    }

    /// The folder that a path is, links to, or names after `prefix`.
    fn follow(&mut self, pointer: &Path, prefix: &[u8]) -> Option<PathBuf> {
        let from = pointer.parent()?;
        let (mut place, _) = self.reach.resolve(from, pointer.file_name()?.as_ref(), &mut self.witnesses);
        if let Place::Inside(path) = &place
            && !self.look(path)?.is_folder()
        {
            let item = self.load(path, Role::Config(from.to_owned()))?;
            let Some(bytes) = &item.bytes else { return self.decide(item, None, None).and(None) };
            let end = bytes.iter().rposition(|byte| !b"\r\n".contains(byte))?;
            let named = bytes[..=end].strip_prefix(prefix)?.split(|&byte| byte == 0).next()?;
            if let Mode::Accept(_) = self.mode {
                self.trust.remember(&item, self.reach);
                self.visited.insert(Bytes::of(path));
            }
            place = self.reach.resolve(from, OsStr::from_bytes(named).as_ref(), &mut self.witnesses).0;
        }
        match place {
            Place::Inside(folder) => Some(folder),
            Place::Outside(to) => {
                let item = self.load(pointer, Role::WayOut(to))?;
                self.decide(item, None, None).and(None)
            }
        }
    }

    /// Where a path leads, once each link on the way has passed.
    fn reach(&mut self, from: &Path, path: &Path, repository: Repository<'_>) -> Option<PathBuf> {
        let home = path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let (place, links) = self.reach.resolve(from, home.as_deref().unwrap_or(path), &mut self.witnesses);
        for link in links {
            let item = self.load(&link, Role::Link)?;
            self.decide(item, None, Some(repository))?;
        }
        if let Place::Inside(path) = place { Some(path) } else { None }
    }

    fn file(
        &mut self,
        from: &Path,
        path: &Path,
        role: Role,
        holder: Option<Stamp>,
        repository: Repository<'_>,
    ) -> Option<Item> {
        let path = self.reach(from, path, repository)?;
        let item = self.load(&path, role).filter(|item| !item.stamp.is_folder())?;
        self.decide(item, holder, Some(repository))
    }

    fn hooks(&mut self, from: &Path, path: &Path, repository: Repository<'_>) {
        let Some(folder) = self.reach(from, path, repository) else { return };
        let Some(stamp) = self.look(&folder).filter(Stamp::is_folder) else { return };
        self.witnesses.listed(&folder, Some(stamp));
        let role = if repository.work_path(&folder).is_some() { Role::WorkHook } else { Role::Hook };
        let Ok(names) = self.reach.folder(&folder).and_then(|it| it.map_or(Ok(Vec::new()), |it| it.names())) else {
            // Git can run what is in a folder that nobody can list.
            self.decide(Item { role: Role::Hook, path: folder, stamp, bytes: None }, None, None);
            return;
        };
        for (name, is_folder) in names.iter().filter(|(name, _)| !is_sample(name)) {
            // Hook managers run everything in `pre-commit.d` and its like, and husky's hooks read `husky.sh`.
            if *is_folder && name.as_bytes().ends_with(b".d") && !folder.as_os_str().as_bytes().ends_with(b".d") {
                self.hooks(&folder, name.as_ref(), repository);
            } else if role == Role::Hook || !name.as_bytes().contains(&b'.') || name == "husky.sh" {
                self.file(&folder, name.as_ref(), role.clone(), Some(stamp), repository);
            }
        }
    }

    /// Gives the values of `core.hooksPath` in the file and in those that it includes.
    fn config(&mut self, from: &Path, path: &Path, repository: Repository<'_>, depth: usize) -> Vec<PathBuf> {
        let Some(file) = self.reach(from, path, repository).filter(|_| depth <= MAX_INCLUDE_DEPTH) else {
            return Vec::new();
        };
        if let Some(config) = self.configs.get(&file) {
            return config.hooks_paths.clone();
        }
        let git = repository.git.to_owned();
        self.configs.insert(file.clone(), Config { git: git.clone(), hooks_paths: Vec::new() });
        let item = self.load(&file, Role::Config(git.clone())).filter(|item| !item.stamp.is_folder());
        let item = item.and_then(|item| self.decide(item, None, None));
        // An include is taken from where the file was named, and not from where a link has led.
        let named = path.parent().unwrap_or(path);
        let mut hooks_paths = Vec::new();
        for setting in item.and_then(|item| item.settings()).unwrap_or_default() {
            let value = Path::new(OsStr::from_bytes(setting.value.as_deref().unwrap_or_default()));
            match setting.parts() {
                (b"core", None, b"hookspath") if !hooks_paths.iter().any(|known| known == value) => {
                    hooks_paths.push(value.to_owned());
                }
                (b"include" | b"includeif", _, b"path") => {
                    let path = if value.starts_with("~") { value.to_owned() } else { named.join(value) };
                    hooks_paths.extend(self.config(from, &path, repository, depth + 1));
                }
                _ => {}
            }
        }
        hooks_paths.sort();
        hooks_paths.dedup();
        self.configs.insert(file, Config { git, hooks_paths: hooks_paths.clone() });
        hooks_paths
    }

    /// Gives what is at the path afterwards, if it is still to be followed.
    fn decide(&mut self, item: Item, holder: Option<Stamp>, repository: Option<Repository<'_>>) -> Option<Item> {
        self.visited.insert(Bytes::of(&item.path));
        let is_users = match &self.mode {
            Mode::Accept(stuck) => !stuck.contains(&item.path),
            Mode::AcceptOlder(time) => holder.iter().chain([&item.stamp]).all(|stamp| stamp.is_older_than(*time)),
            Mode::Check(_) => return self.check(item, repository),
        };
        if is_users {
            self.trust.learn(&item, self.reach, &mut self.witnesses);
        }
        self.witnesses.is_unsure |= !is_users;
        Some(item)
    }

    fn check(&mut self, item: Item, repository: Option<Repository<'_>>) -> Option<Item> {
        let Some(offence) = self.trust.judge(&item, self.reach, &mut self.witnesses) else {
            if matches!(item.role, Role::Config(_)) {
                self.trust.remember(&item, self.reach);
            }
            return Some(item);
        };
        let may_be_work = matches!(item.role, Role::Hook | Role::WorkHook | Role::Link);
        if may_be_work && repository.is_some_and(|repository| self.is_tracked(&item.path, repository) == Some(true)) {
            return Some(item);
        }
        if let Mode::Check(aside) = &mut self.mode {
            aside.take(self.reach, &item, &offence, self.trust.earlier(&item.path));
        }
        self.witnesses.is_unsure = true;
        None
    }

    /// A file among tracked ones is ordinary work: `git status` shows a change to it.
    fn is_tracked(&mut self, path: &Path, repository: Repository<'_>) -> Option<bool> {
        let (folder, index) = (repository.work_path(path.parent()?)?.join(""), repository.git.join("index"));
        let stamp = self.look(&index).filter(|stamp| stamp.is_file() && stamp.size <= MAX_INDEX_BYTES)?;
        Some(crate::index::has_file_in(&self.reach.read(&index, &stamp).ok()?, folder.as_os_str().as_bytes()))
    }
}

impl Repository<'_> {
    fn work_path<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(self.top?).ok().filter(|relative| !is_in_dot_git(relative) && !path.starts_with(self.git))
    }
}
