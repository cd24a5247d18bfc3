//! The reports that `run` keeps: one JSON document each, named by when it began.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Report, VERSION};
use crate::error::Error;
use crate::score::Verdict;
use crate::source;

pub struct Saved(PathBuf);

/// A line of `soundstage report --list`.
#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub started_at: Timestamp,
    pub titles: Vec<String>,
    pub passed: usize,
    pub failed: usize,
    pub inconclusive: usize,
}

/// All that a listing needs. The runs are passed over unread.
#[derive(Deserialize)]
struct Outline {
    #[serde(default)]
    started_at: Timestamp,
    scenarios: Vec<Heading>,
}

#[derive(Deserialize)]
struct Heading {
    title: String,
    verdict: Verdict,
}

impl Saved {
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Gives the report its id. The file appears whole or not at all.
    pub fn save(&self, report: &mut Report) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let (at, unique) = (report.started_at, RandomState::new().hash_one(0) % 0x1000);
        let id = format!("{}-{:03}{unique:03x}", at.strftime("%Y%m%d-%H%M%S"), at.subsec_millisecond());
        let path = self.0.join(format!("{id}.json"));
        report.id = Some(id);
        let write = || {
            let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(&self.0)?);
            serde_json::to_writer(&mut file, report)?;
            file.flush()?;
            file.into_inner()?.persist_noclobber(path)?;
            Ok(())
        };
        write().inspect_err(|_| report.id = None)
    }

    /// Oldest first.
    fn ids(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids = Vec::from_iter(names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned())));
        ids.sort();
        ids
    }

    pub fn list(&self) -> Vec<Result<Listed, Error>> {
        let listed = |id: String| {
            let Outline { started_at, scenarios } = read(&self.0.join(format!("{id}.json")))?;
            let count = |verdict| scenarios.iter().filter(|scenario| scenario.verdict == verdict).count();
            let [passed, failed, inconclusive] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(count);
            let titles = scenarios.into_iter().map(|scenario| scenario.title).collect();
            Ok(Listed { id, started_at, titles, passed, failed, inconclusive })
        };
        self.ids().into_iter().map(listed).collect()
    }

    /// Never a file elsewhere.
    pub fn by_id(&self, id: &str) -> Option<Result<Report, Error>> {
        self.ids().iter().any(|saved| saved == id).then(|| read(&self.0.join(format!("{id}.json"))))
    }

    /// `latest`, `previous`, the start of an id, or a file that `-o json` wrote.
    pub fn open(&self, name: &Path) -> Result<Report, Error> {
        let (ids, word) = (self.ids(), name.to_string_lossy());
        let refuse = |reason: &str| Error::Unreadable { path: name.to_owned(), reason: reason.to_owned() };
        let found = match &*word {
            "latest" => ids.last().ok_or_else(|| refuse("no run has been saved yet"))?,
            "previous" => ids.iter().nth_back(1).ok_or_else(|| refuse("fewer than two runs have been saved"))?,
            _ if name.exists() && !name.is_dir() => return read(name),
            start => match Vec::from_iter(ids.iter().filter(|id| id.starts_with(start)))[..] {
                [id] => id,
                [] => return Err(refuse("there is no such file or saved run; `soundstage report --list` shows those")),
                _ => return Err(refuse("several saved runs start so; give more of the id")),
            },
        };
        read(&self.0.join(format!("{found}.json")))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let refuse = |reason: String| Error::Unreadable { path: path.to_owned(), reason };
    let foreign =
        |error: serde_json::Error| refuse(format!("this is not a report from `soundstage run -o json`: {error}"));
    let open = || reader(path).map_err(|error| Error::unreadable(path, &error));
    match serde_json::from_reader(open()?).map_err(foreign)? {
        Versioned { version: VERSION } => serde_json::from_reader(open()?).map_err(foreign),
        Versioned { version } => {
            Err(refuse(format!("its version is {version}, not {VERSION}; a newer Soundstage may read it")))
        }
    }
}

/// PowerShell's `>` saves a mark at the start, or UTF-16. Only such a file is read whole.
fn reader(path: &Path) -> io::Result<BufReader<Box<dyn Read>>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut start = [0; 2];
    let reader: Box<dyn Read> = match File::open(path)?.read(&mut start)? {
        2 if start.contains(&0) || !start.is_ascii() => Box::new(io::Cursor::new(source::decode(&fs::read(path)?).0)),
        _ => Box::new(File::open(path)?),
    };
    Ok(BufReader::new(reader))
}
