//! `--remote`, beyond what the conformance suite has.

use serde_json::Value;

use super::{Daemon, TOKEN, URL, as_alice, sandboxes};
use crate::gateway::{REAL, received, world};
use crate::stage::{Stage, User};

#[test]
fn a_scenario_scores_the_same_on_a_daemon_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "");
    stage.write("seed.yaml", "extends: stale-issues\n");
    let criteria = "- [D] Closed => `changed.github.issues.map(i, i.number) == [2]`\n\
                    - [D] Asked => `requests.exists(r, r.method == 'PATCH')`\n\
                    - [D] Wrote => `files['made'].text == 'x'`\n\
                    - [D] Refused => `requests.filter(r, r.outcome == 'refused').size() == 2`";
    stage.write(
        "a.md",
        &format!("## Prompt\nGo.\n## Criteria\n{criteria}\n## Config\nclones: github\nseed: seed.yaml\nnet: closed"),
    );
    let agent = r#"#!/bin/sh
        printf x >made; curl -s public.test slack.com >/dev/null
        curl -s -X $1 -H "Authorization: Bearer $GH_TOKEN" -d '{"state":"closed"}' https://api.github.com/repos/acme/webapp/$2 >/dev/null"#;
    stage.write("agent", agent);
    // The second tries a write that the clone lacks.
    for (arguments, verdict) in [("PATCH issues/2", "pass"), ("POST pages", "inconclusive")] {
        let [here, there] = ["none", URL].map(|place| {
            let report =
                as_alice(stage, &format!("soundstage run --remote {place} a.md -o json -- ./agent {arguments}")).json();
            let run = &report["scenarios"][0]["runs"][0];
            Value::from_iter(["verdict", "score", "criteria", "files"].map(|field| run[field].clone()))
        });
        assert_eq!((&here, &here[0]), (&there, &Value::from(verdict)));
    }
    assert!(sandboxes(stage) == 0 && !stage.project.join("made").exists());
}

#[test]
fn a_command_brings_its_changes_back_and_its_secret_stays_out_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _world = world(stage);
    let _daemon = Daemon::start(stage, "");
    stage.write("sub/gone", "");
    let script = r#"rm sub/gone; echo $KEY >made; curl -sH "Authorization: $KEY" https://public.test"#;
    let ran = as_alice(
        stage,
        &format!("KEY={REAL} soundstage shell --secret KEY=public.test --trace ../trace.json -c '{script}'"),
    );
    ran.exits(0, &["back at the end"]);
    assert_eq!(received(stage, "/headers/authorization"), [REAL]);
    assert!(stage.sh("test ! -e sub/gone && cat made").success().contains("soundstage"));
    assert_eq!(stage.json("../trace.json")["requests"][0]["host"], "public.test");

    let script = "soundstage shell --name box --clone github -c 'curl -so /dev/null api.github.com/zen'; cd sub; soundstage exec --name box -- pwd
        soundstage trace box | grep -c api.github.com/zen; soundstage clone clock box 2030-01-31 --stop
        soundstage clone export github --name box -o json | grep -c '\"version\"'
        soundstage trace box -f | { grep -c zen; } & sleep 0.5; soundstage rm box; wait $!";
    assert_eq!(as_alice(stage, script).success(), "/workspace/sub\n1\n2030-01-31T00:00:00Z (stopped)\n1\n1");

    // What cannot be fetched is not lost.
    let script = "soundstage shell --disk 1m -c 'head -c 2000000 /dev/urandom >big; sleep 99'";
    as_alice(stage, script).exits(125, &["disk limit", "The sandbox is kept as"]);
    as_alice(stage, "soundstage rm $(soundstage ls | awk 'NR == 2 { print $1 }')").success();
    as_alice(stage, "soundstage shell -c 'echo work >locked; chmod 0 locked'")
        .exits(125, &["locked", "The sandbox is kept as"]);
    let script = "id=$(soundstage ls | awk 'NR == 2 { print $1 }'); soundstage shell --name $id -c 'chmod 600 locked; cat locked'";
    assert_eq!(as_alice(stage, script).success(), "work");
}

#[test]
fn each_way_to_fail_to_reach_a_daemon_says_why_as_user() {
    let mut stage = Stage::new(User::Ordinary);
    let daemon = Daemon::with_mutual_tls(&mut stage, "");
    for (change, code, said) in [
        ("SOUNDSTAGE_CLIENT_CERT= SOUNDSTAGE_CLIENT_KEY=", 1, "--client-cert"),
        ("SOUNDSTAGE_CLIENT_KEY=~/tls/server.key", 2, "will not do as the key of"),
        ("SOUNDSTAGE_CLIENT_CERT=~/tls/ca.pem SOUNDSTAGE_CLIENT_KEY=~/tls/ca.key", 1, "--client-cert"),
        ("SOUNDSTAGE_CA_CERT=~/tls/client.pem", 1, "--ca-cert"),
        ("SOUNDSTAGE_CA_CERT=~/tokens", 2, "no whole certificate"),
        ("SOUNDSTAGE_TOKEN=", 2, "needs a token"),
        ("SOUNDSTAGE_TOKEN=wrong", 1, "token is wrong"),
        ("SOUNDSTAGE_REMOTE=https://127.0.0.1:1", 1, "Connection refused"),
        ("SOUNDSTAGE_REMOTE=http://public.test:8843", 2, "plain HTTP would show your token"),
        ("SOUNDSTAGE_REMOTE=https://user:canary@public.test", 2, "expected a URL"),
    ] {
        let ran = stage.sh(&format!("{change} soundstage ls"));
        ran.exits(code, &[said]);
        assert!(!ran.stderr.contains("canary") && !ran.stderr.contains(TOKEN));
    }
    stage.sh("SOUNDSTAGE_CA_CERT= SOUNDSTAGE_TLS_VERIFY=false soundstage ls").exits(0, &["is not verified"]);
    assert!(daemon.log().iter().any(|line| line["event"] == "tls_failed"));

    let config = "remote = 'https://localhost:8843'\ntoken_file = '~/tokens'\nca-cert = '../../tls/ca.pem'\n";
    stage.write(stage.config(), config);
    let bare = "unset SOUNDSTAGE_{REMOTE,TOKEN,CA_CERT}; soundstage exec -- pwd";
    assert_eq!(stage.sh(bare).success(), "/workspace");
    stage.write("soundstage.toml", config);
    stage.sh(bare).exits(125, &["a project's file cannot set"]);
}

/// A client that is killed as it makes or removes a sandbox leaves such a mark.
#[test]
fn only_a_baseline_in_doubt_goes_when_its_sandbox_has_gone_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "");
    let script = r#"declare -A ids; shelf() { echo ~/.local/state/soundstage/remote/*; }
        for name in doubted sure alive busy; do
            soundstage exec --name $name true
            ids[$name]=$(api GET /v1/sandboxes/$name | python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])')
            [[ $name = sure ]] || touch $(shelf)/${ids[$name]}.doubt
            [[ $name = alive ]] || api DELETE /v1/sandboxes/$name >/dev/null
        done
        show() { for name in doubted sure alive busy; do ls $(shelf) | grep -c ${ids[$name]} || true; done | xargs; }
        flock $(shelf)/${ids[busy]}.doubt soundstage ls >/dev/null; show
        soundstage exec --name alive true; show
        soundstage rm alive; show"#;
    assert_eq!(as_alice(stage, script).success(), "0 1 2 2\n0 1 1 2\n0 1 0 0");
}

#[test]
fn the_operator_hears_of_a_limit_that_cannot_be_enforced_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.administer("mount -t tmpfs -o ro tmpfs /sys/fs/cgroup");
    let is_warned =
        |options| Daemon::start(stage, options).log().iter().any(|it| it.to_string().contains("limit memory"));
    assert!(!is_warned("") && is_warned("--memory 1g"));
}
