//! Finds the files that runtimes read in place of the system's store.
//!
//! Every start pays for this, so it asks for files by name and lists only folders of installations: `/usr/lib64` alone
//! may have thousands of entries.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::Replacement;

/// These may hold several Pythons, of which `python3` names one.
const SYSTEM_PREFIXES: &[&str] = &["/usr", "/usr/local"];
const MINOR_VERSIONS: RangeInclusive<u8> = 6..=20;
/// Each entry of these is an installation.
const SHELVES: &[&str] = &["/opt"];
const JAVA_SHELVES: &[&str] = &["/opt/java", "/usr/java", "/usr/lib/jvm", "/usr/lib64/jvm"];
/// The same within an installation: conda; pyenv and jenv; asdf and mise.
const INNER_SHELVES: &[&str] = &["envs", "versions", "installs/java", "installs/python"];
/// In an image, the workload may have filled a shelf.
const MAX_ON_A_SHELF: usize = 256;

type Found = BTreeSet<(PathBuf, Replacement)>;

/// Those that an image's variables point to.
pub fn prefixes<'a>(variables: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<PathBuf> {
    let named = variables.flat_map(|(name, value)| match name.as_str() {
        "PATH" => value.split(':').filter_map(|bin| Some(Path::new(bin).parent()?.into())).collect(),
        "JAVA_HOME" => vec![value.into()],
        _ => Vec::new(),
    });
    named.collect()
}

/// Looks in the usual places and in these `prefixes`, which are folders with a `bin`. The paths that it returns may
/// lead through links.
pub fn search(prefixes: impl IntoIterator<Item = PathBuf>) -> Found {
    let is_special = |prefix: &PathBuf| {
        prefix.has_root()
            && prefix.parent().is_some()
            && !SYSTEM_PREFIXES.iter().any(|system| prefix == Path::new(system))
    };
    let mut prefixes: Vec<_> = prefixes.into_iter().filter(is_special).collect();
    prefixes.sort();
    prefixes.dedup();
    let inner = prefixes.iter().flat_map(|prefix| INNER_SHELVES.iter().map(|shelf| prefix.join(shelf)));
    let shelved: Vec<_> = inner.chain(SHELVES.iter().map(Into::into)).flat_map(installations).collect();

    let mut found = Found::new();
    let mut add = |path: Option<PathBuf>, replacement| found.extend(path.map(|path| (path, replacement)));
    for home in JAVA_SHELVES.iter().map(Into::into).flat_map(installations) {
        add(keystore_in(&home), Replacement::Keystore);
    }
    for prefix in SYSTEM_PREFIXES.iter().map(Path::new) {
        for name in MINOR_VERSIONS.map(|minor| format!("python3.{minor}")) {
            add(python(prefix, &name), Replacement::PythonHook);
        }
    }
    for prefix in prefixes.iter().chain(&shelved) {
        add(python(prefix, "python3"), Replacement::PythonHook);
        add(installed(prefix, "java").and_then(|(home, _)| keystore_in(&home)), Replacement::Keystore);
        // Conda's OpenSSL, and so its curl and git.
        add(Some(prefix.join("ssl/cacert.pem")).filter(|path| path.is_file()), Replacement::Bundle);
    }
    found
}

/// Links on a shelf are other names for its folders.
fn installations(shelf: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(shelf).into_iter().flatten().flatten().take(MAX_ON_A_SHELF);
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

/// The real prefix and name of a program in a `bin`, wherever a virtualenv or `alternatives` links it from.
fn installed(prefix: &Path, name: &str) -> Option<(PathBuf, String)> {
    let program = prefix.join("bin").join(name);
    match program.read_link().as_ref().map(|target| target.to_str()) {
        Err(error) => (error.kind() == ErrorKind::InvalidInput).then(|| (prefix.to_owned(), name.to_owned())),
        // The usual case, which saves a call for each folder on the way. A longer name cannot lead round in a circle.
        Ok(Some(target)) if !target.contains('/') && target.len() > name.len() => installed(prefix, target),
        Ok(_) => {
            let real = program.canonicalize().ok()?;
            Some((real.ancestors().nth(2)?.to_owned(), real.file_name()?.to_str()?.to_owned()))
        }
    }
}

/// The file is empty in every release. One that is not has the hook already, or something that must stay.
fn python(prefix: &Path, name: &str) -> Option<PathBuf> {
    let (prefix, name) = installed(prefix, name)?;
    // A build without the GIL has a `t` on its library's name, but not always on its program's.
    let libraries = [("lib", ""), ("lib64", ""), ("lib", "t")].into_iter();
    let mut places = libraries.map(|(lib, build)| prefix.join(format!("{lib}/{name}{build}/urllib/__init__.py")));
    places.find(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0))
}

fn keystore_in(home: &Path) -> Option<PathBuf> {
    ["lib/security/cacerts", "jre/lib/security/cacerts"].iter().map(|path| home.join(path)).find(|path| path.is_file())
}
