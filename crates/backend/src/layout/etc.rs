//! The sandbox's `/etc` and its user's variables. The host's `/etc` holds keys and passwords, so only the parts that
//! programs need in order to run are shown, and the rest is made up.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use soundstage_wire::message::NAME_SERVER;
use soundstage_workspace::Owner;

use super::HOST_NAME;

pub(super) const FROM_HOST: &[&str] = &[
    "/etc/alternatives",
    "/etc/crypto-policies",
    "/etc/debian_version",
    "/etc/fonts",
    "/etc/inputrc",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/manpath.config",
    "/etc/maven/logging",
    "/etc/maven/m2.conf",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/openssl.cnf",
    "/etc/terminfo",
];

pub(super) const LINKS: &[(&str, &str)] = &[("/etc/mtab", "/proc/self/mounts"), ("/var/run", "/run")];

/// Debian keeps parts of these runtimes in `/etc`, under names such as `java-17-openjdk`.
pub(super) fn versioned() -> impl Iterator<Item = PathBuf> {
    let wanted = |name: &str| ["java", "python3."].iter().any(|runtime| name.starts_with(runtime));
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_name().to_str().is_some_and(wanted)).map(|entry| entry.path())
}

pub(crate) fn accounts(name: &str, (uid, gid): Owner, home: &Path) -> [(&'static str, String); 3] {
    [
        (
            "/etc/passwd",
            format!("{name}:x:{uid}:{gid}::{}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", home.display()),
        ),
        ("/etc/group", format!("{name}:x:{gid}:\nnogroup:x:65534:\n")),
        ("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".into()),
    ]
}

pub(crate) fn network() -> [(&'static str, String); 3] {
    [
        ("/etc/hostname", format!("{HOST_NAME}\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost\n127.0.1.1 {HOST_NAME}\n::1 localhost\n")),
        ("/etc/resolv.conf", format!("nameserver {NAME_SERVER}\n")),
    ]
}

pub(crate) fn variables(name: &str, uid: u32, home: &Path) -> Vec<(OsString, OsString)> {
    let mut variables =
        vec![("HOME".into(), home.into()), ("USER".into(), name.into()), ("LOGNAME".into(), name.into())];
    // As root, tar restores owners. That fails where the sandbox has no other user, and elsewhere leaves files in the
    // workspace that are not the user's.
    variables.extend((uid == 0).then(|| ("TAR_OPTIONS".into(), "--no-same-owner".into())));
    variables
}
