//! Folders in the sandbox's home that outlast it.

use std::os::unix::fs::lchown;
use std::path::Path;

use super::{Entry, Planner, Role};
use crate::{During, Error, Mount};

impl Planner<'_> {
    /// Call it after the mounts: where the user has one, that wins.
    pub(crate) fn kept(&mut self, home: &Path) -> Result<(), Error> {
        for Mount { host, guest, .. } in self.spec.kept {
            if !self.is_free(&home.join(guest)) {
                continue;
            }
            // Root's workload is the workspace's owner.
            if let Some((uid, gid)) = self.spec.owner()?.filter(|_| rustix::process::geteuid().is_root()) {
                lchown(host, Some(uid), Some(gid)).during(format_args!("hand over {}", host.display()))?;
            }
            // Shared, so that its files are the user's on every backend; private, so that a toolchain can show in it.
            let source = self.source(host, Role::Shared { writable: true })?;
            self.put(home.join(guest), Entry::Private(source));
        }
        Ok(())
    }

    /// For a user whose home an image lacks. An engine would make the folders above those that are kept as root's.
    pub(crate) fn home_for_kept(&mut self, home: &Path) -> Result<(), Error> {
        if self.spec.kept.is_empty() { Ok(()) } else { self.private(home, "home", 0o700) }
    }
}
