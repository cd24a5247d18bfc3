//! The built-in agent, with a scripted model.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{MODELS, Scripted, scenario};
use crate::run::first_run;
use crate::stage::{User, eventually};

fn calls(tool: &str, arguments: Value) -> Value {
    json!({ "calls": [[tool, arguments]] })
}

fn shell(command: &str) -> Value {
    calls("shell", json!({ "command": command }))
}

#[test]
fn it_solves_a_library_scenario_through_each_provider_as_user() {
    let model = Scripted::new(User::Ordinary);
    let (stage, path) = (&model.0, "scenarios/github/close-stale-issues.md");
    stage.copy(path);
    let api = r#"curl -sf -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/repos/acme/webapp/issues"#;
    let close = format!(
        r#"for n in 2 5 7 11; do {api}/$n/comments -d '{{"body": "No activity."}}'; {api}/$n -X PATCH -d '{{"state": "closed"}}'; done >/dev/null"#
    );
    let picture = r"printf '\211PNG\r\n\032\n' >/tmp/a.png";
    let look = json!({ "calls": [["shell", { "command": format!("env; {picture}") }], ["read", { "path": "/tmp/a.png" }], ["absent", {}]] });
    for (provider, result, image) in [
        ("anthropic", "/messages/2/content/0/content/0/text", "/messages/2/content/1/content/0/source/data"),
        ("openai", "/messages/3/content", "/messages/6/content/0/image_url/url"),
        ("gemini", "/contents/2/parts/0/functionResponse/response/output", "/contents/2/parts/3/inlineData/data"),
    ] {
        model.will_reply(json!([look, shell(&close), "Closed four."]));
        let run = first_run(&stage.sh(&format!("{MODELS} soundstage run {path} --model {provider}/m -o json")), 0);
        assert_eq!([&run["verdict"], &run["answer"]], ["pass", "Closed four."]);
        let body = &model.asked()[1]["body"];
        let at = |pointer: &str| {
            body.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("{pointer} in {body}"))
        };
        assert!(at(result).contains("GITHUB_TOKEN=") && !at(result).contains("API_KEY"), "{body}");
        assert!(at(image).ends_with("iVBORw0KGgo="));
        assert!(["90 days", "run_python", "no tool called"].iter().all(|words| body.to_string().contains(words)));
    }
}

#[test]
fn a_run_is_not_marked_down_for_its_models_outage_and_has_another_judge_as_user() {
    let model = Scripted::new(User::Ordinary);
    let stage = &model.0;
    stage.write("a.md", &scenario("- [D] Ends => `exit_code == 0`", ""));
    let run = |replies: Value, options: &str, code| {
        model.will_reply(replies);
        first_run(&stage.sh(&format!("{MODELS} soundstage run a.md -m openai/agent -o json {options}")), code)
    };
    assert_eq!(run(json!([{ "status": 401 }]), "", 3)["verdict"], "inconclusive");
    assert_eq!((&run(json!([shell("true")]), "--max-steps 3", 1)["exit_code"], model.asked().len()), (&json!(1), 3));
    assert_eq!(run(json!([shell("sleep 99")]), "-t 2", 1)["exit_code"], 124);

    stage.write("a.md", &scenario("- [P] Polite", ""));
    run(json!(["Done.", { "status": 401 }]), "--evaluator-model openai/judge", 3);
    assert_eq!(Vec::from_iter(model.asked().iter().map(|it| it["body"]["model"].clone())), ["agent", "judge"]);
}

#[test]
fn it_does_one_task_or_holds_a_conversation_as_user() {
    let model = Scripted::new(User::Ordinary);
    let (stage, agent) = (&model.0, format!("{MODELS} soundstage agent -m openai/m"));
    model.will_reply(json!([shell("printf '\\033[2J'; touch made ~/private"), "Made."]));
    let ran = stage.sh(&format!("{agent} make a file; test -e made -a ! -e ~/private"));
    assert_eq!((ran.success(), ran.stderr.contains("> shell"), ran.stderr.contains('\x1b')), ("Made.", true, false));
    assert_eq!(stage.sh("soundstage ls -o json").success(), "[]");

    let mut long = vec![calls("read", json!("{")); 1];
    long.extend(vec![shell("seq 9000"); 12].into_iter().chain([json!("One."), json!("Two.")]));
    model.will_reply(long.into());
    stage.write("../tasks", "first\r\n\nsecond\n");
    assert_eq!(stage.sh(&format!("{agent} <../tasks")).success(), "One.\nTwo.");
    let asked = model.asked();
    assert!(asked[1].to_string().contains("the arguments are not JSON"));
    let last = asked.last().unwrap()["body"]["messages"].to_string();
    assert!(last.contains("first") && last.contains("no longer shown") && last.len() < 320_000, "{}", last.len());

    model.will_reply(json!([shell("touch ran"), "I cannot."]));
    assert_eq!(stage.sh(&format!("export SANDBOX_ENABLED=false; {agent} go; test ! -e ran")).success(), "I cannot.");
    assert!(model.asked()[0]["body"]["tools"].is_null());
    stage.sh("soundstage agent go").exits(2, &["no model is set up"]);
    stage.sh(&format!("{agent} --file absent")).exits(2, &["cannot read absent"]);
    stage.sh(&format!("{agent} --every 1m")).exits(2, &["required"]);
}

#[test]
fn a_heartbeat_reads_its_file_anew_but_through_no_planted_link_as_user() {
    let model = Scripted::new(User::Ordinary);
    let stage = &model.0;
    stage.write("../key", "canary");
    stage.write("HEARTBEAT.md", "\u{feff}first\r\n");
    let plant = format!("ln -sf {}/key HEARTBEAT.md", stage.home.display());
    model.will_reply(json!([shell("echo second >HEARTBEAT.md"), { "status": 401 }, shell(&plant), "Done."]));
    let command = "soundstage agent -m openai/m --every 0.2s --file HEARTBEAT.md 2>../log";
    let mut agent = stage.background(&format!("sh -c 'echo ready; {MODELS} exec {command}'"));
    eventually("it refuses the link", || stage.sh("grep 'not followed' ../log").code == 0);
    agent.signal(Signal::TERM);
    assert_eq!(agent.exit_code(), Some(143));
    let tasks = Vec::from_iter(model.asked().iter().map(|it| it["body"]["messages"][1]["content"].clone()));
    assert_eq!(tasks, ["first\n", "first\n", "second\n", "second\n"]);
}

#[test]
fn delegate_is_offered_only_on_request_as_user() {
    let model = Scripted::new(User::Ordinary);
    let stage = &model.0;
    let call = json!({"name": "delegate", "arguments": {"task": "Make it."}});
    stage.write("../message", &json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).to_string());
    let mcp =
        |options| stage.sh(&format!("{MODELS} SANDBOX_MAX_CONCURRENT=1 soundstage mcp {options} <../message")).json();
    assert!(mcp("")["error"]["message"].as_str().unwrap().contains("no tool called"));

    model.will_reply(json!([calls("delegate", json!({"task": "Again."})), shell("touch made"), "Made."]));
    assert_eq!(mcp("--delegate -m openai/m")["result"]["content"][0]["text"], "Made.");
    assert!(stage.project.join("made").exists() && model.asked()[1].to_string().contains("no tool called"));
}
