//! What every backend must do, written once. Scripts inside use only what both busybox and Debian have.

use std::ops::Deref;
use std::{env, fs};

use rustix::process::Signal;
use serde_json::Value;

use crate::daemon::Daemon;
use crate::stage::{Ran, Stage, User, eventually, send, status};

/// Runs each function on a fresh `Setting` of each kind. Those after `isolated:` leave out `local`, and those after
/// `shared:` a remote engine, a pod and a daemon, whose workspace is a copy. A daemon is reached over mutual TLS.
macro_rules! conformance {
    (all: $($test:ident),* $(,)?) => {
        conformance!(@each [$($test),*] [native_as_root native_as_user native_image_as_root native_image_as_user
            docker_as_user docker_image_as_root docker_remote_as_user kubernetes_as_user local_as_user daemon_as_user]);
    };
    (isolated: $($test:ident),* $(,)?) => {
        conformance!(@each [$($test),*] [native_as_root native_as_user native_image_as_root native_image_as_user
            docker_as_user docker_image_as_root docker_remote_as_user kubernetes_as_user daemon_as_user]);
    };
    (shared: $($test:ident),* $(,)?) => {
        conformance!(@each [$($test),*] [native_as_root native_as_user native_image_as_root native_image_as_user
            docker_as_user docker_image_as_root docker_image_as_user]);
    };
    (limited: $($test:ident),* $(,)?) => {
        conformance!(@each [$($test),*] [native_as_root native_image_as_root docker_as_user docker_remote_as_user
            kubernetes_as_user local_as_root daemon_as_root]);
    };
    (@each [$($test:ident),*] $kinds:tt) => {$(conformance!(@one $test $kinds);)*};
    (@one $test:ident [$($kind:ident)*]) => {
        mod $test {$(
            #[test]
            fn $kind() {
                super::$test(&crate::conformance::Setting::new(stringify!($kind)));
            }
        )*}
    };
}

mod commands;
mod files;
mod layers;
mod lifecycle;
mod limits;
mod mounts;
mod network;
mod secrets;
mod tools;

/// `box` runs a script in the sandbox of that name, with any options first.
const PRELUDE: &str = r#"set -euo pipefail
box() { soundstage shell --name box "${@:1:$#-1}" -c "${!#}"; }
"#;

/// A stage whose variables choose a backend.
pub(crate) struct Setting {
    pub(crate) stage: Stage,
}

impl Deref for Setting {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.stage
    }
}

pub(crate) fn fixture(name: &str) -> String {
    env::var(format!("SOUNDSTAGE_TEST_{name}"))
        .expect("`scripts/test` starts the engine or the cluster that this needs")
}

impl Setting {
    /// `kind` is a backend or `daemon`, then `image` or `remote` if so, and then who starts it.
    pub(crate) fn new(kind: &str) -> Self {
        let mut stage = Stage::new(if kind.ends_with("as_root") { User::Root } else { User::Ordinary });
        let (backend, is_remote) = (kind.split('_').next().unwrap(), kind.contains("remote"));
        if backend == "daemon" {
            let daemon = Daemon::with_mutual_tls(&mut stage, "--permit-publish");
            stage.servers.push(daemon.process);
        } else {
            stage.env.push(("SOUNDSTAGE_BACKEND", backend.into()));
        }
        if backend == "docker" {
            stage.env.push(("DOCKER_HOST", format!("unix://{}", fixture("ENGINE"))));
        }
        if backend == "kubernetes" {
            crate::kubernetes::join_the_cluster(&mut stage);
            stage.env.push(("SOUNDSTAGE_ORPHAN_TIMEOUT", "15s".into()));
        }
        if kind.contains("image") || is_remote {
            let archive = || format!("{}/busybox-saved.tar", fixture("IMAGES"));
            stage.env.push(("SOUNDSTAGE_IMAGE", if backend == "docker" { "busybox:test".into() } else { archive() }));
        }
        if kind == "native_image_as_user" {
            stage.give_subordinate_ids();
        }
        if is_remote {
            let listen = format!("socat -t 600 TCP-LISTEN:2375,bind=127.0.0.1,fork,nodelay UNIX:{}", fixture("ENGINE"));
            let forwarder = stage.background(&format!("sh -c 'echo ready; exec {listen}'"));
            eventually("the forwarder listens", || stage.sh("true </dev/tcp/127.0.0.1/2375").code == 0);
            stage.servers.push(forwarder);
            stage.env.push(("DOCKER_HOST", "tcp://127.0.0.1:2375".into()));
        }
        stage.sh("cp /bin/busybox busybox").success();
        Self { stage }
    }

    pub(crate) fn is_on_a_daemon(&self) -> bool {
        self.env.iter().any(|(name, _)| *name == "SOUNDSTAGE_REMOTE")
    }

    /// Whatever any state folder still has of sandboxes.
    pub(crate) fn leftovers(&self) -> String {
        self.run("find ~ -path '*/sandboxes/*' -o -path '*/layers/*' -o -path '*/remote/*/*'").success().into()
    }

    pub(crate) fn use_image(&mut self, image: String) {
        self.stage.env.push(("SOUNDSTAGE_IMAGE", image));
    }

    /// Runs a script on the host, which stops at its first failure.
    pub(crate) fn run(&self, script: &str) -> Ran {
        self.sh(&format!("{PRELUDE}{script}"))
    }

    /// Runs a script in the sandbox called `box`.
    pub(crate) fn within(&self, script: &str) -> Ran {
        let mut command = self.command();
        Ran::of(command.args([
            "timeout",
            "--kill-after=5",
            "180",
            "soundstage",
            "shell",
            "--name",
            "box",
            "-c",
            script,
        ]))
    }

    pub(crate) fn make(&self, options: &str) -> Ran {
        let ran = self.run(&format!("box {options} true"));
        ran.success();
        ran
    }

    /// What `ls` says of `box`.
    pub(crate) fn listed(&self) -> Value {
        let all = self.sh("soundstage ls -o json").json();
        all.as_array().unwrap().iter().find(|listed| listed["name"] == "box").cloned().unwrap_or_default()
    }

    pub(crate) fn kill_the_keeper(&self) {
        let keeper = self.listed()["pid"].as_u64().unwrap() as u32;
        send(Signal::KILL, keeper);
        eventually("the keeper has gone", || status(keeper).is_none());
    }

    /// An argument for `sleep` that no other test uses.
    pub(crate) fn mark(&self) -> String {
        format!("{}", 1_000_000 + std::os::unix::fs::MetadataExt::ino(&self.home.metadata().unwrap()))
    }

    /// How many processes on the whole machine are `sleep MARK`.
    pub(crate) fn sleepers(&self) -> usize {
        let wanted = format!("sleep\0{}\0", self.mark());
        let command_lines =
            fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
        command_lines.filter(|line| line == wanted.as_bytes()).count()
    }

    pub(crate) fn is_on_a_cluster(&self) -> bool {
        self.env.contains(&("SOUNDSTAGE_BACKEND", "kubernetes".into()))
    }

    /// The ids of this stage's containers or pods, running or not.
    pub(crate) fn containers(&self) -> Vec<String> {
        if self.is_on_a_cluster() {
            return crate::kubernetes::pods(self).iter().map(|pod| pod["metadata"]["name"].to_string()).collect();
        }
        let Ok(id) = self.state().join("id").read_link() else { return Vec::new() };
        let ran = self.sh(&format!("docker ps --all --quiet --filter label=soundstage.state={}", id.display()));
        ran.success().lines().map(str::to_owned).collect()
    }
}
