//! One try at starting a sandbox: the host's side of the fork.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use soundstage_cgroup::Group;
use soundstage_wire::message::{Rights, Setup};
use soundstage_workspace::Layer;

use super::identity::{Identity, LEND};
use super::jail::{self, Jail, Plan};
use super::{Image, diagnose, sys};
use crate::layout::{GUEST, Layout, Planner, Role, etc};
use crate::process::Child;
use crate::{During, Error, Spec, Started, image};

const CONNECT: &str = "make the guest's stream";
const ROOTS_HOME: &str = "/root";

/// A lesser way to start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    CopyWorkspace,
    CopyRoot,
    AsRealRoot,
    WithOneUser,
    WriteGuest,
}

impl Way {
    pub(super) fn instead(self) -> impl Fn(Error) -> Failure {
        move |error| Failure { error, another_way: Some(self) }
    }

    pub(super) fn step(self) -> &'static str {
        if self == Self::CopyRoot { jail::MOUNT_ROOT } else { jail::MOUNT_OVERLAY }
    }

    pub(super) fn notice(self, error: &Error) -> String {
        let consequence = match self {
            Self::CopyWorkspace => "the workspace is copied, which is slower",
            Self::CopyRoot => "the image is copied, which is slower",
            Self::AsRealRoot => {
                "the sandbox runs as the real root, without its capabilities, and can read root's files in the system \
                 folders. Start it as an ordinary user to prevent that"
            }
            Self::WithOneUser => "root is the only user inside, and some packages will not install",
            Self::WriteGuest => "the guest is not taken from the state folder, which is slower",
        };
        format!("{error}. So {consequence}")
    }

    /// What to do if this source cannot be lent.
    fn without_lending(role: Role) -> Self {
        match role {
            Role::BelowWorkspace => Self::CopyWorkspace,
            Role::BelowRoot => Self::CopyRoot,
            _ => Self::AsRealRoot,
        }
    }
}

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) another_way: Option<Way>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, another_way: None }
    }
}

pub(super) fn launch(
    spec: &Spec<'_>,
    identity: Identity,
    layer: Option<Layer>,
    root: Option<(Image<'_>, Layer)>,
) -> Result<Started, Failure> {
    let mut planner = Planner::new(spec, identity.outside);
    let mut setup = Setup::default();
    let env = match &root {
        None => {
            planner.kernel(false)?;
            let env = planner.host_root(identity.inside, layer.as_ref())?;
            setup.keystore = planner.leave_keystore_to_guest();
            env
        }
        Some((image, root)) => {
            planner.image_root(image.root, root)?;
            planner.kernel(true)?;
            planner.mounts(layer.as_ref())?;
            planner.kept(Path::new(ROOTS_HOME))?;
            image::furnish(&mut setup, spec, image.env);
            setup.files.extend(etc::network().map(|(path, text)| (path.into(), text)));
            // In a namespace where root is the real one, these would be the real capabilities.
            if identity.outside.0 != 0 || !Identity::is_real_root() {
                setup.rights = Rights::OverOwnUsers;
            }
            image::variables(image.env, ("root", 0, Path::new(ROOTS_HOME)), identity.others.is_none())
        }
    };
    let layout = planner.finish()?;
    setup.unlinked = layout.unlinked.iter().map(Into::into).collect();

    let ((stream, guest_stream), (door, guest_door)) =
        (UnixStream::pair().during(CONNECT)?, UnixStream::pair().during(CONNECT)?);
    let machine = fork(spec, &layout, identity, setup.rights, [guest_stream, guest_door])?;
    Ok(machine.into_started([stream, door], setup, layer, spec.directory().into(), env))
}

fn fork(
    spec: &Spec<'_>,
    layout: &Layout<'_>,
    identity: Identity,
    rights: Rights,
    stdio: [UnixStream; 2],
) -> Result<Child, Failure> {
    // Only the real root can re-own a mount, so the host prepares those, and the child inherits them.
    let detach = |source: &crate::layout::Source| {
        let tree = (identity.is_stand_in && source.role.is_the_users()).then(|| sys::detached_copy(&*source.path));
        tree.transpose().during(LEND).map_err(Way::without_lending(source.role).instead())
    };
    let lent = layout.sources.iter().map(detach).collect::<Result<Vec<_>, _>>()?;
    let group = Group::create(spec.limits, spec.lasting).map_err(Error::from)?;
    let (reports, reporter) = UnixStream::pair().during(CONNECT)?;
    let plan = Plan { layout, identity, rights, lent: &lent, cgroups: group.doors(), lasting: spec.lasting };
    let jail = Jail::new(plan, stdio, reporter);
    let mut reports = Some(reports);
    let child = |is_in_cgroup| {
        // If it kept our end open, it would wait for ever for the id maps of a host that was killed.
        reports = None;
        jail.enter(is_in_cgroup);
    };
    let (handle, pid) = sys::fork_isolated(group.folder(), child).map_err(diagnose::no_namespaces)?;
    let mut machine = Child::new(handle, group, true)?;
    let mut reports = reports.expect("only the child let go of it");

    if identity.is_mapped_from_outside() {
        let another_way = (!identity.is_stand_in).then_some(Way::WithOneUser);
        identity.map(machine.id).map_err(|error| Failure { error, another_way })?;
        for (source, mount) in layout.sources.iter().zip(&lent) {
            let Some(mount) = mount else { continue };
            identity.lend(mount.as_fd(), machine.id).map_err(Way::without_lending(source.role).instead())?;
        }
        reports.write_all(&[1]).during("start the sandbox")?;
    }
    // The child's end closes when it becomes the guest.
    let mut report = Vec::new();
    reports.read_to_end(&mut report).during("start the sandbox")?;
    if let Some((step, source)) = jail::read_report(&report) {
        let is_the_guests = spec.guest.is_some() && step.as_bytes().ends_with(GUEST.to_bytes());
        let another_way = [Way::CopyWorkspace, Way::CopyRoot].into_iter().find(|way| way.step() == step);
        let another_way = another_way.or(is_the_guests.then_some(Way::WriteGuest));
        return Err(Failure { error: diagnose::failed_step(step, source), another_way });
    }
    // The guest starts nothing until the host tells it to.
    machine.group.admit(pid).map_err(Error::from)?;
    Ok(machine)
}
