//! Profiles, `--github-repo` and `allow`. Every host outside is `programs/providers.py`, on the stage's closed network.

mod agents;
mod files;
mod github;
mod home;
mod session;

use crate::gateway::received;
use crate::stage::{Background, PUBLIC_ADDRESS, Stage};

/// Made up, as is the token.
const KEY: &str = "sk-made-up-0f3c9a1b7e5d4c2a8b6f0e1d3c5a7b9e";
const TOKEN: &str = "ghp_madeup5d4c2a8b6f0e1d3c5a7b9e2d4f6a8c01";
/// `x-access-token:` and the token, as git sends them.
const BASIC: &str = "eC1hY2Nlc3MtdG9rZW46Z2hwX21hZGV1cDVkNGMyYThiNmYwZTFkM2M1YTdiOWUyZDRmNmE4YzAx";
const NAMES: &str = "public.test other.test github.com api.github.com codeload.github.com raw.githubusercontent.com \
                     api.openai.com api.anthropic.com generativelanguage.googleapis.com registry.npmjs.org";

/// Its certificate is for [`NAMES`], and the stage's machine trusts it.
fn providers(stage: &Stage) -> Background {
    let names = Vec::from_iter(NAMES.split(' ').map(|name| format!("DNS:{name}"))).join(",");
    let certify = format!(
        "cd ~; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=World \
         -addext subjectAltName={names} -keyout key.pem -out cert.pem"
    );
    stage.sh(&certify).success();
    stage.administer(&format!(
        "echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
        echo '{PUBLIC_ADDRESS} {NAMES}' >>/etc/hosts
        mount --bind ../cert.pem /etc/ssl/certs/ca-certificates.crt"
    ));
    stage.background("python3 $PROGRAMS/providers.py ~/cert.pem ~/key.pem 2>/dev/null")
}

/// Starts GitHub too, and makes the project a checkout of `acme/webapp` with an SSH remote.
fn with_github(stage: &Stage) -> [Background; 2] {
    let servers = [
        providers(stage),
        stage.background("sh -c 'echo ready; exec soundstage clone serve github:small-project >/dev/null'"),
    ];
    stage.write("../.gitconfig", "[user]\nname = Ada \\\"A\\\" Example\nemail = ada@example.com\n");
    let checkout = format!(
        "until curl -s localhost:4470 >/dev/null; do sleep 0.05; done
        git clone -q https://x:{TOKEN}@github.com/acme/webapp.git . && git remote set-url origin git@github.com:acme/webapp.git"
    );
    stage.sh(&checkout).success();
    requests(stage);
    servers
}

/// `METHOD HOST/PATH CREDENTIAL` for each that has arrived outside since the last call.
fn requests(stage: &Stage) -> Vec<String> {
    received(stage, "/line")
}

/// Asks GitHub itself.
fn on_github(stage: &Stage, path: &str) -> serde_json::Value {
    stage.sh(&format!("curl -s -H 'Authorization: token {TOKEN}' localhost:4470/repos/{path}")).json()
}

fn write_profile(stage: &Stage, name: &str, text: &str) {
    stage.write(format!("../.config/soundstage/profiles/{name}.toml"), text);
}

/// Takes pairs of keys and of what they must bring to the screen.
fn at_a_terminal(stage: &Stage, steps: &[(&str, &str)]) -> String {
    let mut command = stage.command();
    command.arg("python3").arg(stage.path("programs/screen.py"));
    crate::stage::Ran::of(command.args(steps.iter().flat_map(|(keys, shown)| [keys, shown]))).success().into()
}
