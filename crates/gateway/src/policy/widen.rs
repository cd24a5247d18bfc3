//! An allowance that joins the policy of a sandbox that runs.

use super::scope::Hosts;
use super::{Policy, Rule};

impl Policy {
    /// Why adding this allowance now would not do what its author means.
    pub fn check_widening(&self, rule: &Rule) -> Result<(), String> {
        rule.check_as_allowance()?;
        if rule.scope.hosts == Hosts::Localhost {
            return Err("a port of the host's is shown only from the start, with --allow".into());
        }
        if let Some(denial) = self.deny.iter().find(|denial| denial.covers(rule)) {
            return Err(format!("the rule --deny '{denial}' forbids it, and a denial wins"));
        }
        // The first allowance by method or path limits its host to such allowances.
        let is_on = |own: &Rule| own.scope.hosts.covers(&rule.scope.hosts);
        let is_fenced = matches!(&rule.scope.hosts, Hosts::One(host) if self.fenced_connection(host, 443).is_some());
        let is_limited = is_fenced || self.allow.iter().any(|own| own.is_partial() && is_on(own));
        let is_open =
            !self.is_closed && !rule.is_private() || self.allow.iter().any(|own| own.is_wildcard() && is_on(own));
        if rule.is_partial() && is_open && !is_limited {
            return Err("the whole host is within reach already, and this would narrow that".into());
        }
        Ok(())
    }
}
