//! What the guest can do about the sandbox running out of memory.

use std::fs;

use rustix::process::Pid;

/// Makes the kernel kill a command's processes before the guest, whose end would be the sandbox's.
pub(crate) fn offer_first(pid: Pid) {
    let _ = fs::write(format!("/proc/{}/oom_score_adj", pid.as_raw_pid()), "1000");
}

/// How many processes the kernel has killed, on cgroup v2 or v1.
pub(crate) fn kills() -> u64 {
    let events = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
    let events = events.into_iter().find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}
