//! Carries a sandbox's changes to the host.
//!
//! The layer is only read, and the baseline is saved last. So a run that was cut short finds its finished steps equal
//! on both sides, and does the rest.

use std::collections::BTreeSet;
use std::fs::{self, Permissions, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::baseline::{Baseline, Record, Version};
use super::plan::{Plan, State, Step};
use super::{BASELINE, Layer};
use crate::Owner;
use crate::error::{During, Error};
use crate::folder::Folder;
use crate::quote::listed;
use crate::stamp::Stamp;
use crate::stored::{self, Bytes};

/// The name under which anything is made, beside its place.
pub(super) const DRAFT: &str = ".soundstage-draft";
/// Lists the folders in which a draft may have been left.
const JOURNAL: &str = "applying.json";

#[derive(Debug, Default)]
pub struct Applied {
    /// What was written or deleted, but for folders that only hold other such paths.
    pub paths: Vec<PathBuf>,
    pub notices: Vec<String>,
}

/// Unlocks by name: a child that another thread has forked holds a copy of the descriptor.
struct Locked(Folder);

impl Drop for Locked {
    fn drop(&mut self) {
        let _ = self.0.as_file().unlock();
    }
}

struct Run<'a> {
    plan: &'a Plan,
    host: &'a Folder,
    baseline: &'a mut Baseline,
    /// Of new files. A file that is replaced keeps its own.
    owner: Owner,
    changed: BTreeSet<PathBuf>,
    kept: Vec<PathBuf>,
}

impl Layer {
    /// Applies the changes at and below `paths`, or all of them. The sandbox must be frozen or stopped.
    pub fn apply(&mut self, paths: &[PathBuf], _aside: &Path) -> Result<Applied, Error> {
        let base = self.base.clone().ok_or(Error::NoBaseline)?;
        let Locked(host) = &Locked(Folder::open(&base).during("open", &base)?);
        // A file system without locks is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = host.as_file().try_lock() {
            return Err(Error::Busy(base));
        }
        let mut baseline = self.saved_baseline()?;
        self.baseline.take();
        self.remove_drafts(host)?;
        let plan = Plan::new(self, &baseline, paths)?;
        let conflicts = plan.conflicts();
        if !conflicts.is_empty() {
            return Err(Error::Conflict(conflicts));
        }

        let folders: BTreeSet<_> = plan.steps.keys().filter_map(|path| path.parent()).collect();
        stored::save(&self.folder.join(JOURNAL), &folders.iter().map(|path| Bytes::of(path)).collect::<Vec<_>>())?;
        let owner = host.own_stamp().during("read", &base)?.owner;
        let mut run = Run { plan: &plan, host, baseline: &mut baseline, owner, changed: [].into(), kept: Vec::new() };
        let outcome = run.all(&folders);
        let Run { changed, kept, .. } = run;
        let tidied = self.remove_drafts(host);
        outcome.and(tidied)?;
        baseline.save(&self.folder.join(BASELINE))?;

        let mut notices = plan.notices;
        if !kept.is_empty() {
            notices.push(format!("kept for the files in them that the sandbox was not given: {}", listed(&kept)));
        }
        let is_folder = |path: &Path| plan.steps.get(path).is_some_and(Step::is_only_a_folder);
        let holders: BTreeSet<_> = changed.iter().filter_map(|path| path.parent()).collect();
        let paths = changed.iter().filter(|path| !(holders.contains(path.as_path()) && is_folder(path)));
        Ok(Applied { paths: paths.cloned().collect(), notices })
    }

    fn remove_drafts(&self, host: &Folder) -> Result<(), Error> {
        let journal = self.folder.join(JOURNAL);
        let Some(folders) = stored::load::<Vec<Bytes>>(&journal)? else { return Ok(()) };
        for path in folders.into_iter().map(Bytes::into_path) {
            let remove = |folder: Option<Folder>| folder.map_or(Ok(()), |folder| folder.remove(DRAFT.as_ref()));
            host.folder(&path).and_then(remove).during("remove", &path.join(DRAFT))?;
        }
        fs::remove_file(&journal).during("remove", &journal)
    }
}

impl Run<'_> {
    fn all(&mut self, folders: &BTreeSet<&Path>) -> Result<(), Error> {
        let ready = || self.plan.steps.iter().filter(|(_, step)| step.state == State::Ready);
        for (path, step) in ready() {
            if let Some(new) = &step.new {
                self.write(path, step, new)?;
            }
        }
        self.sync(folders)?;
        for (path, step) in ready().rev().filter(|(_, step)| step.new.is_none()) {
            self.delete(path, step)?;
        }
        self.sync(folders)?;
        for (path, step) in self.plan.steps.iter().filter(|(_, step)| step.state == State::Done || step.new.is_none()) {
            self.record(path, step.old, step.new).during("read", path)?;
        }
        Ok(())
    }

    fn sync(&self, folders: &BTreeSet<&Path>) -> Result<(), Error> {
        let sync = |folder: Option<Folder>| folder.map_or(Ok(()), |folder| folder.as_file().sync_all());
        folders.iter().try_for_each(|path| self.host.folder(path).and_then(sync).during("write", path))
    }

    fn write(&mut self, path: &Path, step: &Step, new: &Stamp) -> Result<(), Error> {
        let (folder, name) = self.host.holder(path).during("write", path)?;
        if let Some(old) = step.old.filter(|old| old.is_folder() && new.is_folder()) {
            let mode = Permissions::from_mode(old.mode & 0o7000 | new.mode & 0o777);
            let set = |found: Option<Folder>| found.ok_or(io::ErrorKind::NotFound)?.as_file().set_permissions(mode);
            folder.folder(name.as_ref()).and_then(set).during("set the mode of", path)?;
        } else {
            self.draft(&folder, path, step, new).during("write", path)?;
            if step.replaces_a_folder() {
                let inside: Vec<_> = self.plan.below(path).skip(1).collect();
                inside.into_iter().rev().try_for_each(|(path, step)| self.delete(path, step))?;
            }
            self.expect_unchanged(path, step)?;
            if step.replaces_a_folder() || new.is_folder() {
                folder.remove(name).during("replace", path)?;
            }
            folder.rename(DRAFT.as_ref(), &folder, name).during("write", path)?;
        }
        self.changed.insert(path.to_owned());
        folder.stamp(name).and_then(|landed| self.record(path, landed, Some(*new))).during("read", path)
    }

    fn draft(&self, folder: &Folder, path: &Path, step: &Step, new: &Stamp) -> io::Result<()> {
        let mut content: Box<dyn Read> =
            if new.is_folder() { Box::new(io::empty()) } else { self.plan.upper.content(path, new)? };
        folder.remove(DRAFT.as_ref())?;
        folder.make(DRAFT.as_ref(), new.mode, step.old.map_or(self.owner, |old| old.owner), &mut content)
    }

    fn delete(&mut self, path: &Path, step: &Step) -> Result<(), Error> {
        if self.host.stamp(path).during("delete", path)?.is_none() {
            return Ok(());
        }
        self.expect_unchanged(path, step)?;
        match self.host.holder(path).and_then(|(folder, name)| folder.remove(name)) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => self.kept.push(path.to_owned()),
            removed => {
                removed.during("delete", path)?;
                self.changed.insert(path.to_owned());
            }
        }
        Ok(())
    }

    /// The user may save a file while a long apply runs. The `ctime` is ignored: replacing a hard link moves it.
    fn expect_unchanged(&self, path: &Path, step: &Step) -> Result<(), Error> {
        let essence = |stamp: Stamp| (stamp.inode, (!stamp.is_folder()).then_some((stamp.size, stamp.modified)));
        let found = self.host.stamp(path).during("read", path)?;
        if found.map(essence) == step.old.map(essence) { Ok(()) } else { Err(Error::Conflict(vec![path.to_owned()])) }
    }

    fn record(&mut self, path: &Path, on_host: Option<Stamp>, new: Option<Stamp>) -> io::Result<()> {
        let Some(new) = new else {
            self.baseline.0.remove(path);
            return Ok(());
        };
        let upper = Version::read(&self.plan.upper, path, new)?;
        let host = on_host.map(|stamp| Version::new(stamp, upper.digest.clone()));
        self.baseline.0.insert(path.to_owned(), Record { host, upper: Some(upper) });
        Ok(())
    }
}
