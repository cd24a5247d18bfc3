//! Dials a real host. Its name is resolved once, and the address that was checked is the one dialled.

mod proxy;
pub(crate) mod tls;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::HeaderValue;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::proxy::Proxies;
pub(crate) use self::tls::secure;
use crate::opening::Peeked;
use crate::policy::Refusal;
use crate::{Host, Policy};

const LOOKUP_DEADLINE: Duration = Duration::from_secs(15);
/// Behind a proxy there may be no name server that knows the internet.
const PROXIED_LOOKUP_DEADLINE: Duration = Duration::from_secs(1);
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_ATTEMPTS: usize = 3;
/// Names that a proxy would look for on its own network.
const INTERNAL: &[&str] = &[".internal", ".local", ".localdomain", ".localhost", ".lan", ".home.arpa"];

static PROXIES: LazyLock<Proxies> = LazyLock::new(|| Proxies::of(|name| std::env::var(name).ok()));
/// A lookup takes a thread, and keeps it even when its connection is gone.
static LOOKUPS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(64)));

pub(crate) trait Io: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Io for T {}

pub(crate) struct Socket {
    pub(crate) io: Peeked<Box<dyn Io>>,
    /// It leads to a proxy that takes plain HTTP requests with whole URLs, and perhaps this login.
    pub(crate) forwarder: Option<Option<HeaderValue>>,
}

#[derive(Clone)]
pub(crate) enum Unreached {
    Refused(Refusal),
    Failed(String),
}

/// With no policy, the user has named the host.
pub(crate) async fn dial(
    host: &Host,
    port: u16,
    is_plain_http: bool,
    policy: Option<&Policy>,
) -> Result<Socket, Unreached> {
    let check = |addresses: &[IpAddr]| {
        // A name with one foot in the user's network is refused whole.
        let check =
            |address: &IpAddr| policy.map_or(Ok(()), |policy| policy.address(host, port, *address, is_own(*address)));
        addresses.iter().try_for_each(check).map_err(Unreached::Refused)
    };
    let Some(proxy) = PROXIES.choose(host, port, is_plain_http) else {
        let addresses = resolve(host, LOOKUP_DEADLINE).await.map_err(Unreached::Failed)?;
        check(&addresses)?;
        let socket = connect(&addresses, port).await.map_err(Unreached::Failed)?;
        return Ok(Socket { io: Peeked::new(Box::new(socket)), forwarder: None });
    };
    let is_internal = |name: &str| !name.contains('.') || INTERNAL.iter().any(|ending| name.ends_with(ending));
    match resolve(host, PROXIED_LOOKUP_DEADLINE).await {
        Ok(addresses) => check(&addresses)?,
        Err(_) if host.name().is_some_and(is_internal) && policy.is_some_and(|policy| !policy.names(host, port)) => {
            return Err(Unreached::Refused(Refusal::Intranet));
        }
        Err(_) => {}
    }
    proxy.map_err(Unreached::Failed)?.open(host, port, is_plain_http).await.map_err(Unreached::Failed)
}

async fn connect(addresses: &[IpAddr], port: u16) -> Result<TcpStream, String> {
    // IPv4 first: many networks offer IPv6 and then drop it.
    let family = |v4: bool| addresses.iter().filter(move |address| address.is_ipv4() == v4).take(MAX_ATTEMPTS);
    let mut cause = None;
    for address in family(true).chain(family(false)) {
        match timeout(CONNECT_DEADLINE, TcpStream::connect(SocketAddr::new(*address, port))).await {
            Ok(Ok(socket)) => {
                let _ = socket.set_nodelay(true);
                return Ok(socket);
            }
            Ok(Err(error)) => cause.get_or_insert(error.to_string()),
            Err(_) => cause.get_or_insert("timed out".into()),
        };
    }
    Err(format!("cannot connect: {}", cause.as_deref().unwrap_or("the name has no address")))
}

async fn resolve(host: &Host, deadline: Duration) -> Result<Vec<IpAddr>, String> {
    let name = match host.name() {
        None => return Ok(host.address().into_iter().collect()),
        Some(_) if host.is_localhost() => return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        Some(name) => name.to_owned(),
    };
    // Outside the deadline, or a crowd of slow lookups would get a name past the check before a proxy.
    let turn = LOOKUPS.clone().acquire_owned().await;
    let lookup = tokio::spawn(async move { (lookup_host((name, 0)).await, turn).0 });
    let cause = match timeout(deadline, lookup).await {
        Ok(Ok(Ok(found))) => return Ok(found.map(|socket| socket.ip().to_canonical()).collect()),
        Ok(Ok(Err(error))) => error.to_string(),
        _ => "timed out".into(),
    };
    Err(format!("cannot resolve the name: {cause}"))
}

/// A server's own address is public, but from here its firewall does not apply. With IPv6 a home network's are too.
fn is_own(address: IpAddr) -> bool {
    match (address, outward_address(address)) {
        (IpAddr::V6(address), Some(IpAddr::V6(own))) => address.segments()[..4] == own.segments()[..4],
        (address, own) => own == Some(address),
    }
}

/// The address that this machine uses on its default route, in the same family as `like`.
fn outward_address(like: IpAddr) -> Option<IpAddr> {
    // Connecting a UDP socket picks a route and sends nothing. These two are reserved for documentation.
    let (any, far): (IpAddr, IpAddr) = match like {
        IpAddr::V4(_) => (Ipv4Addr::UNSPECIFIED.into(), Ipv4Addr::new(203, 0, 113, 1).into()),
        IpAddr::V6(_) => (Ipv6Addr::UNSPECIFIED.into(), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1).into()),
    };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect((far, 9)).ok()?;
    Some(socket.local_addr().ok()?.ip())
}
