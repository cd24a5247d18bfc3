//! The documents of the daemon's own API. Their comments are its reference.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use soundstage_gateway::Secret;
use soundstage_gateway::trace::Document;
use soundstage_kit::{History, Records, Service};

pub use crate::running::Context;
use crate::{Listed, Name, Overview, Review};

/// What a sandbox is to be. Each option is written as on the command line, and what is left out is the operator's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    /// It stands for the id in every route, for this token alone.
    pub name: Option<Name>,
    /// A set of options that the operator has named.
    pub preset: Option<String>,
    /// It is removed after this long, such as `10m`.
    pub lifetime: Option<String>,
    /// The caller's own.
    pub labels: BTreeMap<String, String>,
    pub backend: Option<String>,
    pub runtime: Option<String>,
    pub image: Option<String>,
    /// A folder on the daemon's machine. With none, the sandbox works in a `/workspace` of its own.
    pub workspace: Option<String>,
    pub cow: Option<bool>,
    /// Each `HOST:GUEST[:ro|rw]`, with `HOST` on the daemon's machine.
    pub volumes: Vec<String>,
    pub hide: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub clones: Vec<CloneSpec>,
    pub faults: Vec<String>,
    pub clock: Option<String>,
    pub net: Option<String>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub routes: Vec<String>,
    pub secrets: Vec<SecretSpec>,
    /// Each `[HOSTPORT:]PORT`, on the loopback of the daemon's machine.
    pub publish: Vec<String>,
    pub memory: Option<String>,
    pub cpus: Option<String>,
    pub pids: Option<String>,
    pub disk: Option<String>,
    pub idle_timeout: Option<String>,
    /// Closes an open network to all but the model providers, as a scenario's `net: closed` does.
    pub only_models: bool,
    /// Refuses the real hosts of the services that could be cloned and are not, as a scenario's run does.
    pub avoid_production: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected \"SERVICE[:SEED]\", or an object with a `service` and a `seed`")]
pub enum CloneSpec {
    /// `SERVICE[:SEED]`, with a built-in seed.
    BuiltIn(String),
    Custom {
        service: String,
        seed: Value,
    },
}

/// The daemon holds the value in memory, and never stores it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretSpec {
    /// `VAR=HOST[,HOST]`
    pub grant: String,
    #[schemars(with = "String")]
    pub value: Secret,
    /// For a sandbox that exists: use it only if the daemon has lost the value.
    #[serde(default)]
    #[schemars(skip)]
    pub fills_a_gap: bool,
}

/// A sandbox.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Sandbox")]
pub struct Described {
    #[serde(flatten)]
    pub listed: Listed,
    /// It opens this sandbox's ports, and nothing else.
    pub token: String,
    pub preset: Option<String>,
    pub labels: BTreeMap<String, String>,
    /// When its lifetime is over.
    #[schemars(with = "Option<String>")]
    pub ends: Option<Timestamp>,
    /// Whatever is weaker, slower or other than the caller would assume.
    pub notices: Vec<String>,
}

/// Why a request failed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    /// For programs, such as `no_such_sandbox`.
    pub code: String,
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The seconds to wait before trying again.
    pub retry_after: Option<u64>,
}

pub const NO_SUCH_SANDBOX: &str = "no_such_sandbox";
pub const SANDBOX_EXISTS: &str = "sandbox_exists";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Done {
    pub notices: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fork {
    pub name: Option<Name>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClockChange {
    /// A time such as `2030-01-31`, a step such as `+3d`, or `now`.
    pub time: Option<String>,
    pub stopped: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClockState {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub stopped: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Exported {
    pub seed: Value,
    /// What the clone has and a seed cannot hold.
    pub left_out: Vec<String>,
}

/// Each has the sandbox's token in it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PortUrls {
    /// The best of these for a browser.
    pub url: String,
    pub by_path: String,
    /// If the operator has given a domain.
    pub by_subdomain: Option<String>,
    /// If the port is published, and the operator has given a pattern. It needs no token.
    pub by_pattern: Option<String>,
}

/// Each part has every collection's records, as a scenario's criteria see them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CloneHistory {
    before: Collections,
    after: Collections,
    created: Collections,
    changed: Collections,
    deleted: Collections,
}

type Collections = BTreeMap<String, Vec<Value>>;

impl From<History> for CloneHistory {
    fn from(History { before, after, created, changed, deleted }: History) -> Self {
        let own = |records: Records| records.into_iter().map(|(name, records)| (name.into(), records)).collect();
        let [before, after, created, changed, deleted] = [before, after, created, changed, deleted].map(own);
        Self { before, after, created, changed, deleted }
    }
}

impl CloneHistory {
    /// None if it lacks a collection, as that of an older release may.
    pub(crate) fn of(self, service: &dyn Service) -> Option<History> {
        let known = |mut all: Collections| {
            service.collections().into_iter().map(|name| Some((name, all.remove(name)?))).collect::<Option<Records>>()
        };
        let [before, after, created, changed, deleted] =
            [self.before, self.after, self.created, self.changed, self.deleted].map(known);
        Some(History { before: before?, after: after?, created: created?, changed: changed?, deleted: deleted? })
    }
}

/// A client's text messages on `/v1/link`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    /// `expected` must not contradict the sandbox.
    Join {
        sandbox: Name,
        expected: Box<Spec>,
        trace: bool,
    },
    /// The sandbox ends with the WebSocket, unless it is kept. Until then, nobody else can use it.
    Create {
        spec: Box<Spec>,
        trace: bool,
        brings_workspace: bool,
    },
    Keep,
    Leave {
        with_clones: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Refused(Refusal),
    /// From now on, binary messages carry a link to the guest.
    Welcome {
        id: Name,
        context: Context,
        overview: Overview,
        memory: Option<u64>,
        notices: Vec<String>,
    },
    Kept,
    /// `writes` are the indexes of the requests that were writes.
    Left {
        review: Review,
        trace: Document,
        writes: Vec<usize>,
        clones: BTreeMap<String, CloneHistory>,
    },
}
