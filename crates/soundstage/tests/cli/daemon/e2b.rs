//! E2B's own SDKs. The assertions are in their scripts, under `tests/clients/e2b`.

use super::{Daemon, OTHER_TOKEN, TOKEN, URL, make_certificates, sandboxes};
use crate::stage::{REPOSITORY, Stage, User};

/// An ordinary user may not be able to reach the checkout, so the SDKs' runtimes are mounted here.
fn stage_with(user: User, tools: &str) -> Stage {
    let mut stage = Stage::new(user);
    let place = stage.path("tools").display().to_string();
    stage.administer(&format!("mkdir {place}; mount --bind {REPOSITORY}/.tools/{tools} {place}"));
    stage.env.extend([("E2B_API_KEY", format!("e2b_{TOKEN}")), ("OTHER_TOKEN", OTHER_TOKEN.into())]);
    stage.env.extend([("E2B_API_URL", URL.into()), ("E2B_SANDBOX_URL", URL.into())]);
    stage
}

fn python(stage: &Stage, script: &str) -> String {
    format!("{} -B {}/{script}", stage.path("tools/bin/python").display(), stage.path("clients/e2b").display())
}

#[test]
fn python_makes_finds_pauses_and_kills_sandboxes() {
    let stage = stage_with(User::Ordinary, "e2b");
    stage.write("../tracker.toml", "clones = ['github:stale-issues']\n");
    let _daemon = Daemon::start(&stage, "--define-preset tracker=tracker.toml");
    stage.sh(&python(&stage, "lifecycle.py")).success();
}

#[test]
fn the_operators_options_bound_a_sandbox_as_root() {
    let stage = stage_with(User::Root, "e2b");
    let _daemon = Daemon::start(&stage, "--net closed --memory 1g --max-lifetime 200s");
    stage.sh(&python(&stage, "bounds.py")).success();
    assert_eq!(sandboxes(&stage), 1);
}

#[test]
fn python_runs_commands_and_terminals() {
    let stage = stage_with(User::Ordinary, "e2b");
    stage.write("../bare/etc/profile", "PATH=/bin\n");
    stage.sh("cd ~/bare; mkdir bin; cp /bin/busybox bin; ln -s busybox bin/sh").success();
    let _daemon = Daemon::start(&stage, "--permit-path bare:ro");
    stage.sh(&python(&stage, "commands.py ~/bare")).success();
}

#[test]
fn python_reads_writes_and_watches_files() {
    let stage = stage_with(User::Ordinary, "e2b");
    let _daemon = Daemon::start(&stage, "");
    stage.sh(&python(&stage, "files.py")).success();
}

#[test]
fn the_code_interpreters_sdk_runs_code_in_contexts() {
    let stage = stage_with(User::Ordinary, "e2b");
    let _daemon = Daemon::start(&stage, "");
    stage.sh(&python(&stage, "interpreter.py")).success();
}

#[test]
fn asynchronous_python_needs_only_a_domain_and_reaches_ports() {
    let mut stage = stage_with(User::Ordinary, "e2b");
    stage.env.retain(|(name, _)| !name.ends_with("_URL"));
    make_certificates(&stage);
    stage.administer(
        "echo nameserver 127.0.0.1 >resolv.conf; echo hosts: dns >nsswitch.conf
        mount --bind resolv.conf /etc/resolv.conf; mount --bind nsswitch.conf /etc/nsswitch.conf
        echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start",
    );
    let _resolver = stage.background(&python(&stage, "resolver.py"));
    let _daemon = Daemon::start(&stage, "--tls-cert tls/server.pem --tls-key tls/server.key --domain public.test");
    let script = python(&stage, "by_domain.py");
    stage.sh(&format!("E2B_DOMAIN=public.test:8843 SSL_CERT_FILE=~/tls/ca.pem {script}")).success();
}

#[test]
fn a_command_outlives_the_daemon() {
    let stage = stage_with(User::Ordinary, "e2b");
    let daemon = Daemon::start(&stage, "");
    let mut client = stage.background(&python(&stage, "restart.py"));
    daemon.kill();
    let _daemon = Daemon::start(&stage, "");
    stage.write("restarted", "");
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn older_forms_work_and_bad_input_is_refused() {
    let stage = stage_with(User::Ordinary, "e2b");
    let _daemon = Daemon::start(&stage, "--request-timeout 1s --max-upload 1m");
    stage.sh(&python(&stage, "plain_http.py")).success();
    assert_eq!(sandboxes(&stage), 3);
}

#[test]
fn the_javascript_sdk_on_node_from_conda() {
    let stage = stage_with(User::Ordinary, "agents");
    let _daemon = Daemon::start(&stage, "");
    let (node, script) = (stage.path("tools/bin/node"), stage.path("clients/e2b/workflow.mjs"));
    stage.sh(&format!("{} {}", node.display(), script.display())).success();
    assert_eq!(sandboxes(&stage), 0);
}
