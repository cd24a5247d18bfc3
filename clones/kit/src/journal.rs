//! A clone's state on disk: a line of JSON with all of it, and then a line for each write.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Model;

const VERSION: u32 = 1;
/// The file is written afresh once it has doubled, and grown by at least this much.
const SLACK: u64 = 1024 * 1024;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(default)]
    parts: BTreeMap<String, Value>,
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// Of the whole lines. A write that was cut short may have left more, and the next one covers that.
    length: u64,
    first_length: u64,
}

impl Journal {
    pub(crate) fn create<M: Model>(path: &Path, state: &M) -> io::Result<Self> {
        let (line, draft) = (line(&M::blank(), state)?, path.with_extension("new"));
        let mut file = File::create(&draft)?;
        file.write_all(&line)?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        let length = line.len() as u64;
        // From the rename on, only this file counts, so a failure here must not leave the caller with the old one.
        let _ = File::open(path.with_file_name(".")).and_then(|folder| folder.sync_all());
        Ok(Self { path: path.into(), file, length, first_length: length })
    }

    pub(crate) fn open<M: Model>(path: &Path) -> io::Result<(Self, M)> {
        let text = fs::read(path)?;
        let (mut state, mut length, mut first_length) = (M::blank(), 0, None);
        for text in text.split_inclusive(|byte| *byte == b'\n').filter(|text| text.ends_with(b"\n")) {
            let Line { version, parts } = serde_json::from_slice(text)?;
            if version > VERSION {
                return Err(io::Error::other("a newer Soundstage wrote it"));
            }
            for (name, changes) in parts {
                let part = M::PARTS.iter().find(|part| part.name == name);
                let part = part.ok_or_else(|| io::Error::other(format!("a newer Soundstage wrote its `{name}`")))?;
                (part.get_mut)(&mut state).apply(changes)?;
            }
            length += text.len() as u64;
            first_length.get_or_insert(length);
        }
        let first_length = first_length.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok((Self { path: path.into(), file: File::options().write(true).open(path)?, length, first_length }, state))
    }

    /// Returns once the step from `old` to `new` is on disk. After an error, the file still holds `old`.
    pub(crate) fn record<M: Model>(&mut self, old: &M, new: &M) -> io::Result<()> {
        if self.length > 2 * self.first_length + SLACK {
            *self = Self::create(&self.path, new)?;
            return Ok(());
        }
        let line = line(old, new)?;
        let written = self.file.write_all_at(&line, self.length).and_then(|()| self.file.sync_data());
        match written {
            Ok(()) => self.length += line.len() as u64,
            Err(_) => drop(self.file.set_len(self.length)),
        }
        written
    }
}

fn line<M: Model>(old: &M, new: &M) -> io::Result<Vec<u8>> {
    let mut parts = BTreeMap::new();
    for part in M::PARTS {
        parts.extend((part.get)(new).changes_since((part.get)(old))?.map(|changes| (part.name.to_owned(), changes)));
    }
    let mut text = serde_json::to_vec(&Line { version: VERSION, parts })?;
    text.push(b'\n');
    Ok(text)
}
