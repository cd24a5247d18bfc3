//! A set of hosts and a port, as rules, secrets and routes name them.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use crate::Host;
use crate::address::effective;

const FORM: &str = "expected a host such as api.example.com, *.example.com, 10.0.0.0/8 or localhost:8080";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    pub(crate) hosts: Hosts,
    /// With none, every port.
    pub(crate) port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Hosts {
    Any,
    /// The user's own machine, however it is spelled.
    Localhost,
    One(Host),
    /// Every name below this one, but not itself.
    Below(String),
    Network(IpAddr, u32),
}

impl Scope {
    pub(crate) fn holds(&self, host: &Host, port: u16) -> bool {
        self.port.is_none_or(|own| own == port) && self.hosts.holds(host)
    }
}

impl Hosts {
    pub(crate) fn holds(&self, host: &Host) -> bool {
        let address = host.address().map(effective);
        match self {
            Self::Any => true,
            Self::Localhost => host.is_localhost(),
            Self::One(one) => one == host || address.is_some() && one.address().map(effective) == address,
            Self::Below(parent) => {
                host.name().and_then(|name| name.strip_suffix(parent)).is_some_and(|front| front.ends_with('.'))
            }
            Self::Network(network, length) => match (network, address) {
                (IpAddr::V4(network), Some(IpAddr::V4(address))) => {
                    (network.to_bits() ^ address.to_bits()).leading_zeros() >= *length
                }
                (IpAddr::V6(network), Some(IpAddr::V6(address))) => {
                    (network.to_bits() ^ address.to_bits()).leading_zeros() >= *length
                }
                _ => false,
            },
        }
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (Self::Localhost, Self::Localhost) => true,
            (_, Self::One(host)) => self.holds(host),
            (Self::Below(own), Self::Below(other)) => own == other || other.ends_with(&format!(".{own}")),
            (Self::Network(_, own), Self::Network(network, length)) => own <= length && self.holds(&(*network).into()),
            _ => false,
        }
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let host = |text: &str| match text.parse::<Host>() {
            Err(_) if !text.is_ascii() => Err("write an international name in its xn-- form"),
            Err(_) if text.contains('*') => Err("a wildcard is `*` alone, or `*.` before a name"),
            host => host.map_err(|_| FORM),
        };
        if text == "*" {
            return Ok(Self::Any);
        }
        if let Some(parent) = text.strip_prefix("*.") {
            return Ok(Self::Below(host(parent)?.name().ok_or(FORM)?.into()));
        }
        let Some((network, length)) = text.split_once('/') else {
            return host(text).map(|host| if host.is_localhost() { Self::Localhost } else { Self::One(host) });
        };
        let network = host(network)?.address().ok_or(FORM)?;
        let whole = if network.is_ipv4() { 32 } else { 128 };
        match length.parse() {
            Ok(length) if length < whole => Ok(Self::Network(network, length)),
            Ok(length) if length == whole => Self::parse(&network.to_string()),
            _ => Err("a network's length is at most 32, or 128 for IPv6"),
        }
    }
}

impl FromStr for Scope {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An IPv6 address needs its brackets only before a port.
        let ends_a_host = |front: &str| !front.contains(':') || front.ends_with(']') || front.contains('/');
        let Some((hosts, port)) = text.rsplit_once(':').filter(|(front, _)| ends_a_host(front)) else {
            return Ok(Self { hosts: Hosts::parse(text)?, port: None });
        };
        let number = port.parse().ok().filter(|number| *number != 0 && !port.starts_with('+'));
        let port = if port == "*" { None } else { Some(number.ok_or("expected a port from 1 to 65535")?) };
        Ok(Self { hosts: Hosts::parse(hosts)?, port })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::Any => f.write_str("*"),
            Hosts::Localhost => f.write_str("localhost"),
            Hosts::One(host) => f.write_str(&host.bracketed()),
            Hosts::Below(parent) => write!(f, "*.{parent}"),
            Hosts::Network(network, length) => write!(f, "{network}/{length}"),
        }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}
