//! Real keys. The sandbox holds a placeholder, and the real value joins a request only on its way to a named host.

mod grant;
mod mask;
mod swap;
#[cfg(test)]
mod tests;

use std::fmt;

use http::HeaderName;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

pub use self::grant::Grant;
pub(crate) use self::mask::{Mask, Masker};
pub(crate) use self::swap::is_echoed;
use crate::Host;

const MAX_BYTES: usize = 16 * 1024;
const MARK: &str = "soundstage";
const LEAST_DIGITS: usize = 16;
/// Clients check these, or choose by them how to send a key. A longer one comes before its own beginning.
const PREFIXES: &[&str] = &[
    "sk-ant-api03-",
    "sk-ant-oat01-",
    "sk-ant-",
    "sk-proj-",
    "sk-svcacct-",
    "sk-or-v1-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "AIza",
    "github_pat_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xapp-",
    "hf_",
    "gsk_",
    "xai-",
    "lin_api_",
    "npm_",
    "pypi-",
    "tvly-",
    "apify_api_",
    "e2b_",
];

/// A real value. It never prints, and is serialized only on its way to a keeper or a daemon.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// Space around it is no part of it.
    pub fn new(value: &[u8]) -> Result<Self, &'static str> {
        match str::from_utf8(value).map(str::trim) {
            Ok("") => Err("it is empty"),
            Ok(value) if value.len() > MAX_BYTES => Err("it is longer than 16 KiB"),
            Ok(value) if !value.contains(char::is_control) => Ok(Self(value.into())),
            _ => Err("it is not one line of text, so no header could hold it"),
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// `text` with the placeholder for this value, if it is in there.
    pub fn conceal(&self, text: &str, placeholder: &str) -> Option<String> {
        (self.0.len() >= mask::SHORTEST && text.contains(&self.0)).then(|| text.replace(&self.0, placeholder))
    }

    /// What stands for it inside. It shows only the vendor's prefix and the length, and differs for each `label`.
    pub fn placeholder(&self, label: &str) -> String {
        let prefix = PREFIXES.iter().find(|prefix| self.0.starts_with(**prefix)).unwrap_or(&"");
        let digits: String =
            digest(&SHA256, label.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let length = self.0.len().max(prefix.len() + MARK.len() + LEAST_DIGITS);
        prefix.chars().chain(MARK.chars()).chain(digits.chars().cycle()).take(length).collect()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}

#[derive(Clone, Debug)]
pub struct Key {
    pub grant: Grant,
    pub placeholder: String,
    /// None in a revived sandbox, until a caller has it.
    pub value: Option<Secret>,
}

#[derive(Default)]
pub(crate) struct Keyring {
    keys: Vec<Key>,
    pub(crate) mask: Mask,
}

impl Keyring {
    pub(crate) fn new(keys: Vec<Key>) -> Self {
        let known = keys.iter().filter_map(|key| Some((key.value.as_ref()?.0.as_str(), key.placeholder.as_str())));
        Self { mask: Mask::new(known), keys }
    }

    pub(crate) fn has_any_for(&self, host: &Host, port: u16) -> bool {
        self.keys.iter().any(|key| key.grant.is_for(host, port))
    }

    /// The variable of a placeholder that is among these bytes.
    pub(crate) fn spot(&self, bytes: &[u8]) -> Option<&str> {
        let is_there = |key: &&Key| memchr::memmem::find(bytes, key.placeholder.as_bytes()).is_some();
        self.keys.iter().find(is_there).map(|key| key.grant.name())
    }

    /// Whether a header or a parameter with this name may hold a credential, and so stays out of the trace.
    pub(crate) fn is_credential(&self, name: &str) -> bool {
        const WORDS: &[&str] = &["auth", "bearer", "jwt", "passwd", "pat", "sig"];
        const ENDINGS: &[&str] = &[
            "authentication",
            "authorization",
            "cookie",
            "credential",
            "credentials",
            "key",
            "password",
            "secret",
            "session",
            "signature",
            "token",
        ];
        let is_declared = |key: &Key| {
            key.grant
                .headers
                .iter()
                .map(HeaderName::as_str)
                .chain(key.grant.parameters.iter().map(String::as_str))
                .any(|own| own == name)
        };
        let is_telling = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
        name.to_ascii_lowercase().split(['-', '_', '.']).any(is_telling) || self.keys.iter().any(is_declared)
    }
}
