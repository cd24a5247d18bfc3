//! What a sandbox may reach, beyond its clones and routes. Nothing here touches the network.
//!
//! There are three questions, in this order: about a name, before it is looked up; about each address that it has; and,
//! if a rule has a method or a path, about each request.

mod fence;
mod path;
mod refusal;
mod rule;
pub(crate) mod scope;
#[cfg(test)]
mod tests;
mod widen;

use std::net::IpAddr;
use std::sync::Arc;

use http::request::Parts;
use soundstage_kit::Service;

pub use self::fence::Fence;
use self::path::Readings;
pub(crate) use self::refusal::Refusal;
pub use self::rule::Rule;
use self::scope::Hosts;
use crate::Host;
use crate::address::{is_intranet, is_public};

/// Some frameworks obey these in place of the request's own method or path.
const OVERRIDES: &[&str] =
    &["x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url"];

/// The default is an open network.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Only what is allowed passes. An empty list allows nothing.
    pub is_closed: bool,
    pub allow: Vec<Rule>,
    /// Those among them that are a stranger's, and so open nothing that is private.
    pub unvouched: Vec<Rule>,
    /// For these hosts, a closed network is as an open one.
    pub spared: Vec<Host>,
    /// These win.
    pub deny: Vec<Rule>,
    /// The real hosts of these services are refused, unless a rule names them.
    pub off_limits: &'static [&'static dyn Service],
    pub fence: Option<Arc<dyn Fence>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Whole,
    ByRequest,
}

impl Policy {
    /// The ports that rules name, each with whether it is on the host's loopback.
    pub fn ports(&self) -> impl Iterator<Item = (u16, bool)> {
        let port = |rule: &Rule| Some((rule.scope.port?, rule.scope.hosts == Hosts::Localhost && self.trusts(rule)));
        self.allow.iter().filter_map(port)
    }

    /// Decided before any lookup, so that a refused name cannot carry data out through DNS.
    pub(crate) fn connection(&self, host: &Host, port: u16) -> Result<Access, Refusal> {
        if let Some(rule) = self.deny.iter().find(|rule| !rule.is_partial() && rule.scope.holds(host, port)) {
            return Err(Refusal::Denied(rule.clone().into()));
        }
        if let Some(verdict) = self.fenced_connection(host, port) {
            return verdict;
        }
        let is_partly_denied = self.deny.iter().any(|rule| rule.scope.holds(host, port));
        let is_partly_allowed = self.allowances(host, port).next().is_some();
        match self.default_refusal(host) {
            Some(refusal) if !is_partly_allowed => Err(refusal),
            Some(_) if self.allowances(host, port).all(Rule::is_partial) => Ok(Access::ByRequest),
            _ if is_partly_denied => Ok(Access::ByRequest),
            _ => Ok(Access::Whole),
        }
    }

    /// `is_own` says that the address is this machine's, or on its IPv6 network.
    pub(crate) fn address(&self, host: &Host, port: u16, address: IpAddr, is_own: bool) -> Result<(), Refusal> {
        let found = Host::from(address);
        // That includes a denial of some requests, by which those under another name would not be judged.
        let is_escaped = |rule: &&Rule| rule.scope.holds(&found, port) && !rule.scope.holds(host, port);
        self.deny.iter().find(is_escaped).map_or(Ok(()), |rule| Err(Refusal::Denied(rule.clone().into())))?;
        let is_ordinary = is_public(address) || is_intranet(address);
        // A rule for some requests to an address is enforced only when the client dials that address.
        let names_the_address = |rule: &Rule| {
            let is_exact = match rule.scope.hosts {
                Hosts::Localhost | Hosts::One(_) => true,
                Hosts::Network(..) => is_ordinary,
                Hosts::Any | Hosts::Below(_) => false,
            };
            is_exact && rule.scope.holds(&found, port) && (!rule.is_partial() || rule.scope.holds(host, port))
        };
        match () {
            () if self.allow.iter().any(|rule| names_the_address(rule) && self.trusts(rule)) => Ok(()),
            // Whoever owns an allowed name chooses its address, so a name never leads to these.
            () if !is_ordinary => Err(Refusal::Guarded(address)),
            () if is_own => Err(Refusal::OwnNetwork(address)),
            () if is_public(address) || self.names(host, port) => Ok(()),
            () => Err(Refusal::Intranet),
        }
    }

    /// For a connection whose access is by request.
    pub(crate) fn request(&self, host: &Host, port: u16, head: &Parts) -> Result<(), Refusal> {
        let path = Readings::of(head.uri.path()).ok_or(Refusal::Ambiguous("`.` or `..` in its path"))?;
        let mut query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        if head.headers.keys().any(|name| OVERRIDES.contains(&name.as_str().replace('_', "-").as_str()))
            || query.any(|(name, _)| name == "_method")
        {
            return Err(Refusal::Ambiguous("something that overrides them"));
        }
        let method = head.method.as_str();
        let denies = |rule: &&Rule| {
            rule.scope.holds(host, port)
                && rule.has_method(&method.to_ascii_uppercase())
                && rule.path.as_ref().is_none_or(|pattern| pattern.may_cover(&path))
        };
        let allows =
            |rule: &Rule| rule.has_method(method) && rule.path.as_ref().is_none_or(|own| own.surely_covers(&path));
        match (self.deny.iter().find(denies), self.fenced_request(host, port, head)) {
            (Some(rule), _) => Err(Refusal::Denied(rule.clone().into())),
            _ if self.allowances(host, port).any(allows) => Ok(()),
            (None, Some(verdict)) => verdict.map_err(Refusal::Fenced),
            (None, None) if self.default_refusal(host).is_none() => Ok(()),
            (None, None) => Err(Refusal::Unlisted(Some((method.into(), head.uri.path().into())))),
        }
    }

    /// Whether a name in a TLS handshake could be one that is refused.
    pub(crate) fn refuses_names(&self) -> bool {
        self.is_closed || !self.deny.is_empty() || self.fence.is_some()
    }

    /// Whether a rule allows this very host, and not by a wildcard.
    pub(crate) fn names(&self, host: &Host, port: u16) -> bool {
        self.allowances(host, port).any(|rule| matches!(rule.scope.hosts, Hosts::One(_)) && self.trusts(rule))
    }

    fn trusts(&self, rule: &Rule) -> bool {
        !self.unvouched.contains(rule)
    }

    /// Why a connection that is not HTTP is refused, where access is by request.
    pub(crate) fn unread(&self, host: &Host, port: u16) -> Refusal {
        let denial = self.deny.iter().find(|rule| rule.scope.holds(host, port));
        denial.map_or(Refusal::Unlisted(None), |rule| Refusal::Denied(rule.clone().into()))
    }

    /// What becomes of whatever no rule allows.
    fn default_refusal(&self, host: &Host) -> Option<Refusal> {
        let is_limited = self.allow.iter().any(|rule| rule.is_partial() && rule.scope.hosts.holds(host));
        let is_closed = self.is_closed && !self.spared.contains(host);
        let real = self.owner(host).map(Refusal::Uncloned);
        real.or(is_limited.then_some(Refusal::Unlisted(None))).or(is_closed.then_some(Refusal::Closed))
    }

    fn allowances(&self, host: &Host, port: u16) -> impl Iterator<Item = &Rule> {
        let needs_naming = self.owner(host).is_some();
        let is_private = host.is_localhost() || host.address().is_some_and(|address| !is_public(address));
        // Or a rule for a few requests would admit a private host, and a wildcard then allow all the rest.
        let is_singled_out =
            self.allow.iter().any(|rule| rule.is_partial() && !rule.is_wildcard() && rule.scope.hosts.holds(host));
        let counts = move |rule: &&Rule| match rule.scope.hosts {
            Hosts::Any if needs_naming => false,
            _ => !(rule.is_wildcard() && is_singled_out && (is_private || !rule.is_partial())),
        };
        self.allow.iter().filter(move |rule| rule.scope.holds(host, port)).filter(counts)
    }

    fn owner(&self, host: &Host) -> Option<&'static str> {
        let name = host.name()?;
        self.off_limits.iter().find(|service| service.answers(name)).map(|service| service.name())
    }
}
