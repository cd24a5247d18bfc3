//! Works out what an agent must not see: the scenarios, whatever comes with them, and git's copies of those.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::discover::{discover, looks_like_scenario};
use crate::scenario::Scenario;

#[derive(Debug, Default)]
pub struct Hidden {
    /// Canonical.
    pub files: BTreeSet<PathBuf>,
    /// The `.git` of each repository that has one of `files`, or cannot be shown not to.
    pub repositories: BTreeSet<PathBuf>,
}

impl Hidden {
    pub fn find(scenarios: &[Scenario], workspace: Option<&Path>) -> Self {
        let canonical = |path: &PathBuf| path.canonicalize().ok();
        let mut files: BTreeSet<_> = scenarios.iter().filter_map(|scenario| canonical(&scenario.path)).collect();
        files.extend(neighbours(&files).iter().filter_map(canonical));
        files.extend(companions(&files).iter().filter_map(canonical));
        files.extend(scenarios.iter().flat_map(|scenario| scenario.seed_files.iter().cloned()));

        let places = files.iter().map(PathBuf::as_path).chain(workspace).flat_map(Path::ancestors);
        let mut repositories = BTreeSet::new();
        for top in places.collect::<BTreeSet<_>>().into_iter().filter(|folder| folder.join(".git").exists()) {
            if has_any(top, &files).unwrap_or(true) {
                // In a worktree or a submodule, `.git` only points at where the objects are.
                let objects = git(top, ["rev-parse", "--git-common-dir"], []).map(|folder| top.join(folder.trim_end()));
                repositories.extend([top.join(".git")].iter().chain(&objects).filter_map(canonical));
            }
        }
        Self { files, repositories }
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().chain(&self.repositories).cloned()
    }
}

/// Other scenarios beside these, or anywhere in a folder called `scenarios` that holds one of them.
fn neighbours(scenarios: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let suites = scenarios.iter().filter_map(|path| path.ancestors().find(|folder| folder.ends_with("scenarios")));
    let in_suites = suites.collect::<BTreeSet<_>>().into_iter().flat_map(|suite| discover(&[suite.into()])).flatten();
    let beside =
        siblings(scenarios).filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")));
    in_suites.chain(beside).filter(|path| !scenarios.contains(path) && looks_like_scenario(path)).collect()
}

/// For `a.md`: `a.seed.json`, `a.lock`, and what editors leave, such as `a.md~`, `.a.md.swp` and `#a.md#`.
fn companions(scenarios: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let owner = |path: &Path| {
        let name = path.file_name()?.to_str()?.trim_start_matches(['.', '#']);
        let end = [".md", ".seed.", ".lock"].iter().filter_map(|mark| name.rfind(mark)).min()?;
        Some(path.with_file_name(format!("{}.md", &name[..end])))
    };
    siblings(scenarios).filter(|path| owner(path).is_some_and(|owner| scenarios.contains(&owner))).collect()
}

fn siblings(paths: &BTreeSet<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let folders: BTreeSet<_> = paths.iter().filter_map(|path| path.parent()).collect();
    folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path())
}

/// Whether a repository has any of the files: by name now, by content anywhere, or by name in its past.
fn has_any(top: &Path, files: &BTreeSet<PathBuf>) -> Option<bool> {
    let inside: Vec<_> = files.iter().filter(|file| file.starts_with(top)).map(|file| file.as_os_str()).collect();
    if !inside.is_empty() && !git(top, ["ls-files", "--"], inside.clone())?.is_empty() {
        return Some(true);
    }
    let hashes = git(top, ["hash-object", "--no-filters", "--"], files.iter().map(|file| file.as_os_str()))?;
    let listing = ["rev-list", "--objects", "--ignore-missing", "--missing=allow-any"];
    if !git(top, listing, hashes.lines().map(OsStr::new))?.is_empty() {
        return Some(true);
    }
    let history = ["rev-list", "--all", "--reflog", "--full-history", "--max-count=1", "--"];
    Some(!inside.is_empty() && !git(top, history, inside)?.is_empty())
}

/// An agent may have written this repository's settings, so those that would run a program here are switched off.
fn git<'a, const N: usize>(
    top: &Path,
    command: [&str; N],
    operands: impl IntoIterator<Item = &'a OsStr>,
) -> Option<String> {
    let output = Command::new("git")
        .args(["--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"])
        .args(command)
        .args(operands)
        .current_dir(top)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_OPTIONAL_LOCKS", "0")])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
