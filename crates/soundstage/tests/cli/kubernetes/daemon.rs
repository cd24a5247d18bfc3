//! The daemon with pods: its warm pool, and `deploy/kubernetes`.

use rustix::process::Signal;
use serde_json::json;

use super::{pods, setting};
use crate::daemon::{Daemon, TOKEN, as_alice, create, output};
use crate::stage::{REPOSITORY, eventually};

fn warm(daemon: &Daemon) -> Vec<String> {
    daemon
        .log()
        .iter()
        .filter(|line| line["event"] == "warm")
        .map(|line| line["pod"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_warm_pod_serves_one_sandbox_and_is_replaced() {
    let setting = setting();
    let pod_of = |made: &serde_json::Value| {
        let record = setting.json(&format!("../daemon/sandboxes/{}/pod.json", made["id"].as_str().unwrap()));
        record["pod"].as_str().unwrap().to_owned()
    };
    let mut daemon = Daemon::start(&setting, "--warm 1 --orphan-timeout 1m");
    eventually("a pod is ready", || warm(&daemon).len() == 1);
    assert!(as_alice(&setting, "api GET /metrics").success().contains("soundstage_warm_pods 1"));
    let other = create(&setting, &json!({"name": "other", "memory": "1g"}));
    let first = create(&setting, &json!({"name": "first", "clones": ["github"], "env": {"MINE": "yes"}}));
    assert_eq!((pod_of(&first), warm(&daemon).contains(&pod_of(&other))), (warm(&daemon)[0].clone(), false));
    let script = format!("echo $MINE; wget -qO- api.github.com/rate_limit >/dev/null; sleep {} &", setting.mark());
    assert_eq!(output(&setting, "first", &script), "yes");

    // One that is deleted is never lent.
    eventually("another is ready", || warm(&daemon).len() == 2);
    setting.run(&format!("kubectl delete pod {}", warm(&daemon)[1])).success();
    eventually("it is replaced", || warm(&daemon).len() == 3);
    daemon.process.signal(Signal::TERM);
    assert_eq!(daemon.process.exit_code(), Some(0));
    assert_eq!(pods(&setting).len(), 2, "the two sandboxes'");

    let daemon = Daemon::start(&setting, "--warm 1");
    eventually("a pod is ready", || warm(&daemon).len() == 4);
    assert_eq!((output(&setting, "first", "echo $MINE").as_str(), setting.sleepers()), ("yes", 1));
    daemon.kill();
    eventually("the warm one ends", || pods(&setting).iter().any(|pod| pod["status"]["phase"] == "Succeeded"));
    setting.run("SOUNDSTAGE_IMAGE= soundstage serve --backend native --warm 1").exits(2, &["--warm", "kubernetes"]);
}

/// The node has no registry with the daemon's image, and no storage. So a volume brings the program into Debian's.
const OVERLAY: &str = "resources: [base, volumes.yaml]
images: [{name: soundstage, newName: debian, newTag: test}]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: soundstage, namespace: soundstage}
      spec: {template: {spec: {volumes: [{name: program, persistentVolumeClaim: {claimName: program}}], containers: [{name: daemon,
        volumeMounts: [{name: program, mountPath: /usr/local/bin/soundstage, subPath: soundstage}],
        env: [{name: SOUNDSTAGE_TOKEN, value: TOKEN}, {name: SOUNDSTAGE_IMAGE, value: 'busybox:test'},
          {name: SOUNDSTAGE_INIT_IMAGE, value: 'busybox:test'}]}]}}}";

#[test]
fn the_deployed_daemon_serves_a_sandbox_under_its_own_account() {
    let setting = setting();
    let [state, program] = ["state", "program"].map(|name| setting.path(name).display().to_string());
    let built = env!("CARGO_BIN_EXE_soundstage");
    setting.administer(&format!(
        "mkdir -m 777 {state} {program}; cp -l {built} {program} || cp {built} {program}
        mkdir ../overlay; cp -r {REPOSITORY}/deploy/kubernetes ../overlay/base; chmod -R a+rwX ../overlay"
    ));
    let storage = "accessModes: [ReadWriteOnce]";
    let volume = |claim: &str, path: &str| {
        format!(
            "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {claim}}}, spec: {{{storage}, capacity: {{storage: 20Gi}},
              hostPath: {{path: {path}}}, claimRef: {{namespace: soundstage, name: {claim}}}}}}}\n---\n"
        )
    };
    let claim = format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: program, namespace: soundstage}},
          spec: {{{storage}, resources: {{requests: {{storage: 1Gi}}}}}}}}"
    );
    setting
        .write("../overlay/volumes.yaml", &[volume("soundstage", &state), volume("program", &program), claim].concat());
    setting.write("../overlay/kustomization.yaml", &OVERLAY.replace("value: TOKEN", &format!("value: '{TOKEN}'")));
    setting.run("kubectl apply -k ../overlay").success();
    let reach = || {
        setting.run("kubectl -n soundstage rollout status deployment/soundstage --timeout 150s").success();
        let forward = setting.background(
            "sh -c 'echo ready; exec kubectl -n soundstage port-forward service/soundstage 8843 >/dev/null'",
        );
        eventually("it answers", || setting.sh("curl -f 127.0.0.1:8843/healthz").code == 0);
        forward
    };

    setting.write(setting.config(), "");
    let forward = reach();
    let script =
        "soundstage shell --name box --clone github -c 'wget -qO- api.github.com/rate_limit >~/limits; id -u; ls'";
    assert_eq!(as_alice(&setting, script).success(), "1000\nbusybox");
    drop(forward);
    setting.run("kubectl -n soundstage rollout restart deployment/soundstage").success();
    let _forward = reach();
    assert_eq!(output(&setting, "box", "grep -c remaining ~/limits"), "1");

    let account = "kubectl --as system:serviceaccount:soundstage:soundstage";
    for beyond in ["-n soundstage get pods", "-n soundstage-sandboxes get secrets", "get nodes"] {
        setting.run(&format!("{account} {beyond}")).exits(1, &["Forbidden"]);
    }
    let mut pod = setting.run("kubectl -n soundstage-sandboxes get pods -o json").json()["items"][0].take();
    pod["metadata"] = json!({"name": "looser", "namespace": "soundstage-sandboxes"});
    for (path, value, said) in [
        ("/spec/hostPID", json!(true), "shares no namespace"),
        ("/spec/volumes/0", json!({"name": "program", "hostPath": {"path": "/"}}), "only empty volumes"),
        ("/spec/securityContext/seccompProfile/type", json!("Unconfined"), "seccomp"),
        ("/spec/containers/0/securityContext/capabilities/add", json!(["NET_ADMIN"]), "no privileges"),
        ("/spec/initContainers/1/securityContext/capabilities/add", json!(["SYS_ADMIN"]), "no privileges"),
    ] {
        let (mut looser, (above, key)) = (pod.clone(), path.rsplit_once('/').unwrap());
        let above = looser.pointer_mut(above).unwrap();
        *(if above.is_array() { &mut above[0] } else { &mut above[key] }) = value;
        setting.write("../looser.json", &looser.to_string());
        setting.run(&format!("{account} create --dry-run=server -f ../looser.json")).exits(1, &[said]);
    }
    as_alice(&setting, "soundstage rm box").success();
    setting.run("kubectl delete -k ../overlay --wait=false").success();
}
