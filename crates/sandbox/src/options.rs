//! What a sandbox is to be, with every gap filled. A named sandbox stores this.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use soundstage_backend::{EMPTY_WORKSPACE, Host, Limit, Limits, Mount};
use soundstage_image::Source;
use soundstage_kit::{Blueprint, Fault, Service, Turn};

use crate::backend::Backend;
use crate::network::Network;
use crate::profile::Outfit;
use crate::remote::Order;
use crate::secrets::Declared;
use crate::settings::{CPUS, MEMORY, PIDS};
use crate::{Choice, Cluster, Error, Net, Port, Settings, State};

/// Those of OpenHands' agent server, its editor and its two workers.
const FIXED_PORTS: [u16; 4] = [8000, 8001, 8011, 8012];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    pub(crate) host: Host,
    #[serde(skip)]
    pub(crate) choice: Choice,
    /// None until [`Options::prepare`] has chosen.
    pub(crate) backend: Option<Backend>,
    #[serde(default)]
    pub(crate) runtime: Option<String>,
    /// Once the backend is chosen, it has these.
    #[serde(skip)]
    pub(crate) cluster: Cluster,
    pub(crate) image: Option<Source>,
    pub(crate) dockerfile: Option<PathBuf>,
    /// With none, the sandbox works in `/workspace`, which is a volume or empty.
    pub(crate) workspace: Option<Mount>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) workspace_alias: Option<PathBuf>,
    /// Writes to the workspace go to a private layer.
    pub copy_on_write: bool,
    pub(crate) volumes: Vec<Mount>,
    /// Host paths to keep out of sight. Those that do not exist are passed over.
    pub hidden: Vec<PathBuf>,
    /// Patterns for more of them, in the workspace. They are matched at each start.
    #[serde(default)]
    pub(crate) hide: Vec<String>,
    /// Our state and config.
    pub(crate) own_paths: Vec<PathBuf>,
    /// These win over the variables that a sandbox sets by itself.
    pub env: Vec<(OsString, OsString)>,
    /// The files that some of them came from, in which no secret is blanked. Canonical.
    #[serde(default)]
    pub(crate) env_files: Vec<PathBuf>,
    #[serde(skip)]
    pub clones: Vec<Blueprint>,
    /// Those of a named sandbox that has been joined, whose keeper has the clones.
    #[serde(skip)]
    pub(crate) kept_clones: Vec<&'static dyn Service>,
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// Where the clones' clock starts.
    #[serde(default)]
    pub clock: Option<Turn>,
    #[serde(default)]
    pub(crate) network: Network,
    #[serde(default, skip_serializing_if = "Outfit::is_empty")]
    pub(crate) outfit: Outfit,
    /// The trace also has headers, responses, and the requests that the gateway read on their way to real hosts.
    #[serde(skip)]
    pub has_detailed_trace: bool,
    /// Its clones and its workspace's changes will be read when it has stopped.
    #[serde(skip)]
    pub is_scored: bool,
    /// A keeper runs it.
    #[serde(skip)]
    pub(crate) is_named: bool,
    /// A daemon is to make it.
    #[serde(skip)]
    pub(crate) order: Option<Order>,
    /// It is `local`, and has a gateway for the clients that will use a proxy.
    #[serde(skip)]
    pub(crate) is_proxied: bool,
    pub(crate) ports: Vec<Port>,
    pub(crate) limits: Limits,
    pub(crate) disk: Option<u64>,
    pub(crate) idle_timeout: Option<Duration>,
    #[serde(skip)]
    pub(crate) state: State,
    #[serde(skip)]
    pub(crate) notices: Vec<String>,
}

impl Options {
    /// Finds what contradicts itself. It makes nothing.
    pub fn new(settings: &Settings, state: State) -> Result<Self, Error> {
        let host = Host::current();
        let mut notices = settings.outfit.notices.clone();
        let (workspace, volumes) = mounts(settings, &host, &mut notices)?;
        let top = workspace.as_ref().map(|workspace| workspace.host.as_path());
        let mut env = settings.variables(top)?;
        let mut secrets = Declared::all(&settings.secrets, &mut env, top)?;
        secrets.extend(settings.lent.iter().map(Declared::lent));
        let network = Network::new(settings, secrets);
        let order = settings.remote.as_ref().map(|remote| Order::new(remote, settings, &volumes)).transpose()?;
        if settings.preset.is_some() && order.is_none() {
            return Err(Error::Invalid("--preset names a daemon's set of options, so it needs --remote".into()));
        }
        // A daemon's volumes are on its own machine.
        let volumes = if order.is_some() { Vec::new() } else { volumes };
        let mut options = Self {
            host,
            choice: match settings.backend.unwrap_or_default() {
                Choice::Auto if settings.runtime.is_some() => Choice::Docker,
                choice => choice,
            },
            backend: None,
            runtime: settings.runtime.clone(),
            cluster: settings.cluster.clone(),
            image: settings.image.clone(),
            dockerfile: settings.dockerfile.clone(),
            workspace,
            workspace_alias: settings.workspace_alias.clone(),
            copy_on_write: settings.cow.unwrap_or(false),
            volumes,
            hidden: settings.hidden.clone(),
            hide: settings.hide.clone(),
            own_paths: state.own_paths(),
            env,
            env_files: settings.env_files.clone(),
            clones: settings.clones.clone().unwrap_or_default(),
            kept_clones: Vec::new(),
            faults: settings.faults.clone(),
            clock: settings.clock,
            network,
            outfit: settings.outfit.clone(),
            has_detailed_trace: false,
            is_scored: false,
            is_named: false,
            order,
            is_proxied: settings.low_fidelity && settings.backend == Some(Choice::Local),
            ports: ports(settings),
            limits: Limits {
                memory: limit(settings.memory, settings.usual_memory.unwrap_or(MEMORY)),
                cpus: limit(settings.cpus, CPUS),
                pids: limit(settings.pids, PIDS),
            },
            disk: settings.disk.flatten(),
            idle_timeout: settings.idle_timeout.flatten(),
            state,
            notices,
        };
        options.check_links(settings)?;
        options.learn_author();
        options.validate().map(|()| options)
    }

    /// Refuses a path of the user's that leads through a link that a workload may have made.
    pub(crate) fn check_links(&self, settings: &Settings) -> Result<(), Error> {
        settings.paths.iter().try_for_each(|path| {
            let checked = soundstage_tree::check_links(path, &self.distrusted());
            checked.map_err(|error| Error::Invalid(format!("cannot use {}: {error}", path.display())))
        })
    }

    /// Whether its backend is `local`, which isolates nothing.
    pub fn is_local(&self) -> bool {
        self.choice == Choice::Local
    }

    /// The host folder that the sandbox works in.
    pub fn workspace(&self) -> Option<&Path> {
        self.workspace.as_ref().map(|workspace| workspace.host.as_path())
    }

    pub(crate) fn directory(&self) -> &Path {
        self.workspace.as_ref().map_or(Path::new(EMPTY_WORKSPACE), |workspace| &workspace.guest)
    }

    pub(crate) fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.workspace.iter().chain(&self.volumes)
    }

    /// Host folders in which a workload may have put links, directly or through `apply`.
    pub fn distrusted(&self) -> Vec<PathBuf> {
        self.mounts().filter(|mount| mount.writable).map(|mount| mount.host.clone()).collect()
    }

    /// Opens a file of the user's to write it anew, through no link that a workload may have put in its way.
    pub fn create_file(&self, path: &Path) -> Result<File, Error> {
        let failed = |error| Error::Invalid(format!("cannot write {}: {error}", path.display()));
        soundstage_tree::create(path, &self.distrusted()).map_err(failed)
    }

    /// The host paths that the workload's writes reach.
    pub(crate) fn writable(&self) -> Vec<PathBuf> {
        let shared = self.workspace.iter().filter(|_| !self.is_layered()).chain(&self.volumes);
        let paths: BTreeSet<_> = shared.filter(|mount| mount.writable).map(|mount| mount.host.clone()).collect();
        paths.into_iter().collect()
    }

    /// Whether the workspace is a layer. A remote engine, a pod or a daemon can have it no other way.
    pub(crate) fn is_layered(&self) -> bool {
        self.copy_on_write || self.order.is_some() || self.is_distant()
    }

    /// Whether the user expects writes to reach the workspace, but the sandbox has only a copy of it.
    pub(crate) fn is_copied_unasked(&self) -> bool {
        self.is_layered() && !self.copy_on_write && self.workspace.is_some()
    }

    /// Finds what is said of clones that it does not have. A scenario may yet add some, so this comes last.
    pub fn check_clones(&self) -> Result<(), Error> {
        if self.clock.is_some() && self.clones.is_empty() {
            return Err(Error::Invalid("the clock that can be set is the clones', and there are none".into()));
        }
        if !self.network.repositories.is_empty() && self.clones.iter().any(|clone| clone.service().name() == "github") {
            return Err(Error::Invalid(
                "--github-repo is for the real GitHub, and the github clone replaces that".into(),
            ));
        }
        Fault::check_all(&self.faults, &self.clones).map_err(|reason| Error::Invalid(crate::printable(&reason)))
    }

    /// Finds options that contradict each other.
    pub fn validate(&self) -> Result<(), Error> {
        let refuse = |problem: String| Err(Error::Invalid(problem));
        if let Some(name) = twice(self.clones.iter().map(|clone| clone.service().name())) {
            return refuse(format!("the {name} clone is named twice; a sandbox has one of each"));
        }
        if self.network.net == Net::None && !self.clones.is_empty() {
            return Err(Error::ClonesWithoutNetwork);
        }
        if let Some(path) = twice(self.mounts().map(|mount| &mount.guest)) {
            return refuse(format!("two things are mounted at {}", path.display()));
        }
        if let Some(mount) = self.mounts().find(|mount| State::holds(&self.own_paths, &mount.host)) {
            return refuse(format!("cannot mount {}: Soundstage keeps its own files there", mount.host.display()));
        }
        if let Some(port) = twice(self.ports.iter().map(|port| port.host).filter(|port| *port != 0)) {
            return refuse(format!("the host's port {port} is published twice"));
        }
        if let Some(port) = self.ports.iter().find(|port| self.network.ports(true).contains(&port.sandbox)) {
            let port = port.sandbox;
            return refuse(format!("port {port} cannot be published: --allow localhost:{port} makes it the host's"));
        }
        if self.dockerfile.is_some() && self.image.is_some() {
            return refuse("give either --image or --dockerfile".into());
        }
        if self.dockerfile.is_some() && self.choice == Choice::Native {
            return refuse("--dockerfile needs the `docker` backend; `native` takes a built image with --image".into());
        }
        if self.runtime.is_some() && ![Choice::Docker, Choice::Kubernetes].contains(&self.choice) {
            return refuse("--runtime needs the `docker` or the `kubernetes` backend".into());
        }
        // Any user of this machine can use the proxy, so it holds no secret.
        let beyond_a_proxy =
            self.network.flags().find(|flag| !self.is_proxied || ["--secret", "--github-repo"].contains(flag));
        let needs_isolation = [
            ("a profile", self.has_profile()),
            ("an image", self.image.is_some() || self.dockerfile.is_some()),
            ("a mount", !self.volumes.is_empty() || self.mounts().any(|mount| mount.host != mount.guest)),
            ("hidden paths", !self.hide.is_empty()),
            ("a clone", !self.clones.is_empty() && !self.is_proxied),
            ("a network that is not open", self.network.net > if self.is_proxied { Net::Closed } else { Net::Open }),
            (beyond_a_proxy.unwrap_or_default(), beyond_a_proxy.is_some()),
        ];
        match needs_isolation.iter().find(|(_, is_wanted)| *is_wanted && self.choice == Choice::Local) {
            Some((what, _)) => refuse(format!("the `local` backend isolates nothing, so it cannot have {what}")),
            None => Ok(()),
        }
    }
}

fn limit<T>(setting: Option<Option<T>>, default: T) -> Option<Limit<T>> {
    let asked = setting.is_some();
    setting.unwrap_or(Some(default)).map(|value| Limit { value, asked })
}

pub(crate) fn ports(settings: &Settings) -> Vec<Port> {
    let fixed = FIXED_PORTS.iter().filter(|_| settings.fixed_ports == Some(true));
    let mut ports = settings.publish.clone().unwrap_or_default();
    ports.extend(fixed.map(|port| Port { host: *port, sandbox: *port }));
    ports.sort();
    ports.dedup();
    ports
}

/// The workspace and the volumes. As in OpenHands, what is mounted at `/workspace` is where the sandbox works, unless
/// another folder is named.
pub(crate) fn mounts(
    settings: &Settings,
    host: &Host,
    notices: &mut Vec<String>,
) -> Result<(Option<Mount>, Vec<Mount>), Error> {
    if let Some(problem) = settings.unfound.as_ref().filter(|_| settings.remote.is_none()) {
        return Err(Error::Invalid(problem.clone()));
    }
    let current = || Path::new(".").canonicalize().map_err(|source| Error::Workspace { path: ".".into(), source });
    let checked = |folder: PathBuf| match () {
        () if !folder.is_dir() => {
            Err(Error::Workspace { path: folder, source: std::io::ErrorKind::NotADirectory.into() })
        }
        () if host.is_too_wide(&folder) => Err(Error::WorkspaceTooWide(folder)),
        () => Ok(folder),
    };
    let same_path = |folder: PathBuf| Mount { guest: folder.clone(), host: folder, writable: true };
    let mut volumes = settings.volumes.clone().unwrap_or_default();
    if settings.mount_cwd == Some(true) {
        volumes.push(Mount { host: checked(current()?)?, guest: EMPTY_WORKSPACE.into(), writable: true });
    }
    volumes.sort();
    volumes.dedup();

    let at_workspace = volumes.iter().position(|volume| volume.guest == Path::new(EMPTY_WORKSPACE));
    let workspace = match (&settings.workspace, at_workspace) {
        (Some(folder), _) => Some(same_path(checked(folder.clone())?)),
        (None, Some(index)) if volumes[index].writable => {
            checked(volumes[index].host.clone())?;
            Some(volumes.remove(index))
        }
        (None, Some(_)) => None,
        (None, None) if settings.empty_workspace => None,
        (None, None) => match checked(current()?) {
            Err(Error::WorkspaceTooWide(folder)) => {
                notices.push(format!(
                    "{} holds too much to show to a sandbox, so it works in an empty {EMPTY_WORKSPACE}. Start from a \
                     project's folder, or name one with --workspace",
                    folder.display()
                ));
                None
            }
            folder => Some(same_path(folder?)),
        },
    };
    volumes.retain(|volume| Some(volume) != workspace.as_ref());
    Ok((workspace, volumes))
}

fn twice<T: PartialEq>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = Vec::new();
    for item in items {
        if seen.contains(&item) {
            return Some(item);
        }
        seen.push(item);
    }
    None
}
