//! The store's format version and its names, in one file that is only ever replaced whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::manifest::parse;
use crate::{During, Error};

const FILE: &str = "catalog.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Catalog {
    version: u32,
    /// By a reference in its familiar form, or by the canonical path that an image was used from.
    pub(super) names: BTreeMap<String, Named>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    pub(super) id: String,
    /// The state of a path when it was imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stamp: Option<String>,
}

impl Catalog {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let path = folder.join(FILE);
        let what = path.to_string_lossy();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, names: BTreeMap::new() });
            }
            bytes => bytes.during(format_args!("read {what}"))?,
        };
        match parse::<Versioned>(&bytes, &what)?.version {
            found if found > VERSION => Err(Error::Newer { folder: folder.into(), found, ours: VERSION }),
            _ => parse(&bytes, &what),
        }
    }

    /// The caller holds the store's lock.
    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        let next = folder.join("catalog.next");
        let mut file = File::create(&next)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.sync_all()?;
        fs::rename(next, folder.join(FILE))?;
        File::open(folder)?.sync_all()
    }

    pub(super) fn names_of(&self, id: &str) -> Vec<String> {
        self.names.iter().filter(|(_, named)| named.id == id).map(|(name, _)| name.clone()).collect()
    }
}
