//! `sandbox.json`: what a named sandbox was made with. Its version is that of the whole folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use soundstage_kit::Clock;
use soundstage_tree::save;

use crate::{Error, Net, Options, State};

pub(super) const FILE: &str = "sandbox.json";
/// Version 1 is the same without rules, routes, secrets, faults and `--hide`, and its reader would pass over those.
const PLAIN: u32 = 2;
/// Only for a sandbox with profiles or repositories, whose token an older reader would let go anywhere on GitHub.
const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    pub(super) created: jiff::Timestamp,
    pub(super) net: Net,
    /// Each service's seed.
    pub(super) clones: BTreeMap<String, String>,
    pub(crate) options: Options,
}

impl Record {
    pub(crate) fn new(options: Options) -> Self {
        let named = |clone: &soundstage_kit::Blueprint| (clone.service().name().into(), clone.seed_name());
        Self {
            version: if options.has_profile() || !options.network.repositories.is_empty() { VERSION } else { PLAIN },
            created: Clock::wall().now(),
            net: options.network.net,
            clones: options.clones.iter().map(named).collect(),
            options,
        }
    }

    pub(crate) fn read(folder: &Path, state: &State) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let unreadable = |reason: String| Error::Unreadable { path: folder.join(FILE), reason };
        let text = match fs::read(folder.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| unreadable(error.to_string()))?,
        };
        if serde_json::from_slice(&text).is_ok_and(|Versioned { version }| version > VERSION) {
            return Err(unreadable("a newer Soundstage made it".into()));
        }
        let mut record: Self = serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))?;
        record.options.network.net = record.net;
        record.options.state = state.clone();
        Ok(Some(record))
    }

    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        save(folder, FILE, &serde_json::to_vec_pretty(self)?)?;
        File::open(folder)?.sync_all()
    }
}
