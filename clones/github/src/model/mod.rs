//! GitHub's records and the rules that hold between them. Nothing here knows of HTTP paths or JSON shapes.

mod access;
mod account;
mod comment;
mod issue;
mod label;
mod repo;

use imbl::OrdMap;
use soundstage_kit::{Id, Part, Table, parts};

pub(crate) use access::{Permission, Viewer, is_token};
pub(crate) use account::{Account, Organization, Profile, Role};
pub(crate) use comment::Comment;
pub(crate) use issue::{Issue, LockReason, State, StateReason};
pub(crate) use label::{Label, LabelFields};
pub(crate) use repo::{Repo, Settings};

#[derive(Clone)]
pub(crate) struct GitHub {
    /// Users and organizations, which share one range of ids and one space of names.
    pub(crate) accounts: Table<Account>,
    pub(crate) repos: Table<Repo>,
    pub(crate) issues: Table<Issue>,
    pub(crate) comments: Table<Comment>,
    pub(crate) labels: Table<Label>,
    /// By login in lower case.
    logins: OrdMap<String, Id>,
    /// By owner and name in lower case. A former name stays until another repository takes it.
    repo_names: OrdMap<(Id, String), Id>,
    tokens: OrdMap<String, Id>,
}

pub(crate) const PARTS: &[Part<GitHub>] = parts![accounts, repos, issues, comments, labels, logins, repo_names, tokens];

/// The first account that a seed makes.
pub(crate) const DEFAULT_USER: Id = 1_000_001;

impl GitHub {
    pub(crate) fn new() -> Self {
        Self {
            accounts: Table::starting_at(DEFAULT_USER),
            repos: Table::starting_at(200_000_001),
            issues: Table::starting_at(3_000_000_001),
            comments: Table::starting_at(4_000_000_001),
            labels: Table::starting_at(5_000_000_001),
            logins: OrdMap::new(),
            repo_names: OrdMap::new(),
            tokens: OrdMap::new(),
        }
    }
}
