//! Our own API, through curl.

use serde_json::{Value, json};

use super::{Daemon, OTHER_TOKEN, URL, as_alice, call, create, output, sandboxes, stream};
use crate::stage::{REPOSITORY, Stage, User, eventually};

const NONE: &Value = &Value::Null;

fn routes(stage: &Stage) -> Vec<(String, String)> {
    let document = stage.sh("soundstage serve --openapi").json();
    let of_path = |(path, methods): (&String, &Value)| {
        Vec::from_iter(methods.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone())))
    };
    document["paths"].as_object().unwrap().iter().flat_map(of_path).collect()
}

#[test]
fn the_committed_openapi_file_is_the_generated_one_as_user() {
    let generated = Stage::new(User::Ordinary).sh("soundstage serve --openapi").stdout;
    let committed = std::fs::read_to_string(format!("{REPOSITORY}/docs/openapi.json")).unwrap();
    assert!(generated == committed, "run `soundstage serve --openapi >docs/openapi.json`");
    let document: Value = serde_json::from_str(&generated).unwrap();
    for reference in generated.split("\"$ref\": \"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
}

#[test]
fn every_route_needs_a_token_and_shows_only_its_sandboxes_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "");
    let made = create(stage, &json!({ "name": "box" }));
    let (id, own) = (made["id"].as_str().unwrap(), made["token"].as_str().unwrap());
    let others =
        ["GET /nowhere", "POST /v1/shell", "POST /start", "GET /sandboxes", "GET /files", &format!("GET /{id}/80/")];
    let others = others.map(|route| route.split_once(' ').map(|(method, path)| (method.into(), path.into())).unwrap());
    for (method, route) in routes(stage).into_iter().chain(others).filter(|(_, path)| path != "/healthz") {
        let path =
            route.replace("{sandbox}", id).replace("{command}", "1").replace("{port}", "80").replace(['{', '}'], "");
        let status =
            |token: &str| format!("curl -s -o /dev/null -w '%{{http_code}} ' -X {method} {token} {URL}{path};");
        let bearer = |token: &str| status(&format!("-H 'Authorization: Bearer {token}'"));
        assert_eq!(stage.sh(&[status(""), bearer("wrong"), bearer("")].concat()).success(), "401 401 401", "{route}");
        if route.contains("{sandbox}") {
            assert_eq!(stage.sh(&[bearer(OTHER_TOKEN), bearer(own)].concat()).success(), "404 401", "{route}");
        }
    }
    assert_eq!(stage.sh(&format!("curl -sf {URL}/healthz")).json()["status"], "ok");

    let as_bob =
        format!("SOUNDSTAGE_TOKEN={OTHER_TOKEN}; soundstage ls -o json; soundstage shell --name box -c 'touch ~/bobs'");
    assert_eq!(as_alice(stage, &as_bob).success(), "[]");
    assert_eq!((output(stage, "box", "ls ~/bobs || echo absent"), sandboxes(stage)), ("absent".into(), 2));
}

#[test]
fn commands_are_streamed_fed_signalled_and_followed_again_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "");
    create(stage, &json!({ "name": "box", "env": { "A": "1" } }));
    let run = |command: Value| call(stage, "POST /v1/sandboxes/box/commands", &command).1;
    let last = |events: &Value| events.as_array().unwrap().last().unwrap().clone();
    let at = |events: &Value, method: &str, rest: &str, body: &Value| {
        call(stage, &format!("{method} /v1/sandboxes/box/commands/{}{rest}", events[0]["id"]), body)
    };

    let script = r"cat; printf '\342\202'; sleep 0.1; printf '\254'; echo $A $B $PWD >&2; exit 3";
    let events = run(json!({ "script": script, "env": { "B": "2" }, "directory": "../tmp" }));
    assert_eq!([stream(&events, "stdout"), stream(&events, "stderr")], ["€", "1 2 /tmp\n"]);
    assert_eq!(last(&events)["code"], 3);
    assert_eq!(stream(&at(&events, "GET", "?base64=true&offset=2", NONE).1, "stdout"), "rA==");
    assert_eq!(output(stage, "box", "seq 900000").lines().count(), 900_000, "a follower misses nothing");
    assert_eq!(last(&run(json!({ "argv": ["sleep", "99"], "timeout": "0.1" })))["timed_out"], true);
    assert_eq!(run(json!({ "argv": ["absent"] }))["code"], "not_started");

    let job = run(
        json!({ "script": "read -r word; echo got $word; cat; seq 900000; touch ~/done", "stdin": true, "background": true }),
    );
    as_alice(
        stage,
        &format!("api POST '/v1/sandboxes/box/commands/{}/stdin?close=true' -f --data-binary $'a\\nb'", job[0]["id"]),
    )
    .success();
    output(stage, "box", "until [ -e ~/done ]; do sleep 0.05; done");
    let events = at(&job, "GET", "", NONE).1;
    let whole = "got a\nb".len() + (1..=900_000).map(|n: u32| n.to_string().len() + 1).sum::<usize>();
    assert_eq!(events[1]["bytes"].as_u64().unwrap() as usize + stream(&events, "stdout").len(), whole);
    assert_eq!(at(&job, "POST", "/stdin", NONE).0, 400);

    let script = "trap 'stty size; exit 5' USR1; touch ~/set; while :; do sleep 0.05; done";
    let job = run(json!({ "script": script, "terminal": { "rows": 1, "columns": 2 }, "background": true }));
    output(stage, "box", "until [ -e ~/set ]; do sleep 0.05; done");
    let listed = call(stage, "GET /v1/sandboxes/box/commands", NONE).1;
    assert_eq!(
        Vec::from_iter(listed.as_array().unwrap().iter().filter(|it| it["code"].is_null()).map(|it| &it["id"])),
        [&job[0]["id"]]
    );
    as_alice(stage, r#"for n in {1..17}; do api POST /v1/sandboxes/box/commands -d '{"script": ":"}'; done"#).success();
    at(&job, "POST", "/resize", &json!({ "rows": 30, "columns": 90 }));
    at(&job, "POST", "/signal", &json!({ "signal": "USR1" }));
    let events = at(&job, "GET", "", NONE).1;
    assert_eq!((stream(&events, "stdout"), last(&events)["code"].clone()), ("30 90\r\n".into(), json!(5)));
    output(stage, "box", "true");
    assert_eq!(at(&job, "GET", "", NONE).0, 200, "it started long ago, but has only just ended");
    assert_eq!(call(stage, "GET /v1/sandboxes/box/commands/7", NONE).1["code"], "no_such_command");

    as_alice(stage, r#"api POST /v1/sandboxes/box/commands -m 1 -d '{"script": "setsid sleep 987 & sleep 987"}'"#)
        .exits(28, &[]);
    eventually("a vanished caller's command has ended", || {
        output(stage, "box", "grep -lx 98[7] -z /proc/*/cmdline; true").is_empty()
    });
}

#[test]
fn files_go_both_ways_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--max-upload 4m");
    create(stage, &json!({ "name": "box" }));
    let script = "box=/v1/sandboxes/box; head -c 3000000 /dev/urandom >bytes
        api PUT \"$box/file?path=a%20b/known\" -f -T bytes >/dev/null; api PUT $box/file?path=chunked -f -T - <bytes >/dev/null
        api GET \"$box/file?path=a%20b/known\" -f | cmp - bytes; api GET $box/file?path=/workspace/chunked -f | cmp - bytes
        mkdir -p tree back; echo 'find me' >tree/note; tar -c tree | api PUT $box/archive?path=. -f -T - >/dev/null
        api GET $box/archive?path=tree -f | tar -x -C back; diff -r tree back/tree
        cat bytes bytes >twice; for source in twice -; do api PUT $box/file?path=chunked -T $source <twice -o /dev/null -w '%{http_code} ' || :; done
        api PUT $box/file?path=chunked -H 'Content-Length: 99' -d short -m 1 2>/dev/null || :
        api GET $box/file?path=chunked -f | cmp - bytes";
    assert_eq!(as_alice(stage, script).success(), "413 413");
    let listed = call(stage, "GET /v1/sandboxes/box/folder?path=tree", NONE).1;
    assert_eq!(
        [&listed[0]["name"], &listed[0]["kind"], &listed[0]["size"]],
        [&json!("note"), &json!("file"), &json!(8)]
    );
    assert_eq!(
        call(stage, "GET /v1/sandboxes/box/matches?path=.&pattern=^find", NONE).1["matches"][0]["path"],
        "./tree/note"
    );
    for route in ["file", "folder", "archive"] {
        assert_eq!(call(stage, &format!("GET /v1/sandboxes/box/{route}?path=absent"), NONE).1["code"], "no_such_file");
    }
    assert_eq!(call(stage, "PUT /v1/sandboxes/box/archive?path=.", &json!("no tar")).0, 400);
}

#[test]
fn clones_snapshots_and_a_workspace_of_the_daemons_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("file", "old\n");
    let _daemon = Daemon::start(stage, "--permit-path project");
    let spec =
        json!({ "name": "box", "workspace": stage.project, "cow": true, "clones": ["github"], "clock": "2030-01-31" });
    create(stage, &spec);
    let at = |method: &str, rest: &str, body: &Value| call(stage, &format!("{method} /v1/sandboxes/box{rest}"), body).1;
    assert_eq!(call(stage, "POST /v1/sandboxes", &spec).1["code"], "sandbox_exists");

    at("PUT", "/snapshots/clean", NONE);
    let make =
        r#"curl -sf -H "Authorization: Bearer $GH_TOKEN" -d '{"name":"made"}' https://api.github.com/user/repos"#;
    output(stage, "box", &format!("echo new >file; {make}"));
    assert_eq!(at("GET", "/clones", NONE)["github"]["created"]["repos"][0]["name"], "made");
    assert!(at("GET", "/clones/github/seed", NONE)["seed"].to_string().contains("made"));
    assert_eq!(at("GET", "/trace", NONE)[0]["requests"][0]["path"], "/user/repos");
    assert!(
        at("POST", "/clock", &json!({ "time": "+3d", "stopped": true }))["time"]
            .as_str()
            .unwrap()
            .starts_with("2030-02-03")
    );
    let diff = at("GET", "/diff", NONE);
    assert!(diff["patch"].as_str().unwrap().ends_with("-old\n+new\n") && diff["files"][0]["path"] == "file", "{diff}");

    assert_ne!(at("POST", "/fork", &json!({ "name": "twin" }))["token"], at("GET", "", NONE)["token"]);
    at("POST", "/snapshots/clean/restore", NONE);
    assert_eq!([output(stage, "box", "cat file"), output(stage, "twin", "cat file")], ["old", "new"]);
    assert_eq!(call(stage, "POST /v1/sandboxes/twin/apply", NONE).1["paths"], json!(["file"]));
    assert_eq!(stage.sh("cat file").success(), "new");

    at("POST", "/pause", NONE);
    assert_eq!(
        at("POST", "/commands", &json!({ "script": "true" }))["message"],
        "box is paused; `soundstage resume box` lets it go on"
    );
    at("POST", "/stop", NONE);
    assert_eq!(at("GET", "", NONE)["state"], "stopped");
    at("DELETE", "", NONE);
    assert_eq!((at("GET", "", NONE)["code"].as_str(), sandboxes(stage)), (Some("no_such_sandbox"), 1));
}
