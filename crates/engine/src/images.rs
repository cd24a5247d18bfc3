//! Pulling and importing images, and the stream of messages that reports on such work.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::{Value, json};

use crate::engine::{Body, Request};
use crate::http::malformed;
use crate::{During, Engine, Error, escape, printable};

const MAX_MESSAGE: u64 = 1 << 20;
const MAX_LAYERS: usize = 1000;

#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub secret: String,
    pub is_identity_token: bool,
}

impl Login {
    pub(crate) fn to_json(&self) -> Value {
        let kind = if self.is_identity_token { "identitytoken" } else { "password" };
        json!({ "username": self.username, kind: self.secret })
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Login").field("username", &self.username).finish_non_exhaustive()
    }
}

/// In a pull, the bytes downloaded of all layers whose size is known so far. In a build, the instructions finished.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub step: String,
    pub done: u64,
    pub total: Option<u64>,
}

impl Engine {
    pub fn pull(
        &self,
        reference: &str,
        login: Option<&Login>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), Error> {
        let (name, tag) = name_and_tag(reference)?;
        let path = format!("/images/create?fromImage={}&tag={}", escape(name), escape(tag));
        let headers = &[("X-Registry-Auth", &*header(&login.map_or(json!({}), Login::to_json)))];
        let mut layers = HashMap::new();
        self.follow(Request { headers, ..Request::new("POST", &path) }, &mut |message| {
            let (Some(status), id) = (message["status"].as_str(), message["id"].as_str().unwrap_or("")) else { return };
            let size = |name| message["progressDetail"][name].as_u64().unwrap_or(0);
            if status == "Downloading" && layers.len() < MAX_LAYERS {
                layers.insert(printable(id), (size("current"), size("total")));
            } else if let Some((done, total)) = layers.get_mut(id).filter(|_| status.ends_with(" complete")) {
                *done = *total.max(done);
            }
            let add =
                |sums: (u64, u64), layer: &(u64, u64)| (sums.0.saturating_add(layer.0), sums.1.saturating_add(layer.1));
            let (done, total) = layers.values().fold((0, 0), add);
            progress(Progress { step: printable(status), done, total: (total > 0).then_some(total.max(done)) });
        })
    }

    /// Makes an image of a root filesystem's tar.
    pub fn import(&self, name: &str, tar: &mut dyn Read) -> Result<(), Error> {
        let (name, tag) = name_and_tag(name)?;
        let path = format!("/images/create?fromSrc=-&repo={}&tag={}", escape(name), escape(tag));
        let body = Body::Tar(&mut |out: &mut dyn Write| io::copy(tar, out).map(drop));
        self.follow(Request { body, ..Request::new("POST", &path) }, &mut |_| {})
    }

    /// Hands over each message of a long task. The status is sent before the work is done, so failure is a message.
    pub(crate) fn follow(&self, request: Request<'_>, each: &mut dyn FnMut(&Value)) -> Result<(), Error> {
        let mut messages = BufReader::new(self.send(Request { patience: None, ..request })?);
        while let Some(message) = next(&mut messages).during("follow Docker's progress")? {
            if let Some(text) = message["errorDetail"]["message"].as_str().or(message["error"].as_str()) {
                return Err(Error::Failed { message: printable(text), output: Vec::new() });
            }
            each(&message);
        }
        Ok(())
    }
}

fn next(messages: &mut impl BufRead) -> io::Result<Option<Value>> {
    let mut line = Vec::new();
    match messages.take(MAX_MESSAGE).read_until(b'\n', &mut line)? as u64 {
        0 => Ok(None),
        MAX_MESSAGE => Err(malformed("a message is too long")),
        _ if line.trim_ascii().is_empty() => Ok(Some(Value::Null)),
        _ => Ok(Some(serde_json::from_slice(&line)?)),
    }
}

pub(crate) fn header(logins: &Value) -> String {
    URL_SAFE.encode(logins.to_string())
}

/// The engine takes an empty tag to mean every tag, and an empty name to mean an import.
fn name_and_tag(reference: &str) -> Result<(&str, &str), Error> {
    let (tagged, digest) = reference.split_once('@').map_or((reference, None), |(name, digest)| (name, Some(digest)));
    let (name, tag) = tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((tagged, "latest"));
    match (name, digest.unwrap_or(tag)) {
        ("", _) | (_, "") => Err(Error::Setting {
            problem: format!("`{}` is not the name of an image", printable(reference)),
            remedy: "Write [REGISTRY/]NAME[:TAG][@DIGEST], such as debian:12",
        }),
        parts => Ok(parts),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_reference_always_selects_one_image(
            name in "(h(:5000)?/)?[a-z]{1,3}(/[a-z])?",
            tag in prop::option::of("[a-z0-9.]{1,4}"),
            digest in prop::option::of("sha256:[0-9a-f]{4}"),
        ) {
            let after = |mark, part: &Option<String>| part.as_ref().map_or(String::new(), |part| format!("{mark}{part}"));
            let reference = format!("{name}{}{}", after(':', &tag), after('@', &digest));
            let expected = digest.or(tag).unwrap_or("latest".into());
            prop_assert_eq!(super::name_and_tag(&reference)?, (name.as_str(), expected.as_str()));
            for wrong in [format!("{name}:"), format!("{name}@"), String::new()] {
                prop_assert!(super::name_and_tag(&wrong).is_err());
            }
        }
    }
}
