//! Marks a mirror while its sandbox is being made or removed. If the client is killed then, or never hears the answer,
//! the mark stays, and a later command asks the daemon whether the mirror is still needed.
//!
//! No other mirror is ever checked: to another token, or another daemon at that address, every sandbox seems gone.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use http::Method;

use super::Remote;
use super::api::{Described, NO_SUCH_SANDBOX};
use super::mirror::Mirror;
use crate::state::make_private;
use crate::{Error, State};

const ENDING: &str = ".doubt";

/// Its holder has the lock. Dropping it leaves the mark.
pub(super) struct Doubt {
    path: PathBuf,
    _lock: File,
}

impl Doubt {
    /// None if that fails, which must not keep a sandbox from being removed from a full disk.
    pub(super) fn cast(mirror: &Mirror) -> Option<Self> {
        let path = mark_of(mirror);
        make_private(path.parent()?).and_then(|()| File::create(&path)).ok()?;
        Self::claim(&path)
    }

    /// One that its holder has left.
    pub(super) fn left_on(mirror: &Mirror) -> Option<Self> {
        Self::claim(&mark_of(mirror))
    }

    fn claim(path: &Path) -> Option<Self> {
        let lock = File::open(path).ok().filter(|file| file.try_lock().is_ok())?;
        Some(Self { path: path.into(), _lock: lock })
    }

    pub(super) fn lift(self) {
        let _ = fs::remove_file(self.path);
    }
}

fn mark_of(mirror: &Mirror) -> PathBuf {
    let mut path = mirror.folder.clone().into_os_string();
    path.push(ENDING);
    path.into()
}

impl Remote {
    pub(super) async fn settle_doubts(&self, state: &State) {
        let entries = fs::read_dir(Mirror::shelf(state, self)).into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(ENDING)?.parse().ok());
        for id in Vec::from_iter(ids) {
            let mirror = Mirror::of(state, self, &id);
            let Some(doubt) = Doubt::left_on(&mirror) else { continue };
            let answer = self.ask::<Described>(Method::GET, &format!("/v1/sandboxes/{id}"), None).await;
            if matches!(answer, Err(Error::Refused(refusal)) if refusal.code == NO_SUCH_SANDBOX)
                && mirror.forget().is_ok()
            {
                doubt.lift();
            }
        }
    }
}
