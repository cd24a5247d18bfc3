//! Works out what an agent must not see: the scenarios, whatever comes with them, and git's copies of those.

mod git;
mod search;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use soundstage_sandbox::Programs;

use self::search::Search;
use crate::scenario::Scenario;

#[derive(Debug, Default)]
pub struct Hidden {
    /// Canonical.
    pub files: BTreeSet<PathBuf>,
    /// The git folder of each repository that has one of `files`, or cannot be shown not to.
    pub repositories: BTreeSet<PathBuf>,
    /// The workspace was too large to search to its end.
    pub truncated: bool,
}

impl Hidden {
    pub fn find(scenarios: &[Scenario], workspace: Option<&Path>, programs: &Programs) -> Self {
        let given: BTreeSet<_> = scenarios.iter().filter_map(|scenario| scenario.path.canonicalize().ok()).collect();
        let seeds: BTreeSet<_> = scenarios.iter().flat_map(|scenario| scenario.seed_files.iter().cloned()).collect();
        let found = Search { given: &given, seeds: &seeds, workspace }.run();

        let mut files: BTreeSet<_> = given.into_iter().chain(found.files).collect();
        files.extend(companions(&files).iter().filter_map(|path| path.canonicalize().ok()));
        files.extend(seeds);

        let above = files.iter().map(PathBuf::as_path).chain(workspace).flat_map(Path::ancestors);
        let above = above.collect::<BTreeSet<_>>().into_iter().map(|folder| folder.join(".git"));
        let candidates: BTreeSet<_> = above.filter(|path| path.exists()).chain(found.repositories).collect();
        let repositories =
            candidates.iter().flat_map(|candidate| git::folders_holding(programs, candidate, &files)).collect();
        Self { files, repositories, truncated: found.truncated }
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().chain(&self.repositories).cloned()
    }
}

/// For `a.md`: `a.seed.json`, `a.lock`, and what editors leave, such as `a.md~`, `.a.md.swp` and `#a.md#`.
fn companions(scenarios: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let owner = |path: &Path| {
        let name = path.file_name()?.to_str()?.trim_start_matches(['.', '#']);
        let end = [".md", ".seed.", ".lock"].iter().filter_map(|mark| name.rfind(mark)).min()?;
        Some(path.with_file_name(format!("{}.md", &name[..end])))
    };
    let folders: BTreeSet<_> = scenarios.iter().filter_map(|path| path.parent()).collect();
    let siblings = folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    siblings.filter(|path| owner(path).is_some_and(|owner| scenarios.contains(&owner))).collect()
}
