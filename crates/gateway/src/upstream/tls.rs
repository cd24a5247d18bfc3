//! TLS to a real host, verified against the host's own store.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use soundstage_https::provider;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::Io;
use crate::{Host, roots};

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(30);

static CLIENT: LazyLock<Option<ClientConfig>> = LazyLock::new(|| {
    let client = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().ok()?;
    Some(client.dangerous().with_custom_certificate_verifier(verifier(None)?).with_no_client_auth())
});

/// Trusts these authorities, or else the host's. None if there is not one that can be used.
pub fn verifier(listed: Option<Vec<CertificateDer<'static>>>) -> Option<Arc<dyn ServerCertVerifier>> {
    let listed = listed.unwrap_or_else(|| CertificateDer::pem_slice_iter(&roots::of_host()).flatten().collect());
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(listed.iter().cloned());
    let usual = WebPkiServerVerifier::builder_with_provider(store.into(), provider()).build().ok()?;
    Some(Arc::new(Verifier { usual, listed }))
}

pub(crate) async fn secure<T: Io>(io: T, host: &Host, protocols: Vec<Vec<u8>>) -> Result<TlsStream<T>, String> {
    let mut client = CLIENT.clone().ok_or("this machine trusts no certificate; install them, or set SSL_CERT_FILE")?;
    client.alpn_protocols = protocols;
    let name = ServerName::try_from(host.to_string()).map_err(|error| error.to_string())?;
    let shaken = timeout(HANDSHAKE_DEADLINE, TlsConnector::from(Arc::new(client)).connect(name, io)).await;
    shaken.map_err(|_| "its TLS handshake timed out")?.map_err(|error| {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(Error::InvalidCertificate(_)) => {
                format!("its certificate is not trusted ({error}); outside the sandbox, SSL_CERT_FILE names the store")
            }
            _ => format!("its TLS handshake failed: {error}"),
        }
    })
}

/// The usual checks, with one allowance that OpenSSL makes too. `openssl req -x509` marks its certificate as an
/// authority, and a server may present that very one if it is in the store.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    listed: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(presented, chain, name, ocsp, now) {
            // The dates are checked before this is.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if matches!(cause.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)) =>
            {
                if !self.listed.contains(presented) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                verify_server_name(&presented.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
