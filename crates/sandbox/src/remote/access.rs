//! Which daemon to use, and what to show it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use http::{HeaderValue, Uri};
use rustls::ClientConfig;

use super::tls::{self, Trust};
use crate::settings::{switch, text_of, values_in};
use crate::{Error, State, printable};

/// In the user's config. Each is also a variable, in capitals after `SOUNDSTAGE_`.
pub(crate) const KEYS: [&str; 6] = ["remote", "token_file", "ca_cert", "client_cert", "client_key", "tls_verify"];
const MAX_TOKEN_FILE: u64 = 1024 * 1024;

/// The flags. Variables fill their gaps, and then the user's config.
#[derive(Default)]
pub struct Access {
    pub remote: Option<OsString>,
    pub token_file: Option<OsString>,
    pub ca_cert: Option<OsString>,
    pub client_cert: Option<OsString>,
    pub client_key: Option<OsString>,
}

/// A daemon.
#[derive(Clone)]
pub struct Remote(pub(super) Arc<Address>);

pub(super) struct Address {
    /// With no `/` at the end.
    pub(super) url: String,
    pub(super) authority: String,
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) prefix: String,
    pub(super) authorization: HeaderValue,
    pub(super) tls: Option<Arc<ClientConfig>>,
    notice: Option<String>,
}

/// A value, and where it is from.
struct Given {
    source: String,
    value: OsString,
    folder: PathBuf,
}

impl Given {
    fn variable(name: &str) -> Option<Self> {
        let value = env::var_os(name).filter(|value| !value.is_empty())?;
        Some(Self { source: name.into(), value, folder: ".".into() })
    }

    fn text(&self) -> String {
        self.value.to_string_lossy().trim().into()
    }

    fn path(&self) -> PathBuf {
        crate::settings::values::spelled(&self.value, &self.folder)
    }

    fn refuse(&self, reason: impl fmt::Display) -> Error {
        Error::Invalid(printable(&format!("{} will not do: {reason}", self.source)))
    }
}

impl Access {
    /// None if sandboxes are to be made here.
    pub fn find(&self, state: &State) -> Result<Option<Remote>, Error> {
        let config = state.config();
        let in_config = config.as_deref().map(|path| values_in(path, &KEYS)).unwrap_or_default();
        let flag = |key: &str, value: &Option<OsString>| {
            Some(Given { source: format!("--{}", key.replace('_', "-")), value: value.clone()?, folder: ".".into() })
        };
        let stored = |key: &str| {
            let ((_, value), path) = in_config.iter().find(|(own, _)| own == key).zip(config.as_ref())?;
            Some(Given {
                source: format!("{}: {key}", path.display()),
                value: value.into(),
                folder: path.parent()?.into(),
            })
        };
        let ours = |key: &str| Given::variable(&format!("SOUNDSTAGE_{}", key.to_uppercase()));
        // `praxs` is the variable that Prax's client has for it.
        let find = |key: &str, value: &Option<OsString>, praxs: Option<&str>| {
            flag(key, value).or_else(|| ours(key)).or_else(|| Given::variable(praxs?)).or_else(|| stored(key))
        };

        let url = find("remote", &self.remote, Some("SANDBOX_DAEMON_URL"));
        let Some(url) = url.filter(|url| !["", "none"].contains(&url.text().as_str())) else { return Ok(None) };
        let in_file = |file: Option<Given>| file.map(|file| token_in(&file.path()).map_err(|error| file.refuse(error)));
        let token = in_file(flag("token_file", &self.token_file))
            .or_else(|| ours("token").map(|token| Ok(token.text())))
            .or_else(|| in_file(ours("token_file")))
            .or_else(|| Given::variable("SANDBOX_DAEMON_TOKEN").map(|token| Ok(token.text())))
            .or_else(|| in_file(stored("token_file")));
        let token = token.unwrap_or_else(|| {
            Err(Error::Invalid("a daemon needs a token: set SOUNDSTAGE_TOKEN, or give --token-file".into()))
        })?;
        let trust = match (find("ca_cert", &self.ca_cert, None), find("tls_verify", &None, Some("SANDBOX_TLS_VERIFY")))
        {
            (Some(bundle), _) => Trust::Bundle(bundle.path()),
            (None, Some(verify)) => match switch(&verify.text()) {
                Ok(true) => Trust::System,
                Ok(false) => Trust::Anyone,
                Err(_) => Trust::Bundle(verify.path()),
            },
            (None, None) => Trust::System,
        };
        let certificate = find("client_cert", &self.client_cert, Some("SANDBOX_CLIENT_CERT")).map(|it| it.path());
        let key = find("client_key", &self.client_key, Some("SANDBOX_CLIENT_KEY"));
        if let (None, Some(key)) = (&certificate, &key) {
            return Err(key.refuse("it needs its certificate, from --client-cert"));
        }
        let own =
            certificate.map(|certificate| (key.map_or_else(|| certificate.clone(), |key| key.path()), certificate));
        Remote::new(&url, &token, &trust, own).map(Some)
    }
}

/// The first token of a file in the daemon's own form, where a line is `TOKEN` or `NAME TOKEN`.
fn token_in(path: &Path) -> Result<String, String> {
    let text = text_of(path, MAX_TOKEN_FILE).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let token = lines.find_map(|line| line.split_whitespace().next_back());
    token.map(Into::into).ok_or_else(|| format!("{} has no token in it", path.display()))
}

impl Remote {
    /// `own` is a key and its certificate.
    fn new(url: &Given, token: &str, trust: &Trust, own: Option<(PathBuf, PathBuf)>) -> Result<Self, Error> {
        let malformed =
            || url.refuse("expected a URL such as https://sandboxes.example.com, with no password or query");
        let uri: Uri = url.text().parse().map_err(|_| malformed())?;
        let authority = uri.authority().filter(|it| !it.as_str().contains('@') && uri.query().is_none());
        let (authority, scheme) = authority.zip(uri.scheme_str()).ok_or_else(malformed)?;
        let host = authority.host().trim_matches(['[', ']']);
        let has_port = authority.as_str().len() > authority.host().len();
        let port = |usual| authority.port_u16().or((!has_port).then_some(usual)).ok_or_else(malformed);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|it: std::net::IpAddr| it.is_loopback());
        let is_reckless = matches!(trust, Trust::Anyone);
        let (port, tls) = match scheme {
            "https" => (port(443)?, Some(tls::client(trust, own).map_err(|error| Error::Invalid(printable(&error)))?)),
            "http" if is_loopback || is_reckless => (port(80)?, None),
            "http" => {
                return Err(url.refuse(
                    "plain HTTP would show your token to the network. Use https, or SOUNDSTAGE_TLS_VERIFY=false on a \
                     network that you trust",
                ));
            }
            _ => return Err(malformed()),
        };
        let mut authorization = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| Error::Invalid("the daemon's token will not do: it has a control character".into()))?;
        authorization.set_sensitive(true);
        let prefix = uri.path().trim_end_matches('/').to_owned();
        let url = format!("{scheme}://{authority}{prefix}");
        let notice = (is_reckless && (tls.is_some() || !is_loopback))
            .then(|| format!("{url} is not verified, so whoever is in between can take your token"));
        let (authority, host) = (authority.to_string(), host.into());
        Ok(Self(Arc::new(Address { url, authority, host, port, prefix, authorization, tls, notice })))
    }

    /// A front end must show this.
    pub fn notice(&self) -> Option<&str> {
        self.0.notice.as_deref()
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.url)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
