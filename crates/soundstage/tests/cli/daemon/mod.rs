//! `soundstage serve`, with real clients.

mod api;
mod bad_input;
mod client;
mod e2b;
mod life;
mod openhands;
mod permits;
mod ports;
mod prax;
mod proxies;
mod tools;

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::stage::{Background, Ran, Stage, eventually};

pub(crate) const URL: &str = "http://127.0.0.1:8843";
/// Alice's and Bob's.
pub(crate) const TOKEN: &str = "0123456789abcdef0123456789abcdef";
pub(crate) const OTHER_TOKEN: &str = "fedcba9876543210fedcba9876543210";

/// In `~/tls`: an authority `ca`, and what it signed for a `server` and a `client`. Each has a `.pem` and a `.key`.
const CERTIFICATES: &str = r#"set -e; mkdir -p ~/tls; cd ~/tls
    new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    $new -subj /CN=ca -keyout ca.key -out ca.pem -addext keyUsage=critical,keyCertSign
    for name in server client; do
        $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
            -addext 'subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:public.test,DNS:*.public.test'
    done"#;

/// It has a state folder of its own, `~/daemon`, and logs to `~/daemon.log`.
pub(crate) struct Daemon {
    pub(crate) process: Background,
    log: PathBuf,
}

impl Daemon {
    /// On [`URL`]. `options` are a shell's words.
    pub(crate) fn start(stage: &Stage, options: &str) -> Self {
        Self::start_with(stage, "", options)
    }

    /// `variables` are a shell's assignments.
    pub(crate) fn start_with(stage: &Stage, variables: &str, options: &str) -> Self {
        stage.write("../tokens", &format!("alice {TOKEN}\nbob {OTHER_TOKEN}\n"));
        let log = stage.home.join("daemon.log");
        let before = fs::read_to_string(&log).unwrap_or_default().len();
        let serve = format!("env -u SOUNDSTAGE_TOKEN SOUNDSTAGE_HOME=$HOME/daemon {variables} soundstage serve");
        let script = format!("echo ready; cd; exec {serve} --token-file tokens {options} >/dev/null 2>>daemon.log");
        let mut process = Background::start(stage.command().args(["bash", "-c", &script]));
        eventually("the daemon listens", || {
            let said = fs::read_to_string(&log).unwrap_or_default();
            assert!(process.0.try_wait().unwrap().is_none(), "{said}");
            said[before..].contains(r#""event":"listening""#)
        });
        Self { process, log }
    }

    /// The stage's commands then use it, as Alice.
    pub(crate) fn with_mutual_tls(stage: &mut Stage, options: &str) -> Self {
        make_certificates(stage);
        let tls = "--tls-cert tls/server.pem --tls-key tls/server.key --tls-client-ca tls/ca.pem";
        let daemon = Self::start(stage, &format!("{tls} {options}"));
        let file = |name| stage.home.join("tls").join(name).display().to_string();
        stage.env.extend([
            ("SOUNDSTAGE_REMOTE", "https://127.0.0.1:8843".into()),
            ("SOUNDSTAGE_TOKEN", TOKEN.into()),
            ("SOUNDSTAGE_CA_CERT", file("ca.pem")),
            ("SOUNDSTAGE_CLIENT_CERT", file("client.pem")),
            ("SOUNDSTAGE_CLIENT_KEY", file("client.key")),
        ]);
        daemon
    }

    pub(crate) fn log(&self) -> Vec<Value> {
        fs::read_to_string(&self.log).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// As `kill -9` does.
    pub(crate) fn kill(mut self) {
        self.process.signal(Signal::KILL);
        self.process.exit_code();
    }
}

pub(crate) fn make_certificates(stage: &Stage) {
    stage.sh(CERTIFICATES).success();
}

/// Runs a script that stops at its first failure. In it, `soundstage` and `api METHOD PATH [CURL OPTIONS]` use the
/// daemon on [`URL`] as Alice.
pub(crate) fn as_alice(stage: &Stage, script: &str) -> Ran {
    stage.sh(&format!(
        r#"set -euo pipefail; export SOUNDSTAGE_REMOTE={URL} SOUNDSTAGE_TOKEN={TOKEN}
        api() {{ curl -sS -H "Authorization: Bearer $SOUNDSTAGE_TOKEN" -X "$1" "{URL}$2" "${{@:3}}"; }}
        {script}"#
    ))
}

/// Makes a sandbox as Alice.
pub(crate) fn create(stage: &Stage, spec: &Value) -> Value {
    let (status, made) = call(stage, "POST /v1/sandboxes", spec);
    assert_eq!(status, 201, "{made}");
    made
}

/// As Alice. An answer in lines is given as a list.
pub(crate) fn call(stage: &Stage, route: &str, body: &Value) -> (u16, Value) {
    stage.write("../body", &if body.is_null() { String::new() } else { body.to_string() });
    let (method, path) = route.split_once(' ').unwrap();
    let ran = as_alice(
        stage,
        &format!(r"api {method} '{path}' --data-binary @../body -w '\n%{{http_code}}%{{content_type}}'"),
    );
    let (text, facts) = ran.success().rsplit_once('\n').unwrap();
    let mut values = serde_json::Deserializer::from_str(text).into_iter().map(Result::<Value, _>::unwrap);
    (facts[..3].parse().unwrap(), if facts.ends_with("ndjson") { values.collect() } else { values.next().unwrap() })
}

/// Runs a script in one of Alice's sandboxes, and gives its stdout.
#[track_caller]
pub(crate) fn output(stage: &Stage, sandbox: &str, script: &str) -> String {
    let (_, events) = call(stage, &format!("POST /v1/sandboxes/{sandbox}/commands"), &json!({ "script": script }));
    assert_eq!(events.as_array().and_then(|all| all.last()).map(|last| &last["code"]), Some(&json!(0)), "{events}");
    stream(&events, "stdout").trim().into()
}

pub(crate) fn stream(events: &Value, name: &str) -> String {
    events.as_array().unwrap().iter().filter(|it| it["event"] == name).map(|it| it["data"].as_str().unwrap()).collect()
}

/// The folders of the daemon's sandboxes.
pub(crate) fn sandboxes(stage: &Stage) -> usize {
    fs::read_dir(stage.home.join("daemon/sandboxes")).map_or(0, Iterator::count)
}
