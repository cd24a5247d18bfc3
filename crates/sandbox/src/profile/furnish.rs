//! What profiles put in a sandbox's home at each start.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};

use soundstage_backend::{EMPTY_WORKSPACE, Mount};

use super::Home;
use crate::{Error, Options, github};

#[derive(Default)]
pub(crate) struct Furniture {
    pub(crate) kept: Vec<Mount>,
    pub(crate) installed: Vec<PathBuf>,
    _locks: Vec<File>,
}

impl Options {
    pub fn has_profile(&self) -> bool {
        !self.outfit.is_empty()
    }

    pub(crate) fn furniture(&self) -> Result<Furniture, Error> {
        let mut furniture = Furniture::default();
        // One run of a scenario must leave nothing for the next.
        for (folder, profile) in self.outfit.keep.iter().filter(|_| !self.is_scored) {
            let project = self.workspace().unwrap_or(Path::new(EMPTY_WORKSPACE));
            let (host, lock) = Home::of(profile, project, &self.state).open(folder)?;
            furniture.kept.push(Mount { host, guest: folder.clone(), writable: true });
            furniture._locks.push(lock);
        }
        for folder in &self.outfit.installed {
            let found = self.host.home.join(folder).canonicalize().ok();
            // With a link on the way, it could be any folder.
            let is_in_place =
                |real: &PathBuf| self.host.home.canonicalize().is_ok_and(|home| home.join(folder) == *real);
            furniture.installed.extend(found.filter(is_in_place).filter(|real| !self.host.is_too_wide(real)));
        }
        Ok(furniture)
    }

    /// `env` is the backend's.
    pub(crate) fn variables_in_home(&self, env: &[(OsString, OsString)]) -> Vec<(OsString, OsString)> {
        let home =
            env.iter().rfind(|(name, _)| name == "HOME").map(|(_, home)| home.to_string_lossy()).unwrap_or_default();
        self.outfit.env.iter().map(|(name, value)| (name.into(), value.replace("{{HOME}}", &home).into())).collect()
    }

    /// By their paths from the home. `env` is what commands will have, so it holds no secret's value.
    pub(crate) fn first_files(&self, env: &[(OsString, OsString)]) -> Vec<(PathBuf, String)> {
        let variable = |name: &str| match name {
            "PWD" => self.directory().to_str(),
            name => env.iter().rfind(|(own, _)| own == OsStr::new(name))?.1.to_str(),
        };
        let files = self.outfit.files.iter().filter_map(|(path, text)| Some((path.clone(), fill(text, &variable)?)));
        let mut files = Vec::from_iter(files);

        let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let setting = |(key, value): (&String, &String)| format!("[user]\n\t{key} = \"{}\"\n", quoted(value));
        let mut git = String::from_iter(self.outfit.author.iter().map(setting));
        let mut netrc = String::new();
        if !self.network.repositories.is_empty() {
            let token = github::TOKENS.into_iter().filter_map(variable).find(|token| !token.is_empty());
            git += &github::git_config(token);
            netrc.extend(token.map(github::netrc));
        }
        for (name, text) in [(".gitconfig", git), (".netrc", netrc)].into_iter().filter(|(_, text)| !text.is_empty()) {
            match files.iter_mut().find(|(path, _)| path == Path::new(name)) {
                Some((_, own)) => own.insert_str(0, &text),
                None => files.push((name.into(), text)),
            }
        }
        files
    }
}

/// Puts each `{{NAME}}`'s value in, escaped for a string of JSON or TOML. None if one has no value. `{{NAME:20}}` is the
/// last 20 characters, or nothing.
pub(super) fn fill<'a>(text: &str, variable: &dyn Fn(&str) -> Option<&'a str>) -> Option<String> {
    let mut parts = text.split("{{");
    let mut filled = String::from(parts.next()?);
    for part in parts {
        let Some((name, last, rest)) = reference(part) else {
            filled.extend(["{{", part]);
            continue;
        };
        let value = Vec::from_iter(variable(name).or(last.map(|_| ""))?.chars());
        let value = String::from_iter(&value[last.map_or(0, |last| value.len().saturating_sub(last))..]);
        let quoted = serde_json::to_string(&value).ok()?;
        filled.extend([&quoted[1..quoted.len() - 1], rest]);
    }
    Some(filled)
}

/// For text that follows `{{`: the name, the count, and what comes after `}}`.
fn reference(text: &str) -> Option<(&str, Option<usize>, &str)> {
    let (inner, rest) = text.split_once("}}")?;
    let (name, last) = match inner.split_once(':') {
        Some((name, last)) => (name, Some(last.parse().ok()?)),
        None => (inner, None),
    };
    let is_plain = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    (!name.is_empty() && name.bytes().all(is_plain)).then_some((name, last, rest))
}
