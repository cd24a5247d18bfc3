//! Where the user's engine is, by the rules of the `docker` command.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, fmt, fs, io};

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{During, Error, printable};

const DEFAULT_SOCKET: &str = "/var/run/docker.sock";
const FORMS: &str = "Write unix:///PATH, tcp://HOST[:PORT] or ssh://[USER@]HOST[:PORT][/SOCKET]";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Endpoint(pub(crate) Address);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Address {
    Unix(PathBuf),
    Tcp { host: String, port: u16, tls: Option<Tls> },
    Ssh { user: Option<String>, host: String, port: Option<u16>, socket: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tls {
    /// Holds `ca.pem`, `cert.pem` and `key.pem`, or some of them.
    pub(crate) folder: PathBuf,
    pub(crate) verify: bool,
}

impl Endpoint {
    /// The first of `DOCKER_HOST`, `DOCKER_CONTEXT`, the current context and the default socket.
    pub fn of_user() -> Result<Self, Error> {
        Self::from_variables(&|name| env::var_os(name))
    }

    /// As [`Self::of_user`], in another environment.
    pub fn from_variables(variables: &dyn Fn(&str) -> Option<OsString>) -> Result<Self, Error> {
        let variable = |name| variables(name).filter(|value| !value.is_empty());
        let in_home = || variable("HOME").map(|home| Path::new(&home).join(".docker"));
        let config = variable("DOCKER_CONFIG").map(PathBuf::from).or_else(in_home);
        if let Some(host) = variable("DOCKER_HOST") {
            let folder = variable("DOCKER_CERT_PATH").map(PathBuf::from).or(config).unwrap_or_else(|| "/".into());
            let verify = variable("DOCKER_TLS_VERIFY").is_some();
            let tls = (verify || variable("DOCKER_TLS").is_some()).then(|| Tls { folder: absolute(&folder), verify });
            return Self::new(&host.to_string_lossy(), tls);
        }
        let context = match (variable("DOCKER_CONTEXT"), &config) {
            (Some(name), _) => name.to_string_lossy().into_owned(),
            (None, Some(config)) => json(&config.join("config.json"))?["currentContext"].as_str().unwrap_or("").into(),
            (None, None) => String::new(),
        };
        match context.as_str() {
            "" | "default" => Ok(Self(Address::Unix(DEFAULT_SOCKET.into()))),
            name => Self::of_context(name, &config.unwrap_or_else(|| "/".into()).join("contexts")),
        }
    }

    /// An address as in `DOCKER_HOST`, without TLS.
    pub fn parse(address: &str) -> Result<Self, Error> {
        Self::new(address, None)
    }

    pub fn is_unix(&self) -> bool {
        matches!(self.0, Address::Unix(_))
    }

    fn of_context(name: &str, store: &Path) -> Result<Self, Error> {
        let id: String = digest(&SHA256, name.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let endpoint = &json(&store.join("meta").join(&id).join("meta.json"))?["Endpoints"]["docker"];
        let Some(host) = endpoint["Host"].as_str() else {
            let problem = format!("there is no Docker context `{}`", printable(name));
            return Err(Error::Setting { problem, remedy: "Choose one from `docker context ls`, or set DOCKER_HOST" });
        };
        let folder = absolute(&store.join("tls").join(id).join("docker"));
        let verify = endpoint["SkipTLSVerify"] != true;
        Self::new(host, (!verify || folder.exists()).then_some(Tls { folder, verify }))
    }

    fn new(text: &str, tls: Option<Tls>) -> Result<Self, Error> {
        Address::parse(text.trim(), tls).map(Self).ok_or_else(|| {
            // What comes before an `@` may be a password.
            let shown = text.rsplit_once('@').map_or(text.into(), |(_, host)| format!("…@{host}"));
            Error::Setting { problem: format!("`{}` is not a Docker address", printable(&shown)), remedy: FORMS }
        })
    }
}

impl Address {
    fn parse(text: &str, tls: Option<Tls>) -> Option<Self> {
        match text.split_once("://").unwrap_or(("tcp", text)) {
            ("unix", "") => Some(Self::Unix(DEFAULT_SOCKET.into())),
            ("unix", path) => Some(Self::Unix(absolute(Path::new(path)))),
            ("tcp", rest) => {
                let (host, port) = host_and_port(rest.trim_end_matches('/'))?;
                Some(Self::Tcp { host, port: port.unwrap_or(if tls.is_some() { 2376 } else { 2375 }), tls })
            }
            ("ssh", rest) => {
                let (authority, socket) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let (user, host) =
                    authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
                let (host, port) = host_and_port(host)?;
                let socket = Some(socket).filter(|socket| socket.len() > 1);
                (user.is_none_or(|user| is_word(user, "@")) && socket.is_none_or(|socket| is_word(socket, "/")))
                    .then(|| Self::Ssh { user: user.map(Into::into), host, port, socket: socket.map(Into::into) })
            }
            _ => None,
        }
    }
}

fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = match text.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?,
        None => text.split_at(text.find(':').unwrap_or(text.len())),
    };
    let port = if port.is_empty() { None } else { Some(port.strip_prefix(':')?.parse().ok()?) };
    let host = if host.is_empty() && port.is_some() { "localhost" } else { host };
    is_word(host, ":").then(|| (host.into(), port))
}

/// Neither `ssh` nor the shell at its far end can take this for an option or a command.
fn is_word(text: &str, also: &str) -> bool {
    let is_plain = |char: char| char.is_ascii_alphanumeric() || "-._".contains(char) || also.contains(char);
    !text.is_empty() && !text.starts_with('-') && text.chars().all(is_plain)
}

/// An endpoint is saved, and used later from another folder.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Null if the file is missing or empty.
fn json(path: &Path) -> Result<Value, Error> {
    let text = match fs::read(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        result => result.during(format_args!("read {}", path.display()))?,
    };
    match text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii() {
        [] => Ok(Value::Null),
        text => serde_json::from_slice(text).map_err(|error| Error::Setting {
            problem: format!("{} is not JSON: {error}", path.display()),
            remedy: "Mend the file, or set DOCKER_HOST",
        }),
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bracketed = |host: &String| if host.contains(':') { format!("[{host}]") } else { host.clone() };
        match &self.0 {
            Address::Unix(path) => write!(formatter, "unix://{}", path.display()),
            Address::Tcp { host, port, .. } => write!(formatter, "tcp://{}:{port}", bracketed(host)),
            Address::Ssh { user, host, port, socket } => {
                let user = user.as_ref().map_or(String::new(), |user| format!("{user}@"));
                let port = port.map_or(String::new(), |port| format!(":{port}"));
                write!(formatter, "ssh://{user}{}{port}{}", bracketed(host), socket.as_deref().unwrap_or(""))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn short_forms_are_filled_in_and_wrong_ones_are_named() {
        let short = [("h", "tcp://h:2375"), ("tcp://:1/", "tcp://localhost:1"), ("tcp://[::1]", "tcp://[::1]:2375")];
        for (text, full) in short.into_iter().chain([("ssh://a@b@h:22/run/d.sock", "ssh://a@b@h:22/run/d.sock")]) {
            assert_eq!(Endpoint::parse(text).unwrap().to_string(), full);
        }
        for text in ["", "/run/d.sock", "npipe://x", "tcp://h:65536", "ssh://-oX", "ssh://h/a;b", "ssh://u:secret@h"] {
            let error = Endpoint::parse(text).unwrap_err();
            assert!(error.hint() == Some(FORMS) && !error.to_string().contains("secret"), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_address_reads_back_as_it_is_shown(text in "(tcp://|ssh://|unix:///)?[a1@:/\\[\\]é;-]{0,8}") {
            if let Ok(endpoint) = Endpoint::parse(&text) {
                prop_assert_eq!(&Endpoint::parse(&endpoint.to_string())?, &endpoint);
                prop_assert_eq!(serde_json::from_value::<Endpoint>(serde_json::to_value(&endpoint)?)?, endpoint);
            }
        }
    }
}
