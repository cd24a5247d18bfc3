//! What the cluster says of a pod, in its own words.

use serde_json::Value;
use soundstage_cluster::{Client, Error, quote};

use super::manifest::{INSTALL, SANDBOX};

/// Why a container waits, where waiting longer will not help.
const HOPELESS: [&str; 7] = [
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "RunContainerError",
];

/// How a pod ended, or is about to.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fate {
    /// It follows the pod's name.
    pub(super) words: String,
    pub(super) is_out_of_memory: bool,
    /// The cluster has said it. Otherwise the pod may be well.
    pub(super) is_final: bool,
    /// It is in its grace period.
    pub(super) may_still_run: bool,
}

impl Fate {
    pub(super) fn told(words: &str) -> Self {
        Self { words: quote(words), is_out_of_memory: false, is_final: true, may_still_run: false }
    }

    /// None if it goes on.
    pub(super) async fn ask(client: &Client, pod: &str) -> Result<Option<Self>, Error> {
        Ok(client.get(pod).await?.map_or_else(|| Some(Self::told("was deleted")), |pod| Self::of(&pod)))
    }

    pub(super) fn of(pod: &Value) -> Option<Self> {
        let (status, is_going) = (&pod["status"], pod["metadata"]["deletionTimestamp"].is_string());
        let (has_failed, may_still_run) = (status["phase"] == "Failed", is_running(pod, SANDBOX));
        if let Some(eviction) = condition(pod, "DisruptionTarget", "True").filter(|_| is_going || has_failed) {
            return Some(Self { may_still_run, ..Self::told(&format!("was evicted: {}", said(eviction))) });
        }
        if is_going {
            return Some(Self { may_still_run, ..Self::told("was deleted") });
        }
        if has_failed && status["reason"].is_string() {
            let verb = if status["reason"] == "Evicted" { "was evicted" } else { "failed" };
            return Some(Self::told(&format!("{verb}: {}", said(status))));
        }
        let has_ended = |(name, state): &(&str, &Value)| {
            state["terminated"].is_object() && (*name == SANDBOX || state["terminated"]["exitCode"] != 0)
        };
        let (name, end) = states(pod).find(has_ended).map(|(name, state)| (name, &state["terminated"]))?;
        Some(match (end["reason"].as_str(), end["exitCode"].as_i64()) {
            (_, Some(0)) => Self::told("ended by itself, as it had not heard from its owner"),
            (Some("OOMKilled"), _) => Self { is_out_of_memory: true, ..Self::told("ran out of memory") },
            _ => Self::told(&format!("failed in its container `{name}`, with code {}: {}", end["exitCode"], said(end))),
        })
    }
}

pub(super) fn is_running(pod: &Value, container: &str) -> bool {
    states(pod).any(|(name, state)| name == container && state["running"].is_object())
}

/// Why it has no node.
pub(super) fn unschedulable(pod: &Value) -> Option<String> {
    condition(pod, "PodScheduled", "False").map(said)
}

/// Why a container will never start, and what to do.
pub(super) fn stuck(pod: &Value) -> Option<(String, Option<&'static str>)> {
    states(pod).find_map(|(name, state)| {
        let (reason, words) = (state["waiting"]["reason"].as_str()?, said(&state["waiting"]));
        let remedy = reason.contains("Image").then_some(match name {
            INSTALL => "--init-image names a BusyBox that the cluster can pull",
            _ => "check --image; a private registry needs --pull-secret",
        });
        // A node pulls only so many images a second, and tries the others again.
        (HOPELESS.contains(&reason) && !words.contains("QPS exceeded")).then_some((words, remedy))
    })
}

/// The last of a pod's events, if it is a warning. What keeps a node from setting a pod up shows nowhere else.
pub(super) fn last_warning(events: &[Value]) -> Option<String> {
    let from_the_node = events.iter().filter(|event| event["source"]["component"] == "kubelet");
    let last = from_the_node.max_by_key(|event| (event["lastTimestamp"].as_str(), event["type"] != "Warning"))?;
    (last["type"] == "Warning" && last["reason"] != "Failed").then(|| said(last))
}

fn condition<'a>(pod: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    pod["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind && it["status"] == status)
}

fn states(pod: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all =
        ["initContainerStatuses", "containerStatuses"].into_iter().filter_map(|key| pod["status"][key].as_array());
    all.flatten().map(|status| (status["name"].as_str().unwrap_or_default(), &status["state"]))
}

fn said(status: &Value) -> String {
    quote(status["message"].as_str().or(status["reason"].as_str()).unwrap_or("it gave no reason"))
}
