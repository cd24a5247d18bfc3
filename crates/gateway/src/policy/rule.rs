//! One `--allow` or `--deny`: `[METHOD[,METHOD] ]HOST[:PORT][/PATH]`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::path::PathPattern;
use super::scope::{Hosts, Scope};
use crate::Host;

const METHODS: &[&str] = &[
    "GET",
    "HEAD",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "OPTIONS",
    "TRACE",
    "QUERY",
    "PROPFIND",
    "PROPPATCH",
    "MKCOL",
    "COPY",
    "MOVE",
    "LOCK",
    "UNLOCK",
    "REPORT",
    "SEARCH",
    "PURGE",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Rule {
    /// With none, every method.
    methods: Vec<&'static str>,
    pub(crate) scope: Scope,
    pub(crate) path: Option<PathPattern>,
}

impl Rule {
    /// Rules with commas between them.
    pub fn list(text: &str) -> Result<Vec<Self>, &'static str> {
        let (mut rules, mut methods) = (Vec::new(), String::new());
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            match method(part) {
                Some(_) => methods.extend([part, ","]),
                None => rules.push((std::mem::take(&mut methods) + part).parse()?),
            }
        }
        if rules.is_empty() || !methods.is_empty() {
            Err("expected a host, such as api.example.com")
        } else {
            Ok(rules)
        }
    }

    /// Why it would not do what its author means by allowing it.
    pub fn check_as_allowance(&self) -> Result<(), &'static str> {
        let is_loopback = |address: std::net::IpAddr| address.is_loopback() || address.is_unspecified();
        match (&self.scope.hosts, self.scope.port) {
            (Hosts::Localhost, None) => Err("name one of the host's ports, such as localhost:11434"),
            (Hosts::One(host), _) if host.address().is_some_and(is_loopback) => {
                Err("inside, that address is the sandbox's own; a port of the host's is localhost:PORT")
            }
            (Hosts::Network(network, 8..), _) if network.is_loopback() => {
                Err("inside, those addresses are the sandbox's own; a port of the host's is localhost:PORT")
            }
            _ => Ok(()),
        }
    }

    /// Whether it is plain that this allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let has_port = self.scope.port.is_none_or(|port| other.scope.port == Some(port));
        self == other || !self.is_partial() && has_port && self.scope.hosts.covers(&other.scope.hosts)
    }

    /// Whether allowing this could undo what `other` does by allowing only some requests to a host.
    pub fn may_widen(&self, other: &Self) -> bool {
        let (own, others) = (&self.scope.hosts, &other.scope.hosts);
        other.is_partial() && (own.covers(others) || others.covers(own))
    }

    /// Whether it names an address that is not public, or a whole network.
    pub fn is_private(&self) -> bool {
        match &self.scope.hosts {
            Hosts::Localhost | Hosts::Network(..) => true,
            Hosts::One(host) => host.address().is_some_and(|address| !crate::address::is_public(address)),
            Hosts::Any | Hosts::Below(_) => false,
        }
    }

    /// Whether only a look at each request can tell if it applies.
    pub(crate) fn is_partial(&self) -> bool {
        !self.methods.is_empty() || self.path.is_some()
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.scope.hosts, Hosts::Any | Hosts::Below(_))
    }

    pub(crate) fn has_method(&self, method: &str) -> bool {
        let has = |method| self.methods.contains(&method);
        self.methods.is_empty() || has(method) || method == "HEAD" && has("GET")
    }
}

fn method(word: &str) -> Option<&'static str> {
    METHODS.iter().copied().find(|method| method.eq_ignore_ascii_case(word))
}

impl FromStr for Rule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (methods, target) = text.trim().rsplit_once(char::is_whitespace).unwrap_or(("", text.trim()));
        let words = methods.split([',', '|', ' ', '\t']).filter(|word| !word.is_empty() && *word != "*");
        let methods = words.map(method).collect::<Option<_>>();
        let methods = methods.ok_or("expected [METHOD ]HOST[:PORT][/PATH], and commas between rules")?;
        let (default_port, target) = match target.split_once("://") {
            None => (None, target),
            Some((scheme, rest)) => match scheme.to_ascii_lowercase().as_str() {
                "https" | "wss" => (Some(443), rest),
                "http" | "ws" => (Some(80), rest),
                _ => return Err("write HOST:PORT, with no scheme"),
            },
        };
        let (scope, path) = target.split_at(start_of_path(target));
        let mut scope: Scope = scope.parse()?;
        scope.port = scope.port.or(default_port);
        let is_everything = path.split('/').all(|segment| ["", "**"].contains(&segment)) || path == "/*";
        Ok(Self { methods, scope, path: (!is_everything).then(|| path.parse()).transpose()? })
    }
}

/// After an address with no port, a number is a network's length.
fn start_of_path(target: &str) -> usize {
    let mut slashes = target.match_indices('/').map(|(at, _)| at);
    let Some(first) = slashes.next() else { return target.len() };
    let second = slashes.next().unwrap_or(target.len());
    let is_address = target[..first].parse::<Host>().is_ok_and(|host| host.address().is_some());
    let length = target[first + 1..second].split(':').next().unwrap_or_default();
    if is_address && length.parse::<u32>().is_ok() { second } else { first }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.methods.is_empty() {
            write!(f, "{} ", self.methods.join(","))?;
        }
        let path = self.path.as_ref().map(ToString::to_string).unwrap_or_default();
        let (scope, whole) = (self.scope.to_string(), format!("{}{path}", self.scope));
        // Or the path would read back as a network's length.
        if start_of_path(&whole) > scope.len() { write!(f, "{scope}:*{path}") } else { f.write_str(&whole) }
    }
}

stored_as_text!(Rule);
