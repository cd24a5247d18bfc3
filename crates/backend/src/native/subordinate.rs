//! The ids that `/etc/subuid` and `/etc/subgid` give an ordinary user, so that an image can have more users than root.

use std::process::{Command, Stdio};
use std::{fs, io};

use rustix::process::{getegid, geteuid};

use crate::Host;

/// The ids 1 to 65535 inside.
pub(crate) const COUNT: u32 = 65535;
const PROGRAMS: [&str; 2] = ["/usr/bin/newuidmap", "/usr/bin/newgidmap"];

/// The first user id and the first group id.
#[derive(Clone, Copy)]
pub(crate) struct Subordinate(pub(super) u32, pub(super) u32);

impl Subordinate {
    pub(crate) fn find(host: &Host) -> Option<Self> {
        let uid = geteuid().as_raw();
        let first = |path| first_id(&fs::read_to_string(path).ok()?, &[host.user_name(uid), &uid.to_string()]);
        let are_installed = PROGRAMS.iter().all(|program| fs::exists(program).unwrap_or(false));
        Some(Self(first("/etc/subuid")?, first("/etc/subgid")?)).filter(|_| are_installed && uid != 0)
    }

    /// Makes the user root in that process's namespace, and the subordinate ids all the others.
    pub(crate) fn map(self, process: u32) -> io::Result<()> {
        let ids = [(geteuid().as_raw(), self.0), (getegid().as_raw(), self.1)];
        for (program, (own, first)) in PROGRAMS.into_iter().zip(ids) {
            let arguments = [process, 0, own, 1, 1, first, COUNT].map(|number| number.to_string());
            let output = Command::new(program).args(arguments).stdin(Stdio::null()).output()?;
            if !output.status.success() {
                return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
            }
        }
        Ok(())
    }
}

fn first_id(table: &str, owners: &[&str]) -> Option<u32> {
    table.lines().find_map(|line| {
        let [owner, first, count] = line.trim().split(':').collect::<Vec<_>>()[..] else { return None };
        first.parse().ok().filter(|_| owners.contains(&owner) && count.parse().is_ok_and(|count: u32| count >= COUNT))
    })
}
