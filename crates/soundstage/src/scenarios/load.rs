//! From the paths that the user names to scenarios that are valid, and a sandbox that cannot see them.

use std::path::{Path, PathBuf};

use soundstage_kit::Blueprint;
use soundstage_sandbox::Options;
use soundstage_scenario::{Context, Defaults, Hidden, Scenario, discover, escape};

use super::{invalid, unusable};
use crate::args::Selection;
use crate::clones::SERVICES;
use crate::progress::Meter;
use crate::say::{self, Failure};

pub(super) struct Loader<'a> {
    pub(super) selection: &'a Selection,
    pub(super) defaults: &'a Defaults,
    pub(super) workspace: Option<&'a Path>,
    pub(super) clones: &'a [Blueprint],
}

impl Loader<'_> {
    pub(super) fn paths(&self) -> Result<Vec<PathBuf>, Failure> {
        let Selection { scenarios, tag: tags, .. } = self.selection;
        let named = if scenarios.is_empty() { &self.defaults.scenarios } else { scenarios };
        if named.is_empty() {
            return Err(invalid("no scenario is named")
                .with_hint("name a file or a folder; `soundstage init` writes a first one"));
        }
        let mut paths = discover(named).map_err(invalid)?;
        // A file whose tags cannot be read stays, so that its mistake is reported.
        let is_wanted =
            |own: Vec<String>| own.iter().any(|own| tags.iter().any(|tag| tag.trim().eq_ignore_ascii_case(own)));
        paths.retain(|path| tags.is_empty() || Scenario::tags_of(path).is_none_or(is_wanted));
        match paths.is_empty() {
            true => Err(invalid(format!("no scenario has the tag {}", escape(&tags.join(" or "))))),
            false => Ok(paths),
        }
    }

    pub(super) fn context<'c>(&'c self, scenario: &'c Path) -> Context<'c> {
        // With no workspace there is no project, and seeds must be beside their scenario.
        let project = self.workspace.or(scenario.parent()).unwrap_or(Path::new("."));
        let (clones, seeds, defaults) = (self.clones.to_vec(), self.selection.seed.clone(), self.defaults.clone());
        Context { services: SERVICES, project, clones, seeds, defaults }
    }

    pub(super) fn load(&self, paths: &[PathBuf], options: &Options) -> Result<Vec<Scenario>, Failure> {
        each(paths, |path| {
            let scenario = Scenario::load(path, &self.context(path)).map_err(invalid)?;
            admit(&scenario, options).map(|()| scenario)
        })
    }
}

/// Reports every failure, not only the first.
pub(super) fn each<T>(paths: &[PathBuf], mut work: impl FnMut(&Path) -> Result<T, Failure>) -> Result<Vec<T>, Failure> {
    let (mut done, mut last_failure) = (Vec::new(), None);
    for path in paths {
        match work(path) {
            Ok(result) => done.push(result),
            Err(failure) => _ = last_failure.replace(failure).map(Failure::report),
        }
    }
    last_failure.map_or(Ok(done), Err)
}

pub(super) fn admit(scenario: &Scenario, options: &Options) -> Result<(), Failure> {
    let options = scenario.tighten(options.clone());
    let checked = options.validate().and_then(|()| options.check_clones());
    checked.map_err(|error| invalid(format!("{}: {error}", escape(&scenario.path.to_string_lossy()))))?;
    scenario.warnings.iter().for_each(say::notice);
    Ok(())
}

/// Hides the answers, and gets the backend ready. `is_watched` is whether a real agent will look at the workspace.
pub(super) fn set_stage(scenarios: &[Scenario], options: &mut Options, is_watched: bool) -> Result<(), Failure> {
    let workspace = options.workspace();
    let hidden = Hidden::find(scenarios, workspace, &soundstage_sandbox::Programs(options.distrusted()));
    for repository in
        hidden.repositories.iter().filter_map(|path| path.strip_prefix(workspace?).ok()).filter(|_| is_watched)
    {
        say::notice(format!(
            "the agent will not see {}: it holds a scenario, or git could not rule that out",
            escape(&repository.to_string_lossy())
        ));
    }
    if hidden.truncated {
        say::notice("the workspace is too large to search in full, so other scenarios deep in it may be visible");
    }
    options.hidden.extend(hidden.paths());
    // The report that is being written quotes the criteria.
    options.hidden.extend(["/dev/stdout", "/dev/stderr"].map(PathBuf::from).into_iter().filter(|path| path.is_file()));
    options.keep_from_production(SERVICES);
    // With no backend, each run meets that again, and is inconclusive.
    let error = options.prepare(&mut Meter::watcher()).err().filter(|error| !error.is_for_want_of_a_backend());
    error.map_or(Ok(()), |error| Err(unusable(error)))
}
