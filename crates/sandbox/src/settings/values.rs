//! The values that options take. Each error gives the accepted form.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use soundstage_backend::Mount;

const UNITS: [(char, u64); 4] = [('t', 1 << 40), ('g', 1 << 30), ('m', 1 << 20), ('k', 1 << 10)];
const LONGEST: Duration = Duration::from_secs(3650 * 24 * 3600);
/// The sandbox needs its own of these.
const RESERVED: [&str; 4] = ["/.soundstage", "/dev", "/proc", "/sys"];

/// Of a sandbox or a snapshot. It is safe as a file's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_valid = text.len() <= 63
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|char| char.is_ascii_alphanumeric() || "_.-".contains(char));
        let form = "expected up to 63 letters, digits, `_`, `.` and `-`, starting with a letter or a digit";
        is_valid.then(|| Self(text.into())).ok_or(form)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// A port inside, and the one on the host's loopback that leads to it. There, 0 means any that is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Port {
    pub host: u16,
    pub sandbox: u16,
}

impl FromStr for Port {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, sandbox) = text.split_once(':').unwrap_or((text, text));
        let port = host.parse().ok().zip(sandbox.parse().ok()).map(|(host, sandbox)| Self { host, sandbox });
        port.filter(|port| port.sandbox != 0)
            .ok_or("expected [HOSTPORT:]PORT, each up to 65535, such as 3000 or 8080:80")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.sandbox)
    }
}

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let scaled = |number: &str, unit: f64| Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * unit).ok();
    let duration = scaled(text, 1.0)
        .or_else(|| scaled(text.strip_suffix('d')?, 24.0 * 3600.0))
        .or_else(|| text.to_lowercase().parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    let duration = duration.filter(|duration| !duration.is_zero()).map(|duration| duration.min(LONGEST));
    duration.ok_or("expected a time above zero, such as 30s, 5m or 1h30m")
}

/// As for Docker, every unit is a power of 1024.
pub fn size(text: &str, least: u64) -> Result<u64, String> {
    let text = text.to_ascii_lowercase();
    let text = text.strip_suffix("ib").or(text.strip_suffix('b')).unwrap_or(&text);
    let (number, unit) =
        UNITS.iter().find_map(|(letter, unit)| Some((text.strip_suffix(*letter)?, *unit))).unwrap_or((text, 1));
    let bytes = number.trim().parse::<f64>().ok().map(|number| number * unit as f64);
    let bytes = bytes.filter(|bytes| (least as f64..(1u64 << 62) as f64).contains(bytes));
    bytes
        .map(|bytes| bytes as u64)
        .ok_or_else(|| format!("expected a size of at least {}, such as 512m or 2g, or `none`", show_size(least)))
}

pub fn show_size(bytes: u64) -> String {
    match UNITS.iter().find(|(_, unit)| bytes >= *unit) {
        Some((letter, unit)) => format!("{}{letter}", (bytes as f64 / *unit as f64 * 10.0).round() / 10.0),
        None => format!("{bytes}b"),
    }
}

/// A path of the user's. A relative one starts at `base`. No shell has expanded a `~` in a file or after `=`.
pub(crate) fn spelled(text: &OsStr, base: &Path) -> PathBuf {
    let in_home = Path::new(text).strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    in_home.unwrap_or_else(|| base.join(text))
}

/// Canonical. It is added to `all`, with its links.
pub(super) fn host_path(text: &OsStr, base: &Path, all: &mut Vec<PathBuf>) -> Result<PathBuf, String> {
    let path = spelled(text, base);
    all.push(path.clone());
    path.canonicalize().map_err(|error| format!("cannot use {} on the host: {error}", Path::new(text).display()))
}

pub(super) fn volume(text: &OsStr, base: &Path, spelled: &mut Vec<PathBuf>) -> Result<Mount, String> {
    mount(text, |host| host_path(host, base, spelled))
}

/// One whose host path may be another machine's.
pub(super) fn far_volume(text: &OsStr) -> Option<Mount> {
    mount(text, |host| Ok(host.into())).ok().filter(|mount| mount.host.is_absolute() && !mount.host.exists())
}

fn mount(text: &OsStr, locate: impl FnOnce(&OsStr) -> Result<PathBuf, String>) -> Result<Mount, String> {
    const FORM: &str = "expected HOST:GUEST[:ro|rw] with an absolute GUEST, such as ./data:/data:ro";
    let parts: Vec<_> = text.as_bytes().split(|byte| *byte == b':').map(OsStr::from_bytes).collect();
    let (host, guest, writable) = match parts[..] {
        [host, guest] => (host, guest, true),
        [host, guest, mode] if mode == "ro" || mode == "rw" => (host, guest, mode == "rw"),
        _ => return Err(FORM.into()),
    };
    let guest: PathBuf = Path::new(guest).components().collect();
    if host.is_empty() || !guest.is_absolute() || guest.components().any(|part| part == Component::ParentDir) {
        return Err(FORM.into());
    }
    let host = locate(host).map_err(|error| format!("{error}; {FORM}"))?;
    if let Some(path) = [&host, &guest].into_iter().find(|path| is_reserved(path)) {
        return Err(format!(
            "{} is the system's own; mount a folder of yours, at a path such as /data",
            path.display()
        ));
    }
    Ok(Mount { host, guest, writable })
}

fn is_reserved(path: &Path) -> bool {
    let is_ordinary = path.parent().is_some_and(|parent| parent.starts_with("/dev/shm"));
    path.parent().is_none() || RESERVED.iter().any(|top| path.starts_with(top)) && !is_ordinary
}

/// A name alone has our own value, if there is one.
pub(super) fn variable(text: &OsStr) -> Result<(OsString, Option<OsString>), &'static str> {
    let mut parts = text.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
    let name = parts.next().filter(|name| !name.is_empty()).ok_or("expected NAME or NAME=VALUE")?;
    let value = parts.next().map(OsString::from).or_else(|| std::env::var_os(name));
    Ok((name.into(), value))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn sizes_and_times_are_read_as_people_write_them() {
        for text in ["1536m", "1.5g", "1.5GB", "1.5 GiB", "1610612736"] {
            assert_eq!(size(text, 1), Ok(1536 << 20), "{text}");
        }
        for text in ["5400", "90m", "1h30m", "1.5h", "90 Minutes", "0.0625d"] {
            assert_eq!(duration(text), Ok(Duration::from_secs(5400)), "{text}");
        }
        for text in ["", "0", "-1", "nan", "inf", "2x", "g"] {
            assert!(size(text, 1).is_err() && duration(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whatever_is_accepted_is_safe(text in "(/tmp|/|/proc|\\.|\\.\\.|:|:|ro|a|é|-|1|g|\n){0,7}") {
            if let Ok(name) = text.parse::<Name>() {
                prop_assert_eq!(name.as_ref().file_name(), Some(OsStr::new(&text)));
            }
            if let Ok(Mount { host, guest, .. }) = volume(text.as_ref(), Path::new("/tmp"), &mut Vec::new()) {
                prop_assert!(host.exists() && guest.file_name().is_some() && !guest.starts_with("/proc"));
                prop_assert!(guest.is_absolute() && guest.iter().all(|part| part != ".."));
            }
            if let Ok(bytes) = size(&text, 1 << 20) {
                prop_assert!(size(&show_size(bytes), 1).unwrap().abs_diff(bytes) <= bytes / 20);
            }
        }
    }
}
