//! An image's name, normalised as Docker does it.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use crate::Error;
use crate::digest::Digest;

pub(crate) const HUB: &str = "docker.io";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    registry: String,
    pub(crate) repository: String,
    pub(crate) version: Version,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Version {
    Tag(String),
    Digest(Digest),
}

impl Reference {
    /// The host and port as written, or `docker.io`.
    pub fn registry(&self) -> &str {
        &self.registry
    }

    pub(crate) fn is_pinned(&self) -> bool {
        matches!(self.version, Version::Digest(_))
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(value: &str) -> Result<Self, Error> {
        let bad = |why| Error::Reference { value: value.into(), why };
        let require = |holds: bool, why| holds.then_some(()).ok_or_else(|| bad(why));
        require(Digest::from_hex(value).is_none(), "it is an id, not a name")?;

        let (rest, digest) = value.split_once('@').map_or((value, None), |(rest, digest)| (rest, Some(digest)));
        let (registry, rest) = match rest.split_once('/') {
            Some(("index.docker.io", rest)) => (HUB, rest),
            Some((first, rest)) if is_meant_as_registry(first) => (first, rest),
            _ => (HUB, rest),
        };
        let (name, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let repository = if registry == HUB && !name.contains('/') { format!("library/{name}") } else { name.into() };
        require(is_registry(registry), "the registry must be HOST or HOST:PORT")?;
        require(name.split('/').all(is_name), "a name is lower-case letters and digits, joined by . _ - or /")?;
        require(repository.len() <= 255, "a name has at most 255 characters")?;
        require(is_tag(tag), "a tag is up to 128 letters, digits and _ . -, and starts with neither . nor -")?;
        let version = match digest.map(Digest::parse) {
            None => Version::Tag(tag.into()),
            Some(Some(digest)) => Version::Digest(digest),
            Some(None) => return Err(bad("a digest is sha256: and 64 lower-case hexadecimal digits")),
        };
        Ok(Self { registry: registry.into(), repository, version })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.repository.split_once('/') {
            Some(("library", name)) if self.registry == HUB && !name.contains('/') => f.write_str(name),
            // Shortened, `docker.io/a.b/c` would read as an image of the registry `a.b`.
            Some((first, _)) if self.registry == HUB && !is_meant_as_registry(first) => f.write_str(&self.repository),
            _ => write!(f, "{}/{}", self.registry, self.repository),
        }?;
        match &self.version {
            Version::Tag(tag) => write!(f, ":{tag}"),
            Version::Digest(digest) => write!(f, "@{digest}"),
        }
    }
}

fn is_meant_as_registry(first: &str) -> bool {
    first == "localhost" || first.contains(|c: char| c == '.' || c == ':' || c.is_ascii_uppercase())
}

fn is_registry(text: &str) -> bool {
    let (host, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "443"));
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => host.len() <= 253 && host.split('.').all(is_label),
    };
    is_host && !port.starts_with('+') && port.parse::<u16>().is_ok()
}

fn is_name(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_joint = |joint: &str| matches!(joint, "." | "_" | "__") || joint.bytes().all(|b| b == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_joint)
}

fn is_tag(tag: &str) -> bool {
    (1..=128).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b))
}
