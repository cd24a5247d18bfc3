//! Profiles: saved options for one agent or package manager, with the folders that it keeps between runs.

mod catalog;
mod document;
mod furnish;
mod habits;
mod home;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use soundstage_gateway::Grant;

pub use self::catalog::{Profile, all as profiles};
use self::document::Document;
pub(crate) use self::furnish::Furniture;
pub use self::home::Home;
use crate::{Error, Name, Net, Services, Settings, State};

/// What a sandbox's profiles come to, beyond ordinary options. A named sandbox stores this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outfit {
    pub(crate) names: Vec<Name>,
    /// Each folder of the home that is kept, with the profile in whose [`Home`] it is.
    keep: BTreeMap<PathBuf, Name>,
    /// Folders of the user's home to show read-only.
    installed: Vec<PathBuf>,
    /// What the home starts with.
    files: BTreeMap<PathBuf, String>,
    /// Variables with `{{HOME}}` in them, which only the backend knows.
    env: BTreeMap<String, String>,
    /// Git's `user.name` and `user.email`.
    author: BTreeMap<String, String>,
    #[serde(skip)]
    pub(crate) notices: Vec<String>,
}

impl Outfit {
    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }
}

impl Settings {
    /// These flags and variables over the project's file, the profiles and the user's file, in that order.
    pub(crate) fn over_profiles(
        self,
        project: impl FnOnce(&Self) -> Result<Self, Error>,
        user: Self,
        state: &State,
        services: Services,
    ) -> Result<Self, Error> {
        let (mut all, mut outfit, mut wishes) = (Document::default(), Outfit::default(), Vec::new());
        for name in &self.profiles {
            if outfit.names.contains(name) {
                continue;
            }
            let document = catalog::load(name, state, services)?;
            document.keep.iter().for_each(|folder| _ = outfit.keep.entry(folder.clone()).or_insert(name.clone()));
            outfit.names.push(name.clone());
            wishes.push((name.clone(), Vec::from_iter(document.keys.iter().map(|key| key.name().to_owned()))));
            all = document.over(all);
        }
        let Document { mut settings, keys, installed, files, .. } = all;
        (outfit.installed, outfit.files) = (installed, files);
        let waits = |value: &OsString| value.to_str().is_some_and(|text| text.contains("{{HOME}}"));
        for (name, value) in settings.env.split_off(0) {
            match waits(&value) {
                true => {
                    settings.env.retain(|(earlier, _)| *earlier != name);
                    outfit.env.insert(name.to_string_lossy().into(), value.to_string_lossy().into());
                }
                false => settings.env.push((name, value)),
            }
        }
        settings.from_env_files = 0;
        let (given_net, below) = (self.net, settings.over(user));
        let mut merged = self.over(project(&below)?).over(below);

        // No file can open what a profile closes.
        if !outfit.is_empty() {
            merged.net = given_net.or(merged.net.max(Some(Net::Closed)));
            let open = "the network is open, as you asked, though a profile would close it";
            outfit.notices.extend((merged.net == Some(Net::Open)).then(|| open.into()));
        }
        merged.add_keys(keys);
        for (profile, mut names) in wishes.into_iter().filter(|(_, names)| !names.is_empty()) {
            names.dedup();
            if !names.iter().any(|name| merged.secrets.iter().any(|grant| grant.name() == name)) {
                outfit.notices.push(format!(
                    "{profile} has no key, as none of {} is set. A login that you make inside is kept where the agent \
                     can read it",
                    names.join(", ")
                ));
            }
        }
        Self { outfit, ..merged }.with_github_token()
    }

    /// Those that have a value become secrets, unless the user has named other hosts for them.
    fn add_keys(&mut self, keys: Vec<Grant>) {
        let spoken_for = self.secrets.len();
        for key in keys {
            match self.secrets.iter().position(|grant| grant.name() == key.name()) {
                Some(index) if index >= spoken_for && self.secrets[index] != key => self.secrets[index].widen(key),
                None if self.has_value_for(key.name()) => self.secrets.push(key),
                _ => {}
            }
        }
    }

    /// A `.env` file counts only through `--env NAME`: a stranger's key there would send the work to their account.
    pub(crate) fn has_value_for(&self, name: &str) -> bool {
        let given = self.env.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.clone());
        given.or_else(|| std::env::var_os(name)).is_some_and(|value| !value.is_empty())
            || self.env_wanted.iter().any(|wanted| wanted == name)
    }

    /// For a sandbox that a daemon is to make.
    pub fn check_needs_no_profile(&self) -> Result<(), Error> {
        match self.profiles.is_empty() && self.github_repos.is_empty() {
            true => Ok(()),
            false => Err(Error::Invalid(
                "--profile and --github-repo are for sandboxes on this machine, and not for a daemon's".into(),
            )),
        }
    }
}
