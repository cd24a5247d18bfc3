//! A sandbox's pod, as it is asked for, and the check of what the cluster made of that.

use serde_json::{Value, json};
use soundstage_guest::trust;
use soundstage_wire::message::NAME_SERVER;
use soundstage_wire::pod::{Duty, FILES_VOLUME, PROGRAM, PROGRAM_VOLUME};

use super::{Kubernetes, Placement, Toleration};
use crate::layout::{HOST_NAME, etc};
use crate::{EMPTY_WORKSPACE, Error, Limits};

pub(super) const INSTALL: &str = "install";
const SEAL: &str = "seal";
pub(super) const SANDBOX: &str = "sandbox";
/// Every pod of ours has it.
pub(super) const LABEL: (&str, &str) = ("app.kubernetes.io/managed-by", "soundstage-sandbox");
pub(super) const HOME: &str = "/home/soundstage";
/// In the volume of files. The second has the home folder and `/tmp`.
pub(super) const WORKSPACE: &str = "workspace";
pub(super) const OTHER_FILES: &str = "private";

const INIT_IMAGE: &str = "busybox:1.37";
const USER: u32 = 1000;
const CPU_REQUEST: f64 = 0.1;
const MEMORY_REQUEST: u64 = 128 << 20;
/// Time to save the files of a pod that is being evicted.
const GRACE_SECONDS: u32 = 30;
const AWAIT_THE_GUEST: &str = r#"sleep 120 &
until [ -e "$0.done" ]; do kill -0 $! 2>/dev/null || { echo its owner did not come; exit 1; }; sleep 0.1; done"#;
const RECEIVE_THE_GUEST: &str = r#"head -c "$0" >"$1" && chmod 755 "$1" && "$@" && : >"$1.done""#;

/// A pod with no name yet, and the command that fills its volumes from the guest's bytes on stdin.
#[derive(Clone)]
pub(super) struct Manifest {
    pub(super) pod: Value,
    pub(super) install: Vec<String>,
}

impl Placement {
    pub(super) fn user(&self) -> (&'static str, u32) {
        let id = self.user.unwrap_or(USER);
        (if id == 0 { "root" } else { "soundstage" }, id)
    }
}

impl Kubernetes {
    /// `storage` is what the sandbox may write, and what it starts with.
    pub(super) fn manifest(&self, limits: &Limits, storage: Option<(u64, u64)>) -> Result<Manifest, Error> {
        let Placement { node_selector, tolerations, pull_secrets, init_image, .. } = &self.placement;
        let ((_, user), resources) = (self.placement.user(), self.resources(limits, storage)?);
        let (install, parts) = self.contents();
        let container = |name, image: &str, command: Vec<String>, user: u32, mounts: Vec<Value>| {
            json!({
                "name": name, "image": image, "command": command, "workingDir": "/", "volumeMounts": mounts,
                "resources": resources, "terminationMessagePolicy": "FallbackToLogsOnError",
                "securityContext": {
                    "runAsUser": user, "runAsGroup": user, "runAsNonRoot": user != 0,
                    "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] },
                },
            })
        };
        let program = json!({ "name": "program", "mountPath": PROGRAM_VOLUME });
        let files = json!({ "name": "files", "mountPath": FILES_VOLUME });
        let init_image = init_image.as_deref().unwrap_or(INIT_IMAGE);
        // A container of its own, because the folders that it makes must be the user's, and only root can have NET_ADMIN.
        let waiting = ["sh", "-c", AWAIT_THE_GUEST, PROGRAM].map(String::from).into();
        let installer = container(INSTALL, init_image, waiting, user, vec![program.clone(), files.clone()]);
        let mut sealer = container(SEAL, init_image, Duty::Seal.argv(), 0, vec![program]);
        sealer["securityContext"]["capabilities"]["add"] = json!(["NET_ADMIN"]);
        let mut mounts = vec![json!({ "name": "program", "mountPath": PROGRAM_VOLUME, "readOnly": true }), files];
        mounts.extend(parts.iter().map(|(part, path)| json!({ "name": "files", "subPath": part, "mountPath": path })));

        let mut nodes = json!(node_selector);
        // The guest is built for this processor.
        nodes["kubernetes.io/arch"] = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" }.into();
        nodes["kubernetes.io/os"] = "linux".into();
        let toleration = |Toleration { key, value, effect }: &Toleration| json!({ "key": key, "operator": if value.is_some() { "Equal" } else { "Exists" }, "value": value, "effect": effect });
        let pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "labels": { LABEL.0: LABEL.1, "sidecar.istio.io/inject": "false" },
                "annotations": { "linkerd.io/inject": "disabled", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" },
            },
            "spec": {
                "initContainers": [installer, sealer],
                "containers": [container(SANDBOX, &self.image, Duty::Serve.argv(), user, mounts)],
                "volumes": [{ "name": "program", "emptyDir": {} }, { "name": "files", "emptyDir": {} }],
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": GRACE_SECONDS,
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "hostname": HOST_NAME,
                "dnsPolicy": "None",
                "dnsConfig": { "nameservers": [NAME_SERVER] },
                "securityContext": {
                    "seccompProfile": { "type": "RuntimeDefault" },
                    "sysctls": [{ "name": "net.ipv4.ip_unprivileged_port_start", "value": "0" }],
                },
                "runtimeClassName": self.runtime_class,
                "nodeSelector": nodes,
                "tolerations": Vec::from_iter(tolerations.iter().map(toleration)),
                "imagePullSecrets": Vec::from_iter(pull_secrets.iter().map(|name| json!({ "name": name }))),
            },
        });
        let receive = ["sh", "-c", RECEIVE_THE_GUEST, &soundstage_guest::BINARY.len().to_string()].map(String::from);
        Ok(Manifest { pod, install: [receive.into(), install.argv()].concat() })
    }

    /// What the volume of files starts with, and where each part of it is mounted.
    fn contents(&self) -> (Duty, Vec<(String, &'static str)>) {
        let (name, user) = self.placement.user();
        let mut folders = vec![
            (WORKSPACE.to_owned(), EMPTY_WORKSPACE, 0o755),
            (format!("{OTHER_FILES}/home"), HOME, 0o700),
            (format!("{OTHER_FILES}/tmp"), "/tmp", 0o1777),
        ];
        // The node's own `hosts` would give the sandbox's name an address that it no longer has.
        let mut files = Vec::from_iter(etc::network().into_iter().filter(|(path, _)| *path == "/etc/hosts"));
        // Root's guest writes to the image, where a package manager can replace the files.
        if user != 0 {
            let [(passwd, users), (group, groups), _] = etc::accounts(name, (user, user), HOME.as_ref());
            files.push((passwd, format!("root:x:0:0::/root:/bin/sh\n{users}")));
            files.extend([(group, format!("root:x:0:\n{groups}")), (trust::STORE, String::new())]);
            folders.push(("trust".into(), "/etc/soundstage", 0o755));
        }
        let part = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        let parts = folders.iter().map(|(part, path, _)| (part.clone(), *path));
        let parts = parts.chain(files.iter().map(|(path, _)| (part(path), *path))).collect();
        let folders = folders.into_iter().map(|(part, _, mode)| (part, mode)).collect();
        (Duty::Install { folders, files: files.into_iter().map(|(path, text)| (part(path), text)).collect() }, parts)
    }

    fn resources(&self, limits: &Limits, storage: Option<(u64, u64)>) -> Result<Value, Error> {
        if limits.pids.is_some_and(|limit| limit.asked) {
            let remedy = "leave out --pids, and set `podPidsLimit` on the nodes' kubelets";
            return Err(Error::Unable { problem: "a pod cannot have its own limit on processes".into(), remedy });
        }
        let (cpus, memory) = (limits.cpus.map(|limit| limit.value), limits.memory.map(|limit| limit.value));
        let cpu_request = self.placement.cpu_request.unwrap_or(CPU_REQUEST.min(cpus.unwrap_or(f64::MAX)));
        let memory_request = self.placement.memory_request.unwrap_or(MEMORY_REQUEST.min(memory.unwrap_or(u64::MAX)));
        let thousandths = |cpus: f64| format!("{}m", (cpus * 1000.0).round());
        let mut requests = json!({ "cpu": thousandths(cpu_request), "memory": memory_request.to_string() });
        // Our own measure comes from inside the pod. The node's is slower, and cannot be deceived.
        let backstop = storage.map(|(limit, first)| (limit.saturating_mul(2) + first).next_multiple_of(1 << 30));
        let all = [
            ("cpu", cpus.map(thousandths)),
            ("memory", memory.map(|bytes| bytes.to_string())),
            ("ephemeral-storage", backstop.map(|bytes| bytes.to_string())),
        ];
        storage.iter().for_each(|(limit, _)| requests["ephemeral-storage"] = limit.to_string().into());
        let limits = Value::from_iter(all.into_iter().filter_map(|(name, limit)| Some((name, limit?))));
        Ok(json!({ "requests": requests, "limits": limits }))
    }
}

impl Manifest {
    /// Admission may add a sidecar or a cloud's credentials. With the node's network, `seal` would cut off the node.
    pub(super) fn check(&self, admitted: &Value) -> Result<(), Error> {
        const OF_THE_POD: [&str; 6] =
            ["hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace", "automountServiceAccountToken", "volumes"];
        const OF_A_CONTAINER: [&str; 7] = [
            "name",
            "command",
            "envFrom",
            "volumeMounts",
            "securityContext/capabilities",
            "securityContext/privileged",
            "securityContext/runAsUser",
        ];
        let containers = ["initContainers/0", "initContainers/1", "initContainers/2", "containers/0", "containers/1"];
        let of_containers = containers.iter().flat_map(|one| OF_A_CONTAINER.map(|field| format!("{one}/{field}")));
        let chosen = self.pod["spec"]["runtimeClassName"].is_string().then(|| "runtimeClassName".into());
        let mut fields = OF_THE_POD.map(String::from).into_iter().chain(of_containers).chain(chosen);
        let at =
            |pod: &Value, field: &str| pod["spec"].pointer(&format!("/{field}")).filter(|it| **it != false).cloned();
        let mut variables = admitted["spec"]["containers"][0]["env"].as_array().into_iter().flatten();
        let has_a_secret = variables.any(|variable| variable["valueFrom"]["secretKeyRef"].is_object());
        match fields.find(|field| at(&self.pod, field) != at(admitted, field)).or(has_a_secret.then(|| "env".into())) {
            None => Ok(()),
            Some(field) => Err(Error::Unable {
                problem: format!("the cluster changed the pod's `{field}` when it admitted it, so it is not used"),
                remedy: "keep mutating webhooks and policies away from the sandboxes' namespace",
            }),
        }
    }
}
