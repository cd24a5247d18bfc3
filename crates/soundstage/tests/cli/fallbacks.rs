//! Machines that lack something. Soundstage says so, and never runs a command unconfined.

use crate::run::{changes_files, first_run};
use crate::stage::{Stage, User, eventually, send};

as_each_user![
    without_user_namespaces_nothing_runs,
    without_nftables_the_usual_ports_still_work,
    without_an_overlay_the_workspace_is_copied,
    what_the_host_does_to_a_copied_workspace_is_not_the_agents_doing
];

fn without_user_namespaces_nothing_runs(stage: &Stage) {
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Fine => `true`");
    let switched_off = "unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; exec \"$@\"' -";
    for (launcher, remedy) in
        [("python3 $PROGRAMS/without.py namespaces", "seccomp"), (switched_off, "user.max_user_namespaces=")]
    {
        let said = ["cannot make a sandbox here", "user namespaces", "hint", remedy];
        stage.sh(&format!("{launcher} soundstage exec -- touch ran")).exits(125, &said);
        let ran = stage.sh(&format!("{launcher} soundstage run a.md -o json -- touch ran"));
        ran.exits(3, &said);
        assert_eq!(first_run(&ran, 3)["verdict"], "inconclusive");
    }
    assert!(!stage.project.join("ran").exists());
}

fn without_nftables_the_usual_ports_still_work(stage: &Stage) {
    let ran = stage.sh("python3 $PROGRAMS/without.py nftables soundstage exec --clone github -- \
                        sh -c 'curl -sSf -o /dev/null https://api.github.com && curl -s 10.1.2.3; curl -s public.test:8080'");
    assert!(ran.stdout.starts_with("Soundstage refused 10.1.2.3:80"), "{ran:?}");
    ran.exits(7, &["notice", "only to ports [80, 443]"]);
}

fn without_an_overlay_the_workspace_is_copied(stage: &Stage) {
    stage.administer("mkdir mounted; mount -t tmpfs tmpfs mounted; echo below >mounted/file");
    changes_files(stage).exits(0, &["notice", "is a mount", "copied"]);
    let ran = stage.sh("soundstage run a.md -o json -- cat mounted/file a.md");
    assert_eq!(first_run(&ran, 1)["answer"], "below");
}

fn what_the_host_does_to_a_copied_workspace_is_not_the_agents_doing(stage: &Stage) {
    stage.administer("mkdir mounted; mount -t tmpfs tmpfs mounted; mkdir -m 0 closed; touch shut; chmod 0 shut");
    stage.write("a.md", "## Prompt\nWait.\n## Criteria\n- [D] Idle => `files.size() == 0`");
    stage.sh("echo old | tee edited removed").success();
    let mut cli =
        stage.background("bash -c 'echo ready; exec soundstage run a.md -- sh -c \"sleep 999; true\" &>/dev/null'");
    eventually("the agent is running", || cli.descendants().len() >= 3);
    stage.sh("echo new | tee edited added; rm removed").success();
    let sleeper = cli.descendants()[2].0;
    send(rustix::process::Signal::KILL, sleeper);
    assert_eq!(cli.exit_code(), Some(0));
}

/// Only root can give an ordinary user's folder to another group.
#[test]
fn a_workspace_of_another_group_is_copied_as_root() {
    let stage = Stage::new(User::Ordinary);
    stage.write("file", "old");
    stage.administer("chgrp -R 888 .");
    let ran = stage.inside("--cow", "echo new >>file; cat file");
    ran.exits(0, &["notice", "group", "copied"]);
    assert_eq!(ran.success(), "oldnew");
}

#[test]
fn without_id_mapped_mounts_there_is_a_warning_as_root() {
    let stage = Stage::new(User::Root);
    stage.administer("mount -t ramfs ramfs .");
    let ran = stage
        .sh("soundstage exec -- sh -c 'touch made; grep CapEff /proc/self/status; chmod 666 /dev/null'; test -e made");
    ran.exits(0, &["notice", "runs as the real root", "Read-only file system"]);
    assert_eq!(ran.success(), "CapEff:\t0000000000000000");
}

#[test]
fn without_a_spare_user_id_there_is_a_warning_as_root() {
    let ran = Stage::new(User::Root).sh("unshare --map-root-user soundstage exec --cow -- touch made; test ! -e made");
    ran.exits(0, &["notice", "no spare id", "runs as the real root"]);
}

#[test]
fn files_go_to_the_workspaces_owner_as_root() {
    let stage = Stage::new(User::Root);
    let ran = stage.sh("chown 777:888 .; chmod 700 .; soundstage exec -- touch made; stat -c %u:%g made");
    assert_eq!(ran.success(), "777:888");
}
