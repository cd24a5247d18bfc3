//! The flags of the `kubernetes` backend.

use std::ffi::{OsStr, OsString};

use clap::ValueHint;

#[derive(clap::Args)]
#[command(next_help_heading = "Kubernetes options, each of which implies --backend kubernetes")]
pub(crate) struct ClusterArgs {
    /// The cluster's settings [default: KUBECONFIG, ~/.kube/config, or the cluster that this runs in]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<OsString>,
    /// One of that file's contexts [default: its current one]
    #[arg(long, value_name = "NAME")]
    kube_context: Option<OsString>,
    /// Where the pod is made [default: the context's]
    #[arg(long, value_name = "NAME")]
    namespace: Option<OsString>,
    /// Run only on a node with this label
    #[arg(long, value_name = "KEY=VALUE")]
    node_selector: Vec<OsString>,
    /// Also run on a node with this taint
    #[arg(long, value_name = "KEY[=VALUE][:EFFECT]")]
    toleration: Vec<OsString>,
    /// A Secret in the namespace with a registry's login
    #[arg(long, value_name = "NAME")]
    pull_secret: Vec<OsString>,
    /// The processors to reserve. --cpus is the limit [default: 0.1]
    #[arg(long, value_name = "NUMBER")]
    cpu_request: Option<OsString>,
    /// The memory to reserve. --memory is the limit [default: 128m]
    #[arg(long, value_name = "SIZE")]
    memory_request: Option<OsString>,
    /// The image of the init containers, which you must trust [default: busybox:1.37]
    #[arg(long, value_name = "REF")]
    init_image: Option<OsString>,
    /// The workload's user and group. 0 can write to the image [default: 1000]
    #[arg(long, value_name = "ID")]
    pod_user: Option<OsString>,
    /// How long the pod may wait for room in the quota or on a node [default: 5s]
    #[arg(long, value_name = "DURATION")]
    schedule_timeout: Option<OsString>,
    /// How long the pod goes on with no connection to us [default: 2m, or 1h with a name]
    #[arg(long, value_name = "DURATION")]
    orphan_timeout: Option<OsString>,
}

impl ClusterArgs {
    /// Each flag that is given, with its key and a value.
    pub(super) fn given(&self) -> Vec<(&'static str, &'static str, &OsStr)> {
        let all = [
            ("kubeconfig", "kubeconfig", self.kubeconfig.as_slice()),
            ("kube-context", "kube_context", self.kube_context.as_slice()),
            ("namespace", "namespace", self.namespace.as_slice()),
            ("node-selector", "node_selector", &self.node_selector),
            ("toleration", "tolerations", &self.toleration),
            ("pull-secret", "pull_secrets", &self.pull_secret),
            ("cpu-request", "cpu_request", self.cpu_request.as_slice()),
            ("memory-request", "memory_request", self.memory_request.as_slice()),
            ("init-image", "init_image", self.init_image.as_slice()),
            ("pod-user", "pod_user", self.pod_user.as_slice()),
            ("schedule-timeout", "schedule_timeout", self.schedule_timeout.as_slice()),
            ("orphan-timeout", "orphan_timeout", self.orphan_timeout.as_slice()),
        ];
        all.into_iter().flat_map(|(flag, key, values)| values.iter().map(move |value| (flag, key, &**value))).collect()
    }
}
