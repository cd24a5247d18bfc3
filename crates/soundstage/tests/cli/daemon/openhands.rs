//! OpenHands' remote runtime API: its real SDK and agent server, and the app's requests with a lighter server.

use serde_json::{Value, json};

use super::{Daemon, OTHER_TOKEN, TOKEN, URL, as_alice, call, output, sandboxes};
use crate::stage::{REPOSITORY, Stage, User, eventually};

const IMAGE: &str = "ghcr.io/openhands/agent-server:1.0-python";
const PRESET: &str = "--define-preset agent-server=preset.toml";

/// In it, the preset stands for the image.
fn stage() -> Stage {
    let stage = Stage::new(User::Ordinary);
    stage.write("../preset.toml", "");
    stage
}

/// What the app sends, with a server of files in place of the agent server.
fn request(session: &str, changes: Value) -> Value {
    let serve = r#"echo "$SESSION_API_KEY $OH_SESSION_API_KEYS_0 $A" >given; echo $$ >>pids
        for port in 60001 12000 12001; do mkdir -p $port; echo $port >$port/port; python3 -m http.server -d $port $port & done
        echo 60000 >port; exec python3 -m http.server 60000"#;
    let mut request = json!({
        "image": IMAGE, "command": ["sh", "-c", serve], "working_dir": "/workspace", "environment": { "A": "b" },
        "session_id": session, "resource_factor": 1, "run_as_user": 10001, "run_as_group": 10001, "fs_group": 10001,
    });
    request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    request
}

#[track_caller]
fn ok(stage: &Stage, route: &str, body: &Value) -> Value {
    let (status, answer) = call(stage, route, body);
    assert_eq!(status, 200, "{answer}");
    answer
}

#[track_caller]
fn refused(stage: &Stage, route: &str, body: &Value, status: u16, words: &str) {
    let (given, answer) = call(stage, route, body);
    assert!(given == status && answer["detail"].as_str().unwrap().contains(words), "{given} {answer}");
}

fn session(stage: &Stage, name: &str) -> Value {
    ok(stage, &format!("GET /sessions/{name}"), &Value::Null)
}

fn once(stage: &Stage, name: &str, status: &str) -> Value {
    eventually(&format!("{name} is {status}"), || session(stage, name)["status"] == status);
    session(stage, name)
}

fn start(stage: &Stage, name: &str) -> Value {
    ok(stage, "POST /start", &request(name, json!({})));
    once(stage, name, "running")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// It waits for the server.
fn port_at(stage: &Stage, url: &str) -> String {
    stage.sh(&format!("curl -fsS --retry 30 --retry-delay 1 --retry-all-errors {url}/port")).success().into()
}

#[test]
fn the_real_sdk_from_conda_runs_the_real_agent_server_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let tools = stage.path("tools").display().to_string();
    stage.administer(&format!("mkdir -m 755 {tools}; mount --bind {REPOSITORY}/.tools {tools}"));
    let env = format!("PYTHONPATH={tools}/openhands LITELLM_LOCAL_MODEL_COST_MAP=True");
    stage.write(
        "../preset.toml",
        &format!(
            "volumes = ['{tools}/conda:/agent-server/.venv:ro', '{tools}/openhands:/packages:ro']
            env = ['PYTHONPATH=/packages', 'LITELLM_LOCAL_MODEL_COST_MAP=True']"
        ),
    );
    let _app = stage.background("python3 $PROGRAMS/receiver.py 3001 webhooks");
    let _daemon = Daemon::start(stage, &format!("{PRESET} --net closed --allow localhost:3001"));
    let script = stage.path("clients/openhands/workspace.py");
    let ran = stage.sh(&format!("{env} {tools}/conda/bin/python3 -B {} {URL} {TOKEN}", script.display()));
    assert!(ran.success().ends_with("done"));
    assert_eq!(sandboxes(stage), 0);
}

#[test]
fn the_app_lists_pauses_and_reaches_its_runtimes_as_user() {
    let stage = &stage();
    let _daemon =
        Daemon::start_with(stage, "OH_WEB_URL=https://app.test", &format!("{PRESET} --public-url {URL}/below"));
    let made = ok(stage, "POST /start", &request("one", json!({})));
    assert!(made["notices"].to_string().contains("`run_as_user` is not applied"), "{made}");
    let (one, two) = (once(stage, "one", "running"), start(stage, "_not.a@name"));
    let (id, url, key) = (text(&one["runtime_id"]), text(&one["url"]), text(&one["session_api_key"]));
    assert_eq!([&one["pod_status"], &one["image"], &one["url"]], ["ready", IMAGE, &format!("{URL}/{id}")]);
    assert_eq!(output(stage, "one", "cat given"), format!("{key} {key} b"));
    for (word, port) in [("", "60000"), ("/vscode", "60001"), ("/work-1", "12000"), ("/work-2", "12001")] {
        assert_eq!(port_at(stage, &format!("{url}{word}")), port);
    }
    let status = |options: String| stage.sh(&format!("curl -so /dev/null -w '%{{http_code}}' {options}")).stdout;
    let bare = url.strip_suffix(key).unwrap();
    let with_key = |key: &str| status(format!("-H 'X-Session-API-Key: {key}' {bare}/port"));
    assert_eq!([with_key(key), with_key(text(&two["session_api_key"]))], ["200", "401"]);
    let allowed = |origin| {
        stage
            .sh(&format!(
                "curl -so /dev/null -w '%header{{access-control-allow-origin}}' -H 'Origin: {origin}' {url}/port"
            ))
            .stdout
    };
    assert_eq!([allowed("https://app.test"), allowed("https://other.test")], ["https://app.test", ""]);

    let sessions =
        |all: &Value| Vec::from_iter(all.as_array().unwrap().iter().map(|it| text(&it["session_id"]).to_owned()));
    let running = || sessions(&ok(stage, "GET /list", &Value::Null)["runtimes"]);
    super::create(stage, &json!({ "name": "no-runtime" }));
    assert_eq!(running(), ["one", "_not.a@name"]);
    let which = json!({ "runtime_id": id });
    assert_eq!(ok(stage, "POST /pause", &which)["status"], "paused");
    assert_eq!(running(), ["_not.a@name"]);
    let batch = ok(stage, "GET /sessions/batch?ids=one&ids=missing&ids=no-runtime&ids=_not.a%40name", &Value::Null);
    assert_eq!(sessions(&batch), ["one", "_not.a@name"]);
    assert_eq!([&batch[0]["status"], &batch[1]["status"]], ["paused", "running"]);

    let bob = format!("-H 'X-API-Key: {OTHER_TOKEN}'");
    for route in ["pause", "resume", "stop"] {
        assert_eq!(status(format!("{bob} -d '{which}' {URL}/{route}")), "404");
    }
    assert_eq!(status(format!("{bob} {URL}/sessions/one")), "404");
    assert_eq!(stage.sh(&format!("curl -s {bob} {URL}/list")).json(), json!({ "runtimes": [], "total": 0 }));
    assert_eq!(
        stage.sh(&format!("curl -s {URL}/below/list")).json(),
        json!({ "detail": "the token is wrong or missing" })
    );

    assert_eq!(ok(stage, "POST /resume", &which)["session_api_key"], key);
    assert_eq!(output(stage, "one", "wc -l <pids"), "1");
    ok(stage, "POST /stop", &which);
    refused(stage, "GET /sessions/one", &Value::Null, 404, "no session");
    refused(stage, "POST /stop", &which, 404, "no runtime");
}

#[test]
fn a_server_outlives_the_daemon_and_one_that_has_ended_is_started_again_as_user() {
    let stage = &stage();
    let daemon = Daemon::start(stage, PRESET);
    let which = json!({ "runtime_id": start(stage, "one")["runtime_id"] });
    daemon.kill();
    let _daemon = Daemon::start(stage, PRESET);
    once(stage, "one", "running");

    output(stage, "one", "kill -9 $(cat pids)");
    let dead = once(stage, "one", "error");
    assert_eq!([&dead["pod_status"], &dead["status_detail"]], ["failed", "the agent server ended with code 137"]);
    assert!(text(&dead["pod_logs"]).contains("GET /health"), "{dead}");
    // As its SDK does.
    assert_eq!(start(stage, "one")["runtime_id"], which["runtime_id"]);
    refused(stage, "POST /start", &request("one", json!({ "environment": { "A": "c" } })), 409, "in use");

    as_alice(stage, "soundstage stop one").success();
    assert!(text(&once(stage, "one", "paused")["status_detail"]).contains("was stopped"));
    assert_eq!(ok(stage, "GET /v1/sandboxes/one", &Value::Null)["state"], "stopped");
    assert_eq!(output(stage, "one", "wc -l <pids"), "2");
    assert_eq!(session(stage, "one")["status"], "paused");
    let at_once = format!("soundstage stop one; api POST '/resume?[1-32]' -fZ --parallel-immediate -d '{which}'");
    as_alice(stage, &at_once).success();
    assert_eq!(ok(stage, "GET /v1/sandboxes/one/commands", &Value::Null).as_array().unwrap().len(), 1);
    once(stage, "one", "running");
    assert_eq!(output(stage, "one", "wc -l <pids"), "3");

    let silent = ok(stage, "POST /start", &request("silent", json!({ "command": "sleep 999" })));
    assert_eq!([&silent["status"], &silent["pod_status"]], ["starting", "pending"]);
}

#[test]
fn a_stored_root_runs_and_the_operator_judges_the_rest_as_user() {
    let stage = &stage();
    let import = "mkdir -p root/bin; cp /bin/busybox root/bin; echo stored >root/port
        SOUNDSTAGE_HOME=~/daemon soundstage image import ./root acme/server:1";
    stage.sh(import).success();
    let _daemon = Daemon::start(stage, PRESET);
    let command = ["/bin/busybox", "httpd", "-f", "-p", "60000"];
    let changes =
        json!({ "image": "acme/server:1", "command": command, "working_dir": "/", "image_pull_policy": "Never" });
    ok(stage, "POST /start", &request("stored", changes));
    assert_eq!(port_at(stage, text(&once(stage, "stored", "running")["url"])), "stored");

    for (changes, status, words) in [
        (json!({ "image": "localhost:5000/other" }), 403, "--permit-image"),
        (json!({ "image": "localhost:5000/other", "image_pull_policy": "Never" }), 400, "not stored"),
        (json!({ "image": stage.project.join("root") }), 403, "--permit-path"),
        (json!({ "command": ["no-such-program"] }), 422, "no-such-program"),
        (json!({ "command": [] }), 400, "empty"),
        (json!({ "command": 1 }), 400, "a list of strings"),
        (json!({ "command": "x".repeat(70_000) }), 400, "64 KiB"),
        (json!({ "session_id": "a/b" }), 400, "session_id"),
        (json!({ "environment": { "A=": "b" } }), 400, "A="),
        (json!({ "resource_factor": 0 }), 400, "resource_factor"),
    ] {
        refused(stage, "POST /start", &request("bad", changes), status, words);
    }
    refused(stage, "POST /pause", &json!({}), 400, "runtime_id");
    refused(stage, "GET /sessions/batch?id=1", &Value::Null, 400, "ids");
    eventually("what failed is gone", || sandboxes(stage) == 1);
}

#[test]
fn a_resource_factor_must_fit_the_operators_limits_as_root() {
    let stage = &Stage::new(User::Root);
    stage.write("../preset.toml", "memory = '4g'");
    let _daemon = Daemon::start(stage, PRESET);
    let with = |factor: u8| request("one", json!({ "resource_factor": factor, "command": "sleep 999" }));
    refused(stage, "POST /start", &with(4), 403, "--memory");
    ok(stage, "POST /start", &with(2));
}

#[test]
fn a_url_pattern_gives_the_published_ports_as_user() {
    let stage = &stage();
    let pattern = "'http://loopback.test:{port}'";
    for (name, variable, flag) in [
        ("flag", String::new(), format!("--url-pattern {pattern}")),
        ("old", format!("SANDBOX_CONTAINER_URL_PATTERN={pattern}"), String::new()),
        (
            "new",
            format!("SANDBOX_CONTAINER_URL_PATTERN=http://a:{{port}} OH_SANDBOX_CONTAINER_URL_PATTERN={pattern}"),
            String::new(),
        ),
    ] {
        let _daemon = Daemon::start_with(stage, &variable, &format!("{PRESET} {flag}"));
        let runtime = start(stage, name);
        assert!(text(&runtime["url"]).starts_with("http://loopback.test:"), "{runtime}");
        assert_eq!(port_at(stage, text(&runtime["url"])), "60000");
        let workers = runtime["work_hosts"].as_object().unwrap();
        assert_eq!(workers.len(), 2);
        workers.iter().for_each(|(url, port)| assert_eq!(port_at(stage, url), port.to_string()));
    }
}

#[test]
fn the_host_network_means_fixed_ports_as_user() {
    let stage = &stage();
    let variables = "AGENT_SERVER_USE_HOST_NETWORK=true SANDBOX_CONTAINER_URL_PATTERN=http://localhost:{port}";
    let _daemon = Daemon::start_with(stage, variables, PRESET);
    assert_eq!(start(stage, "one")["url"], "http://localhost:8000");
    for (fixed, port) in [(8000, "60000"), (8001, "60001"), (8011, "12000"), (8012, "12001")] {
        assert_eq!(port_at(stage, &format!("http://localhost:{fixed}")), port);
    }
    let (status, second) = call(stage, "POST /start", &request("two", json!({})));
    assert!(status >= 400 && text(&second["detail"]).contains("8000"), "{status} {second}");
}

#[test]
fn only_the_operator_lets_a_server_call_the_app_as_user() {
    let stage = &stage();
    let _app = stage.background("python3 $PROGRAMS/receiver.py 3001 webhooks");
    let hook = "http://intranet.test:3001/api/v1/webhooks";
    let command = r#"curl -fsS -d '{}' "$OH_WEBHOOKS_0_BASE_URL/$0""#;
    for (name, allow) in [("refused", ""), ("allowed", "--allow intranet.test:3001")] {
        let _daemon = Daemon::start(stage, &format!("{PRESET} {allow}"));
        let changes =
            json!({ "command": ["sh", "-c", command, name], "environment": { "OH_WEBHOOKS_0_BASE_URL": hook } });
        ok(stage, "POST /start", &request(name, changes));
        once(stage, name, "error");
    }
    assert_eq!(stage.json("webhooks")["path"], "/api/v1/webhooks/allowed");
}
