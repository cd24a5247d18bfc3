//! Programs of the user's that we run on the host. `PATH` may lead into the workspace, as with a virtualenv, and what
//! a workload has put there must not run out here.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use soundstage_backend::Host;

use crate::Settings;

/// Finds programs outside these canonical folders, which a workload can write.
pub struct Programs(pub Vec<PathBuf>);

impl Programs {
    /// For use before there are [`Options`](crate::Options).
    pub fn beside(settings: &Settings) -> Self {
        let (host, workspace) = (Host::current(), settings.workspace.as_deref().unwrap_or(Path::new(".")));
        let volumes = settings.volumes.iter().flatten().filter(|volume| volume.writable).map(|volume| &*volume.host);
        let folders = volumes.chain([workspace]).filter_map(|folder| folder.canonicalize().ok());
        Self(folders.filter(|folder| !host.is_too_wide(folder)).collect())
    }

    /// Its own `PATH` has only the trusted folders too, since a script finds its interpreter there.
    pub fn command(&self, name: &str) -> io::Result<Command> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = Vec::from_iter(env::split_paths(&path).filter(|folder| self.trusts(folder)));
        let is_usable = |program: &PathBuf| program.is_file() && self.trusts(program);
        let program = folders.iter().map(|folder| folder.join(name)).find(is_usable);
        let mut command = Command::new(program.ok_or_else(|| io::Error::other("PATH has none outside the workspace"))?);
        command.env("PATH", env::join_paths(folders).map_err(io::Error::other)?).stdin(Stdio::null());
        Ok(command)
    }

    /// The system's is best, since other sandboxes have had other workspaces.
    pub fn git(&self) -> io::Result<Command> {
        let system = Path::new("/usr/bin/git");
        if system.is_file() && self.trusts(system) { Ok(Command::new(system)) } else { self.command("git") }
    }

    fn trusts(&self, path: &Path) -> bool {
        path.is_absolute()
            && soundstage_tree::check_links(path, &self.0).is_ok()
            && path.canonicalize().is_ok_and(|real| !self.0.iter().any(|folder| real.starts_with(folder)))
    }
}

/// Its stdout, if it succeeds in time. A pipe that a workload has left in a repository would stall git for ever.
pub fn output_within(patience: Duration, command: &mut Command) -> Option<String> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut stdout, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
    let _ = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let _ = stdout.read_to_end(&mut bytes).map(|_| sender.send(bytes));
    });
    let bytes = receiver.recv_timeout(patience).inspect_err(|_| drop(child.kill()));
    let has_succeeded = child.wait().is_ok_and(|status| status.success());
    bytes.ok().filter(|_| has_succeeded).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_stalls_or_fails_has_no_output() {
        let run = |script| output_within(Duration::from_secs(1), Command::new("sh").args(["-c", script]));
        assert_eq!(
            [run("echo a; exec sleep 600"), run("echo a; false"), run("echo a")],
            [None, None, Some("a\n".into())]
        );
    }
}
