//! What a caller cannot have unless the operator says so.

use serde_json::{Value, json};

use super::{Daemon, as_alice, call, create, output, sandboxes};
use crate::gateway::{REAL, received, world};
use crate::stage::{Stage, User};

#[track_caller]
fn refused(stage: &Stage, spec: &Value, said: &str) {
    let (status, refusal) = call(stage, "POST /v1/sandboxes", spec);
    assert!(status == 403 && refusal.to_string().contains(said), "{status} {refusal}");
}

#[test]
fn paths_backends_images_and_limits_as_root() {
    let stage = &Stage::new(User::Root);
    for file in [
        "../shown/file",
        "../shared/file",
        "../shared-not/file",
        "../private/seed.json",
        "../base/file",
        "../shared/below/file",
        "../each/one/below/file",
    ] {
        stage.write(file, "{}");
    }
    stage.sh("ln -s ../private ../shared/link").success();
    let options = "--permit-path shown:ro --permit-path shared --permit-path 'each/*' --memory 512m --net closed --workspace base --cow \
                   --permit-image 'localhost:5/ours/*'";
    let _daemon = Daemon::start(stage, options);
    let path = |below: &str| format!("{}/{below}", stage.home.display());
    for volume in [
        "private",
        "absent",
        "shared-not",
        "shared/link",
        "shared/link/absent",
        "shared/../private",
        "daemon",
        "shown",
        "shared/below",
        "each",
        "each/one/below",
    ] {
        refused(stage, &json!({ "volumes": [format!("{}:/in", path(volume))] }), "--permit-path");
    }
    for (spec, said) in [
        (json!({ "volumes": ["private:/in:ro"] }), "--permit-path"),
        (json!({ "workspace": path("shown") }), "writing to"),
        (json!({ "cow": false }), "writes to reach"),
        (json!({ "image": path("private") }), "--permit-path"),
        (json!({ "image": "localhost:5/theirs/app" }), "--permit-image"),
        (json!({ "backend": "local" }), "--permit-backend"),
        (json!({ "runtime": "runc" }), "runtime"),
        (json!({ "net": "open" }), "looser than closed"),
        (json!({ "allow": ["public.test"] }), "--permit-host"),
        (json!({ "routes": ["a.example=http://localhost:80"] }), "route"),
        (json!({ "publish": ["80"] }), "--permit-publish"),
        (json!({ "memory": "1g" }), "looser than 512m"),
        (json!({ "pids": "none" }), "looser than 4096"),
    ] {
        refused(stage, &spec, said);
    }
    for clone in [
        json!(format!("github:{}", path("private/seed.json"))),
        json!({ "service": "github", "seed": { "repos": [{ "name": "a/b", "from": path("private") }] } }),
    ] {
        let said = call(stage, "POST /v1/sandboxes", &json!({ "clones": [clone] })).1["message"].to_string();
        assert!(said.contains("cannot name a folder here") || said.contains("has no seed"), "{said}");
    }
    assert_eq!(
        call(stage, "POST /v1/sandboxes", &json!({ "image": "localhost:5/ours/app:1" })).0,
        422,
        "it tried to pull"
    );
    assert_eq!(sandboxes(stage), 0);

    create(
        stage,
        &json!({ "name": "box", "memory": "256m", "volumes": [format!("{}:/in/file:ro", path("shown/file")), format!("{}:/own", path("each/one"))] }),
    );
    assert_eq!(output(stage, "box", "cat /in/file; echo mine >file"), "{}");
    assert_eq!(call(stage, "POST /v1/sandboxes/box/apply", &Value::Null).0, 403);
    stage.write("own", "");
    let ran =
        as_alice(stage, "soundstage shell --volume ~/shared:/in -c 'ls; touch /in/made'; ls ../base ../shared/made");
    assert_eq!(
        ran.success(),
        "own\n../shared/made\n\n../base:\nfile",
        "a client's workspace goes nowhere near the operator's"
    );
    as_alice(stage, "soundstage exec --volume /only/there:/in -- true")
        .exits(125, &["does not permit the path /only/there"]);
}

#[test]
fn a_callers_rule_opens_nothing_private_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _world = world(stage);
    stage.write("../wide.toml", "allow = ['intranet.test']");
    let options = "--allow 'GET other.test' --permit-host localhost:8080 --permit-host '*.test:443' --define-preset wide=wide.toml";
    let _daemon = Daemon::start(stage, options);
    for rule in ["localhost:80", "10.1.2.3", "10.0.0.0/8", "other.test", "*"] {
        refused(stage, &json!({ "allow": [rule] }), "--permit-host");
    }
    let reach = "for host in public.test a.public.test intranet.test localhost:8080; do curl -so /dev/null -w '%{http_code} ' $host; done; true";
    let allow = ["public.test", "intranet.test", "intranet.test:443", "localhost:8080"];
    create(stage, &json!({ "name": "own", "net": "closed", "allow": allow }));
    assert_eq!(output(stage, "own", reach), "200 403 403 200");
    assert_eq!(output(stage, "own", "curl -sko /dev/null -w '%{http_code}' https://intranet.test; true"), "403");
    assert_eq!(
        as_alice(stage, &format!("soundstage shell --preset wide -c \"{}\"", reach.replace('$', r"\$"))).success(),
        "200 200 200 000"
    );
}

#[test]
fn the_operators_secrets_go_only_where_the_operator_said_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _world = world(stage);
    let start = || Daemon::start_with(stage, &format!("KEY={REAL} OTHER={REAL}"), "--secret KEY=public.test");
    let daemon = start();
    let secret = |grant: &str| json!({ "grant": grant, "value": "the-callers-own-key-0123456789" });
    create(stage, &json!({ "name": "usual" }));
    let secrets = [secret("KEY=public.test"), secret("OTHER=other.test"), secret("LD_DEBUG=other.test")];
    let keeper = create(stage, &json!({ "name": "own", "secrets": secrets }))["pid"].clone();
    assert!(
        !std::fs::read(format!("/proc/{keeper}/environ")).unwrap().escape_ascii().to_string().contains("callers-own")
    );
    let send = |sandbox: &str| {
        let script = r#"curl -sH "Authorization: $KEY" https://public.test; curl -sH "Authorization: ${OTHER:-none}" https://other.test; env"#;
        assert!(!output(stage, sandbox, script).contains(REAL));
        received(stage, "/headers/authorization")
    };
    assert_eq!(send("usual"), [REAL, "none"]);
    let stop = || as_alice(stage, "soundstage stop own; soundstage stop usual").success().len();
    stop();
    assert_eq!(send("own"), ["the-callers-own-key-0123456789"; 2]);

    // The caller's values are lost with the daemon, and none of the daemon's takes their place.
    stop();
    daemon.kill();
    let _daemon = start();
    assert_eq!((send("usual"), send("own")), (vec![REAL.into(), "none".into()], vec![]));
    as_alice(stage, "OTHER=given-again-0123456789 soundstage exec --name own --secret OTHER=other.test -- true")
        .success();
    assert_eq!(send("own"), ["given-again-0123456789"]);
    as_alice(stage, "KEY=x soundstage exec --name usual --secret KEY=other.test -- true").exits(125, &["contradicts"]);
    assert_eq!(stage.sh(&format!("grep -rlsa -D skip -e {REAL} -e callers-own ~/daemon ~/daemon.log")).stdout, "");
}

#[test]
fn the_daemons_tokens_and_key_are_hidden_in_a_folder_that_is_shown_as_user() {
    let mut stage = Stage::new(User::Ordinary);
    let _daemon = Daemon::with_mutual_tls(&mut stage, "--volume $HOME:/shown:ro");
    assert_eq!(
        stage.sh("soundstage shell -c 'cat /shown/tokens /shown/tls/server.key; ls /shown/tls/ca.pem'").success(),
        "/shown/tls/ca.pem"
    );
}

#[test]
fn a_permitted_backend_can_be_docker_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let engine = format!("DOCKER_HOST=unix://{}", crate::conformance::fixture("ENGINE"));
    let _daemon = Daemon::start_with(stage, &engine, "--permit-backend docker --permit-image busybox");
    stage.write("file", "sent\n");
    let script =
        "soundstage shell --backend docker --image busybox:test -c 'test -e /.dockerenv && cat file >copy'; cat copy";
    assert_eq!((as_alice(stage, script).success(), sandboxes(stage)), ("sent", 0));
}

#[test]
fn a_callers_workspace_does_not_uncover_the_operators_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("../base/.env", "API_KEY=canary");
    let _daemon = Daemon::start(stage, "--volume base:/workspace --cow --permit-path project");
    create(stage, &json!({ "name": "box", "workspace": stage.project }));
    assert_eq!(output(stage, "box", "cat /workspace/.env; true"), "");
}
