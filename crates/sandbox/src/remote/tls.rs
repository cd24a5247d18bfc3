//! Certificates and keys from files, for a daemon and its clients.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use soundstage_https::Unverified;
pub use soundstage_https::provider;

use crate::settings::text_of;

const MAX_PEM: u64 = 4 * 1024 * 1024;

pub(super) enum Trust {
    System,
    Bundle(PathBuf),
    Anyone,
}

fn pem(path: &Path) -> Result<String, String> {
    text_of(path, MAX_PEM).map_err(|error| format!("cannot read {} as PEM: {error}", path.display()))
}

/// At least one.
pub fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem(path)?.as_bytes()).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| format!("{} has no whole certificate in PEM", path.display()))
}

pub fn identity(chain: &Path, key: &Path) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), String> {
    let lacking = |_| format!("{} has no private key in PEM, or it has a password", key.display());
    Ok((certificates(chain)?, PrivateKeyDer::from_pem_slice(pem(key)?.as_bytes()).map_err(lacking)?))
}

pub(super) fn client(trust: &Trust, own: Option<(PathBuf, PathBuf)>) -> Result<Arc<ClientConfig>, String> {
    let verifier = match trust {
        Trust::System => {
            soundstage_gateway::verifier(None).ok_or("this machine trusts no certificate; give --ca-cert")?
        }
        Trust::Bundle(path) => soundstage_gateway::verifier(Some(certificates(path)?))
            .ok_or_else(|| format!("{} has no certificate that can be used", path.display()))?,
        Trust::Anyone => Arc::new(Unverified(provider())),
    };
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(verifier);
    let Some((key, chain)) = own else { return Ok(Arc::new(config.with_no_client_auth())) };
    let (certificates, private) = identity(&chain, &key)?;
    let mismatch = |error| format!("{} will not do as the key of {}: {error}", key.display(), chain.display());
    config.with_client_auth_cert(certificates, private).map(Arc::new).map_err(mismatch)
}
