//! The flags that say what a sandbox is to be. `Settings` parses their values, as it does those of variables and files.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::ValueHint;
use soundstage_sandbox::{Choice, Error, Origin, Settings};

use super::cluster::ClusterArgs;
use crate::clones::SERVICES;

#[derive(clap::Args)]
#[command(next_help_heading = "Sandbox options")]
pub(crate) struct SandboxArgs {
    /// Use the hosts, keys and private home of an agent or a package manager, and close the network to the rest
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    profile: Vec<OsString>,
    /// Let git and the REST API use this repository on GitHub and no other. GH_TOKEN stays outside
    #[arg(long, value_name = "OWNER/REPO[:ro]")]
    github_repo: Vec<OsString>,
    /// Start from one of the daemon's sets of options, with --remote
    #[arg(long, value_name = "NAME")]
    preset: Option<OsString>,
    /// What isolates the sandbox [default: auto]
    #[arg(long, value_parser = ["auto", "native", "docker", "kubernetes", "local"])]
    backend: Option<String>,
    /// The runtime that Docker uses, or a pod's RuntimeClass, such as runsc for gVisor
    #[arg(long, value_name = "NAME")]
    runtime: Option<OsString>,
    /// Start from an image, an archive or a folder, in place of this machine's system folders
    #[arg(long, value_name = "REF|PATH")]
    image: Option<OsString>,
    /// Build the image with Docker
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    dockerfile: Option<OsString>,
    /// The folder to work in, shown at the same path [default: the current folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    workspace: Option<OsString>,
    /// Keep writes to the workspace in a private layer, for `diff` and `apply`. `run` always does
    #[arg(long)]
    cow: bool,
    /// Show the current folder at /workspace
    #[arg(long)]
    mount_cwd: bool,
    /// Mount a file or folder
    #[arg(long, value_name = "HOST:GUEST[:ro|rw]")]
    volume: Vec<OsString>,
    /// Set a variable, or pass in the host's, or else that of the workspace's .env. No other host variable gets in
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<OsString>,
    /// Set the variables in a file. If it is a .env file of the workspace, the sandbox sees it whole
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    env_file: Vec<OsString>,
    /// Keep workspace paths out of sight. The pattern is as in .gitignore
    #[arg(long, value_name = "GLOB")]
    hide: Vec<OsString>,
    /// Answer a service's domains from a clone. A seed is a built-in one's name, or a file
    #[arg(long, alias = "twin", value_name = "SERVICE[:SEED]")]
    clone: Vec<OsString>,
    /// Make a clone fail, such as 'stripe POST /v1/refunds lost-response attempt=1'
    #[arg(long, value_name = "FAULT")]
    fault: Vec<OsString>,
    /// Start the clones' clock at a time such as 2030-01-31, or a step away such as +3d
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    clock: Option<OsString>,
    /// What the sandbox can reach: clones and public hosts, only clones and what is allowed, or nothing [default: open]
    #[arg(long, value_name = "MODE", value_parser = ["open", "closed", "none"])]
    net: Option<String>,
    /// Let it reach a host, such as *.example.com, localhost:11434 or 'GET api.example.com/v1'
    #[arg(long, value_name = "[METHOD ]HOST[:PORT][/PATH]")]
    allow: Vec<OsString>,
    /// Refuse a host, or some requests to it, whatever is allowed
    #[arg(long, value_name = "[METHOD ]HOST[:PORT][/PATH]")]
    deny: Vec<OsString>,
    /// Give it a placeholder for a variable. Requests to these hosts get the real value in their credential header
    #[arg(long, value_name = "VAR=HOST[,HOST]")]
    secret: Vec<OsString>,
    /// Answer a domain from a server of your own
    #[arg(long, value_name = "DOMAIN=URL")]
    route: Vec<OsString>,
    /// Show a port of the sandbox on this machine's loopback. HOSTPORT 0 takes any that is free
    #[arg(long, value_name = "[HOSTPORT:]PORT")]
    publish: Vec<OsString>,
    /// Publish 8000, 8001, 8011 and 8012
    #[arg(long)]
    fixed_ports: bool,
    /// The limit on memory, or `none` [default: 2g]
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    memory: Option<OsString>,
    /// The limit on processor time, in processors, or `none` [default: 2]
    #[arg(long, value_name = "NUMBER", allow_hyphen_values = true)]
    cpus: Option<OsString>,
    /// The limit on processes and threads, or `none` [default: 4096]
    #[arg(long, value_name = "NUMBER", allow_hyphen_values = true)]
    pids: Option<OsString>,
    /// The limit on private files. They are measured twice a second, and a sandbox that is over it is stopped
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    disk: Option<OsString>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl SandboxArgs {
    /// These flags and `more`, over the variables.
    pub(crate) fn settings(&self, more: &[(&str, Option<&OsStr>)]) -> Result<Settings, Error> {
        let switch = |is_on: bool| is_on.then_some(OsStr::new("true"));
        let singles = [
            ("backend", self.backend.as_deref().map(OsStr::new)),
            ("preset", self.preset.as_deref()),
            ("runtime", self.runtime.as_deref()),
            ("image", self.image.as_deref()),
            ("dockerfile", self.dockerfile.as_deref()),
            ("workspace", self.workspace.as_deref()),
            ("cow", switch(self.cow)),
            ("mount-cwd", switch(self.mount_cwd)),
            ("clock", self.clock.as_deref()),
            ("net", self.net.as_deref().map(OsStr::new)),
            ("fixed-ports", switch(self.fixed_ports)),
            ("memory", self.memory.as_deref()),
            ("cpus", self.cpus.as_deref()),
            ("pids", self.pids.as_deref()),
            ("disk", self.disk.as_deref()),
        ];
        let lists = [
            ("profile", "profiles", &self.profile),
            ("github-repo", "github_repos", &self.github_repo),
            ("volume", "volumes", &self.volume),
            ("env", "env", &self.env),
            ("env-file", "env_file", &self.env_file),
            ("hide", "hide", &self.hide),
            ("clone", "clones", &self.clone),
            ("fault", "faults", &self.fault),
            ("allow", "allow", &self.allow),
            ("deny", "deny", &self.deny),
            ("secret", "secrets", &self.secret),
            ("route", "routes", &self.route),
            ("publish", "publish", &self.publish),
        ];
        let mut flags = Settings::default();
        let mut set = |flag: &str, key: &str, value: &OsStr| {
            flags.set(key, value, &Origin { name: &format!("--{flag}"), folder: Path::new("."), services: SERVICES })
        };
        for (flag, value) in singles.iter().chain(more) {
            value.map_or(Ok(()), |value| set(flag, &flag.replace('-', "_"), value))?;
        }
        for (flag, key, values) in lists {
            values.iter().try_for_each(|value| set(flag, key, value))?;
        }
        let for_a_cluster = self.cluster.given();
        for_a_cluster.iter().try_for_each(|(flag, key, value)| set(flag, key, value))?;
        if let Some((flag, ..)) = for_a_cluster.first() {
            if flags.backend.is_some_and(|backend| backend != Choice::Kubernetes) {
                return Err(Error::Invalid(format!("--{flag} needs the `kubernetes` backend")));
            }
            (flags.backend, flags.cluster.is_from_flags) = (Some(Choice::Kubernetes), true);
        }
        Ok(flags.over(Settings::of_variables(SERVICES)?))
    }
}
