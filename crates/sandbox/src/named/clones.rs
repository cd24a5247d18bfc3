//! A named sandbox's clones on disk: a journal for each, and their clock.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use soundstage_backend::PRIVATE;
use soundstage_kit::{Clock, Export, Instance, Setting, Turn};
use soundstage_tree::save;

use super::Named;
use super::protocol::{Reply, Request};
use super::record::Record;
use crate::remote::api::{ClockState, CloneHistory};
use crate::state::make_private;
use crate::{Error, Services};

const CLOCK: &str = "clock.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ClockFile {
    version: u32,
    setting: Setting,
}

impl Record {
    pub(super) fn seed_clones(&self, folder: &Path) -> io::Result<()> {
        make_private(&place(folder))?;
        let clock = Clock::new(Setting::first(self.options.clock));
        self.options.clock.map_or(Ok(()), |_| write_clock(folder, clock.setting()))?;
        let mut clones = self.options.clones.iter().map(|blueprint| blueprint.start(clock.clone()));
        clones.try_for_each(|clone| clone.keep_in(&journal(folder, clone.service().name())))
    }

    pub(super) fn resume_clones(&self, folder: &Path, services: Services) -> Result<Vec<Instance>, Error> {
        let clock = Clock::new(read_clock(folder)?);
        self.clones.keys().map(|name| resume(folder, services, name, &clock)).collect()
    }
}

impl Named {
    /// Changes its clones' clock, if anything is given, and says how that then stands.
    pub async fn turn_clock(&self, turn: Option<Turn>, stopped: Option<bool>) -> Result<ClockState, Error> {
        let _gate = self.gate()?;
        if self.record()?.clones.is_empty() {
            return Err(Error::Invalid(format!("{} has no clones, and so no clock", self.name)));
        }
        if turn.is_some() || stopped.is_some() {
            self.wake().await?.0.ask(&Request::Clock { turn, stopped }).await?.notices()?;
        }
        read_clock(&self.folder).map(|setting| ClockState { time: setting.now(), stopped: setting.is_stopped() })
    }

    pub async fn export(&self, service: &str) -> Result<Export, Error> {
        let _gate = self.gate()?;
        let cloned = Vec::from_iter(self.record()?.clones.into_keys());
        if !cloned.iter().any(|name| name == service) {
            let has = if cloned.is_empty() { "none".into() } else { cloned.join(", ") };
            return Err(Error::Invalid(format!("{} has no `{service}` clone; it has: {has}", self.name)));
        }
        // A fork has no journal. Only the keeper may write to that.
        let clone = resume(&self.folder, self.services, service, &Clock::new(read_clock(&self.folder)?))?.fork();
        clone.export().map_err(|error| Error::Invalid(error.to_string()))
    }

    /// What has happened in each clone since the sandbox last started. Only its keeper knows.
    pub async fn histories(&self) -> Result<BTreeMap<String, CloneHistory>, Error> {
        self.record()?;
        let stopped = || Error::Invalid(format!("{} is stopped, so its clones have no history", self.name));
        match self.connect().await?.ok_or_else(stopped)?.ask(&Request::Histories).await? {
            Reply::Histories(all) => Ok(all),
            other => other.notices().map(|_| BTreeMap::new()),
        }
    }
}

/// The keeper's part of [`Named::turn_clock`].
pub(super) fn turn_clock(
    folder: &Path,
    clones: &[Instance],
    turn: Option<Turn>,
    stopped: Option<bool>,
) -> Result<(), Error> {
    let Some(clock) = clones.first().map(Instance::clock) else { return Ok(()) };
    let changed = clock.change(turn, stopped, clones).map_err(Error::Invalid);
    write_clock(folder, clock.setting()).map_err(|source| Error::State { path: place(folder), source }).and(changed)
}

fn place(folder: &Path) -> PathBuf {
    folder.join(PRIVATE).join("clones")
}

fn journal(folder: &Path, service: &str) -> PathBuf {
    place(folder).join(format!("{service}.jsonl"))
}

fn resume(folder: &Path, services: Services, name: &str, clock: &Clock) -> Result<Instance, Error> {
    let path = journal(folder, name);
    let service = services.iter().find(|service| service.name() == name);
    let service = service.ok_or_else(|| io::Error::other("this Soundstage has no such clone"));
    let clone = service.and_then(|service| Instance::resume(*service, &path, clock.clone()));
    clone.map_err(|error| Error::Unreadable { path, reason: error.to_string() })
}

fn read_clock(folder: &Path) -> Result<Setting, Error> {
    let path = place(folder).join(CLOCK);
    let read = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Setting::first(None)),
        text => text.and_then(|text| Ok(serde_json::from_slice(&text)?)),
    };
    match read {
        Ok(ClockFile { version: ..=VERSION, setting }) => Ok(setting),
        Ok(_) => Err(Error::Unreadable { path, reason: "a newer Soundstage wrote it".into() }),
        Err(error) => Err(Error::Unreadable { path, reason: error.to_string() }),
    }
}

fn write_clock(folder: &Path, setting: Setting) -> io::Result<()> {
    save(&place(folder), CLOCK, &serde_json::to_vec(&ClockFile { version: VERSION, setting })?)
}
