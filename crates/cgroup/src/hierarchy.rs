//! Where the caller's own cgroups are in the file system.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::{DELEGATE, Obstacle};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Version {
    One,
    Two,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Controller {
    Freezer,
    Memory,
    Cpu,
    Pids,
}

impl Controller {
    /// The freezer is first, since what it holds cannot leave the others.
    pub(crate) const ALL: [Self; 4] = [Self::Freezer, Self::Memory, Self::Cpu, Self::Pids];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Freezer => "freezer",
            Self::Memory => "memory",
            Self::Cpu => "cpu",
            Self::Pids => "pids",
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Pids => "processes",
            Self::Freezer | Self::Memory => self.name(),
        }
    }
}

/// A hierarchy's mount, and the caller's cgroup at or below it.
#[derive(Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) top: PathBuf,
    pub(crate) own: PathBuf,
}

pub(crate) struct Hierarchies {
    memberships: String,
    mounts: String,
}

impl Hierarchies {
    pub(crate) fn of_caller() -> Self {
        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        Self { memberships: text("/proc/self/cgroup"), mounts: text("/proc/self/mountinfo") }
    }

    /// A machine that mounts both keeps its controllers in version 1.
    pub(crate) fn version(&self) -> Version {
        let limiting = [Controller::Memory, Controller::Cpu, Controller::Pids];
        let is_old = limiting.iter().any(|controller| self.membership(controller.name()).is_some());
        if is_old { Version::One } else { Version::Two }
    }

    pub(crate) fn of(&self, controller: Controller) -> Result<Place, Obstacle> {
        let cause = || format!("the {} controller is not mounted", controller.name());
        self.find("cgroup", controller.name()).ok_or_else(|| Obstacle { cause: cause(), remedy: DELEGATE })
    }

    pub(crate) fn unified(&self) -> Result<Place, Obstacle> {
        self.find("cgroup2", "").ok_or_else(|| Obstacle { cause: "cgroups are not mounted".into(), remedy: DELEGATE })
    }

    fn membership(&self, controller: &str) -> Option<&Path> {
        self.memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(Path::new(path))
        })
    }

    fn find(&self, kind: &str, controller: &str) -> Option<Place> {
        let own = self.membership(controller)?;
        // A later mount may cover an earlier one.
        self.mounts.lines().rev().find_map(|line| {
            let (mount, file_system) = line.split_once(" - ")?;
            let mut file_system = file_system.split(' ');
            let (found, mut options) = (file_system.next()?, file_system.nth(1)?.split(','));
            if found != kind || !(controller.is_empty() || options.any(|option| option == controller)) {
                return None;
            }
            // A container's mount may show only a part of the hierarchy, and we may be outside that part.
            let mut paths = mount.split(' ').skip(3).map(|path| path.replace("\\040", " ").replace("\\134", "\\"));
            let (below, top) = (own.strip_prefix(paths.next()?).ok()?, PathBuf::from(paths.next()?));
            let is_inside = below.components().all(|part| matches!(part, Component::Normal(_)));
            is_inside.then(|| Place { own: top.components().chain(below.components()).collect(), top })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_containers_mounts_show_a_part_of_a_shared_hierarchy() {
        let hierarchies = Hierarchies {
            memberships: "3:cpuset:/\n2:cpu,cpuacct:/docker/a/b:c\n1:memory:/other\n0::/\n".into(),
            mounts: "1 0 0:1 /docker/a /c\\040g/cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n\
                     2 0 0:2 / /cpuset rw - cgroup cgroup rw,cpuset\n\
                     3 0 0:3 /docker/a /memory rw - cgroup cgroup rw,memory\n"
                .into(),
        };
        assert_eq!(hierarchies.version(), Version::One);
        assert_eq!(hierarchies.of(Controller::Cpu), Ok(Place { top: "/c g/cpu".into(), own: "/c g/cpu/b:c".into() }));
        assert!(hierarchies.of(Controller::Memory).is_err() && hierarchies.unified().is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_place_is_never_outside_its_mount(own in "(/(a|b|\\.\\.|:| )){0,4}", root in "/(a|\\.\\.)?", noise in "[ -~]{0,30}") {
            let mounts = format!("1 0 0:1 {root} /top rw - cgroup2 none rw\n{noise}");
            if let Ok(place) = (Hierarchies { memberships: format!("{noise}\n0::{own}"), mounts }).unified() {
                prop_assert!(place.own.starts_with("/top") && !place.own.components().any(|part| part == Component::ParentDir));
            }
        }
    }
}
