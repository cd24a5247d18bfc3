//! What comes along from the user's own session: their name for git, their terminal, locale and time zone.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::{Options, Programs, Sandbox, output_within};

const VARIABLES: &[&str] = &[
    "CLICOLOR",
    "CLICOLOR_FORCE",
    "COLORFGBG",
    "COLORTERM",
    "FORCE_COLOR",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "LANGUAGE",
    "NO_COLOR",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "VTE_VERSION",
];
/// Not `LC_*`: people pass secrets through ssh under such names.
const LOCALE: &[&str] = &[
    "LANG",
    "LC_ADDRESS",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MEASUREMENT",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NAME",
    "LC_NUMERIC",
    "LC_PAPER",
    "LC_TELEPHONE",
    "LC_TIME",
];
const TERMINFO: [&str; 3] = ["/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"];
/// Git reads the repository's config, which a workload may have made a pipe.
const PATIENCE: Duration = Duration::from_secs(2);

impl Sandbox {
    /// Variables for a command that the user starts, if there is a profile. One that they have set is left out.
    pub fn habits(&self) -> Vec<(OsString, OsString)> {
        let options = self.options();
        if !options.has_profile() {
            return Vec::new();
        }
        // An image has its own locales and terminals, and seldom the user's.
        let has_hosts_root = options.image.is_none() && options.dockerfile.is_none();
        let names = VARIABLES.iter().chain(LOCALE.iter().filter(|_| has_hosts_root));
        let found = names.map(|name| (*name, env::var_os(name)));
        let all = found.chain([("TERM", terminal().filter(|_| has_hosts_root)), ("TZ", time_zone())]);
        // The sandbox sets `LANG` by itself, once.
        let times_set = |name: &str| self.context.env.iter().filter(|(own, _)| own == name).count();
        let is_given = |name: &str| times_set(name) > usize::from(name == "LANG");
        all.filter(|(name, _)| !is_given(name)).filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }
}

/// Only one that programs inside can look up.
fn terminal() -> Option<OsString> {
    let name = env::var("TERM").ok()?;
    let entry = Path::new(name.get(..1)?).join(&name);
    TERMINFO.iter().any(|folder| Path::new(folder).join(&entry).is_file()).then(|| name.into())
}

/// Many runtimes want its name, which the sandbox's `/etc/localtime` does not tell.
fn time_zone() -> Option<OsString> {
    let linked = || Some(Path::new("/etc/localtime").read_link().ok()?.to_str()?.split_once("zoneinfo/")?.1.into());
    env::var_os("TZ").or_else(linked)
}

impl Options {
    /// Asks the user's git, since their config may include others by the project's path.
    pub(crate) fn learn_author(&mut self) {
        if self.has_profile() {
            let settings = self.ask_git().unwrap_or_default();
            let pairs = settings.split('\0').filter_map(|setting| setting.strip_prefix("user.")?.split_once('\n'));
            let plain = pairs.filter(|(_, value)| !value.contains(char::is_control));
            self.outfit.author = plain.map(|(key, value)| (key.into(), value.into())).collect();
        }
    }

    fn ask_git(&self) -> Option<String> {
        let mut git = Programs(self.distrusted()).git().ok()?;
        git.args(["config", "--global", "--includes", "--null", "--get-regexp", r"^user\.(name|email)$"]);
        output_within(PATIENCE, git.current_dir(self.workspace().unwrap_or(Path::new("/"))))
    }
}
