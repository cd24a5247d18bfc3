//! `lease.json`, in a sandbox's folder: whose it is, and for how long.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use soundstage_sandbox::Name;
use soundstage_tree::save;

use crate::tokens::Owner;

const FILE: &str = "lease.json";
pub(super) const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(super) version: u32,
    pub(crate) owner: Owner,
    pub(crate) name: Option<Name>,
    /// It opens the sandbox's ports.
    pub(crate) token: String,
    pub(crate) created: Timestamp,
    pub(crate) ends: Option<Timestamp>,
    /// At its end it is paused, and not removed.
    pub(crate) pauses_at_end: bool,
    /// It ends with the connection that made it.
    pub(crate) is_passing: bool,
    /// Its workspace is one that the caller named, and so may write to.
    pub(crate) may_apply: bool,
    pub(crate) preset: Option<String>,
    /// The names of the caller's own secrets, which the operator's must never stand in for.
    pub(super) own_secrets: Vec<String>,
    pub(crate) labels: BTreeMap<String, String>,
    /// Words that stand for ports in a path. The port of the empty word gets whatever names no other.
    pub(crate) port_names: BTreeMap<String, u16>,
    /// What a dialect must remember, under its name.
    pub(crate) notes: BTreeMap<String, Value>,
}

impl Lease {
    /// None if no daemon made the sandbox.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>, String> {
        let text = match fs::read(folder.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| error.to_string())?,
        };
        if serde_json::from_slice::<Value>(&text).is_ok_and(|lease| lease["version"].as_u64() > Some(VERSION.into())) {
            return Err("a newer Soundstage wrote it".into());
        }
        serde_json::from_slice(&text).map(Some).map_err(|error| error.to_string())
    }

    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        save(folder, FILE, &serde_json::to_vec_pretty(self)?)
    }
}

/// A daemon that is killed before the lease is in place leaves a folder with at most a draft of it.
pub(super) fn clear_if_unwritten(folder: &Path) {
    let paths = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    if paths.iter().all(|path| path.extension().is_some_and(|ending| ending == "new")) {
        let _ = paths.iter().try_for_each(fs::remove_file).and_then(|()| fs::remove_dir(folder));
    }
}
