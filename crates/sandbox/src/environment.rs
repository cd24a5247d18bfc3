//! The variables and logins that a sandbox has by itself. None of them is copied from the host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use soundstage_backend::TRUST_STORE;
use soundstage_kit::Instance;

use crate::Options;
use crate::secrets::Keys;

/// Many clients carry their own list of authorities, and each has its own way to be given another.
const TRUST_STORE_VARIABLES: &[&str] = &[
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "HTTPLIB2_CA_CERTS",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

pub(crate) fn trust(store: &Path) -> impl Iterator<Item = (OsString, OsString)> {
    TRUST_STORE_VARIABLES.iter().map(move |name| (name.into(), store.into()))
}

pub(crate) fn variables(has_gateway: bool, clones: &[Instance]) -> impl Iterator<Item = (OsString, OsString)> {
    let trust = trust(Path::new(TRUST_STORE)).filter(move |_| has_gateway);
    let credentials = clones.iter().flat_map(|clone| clone.service().credentials().iter().copied());
    [("LANG", "C.UTF-8")].into_iter().chain(credentials).map(|(name, value)| (name.into(), value.into())).chain(trust)
}

/// The files that sign clients in to the clones, and the profiles' own. They go only where the home folder is the sandbox's own.
pub(crate) fn logins(
    options: &Options,
    env: &[(OsString, OsString)],
    clones: &[Instance],
    keys: &Keys,
) -> Vec<(PathBuf, String)> {
    let Some((_, home)) = env.iter().rfind(|(name, _)| name == "HOME") else { return Vec::new() };
    let is_shared =
        |path: &Path| options.workspace.iter().chain(&options.volumes).any(|mount| path.starts_with(&mount.guest));
    let all = Vec::from_iter(env.iter().cloned().chain(keys.variables()).chain(options.env.iter().cloned()));
    let files = clones.iter().flat_map(Instance::logins).map(|(path, text)| (path.into(), text));
    let files = files.chain(options.first_files(&all)).map(|(path, text)| (Path::new(home).join(path), text));
    files.filter(|(path, _)| !is_shared(path)).collect()
}
