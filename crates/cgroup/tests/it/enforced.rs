use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, thread};

use rustix::process::{Signal, getpid, kill_process};
use soundstage_cgroup::{Error, Group, Limit, Limits, sweep};

use crate::workload::{Workload, eventually, inner, is_inner, is_v2, limits, read};

fn started() -> (Group, Workload) {
    let mut group = Group::create(&limits(true), true).unwrap();
    let workload = Workload::start(&mut group).unwrap();
    assert_eq!(group.notice(), None);
    (group, workload)
}

fn start_and_end() {
    let (group, workload) = started();
    drop((workload, group));
}

#[test]
fn too_much_memory_is_a_kill_that_is_still_counted_afterwards() {
    let (group, mut workload) = started();
    assert_eq!(workload.ask("dd if=/dev/zero of=/dev/null bs=8M count=1; echo $?"), "0");
    assert_eq!(group.oom_kills(), 0);
    workload.tell("exec dd if=/dev/zero of=/dev/null bs=64M count=1");
    assert_eq!(workload.wait().signal(), Some(9));
    // Long enough for systemd to remove a scope that is empty.
    start_and_end();
    assert_eq!(group.oom_kills(), 1);
}

#[test]
fn forks_past_the_limit_fail() {
    let (_group, mut workload) = started();
    // The children end when the shell's input closes.
    let forks = "$n++ while $n < 50 && defined($p = fork) && ($p || exit !<STDIN>); print qq($n\\n)";
    assert_eq!(workload.ask(&format!("exec perl -e '$| = 1; {forks}'")), "11");
}

#[test]
fn a_busy_loop_is_throttled() {
    let limits = Limits { cpus: Some(Limit { value: 0.05, asked: true }), ..Limits::default() };
    let mut group = Group::create(&limits, false).unwrap();
    let mut workload = Workload::start(&mut group).unwrap();
    let cgroup = workload.cgroup("cpu");
    let quota = read(cgroup.join(if is_v2() { "cpu.max" } else { "cpu.cfs_quota_us" }));
    assert_eq!(quota.split(' ').next(), Some("5000"));
    workload.tell("while :; do :; done");
    eventually(|| !read(cgroup.join("cpu.stat")).contains("nr_throttled 0"));
    assert!(!group.freeze(true).unwrap());
}

#[test]
fn a_frozen_process_does_nothing_until_it_is_thawed() {
    let (group, mut workload) = started();
    let (folder, freezer) = (tempfile::tempdir().unwrap(), workload.cgroup("freezer"));
    let mark = folder.path().join("mark");
    assert!(group.freeze(true).unwrap());
    workload.tell(&format!(": >{}", mark.display()));
    let state = read(freezer.join(if is_v2() { "cgroup.events" } else { "freezer.state" }));
    assert!(state.ends_with("frozen 1") || state == "FROZEN");
    assert!(!mark.exists());
    assert!(group.freeze(false).unwrap());
    eventually(|| mark.exists());
}

#[test]
fn a_process_that_missed_the_doors_is_moved_in_and_the_cgroups_go_with_the_group() {
    let mut group = Group::create(&limits(true), true).unwrap();
    let mut workload = Workload::outside();
    group.admit(workload.pid()).unwrap();
    let cgroups = ["memory", "cpu", "pids", "freezer"].map(|controller| workload.cgroup(controller));
    assert_eq!(read(cgroups[2].join("pids.max")), "12");
    drop((workload, group));
    assert!(!cgroups.iter().any(|cgroup| cgroup.exists()), "{cgroups:?}");
}

#[test]
fn a_process_that_has_ended_is_not_admitted() {
    let mut group = Group::create(&limits(true), false).unwrap();
    let mut workload = Workload::outside();
    workload.tell("exit");
    let pid = rustix::process::Pid::from_raw(workload.pid() as i32).unwrap();
    let unreaped = rustix::process::WaitIdOptions::EXITED | rustix::process::WaitIdOptions::NOWAIT;
    rustix::process::waitid(rustix::process::WaitId::Pid(pid), unreaped).unwrap();
    assert!(matches!(group.admit(workload.pid()), Err(Error::Unenforceable { what: "memory", .. })));
}

#[test]
fn what_a_killed_process_left_frozen_is_removed_by_a_later_start() {
    if is_inner() {
        let (group, mut workload) = started();
        ["memory", "freezer"].iter().for_each(|each| println!("\nleft {}", workload.cgroup(each).display()));
        group.freeze(true).unwrap();
        kill_process(getpid(), Signal::KILL).unwrap();
    }
    let output = Command::new("sh").args(["-c", &inner()]).env("TESTS", env::current_exe().unwrap()).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let left: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("left ")).map(std::path::Path::new).collect();
    assert_eq!(left.len(), 2, "{output}");
    eventually(|| Group::create(&Limits::default(), false).is_ok() && !left.iter().any(|cgroup| cgroup.exists()));
}

#[test]
fn sweeps_leave_live_groups_alone_even_empty_ones() {
    thread::scope(|scope| {
        let starts = [(); 2].map(|()| scope.spawn(|| (0..10).for_each(|_| start_and_end())));
        while !starts.iter().all(|start| start.is_finished()) {
            sweep();
        }
    });
}

#[test]
fn limits_are_checked_and_huge_ones_are_accepted() {
    let cpus = |value| Limits { cpus: Some(Limit { value, asked: false }), ..Limits::default() };
    let zero = Some(Limit { value: 0, asked: true });
    let (no_memory, no_pids) = (Limits { memory: zero, ..cpus(1.0) }, Limits { pids: zero, ..cpus(1.0) });
    for limits in [cpus(0.0), cpus(0.001), cpus(-1.0), cpus(f64::NAN), no_memory, no_pids] {
        assert!(matches!(Group::create(&limits, false), Err(Error::Impossible { .. })), "{limits:?}");
    }
    let most = Some(Limit { value: u64::MAX, asked: true });
    let mut group = Group::create(&Limits { memory: most, pids: most, ..cpus(1e300) }, false).unwrap();
    let _workload = Workload::start(&mut group).unwrap();
    assert_eq!(group.notice(), None);
}
