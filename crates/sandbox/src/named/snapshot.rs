//! `snapshot`, `restore` and `fork`: copies of a sandbox's private files and its clones' state, made while it is frozen.

use std::fs;
use std::path::{Path, PathBuf};

use soundstage_backend::{PRIVATE, trees};

use super::record::Record;
use super::{Named, pod_is_left};
use crate::state::make_private;
use crate::{Error, Name, Options};

const SNAPSHOTS: &str = "snapshots";
/// A copy that is not whole yet, or is on its way out.
const DRAFT: &str = "draft";

impl Named {
    /// Returns warnings of what it leaves out.
    pub async fn snapshot(&self, tag: &Name) -> Result<Vec<String>, Error> {
        let _gate = self.gate()?;
        let Record { options, .. } = self.record()?;
        let (draft, snapshots) = (self.folder.join(DRAFT), self.folder.join(SNAPSHOTS));
        if snapshots.join(tag).exists() {
            return Err(Error::SnapshotExists { name: self.name.clone(), tag: tag.clone() });
        }
        self.copy_to(&draft, &options).await?;
        make_private(&snapshots).and_then(|()| fs::rename(&draft, snapshots.join(tag))).map_err(self.failed())?;
        Ok(left_out(&options, "is not in the snapshot"))
    }

    /// Ends the sandbox's processes. If it fails, the sandbox's files are as they were.
    pub async fn restore(&self, tag: &Name) -> Result<Vec<String>, Error> {
        let _gate = self.gate()?;
        let Record { options, .. } = self.record()?;
        let draft = self.folder.join(DRAFT);
        let snapshot = self.snapshot_folder(tag)?;
        trees::remove(&draft).and_then(|()| trees::copy(&snapshot, &draft)).map_err(self.failed())?;
        let mut notices = self.end_the_keeper().await?;
        trees::exchange(&draft, &self.folder.join(PRIVATE)).map_err(self.failed())?;
        notices.extend(options.kubernetes().and_then(|cluster| cluster.disown(&self.folder)().err()).map(pod_is_left));
        if let Some(docker) = options.docker() {
            let cleared =
                docker.remove_containers(&self.folder).and_then(|()| docker.forget_copy(&draft, &self.copies()));
            notices.extend(cleared.err().map(|error| format!("{error}. The old container goes at the next start")));
        }
        trees::remove(&draft).map_err(self.failed())?;
        notices.extend(left_out(&options, "was not restored"));
        Ok(notices)
    }

    pub async fn delete_snapshot(&self, tag: &Name) -> Result<(), Error> {
        let _gate = self.gate()?;
        let snapshot = self.snapshot_folder(tag)?;
        if let Some(docker) = self.record()?.options.docker() {
            docker.forget_copy(&snapshot, &[self.folder.join(PRIVATE)])?;
        }
        self.discard(&snapshot)
    }

    /// The new sandbox has no processes and no snapshots, and starts at its first use.
    pub async fn fork(&self, name: Name) -> Result<Vec<String>, Error> {
        let new = Self::new(name, self.state.clone(), self.services);
        let mut record = self.record()?;
        let taken = || Err(Error::SandboxExists(new.name.clone()));
        if new.record().is_ok() {
            return taken();
        }
        let (_gate, _new_gate) = (self.gate()?, new.claim()?);
        if !matches!(Record::read(&new.folder, &self.state), Ok(None)) {
            return taken();
        }
        let mut notices = left_out(&record.options, "is shared with the fork");
        if !record.options.ports.is_empty() {
            record.options.ports.iter_mut().for_each(|port| port.host = 0);
            notices.push("the fork publishes its ports on free ones of the host's, which `ls` shows".into());
        }
        record.created = soundstage_kit::Clock::wall().now();
        let copied = self.copy_to(&new.folder.join(PRIVATE), &record.options).await;
        let made = copied.and_then(|()| record.write(&new.folder).map_err(new.failed()));
        made.inspect_err(|_| drop(new.discard(&new.folder))).map(|()| notices)
    }

    /// In order.
    pub fn snapshots(&self) -> Vec<Name> {
        names_in(&self.folder.join(SNAPSHOTS))
    }

    /// The private files, and each snapshot of them.
    pub(super) fn copies(&self) -> Vec<PathBuf> {
        let snapshots = self.snapshots().into_iter().map(|tag| self.folder.join(SNAPSHOTS).join(tag));
        snapshots.chain([self.folder.join(PRIVATE)]).collect()
    }

    fn snapshot_folder(&self, tag: &Name) -> Result<PathBuf, Error> {
        let all = self.snapshots();
        if all.contains(tag) {
            return Ok(self.folder.join(SNAPSHOTS).join(tag));
        }
        let has =
            if all.is_empty() { "none".into() } else { Vec::from_iter(all.iter().map(Name::to_string)).join(", ") };
        Err(Error::Invalid(format!("{} has no snapshot called {tag}; it has: {has}", self.name)))
    }

    async fn copy_to(&self, copy: &Path, options: &Options) -> Result<(), Error> {
        trees::remove(copy).map_err(self.failed())?;
        let held = self.hold().await?;
        self.layer()?.map_or(Ok(()), |layer| self.fetch(options, &layer, held.is_some()))?;
        trees::copy(&self.folder.join(PRIVATE), copy).map_err(self.failed())?;
        let completed = options.docker().map_or(Ok(()), |docker| docker.complete_copy(copy));
        Ok(completed.inspect_err(|_| drop(trees::remove(copy)))?)
    }
}

pub(super) fn names_in(folder: &Path) -> Vec<Name> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<Name> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    names.sort();
    names
}

fn left_out(options: &Options, consequence: &str) -> Vec<String> {
    let warn = |path: &PathBuf| {
        let remedy = if options.workspace() == Some(path) { ". A sandbox made with --cow has its own" } else { "" };
        format!("{} is a writable mount from the host, so it {consequence}{remedy}", path.display())
    };
    let is_root = options.kubernetes().is_some_and(|cluster| cluster.placement.user == Some(0));
    let image = is_root
        .then(|| "changes to a pod's image go with the pod; only /workspace, /tmp and the home folder are kept".into());
    options.writable().iter().map(warn).chain(image).collect()
}
