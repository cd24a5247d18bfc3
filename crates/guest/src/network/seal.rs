//! Leaves a pod with loopback and nothing else, whatever its network plug-in enforces. An init container does it, and
//! no later one has the capability to undo it.

use std::path::Path;
use std::{fs, io};

use rustix::net::netdevice::name_to_index;
use rustix::net::{AddressFamily, SocketType, socket};
use soundstage_wire::pod::PROGRAM_VOLUME;

use super::{redirect, routes};
use crate::failed_to;

/// It is there if connections to every port are redirected.
const MARK: &str = "redirected";

pub(crate) fn close() -> io::Result<()> {
    for name in ways_out()? {
        let index = name_to_index(socket(AddressFamily::INET, SocketType::DGRAM, None)?, &name)?;
        routes::lower(index).map_err(failed_to("take the pod off the cluster's network"))?;
    }
    check()?;
    routes::raise_loopback().map_err(failed_to("bring up the loopback interface"))?;
    if super::route()? && redirect::translate().is_ok() {
        fs::write(Path::new(PROGRAM_VOLUME).join(MARK), "")?;
    }
    Ok(())
}

pub(crate) fn check() -> io::Result<()> {
    match ways_out()?.first() {
        Some(name) => Err(io::Error::other(format!("the pod's network is not closed: its interface {name} is up"))),
        None => Ok(()),
    }
}

pub(super) fn is_redirected() -> bool {
    Path::new(PROGRAM_VOLUME).join(MARK).exists()
}

/// The interfaces that are up, but for loopback. One whose state cannot be read counts.
fn ways_out() -> io::Result<Vec<String>> {
    let is_down = |name: &str| {
        let flags = fs::read_to_string(format!("/sys/class/net/{name}/flags")).unwrap_or_default();
        u32::from_str_radix(flags.trim().trim_start_matches("0x"), 16).is_ok_and(|flags| flags & routes::UP == 0)
    };
    let table = fs::read_to_string("/proc/net/dev").map_err(failed_to("list the pod's interfaces"))?;
    let names = table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    Ok(names.filter(|name| *name != "lo" && !is_down(name)).map(String::from).collect())
}
