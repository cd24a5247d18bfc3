//! Which hosts a sandbox may reach, beyond its clones.

use crate::Host;

/// Whatever this allows, only public addresses are dialled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Policy {
    Open,
    /// Only these hosts. An empty list allows none.
    Closed(Vec<Host>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the sandbox's network is closed")]
    Closed,
    #[error("it is a private, loopback or link-local address, which a sandbox may not reach")]
    Private,
    #[error("it is this machine, or on its network, which a sandbox may not reach")]
    OwnNetwork,
    #[error("the {0} clone stands in for this host, and answers only on ports 80 and 443")]
    ClonedPort(&'static str),
}

impl Policy {
    /// Decided before any lookup, so that a refused name cannot carry data out through DNS.
    pub(crate) fn check(&self, host: &Host) -> Result<(), Refusal> {
        match self {
            Self::Closed(allowed) if !allowed.contains(host) => Err(Refusal::Closed),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_network_allows_exactly_what_is_listed() {
        let host = |text: &str| text.parse::<Host>().unwrap();
        let policy = Policy::Closed(vec![host("model.example")]);
        assert_eq!(policy.check(&host("MODEL.example.")), Ok(()));
        for other in ["a.model.example", "model.example.org", "xmodel.example", "1.1.1.1"] {
            assert_eq!(policy.check(&host(other)), Err(Refusal::Closed));
        }
        assert_eq!(Policy::Closed(Vec::new()).check(&host("model.example")), Err(Refusal::Closed));
    }
}
