//! Limits as the engine takes them. It would drop one that it cannot enforce, with only a warning.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Limits};

const REMEDY: &str = "`docker info` says what the engine lacks; a rootless one needs cgroup v2 and systemd";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Abilities {
    memory: bool,
    swap: bool,
    cpus: bool,
    pids: bool,
    processors: u32,
}

impl Abilities {
    pub(super) fn of(info: &Value) -> Self {
        let has = |name: &str| info[name] == true;
        let processors = info["NCPU"].as_u64().unwrap_or(1) as u32;
        Self {
            memory: has("MemoryLimit"),
            swap: has("SwapLimit"),
            cpus: has("CpuCfsQuota"),
            pids: has("PidsLimit"),
            processors,
        }
    }

    /// Adds the limits to a `HostConfig`. Returns a notice of the defaults that it could not.
    pub(super) fn apply(&self, limits: &Limits, to: &mut Value) -> Result<Option<String>, Error> {
        // The engine refuses more processors than it has.
        let billionths = |cpus: f64| json!((cpus.min(self.processors.into()) * 1e9) as u64);
        let wanted = [
            ("memory", self.memory, "Memory", limits.memory.map(|limit| (limit.asked, json!(limit.value)))),
            ("CPU", self.cpus, "NanoCpus", limits.cpus.map(|limit| (limit.asked, billionths(limit.value)))),
            ("processes", self.pids, "PidsLimit", limits.pids.map(|limit| (limit.asked, json!(limit.value)))),
        ];
        let mut missing = Vec::new();
        for (what, is_able, key, limit) in wanted {
            match limit {
                None => {}
                Some((_, value)) if is_able => to[key] = value,
                Some((true, _)) => {
                    return Err(Error::Unable {
                        problem: format!("this Docker engine cannot limit {what}"),
                        remedy: REMEDY,
                    });
                }
                Some((false, _)) => missing.push(what),
            }
        }
        if self.swap {
            to["MemorySwap"] = to["Memory"].clone();
        } else if self.memory && limits.memory.is_some() {
            to["MemorySwappiness"] = 0.into();
        }
        Ok((!missing.is_empty())
            .then(|| format!("the default limits on {} are not enforced: {REMEDY}", missing.join(", "))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limit;

    #[test]
    fn a_limit_that_the_engine_lacks_is_an_error_if_asked_for_and_else_a_notice() {
        let engine = Abilities::of(&json!({"MemoryLimit": false, "CpuCfsQuota": true, "NCPU": 1}));
        let limits = |asked| Limits {
            memory: Some(Limit { value: 1, asked }),
            cpus: Some(Limit { value: 2.0, asked }),
            pids: None,
        };
        let mut config = json!({});
        assert!(engine.apply(&limits(false), &mut config).unwrap().unwrap().contains("memory"));
        assert_eq!(config, json!({"NanoCpus": 1_000_000_000}));
        assert!(engine.apply(&limits(true), &mut config).unwrap_err().to_string().contains("cannot limit memory"));
    }
}
