//! What the user has said about a sandbox's network.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use soundstage_gateway::{Policy, Route, Rule};

use crate::github::{Repositories, Repository};
use crate::secrets::{Declared, MODEL_KEYS};
use crate::{Net, Options, Services, Settings};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Network {
    /// A named sandbox stores this in its record.
    #[serde(skip)]
    pub(crate) net: Net,
    pub(crate) allow: Vec<Rule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unvouched: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
    pub(crate) routes: Vec<Route>,
    pub(crate) secrets: Vec<Declared>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) repositories: Vec<Repository>,
    /// It was open, and a scenario has closed it to all but the model providers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) spares_models: bool,
    /// Whether the services in `off_limits` are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) avoids_production: bool,
    #[serde(skip)]
    pub(crate) off_limits: Services,
}

impl Network {
    pub(crate) fn new(settings: &Settings, secrets: Vec<Declared>) -> Self {
        let (allow, deny, routes) = (settings.allow.clone(), settings.deny.clone(), settings.routes.clone());
        let (net, unvouched) = (settings.net.unwrap_or_default(), settings.unvouched.clone());
        Self {
            net,
            allow,
            unvouched,
            deny,
            routes,
            secrets,
            repositories: settings.github_repos.clone(),
            ..Self::default()
        }
    }

    /// With none, there is no gateway.
    pub(crate) fn policy(&self) -> Option<Policy> {
        (self.net != Net::None).then(|| Policy {
            is_closed: self.net == Net::Closed,
            allow: self.allow.clone(),
            unvouched: self.unvouched.clone(),
            spared: model_providers().filter(|_| self.spares_models).filter_map(|host| host.parse().ok()).collect(),
            deny: self.deny.clone(),
            off_limits: self.off_limits,
            fence: (!self.repositories.is_empty()).then(|| Arc::new(Repositories(self.repositories.clone())) as _),
        })
    }

    /// In order: the ports of the host's loopback that are shown inside, or the others that rules and routes name.
    pub(crate) fn ports(&self, of_the_host: bool) -> Vec<u16> {
        let routed = self.routes.iter().filter_map(|route| Some((route.only_port()?, false)));
        let named = Vec::from_iter(self.policy().iter().flat_map(Policy::ports).chain(routed));
        let ports = named.into_iter().filter(|(_, is_hosts)| *is_hosts == of_the_host).map(|(port, _)| port);
        ports.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The options that only a gateway can honour, as flags.
    pub(crate) fn flags(&self) -> impl Iterator<Item = &'static str> {
        let counts =
            [self.repositories.len(), self.deny.len(), self.allow.len(), self.routes.len(), self.secrets.len()];
        ["--github-repo", "--deny", "--allow", "--route", "--secret"]
            .into_iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0)
            .map(|(flag, _)| flag)
    }

    /// About options that cannot have the effect that they seem to have.
    pub(crate) fn notices(&self) -> Vec<String> {
        let Some(policy) = self.policy() else {
            let idle = self.flags().filter(|flag| *flag != "--deny");
            return idle.map(|flag| format!("{flag} has no effect with --net none")).collect();
        };
        let barred = |Declared { grant, is_asked_for, .. }: &Declared| {
            let hosts =
                Some(grant.out_of_reach(&policy).join(", ")).filter(|hosts| *is_asked_for && !hosts.is_empty())?;
            Some(format!(
                "{} is for {hosts}, which the sandbox cannot reach: --secret does not imply --allow",
                grant.name()
            ))
        };
        self.secrets.iter().filter_map(barred).collect()
    }
}

/// The hosts of the model providers.
pub fn model_providers() -> impl Iterator<Item = &'static str> {
    MODEL_KEYS.iter().filter_map(|grant| grant.split(['=', ',']).nth(1))
}

impl Options {
    /// An open network keeps only the model providers, beside what the user allows.
    pub fn close_network(&mut self) {
        if self.network.net == Net::Open {
            self.network.net = Net::Closed;
            self.network.spares_models = true;
        }
    }

    /// Those of these services that have no clone here are refused, unless `--allow` names their hosts.
    pub fn keep_from_production(&mut self, services: Services) {
        (self.network.avoids_production, self.network.off_limits) = (true, services);
    }
}
