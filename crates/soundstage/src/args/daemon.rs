//! The flags of `soundstage serve`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use soundstage_gateway::Rule;
use soundstage_sandbox::{Name, duration};
use soundstage_server::{Domain, Origin, PathPermit, PublicUrl, UrlPattern};

use super::SandboxArgs;
use super::clone::address;
use super::tools::BuiltinArgs;

#[derive(clap::Args)]
pub(crate) struct DaemonArgs {
    /// Where to listen. Port 0 takes any that is free
    #[arg(long, value_name = "[ADDRESS:]PORT", default_value = "8843", value_parser = address)]
    pub(crate) listen: SocketAddr,
    /// The callers' tokens, each on a line as TOKEN or NAME TOKEN [default: SOUNDSTAGE_TOKEN, or one that is made]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) token_file: Option<OsString>,
    /// The daemon's certificate and its chain, in PEM
    #[arg(long, value_name = "FILE")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// Its key, if that is in another file
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,
    /// Take only clients with a certificate from one of these authorities
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_client_ca: Option<PathBuf>,
    /// A proxy in front ends TLS, so plain HTTP will do off loopback
    #[arg(long)]
    pub(crate) behind_proxy: bool,
    /// Where clients reach the daemon [default: where each request came to]
    #[arg(long, value_name = "URL")]
    pub(crate) public_url: Option<PublicUrl>,
    /// Give ports the addresses PORT-ID.DOMAIN, which must lead to the daemon
    #[arg(long)]
    pub(crate) domain: Option<Domain>,
    /// Give published ports a URL such as https://example.com:{port}
    #[arg(long, value_name = "PATTERN")]
    pub(crate) url_pattern: Option<UrlPattern>,
    /// Let pages from this origin call the daemon and the sandboxes' ports
    #[arg(long, value_name = "ORIGIN")]
    pub(crate) allow_origin: Vec<Origin>,
    /// Let every token read your saved scenario reports [default: only the token that the daemon made]
    #[arg(long)]
    pub(crate) show_reports: bool,
    /// Offer the tool `delegate`, with which callers spend your model's key
    #[arg(long)]
    pub(crate) delegate: bool,
    #[command(flatten)]
    pub(crate) builtin: BuiltinArgs,
    /// Keep this many pods ready, for the sandbox options and for each preset on the `kubernetes` backend
    #[arg(long, value_name = "NUMBER", default_value = "0", value_parser = clap::value_parser!(u16).range(..=1000))]
    pub(crate) warm: u16,
    /// Print the API's OpenAPI document, and do nothing else
    #[arg(long)]
    pub(crate) openapi: bool,
    #[command(flatten)]
    pub(crate) permits: PermitArgs,
    #[command(flatten)]
    pub(crate) quotas: QuotaArgs,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What callers may ask for, beyond the sandbox options")]
pub(crate) struct PermitArgs {
    /// Offer the options in a config file as a preset
    #[arg(long, value_name = "NAME=FILE", value_parser = preset)]
    pub(crate) define_preset: Vec<(Name, PathBuf)>,
    /// Let them mount this folder, or with /* each thing in it. With :ro, also anything below
    #[arg(long, value_name = "DIR[/*][:ro|rw]")]
    pub(crate) permit_path: Vec<PathPermit>,
    /// Let them choose this backend. `local` gives them this machine
    #[arg(long, value_name = "BACKEND", value_parser = ["native", "docker", "kubernetes", "local"])]
    pub(crate) permit_backend: Vec<String>,
    /// Let them allow this host, though the network is closed or the host is private
    #[arg(long, value_name = "HOST[:PORT]")]
    pub(crate) permit_host: Vec<Rule>,
    /// Let them have the daemon pull such images, as 'ghcr.io/acme/*' or '**' for all
    #[arg(long, value_name = "GLOB")]
    pub(crate) permit_image: Vec<glob::Pattern>,
    /// Let them publish ports on this machine's loopback
    #[arg(long)]
    pub(crate) permit_publish: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Quotas")]
pub(crate) struct QuotaArgs {
    /// The most sandboxes in all
    #[arg(long, value_name = "NUMBER", default_value = "1024", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_sandboxes: u32,
    /// The most for one token [default: all]
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_sandboxes_per_token: Option<u32>,
    /// The most requests under way at once, for one token or for one sandbox's ports
    #[arg(long, value_name = "NUMBER", default_value = "1024", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_requests: u32,
    /// The largest file or archive that can be sent in
    #[arg(long, value_name = "SIZE", default_value = "1g", value_parser = |text: &str| soundstage_sandbox::size(text, 1))]
    pub(crate) max_upload: u64,
    /// Remove a sandbox after this long, unless its caller says otherwise
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) lifetime: Option<Duration>,
    /// Remove every sandbox after this long, whatever its caller says
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) max_lifetime: Option<Duration>,
    /// Stop a sandbox after this long with no use. Its next use brings it back with its files
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    pub(crate) idle_timeout: Option<OsString>,
    /// How long a request may take to arrive, and a connection may be idle
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    pub(crate) request_timeout: Duration,
}

fn preset(text: &str) -> Result<(Name, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("expected NAME=FILE")?;
    Ok((name.parse()?, file.into()))
}
