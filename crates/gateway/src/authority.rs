//! A sandbox's own certificate authority. Its key lives in this process's memory and nowhere else.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use time::{Duration, OffsetDateTime};

use crate::{Error, Host};

/// Running programs cannot be given another authority, so it outlasts any sandbox. Its key ends with this process.
const AUTHORITY_LIFETIME: Duration = Duration::days(30 * 365);
const LIFETIME: Duration = Duration::days(7);
/// How far the clock may be set back, and how long before its end a certificate is replaced.
const MARGIN: Duration = Duration::days(1);
const MAX_CACHED: usize = 1024;

pub(crate) struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
    /// With the times at which each may be handed out.
    issued: Mutex<HashMap<Host, (Range<OffsetDateTime>, ServerConfig)>>,
}

impl Authority {
    pub(crate) fn new() -> Result<Self, Error> {
        let now = OffsetDateTime::now_utc();
        let life = now - MARGIN..now + AUTHORITY_LIFETIME;
        let mut params = params(Vec::new(), "Soundstage sandbox authority", &life)?;
        // Python 3.13 rejects an authority without these, though most clients do not.
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = new_key()?;
        let certificate = params.self_signed(&key)?.pem();
        Ok(Self { issuer: Issuer::new(params, key), certificate, issued: Mutex::default() })
    }

    pub(crate) fn certificate(&self) -> &str {
        &self.certificate
    }

    /// TLS settings with a certificate for this host alone, made on first use and again as it gets old.
    pub(crate) fn server_for(&self, host: &Host, now: OffsetDateTime) -> Result<ServerConfig, Error> {
        let mut issued = self.issued.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, server)) = issued.get(host).filter(|(fresh, _)| fresh.contains(&now)) {
            return Ok(server.clone());
        }
        if issued.len() == MAX_CACHED {
            issued.clear();
        }
        let server = self.issue(host, &(now - MARGIN..now + LIFETIME))?;
        issued.insert(host.clone(), (now..now + LIFETIME - MARGIN, server.clone()));
        Ok(server)
    }

    fn issue(&self, host: &Host, life: &Range<OffsetDateTime>) -> Result<ServerConfig, Error> {
        let mut params = params(vec![host.to_string()], "Soundstage gateway", life)?;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 again.
        params.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let certificate = params.signed_by(&key, &self.issuer)?;

        Ok(ServerConfig::builder_with_provider(soundstage_https::provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?)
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, UnixTime};
    use rustls::time_provider::TimeProvider;
    use rustls::{ClientConfig, RootCertStore};
    use tokio_rustls::{TlsAcceptor, TlsConnector};

    use super::*;

    #[derive(Debug)]
    struct At(OffsetDateTime);

    impl TimeProvider for At {
        fn current_time(&self) -> Option<UnixTime> {
            Some(UnixTime::since_unix_epoch((self.0 - OffsetDateTime::UNIX_EPOCH).unsigned_abs()))
        }
    }

    async fn is_trusted(authority: &Authority, server: ServerConfig, at: OffsetDateTime) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(authority.certificate().as_bytes()).unwrap()).unwrap();
        let client = ClientConfig::builder_with_details(server.crypto_provider().clone(), Arc::new(At(at)));
        let client = client.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let (near, far) = tokio::io::duplex(1 << 16);
        let connect = TlsConnector::from(Arc::new(client.with_no_client_auth()));
        let connect = connect.connect("a.example".try_into().unwrap(), near);
        tokio::join!(connect, TlsAcceptor::from(Arc::new(server)).accept(far)).0.is_ok()
    }

    #[tokio::test]
    async fn a_sandbox_outlives_its_certificates() {
        let (authority, host, now) =
            (Authority::new().unwrap(), "a.example".parse().unwrap(), OffsetDateTime::now_utc());
        let first = authority.server_for(&host, now).unwrap();
        assert!(!is_trusted(&authority, first, now + Duration::days(8)).await);
        for days in [0, 5, 8, 400, 4000, 1] {
            let then = now + Duration::days(days);
            assert!(is_trusted(&authority, authority.server_for(&host, then).unwrap(), then).await, "{days}");
        }
    }
}
