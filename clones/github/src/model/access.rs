//! Who is asking, and what they may do.

use std::collections::BTreeSet;

use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use soundstage_kit::Id;

use super::{DEFAULT_USER, GitHub, Issue, Repo, Role};
use crate::error::{Error, Result, Violation};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewer(Option<Id>);

impl Viewer {
    pub(crate) const ANONYMOUS: Self = Self(None);

    pub(crate) fn of(user: Id) -> Self {
        Self(Some(user))
    }

    pub(crate) fn act(self, now: Timestamp) -> Result<Act> {
        Ok(Act { user: self.user()?, now })
    }

    pub(crate) fn user(self) -> Result<Id> {
        self.0.ok_or(Error::NOT_SIGNED_IN)
    }

    pub(crate) fn id(self) -> Option<Id> {
        self.0
    }
}

/// Who makes a change, and when.
#[derive(Clone, Copy)]
pub(crate) struct Act {
    pub(crate) user: Id,
    pub(crate) now: Timestamp,
}

impl Act {
    pub(crate) fn viewer(self) -> Viewer {
        Viewer::of(self.user)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Permission {
    None,
    Read,
    Triage,
    Write,
    Maintain,
    Admin,
}

impl Permission {
    pub(crate) fn role_name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Read => "read",
            Self::Triage => "triage",
            Self::Write => "write",
            Self::Maintain => "maintain",
            Self::Admin => "admin",
        }
    }
}

pub(crate) fn is_token(text: &str) -> bool {
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    plain && !soundstage_kit::is_unset(text)
}

impl GitHub {
    pub(crate) fn tokens_of(&self, user: Id) -> Vec<&str> {
        self.tokens.iter().filter(|(_, owner)| **owner == user).map(|(token, _)| token.as_str()).collect()
    }

    pub(crate) fn add_token(&mut self, token: String, user: Id) -> Result<(), Violation> {
        if !is_token(&token) {
            return Err(Violation::invalid("User", "token").saying("expected letters, digits, `_`, `-` and `.`"));
        }
        self.tokens.insert(token, user).map_or(Ok(()), |_| Err(Violation::taken("User", "token")))
    }

    pub(crate) fn sign_in(&self, token: &str) -> Viewer {
        Viewer(Some(self.tokens.get(token).copied().unwrap_or(DEFAULT_USER)))
    }

    /// For the `token` of a link to another host, where a client sends no `Authorization`. It only reads, and one
    /// user cannot work out another's.
    pub(crate) fn download_token(&self, user: Id) -> String {
        let own = self.tokens_of(user).concat();
        let hash = digest(&SHA256, format!("{user} {own}").as_bytes());
        hash.as_ref()[..14].iter().map(|byte| format!("{byte:02X}")).collect()
    }

    pub(crate) fn sign_in_to_download(&self, token: &str) -> Viewer {
        Viewer(self.tokens.values().copied().chain([DEFAULT_USER]).find(|user| self.download_token(*user) == token))
    }

    /// What a user was given as owner, member or collaborator, or through a team: not what anyone may do in public.
    pub(crate) fn granted(&self, repo: &Repo, user: Id) -> Permission {
        let inherited = match &self.accounts[repo.owner].organization {
            None if repo.owner == user => Permission::Admin,
            None => Permission::None,
            Some(organization) => match organization.members.get(&user) {
                Some(Role::Admin) => Permission::Admin,
                Some(Role::Member) => organization.base_permission,
                None => Permission::None,
            },
        };
        inherited
            .max(self.granted_by_teams(repo, user))
            .max(repo.collaborators.get(&user).copied().unwrap_or(Permission::None))
    }

    pub(crate) fn may(&self, viewer: Viewer, needed: Permission, repo: &Repo) -> bool {
        let public = needed <= Permission::Read && !repo.private;
        public || viewer.0.is_some_and(|user| self.granted(repo, user) >= needed)
    }

    pub(crate) fn require(&self, viewer: Viewer, needed: Permission, repo: &Repo) -> Result<()> {
        self.may(viewer, needed, repo).then_some(()).ok_or(Error::NOT_PERMITTED)
    }

    /// As [`Self::require`], for a change inside the repository.
    pub(crate) fn require_writable(&self, act: Act, needed: Permission, repo: &Repo) -> Result<()> {
        self.require(act.viewer(), Permission::Read, repo).or(Err(Error::NOT_FOUND))?;
        self.require_unarchived(repo)?;
        self.require(act.viewer(), needed, repo)
    }

    pub(crate) fn require_unarchived(&self, repo: &Repo) -> Result<()> {
        if repo.settings.archived { Err(Error::ARCHIVED) } else { Ok(()) }
    }

    pub(crate) fn visible_repos(&self, viewer: Viewer) -> impl Iterator<Item = &Repo> {
        self.repos.iter().filter(move |repo| self.may(viewer, Permission::Read, repo))
    }

    /// The users to whom any issue of this repository can be assigned.
    pub(crate) fn assignable(&self, repo: &Repo) -> BTreeSet<Id> {
        let members =
            self.accounts[repo.owner].organization.iter().flat_map(|organization| organization.members.keys());
        let candidates = members.chain(repo.collaborators.keys()).chain([&repo.owner]).copied();
        candidates.filter(|user| self.granted(repo, *user) >= Permission::Read).collect()
    }

    /// An outsider who has taken part in an issue can be assigned to that issue.
    pub(crate) fn assignable_to(&self, issue: &Issue, user: Id) -> bool {
        let repo = &self.repos[issue.repo];
        let is_user = self.accounts.get(user).is_some_and(|account| account.organization.is_none());
        is_user && (self.granted(repo, user) >= Permission::Read || (!repo.private && self.took_part(issue, user)))
    }

    pub(crate) fn association(&self, repo: &Repo, user: Id) -> &'static str {
        if repo.owner == user {
            "OWNER"
        } else if self.accounts[repo.owner].role_of(user).is_some() {
            "MEMBER"
        } else if repo.collaborators.contains_key(&user) {
            "COLLABORATOR"
        } else {
            "NONE"
        }
    }
}
