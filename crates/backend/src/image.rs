//! What an image needs in order to be a sandbox, on any backend.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::layout::etc;
use crate::{Spec, TRUST_STORE};

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const APT_SETTINGS: &str = "/etc/soundstage/apt.conf";
/// `update-ca-certificates` makes the trust store anew, from this folder among others.
const OWN_AUTHORITY: &str = "/usr/local/share/ca-certificates/soundstage.crt";

/// These are written, not mounted, because package managers replace them.
pub(crate) fn files(spec: &Spec<'_>) -> Vec<(PathBuf, String)> {
    let mut files = vec![(APT_SETTINGS.into(), "APT::Sandbox::User \"root\";\n".into())];
    let authorities = String::from_utf8_lossy(spec.authorities);
    if let Some(own) = authorities.split_inclusive("-----END CERTIFICATE-----").next() {
        files.push((OWN_AUTHORITY.into(), format!("{own}\n")));
        files.push((TRUST_STORE.into(), authorities.to_string()));
    }
    files
}

/// With `one_user`, apt is told not to change to a user of its own.
pub(crate) fn variables(
    own: &[(String, String)],
    (name, uid, home): (&str, u32, &Path),
    one_user: bool,
) -> Vec<(OsString, OsString)> {
    let mut variables = vec![("PATH".into(), PATH.into())];
    variables.extend(own.iter().map(|(name, value)| (name.into(), value.into())));
    variables.extend(etc::variables(name, uid, home));
    variables.extend(one_user.then(|| ("APT_CONFIG".into(), APT_SETTINGS.into())));
    variables
}
