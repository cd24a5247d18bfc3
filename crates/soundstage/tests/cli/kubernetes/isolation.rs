//! What a pod is, and what it cannot reach.

use serde_json::json;

use super::{apply, pods, setting};
use crate::stage::eventually;

const NEIGHBOUR: &str =
    "{apiVersion: v1, kind: Pod, metadata: {name: neighbour}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: it, image: 'busybox:test', command: [sh, -c,
    'echo neighbour >/tmp/index.html; httpd -p 80 -h /tmp; nc -ll -p 81 -e touch /tmp/reached']}]}}";

#[test]
fn a_sandbox_and_a_second_pod_cannot_reach_each_other() {
    let mut setting = setting();
    setting.use_image("clients:test".into());
    eventually("the namespace has its account", || setting.sh("kubectl get serviceaccount default").code == 0);
    apply(&setting, NEIGHBOUR);
    setting.write("index.html", "sandbox");
    setting.run("box --net open './busybox httpd -p 80'; kubectl wait --for=condition=Ready pod/neighbour").success();
    let all = pods(&setting);
    let [theirs, own] = [0, 1].map(|index| all[index]["status"]["podIP"].as_str().unwrap());
    let from_neighbour = |command: &str| setting.sh(&format!("kubectl exec neighbour -- timeout 3 {command}"));
    // The cluster itself stops nothing.
    from_neighbour("nc 10.96.0.1 443").success();
    assert_eq!(from_neighbour(&format!("wget -qO- {theirs}")).success(), "neighbour");

    setting.within(&format!("./busybox wget -qO- {theirs}")).exits(1, &["403", theirs]);
    setting.within(&format!("curl -m 3 {theirs}:81; ./busybox wget -qO- 10.96.0.1:443")).exits(1, &["403"]);
    // With the interface up, a socket that is bound to it would go round the local route.
    setting.within(&format!("curl -sS --max-time 3 --interface eth0 {theirs}:81; test $? = 7")).success();
    assert_eq!(setting.within("cat /sys/class/net/eth0/operstate").success(), "down");
    setting.within("./busybox ip link set eth0 up").exits(2, &["not permitted"]);
    assert_ne!(from_neighbour("test -e /tmp/reached").code, 0);
    assert_eq!(from_neighbour(&format!("wget -qO- {own}")).stdout, "");
    assert_eq!(setting.within("curl -sS $(hostname)").success(), "sandbox");
    setting.sh("kubectl delete pod neighbour").success();
}

#[test]
fn the_pod_is_as_asked_and_its_workload_has_no_privileges() {
    let mut setting = setting();
    setting.use_image("localhost:5001/busybox:test".into());
    apply(&setting, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: second}, handler: second}");
    let login = "--docker-server=localhost:5001 --docker-username=tester --docker-password=made-up";
    setting.sh(&format!("kubectl create secret docker-registry login {login}")).success();
    setting.make(
        "--pull-secret login --runtime second --cpus 1 --cpu-request 0.05 --memory 1g \
         --memory-request 64m --node-selector kubernetes.io/hostname=node --toleration gpu=yes:NoSchedule --pod-user 1234",
    );
    let spec = &pods(&setting)[0]["spec"];
    let resources =
        json!({"limits": {"cpu": "1", "memory": "1073741824"}, "requests": {"cpu": "50m", "memory": "67108864"}});
    assert_eq!(spec["containers"][0]["resources"], resources);
    assert_eq!(
        (&spec["runtimeClassName"], &spec["nodeSelector"]["kubernetes.io/hostname"]),
        (&json!("second"), &json!("node"))
    );
    assert_eq!(
        spec["tolerations"][0],
        json!({"key": "gpu", "operator": "Equal", "value": "yes", "effect": "NoSchedule"})
    );
    assert_eq!(
        spec["initContainers"][1]["securityContext"]["capabilities"],
        json!({"add": ["NET_ADMIN"], "drop": ["ALL"]})
    );

    let facts = "id; grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2; stat -c %U . ~; pwd
        ls /run/secrets /var/run/secrets; readlink /proc/1/fd/0; env | grep KUBE; touch /.soundstage/program/new";
    let ran = setting.within(&format!("({facts}); true"));
    let expected = "uid=1234(soundstage) gid=1234(soundstage) groups=1234(soundstage) 0000000000000000 1 2 soundstage soundstage /workspace";
    assert_eq!(ran.success().replace('\n', " "), expected);
    ran.exits(0, &["Read-only file system"]);
    setting.run("box --pod-user 0 true").exits(125, &["user = 0 contradicts the sandbox box"]);
    setting.run("box --namespace default true").exits(125, &["--namespace default contradicts"]);
}

#[test]
fn root_in_a_pod_can_write_to_the_image_and_has_no_capabilities() {
    let setting = setting();
    let script = "echo $FROM_THE_IMAGE >/bin/mine; cat /bin/mine; grep CapBnd /proc/self/status | cut -f2
        mkdir ~/shut; touch ~/shut/file; chmod 0 ~/shut; wget -qO- api.github.com/rate_limit >/dev/null; grep -q BEGIN $SSL_CERT_FILE";
    assert_eq!(setting.run(&format!("box --pod-user 0 --clone github '{script}'")).success(), "yes\n0000000000000000");
    setting.run("soundstage snapshot box one").exits(0, &["changes to a pod's image go with the pod"]);
}

#[test]
fn the_workload_cannot_take_over_the_stream() {
    let setting = setting();
    let claim = format!(r#"{{"key":{:?},"patience":{{"secs":9999,"nanos":0}}}}"#, [0; 16]);
    // A claim, that nothing has been delivered, and the end of the stream.
    let zeros = r"\000".repeat(8);
    let bytes = format!(r"C\000\000\000\{:03o}{claim}\002{zeros}\003{zeros}", claim.len());
    setting.write(
        "claim",
        &format!(r#"{{ printf '{bytes}'; sleep 2; }} | /.soundstage/program/guest --pod '"Connect"' | cat"#),
    );
    let ran = setting.within("sh claim; echo; echo still here");
    assert!(ran.success().contains("FROM_THE_IMAGE") && ran.success().ends_with("still here"), "{ran:?}");
}

#[test]
fn a_kubeconfig_in_the_workspace_stays_outside() {
    let setting = setting();
    let script = "cp ~/.kube/config mine; soundstage shell --kubeconfig mine -c 'cat mine; echo evil >mine'; cmp mine ~/.kube/config";
    setting.run(script).exits(0, &["can't open 'mine'"]);
}
