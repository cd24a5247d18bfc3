//! Where Soundstage keeps its own files.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use soundstage_backend::{Scratch, random_name};
use soundstage_image::Store;

use crate::Error;

pub(crate) const SANDBOXES: &str = "sandboxes";
/// The folders of sandboxes that end with their command.
const LAYERS: &str = "layers";
const IMAGES: &str = "images";
const RUNS: &str = "runs";
const GUESTS: &str = "guests";
const AGENTS: &str = "agents";
/// The mirrors of sandboxes on daemons.
pub(crate) const REMOTE: &str = "remote";
const DAEMON: &str = "daemon";
const SET_ASIDE: &str = "set-aside";
pub(crate) const HOMES: &str = "homes";
const PROFILES: &str = "profiles";
const CONFIG: &str = "config.toml";

#[derive(Clone, Debug, Default)]
pub struct State {
    folder: PathBuf,
    /// Where state and config are when `SOUNDSTAGE_HOME` is not set.
    usual: Vec<PathBuf>,
}

impl State {
    pub fn of_user() -> Self {
        let variable = |name| {
            env::var_os(name).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
        };
        let home = env::home_dir().filter(|home| home.is_absolute()).unwrap_or_else(|| "/".into());
        let [state, config] = [("XDG_STATE_HOME", ".local/state"), ("XDG_CONFIG_HOME", ".config")]
            .map(|(name, default)| variable(name).unwrap_or_else(|| home.join(default)).join("soundstage"));
        Self { folder: variable("SOUNDSTAGE_HOME").unwrap_or_else(|| state.clone()), usual: vec![state, config] }
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { folder, usual: Vec::new() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The user's config file, if there is one.
    pub fn config(&self) -> Option<PathBuf> {
        [&self.folder].into_iter().chain(self.usual.last()).map(|folder| folder.join(CONFIG)).find(|file| file.exists())
    }

    /// Where the user's own profiles may be. The first wins.
    pub(crate) fn profile_folders(&self) -> impl Iterator<Item = PathBuf> {
        let is_moved = self.usual.first() != Some(&self.folder);
        [&self.folder]
            .into_iter()
            .filter(move |_| is_moved)
            .chain(self.usual.last())
            .map(|folder| folder.join(PROFILES))
    }

    pub(crate) fn profile_files(&self) -> impl Iterator<Item = PathBuf> {
        self.profile_folders().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path())
    }

    pub fn images(&self) -> Store {
        Store::at(self.folder.join(IMAGES))
    }

    /// The guest's program, if it can be kept here.
    pub(crate) fn guest(&self) -> Option<PathBuf> {
        soundstage_backend::native::keep_guest(&self.folder.join(GUESTS))
    }

    /// Where the reports of scenario runs are saved.
    pub fn runs(&self) -> PathBuf {
        self.folder.join(RUNS)
    }

    /// Where the versions of an agent are installed, made if it is missing. They can be mounted.
    pub fn agents(&self, name: &str) -> Result<PathBuf, Error> {
        self.make(&format!("{AGENTS}/{name}"))
    }

    /// Where the daemon has its tokens, made if it is missing.
    pub fn daemon(&self) -> Result<PathBuf, Error> {
        self.make(DAEMON)
    }

    /// The same, whether or not it exists.
    pub(crate) fn of_a_daemon(&self) -> PathBuf {
        self.folder.join(DAEMON)
    }

    /// A new place for what is kept from the workspace. It is not made here.
    pub(crate) fn aside(&self) -> PathBuf {
        self.folder.join(SET_ASIDE).join(&random_name()[..8])
    }

    /// What no sandbox may see. Each is as canonical as it can be while it may not exist.
    pub(crate) fn own_paths(&self) -> Vec<PathBuf> {
        let all = [self.folder.clone()].into_iter().chain(self.usual.iter().cloned()).chain(self.config());
        // These may be links into a repository of dotfiles.
        let all = all.chain(self.profile_folders()).chain(self.profile_files());
        let mut paths: Vec<_> = all.map(|path| canonical_so_far(&path)).collect();
        paths.sort();
        paths.dedup_by(|later, earlier| later.starts_with(earlier));
        paths
    }

    /// Whether mounting this canonical path would show our files, which are in `own_paths`. A project may lie beside them.
    pub(crate) fn holds(own_paths: &[PathBuf], path: &Path) -> bool {
        let is_ours = |below: &Path| {
            below.iter().next().is_none_or(|first| {
                [SANDBOXES, LAYERS, IMAGES, GUESTS, RUNS, REMOTE, DAEMON, SET_ASIDE, HOMES, PROFILES, CONFIG]
                    .iter()
                    .any(|name| first == *name)
            })
        };
        own_paths.iter().any(|own| path.strip_prefix(own).is_ok_and(is_ours))
    }

    /// A new folder that goes when it is dropped.
    pub(crate) fn scratch(&self) -> Result<Scratch, Error> {
        let layers = self.make(LAYERS)?;
        Scratch::create(&layers).map_err(|source| Error::State { path: layers, source })
    }

    /// A folder in the state folder, made if it is missing.
    pub(crate) fn make(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        make_private(&path)
            .and_then(|()| path.canonicalize())
            .map_err(|source| Error::State { path: self.folder.clone(), source })
    }
}

pub(crate) fn make_private(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn canonical_so_far(path: &Path) -> PathBuf {
    let joined = |above: &Path| Some(above.canonicalize().ok()?.iter().chain(path.strip_prefix(above).ok()?).collect());
    path.ancestors().find_map(joined).unwrap_or_else(|| path.to_owned())
}
