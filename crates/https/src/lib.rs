//! The blocking HTTPS client for what Soundstage itself asks of registries and models. It trusts what this machine
//! trusts, and goes through this machine's proxy.

mod unverified;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy, ProxyProtocol};

pub use self::unverified::Unverified;

/// Where Debian, Fedora, openSUSE and Alpine keep the authorities that they trust.
const TRUST_STORES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

#[derive(Debug, thiserror::Error)]
#[error("{variable} will not do: {reason}")]
pub struct Misconfigured {
    pub variable: &'static str,
    pub reason: String,
}

pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the other takes minutes to build")]
    Arc::new(rustls::crypto::ring::default_provider())
}

/// It follows no redirect, and takes no status for an error. `patience` is for connecting, and for each read.
pub fn agent(patience: Duration) -> Result<Agent, Misconfigured> {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider())
        .root_certs(RootCerts::new_with_certs(&authorities()?));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("soundstage/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience));
    Ok(config.build().new_agent())
}

/// With the port, if one is stated.
pub fn host_of(uri: &Uri) -> String {
    let host = uri.host().unwrap_or_default();
    uri.port().map_or_else(|| host.into(), |port| format!("{host}:{port}"))
}

/// By its spelling: what a name resolves to can change between the check and the connection.
pub fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

/// The library's own choice would put `ALL_PROXY` first, and send loopback through it too.
pub fn proxy_for(uri: &Uri) -> Result<Option<Proxy>, Misconfigured> {
    let variable =
        |names: [&str; 2]| names.into_iter().filter_map(|name| env::var(name).ok()).find(|it| !it.is_empty());
    let is_direct =
        is_loopback(&host_of(uri)) || variable(["NO_PROXY", "no_proxy"]).is_some_and(|it| exempts(&it, uri));
    let Some(url) = variable(["HTTPS_PROXY", "https_proxy"]).filter(|_| !is_direct) else { return Ok(None) };
    let proxy = Proxy::new(&url).ok().filter(|it| matches!(it.protocol(), ProxyProtocol::Http | ProxyProtocol::Https));
    let reason = "it must be http[s]://[USER:PASSWORD@]HOST[:PORT]";
    proxy.map(Some).ok_or_else(|| Misconfigured { variable: "HTTPS_PROXY", reason: reason.into() })
}

pub fn exempts(no_proxy: &str, uri: &Uri) -> bool {
    let host = format!(".{}", uri.host().unwrap_or_default()).to_ascii_lowercase();
    let with_port = format!("{host}:{}", uri.port_u16().unwrap_or(443));
    no_proxy.split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(|entry| {
        let ending = format!(".{}", entry.trim_start_matches(['*', '.'])).to_ascii_lowercase();
        entry == "*" || host.ends_with(&ending) || with_port.ends_with(&ending)
    })
}

/// Those that this machine trusts.
pub fn authorities() -> Result<Vec<Certificate<'static>>, Misconfigured> {
    let system = TRUST_STORES.iter().find_map(|path| fs::read(path).ok());
    let named = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
    let named = named.map(|path| {
        let reason = |error| format!("cannot read {}: {error}", path.display());
        fs::read(&path).map_err(|error| Misconfigured { variable: "SSL_CERT_FILE", reason: reason(error) })
    });
    let files = [named.transpose()?, system];
    let items = files.iter().flatten().flat_map(|pem| parse_pem(pem).map_while(Result::ok));
    Ok(items.filter_map(|item| if let PemItem::Certificate(it) = item { Some(it) } else { None }).collect())
}
