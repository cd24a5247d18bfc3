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
    let identity = Identity::choose(spec.workspace)?;
    let Some(layers) = spec.layers else {
        return match launch(spec, identity, None) {
            Err(Failure::Workspace(error)) if identity.is_stand_in => {
                let notice = format!(
                    "{error}. So the sandbox runs as the real root, without its capabilities, and can read root's \
                     files in the system folders. Start it as an ordinary user to prevent that"
                );
                with_notice(launch(spec, Identity::own(), None), notice)
            }
            result => result.map_err(Failure::into_error),
        };
    };

    let copy = || Layer::copy_of(layers, spec.workspace, spec.hidden, identity.outside);
    let Some(base) = spec.workspace else { return launch(spec, identity, Some(copy()?)).map_err(Failure::into_error) };
    let overlay = no_mounts_below(base).and_then(|()| Layer::for_overlay(layers, base, spec.hidden, identity.outside));
    match overlay.map_err(Failure::Workspace).and_then(|layer| launch(spec, identity, Some(layer))) {
        Err(Failure::Workspace(error)) => with_notice(
            launch(spec, identity, Some(copy()?)),
            format!("{error}. So the workspace is copied, which is slower"),
        ),
        result => result.map_err(Failure::into_error),
    }
}

enum Failure {
    /// The workspace could not be mounted in this way, and another may work.
    Workspace(Error),
    Other(Error),
}

impl Failure {
    fn into_error(self) -> Error {
        let (Self::Workspace(error) | Self::Other(error)) = self;
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn with_notice(result: Result<Started, Failure>, notice: String) -> Result<Started, Error> {
    let mut started = result.map_err(Failure::into_error)?;
    started.notices.push(notice);
    Ok(started)
}

/// An overlay would show a mount point in its lower folder as empty.
fn no_mounts_below(base: &Path) -> Result<(), Error> {
    let mounts = fs::read("/proc/self/mountinfo").during("read the list of mounts")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let mut points = mounts.lines().filter_map(|line| line.split(' ').nth(4)).map(|point| point.replace("\\040", " "));
    match points.find(|point| Path::new(point).parent().is_some_and(|parent| parent.starts_with(base))) {
        Some(point) => Err(io::Error::other(format!("{point} is a mount"))).during("mount an overlay on the workspace"),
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
            Some(identity::detach(directory).map_err(Failure::Workspace)?)
        }
        _ => None,
    };
    let (stream, guest_stream) = UnixStream::pair().during("make the guest's stream")?;
    let (mut reports, reporter) = UnixStream::pair().during("make the guest's stream")?;
    let jail = Jail::new(&layout, identity, lent.as_ref().map(AsFd::as_fd), guest_stream, reporter);
    let (pid, handle) = sys::fork_isolated(|| jail.enter()).map_err(diagnose::no_namespaces)?;
    let machine = Machine(handle);

    if identity.is_stand_in {
        identity.map(pid)?;
        if let Some(mount) = &lent {
            identity::lend(mount.as_fd(), pid).map_err(Failure::Workspace)?;
        }
        reports.write_all(&[1]).during("start the sandbox")?;
    }
    // The child's end closes when it becomes the guest.
    let mut report = Vec::new();
    reports.read_to_end(&mut report).during("start the sandbox")?;
    if let Some((step, source)) = jail::read_report(&report) {
        let another_way = step == jail::MOUNT_OVERLAY;
        let error = diagnose::failed_step(step, source);
        return Err(if another_way { Failure::Workspace(error) } else { Failure::Other(error) });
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
