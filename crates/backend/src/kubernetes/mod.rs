//! The `kubernetes` backend: one pod a sandbox.
//!
//! A pod has three containers, one after another. `install` is sent the guest's program, so that no image of ours has to
//! be in a registry. `seal` runs that program with `NET_ADMIN`, and takes the pod off the network. `sandbox` is the user's
//! image, with the guest as its init. Everything then goes through the API server, so the cluster needs no route to us.

mod files;
mod launch;
mod link;
mod manifest;
mod pod;
mod pool;
mod start;
mod status;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use soundstage_cluster::Access;
use tokio::runtime::{Builder, Handle};

pub use self::pool::{News, Pool, Wanted};
pub use self::start::Keeps;
use crate::Error;

/// A cluster, and what was settled when a sandbox was planned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kubernetes {
    pub access: Access,
    pub image: String,
    pub runtime_class: Option<String>,
    pub placement: Placement,
}

/// What the user has said of the pod. Each gap has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
    pub pull_secrets: Vec<String>,
    pub cpu_request: Option<f64>,
    pub memory_request: Option<u64>,
    pub init_image: Option<String>,
    pub user: Option<u32>,
    pub schedule_timeout: Option<Duration>,
    pub orphan_timeout: Option<Duration>,
}

/// With no value or no effect, it tolerates any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Toleration {
    pub key: String,
    pub value: Option<String>,
    pub effect: Option<String>,
}

/// It serves every pod's connection, so that none falls silent while the thread that made it is busy.
static BACKGROUND: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().expect("a process can have one more runtime");
    let handle = runtime.handle().clone();
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle
});

/// Runs `future`, while this thread does `work`. It may be in a runtime, or in `Drop`.
fn beside<T: Send, U>(future: impl Future<Output = T> + Send, work: impl FnOnce() -> U) -> (T, U) {
    thread::scope(|scope| {
        let (thread, done) = (scope.spawn(|| BACKGROUND.block_on(future)), work());
        (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), done)
    })
}

fn wait<T: Send>(future: impl Future<Output = T> + Send) -> T {
    beside(future, || ()).0
}

fn failed(problem: String) -> Error {
    Error::Pod { problem: soundstage_cluster::quote(&problem), remedy: None }
}
