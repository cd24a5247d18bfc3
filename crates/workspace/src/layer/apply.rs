//! Carries a sandbox's changes to the host.
//!
//! The layer is only read, and the baseline is saved last. So a run that was cut short finds its finished steps equal
//! on both sides, and does the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::baseline::{Baseline, Record, Version};
use super::plan::{Plan, State, Step};
use super::{BASELINE, Layer};
use crate::Owner;
use crate::audit::{Audit, Finding, is_git_folder};
use crate::error::{During, Error};
use crate::folder::Folder;
use crate::quote::listed;
use crate::stamp::Stamp;
use crate::stored::{self, Bytes, Digest};

/// The name under which anything is made, beside its place.
pub(super) const DRAFT: &str = ".soundstage-draft";
/// Lists the folders in which a draft may have been left.
const JOURNAL: &str = "applying.json";
/// The audit's baseline, from before the first write until after the check.
const AUDIT: &str = "audit.json";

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
    findings: &'a BTreeMap<PathBuf, Finding>,
    baseline: &'a mut Baseline,
    /// Of new files. A file that is replaced keeps its own.
    owner: Owner,
    changed: BTreeSet<PathBuf>,
    kept: Vec<PathBuf>,
}

impl Layer {
    /// Applies the changes at and below `paths`, or all of them. The sandbox must be frozen or stopped.
    pub fn apply(&mut self, paths: &[PathBuf], aside: &Path) -> Result<Applied, Error> {
        let base = self.base.clone().ok_or(Error::NoBaseline)?;
        let Locked(host) = &Locked(Folder::open(&base).during("open", &base)?);
        // A file system without locks is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = host.as_file().try_lock() {
            return Err(Error::Busy(base));
        }
        let mut baseline = self.saved_baseline()?;
        self.baseline.take();
        self.remove_drafts(host)?;
        let mut plan = Plan::new(self, &baseline, paths)?;
        let (hidden, file): (Vec<_>, _) =
            (self.hidden.iter().map(|path| base.join(path)).collect(), self.folder.join(AUDIT));
        let mut audit = Audit::whole(std::slice::from_ref(&base), &hidden, aside.to_owned(), &file)?;
        let findings = screen(&mut plan, &audit, &base, host)?;
        let conflicts = plan.conflicts();
        if !conflicts.is_empty() {
            return Err(Error::Conflict(conflicts));
        }
        for (path, finding) in &findings {
            audit.withhold(finding, &plan.upper, path).during("set aside", path)?;
        }

        let folders: BTreeSet<_> = plan.steps.keys().filter_map(|path| path.parent()).collect();
        stored::save(&self.folder.join(JOURNAL), &folders.iter().map(|path| Bytes::of(path)).collect::<Vec<_>>())?;
        let owner = host.own_stamp().during("read", &base)?.owner;
        audit.save_to(&file)?;
        let (changed, kept) = (BTreeSet::new(), Vec::new());
        let mut run = Run { plan: &plan, host, findings: &findings, baseline: &mut baseline, owner, changed, kept };
        let outcome = run.all(&folders);
        let Run { mut changed, kept, .. } = run;
        let tidied = self.remove_drafts(host);
        // What is dangerous only together with other files, such as a pointer, shows once all have landed.
        let mut notices = audit.check();
        outcome.and(tidied).and(fs::remove_file(&file).during("remove", &file))?;
        for path in plan.steps.keys().filter(|path| audit.has_taken(&base.join(path))) {
            changed.remove(path);
            if let Some(record) = baseline.0.get_mut(path) {
                let read = |stamp: Option<Stamp>| stamp.map(|stamp| Version::read(host, path, stamp)).transpose();
                record.host = host.stamp(path).and_then(read).during("read", path)?;
            }
        }
        baseline.save(&self.folder.join(BASELINE))?;

        notices.append(&mut plan.notices);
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

/// Finds the writes that must not land as they are. Where nothing of one is left to write, its step is done.
fn screen(plan: &mut Plan, audit: &Audit, base: &Path, host: &Folder) -> Result<BTreeMap<PathBuf, Finding>, Error> {
    let Plan { upper, steps, .. } = plan;
    let has = |path: PathBuf| [&*upper, host].iter().any(|side| matches!(side.stamp(&path), Ok(Some(_))));
    let is_git = |folder: &Path| is_git_folder(&base.join(folder), |name| has(folder.join(name)));
    let mut findings = BTreeMap::new();
    for (path, step) in steps.iter_mut().filter(|(_, step)| step.state != State::Done) {
        let Some(new) = step.new.filter(|new| !new.is_folder()) else { continue };
        let Some(finding) = audit.screen((base, upper), (path, new), is_git).during("audit", path)? else { continue };
        let is_there = |cleaned: &[u8]| {
            let old = step.old.filter(|old| old.is_file() && old.size == cleaned.len() as u64);
            old.is_some_and(|old| host.read(path, &old).is_ok_and(|bytes| bytes == cleaned))
        };
        if finding.cleaned().is_none_or(is_there) {
            step.state = State::Done;
        }
        findings.insert(path.clone(), finding);
    }
    Ok(findings)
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
        let mut content: Box<dyn Read> = match self.findings.get(path).and_then(Finding::cleaned) {
            Some(cleaned) => Box::new(cleaned),
            None if new.is_folder() => Box::new(io::empty()),
            None => self.plan.upper.content(path, new)?,
        };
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
        let host = match self.findings.get(path).map(Finding::cleaned) {
            None => on_host.map(|stamp| Version::new(stamp, upper.digest.clone())),
            Some(Some(cleaned)) => on_host.map(|stamp| Version::new(stamp, Some(Digest::of_bytes(cleaned)))),
            Some(None) => self.baseline.0.remove(path).and_then(|record| record.host),
        };
        let staged = crate::index::staged(&self.plan.upper, path, &new);
        self.baseline.0.insert(path.to_owned(), Record { host, upper: Some(upper), staged });
        Ok(())
    }
}
