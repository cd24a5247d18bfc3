//! A judge of some hosts' requests, from someone who knows the service behind them.

use std::fmt::Debug;

use http::request::Parts;

use super::path::Readings;
use super::{Access, Policy, Refusal};
use crate::Host;

/// On its hosts, what it admits passes even in a closed network, and nothing else passes even in an open one, unless a
/// rule allows that. Secrets go only with what it admits. A denial still wins.
pub trait Fence: Debug + Send + Sync {
    fn surrounds(&self, host: &str) -> bool;

    /// The request is over HTTPS, and its path does not climb. An error says why it is outside.
    fn admits(&self, host: &str, method: &str, path: &str, query: &str) -> Result<(), String>;
}

const HTTPS: u16 = 443;
const ONLY_HTTPS: &str = "this host is reached only over HTTPS, where each request can be checked";

impl Policy {
    fn fence_around<'a>(&'a self, host: &'a Host) -> Option<(&'a dyn Fence, &'a str)> {
        self.fence.as_deref().zip(host.name()).filter(|(fence, name)| fence.surrounds(name))
    }

    /// None if the rules alone decide.
    pub(super) fn fenced_connection(&self, host: &Host, port: u16) -> Option<Result<Access, Refusal>> {
        self.fence_around(host)?;
        match port {
            HTTPS => Some(Ok(Access::ByRequest)),
            _ if self.allowances(host, port).next().is_some() => None,
            _ => Some(Err(Refusal::Fenced(ONLY_HTTPS.into()))),
        }
    }

    /// None if the host has no fence.
    pub(super) fn fenced_request(&self, host: &Host, port: u16, head: &Parts) -> Option<Result<(), String>> {
        let (fence, name) = self.fence_around(host)?;
        let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
        Some(match port == HTTPS && Readings::of(path).is_some() {
            true => fence.admits(name, head.method.as_str(), path, query),
            false => Err(ONLY_HTTPS.into()),
        })
    }

    /// For a request that passes.
    pub(crate) fn may_carry_secrets(&self, host: &Host, port: u16, head: &Parts) -> bool {
        self.fenced_request(host, port, head).is_none_or(|verdict| verdict.is_ok())
    }
}
