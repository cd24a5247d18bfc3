//! The options of the `kubernetes` backend. Any other backend passes over them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use soundstage_backend::kubernetes::{Placement, Toleration};
use soundstage_image::Reference;

use super::values::{duration, host_path, size};
use super::within;

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub placement: Placement,
    /// So they are meant for this very sandbox.
    pub is_from_flags: bool,
}

impl Cluster {
    pub(super) fn parse(
        &mut self,
        key: &str,
        value: &OsStr,
        folder: &Path,
        paths: &mut Vec<PathBuf>,
    ) -> Result<(), String> {
        let (whole, pod) = (value.to_string_lossy(), &mut self.placement);
        let text = whole.trim();
        match key {
            "kubeconfig" => self.kubeconfig = Some(host_path(value, folder, paths)?),
            "kube_context" => self.context = Some(text.into()),
            "namespace" => self.namespace = Some(word(text, "the name of a namespace")?),
            "pull_secrets" => pod.pull_secrets.push(word(text, "the name of a Secret")?),
            "node_selector" => {
                const FORM: &str = "KEY=VALUE, such as pool=agents";
                let (key, value) = text.split_once('=').ok_or(format!("expected {FORM}"))?;
                pod.node_selector
                    .insert(word(key, FORM)?, if value.is_empty() { String::new() } else { word(value, FORM)? });
            }
            "tolerations" => pod.tolerations.push(toleration(text)?),
            "cpu_request" => pod.cpu_request = Some(within(text, 0.001, 4096.0, "")?),
            "memory_request" => {
                pod.memory_request =
                    Some(size(text, 1 << 20).map_err(|_| "expected a size of at least 1m, such as 512m")?);
            }
            "init_image" => {
                pod.init_image = Some(text.parse::<Reference>().map_err(|error| error.to_string())?.to_string())
            }
            "pod_user" => pod.user = Some(within(text, 0, i32::MAX as u32, "")?),
            "schedule_timeout" => pod.schedule_timeout = Some(duration(text)?),
            "orphan_timeout" => {
                let time = Some(duration(text)?).filter(|time| time.as_secs() >= 5);
                pod.orphan_timeout = Some(time.ok_or("expected a time of at least 5s")?);
            }
            _ => return Err("there is no such option".into()),
        }
        Ok(())
    }

    /// The first thing that is said here and that a pod does not have: what was asked for, and what it has.
    pub(crate) fn difference(&self, has: &Placement) -> (Option<String>, String) {
        let wanted = self.clone().over(Self { placement: has.clone(), ..Self::default() }).placement;
        let [wanted, has] = [&wanted, has].map(|placement| serde_json::to_value(placement).unwrap_or_default());
        let differs = wanted.as_object().into_iter().flatten().find(|(key, value)| has[key] != **value);
        differs.map(|(key, value)| (Some(format!("{key} = {value}")), has[key].to_string())).unwrap_or_default()
    }

    /// Lists add up.
    pub(super) fn over(self, below: Self) -> Self {
        let (own, other) = (self.placement, below.placement);
        let placement = Placement {
            node_selector: other.node_selector.into_iter().chain(own.node_selector).collect(),
            tolerations: united(other.tolerations, own.tolerations),
            pull_secrets: united(other.pull_secrets, own.pull_secrets),
            cpu_request: own.cpu_request.or(other.cpu_request),
            memory_request: own.memory_request.or(other.memory_request),
            init_image: own.init_image.or(other.init_image),
            user: own.user.or(other.user),
            schedule_timeout: own.schedule_timeout.or(other.schedule_timeout),
            orphan_timeout: own.orphan_timeout.or(other.orphan_timeout),
        };
        let (kubeconfig, context) = (self.kubeconfig.or(below.kubeconfig), self.context.or(below.context));
        Self {
            kubeconfig,
            context,
            namespace: self.namespace.or(below.namespace),
            placement,
            is_from_flags: self.is_from_flags,
        }
    }
}

fn united<T: PartialEq>(first: Vec<T>, mut second: Vec<T>) -> Vec<T> {
    second.retain(|item| !first.contains(item));
    first.into_iter().chain(second).collect()
}

/// As `kubectl taint` spells a taint.
fn toleration(text: &str) -> Result<Toleration, String> {
    const FORM: &str = "KEY[=VALUE][:NoSchedule|PreferNoSchedule|NoExecute]";
    let (taint, effect) = text.split_once(':').map_or((text, None), |(taint, effect)| (taint, Some(effect)));
    let (key, value) = taint.split_once('=').map_or((taint, None), |(key, value)| (key, Some(value)));
    let known = |effect: &str| EFFECTS.iter().find(|it| it.eq_ignore_ascii_case(effect)).map(|it| (*it).to_owned());
    let effect = effect.map(|effect| known(effect).ok_or(format!("expected {FORM}"))).transpose()?;
    Ok(Toleration { key: word(key, FORM)?, value: value.map(|value| word(value, FORM)).transpose()?, effect })
}

/// The cluster has the last word on each kind of name.
fn word(text: &str, form: &str) -> Result<String, String> {
    let is_valid = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|char| char.is_ascii_alphanumeric() || "-._/".contains(char));
    if is_valid { Ok(text.into()) } else { Err(format!("expected {form}")) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// With an empty key, it would tolerate every taint, those of the control plane too.
        #[test]
        fn a_toleration_says_what_was_written_and_names_a_key(text in "(a|b.c/d|=|:|NoExecute| |é){0,5}") {
            if let Ok(Toleration { key, value, effect }) = toleration(&text) {
                let part = |mark: &str, part: Option<String>| part.map(|part| format!("{mark}{part}")).unwrap_or_default();
                prop_assert!(!key.is_empty());
                prop_assert_eq!([key, part("=", value), part(":", effect)].concat(), text);
            }
        }
    }
}
