//! The limits, and the files that hold them in each version of cgroups.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::folder::{read, write};
use crate::hierarchy::{Controller, Version};
use crate::{During, Error, Obstacle};

/// The scheduler's default period and its least quota, in microseconds.
const PERIOD: f64 = 100_000.0;
const LEAST_QUOTA: f64 = 1000.0;
/// The kernel refuses much more than these, and no machine has as much.
const MOST_CPUS: f64 = 1e6;
const MOST_PIDS: u64 = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit<T> {
    pub value: T,
    /// False for a default, which may go unenforced, with a notice.
    pub asked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// In bytes, swap included.
    pub memory: Option<Limit<u64>>,
    pub cpus: Option<Limit<f64>>,
    /// Processes and threads.
    pub pids: Option<Limit<u64>>,
}

impl Limits {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let impossible = |controller: Controller, value: String, remedy| {
            Err(Error::Impossible { what: controller.noun(), value, remedy })
        };
        match (self.memory, self.cpus, self.pids) {
            (Some(Limit { value: 0, .. }), ..) => {
                impossible(Controller::Memory, "0".into(), "Give a size, such as 512m")
            }
            (_, Some(Limit { value, .. }), _) if !value.is_finite() || value * PERIOD < LEAST_QUOTA => {
                impossible(Controller::Cpu, value.to_string(), "Give a number of CPUs, from 0.01 up")
            }
            (.., Some(Limit { value: 0, .. })) => impossible(Controller::Pids, "0".into(), "Give a number from 1 up"),
            _ => Ok(()),
        }
    }

    /// Whether the user asked for this controller's limit, if there is one.
    pub(crate) fn asked(&self, controller: Controller) -> Option<bool> {
        match controller {
            Controller::Memory => self.memory.map(|limit| limit.asked),
            Controller::Cpu => self.cpus.map(|limit| limit.asked),
            Controller::Pids => self.pids.map(|limit| limit.asked),
            Controller::Freezer => None,
        }
    }

    /// Lowers these to what a cgroup of version 2 allows.
    pub(crate) fn tighten_to(&mut self, cgroup: &Path) {
        fn lower<T: PartialOrd>(limit: &mut Option<Limit<T>>, ceiling: Option<T>) {
            let Some(value) = ceiling else { return };
            if limit.as_ref().is_none_or(|limit| limit.value > value) {
                *limit = Some(Limit { value, asked: limit.as_ref().is_some_and(|limit| limit.asked) });
            }
        }
        let share = |text: String| {
            let (quota, period) = text.split_once(' ')?;
            Some(quota.parse::<f64>().ok()? / period.parse::<f64>().ok()?)
        };
        lower(&mut self.memory, read(cgroup, "memory.max").parse().ok());
        lower(&mut self.cpus, share(read(cgroup, "cpu.max")));
        lower(&mut self.pids, read(cgroup, "pids.max").parse().ok());
    }

    pub(crate) fn set(&self, controller: Controller, version: Version, cgroup: &Path) -> Result<(), Obstacle> {
        let outcome = match (controller, self.memory, self.cpus, self.pids) {
            (Controller::Memory, Some(memory), ..) => return set_memory(memory.value, version, cgroup),
            (Controller::Cpu, _, Some(cpus), _) => set_cpus(cpus.value, version, cgroup),
            (Controller::Pids, .., Some(pids)) => write(cgroup, "pids.max", pids.value.min(MOST_PIDS)),
            _ => Ok(()),
        };
        outcome.during(format_args!("set a limit in {}", cgroup.display()))
    }
}

fn set_cpus(cpus: f64, version: Version, cgroup: &Path) -> io::Result<()> {
    let quota = (cpus.min(MOST_CPUS) * PERIOD).round().max(LEAST_QUOTA);
    match version {
        Version::Two => write(cgroup, "cpu.max", format_args!("{quota} {PERIOD}")),
        Version::One => match write(cgroup, "cpu.cfs_quota_us", quota) {
            // The quota is in range, so an enclosing cgroup has a smaller one, which holds here too.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            result => result,
        },
    }
}

fn set_memory(bytes: u64, version: Version, cgroup: &Path) -> Result<(), Obstacle> {
    let step = &format!("set a limit in {}", cgroup.display());
    if version == Version::One {
        write(cgroup, "memory.limit_in_bytes", bytes).during(step)?;
        // This is inherited, and would make a workload at its limit hang.
        if read(cgroup, "memory.oom_control").contains("oom_kill_disable 1") {
            write(cgroup, "memory.oom_control", 0).during(step)?;
        }
        let without_swap_accounting = |_| write(cgroup, "memory.swappiness", 0);
        return write(cgroup, "memory.memsw.limit_in_bytes", bytes).or_else(without_swap_accounting).during(step);
    }
    write(cgroup, "memory.max", bytes).during(step)?;
    let has_swap = || fs::read_to_string("/proc/swaps").is_ok_and(|swaps| swaps.lines().count() > 1);
    if write(cgroup, "memory.swap.max", 0).is_err() && has_swap() {
        let remedy = "Boot with `swapaccount=1`, or turn swap off";
        return Err(Obstacle { cause: "this kernel does not count a cgroup's swap".into(), remedy });
    }
    Ok(())
}
