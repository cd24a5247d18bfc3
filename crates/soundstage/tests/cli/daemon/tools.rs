//! The agent's tools on a daemon, and the dashboard. The assertions of the clients are in `tests/clients/tools`.

use serde_json::{Value, json};

use super::{Daemon, as_alice, call, sandboxes};
use crate::stage::{REPOSITORY, Stage, User};

/// With `SCREENSHOTS`, the dashboard's script saves some in that folder.
fn drive(stage: &Stage, script: &str) {
    let (python, scripts) =
        (stage.path("mcp").display().to_string(), stage.path("clients/tools").display().to_string());
    stage.administer(&format!("mkdir {python}; mount --bind {REPOSITORY}/.tools/mcp {python}"));
    let screenshots = std::env::var("SCREENSHOTS").unwrap_or_default();
    as_alice(stage, &format!("SCREENSHOTS={screenshots} {python}/bin/python -B {scripts}/{script}")).success();
}

#[test]
fn the_official_mcp_client_and_playwright_work_through_it_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("../github.toml", "clones = ['github:small-project']");
    let _daemon = Daemon::start(stage, "--define-preset github=github.toml");
    drive(stage, "over_http.py");
    assert_eq!(call(stage, "GET /v1/reports", &Value::Null).0, 403);
}

#[test]
fn mcp_on_stdio_uses_a_daemons_sandbox_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--net closed");
    let write = json!({"name": "write", "arguments": {"path": "made", "content": "there"}});
    let messages = [("tools/list", json!({})), ("tools/call", write)].map(|(method, params)| {
        json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string()
    });
    stage.write("../messages", &messages.join("\n"));
    let ran = as_alice(stage, "soundstage mcp <../messages; cat made; rm made");
    assert!(ran.success().contains("The network is closed") && ran.stdout.ends_with("there"), "{ran:?}");
    assert_eq!(sandboxes(stage), 0);
    let ran = as_alice(stage, "soundstage mcp --name box <../messages; soundstage diff box");
    assert!(ran.success().contains(r#""name":"snapshot""#) && ran.stdout.contains("+there"), "{ran:?}");
}

#[test]
fn the_dashboard_works_in_chromium_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("notes.txt", "old\n");
    let _daemon = Daemon::start(stage, "--permit-path project --show-reports");
    drive(stage, "dashboard.py");
}

#[test]
fn the_dashboard_opens_the_desktop_and_editor_of_the_image_from_conda_as_root() {
    let stage = &Stage::new(User::Root);
    let path = "PATH=/opt/conda/bin:/usr/local/bin:/usr/sbin:/usr/bin";
    let image = format!("{REPOSITORY}/.tools/images/root");
    // It may take longer than a daemon is given to start.
    stage.sh(&format!("SOUNDSTAGE_HOME=~/daemon soundstage image import {image} desktop:test")).success();
    let _daemon = Daemon::start(stage, &format!("--image desktop:test --net closed --env {path}"));
    drive(stage, "dashboard.py apps");
}
