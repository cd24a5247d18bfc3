//! Makes the copy of an OpenClaw home: its config, persona, memory and skills, and no key.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use soundstage_sandbox::{Error, Services, Settings};

use super::keys::{Keys, Source};
use super::{HOME, Wishes, config, invalid};

const MAX_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// The model of a generated config, by the first of these keys that there is.
const MODELS: [(&str, &str); 3] = [
    ("ANTHROPIC_API_KEY", "anthropic/claude-sonnet-4-6"),
    ("OPENAI_API_KEY", "openai/gpt-5.4"),
    ("GEMINI_API_KEY", "google/gemini-2.5-pro"),
];

pub(super) struct Prepared {
    pub tar: File,
    pub agent: String,
}

pub(super) fn prepare(
    wishes: &Wishes,
    settings: &mut Settings,
    services: Services,
    notice: &mut dyn FnMut(String),
) -> Result<Prepared, Error> {
    let existing = |flag: &str, path: &PathBuf| {
        path.canonicalize().map_err(|error| invalid(format!("{flag} {}: {error}", path.display())))
    };
    let user = std::env::home_dir().unwrap_or_default();
    let home = match (&wishes.home, &wishes.workspace) {
        (Some(home), _) => Some(existing("--openclaw-home", home)?),
        (None, None) if wishes.config.is_none() => user.join(HOME).canonicalize().ok(),
        (None, _) => None,
    };
    let is_usual = home.is_some() && home == user.join(HOME).canonicalize().ok();
    home.as_deref().filter(|_| !is_usual).map(refuse_links_out).transpose()?;
    let file = match &wishes.config {
        Some(file) => Some(existing("--openclaw-config", file)?),
        None => home.as_ref().and_then(|home| home.join("openclaw.json").canonicalize().ok()),
    };
    let read = |file: &PathBuf| config::read(file, file.parent().unwrap_or(file)).map_err(invalid);
    let mut config = file.as_ref().map_or(Ok(json!({})), read)?;
    let dropped = config::adapt(&mut config);
    let is_the_users = wishes.config.is_none() && is_usual;
    let keys = Keys::take(
        &mut config,
        dropped,
        &Source {
            home: home.as_deref(),
            has_own_config: wishes.config.is_none(),
            is_the_users,
            programs: soundstage_sandbox::Programs::beside(settings),
        },
    )?;
    config["gateway"] = json!({"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "soundstage"}});
    choose_a_model(&mut config, &keys, settings)?;

    let agent = config::default_agent(&mut config);
    let mut folders = Vec::from_iter(home.iter().map(|home| (home.join("skills"), "skills")));
    let own = workspace_of(&mut config, &agent);
    let workspace = match &wishes.workspace {
        Some(folder) => {
            let folder = existing("--openclaw-workspace", folder)?;
            if settings.workspace.replace(folder.clone()).is_some_and(|other| other != folder) {
                return Err(invalid("--openclaw-workspace is the sandbox's workspace, so leave out --workspace"));
            }
            for file in holders(&folder, &keys.values) {
                notice(format!("OpenClaw will not see {}, which holds one of its keys", invalid(file.display())));
                settings.hidden.push(file);
            }
            if settings.backend == Some(soundstage_sandbox::Choice::Local) {
                "${PWD}".into()
            } else {
                folder.display().to_string()
            }
        }
        None => {
            folders.extend(
                home.as_ref()
                    .map(|home| locate(own, home, &user, is_the_users))
                    .transpose()?
                    .map(|it| (it, "workspace")),
            );
            format!("~/{HOME}/workspace")
        }
    };
    for (_, each) in config::agents(&mut config).into_iter().filter(|(id, _)| id.as_ref().is_none_or(|id| *id == agent))
    {
        each.insert("workspace".into(), workspace.clone().into());
    }

    let mut packer = Packer {
        tar: tar::Builder::new(tempfile::tempfile().map_err(invalid)?),
        keys: &keys.values,
        bytes: 0,
        files: 0,
        links: 0,
    };
    packer.file(&Path::new(HOME).join("openclaw.json"), format!("{config:#}").into_bytes(), 0o600).map_err(invalid)?;
    for (from, name) in folders.iter().filter(|(from, _)| from.is_dir()) {
        let packed = packer.folder(from, &Path::new(HOME).join(name));
        packed.map_err(|error| invalid(format!("cannot copy {}: {error}", from.display())))?;
    }
    if packer.links > 0 {
        notice(format!(
            "links in OpenClaw's workspace and skills are copied as links, not followed; there are {}",
            packer.links
        ));
    }
    let tar = packer.tar.into_inner().map_err(invalid)?;
    // The original is not the agent's to read, should the workspace hold it.
    settings.hidden.extend(home.into_iter().chain(file));
    keys.hand_over(settings, services, is_the_users, notice)?;
    Ok(Prepared { tar, agent })
}

/// A stranger's home could lead to the user's own keys, or to any folder.
fn refuse_links_out(home: &Path) -> Result<(), Error> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let of_agents = entries(home.join("agents")).flat_map(|agent| entries(agent.join("agent")));
    let mut read = ["openclaw.json", ".env", "skills"]
        .map(|name| home.join(name))
        .into_iter()
        .chain(entries(home.join("state")))
        .chain(of_agents);
    match read.find(|path| path.canonicalize().is_ok_and(|real| !real.starts_with(home))) {
        Some(path) => Err(invalid(format!("{} leads out of that home, which only ~/{HOME} may do", path.display()))),
        None => Ok(()),
    }
}

/// The text files in a folder that have one of these keys.
fn holders(folder: &Path, keys: &[String]) -> Vec<PathBuf> {
    let (mut waiting, mut found, mut looked_at) =
        (Vec::from_iter((!keys.is_empty()).then(|| folder.to_owned())), Vec::new(), 0);
    while let Some(folder) = waiting.pop().filter(|_| looked_at < MAX_FILES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(about)) = (entry.path(), entry.metadata()) else { continue };
            looked_at += 1;
            let has_key = || fs::read_to_string(&path).is_ok_and(|text| keys.iter().any(|key| text.contains(key)));
            if about.is_dir() && !path.ends_with("node_modules") && !path.ends_with(".git") {
                waiting.push(path);
            } else if about.is_file() && about.len() < 1 << 20 && has_key() {
                found.push(path);
            }
        }
    }
    found
}

fn choose_a_model(config: &mut Value, keys: &Keys, settings: &Settings) -> Result<(), Error> {
    if config::agents(config).iter().any(|(_, agent)| agent.contains_key("model"))
        || config.pointer("/models/providers").is_some()
    {
        return Ok(());
    }
    let is_set = |name: &str| {
        keys.has(name)
            || std::env::var_os(name).is_some_and(|value| !value.is_empty())
            || settings.env.iter().any(|(given, _)| given == name)
            || settings.secrets.iter().any(|grant| grant.name() == name)
    };
    let (_, model) = MODELS.iter().find(|(name, _)| is_set(name)).ok_or_else(|| {
        invalid(
            "OpenClaw has no model: set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or give --openclaw-home or \
             --openclaw-config. For another agent, give its command after `--`",
        )
    })?;
    config["agents"]["defaults"]["model"] = json!({"primary": model});
    Ok(())
}

fn workspace_of(config: &mut Value, agent: &str) -> Option<String> {
    let mut own = config::agents(config).into_iter().filter(|(id, _)| id.as_deref().is_none_or(|id| id == agent));
    own.by_ref().filter_map(|(_, each)| each.get("workspace")?.as_str().map(String::from)).next_back()
}

/// A home that was copied from elsewhere still names its workspace by the old path.
fn locate(written: Option<String>, home: &Path, user: &Path, is_the_users: bool) -> Result<PathBuf, Error> {
    let written = written.unwrap_or_else(|| "workspace".into());
    let path = match (written.split_once(&format!("{HOME}/")), written.strip_prefix("~/")) {
        (Some((_, within)), _) => home.join(within),
        (_, Some(within)) => user.join(within),
        _ => home.join(&written),
    };
    match path.canonicalize() {
        Ok(real) if home.starts_with(&real) || user.starts_with(&real) => Err(invalid(format!(
            "OpenClaw's workspace, {}, holds too much to copy; name another with --openclaw-workspace",
            real.display()
        ))),
        Ok(real) if !is_the_users && !real.starts_with(home) => Err(invalid(format!(
            "OpenClaw's workspace, {}, is outside its home; name it with --openclaw-workspace",
            real.display()
        ))),
        _ => Ok(path),
    }
}

struct Packer<'a> {
    tar: tar::Builder<File>,
    keys: &'a [String],
    bytes: u64,
    files: usize,
    links: usize,
}

impl Packer<'_> {
    fn folder(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let (name, found) = (entry.file_name(), entry.metadata()?);
            // Its history may have keys that its files no longer do.
            if name == ".git" || name.as_encoded_bytes().starts_with(b".env") {
                continue;
            }
            (self.files, self.bytes) = (self.files + 1, self.bytes + found.len());
            if self.files > MAX_FILES || self.bytes > MAX_BYTES || to.iter().count() > MAX_DEPTH {
                let limit = format!("{} MiB, {MAX_FILES} files or {MAX_DEPTH} levels", MAX_BYTES >> 20);
                return Err(io::Error::other(format!("it is past the limit of {limit}")));
            }
            let to = to.join(&name);
            if found.is_dir() {
                self.folder(&entry.path(), &to)?;
            } else if found.is_symlink() {
                let mut header = header(0, 0o777);
                header.set_entry_type(tar::EntryType::Symlink);
                self.tar.append_link(&mut header, to, fs::read_link(entry.path())?)?;
                self.links += 1;
            } else if found.is_file() {
                self.file(&to, fs::read(entry.path())?, found.permissions().mode() & 0o777 | 0o600)?;
            }
        }
        Ok(())
    }

    /// An agent notes its keys in its memory.
    fn file(&mut self, path: &Path, content: Vec<u8>, mode: u32) -> io::Result<()> {
        let conceal =
            |text: String| self.keys.iter().fold(text, |text, key| text.replace(key, "left-out-by-soundstage"));
        let content =
            String::from_utf8(content).map_or_else(|error| error.into_bytes(), |text| conceal(text).into_bytes());
        self.tar.append_data(&mut header(content.len() as u64, mode), path, &content[..])
    }
}

fn header(size: u64, mode: u32) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mode(mode);
    header.set_mtime(std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    header
}
