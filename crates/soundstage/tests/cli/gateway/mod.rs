//! Rules, secrets, routes and the trace. Every host outside is `programs/world.py`, on the stage's closed network.

mod policy;
mod search;
mod secrets;
mod streams;
mod trace;

use std::fs;

use serde_json::Value;

use crate::stage::{Background, PUBLIC_ADDRESS, Stage};

/// Made up.
pub(crate) const REAL: &str = "sk-test-0f3c9a1b7e5d4c2a8b6f0e1d3c5a7b9e2d4f6a8c";
const NAMES: &str = "public.test other.test a.public.test api.github.com api.openai.com api.anthropic.com \
                     generativelanguage.googleapis.com";

/// Its certificate is for [`NAMES`] and `far.example`, which only its proxy knows. The stage's machine trusts it.
pub(crate) fn world(stage: &Stage) -> Background {
    let names = Vec::from_iter(NAMES.split(' ').chain(["far.example", "localhost"]).map(|name| format!("DNS:{name}")));
    stage
        .sh(&format!(
            "cd ~; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=World \
             -addext subjectAltName={} -keyout key.pem -out cert.pem",
            names.join(",")
        ))
        .success();
    stage.administer(&format!(
        "echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
        echo '{PUBLIC_ADDRESS} {NAMES} wrong.test' >>/etc/hosts
        printf 'passwd: files\\ngroup: files\\nhosts: files dns\\n' >/etc/nsswitch.conf
        echo nameserver 127.0.0.1 >../resolv.conf; mount --bind ../resolv.conf /etc/resolv.conf
        mount --bind ../cert.pem /etc/ssl/certs/ca-certificates.crt"
    ));
    stage.background("python3 $PROGRAMS/world.py ~/cert.pem ~/key.pem 2>/dev/null")
}

/// What is at this JSON pointer in each thing that the world has received, since the last call.
pub(crate) fn received(stage: &Stage, pointer: &str) -> Vec<String> {
    let log = fs::read_to_string(stage.home.join("received")).unwrap_or_default();
    let _ = fs::remove_file(stage.home.join("received"));
    let field = |line| Some(serde_json::from_str::<Value>(line).unwrap().pointer(pointer)?.clone());
    log.lines().filter_map(field).map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)).collect()
}

/// Runs a script in a sandbox. The options are as a shell reads them, and `KEY` outside is [`REAL`]. In the script,
/// `status` is curl that prints only the status.
fn exec(stage: &Stage, options: &str, script: &str) -> crate::stage::Ran {
    stage.write("script", &format!("status() {{ curl -s -o /dev/null -w '%{{http_code}} ' \"$@\"; }}\n{script}"));
    stage.sh(&format!("KEY={REAL} soundstage exec {options} -- bash script"))
}

/// Takes the rest of the config, and a criterion's check.
fn write_scenario(stage: &Stage, config: &str, check: &str) {
    let text =
        format!("# A\n## Prompt\nDo it.\n## Success Criteria\n- [D] It holds => `{check}`\n## Config\n{config}\n");
    stage.write("a.md", &text);
}
