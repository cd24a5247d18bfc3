//! A sandbox's container: stopped, saved and removed.
//!
//! An image's writable layer is the container's own. So a named sandbox keeps its container, and a snapshot commits it.
//! Each container is labelled with its state folder's id and its sandbox's folder, which is how strays are found.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use soundstage_engine::{Engine, escape};
use soundstage_tree::{Folder, replace_file};
use soundstage_workspace::Layer;

use super::runtime::thaw_to_kill;
use super::{Docker, unless};
use crate::process::has_no_children;
use crate::{During, Error, Machine, PRIVATE, random_name, trees};

const STATE_LABEL: &str = "soundstage.state";
const FOLDER_LABEL: &str = "soundstage.folder";
const RECORD: &str = "container.json";
/// The container has gone, or is not in the state that the request assumes.
const GONE_OR_STOPPED: [u16; 2] = [404, 409];

/// Among the private files. The sandbox's own record gives its version.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) container: Option<String>,
    /// Those that it was made with.
    pub(super) mounts: Vec<Value>,
    /// A committed image, to start from in place of the sandbox's first.
    pub(super) snapshot: Option<String>,
}

impl Record {
    pub(super) fn read(private: &Path) -> Result<Self, Error> {
        match fs::read(private.join(RECORD)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => text.and_then(|text| Ok(serde_json::from_slice(&text)?)).during("read the container's record"),
        }
    }

    pub(super) fn write(&self, private: &Path) -> Result<(), Error> {
        let fill = |file: &mut fs::File| {
            serde_json::to_writer(&*file, self).map_err(Into::into).and_then(|()| file.sync_all())
        };
        Folder::open(private)
            .and_then(|folder| replace_file(&folder, RECORD.as_ref(), 0o600, fill))
            .during("save the container's record")
    }
}

pub(super) struct Labels<'a> {
    state: &'a Path,
    id: String,
    folder: String,
}

impl<'a> Labels<'a> {
    pub(super) fn of(folder: &'a Path) -> Result<Self, Error> {
        let state = folder.ancestors().nth(2).unwrap_or(folder);
        let link = state.join("id");
        // A link, because that is made whole or not at all.
        let _ = std::os::unix::fs::symlink(random_name(), &link);
        let id = link.read_link().during(format_args!("read {}", link.display()))?.display().to_string();
        Ok(Self { state, id, folder: folder.strip_prefix(state).unwrap_or(folder).display().to_string() })
    }

    pub(super) fn json(&self) -> Value {
        json!({ STATE_LABEL: self.id, FOLDER_LABEL: self.folder })
    }

    /// Removes the containers whose sandbox has gone, and all of this sandbox's but `kept`.
    pub(super) fn sweep(&self, engine: &Engine, kept: Option<&str>) -> Result<(), Error> {
        let filters = escape(&json!({ "label": [format!("{STATE_LABEL}={}", self.id)] }).to_string());
        for found in engine.get(&format!("/containers/json?all=1&filters={filters}"))?.as_array().into_iter().flatten()
        {
            let (Some(id), Some(folder)) = (found["Id"].as_str(), found["Labels"][FOLDER_LABEL].as_str()) else {
                continue;
            };
            if folder == self.folder && Some(id) != kept {
                remove(engine, id)?;
            } else if fs::exists(self.state.join(folder)).is_ok_and(|exists| !exists) {
                let _ = remove(engine, id);
            }
        }
        Ok(())
    }
}

fn remove(engine: &Engine, id: &str) -> Result<(), Error> {
    thaw_to_kill(engine, id);
    // The engine may be removing it by itself.
    if unless(&GONE_OR_STOPPED, engine.delete(&format!("/containers/{id}?force=1&v=1")))?.is_none() {
        unless(&GONE_OR_STOPPED, engine.post(&format!("/containers/{id}/wait?condition=removed"), None))?;
    }
    Ok(())
}

/// Returns the image's name. The container must be frozen or stopped.
pub(super) fn commit(engine: &Engine, id: &str) -> Result<String, Error> {
    new_image(engine, &format!("/commit?container={id}&pause=0&"), Some(&json!({})))
}

fn new_image(engine: &Engine, request: &str, body: Option<&Value>) -> Result<String, Error> {
    let tag = random_name();
    engine.post(&format!("{request}repo=soundstage-snapshot&tag={tag}"), body)?;
    Ok(format!("soundstage-snapshot:{tag}"))
}

impl Docker {
    /// Makes `copy`, a copy of the private files of a sandbox that is frozen or stopped, hold its container's too.
    pub fn complete_copy(&self, copy: &Path) -> Result<(), Error> {
        let record = Record::read(copy)?;
        let snapshot = match (record.container.filter(|_| self.image.is_some()), record.snapshot) {
            (Some(id), _) => Some(commit(&self.engine()?, &id)?),
            (None, Some(image)) => Some(new_image(&self.engine()?, &format!("/images/{image}/tag?"), None)?),
            (None, None) => None,
        };
        Record { snapshot, ..Record::default() }.write(copy)
    }

    /// Removes the image that these private files start from, unless any of `others` do too.
    pub fn forget_copy(&self, copy: &Path, others: &[PathBuf]) -> Result<(), Error> {
        let needed = others.iter().map(|other| Ok(Record::read(other)?.snapshot)).collect::<Result<Vec<_>, Error>>()?;
        if let Some(image) = Record::read(copy)?.snapshot.filter(|image| !needed.contains(&Some(image.clone()))) {
            unless(&GONE_OR_STOPPED, self.engine()?.delete(&format!("/images/{image}")))?;
        }
        Ok(())
    }

    /// Removes the containers of the sandbox in this folder.
    pub fn remove_containers(&self, folder: &Path) -> Result<(), Error> {
        Labels::of(folder)?.sweep(&self.engine()?, None)
    }

    /// Brings a layer up to date with a remote container's workspace. The sandbox must be frozen or stopped.
    pub fn fetch_workspace(&self, folder: &Path, directory: &Path, layer: &Layer) -> Result<(), Error> {
        const FETCH: &str = "fetch the workspace from the engine";
        let Some(id) = Record::read(&folder.join(PRIVATE))?.container.filter(|_| !self.is_local) else { return Ok(()) };
        let tar = self.engine()?.download(&id, &directory.to_string_lossy())?;
        trees::replace_from_tar(&layer.upper(), io::BufReader::new(tar)).map(drop).during(FETCH)
    }
}

pub(super) struct Container {
    pub(super) engine: Engine,
    pub(super) id: String,
    /// It outlasts its guest.
    pub(super) is_kept: bool,
    /// The guest's id in our /proc, if it shows there.
    pub(super) guest: Option<u32>,
    pub(super) has_ended: AtomicBool,
}

impl Container {
    pub(super) fn post(&self, action: &str) -> Result<Value, soundstage_engine::Error> {
        self.engine.post(&format!("/containers/{}/{action}", self.id), None)
    }

    pub(super) fn inspect(&self, query: &str) -> Result<Value, soundstage_engine::Error> {
        self.engine.get(&format!("/containers/{}/json{query}", self.id))
    }

    pub(super) fn stop(&self) -> Result<(), Error> {
        thaw_to_kill(&self.engine, &self.id);
        if unless(&GONE_OR_STOPPED, self.post("kill"))?.is_some() {
            unless(&GONE_OR_STOPPED, self.post("wait"))?;
        }
        Ok(())
    }
}

impl Machine for Container {
    fn kill(&self) {
        // If the engine is out of reach, the guest ends when its stream does, and the next start sweeps up.
        if !self.has_ended.swap(true, Ordering::Relaxed) {
            let _ = if self.is_kept { self.stop() } else { remove(&self.engine, &self.id) };
        }
    }

    fn freeze(&self, frozen: bool) -> Result<(), Error> {
        Ok(self.post(if frozen { "pause" } else { "unpause" }).map(drop)?)
    }

    fn is_idle(&self) -> bool {
        self.guest.is_some_and(has_no_children)
    }

    fn size(&self, private: &Path) -> Result<u64, Error> {
        let own = unless(&GONE_OR_STOPPED, self.inspect("?size=1"))?.and_then(|found| found["SizeRw"].as_u64());
        Ok(trees::measure(private).during("measure them")? + own.unwrap_or(0))
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        self.kill();
    }
}
