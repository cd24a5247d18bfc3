//! `allow`: more hosts for a sandbox that exists. Its keeper's socket and its record are where no sandbox can see.

use soundstage_gateway::Rule;

use super::Named;
use super::protocol::Request;
use crate::Error;

impl Named {
    /// They last as long as the sandbox does. If one will not do, none is added.
    pub async fn allow(&self, rules: &[Rule]) -> Result<(), Error> {
        let _gate = self.gate()?;
        let mut record = self.record()?;
        let refuse = |problem: &str| Err(Error::Invalid(format!("{} {problem}", self.name)));
        let network = &mut record.options.network;
        let Some(policy) = network.policy() else { return refuse("has --net none, so it has no gateway to widen") };
        if matches!(record.options.backend, Some(crate::backend::Backend::Local)) {
            return refuse("is on the `local` backend, which has no gateway to widen");
        }
        for rule in rules {
            policy.check_widening(rule).map_err(|reason| Error::Invalid(format!("cannot allow {rule}: {reason}")))?;
        }
        let new = Vec::from_iter(rules.iter().filter(|rule| !network.allow.contains(rule)).cloned());
        network.allow.extend(new.iter().cloned());
        if let Some(mut keeper) = self.settle().await? {
            match keeper.ask(&Request::Allow(new)).await {
                Err(Error::Lost(_)) => {
                    return refuse("is ending, or an older Soundstage runs it; stop it, and try again");
                }
                reply => reply?.notices()?,
            };
        }
        record.write(&self.folder).map_err(self.failed())
    }
}
