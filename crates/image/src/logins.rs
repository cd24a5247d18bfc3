//! What `docker login` saved: in `config.json`, or with a credential helper that the file names.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use crate::Error;
use crate::error::printable;
use crate::reference::HUB;

/// The key under which Docker saves a login to Docker Hub.
const HUB_KEY: &str = "https://index.docker.io/v1/";
/// Long enough to type a keyring's passphrase.
const HELPER_DEADLINE: Duration = Duration::from_secs(60);
const MAX_HELPER_OUTPUT: u64 = 1 << 20;

#[derive(Clone, PartialEq)]
pub struct Login {
    pub username: String,
    pub secret: String,
    /// The secret is an OAuth refresh token, not a password.
    pub is_identity_token: bool,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("username", &self.username).finish_non_exhaustive()
    }
}

/// Nothing is read until a login is asked for.
#[derive(Clone, Debug)]
pub struct Logins(Option<PathBuf>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: Option<BTreeMap<String, Saved>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Saved {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

impl Logins {
    /// Those in `DOCKER_CONFIG`, or else in `~/.docker`.
    pub fn of_user() -> Self {
        let named = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Self(named.or_else(|| Some(env::home_dir()?.join(".docker"))))
    }

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(Some(folder.into()))
    }

    /// Asks the registry's own helper or else the default one, and then looks in the file itself.
    pub fn find(&self, registry: &str) -> Result<Option<Login>, Error> {
        let (config, registry) = (self.config()?, registry_of(registry));
        let helper = entry(config.cred_helpers, registry).or(config.creds_store).filter(|name| !name.is_empty());
        if let Some(helper) = helper
            && let Some(login) = ask(&helper, if registry == HUB { HUB_KEY } else { registry })?
        {
            return Ok(Some(login));
        }
        let Some(mut saved) = entry(config.auths, registry) else { return Ok(None) };
        if !saved.auth.is_empty() {
            let pair = BASE64_STANDARD.decode(&saved.auth).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let pair = pair.as_deref().and_then(|pair| pair.split_once(':'));
            let (username, password) =
                pair.ok_or_else(|| self.fault(format!("the `auth` of {registry} is not USER:PASSWORD in base64")))?;
            (saved.username, saved.password) = (username.into(), password.into());
        }
        let is_identity_token = !saved.identitytoken.is_empty();
        let secret = if is_identity_token { saved.identitytoken } else { saved.password };
        Ok((!secret.is_empty()).then_some(Login { username: saved.username, secret, is_identity_token }))
    }

    /// The registries that the file names, or none if it cannot be read. No helper is run.
    pub fn registries(&self) -> Vec<String> {
        let Config { auths, cred_helpers, .. } = self.config().unwrap_or_default();
        let keys = auths.unwrap_or_default().into_keys().chain(cred_helpers.unwrap_or_default().into_keys());
        keys.map(|key| registry_of(&key).to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn file(&self) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join("config.json"))
    }

    fn config(&self) -> Result<Config, Error> {
        let text = match self.file().map(fs::read_to_string) {
            Some(Ok(text)) => text,
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(self.fault(error.to_string())),
            _ => String::new(),
        };
        match text.trim_start_matches('\u{feff}').trim_end() {
            "" => Ok(Config::default()),
            // The parser's own message can quote a secret.
            text => serde_json::from_str(text).map_err(|e| self.fault(format!("it is malformed at line {}", e.line()))),
        }
    }

    fn fault(&self, why: String) -> Error {
        Error::Logins { from: self.file().unwrap_or_default().display().to_string(), why }
    }
}

/// Keys are hosts, or URLs in older files.
fn registry_of(key: &str) -> &str {
    let rest = key.split_once("://").map_or(key, |(_, rest)| rest);
    match rest.split_once('/').map_or(rest, |(host, _)| host) {
        "index.docker.io" | "registry-1.docker.io" => HUB,
        host => host,
    }
}

fn entry<T>(entries: Option<BTreeMap<String, T>>, registry: &str) -> Option<T> {
    // Docker Desktop keeps other tokens under longer URLs of the same host, which sort after the login's.
    entries?
        .into_iter()
        .filter(|(key, _)| registry_of(key) == registry)
        .min_by_key(|(key, _)| key != registry)
        .map(|e| e.1)
}

fn ask(helper: &str, server: &str) -> Result<Option<Login>, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }

    let program = format!("docker-credential-{helper}");
    let fault = |why: &str| Error::Logins { from: program.clone(), why: printable(why) };
    if helper.contains('/') {
        return Err(fault("a helper is a program on PATH, not a path"));
    }
    match run(&program, server).map_err(|error| fault(&error.to_string()))? {
        (true, output) => {
            let Answer { username, secret } = serde_json::from_str(&output).map_err(|_| fault("it gave no login"))?;
            Ok((!secret.is_empty()).then(|| Login { is_identity_token: username == "<token>", username, secret }))
        }
        (false, output) if output.contains("credentials not found") => Ok(None),
        (false, output) => Err(fault(&format!("it failed. {output}"))),
    }
}

/// Whether the helper succeeded, and its standard output, which is where helpers put their errors too.
fn run(program: &str, server: &str) -> io::Result<(bool, String)> {
    let mut child =
        Command::new(program).arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // A helper that ends without reading still has an answer.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(server.as_bytes()));
    let stdout = child.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
    let reader = thread::spawn(move || io::read_to_string(stdout.take(MAX_HELPER_OUTPUT)));
    let started = Instant::now();
    while started.elapsed() < HELPER_DEADLINE {
        if let Some(status) = child.try_wait()?.filter(|_| reader.is_finished()) {
            return Ok((status.success(), reader.join().map_err(|_| ErrorKind::BrokenPipe)??));
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    Err(ErrorKind::TimedOut.into())
}
