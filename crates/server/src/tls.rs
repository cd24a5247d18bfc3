//! The daemon's certificate, and the authority for its clients'.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use soundstage_sandbox::remote::{certificates, identity, provider};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// With one, a client must show a certificate that it has signed.
    pub client_authority: Option<PathBuf>,
}

pub(crate) struct Acceptor {
    files: TlsFiles,
    current: RwLock<TlsAcceptor>,
}

impl Acceptor {
    pub(crate) fn new(files: TlsFiles) -> Result<Self, String> {
        Ok(Self { current: files.read()?.into(), files })
    }

    pub(crate) fn reload(&self) -> Result<(), String> {
        self.files.read().map(|new| *self.current.write().unwrap_or_else(PoisonError::into_inner) = new)
    }

    pub(crate) fn current(&self) -> TlsAcceptor {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl TlsFiles {
    fn read(&self) -> Result<TlsAcceptor, String> {
        let clients = match &self.client_authority {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(path) => {
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(certificates(path)?);
                let verifier = WebPkiClientVerifier::builder_with_provider(store.into(), provider()).build();
                verifier.map_err(|error| format!("{} will not do as an authority: {error}", path.display()))?
            }
        };
        let (chain, key) = identity(&self.certificate, &self.key)?;
        let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = config.and_then(|config| config.with_client_cert_verifier(clients).with_single_cert(chain, key));
        let (certificate, key) = (self.certificate.display(), self.key.display());
        let mut config = config.map_err(|error| format!("{key} will not do as the key of {certificate}: {error}"))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config).into())
    }
}
