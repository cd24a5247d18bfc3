//! `scripts/test-in-vm` runs these, since they need systemd.

use std::env;
use std::process::Command;

use soundstage_cgroup::{Group, Limit, Limits};

use crate::workload::{MIB, Workload, inner, is_inner, limits, read};

fn passes_under(wrapper: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{wrapper} {} --ignored", inner())]).env("TESTS", env::current_exe().unwrap());
    let output = shell.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}

#[test]
#[ignore = "needs systemd and cgroup v2"]
fn a_scope_keeps_the_limits_of_the_unit_that_it_leaves() {
    if !is_inner() {
        let manager = if rustix::process::geteuid().is_root() { "--system" } else { "--user" };
        return passes_under(&format!("systemd-run {manager} --scope -p MemoryMax=100M -p CPUQuota=70%"));
    }
    let memory = Some(Limit { value: 1024 * MIB, asked: true });
    let mut group = Group::create(&Limits { memory, ..Limits::default() }, false).unwrap();
    let cgroup = Workload::start(&mut group).unwrap().cgroup("memory");
    assert_eq!(group.describe(), "cgroup v2, through systemd");
    assert_eq!(["memory.max", "cpu.max"].map(|file| read(cgroup.join(file))), ["104857600", "70000 100000"]);
}

#[test]
#[ignore = "needs systemd and cgroup v2"]
fn systemd_is_never_given_an_id_from_another_pid_namespace() {
    if !is_inner() {
        return passes_under("unshare --map-current-user --pid --fork");
    }
    let error = Group::create(&limits(true), false).err().unwrap();
    assert_eq!(error.to_string(), "cannot limit memory: systemd is outside this PID namespace");
}
