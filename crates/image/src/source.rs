use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Reference};

pub(crate) const ARCHIVE_ENDINGS: [&str; 4] = [".tar", ".tar.gz", ".tgz", ".tar.zst"];

/// What `--image` names. The text alone decides which it is, so a stray file cannot stand in for a registry's image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Registry(Reference),
    Path(PathBuf),
}

fn is_path(text: &str) -> bool {
    matches!(text, "." | "..")
        || ["/", "./", "../"].iter().any(|start| text.starts_with(start))
        || ARCHIVE_ENDINGS.iter().any(|ending| text.ends_with(ending))
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if is_path(text) { Ok(Self::Path(text.into())) } else { text.parse().map(Self::Registry) }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => reference.fmt(f),
            Self::Path(path) if is_path(&path.to_string_lossy()) => path.display().fmt(f),
            Self::Path(path) => write!(f, "./{}", path.display()),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
