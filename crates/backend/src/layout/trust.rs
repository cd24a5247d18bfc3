//! Shows the sandbox's authorities on the host's root: as the system's store, and in place of runtimes' own files.

use std::borrow::Cow;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

use soundstage_guest::trust::{self, Replacement};

use super::toolchains::{Resolved, resolve};
use super::{Entry, Planner, Role, as_path};
use crate::Error;

/// Entries are made in the order of their paths, so these are there before what they cover.
const BUNDLE: &CStr = c"/.soundstage/bundle.crt";
const KEYSTORE: &CStr = c"/.soundstage/java/cacerts";
const PYTHON_HOOK: &CStr = c"/.soundstage/hook.py";

impl Planner<'_> {
    /// Call it once the toolchains are shown. It leaves Java's keystore empty, for one of the next two to finish.
    pub(super) fn trust(&mut self, prefixes: impl Iterator<Item = PathBuf>) -> Result<(), Error> {
        self.file(trust::STORE, self.spec.authorities, false);
        for path in trust::OTHER_STORES {
            self.link(Path::new(path), Path::new(trust::STORE))?;
        }
        let Some(own) = trust::own_authority(self.spec.authorities) else { return Ok(()) };
        self.file(trust::OWN_AUTHORITY, own, false);

        for (path, replacement) in trust::search(prefixes) {
            // The workspace's files are the agent's own, and a link among them must not choose what else is made.
            if !self.is_in_a_system_folder(&path) {
                continue;
            }
            let Some(Resolved { path, links }) = resolve(&path) else { continue };
            let (file, content) = match replacement {
                Replacement::Bundle => (BUNDLE, replacement.content(self.spec.authorities)),
                Replacement::Keystore => (KEYSTORE, Cow::default()),
                Replacement::PythonHook => (PYTHON_HOOK, replacement.content(self.spec.authorities)),
            };
            if !self.entries.contains_key(as_path(file)) {
                self.file(as_path(file), content, false);
            }
            // A distribution's JDK links to a keystore in the part of `/etc` or `/var` that is not shown.
            for (link, target) in &links {
                self.link(link, target)?;
            }
            if self.is_in_a_system_folder(&path) {
                // Not `put`: a folder on the way to an entry cannot be hidden.
                self.entries.insert(path, Entry::Covered(file));
            } else {
                self.link(&path, as_path(file))?;
            }
        }
        Ok(())
    }

    /// Returns its path, if there is a JDK. It gets a mount of its own, since the root is read-only.
    pub(crate) fn leave_keystore_to_guest(&mut self) -> Option<PathBuf> {
        let path = Some(as_path(KEYSTORE)).filter(|path| self.entries.contains_key(*path))?;
        self.put(path.parent()?, Entry::Memory(c"mode=755"));
        Some(path.into())
    }

    /// For a backend whose generated files are read-only mounts.
    pub(crate) fn fill_keystore(&mut self) {
        let authorities = self.spec.authorities;
        if let Some(Entry::File { content, .. }) = self.entries.get_mut(as_path(KEYSTORE)) {
            *content = Replacement::Keystore.content(authorities);
        }
    }

    fn is_in_a_system_folder(&self, path: &Path) -> bool {
        matches!(self.nearest(path), Some((_, Entry::Host(source))) if self.sources[*source].role == Role::System)
            && !self.spec.hidden.iter().any(|hidden| path.starts_with(hidden))
    }
}
