//! Options as the user gives them. Flags, variables and files have the same keys, and one parser.

mod clone;
mod cluster;
pub(crate) mod file;
pub(crate) mod values;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use soundstage_backend::{EMPTY_WORKSPACE, Mount};
use soundstage_gateway::{Grant, Route, Rule};
use soundstage_image::Source;
use soundstage_kit::{Blueprint, Fault, Service, Turn};

pub use self::clone::usual_name;
pub use self::cluster::Cluster;
pub(crate) use self::file::values_in;
pub use self::file::{decode, is_inside, text as text_of, text_in};
use self::values::{Name, Port, duration, far_volume, host_path, show_size, size, variable, volume};
use crate::dotenv::Glob;
use crate::github::Repository;
use crate::profile::Outfit;
use crate::remote::Remote;
use crate::{Error, Lent, State};

pub type Services = &'static [&'static dyn Service];

/// Each is also a variable, in capitals after `SOUNDSTAGE_`.
const KEYS: &[&str] = &[
    "preset",
    "backend",
    "runtime",
    "image",
    "dockerfile",
    "workspace",
    "cow",
    "mount_cwd",
    "volumes",
    "hide",
    "env_file",
    "clones",
    "faults",
    "clock",
    "net",
    "allow",
    "deny",
    "routes",
    "secrets",
    "publish",
    "fixed_ports",
    "memory",
    "cpus",
    "pids",
    "disk",
    "idle_timeout",
    "timeout",
    "runs",
    "pass_threshold",
    "kubeconfig",
    "kube_context",
    "namespace",
    "node_selector",
    "tolerations",
    "pull_secrets",
    "cpu_request",
    "memory_request",
    "init_image",
    "pod_user",
    "schedule_timeout",
    "orphan_timeout",
];
/// In a variable, their values are separated by commas.
const LISTS: &[&str] = &[
    "agent",
    "allow",
    "clones",
    "deny",
    "env",
    "env_file",
    "faults",
    "hide",
    "node_selector",
    "publish",
    "pull_secrets",
    "routes",
    "secrets",
    "tolerations",
    "volumes",
];
/// One value of these may have commas in it, so their own parsers tell where it ends.
const SPLIT_LATER: &[&str] = &["allow", "deny", "faults", "secrets"];
pub(crate) const MEMORY: u64 = 2 << 30;
pub(crate) const CPUS: f64 = 2.0;
pub(crate) const PIDS: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    #[default]
    Auto,
    Native,
    Docker,
    Kubernetes,
    Local,
}

/// From loose to tight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Net {
    #[default]
    Open,
    Closed,
    None,
}

/// One layer of options. Where a limit is `Some(None)`, the user has lifted it.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// A daemon is to make the sandbox.
    pub remote: Option<Remote>,
    /// One of that daemon's sets of options.
    pub preset: Option<String>,
    /// Only a flag can name one. [`Settings::over_files`] reads them, and fills in `outfit`.
    pub profiles: Vec<Name>,
    pub outfit: Outfit,
    pub github_repos: Vec<Repository>,
    pub backend: Option<Choice>,
    pub runtime: Option<String>,
    pub cluster: Cluster,
    pub image: Option<Source>,
    pub dockerfile: Option<PathBuf>,
    pub workspace: Option<PathBuf>,
    /// The current folder is no default for it.
    pub empty_workspace: bool,
    /// A link to the workspace, for a client that assumes its path. An image gets none.
    pub workspace_alias: Option<PathBuf>,
    pub cow: Option<bool>,
    pub mount_cwd: Option<bool>,
    pub volumes: Option<Vec<Mount>>,
    /// Why one of them will do only on a daemon's machine.
    pub unfound: Option<String>,
    pub env: Vec<(OsString, OsString)>,
    /// How many of those, from the first, are from files. The rest win over them.
    pub from_env_files: usize,
    /// Canonical.
    pub env_files: Vec<PathBuf>,
    /// Names to look up in the workspace's dotenv files.
    pub env_wanted: Vec<OsString>,
    pub hide: Vec<String>,
    pub clones: Option<Vec<Blueprint>>,
    pub faults: Vec<Fault>,
    pub clock: Option<Turn>,
    pub net: Option<Net>,
    pub allow: Vec<Rule>,
    /// Those among them that open nothing private, since a daemon's caller chose them.
    pub unvouched: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub routes: Vec<Route>,
    pub secrets: Vec<Grant>,
    pub lent: Vec<Lent>,
    pub publish: Option<Vec<Port>>,
    pub fixed_ports: Option<bool>,
    pub memory: Option<Option<u64>>,
    /// In place of the default. Like that, it gives only a notice where it cannot be enforced.
    pub usual_memory: Option<u64>,
    pub cpus: Option<Option<f64>>,
    pub pids: Option<Option<u64>>,
    pub disk: Option<Option<u64>>,
    pub idle_timeout: Option<Option<Duration>>,
    pub timeout: Option<Duration>,
    pub agent: Option<Vec<OsString>>,
    pub runs: Option<u32>,
    pub pass_threshold: Option<f64>,
    /// On the `local` backend, clones and network rules are had through a proxy. Only a flag can ask for that.
    pub low_fidelity: bool,
    /// Host paths to keep out of sight.
    pub hidden: Vec<PathBuf>,
    /// Every host path among them, as it was spelled.
    pub paths: Vec<PathBuf>,
}

/// Where values come from.
pub struct Origin<'a> {
    /// For errors, such as `--memory`.
    pub name: &'a str,
    /// Relative paths start here.
    pub folder: &'a Path,
    pub services: Services,
}

impl Settings {
    /// Sets a key, or adds to it if it is a list.
    pub fn set(&mut self, key: &str, value: &OsStr, origin: &Origin<'_>) -> Result<(), Error> {
        let parsed = self.parse(key, value, origin).map_err(|reason| {
            let value: String = value.to_string_lossy().chars().take(200).collect();
            // What is wrong with it may be that it holds a key or a password.
            let value = match value.split_once('=') {
                Some((name, rest)) if key == "secrets" || key == "routes" && rest.contains(['@', '?']) => {
                    format!("{name}=…")
                }
                None if key == "secrets" && value.contains(char::is_lowercase) => "…".into(),
                _ => value,
            };
            Error::Invalid(crate::printable(&format!("{}: `{value}` will not do: {reason}", origin.name)))
        });
        match parsed.as_ref().err().zip((key == "volumes").then(|| far_volume(value)).flatten()) {
            Some((error, volume)) => {
                self.unfound = Some(error.to_string());
                self.paths.retain(|path| *path != volume.host);
                self.volumes.get_or_insert_default().push(volume);
                Ok(())
            }
            None => parsed,
        }
    }

    fn parse(&mut self, key: &str, value: &OsStr, origin @ Origin { folder, .. }: &Origin<'_>) -> Result<(), String> {
        let whole = value.to_string_lossy();
        let text = whole.trim();
        match key {
            "backend" => {
                let all = [
                    ("auto", Choice::Auto),
                    ("native", Choice::Native),
                    ("docker", Choice::Docker),
                    ("kubernetes", Choice::Kubernetes),
                    ("local", Choice::Local),
                ];
                self.backend = Some(one_of(text, &all)?);
            }
            "preset" => self.preset = Some(text.parse::<Name>()?.to_string()),
            "profiles" => self.profiles.push(text.parse()?),
            "github_repos" => self.github_repos.push(text.parse()?),
            "runtime" => self.runtime = Some(text.parse::<Name>()?.to_string()),
            "net" => {
                self.net = Some(one_of(text, &[("open", Net::Open), ("closed", Net::Closed), ("none", Net::None)])?)
            }
            "allow" => {
                let rules = Rule::list(text)?;
                rules.iter().try_for_each(Rule::check_as_allowance)?;
                self.allow.extend(rules);
            }
            "deny" => self.deny.extend(Rule::list(text)?),
            "routes" => {
                let route: Route = text.parse()?;
                if self.routes.iter().any(|other| other.domain() == route.domain() && *other != route) {
                    return Err(format!("{} has another route already", route.domain()));
                }
                self.routes.push(route);
            }
            "secrets" => {
                for grant in Grant::list(text)? {
                    match self.secrets.iter_mut().find(|other| other.name() == grant.name()) {
                        Some(other) => other.widen(grant),
                        None => self.secrets.push(grant),
                    }
                }
            }
            "image" => {
                self.image = Some(match text.parse().map_err(|error| format!("{error}"))? {
                    Source::Path(path) => Source::Path(host_path(path.as_os_str(), folder, &mut self.paths)?),
                    reference => reference,
                });
            }
            "dockerfile" => {
                let path = host_path(value, folder, &mut self.paths)?;
                self.dockerfile = Some(if path.is_dir() { path.join("Dockerfile") } else { path });
            }
            "workspace" => self.workspace = Some(host_path(value, folder, &mut self.paths)?),
            "cow" => self.cow = Some(switch(text)?),
            "mount_cwd" => self.mount_cwd = Some(switch(text)?),
            "fixed_ports" => self.fixed_ports = Some(switch(text)?),
            "volumes" => self.volumes.get_or_insert_default().push(volume(value, folder, &mut self.paths)?),
            "env" => {
                let (name, value) = variable(value)?;
                self.env_wanted.retain(|wanted| *wanted != name);
                match value {
                    Some(value) => self.env.push((name, value)),
                    None => self.env_wanted.push(name),
                }
            }
            "env_file" => self.read_env_file(value, folder)?,
            "hide" => self.hide.push(Glob::parse(text).map(|_| text.into())?),
            "clones" => {
                // A seed file's name may have a comma.
                for clone in text.split(|c| c == ',' && !text.contains(['.', '/'])) {
                    self.clones.get_or_insert_default().push(clone::parse(clone.trim(), origin, &mut self.paths)?);
                }
            }
            "faults" => self.faults.extend(Fault::list(&text.into())?),
            "clock" => self.clock = Some(text.parse()?),
            "publish" => self.publish.get_or_insert_default().push(text.parse()?),
            "memory" => self.memory = Some(unless_none(text, |text| size(text, 8 << 20))?),
            "disk" => self.disk = Some(unless_none(text, |text| size(text, 1 << 20))?),
            "cpus" => self.cpus = Some(unless_none(text, |text| within(text, 0.01, 4096.0, ", or `none`"))?),
            "pids" => self.pids = Some(unless_none(text, |text| within(text, 4, 1 << 22, ", or `none`"))?),
            "idle_timeout" => self.idle_timeout = Some(unless_none(text, |text| Ok(duration(text)?))?),
            "timeout" => self.timeout = Some(duration(text)?),
            "agent" => self.agent.get_or_insert_default().push(value.into()),
            "runs" => self.runs = Some(within(text, 1, crate::MAX_RUNS, "")?),
            "pass_threshold" => self.pass_threshold = Some(within(text, 0.0, 100.0, "")?),
            _ => self.cluster.parse(key, value, folder, &mut self.paths)?,
        }
        Ok(())
    }

    /// `SOUNDSTAGE_*`, and below them OpenHands' `SANDBOX_VOLUMES`. An empty one counts as not set.
    pub fn of_variables(services: Services) -> Result<Self, Error> {
        let mut settings = Self::default();
        let ours = KEYS.iter().map(|key| (*key, format!("SOUNDSTAGE_{}", key.to_uppercase())));
        for (key, name) in ours.chain([("volumes", "SANDBOX_VOLUMES".into())]) {
            let Some(value) = env::var_os(&name).filter(|_| key != "volumes" || settings.volumes.is_none()) else {
                continue;
            };
            let values = value
                .as_bytes()
                .split(|byte| *byte == b',' && LISTS.contains(&key) && !SPLIT_LATER.contains(&key))
                .map(<[u8]>::trim_ascii);
            for value in values.filter(|value| !value.is_empty()) {
                settings.set(
                    key,
                    OsStr::from_bytes(value),
                    &Origin { name: &name, folder: Path::new("."), services },
                )?;
            }
        }
        Ok(settings)
    }

    pub fn of_user(state: &State, services: Services) -> Result<Self, Error> {
        state.config().map(|path| Self::of_file(&path, services)).unwrap_or_else(|| Ok(Self::default()))
    }

    /// A file that may say all that the user's config may.
    pub fn of_file(path: &Path, services: Services) -> Result<Self, Error> {
        file::of_user(path, services)
    }

    /// The first of the network and the limits that is looser here than in `bounds`, with how it is there.
    pub fn loosens(&self, bounds: &Self) -> Option<(&'static str, String)> {
        fn beyond<T: PartialOrd>(wanted: Option<Option<T>>, limit: Option<T>) -> Option<T> {
            let wanted = wanted?;
            limit.filter(|limit| wanted.is_none_or(|wanted| wanted > *limit))
        }
        let net = bounds.net.unwrap_or_default();
        let looser = [
            self.net.filter(|own| *own < net).map(|_| ("net", format!("{net:?}").to_lowercase())),
            beyond(self.memory, bounds.memory.unwrap_or(Some(MEMORY))).map(|limit| ("memory", show_size(limit))),
            beyond(self.cpus, bounds.cpus.unwrap_or(Some(CPUS))).map(|limit| ("cpus", limit.to_string())),
            beyond(self.pids, bounds.pids.unwrap_or(Some(PIDS))).map(|limit| ("pids", limit.to_string())),
            beyond(self.disk, bounds.disk.flatten()).map(|limit| ("disk", show_size(limit))),
            beyond(self.idle_timeout, bounds.idle_timeout.flatten())
                .map(|limit| ("idle_timeout", format!("{limit:?}"))),
        ];
        looser.into_iter().flatten().next()
    }

    /// The limits on processors and on memory, with their defaults.
    pub fn size(&self) -> (Option<f64>, Option<u64>) {
        (self.cpus.unwrap_or(Some(CPUS)), self.memory.unwrap_or(Some(MEMORY)))
    }

    /// Those that a daemon's client sees to itself.
    pub(crate) fn about_the_workspace(&self) -> Self {
        let is_workspace = |volume: &&Mount| volume.guest == Path::new(EMPTY_WORKSPACE);
        let volume = self.volumes.iter().flatten().find(is_workspace).map(|volume| vec![volume.clone()]);
        let (workspace, hide) = (self.workspace.clone(), self.hide.clone());
        Self { workspace, volumes: volume, hide, cow: self.cow, mount_cwd: self.mount_cwd, ..Self::default() }
    }

    /// Fills the gaps from the project's file, then from the profiles, and then from the user's.
    pub fn over_files(self, state: &State, services: Services) -> Result<Self, Error> {
        let user = Self::of_user(state, services)?;
        let mut volumes = self.volumes.as_ref().or(user.volumes.as_ref()).into_iter().flatten();
        let mounted = volumes.find(|volume| volume.guest == Path::new(EMPTY_WORKSPACE)).map(|volume| &volume.host);
        let project =
            self.workspace.as_ref().or(user.workspace.as_ref()).or(mounted).map_or(Path::new("."), |path| path);
        let project = project.to_owned();
        self.over_profiles(|below| file::of_project(&project, below, services), user, state, services)
    }

    /// A list replaces the one below it, except that variables, hidden paths, rules, routes, secrets and faults add up.
    pub fn over(self, mut below: Self) -> Self {
        below.env_wanted.retain(|wanted| !self.env.iter().any(|(name, _)| name == wanted));
        below.hide.retain(|glob| !self.hide.contains(glob));
        below.routes.retain(|route| self.routes.iter().all(|own| own.domain() != route.domain()));
        below.secrets.retain(|grant| self.secrets.iter().all(|own| own.name() != grant.name()));
        below.lent.retain(|lent| self.lent.iter().all(|own| own.grant.name() != lent.grant.name()));
        // These are two ways to name one thing.
        let (image, dockerfile) = if self.image.is_some() || self.dockerfile.is_some() {
            (self.image, self.dockerfile)
        } else {
            (below.image, below.dockerfile)
        };
        Self {
            image,
            dockerfile,
            remote: self.remote.or(below.remote),
            preset: self.preset.or(below.preset),
            profiles: [below.profiles, self.profiles].concat(),
            outfit: if self.outfit.is_empty() { below.outfit } else { self.outfit },
            github_repos: [below.github_repos, self.github_repos].concat(),
            empty_workspace: self.empty_workspace || below.empty_workspace,
            unfound: self.unfound.or(below.unfound),
            lent: [below.lent, self.lent].concat(),
            paths: [below.paths, self.paths].concat(),
            from_env_files: below.env.len() + self.from_env_files,
            env: [below.env, self.env].concat(),
            env_files: [below.env_files, self.env_files].concat(),
            env_wanted: [below.env_wanted, self.env_wanted].concat(),
            hide: [below.hide, self.hide].concat(),
            allow: [below.allow, self.allow].concat(),
            unvouched: [below.unvouched, self.unvouched].concat(),
            deny: [below.deny, self.deny].concat(),
            routes: [below.routes, self.routes].concat(),
            secrets: [below.secrets, self.secrets].concat(),
            low_fidelity: self.low_fidelity,
            hidden: [below.hidden, self.hidden].concat(),
            backend: self.backend.or(below.backend),
            runtime: self.runtime.or(below.runtime),
            cluster: self.cluster.over(below.cluster),
            workspace: self.workspace.or(below.workspace),
            workspace_alias: self.workspace_alias.or(below.workspace_alias),
            cow: self.cow.or(below.cow),
            mount_cwd: self.mount_cwd.or(below.mount_cwd),
            volumes: self.volumes.or(below.volumes),
            clones: self.clones.or(below.clones),
            faults: [below.faults, self.faults].concat(),
            clock: self.clock.or(below.clock),
            net: self.net.or(below.net),
            publish: self.publish.or(below.publish),
            fixed_ports: self.fixed_ports.or(below.fixed_ports),
            memory: self.memory.or(below.memory),
            usual_memory: self.usual_memory.or(below.usual_memory),
            cpus: self.cpus.or(below.cpus),
            pids: self.pids.or(below.pids),
            disk: self.disk.or(below.disk),
            idle_timeout: self.idle_timeout.or(below.idle_timeout),
            timeout: self.timeout.or(below.timeout),
            agent: self.agent.or(below.agent),
            runs: self.runs.or(below.runs),
            pass_threshold: self.pass_threshold.or(below.pass_threshold),
        }
    }
}

fn one_of<T: Copy>(text: &str, all: &[(&str, T)]) -> Result<T, String> {
    let found = all.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, value)| *value);
    found.ok_or_else(|| format!("expected one of: {}", Vec::from_iter(all.iter().map(|(name, _)| *name)).join(", ")))
}

pub(crate) fn switch(text: &str) -> Result<bool, String> {
    one_of(text, &[("true", true), ("false", false), ("1", true), ("0", false), ("yes", true), ("no", false)])
}

fn unless_none<T>(text: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    (!text.eq_ignore_ascii_case("none")).then(|| parse(text)).transpose()
}

fn within<T>(text: &str, least: T, most: T, more: &str) -> Result<T, String>
where
    T: std::str::FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.parse().ok().filter(|number| least <= *number && *number <= most);
    number.ok_or_else(|| format!("expected a number from {least} to {most}{more}"))
}
