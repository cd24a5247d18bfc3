//! The variables that a sandbox sets by itself. None of them is copied from the host.

use std::ffi::OsString;

use soundstage_backend::TRUST_STORE;
use soundstage_kit::Instance;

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

pub(crate) fn variables(has_gateway: bool, clones: &[Instance]) -> impl Iterator<Item = (OsString, OsString)> {
    let trust = TRUST_STORE_VARIABLES.iter().filter(move |_| has_gateway).map(|name| (*name, TRUST_STORE));
    let credentials = clones.iter().flat_map(|clone| clone.service().credentials().iter().copied());
    [("LANG", "C.UTF-8")].into_iter().chain(trust).chain(credentials).map(|(name, value)| (name.into(), value.into()))
}
