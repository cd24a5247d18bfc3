//! Sets files aside, puts the user's own back, and says so.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::DirBuilder;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::reach::Reach;
use super::trust::{Earlier, Item, Offence};
use crate::folder::Folder;
use crate::quote::shown;

const MAX_NOTICES: usize = 20;

pub(super) struct Aside {
    folder: PathBuf,
    notices: Vec<String>,
    untold: usize,
    /// Everything that was dealt with, and what of it is still in place.
    pub taken: BTreeSet<PathBuf>,
    pub stuck: BTreeSet<PathBuf>,
}

impl Aside {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, notices: Vec::new(), untold: 0, taken: BTreeSet::new(), stuck: BTreeSet::new() }
    }

    pub(super) fn take(&mut self, reach: &Reach, item: &Item, offence: &Offence, earlier: Option<&Earlier>) {
        if self.stuck.contains(&item.path) {
            return;
        }
        self.taken.insert(item.path.clone());
        let replacement = match &offence.cleaned {
            Some(cleaned) => Some((item.stamp.mode, &cleaned[..])),
            None => earlier.map(|earlier| (earlier.mode, &earlier.bytes.0[..])),
        };
        let what = format!("{} {}", offence.what, shown(&item.path));
        match reach.parent(&item.path).and_then(|parent| self.swap(&parent, item, replacement)) {
            Ok((kept, Ok(()))) if earlier.is_some() => self.tell(offence, item, &kept, "; what you had is in place"),
            Ok((kept, Ok(()))) => self.tell(offence, item, &kept, ""),
            Ok((kept, Err(error))) => self.tell(offence, item, &kept, &format!("; cannot put yours back: {error}")),
            Err(error) => {
                self.stuck.insert(item.path.clone());
                self.warn(format!("cannot set aside {what}: {error}; look at it before you run git there"));
            }
        }
    }

    /// Says where the item went, and whether the replacement landed.
    fn swap(&self, parent: &Folder, item: &Item, new: Option<(u32, &[u8])>) -> io::Result<(PathBuf, io::Result<()>)> {
        let name = item.path.file_name().unwrap_or_default();
        let replace = |(mode, mut bytes): (u32, &[u8])| {
            let draft = unused_name("soundstage".as_ref());
            let landed = parent.make(&draft, mode, item.stamp.owner, &mut bytes);
            landed.and_then(|()| parent.rename(&draft, parent, name)).inspect_err(|_| drop(parent.remove(&draft)))
        };
        if let Some(bytes) = &item.bytes
            && let Ok(kept) = self.keep(item, &mut &bytes[..])
            && new.map_or_else(|| parent.remove(name), replace).is_ok()
        {
            return Ok((kept, Ok(())));
        }
        let kept_name = kept_name(item);
        let kept = if self.open().and_then(|aside| parent.rename(name, &aside, &kept_name)).is_ok() {
            self.folder.join(kept_name)
        } else {
            // With a full disk, or another file system, a name that git ignores has to do.
            let harmless = unused_name(name);
            parent.rename(name, parent, &harmless)?;
            item.path.with_file_name(harmless)
        };
        Ok((kept, new.map_or(Ok(()), replace)))
    }

    fn open(&self) -> io::Result<Folder> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        Folder::open(&self.folder)
    }

    /// The same content gets the same name, so that a repeat takes no more room.
    pub(super) fn keep(&self, item: &Item, content: &mut dyn Read) -> io::Result<PathBuf> {
        let (aside, name) = (self.open()?, kept_name(item));
        let draft = with_ending(&name, "draft");
        aside.remove(&draft)?;
        let made = aside.make(&draft, item.stamp.mode | 0o600, aside.own_stamp()?.owner, content);
        made.and_then(|()| aside.rename(&draft, &aside, &name)).inspect_err(|_| drop(aside.remove(&draft)))?;
        aside.as_file().sync_all().map(|()| self.folder.join(name))
    }

    pub(super) fn tell(&mut self, offence: &Offence, item: &Item, kept: &Path, more: &str) {
        if self.notices.len() >= MAX_NOTICES {
            self.untold += 1;
            return;
        }
        let [from, to] = [kept, &item.path].map(|path| shown(path).replace('\'', r"'\''"));
        self.notices.push(format!(
            "set aside {} {}, which could make git run a program on the host{more}; to take it back: cp -P '{from}' '{to}'",
            offence.what,
            shown(&item.path),
        ));
    }

    /// Failures have room of their own, so that a flood of hooks cannot crowd them out.
    pub(super) fn warn(&mut self, notice: String) {
        if self.notices.len() < 2 * MAX_NOTICES { self.notices.push(notice) } else { self.untold += 1 }
    }

    pub(super) fn notices(&mut self) -> Vec<String> {
        if self.untold > 0 {
            let (count, folder) = (std::mem::take(&mut self.untold), shown(&self.folder));
            self.notices.push(format!("the audit of git has {count} more findings; what it set aside is in {folder}"));
        }
        std::mem::take(&mut self.notices)
    }
}

fn with_ending(name: &OsStr, ending: &str) -> OsString {
    OsStr::from_bytes(&[&name.as_bytes()[..name.len().min(100)], b".", ending.as_bytes()].concat()).to_owned()
}

fn kept_name(item: &Item) -> OsString {
    with_ending(item.path.file_name().unwrap_or_default(), &item.mark().0[..16])
}

/// One that the workload cannot have taken, and that is no hook.
fn unused_name(name: &OsStr) -> OsString {
    with_ending(name, &format!("{:016x}.sample", RandomState::new().hash_one(())))
}
