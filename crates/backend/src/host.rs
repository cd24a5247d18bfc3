//! What a backend needs to know of the user who starts a sandbox.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

/// Folders that belong to the system or to everyone, and so are never one project or one toolchain.
const SHARED: &[&str] = &[
    "/dev",
    "/dev/pts",
    "/dev/shm",
    "/etc",
    "/etc/ssl",
    "/etc/ssl/certs",
    "/home",
    "/media",
    "/mnt",
    "/opt",
    "/run",
    "/srv",
    "/usr",
    "/var",
    "/var/lib",
];
/// Folders in the home where programs keep their logins.
const SHARED_IN_HOME: &[&str] =
    &[".aws", ".cache", ".config", ".docker", ".gnupg", ".kube", ".local", ".local/share", ".local/state", ".ssh"];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Host {
    /// The home folder, as `HOME` spells it.
    pub home: PathBuf,
    pub(crate) path: Vec<PathBuf>,
    pub(crate) rustup: Option<PathBuf>,
    pub(crate) accounts: String,
    /// Canonical. `HOME` and the account's entry may disagree, and both hold secrets.
    homes: Vec<PathBuf>,
}

/// What a named sandbox keeps, so that it has the same toolchains whoever brings it back.
#[derive(Serialize, Deserialize)]
struct Stored {
    home: PathBuf,
    path: Vec<PathBuf>,
    rustup: Option<PathBuf>,
}

impl From<Stored> for Host {
    fn from(Stored { home, path, rustup }: Stored) -> Self {
        Self { rustup, ..Self::new(home, path) }
    }
}

impl From<Host> for Stored {
    fn from(Host { home, path, rustup, .. }: Host) -> Self {
        Self { home, path, rustup }
    }
}

impl Host {
    pub fn current() -> Self {
        let home = env::home_dir().filter(|home| home.is_absolute()).unwrap_or_else(|| "/".into());
        let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        Self { rustup: env::var_os("RUSTUP_HOME").map(PathBuf::from), ..Self::new(home, path) }
    }

    pub(crate) fn new(home: PathBuf, path: Vec<PathBuf>) -> Self {
        let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
        let listed = account(&accounts, rustix::process::geteuid().as_raw()).and_then(|mut fields| fields.nth(5));
        let homes = [Some(home.as_path()), listed.map(Path::new)];
        let homes = homes.into_iter().flatten().filter_map(|home| home.canonicalize().ok()).collect();
        Self { home, path, rustup: None, accounts, homes }
    }

    pub(crate) fn user_name(&self, uid: u32) -> &str {
        account(&self.accounts, uid).and_then(|mut fields| fields.next()).unwrap_or("user")
    }

    /// Whether showing this canonical folder would show the user's secrets, or cover part of the sandbox's own root.
    pub fn is_too_wide(&self, folder: &Path) -> bool {
        let in_home = |home: &PathBuf| SHARED_IN_HOME.iter().any(|name| folder == home.join(name));
        let kernel = ["/proc", "/sys"].iter().any(|top| folder.starts_with(top));
        let session = folder.starts_with("/run/user") && folder.components().count() <= 4;
        folder.parent().is_none()
            || kernel
            || session
            || SHARED.iter().any(|shared| folder == Path::new(shared))
            || self.homes.iter().any(|home| home.starts_with(folder) || in_home(home))
    }
}

fn account(accounts: &str, uid: u32) -> Option<std::str::Split<'_, char>> {
    accounts
        .lines()
        .map(|line| line.split(':'))
        .find(|fields| fields.clone().nth(2).and_then(|id| id.parse().ok()) == Some(uid))
}
