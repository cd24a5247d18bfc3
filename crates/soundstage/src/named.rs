//! The commands that act on named sandboxes.

use std::io::{self, Seek, Write};
use std::path::PathBuf;

use soundstage_sandbox::{Diff, Listed, Name, Named, State, list};

use crate::args::{NamedAction, Output};
use crate::clones::SERVICES;
use crate::say::{self, FAILED, Failure};

pub(crate) fn named(name: Name) -> Named {
    Named::new(name, State::of_user(), SERVICES)
}

pub(crate) async fn act(action: NamedAction) -> Result<u8, Failure> {
    let notices = match action {
        NamedAction::Ls(format) => return ls(&list(&State::of_user()).await, format.output).map(|()| 0),
        NamedAction::Rm { names } => return Ok(remove(names).await),
        NamedAction::Pause { name } => named(name).pause().await?,
        NamedAction::Resume { name } => named(name).resume().await?,
        NamedAction::Stop { name } => named(name).stop().await?,
        NamedAction::Diff { name, paths, format } => diff(&named(name), &paths, format.output).await?,
        NamedAction::Apply { name, paths } => {
            let applied = named(name).apply(&paths).await?;
            let line = |path: &PathBuf| format!("{}\n", soundstage_scenario::escape(&path.to_string_lossy()));
            say::result(&applied.paths.iter().map(line).collect::<String>())?;
            applied.notices
        }
        NamedAction::Snapshot { name, tag, delete: true } => named(name).delete_snapshot(&tag).map(|()| Vec::new())?,
        NamedAction::Snapshot { name, tag, delete: false } => {
            let notices = named(name.clone()).snapshot(&tag).await?;
            say::result(&format!("Saved {name} as {tag}: {SAVED}\n")).map(|()| notices)?
        }
        NamedAction::Restore { name, tag } => named(name).restore(&tag).await?,
        NamedAction::Fork { name, new } => {
            let notices = named(name.clone()).fork(new.clone()).await?;
            say::result(&format!("Forked {name} as {new}: {SAVED}\n")).map(|()| notices)?
        }
    };
    notices.iter().for_each(say::notice);
    Ok(0)
}

const SAVED: &str = "its private files and its clones' state. Process memory and host mounts are not included.";

/// One that fails does not spare the rest.
async fn remove(names: Vec<Name>) -> u8 {
    let mut code = 0;
    for name in names {
        match named(name).remove().await {
            Ok(notices) => notices.iter().for_each(say::notice),
            Err(error) => code = Failure::from(error).report(),
        }
    }
    code
}

fn ls(all: &[Listed], output: Output) -> Result<(), Failure> {
    if output == Output::Json {
        return say::json(&all);
    }
    all.iter().filter_map(|listed| listed.problem.as_ref()).for_each(say::notice);
    let joined = |texts: Vec<String>| texts.join(",");
    let row = |listed: &Listed| {
        let workspace = listed.workspace.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
        [
            listed.name.to_string(),
            listed.state.into(),
            listed.backend.unwrap_or_default().into(),
            listed.image.clone().unwrap_or_default(),
            joined(listed.ports.iter().map(ToString::to_string).collect()),
            joined(listed.snapshots.iter().map(ToString::to_string).collect()),
            workspace + if listed.cow { " (cow)" } else { "" },
        ]
    };
    say::table(["NAME", "STATE", "BACKEND", "IMAGE", "PORTS", "SNAPSHOTS", "WORKSPACE"], all.iter().map(row))
}

/// It goes through a file, because the sandbox is frozen while it is written and a pager may take all day.
async fn diff(sandbox: &Named, paths: &[PathBuf], output: Output) -> Result<Vec<String>, Failure> {
    let failed = |error: io::Error| Failure::new(FAILED, format!("cannot write the diff: {error}"));
    let mut file = tempfile::tempfile().map_err(failed)?;
    let write = |diff: &Diff| {
        let mut to = io::BufWriter::new(&file);
        match output {
            Output::Json => say::write_json(&mut to, diff)?,
            Output::Terminal => diff.write_patch(&mut to).map_err(io::Error::other)?,
        }
        to.flush().map(|()| diff.notices())
    };
    let notices = sandbox.diff(paths, write).await?.map_err(failed)?;
    file.rewind().map_err(failed)?;
    say::untrusted(file).map(|()| notices)
}
