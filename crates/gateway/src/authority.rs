//! A sandbox's own certificate authority. Its key lives in this process's memory and nowhere else.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use time::{Duration, OffsetDateTime};

use crate::{Error, Host};

const LIFETIME: Duration = Duration::days(7);
/// A named sandbox may run for months. Its key ends with its keeper.
const LONG_LIFETIME: Duration = Duration::days(825);
const MAX_CACHED: usize = 1024;

pub(crate) struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
    life: Range<OffsetDateTime>,
    issued: Mutex<HashMap<Host, Arc<ServerConfig>>>,
}

impl Authority {
    pub(crate) fn new(lasting: bool) -> Result<Self, Error> {
        let now = OffsetDateTime::now_utc();
        let life = now - Duration::hours(1)..now + if lasting { LONG_LIFETIME } else { LIFETIME };
        let mut params = params(Vec::new(), "Soundstage sandbox authority", &life)?;
        // Python 3.13 rejects an authority without these, though most clients do not.
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = new_key()?;
        let certificate = params.self_signed(&key)?.pem();
        Ok(Self { issuer: Issuer::new(params, key), certificate, life, issued: Mutex::default() })
    }

    pub(crate) fn certificate(&self) -> &str {
        &self.certificate
    }

    /// TLS settings with a certificate for this host alone, made on first use.
    pub(crate) fn server_for(&self, host: &Host) -> Result<Arc<ServerConfig>, Error> {
        let mut issued = self.issued.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(server) = issued.get(host) {
            return Ok(server.clone());
        }
        if issued.len() == MAX_CACHED {
            issued.clear();
        }
        let server = Arc::new(self.issue(host)?);
        issued.insert(host.clone(), server.clone());
        Ok(server)
    }

    fn issue(&self, host: &Host) -> Result<ServerConfig, Error> {
        let mut params = params(vec![host.to_string()], "Soundstage gateway", &self.life)?;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 again.
        params.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let certificate = params.signed_by(&key, &self.issuer)?;

        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but this TLS never crosses a network")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut server = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        server.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(server)
    }
}

/// rcgen's default curve is ten times slower, and every sandbox pays for a key as it starts.
fn new_key() -> Result<KeyPair, Error> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

fn params(names: Vec<String>, subject: &str, life: &Range<OffsetDateTime>) -> Result<CertificateParams, Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, subject);
    (params.not_before, params.not_after) = (life.start, life.end);
    Ok(params)
}
