//! `exec` behaves as if the command ran directly.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rustix::process::Signal;

use crate::stage::{Ran, Stage, User, eventually, send, status};

as_each_user![
    streams_and_the_exit_code_pass_through,
    bytes_survive_in_bulk_and_in_arguments,
    merged_output_keeps_its_order,
    input_that_the_command_does_not_read_is_left,
    a_reader_that_leaves_gives_the_command_sigpipe,
    output_that_cannot_be_written_is_an_error,
    a_background_child_does_not_hang_the_call,
    a_command_that_cannot_start_exits_as_in_a_shell,
    a_time_out_exits_124_and_keeps_the_output,
    signals_reach_the_command,
    nohup_still_protects_the_command,
    stopping_the_cli_stops_the_command,
    a_terminal_is_a_terminal_inside,
    ctrl_c_stops_the_calling_script,
    commands_that_share_a_terminal_leave_it_as_it_was,
    an_interrupt_in_a_nested_pid_namespace_exits_130,
    a_terminal_works_from_a_nested_pid_namespace,
    proc_may_belong_to_an_outer_pid_namespace,
    a_child_that_is_a_step_behind_is_heard,
    an_archive_of_another_users_files_unpacks,
    the_workspace_is_shared_at_its_own_path,
    cow_keeps_writes_inside,
    many_sandboxes_run_at_once
];

fn streams_and_the_exit_code_pass_through(stage: &Stage) {
    let ran = stage.sh("echo in | soundstage exec -- sh -c 'cat; echo err >&2; exit 7'");
    assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (7, "in\n", "err\n"));
    assert_eq!(stage.inside("", "kill -SEGV $$").code, 139);
}

fn bytes_survive_in_bulk_and_in_arguments(stage: &Stage) {
    stage
        .sh("head -c 30000000 /dev/urandom >data
              soundstage exec -- cat <data | cmp - data &&
              cat data | soundstage exec -- sh -c 'cat >&2' 2>&1 >/dev/null | cmp - data")
        .success();
    let ran = stage.sh(r#"soundstage exec --env $'V=\xff=' -- sh -c 'printf %s "$V$1"' - $'\xfe --x' | od -An -tx1"#);
    assert_eq!(ran.success(), "ff 3d fe 20 2d 2d 78");
}

fn merged_output_keeps_its_order(stage: &Stage) {
    let script = "for n in $(seq 200); do echo out $n; echo err $n >&2; done";
    let expected: String = (1..=200).map(|n| format!("out {n}\nerr {n}\n")).collect();
    assert_eq!(stage.sh(&format!("soundstage exec -- sh -c '{script}' 2>&1")).stdout, expected);
}

fn input_that_the_command_does_not_read_is_left(stage: &Stage) {
    let each = "while read -r n; do soundstage exec -- sh -c \"sleep 0.1; echo $n\"; done";
    assert_eq!(stage.sh(&format!("seq 3 | {each}")).success(), "1\n2\n3");
    assert_eq!(stage.sh(&format!("seq 3 >list; {each} <list")).success(), "1\n2\n3");
    let one_line = "{ soundstage exec -- sh -c 'read n; echo took $n'; cat; }";
    assert_eq!(stage.sh(&format!("cat list | {one_line}")).success(), "took 1\n2\n3");
    assert_eq!(stage.sh(&format!("{one_line} <list")).success(), "took 1\n2\n3");
}

fn a_reader_that_leaves_gives_the_command_sigpipe(stage: &Stage) {
    assert_eq!(stage.sh("soundstage exec -- yes | head -1; echo ${PIPESTATUS[0]}").success(), "y\n141");
}

fn output_that_cannot_be_written_is_an_error(stage: &Stage) {
    stage
        .sh("soundstage exec -- echo lost >/dev/full")
        .exits(125, &["cannot write the command's output", "No space left"]);
}

fn a_background_child_does_not_hang_the_call(stage: &Stage) {
    assert_eq!(stage.inside("", "sleep 999 & echo done").success(), "done");
}

fn a_command_that_cannot_start_exits_as_in_a_shell(stage: &Stage) {
    stage.write("plain.txt", "text");
    stage.sh("soundstage exec -- no-such-program").exits(127, &["no-such-program: not found"]);
    stage.write("windows.sh", "#!/bin/sh\r\ntrue\r\n");
    stage.sh("soundstage exec -- ./windows.sh").exits(127, &["./windows.sh: its interpreter", "line ends"]);
    stage.sh("soundstage exec -- ./plain.txt").exits(126, &["./plain.txt: Permission denied"]);
}

fn a_time_out_exits_124_and_keeps_the_output(stage: &Stage) {
    let ran = stage.inside("--timeout 3s", "echo started; sleep 999");
    ran.exits(124, &["limit of 3s"]);
    assert_eq!(ran.stdout, "started\n");
}

fn signals_reach_the_command(stage: &Stage) {
    for (signal, name) in [(Signal::INT, "INT"), (Signal::TERM, "TERM"), (Signal::HUP, "HUP"), (Signal::USR1, "USR1")] {
        let script = format!("trap \"echo {name}; exit 9\" {name}; echo ready; while :; do sleep 0.05; done");
        let mut cli = stage.background(&format!("soundstage exec -- sh -c '{script}' 2>/dev/null"));
        cli.signal(signal);
        assert_eq!((cli.line(), cli.exit_code()), (name.to_owned(), Some(9)));
    }
    let mut cli = stage.background("soundstage exec -- sh -c 'echo ready; exec yes'");
    cli.signal(Signal::TERM);
    assert_eq!(cli.exit_code(), Some(143), "unread output must not keep it alive");
}

fn nohup_still_protects_the_command(stage: &Stage) {
    let mut cli = stage.background("nohup soundstage exec -- sh -c 'echo ready; exec sleep 999'");
    cli.signal(Signal::HUP);
    cli.signal(Signal::TERM);
    assert_eq!(cli.exit_code(), Some(143));
}

fn stopping_the_cli_stops_the_command(stage: &Stage) {
    let cli = stage.background("soundstage exec -- sh -c 'echo ready; exec sleep 999'");
    let stopped = || cli.descendants().iter().any(|(_, state)| *state == 'T');
    cli.signal(Signal::TSTP);
    eventually("both have stopped", || stopped() && status(cli.0.id()).unwrap().1 == 'T');
    cli.signal(Signal::CONT);
    eventually("the command goes on", || !stopped());
}

fn a_terminal_is_a_terminal_inside(stage: &Stage) {
    assert_eq!(stage.sh("python3 $PROGRAMS/terminal.py exec -- bash --norc").success(), "exit 130, modes restored");
}

fn on_a_terminal(stage: &Stage, script: &str) -> String {
    Ran::of(stage.command().args(["timeout", "180", "python3"]).arg(stage.path("programs/script.py")).arg(script))
        .success()
        .into()
}

fn ctrl_c_stops_the_calling_script(stage: &Stage) {
    stage.write("b.md", "# press\n## Prompt\nWait.\n## Criteria\n- [D] Never => `false`\n## Config\ntimeout: 30");
    let exec = "soundstage exec -- sh -c 'echo press; exec sleep 999'";
    for command in [exec, &format!("{exec} </dev/null"), "soundstage run b.md -- sleep 999"] {
        assert_eq!(on_a_terminal(stage, &format!("{command}; exit 7")), "exit -2, modes restored", "{command}");
    }
    assert_eq!(on_a_terminal(stage, "soundstage exec -- sh -c 'exit 130'; exit 7"), "exit 7, modes restored");
}

fn commands_that_share_a_terminal_leave_it_as_it_was(stage: &Stage) {
    let wait_for = |file| format!("until [ -e {file} ]; do sleep 0.02; done");
    let [first, second, ended] = ["first", "second", "ended"].map(wait_for);
    let script = format!(
        "{{ soundstage exec -- sh -c 'touch first; {second}'; touch ended; }} <&1 &
        {first}; soundstage exec -- sh -c 'touch second; {ended}'"
    );
    assert_eq!(on_a_terminal(stage, &script), "exit 0, modes restored");
}

/// A launcher that leaves the leaders of the session and the process group outside, where they have no id.
fn nested(stage: &Stage) -> String {
    format!("{} --mount-proc", nested_without_proc(stage))
}

fn nested_without_proc(stage: &Stage) -> String {
    let user = if stage.user == User::Root { "" } else { "--map-current-user" };
    format!("unshare {user} --pid --kill-child")
}

fn an_interrupt_in_a_nested_pid_namespace_exits_130(stage: &Stage) {
    let mut launcher =
        stage.background(&format!("{} soundstage exec -- sh -c 'echo ready; exec sleep 999'", nested(stage)));
    let (cli, _) = launcher.descendants()[0];
    send(Signal::INT, cli);
    assert_eq!(launcher.exit_code(), Some(130));
}

fn a_terminal_works_from_a_nested_pid_namespace(stage: &Stage) {
    let run = |command| on_a_terminal(stage, &format!("{} {command}; exit $?", nested(stage)));
    assert_eq!(run("soundstage exec -- test -t 0"), "exit 0, modes restored");
    // The first process of a namespace cannot die of its own signal.
    assert_eq!(run("soundstage exec -- sh -c 'echo press; exec sleep 999'"), "exit 130, modes restored");
    // `timeout` makes a group of its own, which is in the background.
    assert_eq!(run("timeout 60 soundstage exec -- test ! -t 0"), "exit 0, modes restored");
}

fn proc_may_belong_to_an_outer_pid_namespace(stage: &Stage) {
    let ran = stage.sh(&format!("{} {} soundstage exec -- id -u", nested(stage), nested_without_proc(stage)));
    assert_eq!((ran.success(), ran.stderr.as_str()), (stage.uid().to_string().as_str(), ""));
}

fn a_child_that_is_a_step_behind_is_heard(stage: &Stage) {
    // The child starts to write only once the command has gone.
    let script =
        "mkfifo /tmp/up; exec > >(echo >/tmp/up; mapfile lines; printf %s \"${lines[@]}\"); read </tmp/up; echo last";
    assert_eq!(stage.inside("", script).success(), "last");
    assert_eq!(stage.sh("soundstage exec -- sh -c 'yes &' >/dev/null; echo ended").success(), "ended");
}

fn an_archive_of_another_users_files_unpacks(stage: &Stage) {
    stage.sh("echo text >file; tar cf files.tar --owner=501 --group=20 --remove-files file").success();
    assert_eq!(stage.inside("", "tar xf files.tar && cat file").success(), "text");
}

fn the_workspace_is_shared_at_its_own_path(stage: &Stage) {
    stage.write("in.txt", "from the host");
    let ran = stage.sh("umask 027; soundstage exec -- sh -c 'pwd; id -u; cat in.txt >out.txt'");
    assert_eq!(ran.success(), format!("{}\n{}", stage.project.display(), stage.uid()));
    let made = stage.project.join("out.txt");
    assert_eq!(fs::read_to_string(&made).unwrap(), "from the host");
    assert_eq!((made.metadata().unwrap().uid(), made.metadata().unwrap().mode() & 0o777), (stage.uid(), 0o640));

    stage.write("../odd, name: 'x'/file", "elsewhere");
    assert_eq!(stage.sh("soundstage exec --workspace ../odd* -- cat file").success(), "elsewhere");
}

fn cow_keeps_writes_inside(stage: &Stage) {
    stage.write("file", "old");
    assert_eq!(stage.inside("--cow", "echo new >file; touch more; cat file").success(), "new");
    assert_eq!(stage.sh("ls; cat file").success(), "file\nold");
    stage.sh("SOUNDSTAGE_HOME=/proc/none soundstage exec --cow -- true").exits(125, &["/proc/none", "SOUNDSTAGE_HOME"]);
}

fn many_sandboxes_run_at_once(stage: &Stage) {
    let ran =
        stage.sh("seq 40 | xargs -P 20 -I{} soundstage exec -- sh -c 'echo {} >/tmp/n; cat /tmp/n' | sort -nu | wc -l");
    assert_eq!(ran.success(), "40");
}
