use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use soundstage_engine::{Endpoint, Engine};
use tempfile::tempdir;

use crate::fixture::{carries_everything, endpoint, shell, socket, with_path};

/// A port on loopback that leads to the engine. With a folder of certificates, it demands TLS and a client's one.
struct Forwarder {
    process: Child,
    address: String,
}

impl Forwarder {
    fn start(certificates: Option<&Path>) -> Self {
        let mut socat = Command::new("setpriv");
        socat.args(["--pdeathsig", "KILL", "socat", "-d", "-d", "-t", "60"]).stderr(Stdio::piped());
        match certificates {
            Some(folder) => socat
                .current_dir(folder)
                .arg("OPENSSL-LISTEN:0,bind=127.0.0.1,fork,cert=server.pem,key=server.key,cafile=ca.pem"),
            None => socat.arg("TCP-LISTEN:0,bind=127.0.0.1,fork"),
        };
        let mut process = socat.arg(format!("UNIX-CONNECT:{}", socket())).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let port = log.find(|line| line.contains("listening on")).unwrap().rsplit(':').next().unwrap().to_owned();
        std::thread::spawn(|| log.count());
        Self { process, address: format!("tcp://127.0.0.1:{port}") }
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn certificates() -> tempfile::TempDir {
    let folder = tempdir().unwrap();
    shell(
        folder.path(),
        "new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 -out $1.pem \"${@:2}\"; }
         leaf() { new \"$@\" -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE; }
         new ca -keyout ca.key; new other -keyout other.key
         leaf cert -keyout key.pem; leaf server -keyout server.key -addext subjectAltName=IP:127.0.0.1",
    );
    folder
}

#[test]
fn plain_tcp_carries_everything() {
    carries_everything(&Endpoint::parse(&Forwarder::start(None).address).unwrap());
}

#[test]
fn tls_carries_everything_and_checks_both_ends() {
    let folder = certificates();
    let (forwarder, path) = (Forwarder::start(Some(folder.path())), folder.path().to_str().unwrap());
    let with =
        |switch| endpoint(&[("DOCKER_HOST", &forwarder.address), (switch, "1"), ("DOCKER_CERT_PATH", path)]).unwrap();
    carries_everything(&with("DOCKER_TLS_VERIFY"));
    assert!(Engine::connect(&with("NO_TLS")).unwrap_err().hint().unwrap().contains("DOCKER_TLS_VERIFY"));

    let failure_after = |change| {
        shell(folder.path(), change);
        Engine::connect(&with("DOCKER_TLS_VERIFY")).unwrap_err().to_string()
    };
    assert!(failure_after("mv ca.pem real.pem; cp other.pem ca.pem").contains("UnknownIssuer"));
    assert!(Engine::connect(&with("DOCKER_TLS")).is_ok());
    assert!(failure_after("mv real.pem ca.pem; echo noise >key.pem").contains("key.pem"));
    assert!(failure_after("rm cert.pem key.pem").starts_with("cannot reach Docker"));
}

#[test]
fn contexts_are_chosen_as_the_docker_command_chooses() {
    let (folder, unix) = (certificates(), format!("unix://{}", socket()));
    let (forwarder, home) = (Forwarder::start(Some(folder.path())), folder.path().to_str().unwrap());
    let tcp = forwarder.address.as_str();
    shell(
        folder.path(),
        &format!(
            "export DOCKER_HOST={unix}; docker context create near --docker host={unix}
             docker context create far --docker host={tcp},ca=ca.pem,cert=cert.pem,key=key.pem
             docker context create lax --docker host={tcp},skip-tls-verify=true,cert=cert.pem,key=key.pem
             unset DOCKER_HOST; docker context use near; sed -i '1s/^/\\xef\\xbb\\xbf/' .docker/config.json"
        ),
    );
    let chosen = |more: &[(&str, &str)]| endpoint(&[more, &[("HOME", home)]].concat());
    for (variables, expected) in [
        (&[("DOCKER_HOST", "")][..], unix.as_str()),
        (&[("DOCKER_CONTEXT", "far")], tcp),
        (&[("DOCKER_CONTEXT", "lax")], tcp),
        (&[("DOCKER_CONTEXT", "far"), ("DOCKER_HOST", &unix)], &unix),
        (&[("HOME", "/absent"), ("DOCKER_CONFIG", &format!("{home}/.docker"))], &unix),
    ] {
        let endpoint = chosen(variables).unwrap();
        assert_eq!(endpoint.to_string(), expected);
        assert!(Engine::connect(&endpoint).unwrap().get("/version").unwrap()["Version"].is_string());
    }
    assert_eq!(chosen(&[("DOCKER_CONTEXT", "default")]).unwrap().to_string(), "unix:///var/run/docker.sock");
    assert_eq!(chosen(&[("DOCKER_CONTEXT", "nope")]).unwrap_err().to_string(), "there is no Docker context `nope`");
    fs::write(folder.path().join(".docker/config.json"), "{").unwrap();
    assert!(chosen(&[]).unwrap_err().to_string().contains("config.json is not JSON"));
}

#[test]
fn ssh_carries_everything_and_its_complaint_is_shown() {
    let folder = tempdir().unwrap();
    let stand_in = r#"cat >ssh <<'END'
#!/bin/bash
[[ $* == *' -l me -p2222 -- engine.test docker '* ]] || { printf 'Welcome\nPermission denied (publickey).\n' >&2; exit 255; }
while [[ $1 != -- ]]; do shift; done
DOCKER_CONFIG=${0%/*} exec "${@:3}"
END
chmod +x ssh"#;
    shell(folder.path(), stand_in);
    if with_path(|| format!("{}:{}", folder.path().display(), env::var("PATH").unwrap())) {
        let at = |user| Endpoint::parse(&format!("ssh://{user}@engine.test:2222{}", socket())).unwrap();
        carries_everything(&at("me"));
        assert!(Engine::connect(&at("you")).unwrap_err().to_string().ends_with(": Permission denied (publickey)."));
    }
}
