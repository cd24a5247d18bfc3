//! Who may call. A token file has a line for each token: `TOKEN`, or `NAME TOKEN`.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use http::HeaderMap;
use http::header::AUTHORIZATION;
use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde_json::json;
use soundstage_sandbox::{Name, text_of};
use soundstage_tree::{Folder, replace_file};

use crate::Log;

const FILE: &str = "tokens";
const MAX_FILE: u64 = 1024 * 1024;
const SHORT: usize = 16;
/// Some of E2B's clients take only a key that starts so.
const E2B_PREFIX: &str = "e2b_";

/// Whose a sandbox is: a token's name, or else its digest. Tokens of one name are one owner, so one can be replaced.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Owner(Arc<str>);

pub(crate) struct Tokens {
    /// They are in the file that the daemon made.
    pub(crate) is_own: bool,
    given: Option<String>,
    file: Option<PathBuf>,
    log: Log,
    /// By digest, so that the time of a lookup says nothing about a token.
    owners: RwLock<HashMap<String, Owner>>,
}

impl Tokens {
    /// With neither a token nor a file, the file is the one in `folder`, which is made if it is missing.
    pub(crate) fn open(given: Option<String>, file: Option<PathBuf>, folder: &Path, log: &Log) -> Result<Self, String> {
        let own = (given.is_none() && file.is_none()).then(|| folder.join(FILE));
        if let Some(path) = own.as_ref().filter(|path| !path.exists()) {
            let line = format!("{}\n", random(32)?);
            let write = |file: &mut std::fs::File| file.write_all(line.as_bytes()).and_then(|()| file.sync_all());
            let written = Folder::open(folder).and_then(|folder| replace_file(&folder, FILE.as_ref(), 0o600, write));
            written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            log.info("token_made", json!({ "file": path.to_string_lossy() }));
        }
        let tokens =
            Self { is_own: own.is_some(), given, file: file.or(own), log: log.clone(), owners: RwLock::default() };
        tokens.reload().map(|()| tokens)
    }

    pub(crate) fn reload(&self) -> Result<(), String> {
        let mut all = Vec::new();
        if let Some(token) = &self.given {
            all.push(entry(&[token.trim()]).map_err(|reason| format!("SOUNDSTAGE_TOKEN will not do: {reason}"))?);
        }
        if let Some(path) = &self.file {
            let text = text_of(path, MAX_FILE).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            all.extend(parse(&text).map_err(|(line, reason)| format!("{}:{line}: {reason}", path.display()))?);
            if all.is_empty() {
                return Err(format!("{} has no token in it", path.display()));
            }
        }
        for (_, owner) in all.iter().filter(|(token, _)| token.len() < SHORT) {
            self.log.warn("short_token", json!({ "owner": owner, "advice": "a token this short can be guessed" }));
        }
        let owners = all.into_iter().map(|(token, owner)| (fingerprint(&token), owner)).collect();
        *self.owners.write().unwrap_or_else(PoisonError::into_inner) = owners;
        Ok(())
    }

    pub(crate) fn owner(&self, token: &str) -> Option<Owner> {
        let owners = self.owners.read().unwrap_or_else(PoisonError::into_inner);
        let mut forms = [Some(token), token.strip_prefix(E2B_PREFIX)].into_iter().flatten();
        forms.find_map(|token| owners.get(&fingerprint(token))).cloned()
    }

    /// By a bearer token, or by `X-API-Key`.
    pub(crate) fn caller(&self, headers: &HeaderMap) -> Option<Owner> {
        let key = headers.get("x-api-key").and_then(|key| key.to_str().ok());
        [bearer(headers), key].into_iter().flatten().find_map(|token| self.owner(token))
    }
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// An error has its line's number, and never the line.
fn parse(text: &str) -> Result<Vec<(String, Owner)>, (usize, &'static str)> {
    let mut all: Vec<(String, Owner)> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let words = Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#')));
        if !words.is_empty() {
            let (token, owner) = entry(&words).map_err(|reason| (number, reason))?;
            if all.iter().any(|(other, its_owner)| *other == token && *its_owner != owner) {
                return Err((number, "this token already has another name"));
            }
            all.push((token, owner));
        }
    }
    Ok(all)
}

fn entry(words: &[&str]) -> Result<(String, Owner), &'static str> {
    let (owner, token) = match *words {
        [token] => (format!("sha256:{}", &fingerprint(token)[..32]), token),
        [name, token] => {
            (name.parse::<Name>().map_err(|_| "a name has only letters, digits, `_`, `.` and `-`")?.to_string(), token)
        }
        _ => return Err("expected TOKEN, or NAME TOKEN"),
    };
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("a token has only visible ASCII characters");
    }
    Ok((token.into(), Owner(owner.into())))
}

pub(crate) fn fingerprint(token: &str) -> String {
    hex(digest(&SHA256, token.as_bytes()).as_ref())
}

/// Its time says nothing about either.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    fingerprint(one) == fingerprint(other)
}

/// So many bytes, in hexadecimal.
pub(crate) fn random(length: usize) -> Result<String, String> {
    let mut bytes = vec![0; length];
    SystemRandom::new()
        .fill(&mut bytes)
        .map(|()| hex(&bytes))
        .map_err(|_| "this machine gives no random numbers".into())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_token_is_a_whole_word_with_one_owner(text in "(a|b|#|é| |\t|\n|\n|sha256:){0,12}") {
            let all = parse(&text).unwrap_or_default();
            for (token, owner) in &all {
                prop_assert!(!token.starts_with('#') && text.split_whitespace().any(|word| word == token));
                prop_assert!(all.iter().all(|(other, its_owner)| other != token || its_owner == owner));
                // No name can take over the sandboxes of a token that has none.
                prop_assert!(!owner.0.contains(':') || owner.0.ends_with(&fingerprint(token)[..32]));
            }
        }
    }
}
