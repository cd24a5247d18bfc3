//! Why something is refused, in words for the agent and its user, with the flag that would allow it.

use std::fmt;
use std::net::IpAddr;

use super::Rule;
use crate::Host;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Closed,
    /// Only some requests to the host are allowed. With the method and path of this one, if it was HTTP.
    Unlisted(Option<(String, String)>),
    Denied(Box<Rule>),
    /// The host belongs to this service, and the run has no clone of it.
    Uncloned(&'static str),
    ClonedPort(&'static str),
    /// The client dialled another name or an address, and this host has rules by method or path.
    Disguised,
    Garbled,
    Intranet,
    /// Loopback, link-local, metadata and the like.
    Guarded(IpAddr),
    OwnNetwork(IpAddr),
    /// What a request has that would let a server read it otherwise than the rules do.
    Ambiguous(&'static str),
    /// With the fence's own reason.
    Fenced(String),
}

impl Refusal {
    pub(crate) fn explain(&self, host: &Host, port: u16) -> String {
        match self.remedy(host, port) {
            Some(rule) => format!("{self}. To allow it, start the sandbox with --allow {rule}"),
            None => self.to_string(),
        }
    }

    /// The rule that would allow it, quoted for a shell.
    pub(crate) fn remedy(&self, host: &Host, port: u16) -> Option<String> {
        let target = |host: &Host| match (host.is_localhost(), port) {
            (true, _) => format!("localhost:{port}"),
            (false, 80 | 443) => host.bracketed(),
            (false, _) => format!("{}:{port}", host.bracketed()),
        };
        let rule = match self {
            Self::Unlisted(Some((method, path))) => for_a_shell(method, &target(host), path),
            Self::Closed | Self::Unlisted(None) | Self::Uncloned(_) | Self::Intranet => target(host),
            Self::Guarded(address) | Self::OwnNetwork(address) => match target(&Host::from(*address)) {
                rule if rule.parse().is_ok_and(|rule: Rule| rule.check_as_allowance().is_ok()) => rule,
                _ => return None,
            },
            Self::Denied(_)
            | Self::ClonedPort(_)
            | Self::Ambiguous(_)
            | Self::Disguised
            | Self::Garbled
            | Self::Fenced(_) => return None,
        };
        let quote = if rule.contains([' ', '[']) { "'" } else { "" };
        Some(format!("{quote}{rule}{quote}"))
    }
}

/// The workload chose the method and the path, and the user may paste them. So a path ends before its first odd segment.
fn for_a_shell(method: &str, target: &str, path: &str) -> String {
    let is_plain = |text: &&str| {
        (1..=64).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~%:@".contains(&byte))
    };
    let path: String =
        path.split('/').skip(1).take_while(is_plain).take(8).flat_map(|segment| ["/", segment]).collect();
    let with_method = format!("{method} {target}{path}");
    if is_plain(&method) && with_method.parse::<Rule>().is_ok() { with_method } else { format!("{target}{path}") }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closed => f.write_str("the sandbox's network is closed"),
            Self::Unlisted(_) => {
                f.write_str("only some requests to this host are allowed, and this is not one of them")
            }
            Self::Denied(rule) => write!(f, "the rule --deny '{rule}' forbids it"),
            Self::Uncloned(service) => write!(f, "it is the real {service}, which this scenario does not clone"),
            Self::ClonedPort(service) => {
                write!(f, "the {service} clone stands in for this host, and answers only on ports 80 and 443")
            }
            Self::Intranet | Self::Guarded(_) => f.write_str("it is a private, loopback or link-local address"),
            Self::Disguised => f.write_str("it has rules by method or path, and was not dialled by its own name"),
            Self::Garbled => f.write_str("the server's name could not be read from the TLS handshake"),
            Self::OwnNetwork(_) => f.write_str("it is this machine, or on its network"),
            Self::Fenced(reason) => f.write_str(reason),
            Self::Ambiguous(what) => write!(f, "the host has rules by method or path, and the request has {what}"),
        }
    }
}
