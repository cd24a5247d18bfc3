//! `soundstage profile`.

use soundstage_sandbox::{Home, Profile, State, profiles};

use crate::args::{Output, ProfileAction};
use crate::clones::SERVICES;
use crate::say::{self, Failure};

pub(crate) fn act(action: ProfileAction) -> Result<u8, Failure> {
    let state = State::of_user();
    match action {
        ProfileAction::List(format) => list(profiles(&state, SERVICES), format.output),
        ProfileAction::Show { name } => say::result(&Profile::text(&name, &state)?),
        ProfileAction::Homes(format) if format.output == Output::Json => say::json(&Home::all(&state)),
        ProfileAction::Homes(_) => {
            let row = |home: Home| [home.profile.to_string(), home.project, home.folder.display().to_string()];
            say::table(["PROFILE", "PROJECT", "FOLDER"], Home::all(&state).into_iter().map(row))
        }
        ProfileAction::Forget { name, workspace } => {
            let project = workspace.canonicalize().or_else(|_| std::path::absolute(&workspace)).unwrap_or(workspace);
            Ok(Home::of(&name, &project.components().collect::<std::path::PathBuf>(), &state).remove()?)
        }
    }
    .map(|()| 0)
}

fn list(all: Vec<Profile>, output: Output) -> Result<(), Failure> {
    if output == Output::Json {
        return say::json(&all);
    }
    all.iter().filter_map(|profile| profile.problem.as_ref()).for_each(say::notice);
    let row = |Profile { name, file, description, .. }| {
        [name.to_string(), description, file.map_or("built in".into(), |file| file.display().to_string())]
    };
    say::table(["NAME", "DESCRIPTION", "FROM"], all.into_iter().map(row))
}
