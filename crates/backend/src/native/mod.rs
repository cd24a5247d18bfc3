//! The `native` backend: Linux namespaces, with no daemon and no root. It needs Linux 5.12.
//!
//! The host decides everything beforehand (`identity`, `layout`, `seccomp`). A forked child then builds the sandbox
//! around itself and becomes the guest (`jail`). Where a machine refuses one way, `start` tries the next.

mod diagnose;
mod guests;
mod identity;
mod jail;
mod launch;
mod seccomp;
mod subordinate;
pub(crate) mod sys;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use soundstage_workspace::Layer;

pub use self::diagnose::apparmor_profile;
pub use self::guests::keep_guest;
use self::identity::Identity;
use self::launch::{Failure, Way, launch};
pub(crate) use self::subordinate::Subordinate;
use crate::private::{LAYER, ROOT_LAYER};
use crate::{During, Error, Host, Spec, Started, trees};

/// An unpacked image.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub root: &'a Path,
    pub env: &'a [(String, String)],
}

/// Starts a sandbox. The kernel kills it if the calling thread ends, so call this from one that will outlive it.
pub fn start(spec: &Spec<'_>, image: Option<Image<'_>>) -> Result<Started, Error> {
    let mut attempt = Attempt { spec, image, identity: Identity::own(spec, image.is_some()), taken: Vec::new() };
    let mut notices = Vec::new();
    if Identity::is_real_root() {
        match Identity::stand_in(spec, image.is_some()) {
            Ok(identity) => attempt.identity = identity,
            Err(error) => notices.push(Way::AsRealRoot.notice(&error)),
        }
    }
    // A layer that holds someone's work must not be made again in another way.
    let is_old = |name| Ok::<_, Error>(spec.folder.is_some() && spec.old_layer(name)?.is_some());
    let (has_workspace, has_root) = (is_old(LAYER)?, is_old(ROOT_LAYER)?);
    loop {
        let (error, way) = match attempt.run(has_workspace, has_root) {
            Ok(mut started) => {
                started.notices.extend(notices);
                return Ok(started);
            }
            Err(Failure { error, another_way }) => (error, another_way),
        };
        for (name, _) in [(LAYER, has_workspace), (ROOT_LAYER, has_root)].into_iter().filter(|(_, is_old)| !is_old) {
            let _ = spec.private(name).map(|layer| trees::remove(&layer));
        }
        match way.filter(|way| !attempt.taken.contains(way)) {
            None => return Err(error),
            Some(Way::CopyWorkspace) if has_workspace => return Err(error),
            Some(Way::CopyRoot) if has_root => return Err(error),
            Some(way) => {
                match way {
                    Way::AsRealRoot => attempt.identity = Identity::own(spec, image.is_some()),
                    Way::WithOneUser => attempt.identity.others = None,
                    // It may be damaged.
                    Way::WriteGuest => drop(spec.guest.map(fs::remove_file)),
                    Way::CopyWorkspace | Way::CopyRoot => {}
                }
                notices.push(way.notice(&error));
                attempt.taken.push(way);
            }
        }
    }
}

/// Whether an image can have more users than root, as many packages need.
pub fn has_several_users() -> bool {
    Identity::is_real_root() || Subordinate::find(&Host::current()).is_some()
}

struct Attempt<'a> {
    spec: &'a Spec<'a>,
    image: Option<Image<'a>>,
    identity: Identity,
    taken: Vec<Way>,
}

impl Attempt<'_> {
    fn run(&self, has_workspace: bool, has_root: bool) -> Result<Started, Failure> {
        let base = self.spec.workspace.map(|workspace| workspace.host.as_path());
        let workspace = self.spec.copy_on_write.then(|| self.layer(LAYER, has_workspace, base, Way::CopyWorkspace));
        let root = self
            .image
            .map(|image| self.layer(ROOT_LAYER, has_root, Some(image.root), Way::CopyRoot).map(|layer| (image, layer)));
        let spec = Spec { guest: self.spec.guest.filter(|_| !self.taken.contains(&Way::WriteGuest)), ..*self.spec };
        launch(&spec, self.identity, workspace.transpose()?, root.transpose()?)
    }

    fn layer(&self, name: &str, is_old: bool, base: Option<&Path>, copy: Way) -> Result<Layer, Failure> {
        let owner = self.identity.outside;
        if is_old && let Some(layer) = self.spec.renewed_layer(name, owner)? {
            return Ok(layer);
        }
        let Some(lower) = base.filter(|_| !self.taken.contains(&copy)) else {
            return Ok(self.spec.new_layer(name, base, owner, true)?);
        };
        suits_an_overlay(lower, self.identity)
            .during(copy.step())
            .and_then(|()| self.spec.new_layer(name, base, owner, false))
            .map_err(copy.instead())
    }
}

/// An overlay cannot change a file of a group that the sandbox lacks, and shows a mount in its lower folder as empty.
fn suits_an_overlay(base: &Path, identity: Identity) -> io::Result<()> {
    let top = fs::metadata(base)?;
    if !identity.is_stand_in && top.uid() == identity.outside.0 && top.gid() != identity.outside.1 {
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
