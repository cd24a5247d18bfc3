use rustix::process::Signal;

use super::Setting;
use crate::stage::{Ran, eventually};

conformance![all:
    exit_codes_and_streams_pass_through,
    output_is_whole_and_exact,
    many_run_at_once,
    a_time_out_kills_the_whole_tree_and_nothing_else,
    a_killed_caller_takes_its_command_along,
    a_background_server_neither_hangs_the_call_nor_dies,
    the_shell_is_a_real_terminal,
];

fn exit_codes_and_streams_pass_through(setting: &Setting) {
    setting.make("--env KEPT=first");
    let ran = setting.run(
        r#"echo in | soundstage shell --name box --env ONCE=x -c 'cat; echo $0 $1 $KEPT $ONCE >&2; exit 7' zero one"#,
    );
    ran.exits(7, &["zero one first x"]);
    assert_eq!(ran.stdout, "in\n");
    assert_eq!(setting.within("echo $KEPT $ONCE").success(), "first");
    setting.within("kill -TERM $$").exits(143, &[]);
    setting.run("soundstage exec --name box -- no-such-program").exits(127, &["no-such-program"]);
    setting.run("soundstage exec -- sh -c 'exit 3'").exits(3, &[]);
}

fn output_is_whole_and_exact(setting: &Setting) {
    setting.run("head -c 20000000 /dev/urandom >../bytes; box cat <../bytes | cmp - ../bytes").success();
    // One character, in two writes.
    assert_eq!(setting.within(r"printf '\342\202'; sleep 0.2; printf '\254'").stdout, "€");
    assert_eq!(setting.run("box 'seq 300000' | { sleep 1; tail -n 1; }").success(), "300000");
    // The command ends with its output still on the way, and then the sandbox does.
    let ran = setting.run("box 'head -c 1900000 /dev/zero; touch ~/said' | { box 'until [ -e ~/said ]; do sleep 0.1; done' </dev/null; soundstage rm box; wc -c; }");
    assert!(ran.stdout.trim() == "1900000" || ran.code == 125, "{ran:?}");
}

fn many_run_at_once(setting: &Setting) {
    setting.make("");
    let script = r#"for n in $(seq 30); do
        box "touch ~/$n.here; until [ \$(ls ~/*.here | wc -l) = 30 ]; do sleep 0.2; done; echo $n" &
    done | sort -n | xargs"#;
    assert_eq!(setting.run(script).success(), Vec::from_iter((1..=30).map(|n| n.to_string())).join(" "));
}

/// Leaves three sleepers that have each got away from the command in another way, and waits.
fn scatter(setting: &Setting) -> String {
    let sleep = format!("sleep {}", setting.mark());
    format!("{sleep} & setsid {sleep} & (setsid sh -c \"trap '' HUP TERM; env -i /bin/sh -c '{sleep} &'\"); wait")
}

fn a_time_out_kills_the_whole_tree_and_nothing_else(setting: &Setting) {
    setting.write("scatter", &scatter(setting));
    setting.within(&format!("sleep {} &", setting.mark())).success();
    let mut cli = setting.background("sh -c 'echo ready; exec soundstage exec --name box --timeout 4s -- sh scatter'");
    eventually("all have started", || setting.sleepers() == 4);
    assert_eq!(cli.exit_code(), Some(124));
    assert_eq!(setting.sleepers(), 1, "the one from the earlier command");
}

fn a_killed_caller_takes_its_command_along(setting: &Setting) {
    setting.write("scatter", &scatter(setting));
    for signal in [Signal::KILL, Signal::TERM] {
        let cli = setting.background("sh -c 'echo ready; exec soundstage exec --name box -- sh scatter'");
        eventually("all have started", || setting.sleepers() == 3);
        cli.signal(signal);
        eventually("all have ended", || setting.sleepers() == 0);
        assert_eq!(setting.listed()["state"], "running");
    }
}

fn a_background_server_neither_hangs_the_call_nor_dies(setting: &Setting) {
    setting.write("serve", "(while :; do echo chatter; echo chatter >&2; touch ~/$1; sleep 0.05; done) &\nsleep 0.2");
    setting.run("soundstage exec --name box -- sh serve piped").success();
    let mut on_a_terminal = setting.command();
    on_a_terminal.arg("python3").arg(setting.path("programs/script.py"));
    Ran::of(on_a_terminal.arg("soundstage exec --name box -- sh serve typed")).success();
    let beat = "rm ~/piped ~/typed; until [ -e ~/piped -a -e ~/typed ]; do sleep 0.05; done";
    setting.run(&format!("box --timeout 30s '{beat}; {beat}'")).success();
}

fn the_shell_is_a_real_terminal(setting: &Setting) {
    setting.make("");
    let ran = setting.run("python3 $PROGRAMS/terminal.py shell --name box");
    assert_eq!(ran.success(), "exit 130, modes restored");
}
