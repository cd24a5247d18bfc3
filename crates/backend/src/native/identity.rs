//! Who the workload is, inside the sandbox and to the host.
//!
//! An ordinary user is the same on both sides, or root inside an image. Root is not the same: even without
//! capabilities, uid 0 owns the system and may read its private files. So to the host, root's workload is a stand-in
//! who owns nothing, and the workspace and volumes are lent to the stand-in through id-mapped mounts. Files made there
//! still belong to the folder's owner.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;

use rustix::process::{Signal, WaitId, WaitIdOptions, getegid, geteuid, pidfd_send_signal, waitid};
use soundstage_workspace::Owner;

use super::subordinate::{COUNT, Subordinate};
use super::{diagnose, sys};
use crate::process::id_in_proc;
use crate::{During, Error, Spec};

/// The first is in a range that no distribution hands out. A container may have only the second, `nobody`.
const STAND_INS: [u32; 2] = [0x7ffd_0001, 65534];
pub(super) const LEND: &str = "lend the workspace to an unprivileged user";

#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub(super) inside: Owner,
    pub(super) outside: Owner,
    pub(super) is_stand_in: bool,
    /// In an image: who the users other than root are to the host.
    pub(super) others: Option<Subordinate>,
}

impl Identity {
    pub(super) fn own(spec: &Spec<'_>, in_image: bool) -> Self {
        let own = (geteuid().as_raw(), getegid().as_raw());
        let others = in_image.then(|| Subordinate::find(spec.host)).flatten();
        Self { inside: if in_image { (0, 0) } else { own }, outside: own, is_stand_in: false, others }
    }

    /// Whether this process owns the system's files. Under `unshare --map-root-user`, uid 0 may be an ordinary user.
    pub(super) fn is_real_root() -> bool {
        geteuid().is_root() && fs::metadata("/").is_ok_and(|root| root.uid() == 0)
    }

    pub(super) fn stand_in(spec: &Spec<'_>, in_image: bool) -> Result<Self, Error> {
        let inside = spec.owner()?.filter(|_| !in_image).unwrap_or((0, 0));
        let ids = fs::read_to_string("/proc/self/uid_map").during("read /proc/self/uid_map")?;
        let stand_in = STAND_INS.into_iter().find(|id| is_mapped(&ids, *id));
        let stand_in = stand_in
            .ok_or(io::Error::other("this user namespace has no spare id"))
            .during("become an unprivileged user")?;
        let has_room = in_image && stand_in == STAND_INS[0] && is_mapped(&ids, stand_in + COUNT);
        let others = has_room.then_some(Subordinate(stand_in + 1, stand_in + 1));
        Ok(Self { inside, outside: (stand_in, stand_in), is_stand_in: true, others })
    }

    /// A process may map only its own ids.
    pub(super) fn is_mapped_from_outside(self) -> bool {
        self.is_stand_in || self.others.is_some()
    }

    /// The contents of `uid_map` and `gid_map`.
    pub(super) fn maps(self) -> [String; 2] {
        let map = |inside, outside, others: Option<u32>| {
            format!("{inside} {outside} 1\n{}", others.map(|first| format!("1 {first} {COUNT}\n")).unwrap_or_default())
        };
        [
            map(self.inside.0, self.outside.0, self.others.map(|others| others.0)),
            map(self.inside.1, self.outside.1, self.others.map(|others| others.1)),
        ]
    }

    /// Maps the ids of the process with this id in /proc.
    pub(super) fn map(self, child: u32) -> Result<(), Error> {
        if let Some(others) = self.others.filter(|_| !self.is_stand_in) {
            return others.map(child).during("use your subordinate ids");
        }
        for (file, map) in ["uid_map", "gid_map"].into_iter().zip(self.maps()) {
            let path = format!("/proc/{child}/{file}");
            fs::write(&path, map).map_err(|error| diagnose::failed_step(format!("write {path}"), error))?;
        }
        Ok(())
    }

    /// Makes the files of `mount`'s owner appear as the stand-in's.
    pub(super) fn lend(self, mount: BorrowedFd<'_>, child: u32) -> Result<(), Error> {
        let top = rustix::fs::fstat(mount).during(LEND)?;
        let namespace = if (top.st_uid, top.st_gid) == self.inside {
            namespace_of(child)?
        } else {
            Self { inside: (top.st_uid, top.st_gid), others: None, ..self }.own_namespace()?
        };
        sys::set_mount_attributes(mount, libc::MOUNT_ATTR_IDMAP, Some(namespace.as_fd())).during(LEND)
    }

    /// A user namespace with no process in it.
    fn own_namespace(self) -> Result<OwnedFd, Error> {
        let (holder, _) = sys::fork_isolated(None, sys::wait_to_be_killed).during(LEND)?;
        let namespace = id_in_proc(holder.as_fd()).and_then(|id| self.map(id).and_then(|()| namespace_of(id)));
        let _ = pidfd_send_signal(&holder, Signal::KILL);
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::PidFd(holder.as_fd()), WaitIdOptions::EXITED));
        namespace
    }
}

fn namespace_of(process: u32) -> Result<OwnedFd, Error> {
    Ok(File::open(format!("/proc/{process}/ns/user")).during(LEND)?.into())
}

fn is_mapped(map: &str, id: u32) -> bool {
    map.lines().any(|line| {
        let numbers: Vec<u64> = line.split_whitespace().filter_map(|number| number.parse().ok()).collect();
        matches!(numbers[..], [first, _, count] if (first..first + count).contains(&id.into()))
    })
}
