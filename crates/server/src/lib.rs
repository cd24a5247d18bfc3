//! The daemon: sandboxes for others, behind one port.
//!
//! Each is an ordinary named sandbox with a lease, so it outlives the daemon. [`front`] has the first look at every
//! request, and passes it to [`ports`], to our own [`api`], or to another system's dialect. Those reach sandboxes only
//! through the [`fleet`], where the operator's [`permits`] and quotas hold for them all.

mod api;
mod config;
mod dashboard;
mod detail;
mod e2b;
mod fleet;
mod front;
mod listen;
mod log;
mod metrics;
mod openhands;
mod permits;
mod ports;
mod prax;
mod problem;
mod request;
mod response;
mod tls;
mod tokens;
mod trial;

use std::fs::File;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::api::openapi;
pub use self::config::{Config, Domain, Origin, PublicUrl, Quotas, UrlPattern};
use self::fleet::Fleet;
pub use self::log::Log;
use self::metrics::Metrics;
pub use self::permits::{PathPermit, Permits};
pub use self::tls::TlsFiles;
use self::tokens::Tokens;

/// How long requests that are under way may take once the daemon is told to stop.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{problem}")]
    Misconfigured { problem: String, hint: Option<&'static str> },
    #[error(transparent)]
    Sandbox(#[from] soundstage_sandbox::Error),
}

impl Error {
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Misconfigured { hint, .. } => *hint,
            Self::Sandbox(error) => error.hint(),
        }
    }
}

impl From<String> for Error {
    fn from(problem: String) -> Self {
        Self::Misconfigured { problem, hint: None }
    }
}

/// What every request shares.
struct Daemon {
    config: Config,
    tokens: Tokens,
    tls: Option<tls::Acceptor>,
    fleet: Arc<Fleet>,
    metrics: Arc<Metrics>,
    under_way: front::UnderWay,
    e2b_watchers: e2b::envd::Watchers,
    stopping: CancellationToken,
    /// Connections, and what they were upgraded to.
    work: TaskTracker,
}

type Routes = Router<Arc<Daemon>>;

/// A daemon that has its port, and has yet to answer.
pub struct Server {
    daemon: Arc<Daemon>,
    listener: TcpListener,
    address: SocketAddr,
    _lock: File,
}

impl Server {
    pub async fn bind(mut config: Config) -> Result<Self, Error> {
        trial::try_the_limits(&config).await;
        if config.tls.is_none() && !config.is_behind_proxy && !config.listen.ip().to_canonical().is_loopback() {
            return Err(Error::Misconfigured {
                problem: format!("plain HTTP on {} would show every token to the network", config.listen),
                hint: Some("give --tls-cert and --tls-key, or --behind-proxy if a proxy in front of it ends TLS"),
            });
        }
        let tls = config.tls.clone().map(tls::Acceptor::new).transpose()?;
        let folder = config.state.daemon()?;
        let lock =
            File::open(&folder).ok().filter(|lock| lock.try_lock().is_ok()).ok_or_else(|| Error::Misconfigured {
                problem: format!("another daemon is using {}", config.state.folder().display()),
                hint: Some("stop it, or give this one its own SOUNDSTAGE_HOME"),
            })?;
        let listen = async { TcpListener::bind(config.listen).await.and_then(|it| Ok((it.local_addr()?, it))) };
        let (address, listener) =
            listen.await.map_err(|error| format!("cannot listen on {}: {error}", config.listen))?;
        let tokens = Tokens::open(config.token.take(), config.token_file.clone(), &folder, &config.log)?;
        listen::allow_many_files();
        let metrics = Arc::<Metrics>::default();
        let fleet = Fleet::open(&config, metrics.clone()).await?;
        let daemon = Daemon {
            config,
            tokens,
            tls,
            fleet,
            metrics,
            under_way: Default::default(),
            e2b_watchers: Default::default(),
            stopping: CancellationToken::new(),
            work: TaskTracker::new(),
        };
        Ok(Self { daemon: Arc::new(daemon), listener, address, _lock: lock })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.daemon.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Reads the tokens and the certificates again. What cannot be read stays as it was.
    pub fn reload(&self) {
        let Daemon { tokens, tls, config, .. } = &*self.daemon;
        match tokens.reload().and(tls.as_ref().map_or(Ok(()), tls::Acceptor::reload)) {
            Ok(()) => config.log.info("reloaded", json!({})),
            Err(problem) => config.log.warn("not_reloaded", json!({ "problem": problem })),
        }
    }

    /// It never ends. Drop it, and then call [`Server::shut_down`].
    pub async fn serve(&self) {
        self.daemon.config.log.info("listening", json!({ "url": self.url(), "sandboxes": self.daemon.fleet.count() }));
        let routes = api::routes().merge(e2b::routes()).merge(openhands::routes()).merge(prax::routes());
        let routes = front::complete(routes).with_state(self.daemon.clone());
        tokio::join!(listen::accept(&self.daemon, &self.listener, routes), self.daemon.fleet.watch_lifetimes());
    }

    /// Sandboxes go on, but for those that end with their client.
    pub async fn shut_down(self) {
        let Self { daemon, listener, _lock, .. } = self;
        drop(listener);
        daemon.config.log.info("stopping", json!({}));
        daemon.stopping.cancel();
        daemon.work.close();
        let _ = tokio::time::timeout(GRACE, daemon.work.wait()).await;
        daemon.fleet.close().await;
        daemon.config.log.info("stopped", json!({ "sandboxes": daemon.fleet.count() }));
    }
}
