use std::fmt;
use std::io::{self, Read};

use ring::digest::{Context, SHA256};
use serde::Deserialize;

use crate::Error;

/// A SHA-256 digest. It is 64 hexadecimal digits, so it is safe in a path or a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Digest(String);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self::from_raw(ring::digest::digest(&SHA256, bytes))
    }

    fn from_raw(raw: ring::digest::Digest) -> Self {
        Self(raw.as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub(crate) fn from_hex(hex: &str) -> Option<Self> {
        (hex.len() == 64 && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))).then(|| Self(hex.into()))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::from_hex(text.strip_prefix("sha256:")?)
    }

    pub(crate) fn hex(&self) -> &str {
        &self.0
    }

    pub(crate) fn verify(&self, actual: &Self, what: impl fmt::Display) -> Result<(), Error> {
        if self == actual {
            return Ok(());
        }
        Err(Error::Corrupt { what: what.to_string(), expected: self.to_string(), actual: actual.to_string() })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("{text:?} is not a SHA-256 digest"))
    }
}

/// Hashes what is read through it.
pub(crate) struct Hashed<R>(R, Context);

impl<R: Read> Hashed<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self(reader, Context::new(&SHA256))
    }

    /// Reads what is left, since the digest covers that too.
    pub(crate) fn finish(mut self) -> io::Result<Digest> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(Digest::from_raw(self.1.finish()))
    }
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(&buffer[..count]))
    }
}
