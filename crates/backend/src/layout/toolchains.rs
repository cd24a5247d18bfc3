//! Finds the user's own toolchains from `PATH`, to show them without the rest of the home folder.
//!
//! Programs keep logins next to their `bin` (`~/.cargo/credentials.toml`, `~/.fly/config.yml`). So a folder on `PATH`
//! brings only its libraries, unless it is part of an installation that we recognise. That is shown whole, less the
//! files known to hold credentials.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, open, openat2, statat};
use rustix::io::Errno;

use crate::{Host, Mount};

const SYSTEM_PATH: &[&str] = &["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
const BESIDE_BIN: &[&str] = &["include", "lib", "lib64", "libexec", "pyvenv.cfg"];
const BESIDE_BREW: &[&str] = &["Cellar", "opt"];
/// Any one of these marks the root of an installation: conda, Node, Go, a JDK, Maven, Volta.
const MARKS: &[&str] = &["conda-meta", "include/node", "pkg/tool", "lib/jrt-fs.jar", "bin/m2.conf", "bin/volta-shim"];
const CREDENTIALS: &[&str] = &[
    ".condarc",
    ".env",
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pypirc",
    "conda-meta/state",
    "condarc",
    "conf/settings.xml",
    "credentials",
    "credentials.json",
    "credentials.toml",
    "etc/npmrc",
    "pip.conf",
];
const VIRTUALENVS: &[&str] = &[".venv", "venv", "env"];
const MAX_LINKS: usize = 40;

#[derive(Default)]
pub(super) struct Toolchains {
    /// Canonical files and folders, parents first.
    pub(super) shown: BTreeSet<PathBuf>,
    /// The links on the way to them, with their targets.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
    pub(super) secrets: BTreeSet<PathBuf>,
    installations: Vec<PathBuf>,
    path: Vec<PathBuf>,
    rustup: Option<PathBuf>,
}

struct Search<'a> {
    host: &'a Host,
    /// The workspace and the volumes.
    mounts: Vec<&'a Mount>,
    found: Toolchains,
    seen: BTreeSet<PathBuf>,
}

/// A canonical path, and the links that led to it.
pub(super) struct Resolved {
    pub(super) path: PathBuf,
    pub(super) links: Vec<(PathBuf, PathBuf)>,
}

impl Toolchains {
    pub(super) fn find(host: &Host, workspace: Option<&Mount>, volumes: &[Mount]) -> Self {
        let mounts = workspace.into_iter().chain(volumes).collect();
        let mut search = Search { host, mounts, found: Self::default(), seen: BTreeSet::new() };
        search.found.links.extend(resolve(&host.home).into_iter().flat_map(|home| home.links));
        for entry in host.path.iter().cloned().chain(SYSTEM_PATH.iter().map(PathBuf::from)) {
            if !search.found.path.contains(&entry) && search.path_entry(&entry) {
                search.found.path.push(entry);
            }
        }
        if let Some(rustup) = resolve(host.rustup.as_ref().unwrap_or(&host.home.join(".rustup")))
            && (search.passes_through_workspace(&rustup) || search.show(rustup))
        {
            search.found.rustup.clone_from(&host.rustup);
        }
        for virtualenv in workspace.into_iter().flat_map(|folder| VIRTUALENVS.iter().map(|name| folder.host.join(name)))
        {
            search.interpreter_behind(&virtualenv);
        }
        search.found
    }

    /// The folders whose `bin` may have a runtime.
    pub(super) fn prefixes(&self) -> impl Iterator<Item = PathBuf> {
        self.path.iter().filter_map(|bin| Some(bin.parent()?.to_owned())).chain(self.installations.iter().cloned())
    }

    pub(super) fn variables(&self) -> Vec<(OsString, OsString)> {
        let path = std::env::join_paths(&self.path).ok().map(|path| ("PATH".into(), path));
        path.into_iter().chain(self.rustup.iter().map(|home| ("RUSTUP_HOME".into(), home.into()))).collect()
    }
}

impl Search<'_> {
    /// Returns whether the entry is of use inside.
    fn path_entry(&mut self, entry: &Path) -> bool {
        if entry.is_relative() {
            return !entry.as_os_str().is_empty();
        }
        // WSL puts Windows on PATH. Its programs cannot run inside, and are slow even to look at.
        if entry.strip_prefix("/mnt").ok().and_then(|rest| rest.iter().next()).is_some_and(|drive| drive.len() == 1) {
            return false;
        }
        let Some(folder) = resolve(entry).filter(|folder| folder.path.is_dir()) else { return false };
        if self.passes_through_workspace(&folder) {
            entry.parent().inspect(|virtualenv| self.interpreter_behind(virtualenv));
            return true;
        }
        let bin = folder.path.clone();
        if !self.show(folder) {
            return false;
        }
        if !self.surroundings(&bin)
            && !["/usr/bin", "/usr/sbin", "/bin", "/sbin"].map(Path::new).contains(&bin.as_path())
        {
            self.linked_programs(&bin);
        }
        true
    }

    fn is_in_workspace(&self, path: &Path) -> bool {
        self.mounts.iter().any(|mount| mount.writable && path.starts_with(&mount.host))
    }

    /// An agent can write to the workspace and to volumes, so nothing there may choose what else is shown.
    fn passes_through_workspace(&self, Resolved { path, links }: &Resolved) -> bool {
        self.is_in_workspace(path) || links.iter().any(|(link, _)| self.is_in_workspace(link))
    }

    fn show(&mut self, Resolved { path, links }: Resolved) -> bool {
        if self.host.is_too_wide(&path) || ["/tmp", "/var/tmp"].map(Path::new).contains(&path.as_path()) {
            return false;
        }
        self.found.links.extend(links);
        if self.found.shown.insert(path.clone()) && !SYSTEM_PATH.iter().any(|system| path == Path::new(system)) {
            self.withhold_credentials(&path);
        }
        true
    }

    fn withhold_credentials(&mut self, folder: &Path) {
        // From a descriptor, each look-up is of one name and not of the whole path.
        let opened = open(folder, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        let present = CREDENTIALS.iter().filter(|name| match &opened {
            Ok(opened) => {
                statat(opened, **name, AtFlags::empty()).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_file())
            }
            Err(Errno::NOTDIR) => false,
            Err(_) => folder.join(name).is_file(),
        });
        self.found.secrets.extend(present.filter_map(|name| folder.join(name).canonicalize().ok()));
    }

    /// Shows what the programs in `bin` need beside them. Returns whether that was a whole installation.
    fn surroundings(&mut self, bin: &Path) -> bool {
        let Some(prefix) = bin.parent() else { return false };
        let named = |names: &[&str]| names.iter().any(|name| bin.ends_with(name));
        if !named(&["bin", "condabin", "sbin", "shims"]) {
            return false;
        }
        if !self.seen.insert(prefix.to_owned()) {
            return self.found.shown.contains(prefix);
        }
        // pyenv, rbenv, asdf, mise and their kin.
        let is_manager =
            prefix.join("shims").is_dir() && ["versions", "installs"].iter().any(|name| prefix.join(name).is_dir());
        let recognised = is_manager || MARKS.iter().any(|mark| prefix.join(mark).exists()) || is_python(prefix);
        if recognised
            && !prefix.starts_with("/usr")
            && self.installation(Resolved { path: prefix.to_owned(), links: Vec::new() })
        {
            return true;
        }
        self.withhold_credentials(prefix);
        if !prefix.starts_with("/usr") {
            let brewed = BESIDE_BREW.iter().filter(|_| bin.join("brew").exists());
            for beside in BESIDE_BIN.iter().chain(brewed).filter_map(|name| resolve(&prefix.join(name))) {
                if beside.path.starts_with(prefix) && !self.passes_through_workspace(&beside) {
                    self.show(beside);
                }
            }
            self.interpreter_behind(prefix);
        }
        false
    }

    fn installation(&mut self, prefix: Resolved) -> bool {
        let nested =
            ["envs", "versions"].iter().flat_map(|name| fs::read_dir(prefix.path.join(name))).flatten().flatten();
        nested.collect::<Vec<_>>().iter().for_each(|entry| self.withhold_credentials(&entry.path()));
        self.found.installations.push(prefix.path.clone());
        self.show(prefix)
    }

    /// Installers such as pipx and uv leave links in a folder on `PATH`, and the programs elsewhere.
    fn linked_programs(&mut self, bin: &Path) {
        let links = fs::read_dir(bin)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        for link in links.map(|entry| entry.path()) {
            if link.read_link().is_ok_and(|target| target.parent() == Some(Path::new(""))) {
                continue;
            }
            let Some(program) = resolve(&link).filter(|program| is_program(&program.path)) else { continue };
            let path = program.path.clone();
            if self.passes_through_workspace(&program) || path.starts_with("/usr") || !self.show(program) {
                continue;
            }
            // Only an installation or a virtualenv: a script that is linked from a project must not bring the project.
            let is_installed = |prefix: &Path| {
                MARKS.iter().chain(&["pyvenv.cfg"]).any(|mark| prefix.join(mark).exists()) || is_python(prefix)
            };
            if let Some(bin) = path.parent().filter(|bin| bin.parent().is_some_and(is_installed)) {
                self.show(Resolved { path: bin.to_owned(), links: Vec::new() });
                self.surroundings(bin);
            }
        }
    }

    /// A virtualenv only points at its Python. An agent may have written that pointer, so it is followed to a Python
    /// installation and to nothing else.
    fn interpreter_behind(&mut self, virtualenv: &Path) {
        let config = virtualenv.join("pyvenv.cfg");
        if !config.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() < 64 * 1024) {
            return;
        }
        let config = fs::read_to_string(config).unwrap_or_default();
        let home = config.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "home");
        let copied = home.map(|(_, bin)| Path::new(bin.trim()).join("python3"));
        for python in [Some(virtualenv.join("bin/python")), copied].iter().flatten().filter_map(|path| resolve(path)) {
            let prefix =
                python.path.ancestors().nth(2).filter(|prefix| is_python(prefix) && !self.is_in_workspace(prefix));
            if let Some(prefix) = prefix {
                self.installation(Resolved { path: prefix.to_owned(), links: python.links });
            }
        }
    }
}

fn is_python(prefix: &Path) -> bool {
    let is_library = |entry: fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with("python3") && entry.path().join("os.py").is_file()
    };
    prefix.join("bin/python3").exists()
        && fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten().any(is_library)
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Like `canonicalize`, but it keeps the links: scripts name their interpreters through them.
pub(super) fn resolve(path: &Path) -> Option<Resolved> {
    // With no link on the way, one look-up settles it, where following takes one for each folder.
    if path.is_absolute() && !path.components().any(|part| part == Component::ParentDir) {
        let path = PathBuf::from_iter(path.components());
        match openat2(CWD, &path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            Ok(_) => return Some(Resolved { path, links: Vec::new() }),
            Err(Errno::NOENT) => return None,
            Err(_) => {}
        }
    }
    let mut resolved = Resolved { path: PathBuf::new(), links: Vec::new() };
    (path.is_absolute() && follow(&mut resolved, path).is_some()).then_some(resolved)
}

fn follow(resolved: &mut Resolved, path: &Path) -> Option<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.path.pop()),
            _ => {
                resolved.path.push(component);
                if resolved.path.symlink_metadata().ok()?.is_symlink() {
                    let target = resolved.path.read_link().ok().filter(|_| resolved.links.len() < MAX_LINKS)?;
                    resolved.links.push((resolved.path.clone(), target.clone()));
                    resolved.path.pop();
                    follow(resolved, &target)?;
                }
            }
        }
    }
    Some(())
}
