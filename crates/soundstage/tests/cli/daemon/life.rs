//! The daemon's start and end, and its sandboxes' lifetimes and quotas.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Daemon, OTHER_TOKEN, TOKEN, URL, as_alice, call, create, output, sandboxes, stream};
use crate::stage::{Background, Stage, User, eventually};

const NONE: &Value = &Value::Null;

as_each_user![sandboxes_and_their_processes_outlive_a_killed_daemon];

/// A sandbox with no name, in which a command waits.
fn passing(stage: &Stage) -> Background {
    stage.background(&format!(
        "env SOUNDSTAGE_TOKEN={TOKEN} soundstage --remote {URL} shell -c 'echo ready; sleep 99' 2>/dev/null"
    ))
}

fn sandboxes_and_their_processes_outlive_a_killed_daemon(stage: &Stage) {
    let daemon = Daemon::start(stage, "");
    let before = create(stage, &json!({ "name": "box", "labels": { "a": "b" }, "lifetime": "1h" }));
    let script = "echo kept >file; echo one; read -r word; echo $word";
    let job =
        call(stage, "POST /v1/sandboxes/box/commands", &json!({ "script": script, "stdin": true, "background": true }))
            .1;
    let mut client = passing(stage);
    daemon.kill();
    assert_eq!(client.exit_code(), Some(125));

    let _daemon = Daemon::start(stage, "");
    assert_eq!(call(stage, "GET /v1/sandboxes/box", NONE).1, before);
    let command = format!("/v1/sandboxes/box/commands/{}", job[0]["id"]);
    call(stage, &format!("POST {command}/stdin?close=true"), &json!(2));
    assert_eq!(stream(&call(stage, &format!("GET {command}"), NONE).1, "stdout"), "one\n2\n");
    assert_eq!(output(stage, "box", "cat file"), "kept");
    eventually("the sandbox that had no name is gone", || sandboxes(stage) == 1);
}

#[test]
fn stored_leases_open_and_a_newer_one_is_left_alone_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let daemon = Daemon::start(stage, "");
    let ids = [(); 2].map(|()| create(stage, &json!({}))["id"].as_str().unwrap().to_owned());
    daemon.kill();
    let stored = include_str!("../stored/lease-1.json");
    stage.write(format!("../daemon/sandboxes/{}/lease.json", ids[0]), stored);
    stage.write(
        format!("../daemon/sandboxes/{}/lease.json", ids[1]),
        &stored.replace("\"version\": 1", "\"version\": 99"),
    );
    // As a daemon leaves one that is killed while making it.
    stage.write("../daemon/sandboxes/0123456789abcdef0123/lease.json", &stored.replace("kept", "half"));

    let daemon = Daemon::start(stage, "");
    eventually("the unfinished one is gone", || sandboxes(stage) == 2);
    let listed = call(stage, "GET /v1/sandboxes", NONE).1;
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["labels"]), (1, &json!({ "team": "search" })));
    assert_eq!(output(stage, "kept", "echo runs"), "runs");
    assert!(
        daemon.log().iter().any(|line| line["sandbox"] == *ids[1] && line["problem"] == "a newer Soundstage wrote it")
    );
}

#[test]
fn quotas_and_lifetimes_hold_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(
        stage,
        "--max-sandboxes 3 --max-sandboxes-per-token 2 --max-lifetime 1h --lifetime 30m --max-requests 2",
    );
    assert_eq!(call(stage, "POST /v1/sandboxes", &json!({ "lifetime": "2h" })).0, 403);
    assert!(create(stage, &json!({ "name": "box" }))["ends"].is_string());
    create(stage, &json!({ "name": "brief" }));
    let try_one = r"api POST /v1/sandboxes -o /dev/null -w '%{http_code}:%header{retry-after} ';";
    let script = format!("{try_one} SOUNDSTAGE_TOKEN={OTHER_TOKEN}; {try_one} {try_one}");
    assert_eq!(as_alice(stage, &script).success(), "429:60 201: 429:60");
    assert_eq!(call(stage, "POST /v1/sandboxes/box/fork", NONE).0, 429);
    as_alice(stage, "soundstage exec -- true").exits(125, &["limit of 2 sandboxes"]);

    assert_eq!(call(stage, "PUT /v1/sandboxes/brief/lifetime", &json!({ "lifetime": "2h" })).0, 403);
    call(stage, "PUT /v1/sandboxes/brief/lifetime", &json!({ "lifetime": "1s" }));
    // A scenario's run waits for room.
    stage.write("a.md", "## Prompt\nGo.\n## Criteria\n- [D] Ends => `exit_code == 0`");
    as_alice(stage, "soundstage run a.md -n 2 --parallel 2 -- true").success();
    assert_eq!(sandboxes(stage), 2);

    let script = r#"for n in 1 2; do
            exec {fd}< <(api POST /v1/sandboxes/box/commands -N -d '{"script": "sleep 3"}'); read -r -u $fd
        done; api GET /v1/about -o /dev/null -w '%{http_code} '; cat <&$fd >/dev/null; api GET /metrics"#;
    let ran = as_alice(stage, script);
    for line in [
        "429 # HELP",
        "soundstage_sandboxes 2",
        "removed_total{reason=\"expired\"} 1",
        "{route=\"/v1/sandboxes\",status=\"201\"} 3",
    ] {
        assert!(ran.success().contains(line), "{line} in {ran:?}");
    }
}

#[test]
fn a_client_that_vanishes_leaks_nothing_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let daemon = Daemon::start(stage, "");
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", daemon.process.0.id())).unwrap().count();
    let before = descriptors();
    passing(stage).signal(Signal::KILL);
    let script = format!(
        r"for n in 1 2 3; do
            exec 3<>/dev/tcp/127.0.0.1/8843; printf 'POST /v1/sandboxes HTTP/1.1\r\nHost: a\r\nX-API-Key: {TOKEN}\r\n\r\n' >&3
            read -t 0.003 -u 3; exec 3>&-
        done; true"
    );
    stage.sh(&script).success();
    let count = |event: &str, status: Value| {
        daemon.log().iter().filter(|it| it["event"] == event && it["status"] == status).count()
    };
    eventually("each that was not handed over is gone", || {
        let handed_over = count("request", json!(201));
        count("created", Value::Null) == count("removed", Value::Null) + handed_over && sandboxes(stage) == handed_over
    });
    as_alice(stage, "soundstage ls | awk 'NR > 1 { print $1 }' | xargs -r soundstage rm").success();
    eventually("its descriptors and children are gone", || {
        descriptors() <= before && daemon.process.descendants().is_empty()
    });
}

#[test]
fn it_makes_a_token_reloads_and_stops_gracefully_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let start = || {
        let mut daemon = stage.background("sh -c 'echo ready; exec soundstage serve 2>>../log'");
        assert_eq!(daemon.line(), format!("Listening on {URL}"));
        daemon
    };
    let file = stage.state().join("daemon/tokens");
    let with_file = format!("soundstage --remote {URL} --token-file {}", file.display());
    let mut daemon = start();
    let token = fs::read_to_string(&file).unwrap();
    assert_eq!(stage.sh(&format!("stat -c %a {}", file.display())).success(), "600");
    stage.sh("soundstage serve --listen 0").exits(2, &["another daemon is using"]);

    let mut client =
        stage.background(&format!("{with_file} shell --name box -c 'echo ready; sleep 1; echo finished' 2>/dev/null"));
    daemon.signal(Signal::TERM);
    assert_eq!((client.line().as_str(), client.exit_code(), daemon.exit_code()), ("finished", Some(0), Some(0)));

    let daemon = start();
    assert_eq!(stage.sh(&format!("{with_file} ls -o json")).json()[0]["state"], "running");
    stage.write(&file, &format!("\u{feff}# Ours\r\n{TOKEN}\r\n"));
    daemon.signal(Signal::HUP);
    eventually("the new token counts", || as_alice(stage, "soundstage ls").code == 0);
    as_alice(stage, &format!("SOUNDSTAGE_TOKEN={} soundstage ls", token.trim())).exits(1, &["token is wrong"]);
    assert!(!fs::read_to_string(stage.home.join("log")).unwrap().contains(token.trim()));
}

#[test]
fn a_crowd_of_requests_gets_no_more_snapshots_and_a_fork_no_more_time_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--max-lifetime 1h");
    let ends = create(stage, &json!({ "name": "box" }))["ends"].take();
    as_alice(stage, "api PUT '/v1/sandboxes/box/snapshots/t[1-60]' --parallel --parallel-immediate").success();
    assert_eq!(call(stage, "GET /v1/sandboxes/box", NONE).1["snapshots"].as_array().unwrap().len(), 32);
    call(stage, "POST /v1/sandboxes/box/fork", &json!({ "name": "twin" }));
    assert_eq!(call(stage, "PUT /v1/sandboxes/twin/lifetime", &json!({ "lifetime": "none" })).1["ends"], ends);
}

#[test]
fn a_folder_whose_lease_was_never_written_goes_and_no_other_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let [empty, drafted, local] = ["0", "1", "2"].map(|digit| digit.repeat(20));
    let prepare = format!(
        "SOUNDSTAGE_HOME=~/daemon soundstage exec --name {local} true
        cd ~/daemon/sandboxes; mkdir {empty} {drafted} other; touch {drafted}/.soundstage-7.new"
    );
    stage.sh(&prepare).success();
    let _daemon = Daemon::start(stage, "");
    let left = stage.sh(&format!("ls ~/daemon/sandboxes; SOUNDSTAGE_HOME=~/daemon soundstage rm {local} >&2"));
    assert_eq!(left.success(), format!("{local}\nother"));
}
