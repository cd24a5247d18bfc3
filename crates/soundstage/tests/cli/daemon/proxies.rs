//! The daemon behind a real nginx and a real Traefik, with the files in `deploy`.

use std::fs;

use super::{Daemon, TOKEN, make_certificates};
use crate::stage::{REPOSITORY, Stage, User, eventually};

const PUBLIC: &str = "https://public.test";

/// Copies a file of `deploy` into the project, with this stage's host name and folders.
fn configure(stage: &Stage, file: &str) -> String {
    let text = fs::read_to_string(format!("{REPOSITORY}/deploy/{file}")).unwrap();
    let text =
        text.replace("sandboxes.example.com", "public.test").replace(r"sandboxes\.example\.com", r"public\.test");
    let text = text.replace("/etc/soundstage", &stage.home.display().to_string());
    stage.write(file, &text.replace("/etc/traefik", &stage.project.join("traefik").display().to_string()));
    text
}

/// `proxy` is its command, from conda's folder.
fn serves_two_sandboxes(mut stage: Stage, proxy: &str) {
    let (tools, clients) = (stage.path("tools").display().to_string(), stage.path("clients").display().to_string());
    stage.administer(&format!(
        "mkdir -m 755 {tools}; mount --bind {REPOSITORY}/.tools/proxies {tools}
        echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start"
    ));
    make_certificates(&stage);
    let options = format!("--behind-proxy --public-url {PUBLIC} --domain public.test --volume {clients}:/clients:ro");
    let _daemon = Daemon::start(&stage, &options);
    let _proxy = stage.background(&format!("sh -c 'echo ready; exec {tools}/{proxy} >&2'"));
    let authority = stage.home.join("tls/ca.pem").display().to_string();
    stage.env.extend([("SOUNDSTAGE_REMOTE", PUBLIC.into()), ("SOUNDSTAGE_TOKEN", TOKEN.into())]);
    stage.env.extend(["SOUNDSTAGE_CA_CERT", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"].map(|it| (it, authority.clone())));
    eventually("the proxy answers", || stage.sh(&format!("curl -fs {PUBLIC}/healthz")).code == 0);

    let bulk = "set -eo pipefail; mkdir empty; cd empty; head -c 5M /dev/urandom >../big
        soundstage exec -- cat <../big | cmp - ../big";
    stage.sh(bulk).success();
    let api = format!("curl -fsS -H 'Authorization: Bearer {TOKEN}' {PUBLIC}/v1/sandboxes");
    let [one, two] = ["one", "two"].map(|name| {
        let serve = format!("node /clients/proxies/sockets.mjs serve {name} >/tmp/log 2>&1 &");
        let wait = "until grep -qs ready /tmp/log; do sleep 0.1; done";
        stage.sh(&format!("cd empty; soundstage shell --name {name} -c '{serve} {wait}'")).success();
        let urls = stage.sh(&format!("{api}/{name}/ports/3000")).json();
        ["by_path", "by_subdomain"].map(|by| urls[by].as_str().unwrap().replace("https:", "wss:"))
    });
    let file = format!("{api}/one/file?path=/tmp/big");
    stage.sh(&format!("set -eo pipefail; {file} -T big; {file} | cmp - big")).success();

    let ((host, _), (_, others_token)) = (one[1].split_once('?').unwrap(), two[1].split_once('?').unwrap());
    let urls = [&one[0], &format!("{}a%2Fb?c=d", two[0]), &one[1], &two[1], &format!("{host}?{others_token}")];
    let said =
        stage.sh(&format!("node {clients}/proxies/sockets.mjs call {}", urls.map(|url| format!("'{url}'")).join(" ")));
    assert_eq!(said.success(), "one/\ntwo/a%2Fb?c=d\none/\ntwo/\nError: Unexpected server response: 401");
}

#[test]
fn nginx_from_conda_needs_one_location_as_user() {
    let stage = Stage::new(User::Ordinary);
    assert_eq!(configure(&stage, "nginx.conf").matches("location ").count(), 1);
    let folders = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let process = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
    stage
        .write("main.conf", &format!("{process} http {{ {} access_log off; include nginx.conf; }}", folders.join(" ")));
    serves_two_sandboxes(stage, "sbin/nginx -e stderr -p $PWD -c main.conf");
}

#[test]
fn traefik_from_conda_needs_one_router_as_user() {
    let stage = Stage::new(User::Ordinary);
    configure(&stage, "traefik/traefik.yml");
    assert_eq!(configure(&stage, "traefik/soundstage.yml").matches("rule: ").count(), 1);
    serves_two_sandboxes(stage, "bin/traefik --configFile traefik/traefik.yml");
}
