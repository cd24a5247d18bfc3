//! Dials a real host. Its name is resolved once, and the address that was checked is the one dialled.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use crate::Host;
use crate::address::is_public;
use crate::policy::Refusal;

const LOOKUP_DEADLINE: Duration = Duration::from_secs(15);
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_ATTEMPTS: usize = 3;

pub(crate) enum Unreached {
    Refused(Refusal),
    Failed(String),
}

pub(crate) async fn dial(host: &Host, port: u16) -> Result<TcpStream, Unreached> {
    let addresses =
        resolve(host).await.map_err(|cause| Unreached::Failed(format!("cannot resolve the name: {cause}")))?;
    // A name with one foot in the user's network is refused whole.
    addresses.iter().copied().try_for_each(check).map_err(Unreached::Refused)?;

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
    Err(Unreached::Failed(format!("cannot connect: {}", cause.as_deref().unwrap_or("the name has no address"))))
}

async fn resolve(host: &Host) -> Result<Vec<IpAddr>, String> {
    let Some(name) = host.name() else { return Ok(host.address().into_iter().collect()) };
    match timeout(LOOKUP_DEADLINE, lookup_host((name, 0))).await {
        Ok(Ok(found)) => Ok(found.map(|socket| socket.ip().to_canonical()).collect()),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("timed out".into()),
    }
}

fn check(address: IpAddr) -> Result<(), Refusal> {
    if !is_public(address) {
        return Err(Refusal::Private);
    }
    // A server's own address is public, but from here its firewall does not apply. With IPv6 a home network's are too.
    match (address, outward_address(address)) {
        (IpAddr::V4(address), Some(IpAddr::V4(own))) if address == own => Err(Refusal::OwnNetwork),
        (IpAddr::V6(address), Some(IpAddr::V6(own))) if address.segments()[..4] == own.segments()[..4] => {
            Err(Refusal::OwnNetwork)
        }
        _ => Ok(()),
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
