//! What the operator decides.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use http::Uri;
use soundstage_agent::builtin::Builtin;
use soundstage_agent::tools;
use soundstage_gateway::Host;
use soundstage_sandbox::{Services, Settings, State};

use crate::{Log, Permits, TlsFiles};

pub struct Config {
    pub listen: SocketAddr,
    pub tls: Option<TlsFiles>,
    /// A proxy in front ends TLS, and its `X-Forwarded-` headers are believed.
    pub is_behind_proxy: bool,
    pub token: Option<String>,
    pub token_file: Option<PathBuf>,
    pub public_url: Option<PublicUrl>,
    pub domain: Option<Domain>,
    pub url_pattern: Option<UrlPattern>,
    /// Pages from these may call the API and the sandboxes' ports.
    pub origins: Vec<Origin>,
    /// Every sandbox's options, and the loosest that a caller may ask for.
    pub defaults: Settings,
    /// Each lies over those.
    pub presets: BTreeMap<String, Settings>,
    /// How many pods are kept ready for the defaults, and for each preset.
    pub warm: usize,
    /// Every token can read the reports that are saved in the state folder.
    pub shows_reports: bool,
    pub tools: tools::Config,
    /// With one, callers have `delegate`, and spend the operator's key.
    pub delegate: Option<Builtin>,
    pub permits: Permits,
    pub quotas: Quotas,
    /// For a request's head, for the whole of a JSON body, and for each part of any other.
    pub request_timeout: Duration,
    pub state: State,
    pub services: Services,
    pub log: Log,
}

#[derive(Clone, Copy)]
pub struct Quotas {
    pub sandboxes: usize,
    pub sandboxes_a_token: usize,
    /// Those that are under way at once, for one token or for one sandbox's ports.
    pub requests: usize,
    /// Of a sandbox that asks for none.
    pub lifetime: Option<Duration>,
    pub max_lifetime: Option<Duration>,
    /// Of a file or an archive, in bytes.
    pub upload: u64,
}

/// A scheme, a host and a port, as a browser writes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(pub(crate) String);

/// Where the daemon's clients reach it.
#[derive(Clone, Debug)]
pub struct PublicUrl {
    pub(crate) origin: Origin,
    /// Empty, or with a `/` at its start and none at its end.
    pub(crate) prefix: String,
}

/// The names below it lead to the daemon.
#[derive(Clone, Debug)]
pub struct Domain(pub(crate) String);

/// A URL with `{port}` for a published port.
#[derive(Clone, Debug)]
pub struct UrlPattern(String);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let uri: Uri = text.trim().parse().ok()?;
            let (scheme, authority) = uri.scheme_str().zip(uri.authority())?;
            let usual_port = [("http", ":80"), ("https", ":443")].iter().find(|(known, _)| *known == scheme)?.1;
            let authority = authority.as_str().to_ascii_lowercase();
            let origin = Origin(format!("{scheme}://{}", authority.strip_suffix(usual_port).unwrap_or(&authority)));
            let is_plain = !authority.contains(['@', '*']) && uri.query().is_none();
            is_plain.then(|| Self { origin, prefix: uri.path().trim_end_matches('/').into() })
        };
        parse().ok_or("expected a URL such as https://sandboxes.example.com, with no wildcard")
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(|url: PublicUrl| url.origin)
    }
}

impl FromStr for Domain {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let host = text.trim().trim_start_matches("*.").parse::<Host>().ok().filter(|host| {
            !host.to_string().ends_with(|last: char| !last.is_ascii_alphabetic()) && !text.contains(':')
        });
        host.map(|host| Self(host.to_string())).ok_or("expected a name such as sandboxes.example.com")
    }
}

impl FromStr for UrlPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pattern = Self(text.trim().into());
        let is_valid = text.contains("{port}") && pattern.with(1).parse::<PublicUrl>().is_ok();
        is_valid.then_some(pattern).ok_or("expected a URL with {port} in it, such as https://example.com:{port}")
    }
}

impl UrlPattern {
    pub(crate) fn with(&self, port: u16) -> String {
        self.0.replace("{port}", &port.to_string())
    }
}
