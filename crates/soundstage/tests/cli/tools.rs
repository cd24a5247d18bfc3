//! `soundstage mcp` and `open`. The assertions of the official clients are in their scripts, in `tests/clients/tools`.

use serde_json::{Value, json};

use crate::stage::{REPOSITORY, Ran, Stage, User, eventually};

fn drive(stage: &Stage, script: &str) {
    let clients = stage.path("mcp").display().to_string();
    stage.administer(&format!("mkdir {clients}; mount --bind {REPOSITORY}/.tools/mcp {clients}"));
    let mut command = stage.command();
    command
        .args(["timeout", "600", &format!("{clients}/bin/python"), "-B"])
        .arg(stage.path("clients/tools").join(script));
    Ran::of(&mut command).success();
}

pub(crate) fn call(id: u32, tool: &str, arguments: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

fn list() -> Value {
    json!({"jsonrpc": "2.0", "id": 0, "method": "tools/list"})
}

/// The replies, in the order in which they came.
pub(crate) fn exchange(stage: &Stage, command: &str, lines: &[&dyn std::fmt::Display]) -> Vec<Value> {
    stage.write("../messages", &String::from_iter(lines.iter().map(|line| format!("{line}\r\n"))));
    let ran = stage.sh(&format!("{command} <../messages"));
    ran.success().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn names(listed: &Value) -> Vec<&str> {
    listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[track_caller]
pub(crate) fn says(reply: &Value, words: &str) {
    assert!(reply["result"]["content"][0]["text"].as_str().unwrap().contains(words), "expected {words:?} in {reply}");
}

#[test]
fn the_official_client_drives_the_shell_files_python_and_data() {
    drive(&Stage::new(User::Ordinary), "basics.py");
}

#[test]
fn the_official_client_and_playwright_drive_the_browser() {
    drive(&Stage::new(User::Ordinary), "browser.py");
}

#[test]
fn the_built_image_from_conda_has_a_desktop_and_an_editor_as_root() {
    let mut stage = Stage::new(User::Root);
    stage.env.push(("SANDBOX_IMAGE", format!("{REPOSITORY}/.tools/images/root")));
    stage.env.extend(std::env::var("SCREENSHOTS").map(|folder| ("SCREENSHOTS", folder)));
    drive(&stage, "desktop.py");
}

#[test]
fn variables_turn_tools_off_and_limit_them() {
    let stage = Stage::new(User::Ordinary);
    let touch = call(1, "shell", &json!({"command": "touch ran"}));
    let replies = exchange(&stage, "SANDBOX_ENABLED=False soundstage mcp", &[&list(), &touch]);
    assert_eq!((names(&replies[0]).len(), &replies[1]["error"]["code"]), (0, &json!(-32602)));
    assert!(!stage.project.join("ran").exists() && !stage.state().exists());

    let [slow, quick] =
        [(1, "sleep 60"), (2, "true")].map(|(id, it)| call(id, "shell", &json!({"command": it, "timeout": 99})));
    let query = call(3, "data_query", &json!({"sql": "SELECT 1"}));
    let command = "DATA_TOOLS_ENABLED=false SANDBOX_TIMEOUT=1 SANDBOX_MAX_CONCURRENT=1 soundstage mcp";
    let replies = exchange(&stage, command, &[&list(), &slow, &quick, &query]);
    let at = |id: u32| replies.iter().position(|reply| reply["id"] == id).unwrap();
    assert!(names(&replies[at(0)]).contains(&"run_python") && !names(&replies[at(0)]).contains(&"data_query"));
    says(&replies[at(1)], "timed out after 1s");
    assert!(at(1) < at(2) && replies[at(3)]["error"].is_object(), "{replies:?}");

    for variable in
        ["SANDBOX_ENABLED=maybe", "SANDBOX_TIMEOUT=soon", "SANDBOX_MAX_CONCURRENT=0", "SANDBOX_IMAGE=./gone"]
    {
        stage.sh(&format!("{variable} soundstage mcp")).exits(2, &[variable.split_once('=').unwrap().0]);
    }
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let stage = Stage::new(User::Ordinary);
    let ping = json!({"jsonrpc": "2.0", "id": "last", "method": "ping"});
    let (notice, unknown) =
        (json!({"jsonrpc": "2.0", "method": "x"}), json!({"jsonrpc": "2.0", "id": 1, "method": "x"}));
    let command = "{ head -c 70000000 /dev/zero; echo; cat; } <../messages | SANDBOX_ENABLED=0 soundstage mcp; true";
    let replies = exchange(&stage, command, &[&"{", &"", &"7", &notice, &unknown, &json!([notice, ping])]);
    let codes = Vec::from_iter(replies.iter().filter_map(|reply| reply["error"]["code"].as_i64()));
    assert_eq!(codes, [-32700, -32700, -32600, -32601]);
    assert_eq!(replies[0]["error"]["message"], "the message is over 64 MiB");
    assert_eq!(replies[4..], [json!([{"jsonrpc": "2.0", "id": "last", "result": {}}])]);
}

#[test]
fn a_missing_program_is_named_and_local_has_no_screen() {
    let stage = Stage::new(User::Ordinary);
    stage.sh("mkdir -p ../root/bin; cp /bin/busybox ../root/bin/sh").success();
    for (tool, arguments, words) in [
        ("shell", json!({"command": "echo $((6 * 7))"}), "42"),
        ("write", json!({"path": "a.py", "content": "("}), "not checked: the sandbox has no python3"),
        ("run_python", json!({"code": "1"}), "no python3. Install Debian's package python3"),
        ("browser_read", json!({}), "no chromium. Install Debian's package chromium"),
        ("desktop_screenshot", json!({}), "no Xvfb. Install Debian's package xvfb"),
    ] {
        says(
            &exchange(&stage, "SOUNDSTAGE_NAME=bare soundstage mcp --image ../root", &[&call(1, tool, &arguments)])[0],
            words,
        );
    }
    stage.sh("soundstage open bare editor").exits(1, &["conda-forge's package openvscode-server"]);

    let local = "soundstage mcp --name plain --backend local";
    let listed = exchange(&stage, local, &[&list()]).remove(0);
    assert!(listed.to_string().contains("with no isolation") && !names(&listed).contains(&"browser_read"));
    says(&exchange(&stage, local, &[&call(1, "browser_read", &json!({}))])[0], "open to every user");
}

#[test]
fn a_sandbox_with_no_name_goes_with_its_server() {
    let stage = Stage::new(User::Ordinary);
    let left = || stage.sh("ls ~/.local/state/soundstage/sandboxes").success().to_owned();
    let start = || {
        stage.write(
            "../serve",
            &format!(
                "#!/bin/bash\nexec soundstage mcp < <(echo '{}'; tail --pid=$$ -f /dev/null) > >(read -r; echo ready)",
                list()
            ),
        );
        stage.background("../serve")
    };
    exchange(&stage, "soundstage mcp", &[&list()]);
    assert_eq!(left(), "");

    let (killed, _living) = (start(), start());
    assert_eq!(left().lines().count(), 2);
    drop(killed);
    eventually("its keeper has removed it", || left().lines().count() == 1);

    // One that has no keeper, as after a reboot.
    let (living, killed) = (left(), start());
    let stopped = left().lines().find(|name| *name != living).unwrap().to_owned();
    stage.sh(&format!("soundstage stop {stopped}")).success();
    drop(killed);
    assert_eq!(left().lines().count(), 2);
    exchange(&stage, "soundstage mcp", &[&list()]);
    assert_eq!(left(), living);
}
