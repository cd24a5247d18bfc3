//! Finding room in cgroup v2, where a cgroup may hold processes or limit its children, but not both.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Access, access, getxattr};

use crate::folder::{read, write};
use crate::hierarchy::{Controller, Place};
use crate::{During, Limits, Obstacle};

/// Where a cgroup's own processes go when we divide it.
const CALLERS: &str = "soundstage-callers";

/// The cgroup to make ours in, if there is one that keeps the sandbox within all of the caller's limits.
pub(crate) fn parent(place: &Place) -> Option<PathBuf> {
    let mut own_limits = Limits::default();
    own_limits.tighten_to(&place.own);
    let beside = place.own.parent().filter(|_| place.own != place.top && own_limits == Limits::default());
    let mut candidates = beside.into_iter().chain([place.own.as_path()]);
    candidates.find(|cgroup| is_writable(cgroup) && !is_systemds(cgroup, place)).map(Path::to_owned)
}

fn is_writable(cgroup: &Path) -> bool {
    [".", "cgroup.procs", "cgroup.subtree_control"]
        .iter()
        .all(|file| access(cgroup.join(file), Access::WRITE_OK).is_ok())
}

/// Permissions do not tell: root may write everywhere, and a user everywhere below their own manager.
fn is_systemds(cgroup: &Path, place: &Place) -> bool {
    if cgroup == place.top {
        return Path::new("/run/systemd/system").exists();
    }
    let name = cgroup.file_name().unwrap_or_default().to_string_lossy();
    let is_marked = |mark: &&str| getxattr(cgroup, *mark, &mut [0; 1]).is_ok();
    let is_delegated = || !name.starts_with("user@") && ["user.delegate", "trusted.delegate"].iter().any(is_marked);
    [".slice", ".scope", ".service"].iter().any(|kind| name.ends_with(kind)) && !is_delegated()
}

/// Lets the children of `parent` use a controller.
pub(crate) fn enable(parent: &Path, controller: Controller) -> Result<(), Obstacle> {
    let name = controller.name();
    let lists = |file| read(parent, file).split(' ').any(|listed| listed == name);
    if controller == Controller::Freezer || lists("cgroup.subtree_control") {
        return Ok(());
    }
    if !lists("cgroup.controllers") {
        let remedy = "Have it delegated: under systemd, `systemctl edit user@.service` and set \
                      `Delegate=cpu memory pids`, then log in again";
        return Err(Obstacle { cause: format!("the {name} controller is not delegated to you"), remedy });
    }
    vacate(parent)
        .and_then(|()| write(parent, "cgroup.subtree_control", format_args!("+{name}")))
        .during(format_args!("divide {}", parent.display()))
}

/// Moves a cgroup's processes one level down, where they have the same limits as before.
fn vacate(cgroup: &Path) -> io::Result<()> {
    // Only the machine's root lacks this file, and only it is exempt.
    if !cgroup.join("cgroup.type").exists() {
        return Ok(());
    }
    let callers = cgroup.join(CALLERS);
    // They may be forking meanwhile.
    for _ in 0..100 {
        let members = read(cgroup, "cgroup.procs");
        if members.is_empty() {
            return Ok(());
        }
        // Those of an outer PID namespace, which we cannot name.
        if members.lines().any(|pid| pid == "0") {
            break;
        }
        fs::create_dir_all(&callers)?;
        for pid in members.lines() {
            let _ = write(&callers, "cgroup.procs", pid);
        }
    }
    Err(io::Error::other("it holds processes that cannot be moved"))
}
