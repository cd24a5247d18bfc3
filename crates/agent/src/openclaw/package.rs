//! Finds or installs a version of OpenClaw. npm only downloads it: none of its code runs outside a sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use soundstage_sandbox::{Choice, Command, Error, Mount, Net, Options, Programs, Sandbox, Settings, State};

use super::invalid;

const INSIDE: &str = "/openclaw";
const PACKAGE: &str = "node_modules/openclaw";
const TO_LAUNCH: Duration = Duration::from_secs(300);

pub(super) struct Package {
    /// It has the package in its `node_modules`.
    prefix: PathBuf,
    is_local: bool,
}

impl Package {
    /// `version` is one of npm's versions or tags, or a folder in which it is installed.
    pub(super) async fn obtain(
        version: &str,
        settings: &Settings,
        state: &State,
        notice: &mut dyn FnMut(String),
    ) -> Result<Self, Error> {
        let at = |prefix: PathBuf| Self { prefix, is_local: settings.backend == Some(Choice::Local) };
        if version.contains('/') {
            let prefix = Path::new(version).canonicalize().ok().filter(|prefix| prefix.join(PACKAGE).is_dir());
            let package = at(prefix.ok_or_else(|| invalid(format!("--openclaw-version: {version} has no {PACKAGE}")))?);
            return package.launch(false, settings, state).await.map(|()| package);
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-+".contains(c);
        if !version.starts_with(|c: char| c.is_ascii_alphanumeric()) || !version.chars().all(is_plain) {
            return Err(invalid(format!(
                "--openclaw-version: `{version}` will not do: expected a version, or a tag such as `latest`"
            )));
        }
        let (folder, programs) = (state.agents("openclaw")?, &Programs::beside(settings));
        let version = if folder.join(version).is_dir() {
            version.to_owned()
        } else {
            resolve(programs, version, &folder, notice)?
        };
        let installed = at(folder.join(&version));
        if installed.prefix.is_dir() {
            return installed.launch(false, settings, state).await.map(|()| installed);
        }

        notice(format!("installing OpenClaw {version}, once; it takes about 650 MB"));
        let staging = tempfile::Builder::new().prefix(".part-").tempdir_in(&folder).map_err(invalid)?;
        let staged = at(staging.path().join("openclaw"));
        let flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", "openclaw"];
        npm(programs, &[&["install", &format!("openclaw@{version}")], &flags[..]].concat(), staging.path())?;
        // Its first launch finishes the install.
        staged.launch(true, settings, state).await?;
        if fs::rename(&staged.prefix, &installed.prefix).is_err() && !installed.prefix.is_dir() {
            return Err(invalid(format!("cannot move OpenClaw to {}", installed.prefix.display())));
        }
        Ok(installed)
    }

    pub(super) fn mount(&self) -> Option<Mount> {
        (!self.is_local).then(|| Mount { host: self.prefix.clone(), guest: INSIDE.into(), writable: false })
    }

    pub(super) fn program(&self) -> PathBuf {
        (if self.is_local { &self.prefix } else { Path::new(INSIDE) }).join(PACKAGE).join("openclaw.mjs")
    }

    /// A wrong version of Node must be an error now, and not a score of zero later.
    async fn launch(&self, writable: bool, settings: &Settings, state: &State) -> Result<(), Error> {
        let empty = tempfile::tempdir().map_err(invalid)?;
        let bare = Settings {
            backend: settings.backend,
            runtime: settings.runtime.clone(),
            image: settings.image.clone(),
            dockerfile: settings.dockerfile.clone(),
            workspace: Some(empty.path().canonicalize().map_err(invalid)?),
            volumes: Some(Vec::from_iter(self.mount().map(|mount| Mount { writable, ..mount }))),
            net: (!self.is_local).then_some(Net::None),
            ..Settings::default()
        };
        let sandbox = Sandbox::start(Options::new(&bare, state.clone())?, &mut drop).await?;
        let script = "node --version && node \"$0\" agent --help >/dev/null";
        let argv = vec!["sh".into(), "-c".into(), script.into(), self.program().into()];
        let launched = sandbox.capture(Command { argv, ..Command::default() }, TO_LAUNCH).await;
        sandbox.stop().await;
        let launched = launched?;
        if launched.code == Some(0) {
            return Ok(());
        }
        let manifest = fs::read(self.prefix.join(PACKAGE).join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let [version, wanted] =
            [&manifest["version"], &manifest["engines"]["node"]].map(|it| it.as_str().unwrap_or("?"));
        let [node, said] =
            [launched.stdout, launched.stderr].map(|kept| String::from_utf8_lossy(&kept.bytes).into_owned());
        let node = node.lines().next().unwrap_or("none");
        let said = String::from_iter(said.lines().next().unwrap_or_default().chars().take(300));
        Err(invalid(format!(
            "OpenClaw {version} does not start: {said}\nIt needs Node {wanted}, and the sandbox has {node}. Put the right one \
             first on your PATH, or name an --image that has it"
        )))
    }
}

/// The version that a tag stands for. With no registry in reach, `latest` is the last one installed.
fn resolve(programs: &Programs, wanted: &str, folder: &Path, notice: &mut dyn FnMut(String)) -> Result<String, Error> {
    let asked = npm(
        programs,
        &["view", &format!("openclaw@{wanted}"), "version", "--json", "--fetch-retries=0", "--fetch-timeout=20000"],
        folder,
    );
    let found = asked.and_then(|answer| {
        let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        let version = answer.as_array().and_then(|all| all.last()).unwrap_or(&answer).as_str();
        let is_safe = |version: &&str| version.starts_with(|c: char| c.is_ascii_digit()) && !version.contains('/');
        version.filter(is_safe).map(String::from).ok_or_else(|| invalid(format!("npm has no OpenClaw {wanted}")))
    });
    found.or_else(|error| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| wanted == "latest");
        let installed =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.'));
        let numbers =
            |version: &String| Vec::from_iter(version.split(['.', '-']).map(|part| part.parse().unwrap_or(0_u64)));
        let newest = installed.max_by_key(numbers).ok_or(error)?;
        notice(format!("npm cannot say which OpenClaw is the latest, so this uses {newest}"));
        Ok(newest)
    })
}

/// In a folder of ours, so that a project's `.npmrc` has no say.
fn npm(programs: &Programs, arguments: &[&str], folder: &Path) -> Result<String, Error> {
    let output = programs.command("npm").and_then(|mut npm| npm.args(arguments).current_dir(folder).output());
    let output =
        output.map_err(|error| invalid(format!("OpenClaw is installed with npm, which cannot be run: {error}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let errors =
        Vec::from_iter(said.lines().filter(|line| line.starts_with("npm err") || line.starts_with("npm ERR")).take(3));
    Err(invalid(format!("`npm {}` failed:\n{}", arguments[..2].join(" "), errors.join("\n"))))
}
