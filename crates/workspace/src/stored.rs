//! Files of our own: JSON with a version, replaced whole.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::de::{DeserializeOwned, Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{During, Error};
use crate::folder::chunks;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    #[serde(default = "Option::default")]
    data: Option<T>,
}

pub(crate) fn load<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Error> {
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.during("read", file)?,
    };
    let damaged = |source| Error::Damaged { file: file.to_owned(), source };
    let found = serde_json::from_slice::<Stored<IgnoredAny>>(&bytes).map_err(damaged)?.version;
    if found > VERSION {
        return Err(Error::Newer { file: file.to_owned(), found, known: VERSION });
    }
    let data = serde_json::from_slice::<Stored<T>>(&bytes).map_err(damaged)?.data;
    data.map(Some).ok_or_else(|| damaged(serde_json::Error::missing_field("data")))
}

pub(crate) fn save(file: &Path, data: &impl Serialize) -> Result<(), Error> {
    let draft = file.with_extension("draft");
    let write = || {
        let mut to = BufWriter::new(File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?);
        serde_json::to_writer(&mut to, &Stored { version: VERSION, data: Some(data) })?;
        to.flush()?;
        to.get_ref().sync_all()?;
        fs::rename(&draft, file)?;
        File::open(file.with_file_name("."))?.sync_all()
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).during("write", file)
}

/// Any bytes, stored as the string of the characters that have those numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.as_os_str().as_bytes().to_vec())
    }

    pub(crate) fn into_path(self) -> PathBuf {
        OsString::from_vec(self.0).into()
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.0.iter().copied().map(char::from).collect::<String>())
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes: Result<_, _> = String::deserialize(from)?.chars().map(u8::try_from).collect();
        bytes.map(Self).map_err(D::Error::custom)
    }
}

/// SHA-256, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Digest(pub String);

impl Digest {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self(hex(ring::digest::digest(&SHA256, bytes).as_ref()))
    }

    pub(crate) fn of(content: &mut dyn Read) -> io::Result<Self> {
        hash(Context::new(&SHA256), content).map(Self)
    }
}

pub(crate) fn hash(mut context: Context, content: &mut dyn Read) -> io::Result<String> {
    chunks(content, |chunk| {
        context.update(chunk);
        Ok(())
    })?;
    Ok(hex(context.finish().as_ref()))
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
