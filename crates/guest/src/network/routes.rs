//! The loopback interface and its routes. The constants are from `linux/rtnetlink.h`.

use std::io;

use super::OWN_ADDRESS;
use super::netlink::{CREATE, attribute, message, request};

const NEW_LINK: u16 = 16;
const NEW_ADDRESS: u16 = 20;
const NEW_ROUTE: u16 = 24;
const INET: u8 = 2;
const LOOPBACK: [u8; 4] = 1u32.to_ne_bytes();

/// `ip link set lo up`
pub(crate) fn raise_loopback() -> io::Result<()> {
    const UP: [u8; 4] = 1u32.to_ne_bytes();
    request(None, &[message(NEW_LINK, 0, &[&[0; 4], &LOOPBACK, &UP, &UP])])
}

/// `ip address add OWN dev lo`, and `ip route add local default dev lo src OWN`.
///
/// Without `src`, a connection's source would be the address that it dialled, and the rule would catch the replies.
pub(super) fn route_everything_here() -> io::Result<()> {
    const ADDRESS_LOCAL: u16 = 2;
    const ROUTE_INTERFACE: u16 = 4;
    const ROUTE_SOURCE: u16 = 7;
    const TABLE_LOCAL: u8 = 255;
    const MADE_AT_BOOT: u8 = 3;
    const SCOPE_HOST: u8 = 254;
    const TYPE_LOCAL: u8 = 2;

    let own = OWN_ADDRESS.octets();
    let address = message(NEW_ADDRESS, CREATE, &[&[INET, 32, 0, 0], &LOOPBACK, &attribute(ADDRESS_LOCAL, &own)]);
    let header = [INET, 0, 0, 0, TABLE_LOCAL, MADE_AT_BOOT, SCOPE_HOST, TYPE_LOCAL, 0, 0, 0, 0];
    let route =
        message(NEW_ROUTE, CREATE, &[&header, &attribute(ROUTE_INTERFACE, &LOOPBACK), &attribute(ROUTE_SOURCE, &own)]);
    request(None, &[address, route])
}
