//! What a client asks a new sandbox to be, in the fleet's terms. The operator's permits then judge it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use soundstage_sandbox::remote::api::Spec;
use soundstage_sandbox::{Name, Net, Settings};

use super::{HOME, NAME, Notes, Others, SECRET_BYTES, unsupported};
use crate::Daemon;
use crate::fleet::Wish;
use crate::problem::{Problem, Result};
use crate::tokens::random;

/// The SDKs' defaults. Each means the operator's, unless a preset has that name.
const USUAL_TEMPLATES: [&str; 2] = ["base", "code-interpreter-v1"];
const USUAL_TIMEOUT: Duration = Duration::from_secs(300);
const EVERYWHERE: &str = "0.0.0.0/0";
const MAX_RULES: usize = 64 * 1024;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    #[serde(rename = "templateID")]
    template: String,
    timeout: Option<u32>,
    cpu_count: Option<u32>,
    #[serde(rename = "memoryMB")]
    memory_mb: Option<u32>,
    auto_pause: Option<bool>,
    auto_pause_memory: Option<bool>,
    /// Every sandbox needs its token, and an SDK sends that whatever it asked for.
    #[serde(rename = "secure")]
    _secure: Option<bool>,
    #[serde(rename = "allow_internet_access")]
    allow_internet_access: Option<bool>,
    network: Option<Network>,
    metadata: Option<BTreeMap<String, String>>,
    env_vars: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Network {
    allow_public_traffic: Option<bool>,
    expose_localhost_ports: Option<bool>,
    allow_out: Option<Vec<String>>,
    deny_out: Option<Vec<String>>,
    #[serde(flatten)]
    others: Others,
}

/// `asked` is in seconds.
pub(super) fn lifetime(daemon: &Daemon, asked: Option<u32>) -> Duration {
    let quotas = &daemon.config.quotas;
    let usual = quotas.lifetime.unwrap_or(USUAL_TIMEOUT).min(quotas.max_lifetime.unwrap_or(Duration::MAX));
    asked.map_or(usual, |seconds| Duration::from_secs(seconds.into()))
}

impl Order {
    pub(super) fn wish(self, daemon: &Daemon, name: Option<Name>) -> Result<Wish> {
        let network = self.network.unwrap_or_default();
        self.others.refuse().and(network.others.refuse())?;
        for (option, value) in
            [("autoPauseMemory", self.auto_pause_memory), ("exposeLocalhostPorts", network.expose_localhost_ports)]
        {
            if value == Some(false) {
                return Err(unsupported(format!("`{option}: false`")));
            }
        }
        let preset = daemon.fleet.presets().any(|name| name == self.template).then(|| self.template.clone());
        let is_image = preset.is_none() && !USUAL_TEMPLATES.contains(&self.template.as_str());
        let base = daemon.fleet.base(preset.as_deref())?;

        let (allow_out, deny_out) = (network.allow_out.unwrap_or_default(), network.deny_out.unwrap_or_default());
        if allow_out.iter().chain(&deny_out).map(String::len).sum::<usize>() > MAX_RULES {
            return Err(Problem::invalid("the network's rules take more than 64 KiB"));
        }
        let has_all = |rules: &[String]| rules.iter().any(|rule| rule == EVERYWHERE);
        let named = |rules: &[String]| Vec::from_iter(rules.iter().filter(|rule| *rule != EVERYWHERE).cloned());
        // Older SDKs send `allow_internet_access: true` unasked, so that leaves it to the operator.
        let is_closed = self.allow_internet_access == Some(false) || has_all(&deny_out);
        let is_open = base.net.unwrap_or_default() == Net::Open;
        let net = if has_all(&allow_out) { Some("open") } else { (is_closed && is_open).then_some("closed") };

        let spec = Spec {
            name,
            preset,
            image: is_image.then(|| self.template.clone()),
            labels: self.metadata.unwrap_or_default(),
            env: self.env_vars.unwrap_or_default(),
            net: net.map(Into::into),
            allow: named(&allow_out),
            deny: named(&deny_out),
            cpus: self.cpu_count.map(|count| count.to_string()),
            memory: self.memory_mb.map(|size| format!("{size}m")),
            ..Spec::default()
        };
        let (cpus, memory) = base.size();
        let notes = Notes {
            secret: random(SECRET_BYTES).map_err(Problem::internal)?,
            template: self.template,
            is_public: network.allow_public_traffic.unwrap_or(true),
            has_internet: is_open && net != Some("closed"),
            allow_out,
            deny_out,
            cpu_count: self.cpu_count.map_or(cpus.unwrap_or_default().ceil() as u64, Into::into),
            memory_mb: self.memory_mb.map_or(memory.unwrap_or_default() >> 20, Into::into),
            disk_mb: base.disk.flatten().unwrap_or_default() >> 20,
        };
        Ok(Wish {
            spec,
            lifetime: Some(lifetime(daemon, self.timeout)),
            pauses_at_end: self.auto_pause.unwrap_or_default(),
            trusted: Settings { workspace_alias: Some(HOME.into()), ..Settings::default() },
            notes: [(NAME.into(), serde_json::to_value(notes).map_err(Problem::internal)?)].into(),
            ..Wish::default()
        })
    }
}
