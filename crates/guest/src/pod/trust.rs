//! Makes runtimes trust the sandbox's authority in an image that cannot be written to. The system's store and
//! `/etc/soundstage` are mounts, and variables lead Python and Java there.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use rustix::process::geteuid;
use soundstage_guest::trust::{self, Replacement};

const PYTHON_FOLDER: &str = "/etc/soundstage/python";
const KEYSTORE: &str = "/etc/soundstage/cacerts";
/// Python loads only the first `sitecustomize` that it finds, and the image may have one.
const THE_NEXT_ONE: &str = r#"
import importlib, sys
sys.path[:] = [path for path in sys.path if path != "/etc/soundstage/python"]
_own = sys.modules.pop("sitecustomize")
try:
    importlib.import_module("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _own
"#;

/// The image's, without those that the cluster adds, and with ours.
pub(super) fn variables() -> Vec<(String, String)> {
    let all = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut all: BTreeMap<_, _> =
        all.filter(|(name, _)| !name.starts_with("KUBERNETES_") && name != "HOSTNAME").collect();
    let found = trust::search(trust::prefixes(all.iter()));
    let store = format!("-Djavax.net.ssl.trustStore={KEYSTORE}");
    for (runtime, name, ours, joint) in [
        (Replacement::PythonHook, "PYTHONPATH", PYTHON_FOLDER, ":"),
        (Replacement::Keystore, "JAVA_TOOL_OPTIONS", &store, " "),
    ] {
        if !geteuid().is_root() && found.iter().any(|(_, found)| *found == runtime) {
            let value = Vec::from_iter([ours].into_iter().chain(all.get(name).map(String::as_str))).join(joint);
            all.insert(name.into(), value);
        }
    }
    all.into_iter().collect()
}

pub(crate) fn spread(authorities: &[u8]) -> io::Result<()> {
    fs::write(trust::STORE, authorities)?;
    fs::write(KEYSTORE, Replacement::Keystore.content(authorities))?;
    let Some(own) = trust::own_authority(authorities) else { return Ok(()) };
    fs::write(trust::OWN_AUTHORITY, own)?;
    let hook = [&Replacement::PythonHook.content(authorities), THE_NEXT_ONE.as_bytes()].concat();
    fs::create_dir_all(PYTHON_FOLDER).and_then(|()| fs::write(Path::new(PYTHON_FOLDER).join("sitecustomize.py"), hook))
}
