//! What an image needs in order to be a sandbox, on any backend.

use std::ffi::OsString;
use std::path::Path;

use soundstage_guest::trust;
use soundstage_wire::message::Setup;

use crate::Spec;
use crate::layout::etc;

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const APT_SETTINGS: &str = "/etc/soundstage/apt.conf";

/// Files are written, not mounted, because package managers replace them. `own` is the image's variables.
pub(crate) fn furnish(setup: &mut Setup, spec: &Spec<'_>, own: &[(String, String)]) {
    setup.files.push((APT_SETTINGS.into(), "APT::Sandbox::User \"root\";\n".into()));
    setup.authorities = String::from_utf8_lossy(spec.authorities).into();
    setup.prefixes = trust::prefixes(own.iter().map(|(name, value)| (name, value)));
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
