//! The `native` backend: Linux namespaces, with no daemon and no root. It needs Linux 5.12.
//!
//! The host decides everything beforehand (`identity`, `layout`, `seccomp`). A forked child then builds the sandbox
//! around itself and becomes the guest (`jail`).

mod diagnose;
mod etc;
mod identity;
mod jail;
mod layout;
mod seccomp;
mod sys;
mod toolchains;

use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{fs, io};

use rustix::process::{Signal, WaitId, WaitIdOptions, pidfd_send_signal, waitid};

use self::identity::Identity;
use self::jail::Jail;
use self::layout::{Layout, Workspace};
use self::toolchains::Toolchains;
use crate::layer::Layer;
use crate::{During, EMPTY_WORKSPACE, Error, Spec, Started};

/// Starts a sandbox. The kernel kills it if the calling thread ends, so call this from one that will outlive it.
pub fn start(spec: &Spec<'_>) -> Result<Started, Error> {
    if !Identity::is_real_root() {
        return start_as(spec, Identity::own()).map_err(Failure::into_error);
    }
    match Identity::stand_in(spec.workspace).map_err(Failure::ThisWay).and_then(|identity| start_as(spec, identity)) {
        Err(Failure::ThisWay(error)) => {
            let notice = format!(
                "{error}. So the sandbox runs as the real root, without its capabilities, and can read root's files \
                 in the system folders. Start it as an ordinary user to prevent that"
            );
            with_notice(start_as(spec, Identity::own()), notice)
        }
        result => result,
    }
    .map_err(Failure::into_error)
}

fn start_as(spec: &Spec<'_>, identity: Identity) -> Result<Started, Failure> {
    let Some(layers) = spec.layers else { return launch(spec, identity, None) };
    let on_a_copy =
        || launch(spec, identity, Some(Layer::copy_of(layers, spec.workspace, spec.hidden, identity.outside)?));
    let Some(base) = spec.workspace else { return on_a_copy() };
    let overlay = suits_an_overlay(base, identity)
        .during(jail::MOUNT_OVERLAY)
        .and_then(|()| Layer::for_overlay(layers, base, spec.hidden, identity.outside));
    match overlay.map_err(Failure::ThisWay).and_then(|layer| launch(spec, identity, Some(layer))) {
        Err(Failure::ThisWay(error)) => {
            with_notice(on_a_copy(), format!("{error}. So the workspace is copied, which is slower"))
        }
        result => result,
    }
}

enum Failure {
    /// This machine cannot do it in this way, and another may work.
    ThisWay(Error),
    Other(Error),
}

impl Failure {
    fn into_error(self) -> Error {
        let (Self::ThisWay(error) | Self::Other(error)) = self;
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn with_notice(result: Result<Started, Failure>, notice: String) -> Result<Started, Failure> {
    let mut started = result?;
    started.notices.push(notice);
    Ok(started)
}

/// An overlay cannot change a file of a group that the sandbox lacks, and shows a mount in its lower folder as empty.
fn suits_an_overlay(base: &Path, identity: Identity) -> io::Result<()> {
    let top = fs::metadata(base)?;
    if top.uid() == identity.inside.0 && top.gid() != identity.inside.1 {
        return Err(io::Error::other("its group is not your main one"));
    }
    let mounts = fs::read("/proc/self/mountinfo")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let mut points = mounts.lines().filter_map(|line| line.split(' ').nth(4)).map(|point| point.replace("\\040", " "));
    match points.find(|point| Path::new(point).parent().is_some_and(|parent| parent.starts_with(base))) {
        Some(point) => Err(io::Error::other(format!("{point} is a mount"))),
        None => Ok(()),
    }
}

fn launch(spec: &Spec<'_>, identity: Identity, layer: Option<Layer>) -> Result<Started, Failure> {
    let directory = spec.workspace.unwrap_or(Path::new(EMPTY_WORKSPACE));
    let workspace = match (&layer, spec.workspace) {
        (Some(layer), _) if layer.is_copy() => Workspace::Copy(layer.upper()),
        (Some(layer), _) => Workspace::Overlay(layer.folder()),
        (None, Some(_)) => Workspace::Shared,
        (None, None) => Workspace::Empty,
    };
    let toolchains = Toolchains::find(spec.host, spec.workspace);
    let layout = Layout::plan(spec, identity, &toolchains, directory, &workspace)?;

    // Only the real root can re-own a mount, so the host prepares that one, and the child inherits it.
    let lent = match workspace {
        Workspace::Shared | Workspace::Overlay(_) if identity.is_stand_in => {
            Some(identity::detach(directory).map_err(Failure::ThisWay)?)
        }
        _ => None,
    };
    let (stream, guest_stream) = UnixStream::pair().during("make the guest's stream")?;
    let (reports, reporter) = UnixStream::pair().during("make the guest's stream")?;
    let jail = Jail::new(&layout, identity, lent.as_ref().map(AsFd::as_fd), guest_stream, reporter);
    let mut reports = Some(reports);
    let child = || {
        // If it kept our end open, it would wait for ever for the id maps of a host that was killed.
        reports = None;
        jail.enter();
    };
    let machine = Machine(sys::fork_isolated(child).map_err(diagnose::no_namespaces)?);
    let mut reports = reports.expect("only the child let go of it");

    if identity.is_stand_in {
        let child = identity::proc_folder(machine.0.as_fd())?;
        identity.map(&child)?;
        if let Some(mount) = &lent {
            identity::lend(mount.as_fd(), &child).map_err(Failure::ThisWay)?;
        }
        reports.write_all(&[1]).during("start the sandbox")?;
    }
    // The child's end closes when it becomes the guest.
    let mut report = Vec::new();
    reports.read_to_end(&mut report).during("start the sandbox")?;
    if let Some((step, source)) = jail::read_report(&report) {
        let another_way = step == jail::MOUNT_OVERLAY;
        let error = diagnose::failed_step(step, source);
        return Err(if another_way { Failure::ThisWay(error) } else { Failure::Other(error) });
    }

    let mut env = etc::variables(spec.host, identity, &layout.home);
    env.extend(toolchains.variables());
    Ok(Started { stream, machine: Box::new(machine), layer, directory: directory.into(), env, notices: Vec::new() })
}

/// A handle on the sandbox's PID 1. The kernel lets that end only after every other process in the sandbox.
struct Machine(OwnedFd);

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = pidfd_send_signal(&self.0, Signal::KILL);
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::PidFd(self.0.as_fd()), WaitIdOptions::EXITED));
    }
}
