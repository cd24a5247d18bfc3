//! A shell that joins a group as a sandbox's first process does.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use soundstage_cgroup::{Error, Group, Limit, Limits};

pub(crate) const MIB: u64 = 1 << 20;

pub(crate) fn limits(asked: bool) -> Limits {
    let (memory, pids) = (Some(Limit { value: 32 * MIB, asked }), Some(Limit { value: 12, asked }));
    Limits { memory, cpus: Some(Limit { value: 0.5, asked }), pids }
}

pub(crate) struct Workload {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Workload {
    pub(crate) fn start(group: &mut Group) -> Result<Self, Error> {
        let inherited: Vec<_> = group.doors().iter().map(|door| rustix::io::dup(door).unwrap()).collect();
        let mut workload = Self::outside();
        let joins: String = inherited.iter().map(|door| format!("printf 0 >&{}; ", door.as_raw_fd())).collect();
        assert_eq!(workload.ask(&format!("{joins}echo in")), "in");
        group.admit(workload.pid()).map(|()| workload)
    }

    pub(crate) fn outside() -> Self {
        let mut shell = Command::new("setpriv");
        shell.args(["--pdeathsig", "KILL", "bash"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = shell.spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn tell(&mut self, command: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{command}").unwrap();
    }

    /// The first line that a command prints.
    pub(crate) fn ask(&mut self, command: &str) -> String {
        self.tell(command);
        self.output.by_ref().lines().next().unwrap().unwrap()
    }

    pub(crate) fn wait(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    /// Its cgroup for a controller, by the kernel's account.
    pub(crate) fn cgroup(&mut self, controller: &str) -> PathBuf {
        cgroup_in(&self.ask("echo $(</proc/self/cgroup)"), controller)
    }
}

impl Drop for Workload {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) fn is_v2() -> bool {
    Path::new("/sys/fs/cgroup/cgroup.controllers").exists()
}

pub(crate) fn own_cgroup(controller: &str) -> PathBuf {
    cgroup_in(&read("/proc/self/cgroup"), controller)
}

fn cgroup_in(memberships: &str, controller: &str) -> PathBuf {
    let controller = if is_v2() { "" } else { controller };
    let mut lines = memberships.split_whitespace().map(|line| line.splitn(3, ':').collect::<Vec<_>>());
    let line = lines.find(|line| line[1].split(',').any(|name| name == controller)).unwrap();
    Path::new("/sys/fs/cgroup").join(controller).join(&line[2][1..])
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap().trim().to_owned()
}

pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Whether this process is one that a test started in order to run its other half.
pub(crate) fn is_inner() -> bool {
    env::var("INNER_TEST").is_ok_and(|name| Some(name.as_str()) == thread::current().name())
}

/// A shell command that runs the current test again.
pub(crate) fn inner() -> String {
    let name = thread::current().name().unwrap().to_owned();
    format!("env INNER_TEST={name} \"$TESTS\" --exact {name} --nocapture")
}
