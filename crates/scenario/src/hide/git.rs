//! Asks git whether a repository holds any of the hidden files.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use soundstage_sandbox::{Programs, output_within};

/// A long history takes a while to search.
const PATIENCE: Duration = Duration::from_secs(60);

/// Takes a `.git` or a bare repository, and gives what must be hidden of it: nothing, if it has none of the files.
pub(super) fn folders_holding(programs: &Programs, repository: &Path, files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let top = repository.parent().filter(|_| repository.ends_with(".git")).unwrap_or(repository);
    if has_any(programs, top, files) == Some(false) {
        return Vec::new();
    }
    // In a worktree or a submodule, `.git` only points at where the objects are.
    let objects = git(programs, top, ["rev-parse", "--git-common-dir"], []).map(|folder| top.join(folder.trim_end()));
    [repository.to_owned()].iter().chain(&objects).filter_map(|path| path.canonicalize().ok()).collect()
}

/// By name now, by content anywhere, or by name in its past.
fn has_any(programs: &Programs, top: &Path, files: &BTreeSet<PathBuf>) -> Option<bool> {
    let inside: Vec<_> = files.iter().filter(|file| file.starts_with(top)).map(|file| file.as_os_str()).collect();
    if !inside.is_empty() && !git(programs, top, ["ls-files", "--"], inside.clone())?.is_empty() {
        return Some(true);
    }
    let hashes = git(programs, top, ["hash-object", "--no-filters", "--"], files.iter().map(|file| file.as_os_str()))?;
    let listing = ["rev-list", "--objects", "--ignore-missing", "--missing=allow-any"];
    if !git(programs, top, listing, hashes.lines().map(OsStr::new))?.is_empty() {
        return Some(true);
    }
    let history = ["rev-list", "--all", "--reflog", "--full-history", "--max-count=1", "--"];
    Some(!inside.is_empty() && !git(programs, top, history, inside)?.is_empty())
}

/// An agent may have written this repository's settings, so those that would run a program here are switched off.
/// The user's own settings stay, for `safe.directory`. `GIT_DIR` and its kin, which a hook inherits, do not.
fn git<'a, const N: usize>(
    programs: &Programs,
    top: &Path,
    command: [&str; N],
    operands: impl IntoIterator<Item = &'a OsStr>,
) -> Option<String> {
    let mut git = programs.git().ok()?;
    let is_dropped = |name: &str| name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_none_or(is_dropped)) {
        git.env_remove(name);
    }
    git.args(["--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"])
        .args(command)
        .args(operands)
        .current_dir(top)
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_OPTIONAL_LOCKS", "0")]);
    output_within(PATIENCE, &mut git)
}
