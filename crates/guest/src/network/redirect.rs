//! The one nftables rule, on the prerouting hook:
//!
//! ```text
//! ip protocol tcp  ip daddr != 127.0.0.0/8  ip daddr != OWN_ADDRESS  tproxy to CATCHER
//! ```
//!
//! `tproxy` picks the socket and leaves the packet alone, so the destination survives, every port is caught, and all
//! of them stay free for the workload's own servers. But its socket takes a capability that the guest in a pod
//! never has, so there the rule is `dnat` on the output hook, and the kernel is asked for the destination.
//!
//! Attribute numbers are from `linux/netfilter/nf_tables.h`.

use std::io;

use rustix::net::netlink::NETFILTER;

use super::netlink::{CREATE, attribute, message, nested, request};
use super::{CATCHER, OWN_ADDRESS};

const NAME: &[u8] = b"soundstage\0";
const TABLES: u16 = 10;
const IPV4: u8 = 2;
const EQUAL: u32 = 0;
const NOT_EQUAL: u32 = 1;

pub(super) fn install() -> io::Result<()> {
    const PREROUTING: u32 = 0;
    const MANGLE_PRIORITY: i32 = -150;
    let action = expression(b"tproxy\0", &[number(1, IPV4.into()), number(2, 1), number(3, 2)]);
    add_rule(b"filter\0", PREROUTING, MANGLE_PRIORITY, action)
}

pub(super) fn translate() -> io::Result<()> {
    const OUTPUT: u32 = 3;
    const DESTINATION_PRIORITY: i32 = -100;
    const DESTINATION: u32 = 1;
    let action = expression(b"nat\0", &[number(1, DESTINATION), number(2, IPV4.into()), number(3, 1), number(5, 2)]);
    add_rule(b"nat\0", OUTPUT, DESTINATION_PRIORITY, action)
}

/// `action` finds the catcher's address in register 1, and its port in register 2.
fn add_rule(kind_of_chain: &[u8], hook: u32, priority: i32, action: Vec<u8>) -> io::Result<()> {
    const BEGIN: u16 = 16;
    const END: u16 = 17;
    const NEW_TABLE: u16 = 0;
    const NEW_CHAIN: u16 = 3;
    const NEW_RULE: u16 = 6;
    const PROTOCOL_OFFSET: u32 = 9;
    const DESTINATION_OFFSET: u32 = 16;
    const TCP: u8 = 6;

    let hook = nested(4, &[number(1, hook), attribute(2, &priority.to_be_bytes())]);
    let rule = [
        compare(PROTOCOL_OFFSET, EQUAL, &[TCP]),
        compare(DESTINATION_OFFSET, NOT_EQUAL, &[127]),
        compare(DESTINATION_OFFSET, NOT_EQUAL, &OWN_ADDRESS.octets()),
        load(1, &CATCHER.ip().octets()),
        load(2, &CATCHER.port().to_be_bytes()),
        action,
    ];
    let boundary = |kind| message(kind, 0, &[&[0, 0], &TABLES.to_be_bytes()]);
    let create = |kind: u16, attributes: &[Vec<u8>]| {
        message(TABLES << 8 | kind, CREATE, &[&[IPV4, 0, 0, 0], &attributes.concat()])
    };
    let batch = [
        boundary(BEGIN),
        create(NEW_TABLE, &[attribute(1, NAME)]),
        create(NEW_CHAIN, &[attribute(1, NAME), attribute(3, NAME), hook, attribute(7, kind_of_chain)]),
        create(NEW_RULE, &[attribute(1, NAME), attribute(2, NAME), nested(4, &rule)]),
        boundary(END),
    ];
    request(Some(NETFILTER), &batch)
}

/// Goes on only if the bytes at `offset` in the IP header stand in `relation` to `value`.
fn compare(offset: u32, relation: u32, value: &[u8]) -> Vec<u8> {
    const REGISTER: u32 = 1;
    const IP_HEADER: u32 = 1;
    let read = [number(1, REGISTER), number(2, IP_HEADER), number(3, offset), number(4, value.len() as u32)];
    let test = [number(1, REGISTER), number(2, relation), nested(3, &[attribute(1, value)])];
    [expression(b"payload\0", &read), expression(b"cmp\0", &test)].concat()
}

fn load(register: u32, value: &[u8]) -> Vec<u8> {
    expression(b"immediate\0", &[number(1, register), nested(2, &[attribute(1, value)])])
}

fn expression(name: &[u8], attributes: &[Vec<u8>]) -> Vec<u8> {
    nested(1, &[attribute(1, name), nested(2, attributes)])
}

fn number(kind: u16, value: u32) -> Vec<u8> {
    attribute(kind, &value.to_be_bytes())
}
