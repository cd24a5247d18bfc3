//! The private home of one profile in one project. It outlasts its sandboxes.
//!
//! | In the folder | Is |
//! |---|---|
//! | `home.json` | Whose it is. Its version is that of the whole folder. |
//! | `kept/NAME/` | One folder of the sandbox's home, with each `/` of its path escaped |
//!
//! A sandbox has only those last, each as a mount, and none lies within another. So no path that the host opens has a
//! part that a workload could have made.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use soundstage_backend::trees;
use soundstage_tree::{Folder, replace_file};

use crate::state::{HOMES, make_private};
use crate::{Error, Name, State};

const FILE: &str = "home.json";
const KEPT: &str = "kept";
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Home {
    pub profile: Name,
    pub project: String,
    pub folder: PathBuf,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Stored {
    version: u32,
    profile: Name,
    project: String,
}

impl Home {
    /// `project` is canonical. It is not made here.
    pub fn of(profile: &Name, project: &Path, state: &State) -> Self {
        // FNV-1a, which no release of Rust can change. A collision is caught by the record.
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        let hash = project.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix);
        let folder = state.folder().join(HOMES).join(format!("{profile}-{hash:016x}"));
        Self { profile: profile.clone(), project: project.to_string_lossy().into(), folder }
    }

    pub fn all(state: &State) -> Vec<Self> {
        let read = |folder: PathBuf| {
            let Stored { profile, project, .. } = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
            Some(Self { profile, project, folder })
        };
        let folders = fs::read_dir(state.folder().join(HOMES)).into_iter().flatten().flatten();
        let mut all = Vec::from_iter(folders.filter_map(|entry| read(entry.path())));
        all.sort_by(|one, other| (&one.project, &one.profile).cmp(&(&other.project, &other.profile)));
        all
    }

    pub fn remove(&self) -> Result<(), Error> {
        let Self { profile, project, folder } = self;
        let refuse = |problem: &str| Error::Invalid(crate::printable(&format!("{profile} {problem} {project}")));
        let lock = File::open(folder).map_err(|_| refuse("has no private home for"))?;
        lock.try_lock().map_err(|_| refuse("is running in a sandbox, which uses its private home for"))?;
        trees::remove(folder).map_err(self.failed())
    }

    /// Makes it if it is missing, and gives the canonical place of one of its folders. The home cannot be removed while
    /// the file is open.
    pub(super) fn open(&self, kept: &Path) -> Result<(PathBuf, File), Error> {
        let lock = make_private(&self.folder).and_then(|()| File::open(&self.folder)).map_err(self.failed())?;
        lock.lock_shared().map_err(self.failed())?;
        self.check_record()?;
        let name = kept.to_string_lossy().replace('%', "%25").replace('/', "%2F");
        let path = self.folder.canonicalize().map_err(self.failed())?.join(KEPT).join(name);
        make_private(&path).and_then(|()| path.canonicalize()).map_err(self.failed()).and_then(|real| {
            match real == path {
                true => Ok((path, lock)),
                false => Err(Error::Invalid(format!("{} leads through a link, so it is not mounted", path.display()))),
            }
        })
    }

    fn check_record(&self) -> Result<(), Error> {
        let ours = Stored { version: VERSION, profile: self.profile.clone(), project: self.project.clone() };
        let unreadable = |reason: &str| Error::Unreadable { path: self.folder.join(FILE), reason: reason.into() };
        let text = match fs::read(self.folder.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let fill = |file: &mut File| file.write_all(&serde_json::to_vec(&ours)?).and_then(|()| file.sync_all());
                let written = Folder::open(&self.folder).and_then(|to| replace_file(&to, FILE.as_ref(), 0o600, fill));
                return written.map_err(self.failed());
            }
            text => text.map_err(|error| unreadable(&error.to_string()))?,
        };
        let found: serde_json::Value = serde_json::from_slice(&text).map_err(|error| unreadable(&error.to_string()))?;
        match found["version"].as_u64() {
            Some(version) if version > VERSION.into() => Err(unreadable("a newer Soundstage made it")),
            _ if serde_json::from_value(found).is_ok_and(|found: Stored| found == ours) => Ok(()),
            _ => Err(unreadable("it is not this profile's home for this project")),
        }
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error {
        |source| Error::State { path: self.folder.clone(), source }
    }
}
