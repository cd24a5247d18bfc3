//! The `local` backend: the guest as a plain process. It isolates nothing, and is for debugging.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use rustix::process::{Pid, PidfdFlags, getegid, geteuid, pidfd_open};
use soundstage_cgroup::Group;
use soundstage_wire::message::{Rights, Setup};

use crate::native::sys;
use crate::process::{Child, GuestProgram};
use crate::{During, Error, Spec, Started};

pub const WARNING: &str = "the `local` backend isolates nothing: commands can reach all your files and your network";
const START: &str = "start the guest";

pub fn start(spec: &Spec<'_>) -> Result<Started, Error> {
    let owner = (geteuid().as_raw(), getegid().as_raw());
    let layer = spec.copied_workspace(owner)?;
    let directory = match (&layer, spec.workspace) {
        (Some(layer), _) => layer.upper(),
        (None, Some(workspace)) => workspace.host.clone(),
        (None, None) => spec.private_folder("workspace", 0o755, owner)?,
    };
    let (home, temporary) = (spec.private_folder("home", 0o700, owner)?, spec.private_folder("tmp", 0o700, owner)?);

    let group = Group::create(spec.limits, spec.lasting)?;
    let ((stream, guest_stream), (door, guest_door)) =
        (UnixStream::pair().during(START)?, UnixStream::pair().during(START)?);
    let program = GuestProgram::new().during(START)?;
    let mut command = program.command();
    command.stdin(OwnedFd::from(guest_stream)).stdout(OwnedFd::from(guest_door)).stderr(Stdio::null());
    sys::detached(&mut command);
    let guest = command.spawn().during(START)?;
    let mut machine =
        Child::new(pidfd_open(Pid::from_child(&guest), PidfdFlags::empty()).during(START)?, group, false)?;
    machine.group.admit(guest.id())?;

    let name = spec.host.user_name(owner.0);
    let mut env = vec![("HOME".into(), home.into()), ("TMPDIR".into(), temporary.into())];
    env.extend(["USER", "LOGNAME"].map(|variable| (variable.into(), name.into())));
    env.extend(std::env::join_paths(&spec.host.path).map(|path| ("PATH".into(), path)));
    let setup = Setup { rights: Rights::Unconfined, ..Setup::default() };
    Ok(Started { notices: vec![WARNING.into()], ..machine.into_started([stream, door], setup, layer, directory, env) })
}
