//! Judges a file before `apply` writes it, so that the usual offences never reach the host.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Audit;
use super::reach::Witnesses;
use super::survey::{CONFIGS, TODO, is_sample};
use super::trust::{Item, MAX_ITEM_BYTES, Offence, Role};
use crate::folder::Folder;
use crate::stamp::Stamp;

pub(crate) struct Finding {
    item: Item,
    offence: Offence,
}

impl Finding {
    /// What may land in the file's place.
    pub(crate) fn cleaned(&self) -> Option<&[u8]> {
        self.offence.cleaned.as_deref()
    }
}

impl Audit {
    /// `is_git` says whether a folder will be git's. Paths are relative to both `base` and `upper`.
    pub(crate) fn screen(
        &self,
        (base, upper): (&Path, &Folder),
        (relative, stamp): (&Path, Stamp),
        is_git: impl Fn(&Path) -> bool,
    ) -> io::Result<Option<Finding>> {
        let git_above = |levels| relative.ancestors().nth(levels).filter(|git| is_git(git)).map(|git| base.join(git));
        let named = |levels| relative.ancestors().nth(levels).and_then(Path::file_name).unwrap_or_default();
        let path = base.join(relative);
        let hooks = if named(1).as_bytes().ends_with(b".d") { 2 } else { 1 };
        let role = if let Some(git) = self.configs.get(&path) {
            Role::Config(git.clone())
        } else if let Some(git) = CONFIGS.iter().find(|name| named(0) == **name).and_then(|_| git_above(1)) {
            Role::Config(git)
        } else if named(hooks) == "hooks" && !is_sample(named(0)) && git_above(hooks + 1).is_some() {
            Role::Hook
        } else if relative.ends_with(TODO) && git_above(2).is_some() {
            Role::Todo
        } else if stamp.is_link() && (named(0) == "hooks" || named(0) == "rebase-merge") && git_above(1).is_some() {
            Role::Link
        } else {
            return Ok(None);
        };
        let bytes = (stamp.size <= MAX_ITEM_BYTES).then(|| upper.read(relative, &stamp)).transpose()?;
        let item = Item { role: if stamp.is_link() { Role::Link } else { role }, path, stamp, bytes };
        let offence =
            self.known.as_ref().and_then(|known| known.trust.judge(&item, &self.reach, &mut Witnesses::default()));
        Ok(offence.map(|offence| Finding { item, offence }))
    }

    pub(crate) fn withhold(&mut self, finding: &Finding, upper: &Folder, relative: &Path) -> io::Result<()> {
        let kept = self.aside.keep(&finding.item, &mut upper.content(relative, &finding.item.stamp)?)?;
        self.aside.tell(&finding.offence, &finding.item, &kept, "");
        Ok(())
    }

    pub(crate) fn has_taken(&self, path: &Path) -> bool {
        self.aside.taken.contains(path)
    }
}
