//! What is special about the `kubernetes` backend, on the cluster of `scripts/with-cluster`. The conformance suite has
//! the rest.

mod access;
mod bad_input;
mod daemon;
mod isolation;
mod losses;
mod runs;

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use crate::conformance::{Setting, fixture};
use crate::stage::{Background, Stage, eventually};

/// Gives the stage `kubectl`, a way to the cluster, and a kubeconfig with a namespace of its own.
pub(crate) fn join_the_cluster(stage: &mut Stage) {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let cluster = fixture("CLUSTER");
    let namespace = format!("test-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    let config = std::fs::read_to_string(format!("{cluster}/kubeconfig")).unwrap();
    stage.write("../.kube/config", &config.replace("user: admin}", &format!("user: admin, namespace: {namespace}}}")));
    stage.administer(&format!("ln -s {cluster}/bin/kubectl {}", stage.path("bin").display()));
    stage.servers.push(forwarder(stage));
    stage.sh(&format!("kubectl create namespace {namespace}")).success();
    let images = ["SOUNDSTAGE_IMAGE", "SOUNDSTAGE_INIT_IMAGE"].map(|name| (name, "busybox:test".into()));
    stage.env.extend(images.into_iter().chain([("NAMESPACE", namespace)]));
}

/// Each connection is a child of it.
fn forwarder(stage: &Stage) -> Background {
    let listen = "TCP-LISTEN:6443,bind=127.0.0.1,fork,nodelay,reuseaddr,backlog=128";
    let forward = format!("socat -b 131072 {listen} UNIX:{}/api.sock 2>/dev/null", fixture("CLUSTER"));
    let forwarder = stage.background(&format!("sh -c 'echo ready; exec {forward}'"));
    eventually("the forwarder listens", || stage.sh("true </dev/tcp/127.0.0.1/6443").code == 0);
    forwarder
}

fn setting() -> Setting {
    Setting::new("kubernetes_as_user")
}

/// Those that nobody has deleted. A node takes a moment to clear the others away.
pub(crate) fn pods(stage: &Stage) -> Vec<Value> {
    let mut all = stage.sh("kubectl get pods -o json").json()["items"].as_array().unwrap().clone();
    all.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    all
}

#[track_caller]
fn apply(stage: &Stage, yaml: &str) {
    stage.write("../applied.yaml", yaml);
    stage.sh("kubectl apply -f ../applied.yaml").success();
}
