//! One connection to the API server: directly or through a proxy, and with TLS unless its URL says otherwise.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{Request, Uri};
use http_body_util::Full;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use soundstage_https::{Unverified, authorities, provider, proxy_for};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::Error;
use crate::kubeconfig::{Entry, invalid};

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;
type Sender = SendRequest<Full<Bytes>>;

pub(crate) struct Server {
    pub(crate) url: Uri,
    proxy: Option<Uri>,
    name: ServerName<'static>,
    /// With none, any certificate will do.
    roots: Option<Arc<RootCertStore>>,
}

impl Server {
    pub(crate) fn of(cluster: &Entry) -> Result<Self, Error> {
        let url = cluster.url("server")?.ok_or_else(|| invalid("the kubeconfig's cluster has no `server`"))?;
        let proxy = match cluster.url("proxy-url")? {
            None => proxy_for(&url).map_err(invalid)?.map(|proxy| proxy.uri().clone()),
            named => named,
        };
        if proxy.as_ref().is_some_and(|proxy| proxy.scheme_str() != Some("http")) {
            return Err(invalid("the cluster can be reached only through a proxy whose URL starts with http://"));
        }
        let name = ServerName::try_from(cluster.text("tls-server-name").unwrap_or(host(&url)).to_owned());
        let roots = (cluster.fields["insecure-skip-tls-verify"] != true).then(|| roots(cluster)).transpose()?;
        Ok(Self { name: name.map_err(|_| invalid("the cluster's `server` has no valid name"))?, url, proxy, roots })
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.roots.is_some() && self.url.scheme_str() == Some("https")
    }

    pub(crate) fn tls(&self, identity: Option<&(Vec<u8>, Vec<u8>)>) -> Result<ClientConfig, Error> {
        let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = match (config.map_err(invalid)?, &self.roots) {
            (config, Some(roots)) => config.with_root_certificates(roots.clone()),
            (config, None) => config.dangerous().with_custom_certificate_verifier(Arc::new(Unverified(provider()))),
        };
        let Some((chain, key)) = identity else { return Ok(config.with_no_client_auth()) };
        let key =
            PrivateKeyDer::from_pem_slice(key).ok().and_then(|key| provider().key_provider.load_private_key(key).ok());
        let key =
            key.ok_or_else(|| invalid("the kubeconfig's `client-key` is not a key in PEM, without a password"))?;
        // The usual way would parse the certificate, and refuse the old kind that `openssl x509 -req` makes.
        let own = CertifiedKey::new(CertificateDer::pem_slice_iter(chain).flatten().collect(), key);
        Ok(config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))))
    }

    pub(crate) async fn connect(&self, tls: ClientConfig) -> Result<Sender, Cause> {
        let first = self.proxy.as_ref().unwrap_or(&self.url);
        let socket = TcpStream::connect((host(first), port(first))).await?;
        socket.set_nodelay(true)?;
        let Some(proxy) = &self.proxy else { return self.secure(socket, tls).await };
        let target = format!("{}:{}", self.url.host().unwrap_or_default(), port(&self.url));
        let mut request = Request::connect(&target).header(HOST, &target);
        if let Some((login, _)) = proxy.authority().and_then(|authority| authority.as_str().rsplit_once('@')) {
            request = request.header(PROXY_AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(login)));
        }
        let answer = speak(socket).await?.send_request(request.body(Full::default())?).await?;
        if !answer.status().is_success() {
            return Err(format!("the proxy answered {}", answer.status()).into());
        }
        self.secure(TokioIo::new(hyper::upgrade::on(answer).await?), tls).await
    }

    async fn secure(
        &self,
        io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        tls: ClientConfig,
    ) -> Result<Sender, Cause> {
        // As `kubectl proxy` serves it.
        if self.url.scheme_str() == Some("http") {
            return speak(io).await;
        }
        speak(TlsConnector::from(Arc::new(tls)).connect(self.name.clone(), io).await?).await
    }
}

async fn speak(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<Sender, Cause> {
    let (sender, connection) = handshake(TokioIo::new(io)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

fn roots(cluster: &Entry) -> Result<Arc<RootCertStore>, Error> {
    let mut roots = RootCertStore::empty();
    match cluster.content("certificate-authority")? {
        Some(pem) => {
            if roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten()).0 == 0 {
                return Err(invalid("the kubeconfig's `certificate-authority` has no certificate in PEM"));
            }
        }
        None => _ = roots.add_parsable_certificates(authorities().map_err(invalid)?.iter().map(|it| it.der().into())),
    }
    Ok(roots.into())
}

fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 })
}
