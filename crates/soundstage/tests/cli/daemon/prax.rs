//! Prax's daemon API. Its client is in no registry, so `tests/clients/prax` sends the same requests.

use std::env;

use super::{Daemon, OTHER_TOKEN, TOKEN, URL, make_certificates, sandboxes};
use crate::stage::{Stage, User};

fn drive(stage: &Stage, part: &str) {
    let script = stage.path("clients/prax/drive.py");
    assert_eq!(
        stage.sh(&format!("python3 -B {} {part} {URL} {TOKEN} {OTHER_TOKEN}", script.display())).success(),
        "done"
    );
}

#[test]
fn commands_time_out_and_mark_what_is_cut_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "");
    drive(stage, "commands");
    assert_eq!(sandboxes(stage), 1);
}

#[test]
fn files_stay_in_the_users_folder_as_user() {
    let stage = &Stage::new(User::Ordinary);
    let _daemon = Daemon::start(stage, "--max-upload 1m");
    drive(stage, "files");
}

#[test]
fn users_and_tokens_are_kept_apart_as_user() {
    let stage = &Stage::new(User::Ordinary);
    stage.write("../prax.toml", "env = ['FROM=the-preset']");
    let options = "--define-preset prax=prax.toml --max-sandboxes-per-token 3 --volume ~/project:/workspace";
    let daemon = Daemon::start(stage, options);
    drive(stage, "users");

    daemon.kill();
    let _daemon = Daemon::start(stage, options);
    let read =
        |user| format!("curl -sS -H 'Authorization: Bearer {TOKEN}' '{URL}/v1/files/read?user_id={user}&path=secret'");
    assert_eq!(stage.sh(&format!("{}; {}", read("15550100"), read("bo"))).success(), "ann'sbo's");
}

#[test]
fn a_package_is_installed_in_an_image_as_root() {
    let stage = &Stage::new(User::Root);
    stage.write(
        "greeter/DEBIAN/control",
        "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n",
    );
    stage.write("greeter/usr/share/greeting", "hello\n");
    stage.write("sources.list", "deb [trusted=yes] file:/debs ./\n");
    let index = "dpkg-deb -f greeter.deb; echo Filename: greeter.deb; echo Size: $(stat -c %s greeter.deb)
        echo SHA256: $(sha256sum <greeter.deb | cut -c-64)";
    let build = "chmod -R go+rX greeter; mkdir -m 755 debs; cd debs; dpkg-deb -b ../greeter greeter.deb";
    stage.sh(&format!("set -e; {build}; ({index}) >Packages; chmod a+r *")).success();
    let images = env::var("SOUNDSTAGE_TEST_IMAGES").expect("run this under scripts/with-engine");
    let volumes = "--volume ~/project/debs:/debs:ro --volume ~/project/sources.list:/etc/apt/sources.list:ro";
    let _daemon = Daemon::start(stage, &format!("--image {images}/debian.tar --net none {volumes}"));
    drive(stage, "packages");
}

#[test]
fn its_variables_work_for_our_own_client_as_user() {
    let stage = &Stage::new(User::Ordinary);
    make_certificates(stage);
    let _daemon = Daemon::start(
        stage,
        "--tls-cert tls/server.pem --tls-key tls/server.key --tls-client-ca tls/ca.pem --env AT=far",
    );
    let with = |more: &str| {
        stage.sh(&format!(
            "export SANDBOX_DAEMON_URL=https://127.0.0.1:8843 SANDBOX_DAEMON_TOKEN={TOKEN} SANDBOX_TLS_VERIFY=~/tls/ca.pem
            export SANDBOX_CLIENT_CERT=~/tls/client.pem SANDBOX_CLIENT_KEY=~/tls/client.key
            {more} soundstage exec -- printenv AT"
        ))
    };
    assert_eq!(with("").success(), "far");
    assert_eq!(with("SANDBOX_TLS_VERIFY=true SSL_CERT_FILE=~/tls/ca.pem").success(), "far");
    with("SANDBOX_TLS_VERIFY=true").exits(125, &["certificate"]);
    let unverified = with("SANDBOX_TLS_VERIFY=false");
    unverified.exits(0, &["is not verified"]);
    assert_eq!(unverified.success(), "far");
    with("SANDBOX_DAEMON_TOKEN=wrong").exits(125, &["token"]);
    with("SANDBOX_CLIENT_CERT= SANDBOX_CLIENT_KEY=").exits(125, &["127.0.0.1:8843"]);
    with("SANDBOX_CLIENT_KEY=~/tls/server.key").exits(125, &["key"]);
}
