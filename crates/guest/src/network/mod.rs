//! The sandbox has loopback and nothing else. Every address is routed to it, every name gets an address of its own,
//! and one rule hands each outbound TCP connection to the guest, which carries it to the gateway.

mod dns;
mod netlink;
mod redirect;
mod routes;
pub(crate) mod seal;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddrV4};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rustix::net::sockopt::{ip_original_dst, set_socket_linger};
use soundstage_wire::message::{NAME_SERVER, Ready, Rights, Setup};
use soundstage_wire::{Link, MAX_STREAMS, Open, Stream, relay};
use tokio::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::spawn_local;

use self::dns::Names;
pub(crate) use self::routes::raise_loopback;
use crate::failed_to;

/// The source of outbound connections, from a block reserved for use inside one host (RFC 7335). Without an address
/// outside 127/8, glibc's `AI_ADDRCONFIG` lookups fail.
const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 0, 2);
/// Where caught connections land: on a port that no server of the workload will want.
const CATCHER: SocketAddrV4 = SocketAddrV4::new(NAME_SERVER, 1);
const FALLBACK_PORTS: [u16; 2] = [80, 443];
/// More connections wait in the backlog. The margin is for streams that we have closed and the host has not yet.
const MAX_CONNECTIONS: usize = MAX_STREAMS - 32;

struct Carrier {
    link: Link,
    is_translated: bool,
    host_ports: Vec<u16>,
    names: RefCell<Names>,
    room: Arc<Semaphore>,
}

pub(crate) fn catch_connections(link: &Link, setup: &Setup) -> io::Result<Ready> {
    let is_sealed = setup.rights == Rights::NeverHad;
    let catches_all = if is_sealed { seal::is_redirected() } else { route()? && redirect::install().is_ok() };
    let carrier = Rc::new(Carrier {
        link: link.clone(),
        is_translated: is_sealed && catches_all,
        host_ports: setup.host_ports.clone(),
        names: RefCell::default(),
        room: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
    });

    let name_server = std::net::UdpSocket::bind((NAME_SERVER, 53)).map_err(failed_to("listen for DNS"))?;
    name_server.set_nonblocking(true)?;
    spawn_local(answer_lookups(UdpSocket::from_std(name_server)?, carrier.clone()));

    let at = |address: Ipv4Addr| move |port: &u16| SocketAddrV4::new(address, *port);
    let (addresses, ready): (Vec<_>, _) = match catches_all {
        true => (setup.host_ports.iter().map(at(Ipv4Addr::LOCALHOST)).chain([CATCHER]).collect(), Ready::Yes),
        false => {
            let ports: BTreeSet<_> =
                FALLBACK_PORTS.iter().chain(&setup.allowed_ports).chain(&setup.host_ports).collect();
            let addresses = ports.iter().copied().map(at(Ipv4Addr::UNSPECIFIED)).collect();
            (addresses, Ready::OnlyPorts(ports.into_iter().copied().collect()))
        }
    };
    // Node tries only the first address of `localhost`, which may be this one. The kernel may have no IPv6.
    for listener in setup.host_ports.iter().flat_map(|port| std::net::TcpListener::bind((Ipv6Addr::LOCALHOST, *port))) {
        listener.set_nonblocking(true)?;
        spawn_local(accept(TcpListener::from_std(listener)?, carrier.clone()));
    }
    for address in addresses {
        let listener =
            listen(address, address == CATCHER && !is_sealed).map_err(failed_to("listen for connections"))?;
        spawn_local(accept(listener, carrier.clone()));
    }
    Ok(ready)
}

/// False on a kernel that can have no rule for them.
fn route() -> io::Result<bool> {
    if routes::route_everything_here().is_ok() {
        return Ok(true);
    }
    routes::claim_every_address().map(|()| false).map_err(failed_to("route addresses to loopback"))
}

fn listen(address: SocketAddrV4, is_transparent: bool) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    if is_transparent {
        socket2::SockRef::from(&socket).set_ip_transparent_v4(true)?;
    }
    socket.bind(address.into())?;
    socket.listen(4096)
}

async fn answer_lookups(socket: UdpSocket, carrier: Rc<Carrier>) {
    let mut query = [0; 1500];
    loop {
        let Ok((length, client)) = socket.recv_from(&mut query).await else { continue };
        let reply = carrier.names.borrow_mut().answer(&query[..length]);
        if let Some(reply) = reply {
            let _ = socket.send_to(&reply, client).await;
        }
    }
}

async fn accept(listener: TcpListener, carrier: Rc<Carrier>) {
    while let Ok(permit) = carrier.room.clone().acquire_owned().await {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of descriptors, most likely. The connection waits in the backlog.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        // Opened at once, so that the host hears of it before it hears that the command has ended.
        let stream = carrier.destination(&socket).map(|open| carrier.link.open(&open));
        spawn_local(async move {
            carry(socket, stream).await;
            drop(permit);
        });
    }
}

async fn carry(mut socket: TcpStream, stream: Option<Stream>) {
    let _ = socket.set_nodelay(true);
    let carried = match stream {
        Some(stream) => relay(stream, &mut socket).await.is_ok(),
        None => false,
    };
    if !carried {
        // A reset, so that the client cannot take a failure for the end of the data.
        let _ = set_socket_linger(&socket, Some(Duration::ZERO));
    }
}

impl Carrier {
    /// A caught socket's own address is the one that the client dialled, unless it was translated.
    fn destination(&self, socket: &TcpStream) -> Option<Open> {
        let original = self.is_translated.then(|| ip_original_dst(socket).ok()).flatten();
        let dialled = original.map(Into::into).or(socket.local_addr().ok())?;
        if dialled.ip().is_loopback() && self.host_ports.contains(&dialled.port()) {
            return Some(Open::Connection { host: "localhost".into(), port: dialled.port() });
        }
        let IpAddr::V4(address) = dialled.ip() else { return None };
        if address.is_loopback() || address == OWN_ADDRESS {
            return None;
        }
        let host = self.names.borrow().name(address).map_or_else(|| address.to_string(), str::to_owned);
        Some(Open::Connection { host, port: dialled.port() })
    }
}
