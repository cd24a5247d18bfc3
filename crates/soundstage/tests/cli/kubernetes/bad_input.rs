//! Each failure has the cluster's own reason, and leaves nothing behind.

use super::{apply, pods, setting};
use crate::conformance::Setting;
use crate::stage::eventually;

#[track_caller]
fn assert_fails(setting: &Setting, options: &str, saying: &[&str]) {
    setting.run(&format!("box --schedule-timeout 1s {options} true")).exits(125, saying);
    assert_eq!((pods(setting).len(), &*setting.leftovers()), (0, ""));
    setting.run("kubectl wait pods --all --for delete").success();
}

#[test]
fn what_a_pod_cannot_do_is_refused() {
    let setting = setting();
    setting.write("Dockerfile", "FROM scratch");
    for (options, said) in [
        ("--volume ../.kube:/data:ro", "a pod cannot mount"),
        ("--profile npm", "cannot mount a profile's home"),
        ("--pids 20", "podPidsLimit"),
        ("--image ./Dockerfile", "only from a registry"),
        ("--toleration gpu:Sometimes", "NoSchedule"),
        ("--node-selector gpu", "KEY=VALUE"),
        ("--namespace a/b", "cannot be the name of a namespace"),
        ("--namespace nowhere", r#"namespaces "nowhere" not found"#),
        ("--kube-context other", "no context called `other`; it has: test"),
        ("--backend native --namespace a", "--namespace needs the `kubernetes` backend"),
        ("--cpus 1 --cpu-request 2", "must be less than or equal to cpu limit"),
        ("--runtime missing", r#"RuntimeClass "missing" not found"#),
    ] {
        setting.run(&format!("box {options} true")).exits(125, &[said]);
    }
    setting.run("KUBECONFIG=~/none box true").exits(125, &["there is no kubeconfig at", "none"]);
    setting.run("sed s/6443/6444/ ~/.kube/config >../closed").success();
    assert_fails(&setting, "--kubeconfig ../closed", &["cannot reach the cluster at 127.0.0.1:6444", "refused"]);
}

#[test]
fn a_missing_right_is_found_before_a_pod_is_left() {
    let setting = setting();
    let as_another = "kubectl create rolebinding it --role it --user $NAMESPACE
        sed \"s/{token:/{as: $NAMESPACE, token:/\" ~/.kube/config >../limited";
    setting.run(as_another).success();
    for (verbs, resources, said) in [
        ("get", "secrets", "cannot delete resource \"pods\""),
        ("create,get,list,watch,delete", "pods", "resource \"pods/exec\""),
        ("create,get,delete", "pods,pods/exec", "cannot watch resource \"pods\""),
        ("get,watch,delete", "pods,pods/exec", "cannot create resource \"pods\""),
    ] {
        let role = format!("kubectl create role it --verb {verbs} --resource {resources} --dry-run=client -o yaml");
        setting.run(&format!("{role} | kubectl apply -f -")).success();
        assert_fails(&setting, "--kubeconfig ../limited", &[said, "it takes create, get"]);
    }
}

#[test]
fn a_quota_or_pod_security_refuses_it() {
    let setting = setting();
    setting.run("kubectl create quota it --hard requests.memory=100Mi; kubectl wait quota/it --for 'jsonpath={.status.used}'").success();
    assert_fails(&setting, "", &["exceeded quota: it", "limited: requests.memory=100Mi"]);
    setting.run("kubectl label namespace $NAMESPACE pod-security.kubernetes.io/enforce=restricted").success();
    let ran = setting.run("box --memory-request 10m true");
    ran.exits(125, &["violates PodSecurity", "NET_ADMIN", "docs/kubernetes.md"]);
    assert!(
        !ran.stderr.contains("\"sandbox\"") && !ran.stderr.contains("\"install\""),
        "only `seal` needs it: {ran:?}"
    );
}

#[test]
fn a_pod_that_cannot_be_scheduled_or_set_up() {
    let setting = setting();
    assert_fails(
        &setting,
        "--node-selector pool=none",
        &["cannot be scheduled", "didn't match Pod's node affinity/selector"],
    );
    assert_fails(&setting, "--cpu-request 999", &["Insufficient cpu", "--schedule-timeout"]);
    apply(&setting, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: absent}, handler: absent}");
    assert_fails(&setting, "--runtime absent", &["no runtime for \"absent\" is configured"]);
}

#[test]
fn an_image_that_cannot_be_pulled() {
    let setting = setting();
    assert_fails(&setting, "--init-image localhost:5001/none", &["localhost:5001/none", "--init-image names"]);
    assert_fails(&setting, "--image localhost:5001/busybox:latest", &["failed to pull", "--pull-secret"]);
}

#[test]
fn a_pod_that_admission_has_loosened_is_not_used() {
    let setting = setting();
    let policy = r#"{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: NAME},
  spec: {reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression:
      '[JSONPatch{op: "add", path: "/spec/containers/0/securityContext/capabilities/add", value: ["NET_ADMIN"]}]'}}],
    matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}],
      namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}}}}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: NAME}, spec: {policyName: NAME}}"#;
    apply(&setting, &policy.replace("NAME", setting.run("echo $NAMESPACE").success()));
    let trial = r#"kubectl run it --image a --dry-run=server -o json \
        --overrides '{"spec": {"containers": [{"name": "a", "image": "a", "securityContext": {"capabilities": {}}}]}}'"#;
    eventually("the policy holds", || setting.sh(trial).stdout.contains("NET_ADMIN"));
    assert_fails(&setting, "", &["changed the pod's `containers/0/securityContext/capabilities`", "webhooks"]);
}
