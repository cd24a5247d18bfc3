//! A profile's file: the keys of the user's config, and a few of its own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use soundstage_gateway::Grant;
use toml::de::{DeTable, DeValue};

use crate::settings::file;
use crate::{Error, Name, Net, Services, Settings, printable, remote};

const OWN_KEYS: [&str; 7] = ["description", "extends", "keys", "keep", "installed", "files", "github_repos"];
/// These are read before any profile is, or mean nothing in one.
const NOT_HERE: [&str; 4] = ["preset", "timeout", "workspace", "mount_cwd"];

#[derive(Debug, Default)]
pub(super) struct Document {
    pub(super) description: String,
    pub(super) extends: Vec<Name>,
    pub(super) settings: Settings,
    /// Secrets that need not be set.
    pub(super) keys: Vec<Grant>,
    pub(super) keep: Vec<PathBuf>,
    pub(super) installed: Vec<PathBuf>,
    pub(super) files: BTreeMap<PathBuf, String>,
}

impl Document {
    pub(super) fn parse(text: &str, path: &Path, services: Services) -> Result<Self, Error> {
        let mut document = Self { settings: file::parse(text, path, services, false, &OWN_KEYS)?, ..Self::default() };
        for (key, value) in DeTable::parse_recoverable(text).0.get_ref() {
            document.set(&key.get_ref().replace('-', "_"), value.get_ref()).map_err(|problem| {
                let line = text.bytes().take(key.span().start).filter(|byte| *byte == b'\n').count() + 1;
                Error::Invalid(printable(&format!("{}:{line}: {}: {problem}", path.display(), key.get_ref())))
            })?;
        }
        Ok(document)
    }

    fn set(&mut self, key: &str, value: &DeValue<'_>) -> Result<(), String> {
        match (key, value) {
            ("description", _) => self.description = value.as_str().ok_or("expected text")?.into(),
            ("extends", _) => self.extends = list(value, str::parse)?,
            ("keep", _) => self.keep = list(value, in_home)?,
            ("installed", _) => self.installed = list(value, in_home)?,
            ("github_repos", _) => self.settings.github_repos = list(value, str::parse)?,
            // It is not quoted, since what is wrong with it may be that it holds the key itself.
            ("keys", _) => self.keys = texts(value)?.into_iter().map(str::parse).collect::<Result<_, _>>()?,
            ("files", DeValue::Table(files)) => {
                for (path, text) in files {
                    let (path, text) = (path.get_ref(), text.get_ref().as_str());
                    let text = text.ok_or_else(|| format!("`{path}` takes text; put a path with a dot in quotes"))?;
                    self.files
                        .insert(in_home(path).map_err(|form| format!("`{path}` will not do: {form}"))?, text.into());
                }
            }
            ("files", _) => return Err("expected a table of paths, each with its text".into()),
            ("net", _) if self.settings.net == Some(Net::Open) => {
                return Err("a profile closes the network; only --net open opens it".into());
            }
            _ if NOT_HERE.contains(&key) || remote::KEYS.contains(&key) => {
                return Err("a profile cannot set this; give it as a flag".into());
            }
            _ => {}
        }
        Ok(())
    }

    /// Every list adds up, so that profiles compose.
    pub(super) fn over(mut self, mut below: Self) -> Self {
        fn both<T>(own: &mut Option<Vec<T>>, below: &mut Option<Vec<T>>) {
            if let Some(own) = own {
                own.splice(..0, below.take().unwrap_or_default());
            }
        }
        both(&mut self.settings.volumes, &mut below.settings.volumes);
        both(&mut self.settings.clones, &mut below.settings.clones);
        both(&mut self.settings.publish, &mut below.settings.publish);
        self.settings.net = self.settings.net.max(below.settings.net);
        below.files.append(&mut self.files);
        Self {
            settings: self.settings.over(below.settings),
            keys: [below.keys, self.keys].concat(),
            keep: [below.keep, self.keep].concat(),
            installed: [below.installed, self.installed].concat(),
            files: below.files,
            ..self
        }
    }
}

fn texts<'a>(value: &'a DeValue<'_>) -> Result<Vec<&'a str>, &'static str> {
    let texts = match value {
        DeValue::Array(items) => items.iter().map(|item| item.get_ref().as_str().map(str::trim)).collect(),
        value => value.as_str().map(|text| vec![text.trim()]),
    };
    texts.ok_or("expected a list of texts")
}

fn list<T>(value: &DeValue<'_>, parse: impl Fn(&str) -> Result<T, &'static str>) -> Result<Vec<T>, String> {
    texts(value)?.into_iter().map(|text| parse(text).map_err(|form| format!("`{text}` will not do: {form}"))).collect()
}

pub(super) fn in_home(text: &str) -> Result<PathBuf, &'static str> {
    let path = Path::new(text.strip_prefix("~/").unwrap_or(text));
    let is_below = path.components().all(|part| matches!(part, Component::Normal(name) if name != "~"));
    match is_below && (1..=80).contains(&path.as_os_str().len()) && !text.contains(char::is_control) {
        true => Ok(path.components().collect()),
        false => Err("expected a path below the home folder, such as .config/tool, with no `..` and at most 80 bytes"),
    }
}
