//! Finds profiles by name: the user's own first, and then those that are built in. A project has no say in this.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::document::Document;
use crate::settings::file::MAX_BYTES;
use crate::{Error, Name, Services, State, printable, text_of};

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*] };
}
pub(super) const BUILT_IN: &[(&str, &str)] =
    built_in!["apt", "cargo", "claude", "codex", "gemini", "go", "maven", "npm", "opencode", "pypi", "rubygems"];

#[derive(Serialize)]
pub struct Profile {
    pub name: Name,
    /// None if it is built in.
    pub file: Option<PathBuf>,
    pub description: String,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

impl Profile {
    /// The file as it is written.
    pub fn text(name: &Name, state: &State) -> Result<String, Error> {
        read(name, own_file(name, state).as_deref(), state)
    }
}

pub fn all(state: &State, services: Services) -> Vec<Profile> {
    let describe = |name: Name| {
        let (description, problem) = match load(&name, state, services) {
            Ok(document) => (document.description, None),
            Err(error) => (String::new(), Some(error.to_string())),
        };
        Profile { file: own_file(&name, state), name, description, problem }
    };
    names(state).into_iter().map(describe).collect()
}

/// With all that it extends.
pub(super) fn load(name: &Name, state: &State, services: Services) -> Result<Document, Error> {
    load_below(name, own_file(name, state), &mut Vec::new(), &mut BTreeSet::new(), state, services)
}

fn load_below(
    name: &Name,
    file: Option<PathBuf>,
    above: &mut Vec<PathBuf>,
    seen: &mut BTreeSet<PathBuf>,
    state: &State,
    services: Services,
) -> Result<Document, Error> {
    let path = file.clone().unwrap_or_else(|| format!("{name}.toml").into());
    if above.contains(&path) {
        return Err(Error::Invalid(format!("{}: its `extends` leads back to itself", path.display())));
    }
    if !seen.insert(path.clone()) {
        return Ok(Document::default());
    }
    let document = Document::parse(&read(name, file.as_deref(), state)?, &path, services)?;
    above.push(path);
    let mut below = Document::default();
    for parent in &document.extends {
        // A profile that takes the name of one that is built in can extend that.
        let is_shadowed = parent == name && BUILT_IN.iter().any(|(own, _)| *own == name.as_str());
        let file = own_file(parent, state).filter(|_| !is_shadowed);
        below = load_below(parent, file, above, seen, state, services)?.over(below);
    }
    above.pop();
    Ok(document.over(below))
}

fn own_file(name: &Name, state: &State) -> Option<PathBuf> {
    state
        .profile_folders()
        .map(|folder| folder.join(format!("{name}.toml")))
        .find(|file| file.symlink_metadata().is_ok())
}

fn read(name: &Name, file: Option<&Path>, state: &State) -> Result<String, Error> {
    if let Some(file) = file {
        return text_of(file, MAX_BYTES)
            .map_err(|error| Error::Unreadable { path: file.into(), reason: error.to_string() });
    }
    BUILT_IN.iter().find(|(own, _)| *own == name.as_str()).map(|(_, text)| (*text).into()).ok_or_else(|| {
        let all = Vec::from_iter(names(state).iter().map(Name::to_string)).join(", ");
        let own = state.profile_folders().last().unwrap_or_default().join(format!("{name}.toml"));
        Error::Relayed {
            message: format!("there is no profile called {name}; there are: {all}"),
            hint: Some(printable(&format!("a profile of your own goes in {}", own.display()))),
        }
    })
}

fn names(state: &State) -> BTreeSet<Name> {
    let own = state.profile_files().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".toml")?.parse().ok());
    BUILT_IN.iter().flat_map(|(name, _)| name.parse()).chain(own).collect()
}
