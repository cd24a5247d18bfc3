//! A sandbox's files on their way to its pod and back. A pod's go with it, so the sandbox's folder has the last copy:
//! the workspace in its layer, and the home folder and `/tmp` in a tar that the host never opens.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use soundstage_cluster::Client;
use soundstage_tree::{Folder, Place, pack_own, replace_file};
use soundstage_wire::pod::{Duty, FILES_VOLUME, PROGRAM};
use soundstage_wire::tool::Tool;
use tokio::sync::oneshot;

use super::launch::patiently;
use super::manifest::{OTHER_FILES, SANDBOX, WORKSPACE};
use super::{beside, failed};
use crate::{During, EMPTY_WORKSPACE, Error, PRIVATE, trees};

const RECORD: &str = "pod.json";
const TAR: &str = "pod.tar";
const BUFFER: usize = 256 * 1024;
/// Of one tar from a pod, which might never end.
const MAX_SAVED: u64 = 64 << 30;
const MAX_ANSWER: u64 = 1 << 20;
const ATTEMPTS: usize = 3;

/// In a named sandbox's folder: the pod that has newer files than the folder. The sandbox's own record gives its version.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) pod: String,
    /// It has ended before they were saved.
    pub(super) fate: Option<String>,
}

impl Record {
    pub(super) fn read(folder: &Path) -> Result<Option<Self>, Error> {
        match fs::read(folder.join(RECORD)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => text.and_then(|text| Ok(serde_json::from_slice(&text)?)).during("read the pod's record"),
        }
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), Error> {
        let fill = |file: &mut File| file.write_all(&serde_json::to_vec(self)?).and_then(|()| file.sync_data());
        Folder::open(folder)
            .and_then(|folder| replace_file(&folder, RECORD.as_ref(), 0o600, fill))
            .during("save the pod's record")
    }

    pub(super) fn remove(folder: &Path) {
        let _ = fs::remove_file(folder.join(RECORD));
    }
}

/// Where the host has a sandbox's files.
#[derive(Clone, Default)]
pub(super) struct Copies {
    /// A layer's upper folder.
    pub(super) workspace: Option<PathBuf>,
    pub(super) others: Option<PathBuf>,
}

impl Copies {
    pub(super) fn others_in(folder: &Path) -> Option<PathBuf> {
        Some(folder.join(PRIVATE).join(TAR))
    }
}

/// A pod whose `sandbox` container runs.
#[derive(Clone)]
pub(super) struct Inside {
    pub(super) client: Client,
    pub(super) pod: String,
}

impl Inside {
    pub(super) fn fill(&self, Copies { workspace, others }: &Copies) -> Result<(), Error> {
        if let Some(upper) =
            workspace.as_ref().filter(|upper| !upper.read_dir().is_ok_and(|mut all| all.next().is_none()))
        {
            let unpack = tool(Tool::Unpack { path: EMPTY_WORKSPACE.into(), name: Some(".".into()) });
            self.run("copy the workspace to the pod", &unpack, |to| {
                pack_own(&Place::source(upper, None)?, WORKSPACE.as_ref(), BufWriter::with_capacity(BUFFER, to))
                    .map(drop)
            })?;
        }
        let Some(tar) = others.as_ref().filter(|tar| tar.exists()) else { return Ok(()) };
        let unpack = tool(Tool::Unpack { path: FILES_VOLUME.into(), name: None });
        self.run("copy the sandbox's files to the pod", &unpack, |mut to| {
            io::copy(&mut File::open(tar)?, &mut to).map(drop)
        })
    }

    /// Each copy is replaced whole or not at all. With `freezes`, nothing runs in the pod any more.
    pub(super) fn save(&self, Copies { workspace, others }: &Copies, freezes: bool) -> Result<(), Error> {
        const SAVE: &str = "fetch the sandbox's files from the pod";
        let duty = |folder: &str| Duty::Save { folder: folder.into(), freezes }.argv();
        // A keeper may be told to stop while another process fetches them.
        let lock = others.as_deref().and_then(Path::parent).map(File::open).transpose().during(SAVE)?;
        lock.iter().try_for_each(File::lock).during(SAVE)?;
        if let Some(upper) = workspace {
            let read = |from| BufReader::with_capacity(BUFFER, Read::take(from, MAX_SAVED));
            self.run(SAVE, &duty(WORKSPACE), |from| {
                let mut from = read(from);
                trees::replace_from_tar(upper, &mut from).and_then(|_| io::copy(&mut from, &mut io::sink()))
            })?;
        }
        let Some(tar) = others else { return Ok(()) };
        let draft = tar.with_extension("new");
        let saved = self.run(SAVE, &duty(OTHER_FILES), |from| {
            let mut file = File::create(&draft)?;
            match io::copy(&mut from.take(MAX_SAVED), &mut file)? {
                MAX_SAVED => Err(io::Error::other(format!("they take over {} GiB", MAX_SAVED >> 30))),
                _ => file.sync_data(),
            }
        });
        saved.and_then(|()| fs::rename(&draft, tar).during(SAVE)).inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// What a command prints, as JSON.
    pub(super) fn ask<T: serde::de::DeserializeOwned + Default>(
        &self,
        step: &str,
        argv: &[String],
    ) -> Result<T, Error> {
        let said = self.run(step, argv, |from| io::read_to_string(from.take(MAX_ANSWER)))?;
        if said.is_empty() { Ok(T::default()) } else { serde_json::from_str(&said).during(step) }
    }

    /// Runs a command while `work` has its stdin and stdout. If the connection drops, both start again.
    fn run<T>(
        &self,
        step: &str,
        argv: &[String],
        mut work: impl FnMut(UnixStream) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let ((ours, theirs), (give_up, given_up)) = (UnixStream::pair().during(step)?, oneshot::channel());
            theirs.set_nonblocking(true).during(step)?;
            let command = async {
                let exec =
                    patiently(|| self.client.exec(&self.pod, SANDBOX, argv)).await.map_err(|error| (error, false))?;
                let Ok(io) = tokio::net::UnixStream::from_std(theirs) else { return Ok(()) };
                tokio::select! {
                    biased;
                    outcome = exec.carry(io) => outcome.map_err(|error| (error, true)),
                    // Nothing else could tell the command that its input has ended.
                    Ok(()) = given_up => Ok(()),
                }
            };
            let (outcome, done) = beside(command, || work(ours).inspect_err(|_| _ = give_up.send(())));
            match outcome {
                Ok(()) => return done.during(step),
                Err((error, has_begun)) if has_begun && error.is_passing() && attempts < ATTEMPTS => {}
                Err((error @ soundstage_cluster::Error::Command(_), _)) => {
                    return Err(failed(format!("cannot {step}: {error}")));
                }
                Err((error, _)) => return Err(error.into()),
            }
        }
    }
}

pub(super) fn tool(tool: Tool) -> Vec<String> {
    let arguments = tool.argv().into_iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    [PROGRAM.into()].into_iter().chain(arguments).collect()
}
