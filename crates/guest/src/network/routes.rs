//! The loopback interface and its routes. The constants are from `linux/rtnetlink.h`.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};

use super::OWN_ADDRESS;
use super::netlink::{CREATE, attribute, message, request};

const NEW_LINK: u16 = 16;
const NEW_ADDRESS: u16 = 20;
const NEW_ROUTE: u16 = 24;
const INET: u8 = 2;
const LOOPBACK: [u8; 4] = 1u32.to_ne_bytes();
/// Among an interface's flags.
pub(super) const UP: u32 = 1;

/// `ip link set lo up`
pub(crate) fn raise_loopback() -> io::Result<()> {
    match set_flags(LOOPBACK, UP) {
        // gVisor cannot change an interface, and starts with this one up.
        Err(_) if loopback_has_a_route() => Ok(()),
        result => result,
    }
}

/// `ip link set INDEX down`
pub(super) fn lower(index: u32) -> io::Result<()> {
    set_flags(index.to_ne_bytes(), 0)
}

fn set_flags(index: [u8; 4], up: u32) -> io::Result<()> {
    request(None, &[message(NEW_LINK, 0, &[&[0; 4], &index, &up.to_ne_bytes(), &UP.to_ne_bytes()])])
}

/// Connecting a UDP socket sends nothing.
fn loopback_has_a_route() -> bool {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.connect(socket.local_addr()?)).is_ok()
}

/// `ip address add OWN dev lo`, and `ip route add local default dev lo src OWN`.
///
/// Without `src`, a connection's source would be the address that it dialled, and the rule would catch the replies.
pub(super) fn route_everything_here() -> io::Result<()> {
    const ROUTE_INTERFACE: u16 = 4;
    const ROUTE_SOURCE: u16 = 7;
    const TABLE_LOCAL: u8 = 255;
    const MADE_AT_BOOT: u8 = 3;
    const SCOPE_HOST: u8 = 254;
    const TYPE_LOCAL: u8 = 2;

    let own = OWN_ADDRESS.octets();
    let header = [INET, 0, 0, 0, TABLE_LOCAL, MADE_AT_BOOT, SCOPE_HOST, TYPE_LOCAL, 0, 0, 0, 0];
    let route =
        message(NEW_ROUTE, CREATE, &[&header, &attribute(ROUTE_INTERFACE, &LOOPBACK), &attribute(ROUTE_SOURCE, &own)]);
    add_address(OWN_ADDRESS, 32)?;
    request(None, &[route])
}

/// For gVisor, which has no local routes. A loopback interface answers for the whole subnet of each of its addresses,
/// and these two subnets are everything.
pub(super) fn claim_every_address() -> io::Result<()> {
    add_address(Ipv4Addr::new(11, 0, 0, 0), 1)?;
    add_address(Ipv4Addr::new(192, 0, 0, 3), 1)
}

fn add_address(address: Ipv4Addr, prefix: u8) -> io::Result<()> {
    const ADDRESS_LOCAL: u16 = 2;
    let parts = [&[INET, prefix, 0, 0][..], &LOOPBACK, &attribute(ADDRESS_LOCAL, &address.octets())];
    request(None, &[message(NEW_ADDRESS, CREATE, &parts)])
}
