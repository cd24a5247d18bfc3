//! The commands that act on named sandboxes.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::PathBuf;

use soundstage_sandbox::{Diff, Listed, Name, Origin, Settings, State, list};

use crate::args::{NamedAction, Output};
use crate::place::{Kept, Place, either};
use crate::say::{self, FAILED, Failure, INVALID_INPUT};

/// `SOUNDSTAGE_NAME` stands in for `--name`.
pub(crate) fn or_variable(name: Option<Name>) -> Result<Option<Name>, String> {
    let variable = std::env::var("SOUNDSTAGE_NAME").ok().filter(|text| name.is_none() && !text.is_empty());
    let parse = |text: String| text.parse().map_err(|form| format!("SOUNDSTAGE_NAME: {text:?} will not do: {form}"));
    Ok(name.or(variable.map(parse).transpose()?))
}

pub(crate) async fn act(action: NamedAction, place: &Place) -> Result<u8, Failure> {
    let notices = match action {
        NamedAction::Ls(format) => {
            let state = State::of_user();
            let all = if let Some(remote) = &place.0 { remote.list(&state).await? } else { list(&state).await };
            return ls(&all, format.output).map(|()| 0);
        }
        NamedAction::Rm { names } => return Ok(remove(names, place).await),
        NamedAction::Pause { name } => either!(place.named(name), pause())?,
        NamedAction::Resume { name } => either!(place.named(name), resume())?,
        NamedAction::Stop { name } => either!(place.named(name), stop())?,
        NamedAction::Diff { name, paths, format } => diff(place.named(name), &paths, format.output).await?,
        NamedAction::Apply { name, paths } => {
            let applied = either!(place.named(name), apply(&paths))?;
            let line = |path: &PathBuf| format!("{}\n", soundstage_scenario::escape(&path.to_string_lossy()));
            say::result(&applied.paths.iter().map(line).collect::<String>())?;
            applied.notices
        }
        NamedAction::Snapshot { name, tag, delete: true } => {
            either!(place.named(name), delete_snapshot(&tag)).map(|()| Vec::new())?
        }
        NamedAction::Snapshot { name, tag, delete: false } => {
            let notices = either!(place.named(name.clone()), snapshot(&tag))?;
            say::result(&format!("Saved {name} as {tag}: {SAVED}\n")).map(|()| notices)?
        }
        NamedAction::Restore { name, tag } => either!(place.named(name), restore(&tag))?,
        NamedAction::Fork { name, new } => {
            let notices = either!(place.named(name.clone()), fork(new.clone()))?;
            say::result(&format!("Forked {name} as {new}: {SAVED}\n")).map(|()| notices)?
        }
    };
    notices.iter().for_each(say::notice);
    Ok(0)
}

pub(crate) async fn url(sandbox: Kept, port: u16) -> Result<u8, Failure> {
    let Kept::There(far) = sandbox else {
        return Err(Failure::new(INVALID_INPUT, "only a daemon gives a port a URL")
            .with_hint("name one with --remote. On this machine, --publish shows a port"));
    };
    say::result(&format!("{}\n", far.url(port).await?)).map(|()| 0)
}

pub(crate) async fn allow(sandbox: Kept, rules: &[OsString]) -> Result<u8, Failure> {
    let Kept::Here(named) = sandbox else {
        return Err(Failure::new(INVALID_INPUT, "a daemon's sandbox keeps the rules that it was made with"));
    };
    let (mut given, origin) = (Settings::default(), Origin { name: "allow", folder: ".".as_ref(), services: &[] });
    let parsed = rules.iter().try_for_each(|rule| given.set("allow", rule, &origin));
    parsed.map_err(|error| Failure::of_sandbox(INVALID_INPUT, &error))?;
    named.allow(&given.allow).await?;
    let line = |rule| format!("{} may now reach {rule}\n", named.name());
    say::result(&given.allow.iter().map(line).collect::<String>()).map(|()| 0)
}

const SAVED: &str = "its private files and its clones' state. Process memory and host mounts are not included.";

/// One that fails does not spare the rest.
async fn remove(names: Vec<Name>, place: &Place) -> u8 {
    let mut code = 0;
    for name in names {
        match either!(place.named(name), remove()) {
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
            listed.state.clone(),
            listed.backend.clone().unwrap_or_default(),
            listed.image.clone().unwrap_or_default(),
            joined(listed.ports.iter().map(ToString::to_string).collect()),
            joined(listed.snapshots.iter().map(ToString::to_string).collect()),
            workspace + if listed.cow { " (cow)" } else { "" },
        ]
    };
    say::table(["NAME", "STATE", "BACKEND", "IMAGE", "PORTS", "SNAPSHOTS", "WORKSPACE"], all.iter().map(row))
}

/// It goes through a file, because the sandbox is frozen while it is written and a pager may take all day.
async fn diff(sandbox: Kept, paths: &[PathBuf], output: Output) -> Result<Vec<String>, Failure> {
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
    let notices = either!(sandbox, diff(paths, write))?.map_err(failed)?;
    file.rewind().map_err(failed)?;
    say::untrusted(file).map(|()| notices)
}
