//! Who the workload is, inside the sandbox and to the host.
//!
//! An ordinary user is the same on both sides. Root is not: even without capabilities, uid 0 owns the system and may
//! read its private files. So to the host, root's workload is a stand-in who owns nothing, and the workspace alone is
//! lent to the stand-in through an id-mapped mount. Files made there still belong to the workspace's owner.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{getegid, geteuid};

use super::{diagnose, sys};
use crate::layer::Owner;
use crate::{During, Error};

/// The first is in a range that no distribution hands out. A container may have only the second, `nobody`.
const STAND_INS: [u32; 2] = [0x7ffd_0001, 65534];
const LEND: &str = "lend the workspace to an unprivileged user";

#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub(super) inside: Owner,
    pub(super) outside: Owner,
    pub(super) is_stand_in: bool,
}

impl Identity {
    pub(super) fn own() -> Self {
        let own = (geteuid().as_raw(), getegid().as_raw());
        Self { inside: own, outside: own, is_stand_in: false }
    }

    /// Whether this process owns the system's files. Under `unshare --map-root-user`, uid 0 may be an ordinary user.
    pub(super) fn is_real_root() -> bool {
        geteuid().is_root() && fs::metadata("/").is_ok_and(|root| root.uid() == 0)
    }

    pub(super) fn stand_in(workspace: Option<&Path>) -> Result<Self, Error> {
        let inside = match workspace {
            Some(path) => fs::metadata(path).map(|folder| (folder.uid(), folder.gid())).during("read the workspace")?,
            None => (0, 0),
        };
        let ids = fs::read_to_string("/proc/self/uid_map").during("read /proc/self/uid_map")?;
        let stand_in = STAND_INS.into_iter().find(|id| is_mapped(&ids, *id));
        let stand_in = stand_in
            .ok_or(io::Error::other("this user namespace has no spare id"))
            .during("become an unprivileged user")?;
        Ok(Self { inside, outside: (stand_in, stand_in), is_stand_in: true })
    }

    /// The contents of `uid_map` and `gid_map`.
    pub(super) fn maps(self) -> [String; 2] {
        [format!("{} {} 1", self.inside.0, self.outside.0), format!("{} {} 1", self.inside.1, self.outside.1)]
    }

    /// A process may map only its own ids, so a stand-in's are written from outside.
    pub(super) fn map(self, child: &Path) -> Result<(), Error> {
        for (file, map) in ["uid_map", "gid_map"].into_iter().zip(self.maps()) {
            let path = child.join(file);
            fs::write(&path, map).map_err(|error| diagnose::failed_step(format!("write {}", path.display()), error))?;
        }
        Ok(())
    }
}

/// A process's folder in /proc. That may belong to an outer PID namespace, where the id that we know is another's.
pub(super) fn proc_folder(handle: BorrowedFd<'_>) -> Result<PathBuf, Error> {
    const FIND: &str = "find the sandbox in /proc";
    let facts = fs::read_to_string(format!("/proc/self/fdinfo/{}", handle.as_raw_fd())).during(FIND)?;
    let id = facts.lines().find_map(|line| line.strip_prefix("Pid:"));
    Ok(Path::new("/proc").join(id.ok_or(io::Error::other("the kernel gives no id")).during(FIND)?.trim()))
}

fn is_mapped(map: &str, id: u32) -> bool {
    map.lines().any(|line| {
        let numbers: Vec<u64> = line.split_whitespace().filter_map(|number| number.parse().ok()).collect();
        matches!(numbers[..], [first, _, count] if (first..first + count).contains(&id.into()))
    })
}

/// A mount of the workspace that is not attached anywhere yet.
pub(super) fn detach(workspace: &Path) -> Result<OwnedFd, Error> {
    sys::detached_copy(workspace).during(LEND)
}

/// Makes the owner's files on `mount` appear as the stand-in's.
pub(super) fn lend(mount: BorrowedFd<'_>, child: &Path) -> Result<(), Error> {
    let namespace = File::open(child.join("ns/user")).during(LEND)?;
    sys::set_mount_attributes(mount, libc::MOUNT_ATTR_IDMAP, Some(namespace.as_fd())).during(LEND)
}
