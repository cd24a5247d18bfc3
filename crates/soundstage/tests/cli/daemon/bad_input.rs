use serde_json::json;

use super::{Daemon, TOKEN, as_alice, call, make_certificates, sandboxes};
use crate::stage::{Stage, User};

#[test]
fn a_daemon_that_is_set_up_wrongly_does_not_start_as_user() {
    let stage = &Stage::new(User::Ordinary);
    make_certificates(stage);
    stage.write("tokens", "fine-token-0123456789\none two canary\n");
    stage.write("empty", "# None\n");
    for (command, said) in [
        ("soundstage serve --listen 0.0.0.0:8843", "--behind-proxy"),
        ("soundstage serve --tls-cert ~/tls/server.pem --tls-key ~/tls/client.key", "will not do as the key of"),
        ("soundstage serve --tls-cert ~/tls/server.pem", "has no private key"),
        ("soundstage serve --tls-cert absent", "cannot read absent"),
        ("soundstage serve --token-file tokens", "tokens:2: expected TOKEN, or NAME TOKEN"),
        ("soundstage serve --token-file empty", "has no token"),
        ("soundstage serve --secret ABSENT=example.com", "ABSENT"),
        ("soundstage serve --define-preset a=absent", "absent"),
        ("soundstage serve --permit-host localhost", "name one of the host's ports"),
        ("soundstage serve --allow-origin '*'", "expected a URL"),
        ("SANDBOX_CONTAINER_URL_PATTERN=https://a soundstage serve", "{port}"),
        ("soundstage serve --remote http://localhost", "does not work with --remote"),
    ] {
        let ran = stage.sh(command);
        ran.exits(2, &[said]);
        assert!(!ran.stderr.contains("canary"));
    }
}

#[test]
fn malformed_oversized_and_slow_requests_are_refused_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--request-timeout 1s");
    for (spec, said) in [
        (json!("text"), "expected struct Spec"),
        (json!({ "memroy": "1g" }), "unknown field `memroy`"),
        (json!({ "env": { "A": 1 } }), "env.A"),
        (json!({ "env": { "A=B": "" } }), "in its name"),
        (json!({ "memory": "lots" }), "memory: `lots` will not do"),
        (json!({ "name": "../up" }), "letters, digits"),
        (json!({ "name": "0123456789abcdef0123" }), "form of an id"),
        (json!({ "lifetime": "-1" }), "lifetime"),
        (json!({ "clones": ["gitlab"] }), "gitlab"),
        (json!({ "clones": ["github"], "net": "none" }), "--net none"),
        (json!({ "preset": "absent" }), "no preset called absent"),
        (json!({ "deny": vec!["a.example"; 2000] }), "more than 1024"),
        (json!({ "labels": { "a": "b".repeat(20_000) } }), "labels"),
    ] {
        let (status, refusal) = call(stage, "POST /v1/sandboxes", &spec);
        assert!(status == 400 && refusal["message"].as_str().unwrap().contains(said), "{status} {refusal}");
    }
    let script = r"status() { api $@ -o /dev/null -w '%{http_code} '; }
        status POST /v1/sandboxes -d '{'; status POST /v1/sandboxes -d '{}{}'; status PATCH /v1/sandboxes; status GET /v1/link
        head -c 40000000 /dev/zero >large; status POST /v1/sandboxes -T large
        printf '[%.0s' {1..9999} >deep; status POST /v1/sandboxes -d @deep";
    assert_eq!(as_alice(stage, script).success(), "400 400 405 400 413 400");

    // Each prints the start of the answer, once the daemon has hung up.
    let head = format!(r"POST /v1/sandboxes HTTP/1.1\r\nHost: a\r\nX-API-Key: {TOKEN}\r\n");
    let script = format!(
        r#"trap '' PIPE; send() {{ exec 3<>/dev/tcp/127.0.0.1/8843; eval "$1" >&3 2>/dev/null & echo "[$(cat <&3 | cut -c10-12 | head -n 1)]"; }}
        send true >1 & send "printf 'GET / HT'" >2 & send "printf 'nonsense\r\n\r\n'" >3 &
        send "printf '{head}Content-Length: 999\r\n\r\n'; while printf ' '; do sleep 0.2; done" >4 &
        send "printf 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'" >/dev/null & wait; cat 1 2 3 4 | xargs"#
    );
    assert_eq!(stage.sh(&script).success(), "[] [] [400] [408]");
    assert_eq!(sandboxes(stage), 0);
}
