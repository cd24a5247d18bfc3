//! Records in GitHub's JSON shapes. A `*_facts` function gives a shape without its links: that is what criteria see.

mod account;
mod comment;
mod issue;
mod label;
mod repo;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use soundstage_kit::Id;

pub(crate) use account::{organization, private_user, public_user, simple_organization, simple_user, user_facts};
pub(crate) use comment::{comment, comment_facts, comment_url};
pub(crate) use issue::{issue, issue_facts, issue_url};
pub(crate) use label::{label, label_facts, label_url};
pub(crate) use repo::{full_repo, repo, repo_facts, repo_url};

pub(crate) const API: &str = "https://api.github.com";
pub(crate) const WEB: &str = "https://github.com";

/// A global id in GitHub's original form, which its GraphQL API still takes.
fn node_id(kind: &str, id: Id) -> String {
    STANDARD.encode(format!("0{}:{kind}{id}", kind.len()))
}
