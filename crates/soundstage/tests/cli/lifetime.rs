//! Nothing is left running, however the command line ends.

use std::fs;

use rustix::process::Signal;

use crate::stage::{Background, Stage, eventually, send, status};

/// A command with children that try to stay: one in the background, one in its own session and deaf to signals.
const STUBBORN: &str = "#!/bin/sh
sleep 999 &
setsid sh -c 'trap \"\" HUP INT TERM; touch /tmp/detached; exec sleep 999' &
until [ -e /tmp/detached ]; do sleep 0.01; done
echo ready
until [ -e stop ]; do sleep 0.05; done";

fn start(stage: &Stage) -> (Background, Vec<u32>) {
    stage.write("stubborn", STUBBORN);
    let cli = stage.background("soundstage exec -- ./stubborn");
    let processes: Vec<_> = cli.descendants().into_iter().map(|(pid, _)| pid).collect();
    assert!(processes.len() >= 4, "the guest, the command and two children: {processes:?}");
    (cli, processes)
}

fn start_a_run(stage: &Stage) -> (Background, Vec<u32>) {
    stage.write("stubborn", &STUBBORN.replace("echo ready", "sleep 999 & sleep 999 & sleep 999"));
    stage.write("a.md", "## Prompt\nWait.\n## Criteria\n- [D] Never => `false`");
    let cli = stage.background("sh -c 'echo ready; exec soundstage run a.md -- ./stubborn'");
    eventually("the agent is running", || cli.descendants().len() >= 7);
    let processes = cli.descendants().into_iter().map(|(pid, _)| pid).collect();
    (cli, processes)
}

fn all_gone(processes: &[u32]) -> bool {
    processes.iter().all(|pid| status(*pid).is_none())
}

fn layers(stage: &Stage) -> usize {
    fs::read_dir(stage.home.join(".local/state/soundstage/layers")).unwrap().count()
}

as_each_user![
    after_an_exit,
    after_ctrl_c,
    after_kill_9,
    after_kill_9_with_a_guest_that_is_stuck,
    after_the_guest_is_killed,
    after_ctrl_c_in_a_run,
    after_kill_9_in_a_run
];

fn after_an_exit(stage: &Stage) {
    let (mut cli, processes) = start(stage);
    stage.write("stop", "");
    assert_eq!(cli.exit_code(), Some(0));
    assert!(all_gone(&processes));
}

fn after_ctrl_c(stage: &Stage) {
    let (mut cli, processes) = start(stage);
    cli.signal(Signal::INT);
    assert_eq!(cli.exit_code(), Some(130));
    assert!(all_gone(&processes));
}

fn after_kill_9(stage: &Stage) {
    let (cli, processes) = start(stage);
    cli.signal(Signal::KILL);
    eventually("the sandbox has ended", || all_gone(&processes));
}

fn after_kill_9_with_a_guest_that_is_stuck(stage: &Stage) {
    let (cli, processes) = start(stage);
    let guest = processes[0];
    send(Signal::STOP, guest);
    cli.signal(Signal::KILL);
    eventually("the sandbox has ended", || all_gone(&processes));
}

fn after_the_guest_is_killed(stage: &Stage) {
    let (mut cli, processes) = start_a_run(stage);
    let guest = processes[0];
    send(Signal::KILL, guest);
    assert_eq!(cli.exit_code(), Some(3), "that is not the agent's fault");
    assert!(all_gone(&processes));
}

fn after_ctrl_c_in_a_run(stage: &Stage) {
    let (mut cli, processes) = start_a_run(stage);
    assert_eq!(layers(stage), 1);
    cli.signal(Signal::INT);
    assert_eq!(cli.exit_code(), Some(130));
    assert!(all_gone(&processes));
    assert_eq!(layers(stage), 0);
}

fn after_kill_9_in_a_run(stage: &Stage) {
    let (mut cli, processes) = start_a_run(stage);
    stage.sh("soundstage run a.md -- true").exits(1, &[]);
    assert_eq!(layers(stage), 1, "a layer in use is left alone");
    cli.signal(Signal::KILL);
    cli.exit_code();
    eventually("the sandbox has ended", || all_gone(&processes));
    stage.sh("soundstage run a.md -- true").exits(1, &[]);
    assert_eq!(layers(stage), 0, "the next run removes it");
}
