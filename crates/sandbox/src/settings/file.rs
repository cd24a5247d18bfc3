//! The user's config file, and the project's. That may come from a stranger or from the agent, so it can choose little.

use std::path::Path;

use soundstage_image::Source;
pub use soundstage_tree::text::{decode, text, text_in};
use toml::de::{DeTable, DeValue};

use super::{KEYS, LISTS, Origin, Services, Settings};
use crate::{Error, printable, remote};

const PROJECT_FILE: &str = "soundstage.toml";
const VERSION: &str = "1";
pub(crate) const MAX_BYTES: u64 = 256 * 1024;
const FOR_PROJECTS: &[&str] = &[
    "image",
    "clones",
    "faults",
    "clock",
    "agent",
    "runs",
    "timeout",
    "pass_threshold",
    "net",
    "memory",
    "cpus",
    "pids",
    "disk",
    "hide",
    "deny",
];
/// The flags' own spellings, and PasClaw's.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("shell_backend", "backend"),
    ("clone", "clones"),
    ("fault", "faults"),
    ("pull_secret", "pull_secrets"),
    ("route", "routes"),
    ("secret", "secrets"),
    ("toleration", "tolerations"),
    ("volume", "volumes"),
];

pub(super) fn of_user(path: &Path, services: Services) -> Result<Settings, Error> {
    read(path, services, false)
}

pub(super) fn of_project(folder: &Path, user: &Settings, services: Services) -> Result<Settings, Error> {
    let path = folder.join(PROJECT_FILE);
    if path.symlink_metadata().is_err() {
        return Ok(Settings::default());
    }
    let refuse = |problem: &str| Err(invalid(&path, problem));
    if !is_inside(&path, folder) {
        return refuse("it is a link that leads out of the project");
    }
    let project = read(&path, services, true)?;
    if matches!(&project.image, Some(Source::Path(image)) if !is_inside(image, folder)) {
        return refuse("`image` is a path outside the project");
    }
    if project.clones.iter().flatten().filter_map(|clone| clone.file()).any(|seed| !is_inside(seed, folder)) {
        return refuse("`clones` has a seed file outside the project");
    }
    // It could name one that the user hides.
    if project.clones.iter().flatten().any(|clone| clone.names_folders()) {
        return refuse(&format!("`clones` has a seed that names a folder; {ELSEWHERE}"));
    }
    match project.loosens(user) {
        Some((key, limit)) => {
            let limit = if key == "net" { "your own setting" } else { &limit };
            refuse(&format!("a project can only tighten `{key}`, and this is looser than {limit}; {ELSEWHERE}"))
        }
        None => Ok(project),
    }
}

/// Whether a path exists, and is in the folder once the links of both are followed.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|top| path.canonicalize().is_ok_and(|path| path.starts_with(top)))
}

const ELSEWHERE: &str = "remove it there, and give it as a flag, a variable or in your own config";

/// Those of these keys that a file has. Whatever is wrong with it is for its full reading to report.
pub(crate) fn values_in(path: &Path, keys: &[&str]) -> Vec<(String, String)> {
    let text = text(path, MAX_BYTES).unwrap_or_default();
    let (table, _) = DeTable::parse_recoverable(&text);
    let all = table
        .get_ref()
        .iter()
        .filter_map(|(key, value)| Some((key.get_ref().replace('-', "_"), plain(value.get_ref())?)));
    all.filter(|(key, _)| keys.contains(&key.as_str())).collect()
}

fn read(path: &Path, services: Services, is_project: bool) -> Result<Settings, Error> {
    let text = text(path, MAX_BYTES).map_err(|error| invalid(path, &error.to_string()))?;
    parse(&text, path, services, is_project, &[])
}

/// The caller reads the `other` keys itself.
pub(crate) fn parse(
    text: &str,
    path: &Path,
    services: Services,
    is_project: bool,
    other: &[&str],
) -> Result<Settings, Error> {
    let place = |offset: usize| {
        format!("{}:{}", path.display(), text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1)
    };
    let table = DeTable::parse(text)
        .map_err(|error| invalid(place(error.span().unwrap_or_default().start).as_ref(), error.message()))?;

    let (mut settings, mut seen) = (Settings::default(), Vec::new());
    for (written, value) in table.get_ref() {
        let place = place(written.span().start);
        let refuse = |problem: String| Err(invalid(place.as_ref(), &problem));
        let (written, value) = (written.get_ref(), value.get_ref());
        let key = written.replace('-', "_");
        let key = OTHER_NAMES.iter().find(|(other, _)| *other == key).map_or(key.as_str(), |(_, key)| key).to_owned();
        let values = match (key.as_str(), value) {
            ("version", version) if plain(version).as_deref() == Some(VERSION) => continue,
            ("version", _) => {
                return refuse(format!("unknown version, expected {VERSION}; a newer Soundstage may read it"));
            }
            (key, _) if other.contains(&key) => continue,
            (key, value) if remote::KEYS.contains(&key) && !is_project => match plain(value) {
                Some(_) => continue,
                None => None,
            },
            (key, _) if !KEYS.contains(&key) && !LISTS.contains(&key) && !remote::KEYS.contains(&key) => {
                let keys = if is_project {
                    FOR_PROJECTS.join(", ")
                } else {
                    [other, KEYS, &["env", "agent"], &remote::KEYS].concat().join(", ")
                };
                return refuse(format!("`{written}` is not an option; the options are: {keys}"));
            }
            (key, _) if is_project && !FOR_PROJECTS.contains(&key) => {
                return refuse(format!("a project's file cannot set `{written}`; {ELSEWHERE}"));
            }
            _ if seen.contains(&key) => return refuse(format!("`{key}` is set twice, under two names")),
            ("agent", DeValue::String(script)) => Some(vec!["sh".into(), "-c".into(), script.to_string()]),
            ("env" | "node_selector", DeValue::Table(variables)) => variables
                .iter()
                .map(|(name, value)| Some(format!("{}={}", name.get_ref(), plain(value.get_ref())?)))
                .collect(),
            (key, DeValue::Array(items)) if LISTS.contains(&key) => {
                items.iter().map(|item| plain(item.get_ref())).collect()
            }
            (_, value) => plain(value).map(|value| vec![value]),
        };
        let Some(values) = values else { return refuse(format!("`{written}` takes text, a number, or true or false")) };
        let origin = Origin { name: &format!("{place}: {written}"), folder: path.parent().unwrap_or(path), services };
        values.iter().try_for_each(|value: &String| settings.set(&key, value.as_ref(), &origin))?;
        seen.push(key);
    }
    Ok(settings)
}

fn plain(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).ok().map(|number| number.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().into()),
        DeValue::Boolean(switch) => Some(switch.to_string()),
        _ => None,
    }
}

fn invalid(place: &Path, problem: &str) -> Error {
    Error::Invalid(printable(&format!("{}: {}", place.display(), problem.trim())))
}
