//! A sandbox's cgroups, from before the fork until its processes have ended.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use crate::folder::{self, Folder};
use crate::hierarchy::{Controller, Hierarchies, Version};
use crate::systemd::{Manager, Scope};
use crate::{During, Error, Limits, Obstacle, unified};

/// How many other sandboxes' folders a start looks at, so that it costs the same beside a thousand.
const SWEPT_AT_START: usize = 16;

/// Dropping it thaws and removes the cgroups. End their processes first; on cgroup v1, frozen ones end only once thawed.
pub struct Group {
    limits: Limits,
    version: Version,
    /// The controllers that are needed and have met no obstacle.
    wanted: Vec<Controller>,
    /// The defaults that are not enforced.
    gaps: Vec<(Controller, Obstacle)>,
    doors: Vec<OwnedFd>,
    folders: Vec<Folder>,
    manager: Option<Manager>,
    scope: Option<Scope>,
}

/// Thaws and removes the groups that a killed process left where the caller's would go. systemd removes its own.
pub fn sweep() {
    folder::sweep(&parents(&Hierarchies::of_caller()), usize::MAX);
}

fn parents(hierarchies: &Hierarchies) -> Vec<PathBuf> {
    match hierarchies.version() {
        Version::One => Controller::ALL.iter().flat_map(|each| hierarchies.of(*each)).map(|place| place.own).collect(),
        Version::Two => hierarchies.unified().iter().filter_map(unified::parent).collect(),
    }
}

impl Group {
    /// Call this before the fork. On cgroup v2, it may move the processes of the caller's cgroup one level down.
    pub fn create(limits: &Limits, freezable: bool) -> Result<Self, Error> {
        limits.check()?;
        let hierarchies = Hierarchies::of_caller();
        let parents = parents(&hierarchies);
        folder::sweep(&parents, SWEPT_AT_START);
        let is_wanted =
            |each: &Controller| limits.asked(*each).is_some() || (freezable && *each == Controller::Freezer);
        let wanted: Vec<_> = Controller::ALL.into_iter().filter(is_wanted).collect();
        let mut group = Self {
            limits: limits.clone(),
            version: hierarchies.version(),
            wanted: wanted.clone(),
            gaps: Vec::new(),
            doors: Vec::new(),
            folders: Vec::new(),
            manager: None,
            scope: None,
        };
        match (group.version, parents.first()) {
            _ if wanted.is_empty() => {}
            (Version::One, _) => group.build_in_each(&hierarchies)?,
            (Version::Two, Some(parent)) => group.build_in(parent, &wanted)?,
            (Version::Two, None) => group.find_manager(&hierarchies).or_else(|why| group.give_up(&wanted, &why))?,
        }
        Ok(group)
    }

    /// The child joins by writing `0` to each of these, while it has one thread and before it unshares its cgroup
    /// namespace. It may ignore a failure, which [`Self::admit`] mends or reports.
    pub fn doors(&self) -> &[OwnedFd] {
        &self.doors
    }

    /// On cgroup v2, the folder to give `clone3` with `CLONE_INTO_CGROUP`, in place of the doors. A door there waits
    /// for an RCU grace period, and this does not.
    pub fn folder(&self) -> Option<BorrowedFd<'_>> {
        self.folders.first().filter(|_| self.version == Version::Two).map(AsFd::as_fd)
    }

    /// Makes sure that the child is inside, before it starts any other process. It is fastest once the child has been
    /// through the doors.
    pub fn admit(&mut self, pid: u32) -> Result<(), Error> {
        if let Some(manager) = self.manager.take() {
            let wanted = self.wanted.clone();
            match manager.start_scope(pid) {
                Ok(scope) => {
                    let parent = self.scope.insert(scope).cgroup.clone();
                    self.build_in(&parent, &wanted)?;
                }
                Err(obstacle) => self.give_up(&wanted, &obstacle)?,
            }
        }
        let refusal = |folder: &Folder| {
            let obstacle =
                folder.admit(pid).during(format_args!("move the sandbox to {}", folder.path.display())).err()?;
            Some((folder.controllers.clone(), obstacle))
        };
        let refusals: Vec<_> = self.folders.iter().filter_map(refusal).collect();
        refusals.iter().try_for_each(|(controllers, obstacle)| self.give_up(controllers, obstacle))
    }

    /// One line on the defaults that are not enforced. It is complete after [`Self::admit`].
    pub fn notice(&self) -> Option<String> {
        let (_, Obstacle { cause, remedy }) = self.gaps.first()?;
        let nouns: Vec<_> = self.gaps.iter().map(|(controller, _)| controller.noun()).collect();
        let subject = match nouns.split_last()? {
            (only, []) => format!("limit on {only} is"),
            (last, others) => format!("limits on {} and {last} are", others.join(", ")),
        };
        Some(format!("the default {subject} not enforced: {cause}. {remedy}"))
    }

    /// How many of its processes the kernel has killed for want of memory.
    pub fn oom_kills(&self) -> u64 {
        self.folder_of(Controller::Memory).map_or(0, Folder::oom_kills)
    }

    /// Waits until every process has stopped, or may run again. False if there is no freezer.
    pub fn freeze(&self, frozen: bool) -> io::Result<bool> {
        let freezer = self.folder_of(Controller::Freezer).filter(|_| self.wanted.contains(&Controller::Freezer));
        freezer.map_or(Ok(false), |folder| folder.freeze(frozen).map(|()| true))
    }

    pub fn describe(&self) -> String {
        let version = if self.version == Version::One { "cgroup v1" } else { "cgroup v2" };
        let way = match () {
            () if self.wanted.is_empty() && !self.gaps.is_empty() => ", not usable",
            () if self.manager.is_some() || self.scope.is_some() => ", through systemd",
            () => "",
        };
        format!("{version}{way}")
    }

    fn folder_of(&self, controller: Controller) -> Option<&Folder> {
        self.folders.iter().find(|folder| folder.controllers.contains(&controller))
    }

    fn find_manager(&mut self, hierarchies: &Hierarchies) -> Result<(), Obstacle> {
        let place = hierarchies.unified()?;
        self.manager.insert(Manager::find(&place)?).inherit(&place, &mut self.limits);
        let is_wanted = |each: &Controller| self.wanted.contains(each) || self.limits.asked(*each).is_some();
        self.wanted = Controller::ALL.into_iter().filter(is_wanted).collect();
        Ok(())
    }

    fn build_in_each(&mut self, hierarchies: &Hierarchies) -> Result<(), Error> {
        let mut places = Vec::new();
        for controller in self.wanted.clone() {
            match hierarchies.of(controller) {
                Ok(place) => places.push((place.own, controller)),
                Err(obstacle) => self.give_up(&[controller], &obstacle)?,
            }
        }
        // Controllers that are mounted together share a folder.
        while let Some((parent, _)) = places.first().cloned() {
            let together: Vec<_> = places.extract_if(.., |(own, _)| *own == parent).map(|(_, each)| each).collect();
            self.build_in(&parent, &together)?;
        }
        Ok(())
    }

    fn build_in(&mut self, parent: &Path, controllers: &[Controller]) -> Result<(), Error> {
        let made = Folder::make(parent, self.version).and_then(|folder| Ok((folder.door()?, folder)));
        let (door, mut folder) = match made.during(format_args!("make a cgroup in {}", parent.display())) {
            Ok(made) => made,
            Err(obstacle) => return self.give_up(controllers, &obstacle),
        };
        folder.controllers = controllers.to_vec();
        for &controller in controllers {
            let enabled = if self.version == Version::Two { unified::enable(parent, controller) } else { Ok(()) };
            let set = enabled.and_then(|()| self.limits.set(controller, self.version, &folder.path));
            set.or_else(|obstacle| self.give_up(&[controller], &obstacle))?;
        }
        self.doors.push(door);
        self.folders.push(folder);
        Ok(())
    }

    fn give_up(&mut self, controllers: &[Controller], obstacle: &Obstacle) -> Result<(), Error> {
        for controller in self.wanted.extract_if(.., |each| controllers.contains(each)) {
            match (self.limits.asked(controller), obstacle.clone()) {
                (Some(true), Obstacle { cause, remedy }) => {
                    return Err(Error::Unenforceable { what: controller.noun(), cause, remedy });
                }
                (Some(false), obstacle) => self.gaps.push((controller, obstacle)),
                (None, _) => {}
            }
        }
        Ok(())
    }
}
