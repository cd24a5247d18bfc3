use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use soundstage_cgroup::{Group, Limit, Limits};
use tempfile::TempDir;

use crate::workload::{MIB, Workload, eventually, inner, is_inner, is_v2, limits, own_cgroup, read};

const AS_USER: &str = "setpriv --reuid 4242 --regid 4242 --clear-groups";

/// Cgroups of a test's own, and a copy of the tests that any user can run.
struct Setting {
    cgroups: Vec<PathBuf>,
    folder: TempDir,
}

impl Setting {
    fn new() -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        // A copy made by this process could be busy: another thread's fork would hold it open for writing.
        let mut copy = Command::new("cp");
        assert!(copy.arg(env::current_exe().unwrap()).arg(folder.path().join("tests")).status().unwrap().success());
        let parents = if is_v2() {
            fs::write("/sys/fs/cgroup/cgroup.subtree_control", "+memory +cpu +pids").unwrap();
            vec!["/sys/fs/cgroup".into()]
        } else {
            ["memory", "cpu", "pids", "freezer"].map(own_cgroup).to_vec()
        };
        let name = format!("test{}", folder.path().file_name().unwrap().display());
        let cgroups: Vec<_> = parents.iter().map(|parent| parent.join(&name)).collect();
        cgroups.iter().for_each(|cgroup| fs::create_dir(cgroup).unwrap());
        Self { cgroups, folder }
    }

    fn delegated() -> Self {
        let setting = Self::new();
        assert!(Command::new("chown").args(["-R", "4242"]).args(&setting.cgroups).status().unwrap().success());
        setting
    }

    fn passes(&self, command: &str) {
        let joins: String = self.cgroups.iter().map(|at| format!("echo 0 >{}/cgroup.procs; ", at.display())).collect();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &(joins + command)]).env("TESTS", self.folder.path().join("tests")).env("TMPDIR", "/tmp");
        let output = shell.current_dir("/").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !text.contains(" 0 passed"), "{text}");
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        let mut remove = Command::new("find");
        remove.args(&self.cgroups).args(["-depth", "-type", "d", "-delete"]);
        eventually(|| remove.output().is_ok() && !self.cgroups.iter().any(|cgroup| cgroup.exists()));
    }
}

#[test]
fn a_user_has_limits_in_a_delegated_cgroup() {
    Setting::delegated().passes(&format!("{AS_USER} \"$TESTS\" enforced::"));
}

#[test]
fn without_one_a_default_is_a_notice_and_a_request_is_an_error() {
    if !is_inner() {
        return Setting::new().passes(&format!("{AS_USER} {}", inner()));
    }
    let mut group = Group::create(&limits(false), true).unwrap();
    let _workload = Workload::start(&mut group).unwrap();
    let notice = group.notice().unwrap();
    assert!(notice.starts_with("the default limits on memory, CPU and processes are not enforced: "), "{notice}");
    assert_eq!((notice.lines().count(), group.freeze(true).unwrap(), group.oom_kills()), (1, false, 0));
    assert!(group.describe().ends_with("not usable"));

    let error = Group::create(&Limits { pids: limits(true).pids, ..limits(false) }, false).err().unwrap();
    assert!(error.to_string().starts_with("cannot limit processes: ") && error.hint().is_some(), "{error}");
}

#[test]
fn the_callers_tighter_limits_still_hold_without_a_word() {
    if !is_inner() {
        let setting = Setting::delegated();
        let tight = [("memory.max", 48 * MIB), ("memory.swap.max", 0), ("cpu.max", 50_000)];
        let tight_v1 = [
            ("memory.limit_in_bytes", 48 * MIB),
            ("memory.memsw.limit_in_bytes", 48 * MIB),
            ("cpu.cfs_quota_us", 50_000),
        ];
        for (file, value) in tight.into_iter().chain(tight_v1) {
            let files = setting.cgroups.iter().map(|cgroup| cgroup.join(file));
            files.filter(|file| file.exists()).for_each(|file| fs::write(file, value.to_string()).unwrap());
        }
        return setting.passes(&format!("{AS_USER} {}", inner()));
    }
    let memory = Some(Limit { value: 1024 * MIB, asked: false });
    let mut group =
        Group::create(&Limits { memory, cpus: Some(Limit { value: 2.0, asked: false }), pids: None }, false).unwrap();
    let mut workload = Workload::start(&mut group).unwrap();
    assert_eq!(group.notice(), None);
    assert_eq!(workload.ask("dd if=/dev/zero of=/dev/null bs=96M count=1; echo $?"), "137");
}

#[test]
fn a_sweep_from_another_pid_namespace_takes_only_leftovers() {
    if !is_inner() {
        return Setting::new().passes(&inner());
    }
    let only_pids = Limits { pids: limits(true).pids, ..Limits::default() };
    let parent = own_cgroup("pids");
    let mut group = Group::create(&only_pids, false).unwrap();
    let [leftover, other] = ["soundstage-0123456789abcdef", "soundstage-other"].map(|name| parent.join(name));
    [&leftover, &other].iter().for_each(|cgroup| fs::create_dir(cgroup).unwrap());
    let mut sweeper = Command::new("unshare");
    sweeper.args(["--pid", "--fork"]).arg(env::current_exe().unwrap()).arg("enforced::limits_are_checked");
    assert!(sweeper.output().unwrap().status.success());
    assert_eq!([&leftover, &other].map(|cgroup| Path::exists(cgroup)), [false, true]);
    assert_eq!(read(Workload::start(&mut group).unwrap().cgroup("pids").join("pids.max")), "12");
}
