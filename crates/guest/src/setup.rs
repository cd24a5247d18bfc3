//! What the guest does with the capabilities that it starts with. It gives them up before any command starts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::lchown;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Gid, StatxFlags, Uid, statx};
use rustix::io::Errno;
use rustix::process::{DumpableBehavior, geteuid, getpid, set_child_subreaper, set_dumpable_behavior};
use rustix::thread::{
    CapabilitySet, CapabilitySets, capabilities, remove_capability_from_bounding_set, set_capabilities,
    set_no_new_privs, set_thread_groups, set_thread_res_gid, set_thread_res_uid,
};
use soundstage_guest::trust::{self, Replacement};
use soundstage_wire::Link;
use soundstage_wire::message::{Ready, Rights, Setup, User};

use crate::{failed_to, lease, network, pod};

/// `update-ca-certificates` makes the trust store anew, from this folder among others.
const DEBIANS_SOURCE: &str = "/usr/local/share/ca-certificates/soundstage.crt";

/// Must run on the guest's only thread.
pub(crate) fn prepare(link: &Link, setup: &Setup) -> io::Result<Ready> {
    if setup.rights == Rights::Unconfined {
        set_child_subreaper(Some(getpid()))?;
        return Ok(Ready::Yes);
    }
    if let Some(link) =
        setup.unlinked.iter().flat_map(|path| Path::new(path).ancestors()).find(|path| path.is_symlink())
    {
        return Err(io::Error::other(format!(
            "{} is a link, on the way to a mount that has hidden files",
            link.display()
        )));
    }
    if setup.rights != Rights::NeverHad {
        network::raise_loopback().map_err(failed_to("bring up the loopback interface"))?;
    }
    let ready = if setup.network { network::catch_connections(link, setup)? } else { Ready::Yes };
    // The workload may have put anything at these paths, and that must not keep its sandbox from starting.
    for (path, text) in &setup.files {
        let _ = write(path, text.as_bytes());
    }
    if setup.rights == Rights::NeverHad && !geteuid().is_root() {
        pod::trust::spread(setup.authorities.as_bytes()).map_err(failed_to("write the trust store"))?;
    } else {
        spread_trust(setup);
    }
    if let Some(user) = &setup.user {
        let _ = welcome(user);
        become_user(user).map_err(failed_to("change user"))?;
    }
    give_up(setup.rights).map_err(failed_to("give up its privileges"))?;
    for (path, text) in &setup.logins {
        let _ = path.parent().map(fs::create_dir_all);
        let _ = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    }
    if let Some(path) = &setup.keystore {
        lease::fill_keystore_on_demand(path).map_err(failed_to("prepare Java's keystore"))?;
    }
    Ok(ready)
}

fn spread_trust(Setup { authorities, prefixes, .. }: &Setup) {
    let authorities = authorities.as_bytes();
    let Some(own) = trust::own_authority(authorities) else { return };
    for path in [trust::OWN_AUTHORITY, DEBIANS_SOURCE] {
        let _ = write(Path::new(path), own);
    }
    let _ = write(Path::new(trust::STORE), authorities);
    let others = trust::OTHER_STORES.iter().map(|path| (path.into(), Replacement::Bundle));
    let found = trust::search(prefixes.iter().cloned()).into_iter().chain(others);
    let real: BTreeMap<_, _> = found.filter_map(|(path, new)| Some((path.canonicalize().ok()?, new))).collect();
    for (path, new) in real.iter().filter(|(path, _)| *path != Path::new(trust::STORE)) {
        let _ = write(path, &new.content(authorities));
    }
}

/// A link in an image could lead into a folder of the host's. A root that is a copy has the same device as those.
fn check_is_in_the_root(path: &Path) -> io::Result<()> {
    let mount = |path: &Path| {
        statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID)
            .map(|it| (it.stx_dev_major, it.stx_dev_minor, it.stx_mnt_id))
    };
    let nearest = path.ancestors().find_map(|path| mount(path).ok()).ok_or(Errno::NOENT)?;
    if nearest == mount(Path::new("/"))? { Ok(()) } else { Err(Errno::XDEV.into()) }
}

fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(Errno::ISDIR)?;
    check_is_in_the_root(folder)?;
    fs::create_dir_all(folder)?;
    let _ = fs::remove_file(path);
    File::create_new(path)?.write_all(content)?;
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o644))
}

/// An image knows nothing of the host's user.
fn welcome(User { uid, gid, name, home }: &User) -> io::Result<()> {
    let Some(home) = home else { return Ok(()) };
    check_is_in_the_root(home)?;
    fs::create_dir_all(home)?;
    lchown(home, Some(*uid), Some(*gid))?;
    let entries = [
        ("/etc/passwd", uid, format!("{name}:x:{uid}:{gid}::{}:/bin/sh\n", home.display())),
        ("/etc/group", gid, format!("{name}:x:{gid}:\n")),
    ];
    for (path, id, entry) in entries {
        let is_file = Path::new(path).metadata().is_ok_and(|found| found.is_file());
        let listed = if is_file { fs::read_to_string(path)? } else { String::new() };
        if !listed.lines().any(|line| line.split(':').nth(2) == Some(&id.to_string())) {
            let text = listed.lines().map(|line| format!("{line}\n")).collect::<String>() + &entry;
            write(Path::new(path), text.as_bytes())?;
        }
    }
    Ok(())
}

fn become_user(user: &User) -> io::Result<()> {
    for bit in 0..u64::BITS {
        match remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit)) {
            // Past the last one that this kernel has.
            Err(Errno::INVAL) => break,
            result => result?,
        }
    }
    let (uid, gid) = (Uid::from_raw(user.uid), Gid::from_raw(user.gid));
    set_thread_groups(&[])?;
    set_thread_res_gid(gid, gid, gid)?;
    Ok(set_thread_res_uid(uid, uid, uid)?)
}

fn give_up(rights: Rights) -> io::Result<()> {
    let kept = match rights {
        Rights::OverOwnUsers => capabilities(None)?.permitted - CapabilitySet::NET_ADMIN,
        Rights::None | Rights::NeverHad | Rights::Unconfined => CapabilitySet::empty(),
    };
    // The ambient set empties with the inheritable one.
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() })?;
    set_no_new_privs(true)?;
    // The workload has our user id. This keeps it from tracing us, and from taking the stream out of /proc/1/fd.
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
