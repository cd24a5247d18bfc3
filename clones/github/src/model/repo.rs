use imbl::{OrdMap, OrdSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use soundstage_kit::Id;

use super::{GitHub, Permission, State};
use crate::error::Violation;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Repo {
    pub(crate) id: Id,
    pub(crate) owner: Id,
    pub(crate) name: String,
    pub(crate) private: bool,
    pub(crate) settings: Settings,
    pub(crate) collaborators: OrdMap<Id, Permission>,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
    /// By name in lower case.
    pub(super) labels: OrdMap<String, Id>,
    /// By number.
    pub(super) issues: OrdMap<u64, Id>,
    /// The issues of each state, and of both, by age: a page in the default order is read straight from one of these.
    pub(super) open: OrdSet<(Timestamp, Id)>,
    pub(super) closed: OrdSet<(Timestamp, Id)>,
    pub(super) all: OrdSet<(Timestamp, Id)>,
}

/// What an administrator can set on a repository, under GitHub's names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(crate) description: Option<String>,
    pub(crate) homepage: Option<String>,
    pub(crate) archived: bool,
    pub(crate) has_issues: bool,
    has_projects: bool,
    has_wiki: bool,
    has_downloads: bool,
    has_discussions: bool,
    has_pull_requests: bool,
    pull_request_creation_policy: CreationPolicy,
    is_template: bool,
    allow_forking: bool,
    allow_squash_merge: bool,
    allow_merge_commit: bool,
    allow_rebase_merge: bool,
    allow_auto_merge: bool,
    allow_update_branch: bool,
    delete_branch_on_merge: bool,
    use_squash_pr_title_as_default: bool,
    squash_merge_commit_title: SquashTitle,
    squash_merge_commit_message: SquashMessage,
    merge_commit_title: MergeTitle,
    merge_commit_message: MergeMessage,
    web_commit_signoff_required: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CreationPolicy {
    All,
    CollaboratorsOnly,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum SquashTitle {
    PrTitle,
    CommitOrPrTitle,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum SquashMessage {
    PrBody,
    CommitMessages,
    Blank,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum MergeTitle {
    PrTitle,
    MergeMessage,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum MergeMessage {
    PrBody,
    PrTitle,
    Blank,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            description: None,
            homepage: None,
            archived: false,
            has_issues: true,
            has_projects: true,
            has_wiki: true,
            has_downloads: true,
            has_discussions: false,
            has_pull_requests: true,
            pull_request_creation_policy: CreationPolicy::All,
            is_template: false,
            allow_forking: true,
            allow_squash_merge: true,
            allow_merge_commit: true,
            allow_rebase_merge: true,
            allow_auto_merge: false,
            allow_update_branch: false,
            delete_branch_on_merge: false,
            use_squash_pr_title_as_default: false,
            squash_merge_commit_title: SquashTitle::CommitOrPrTitle,
            squash_merge_commit_message: SquashMessage::CommitMessages,
            merge_commit_title: MergeTitle::MergeMessage,
            merge_commit_message: MergeMessage::PrTitle,
            web_commit_signoff_required: false,
        }
    }
}

impl Settings {
    fn check(&self) -> Result<(), Violation> {
        Violation::check_length("Repository", "description", self.description.as_deref().unwrap_or_default(), 350)?;
        Violation::check_length("Repository", "homepage", self.homepage.as_deref().unwrap_or_default(), 255)?;
        if !(self.allow_merge_commit || self.allow_squash_merge || self.allow_rebase_merge) {
            let message = "at least one merge strategy must be allowed";
            return Err(Violation::invalid("Repository", "merge_commit_allowed").saying(message));
        }
        Ok(())
    }
}

impl Repo {
    pub(crate) const DEFAULT_BRANCH: &str = "main";

    /// The issues in this state, or in any, from the oldest.
    pub(crate) fn issues_by_age(&self, state: Option<State>) -> &OrdSet<(Timestamp, Id)> {
        match state {
            Some(State::Open) => &self.open,
            Some(State::Closed) => &self.closed,
            None => &self.all,
        }
    }

    pub(crate) fn next_number(&self) -> u64 {
        self.issues.get_max().map_or(1, |(number, _)| number + 1)
    }

    /// GitHub does not refuse a name with other characters: it puts a hyphen for each run of them.
    pub(crate) fn tidy_name(name: &str) -> String {
        let mut tidy = String::new();
        for character in name.trim().chars() {
            if character.is_ascii_alphanumeric() || "._-".contains(character) {
                tidy.push(character);
            } else if !tidy.ends_with('-') {
                tidy.push('-');
            }
        }
        tidy.trim_end_matches(".git").into()
    }
}

impl GitHub {
    /// The repository that has this name, or was the last to have it.
    pub(crate) fn repo(&self, owner: &str, name: &str) -> Option<&Repo> {
        self.repos.get(*self.repo_names.get(&(self.account(owner)?.id, name.to_ascii_lowercase()))?)
    }

    pub(crate) fn full_name(&self, repo: &Repo) -> String {
        format!("{}/{}", self.accounts[repo.owner].login, repo.name)
    }

    pub(crate) fn add_repo(
        &mut self,
        owner: Id,
        name: &str,
        private: bool,
        settings: Settings,
        now: Timestamp,
    ) -> Result<Id, Violation> {
        let id = self.repos.insert(|id| Repo {
            id,
            owner,
            name: String::new(),
            private,
            settings: Settings::default(),
            collaborators: OrdMap::new(),
            created_at: now,
            updated_at: now,
            labels: OrdMap::new(),
            issues: OrdMap::new(),
            open: OrdSet::new(),
            closed: OrdSet::new(),
            all: OrdSet::new(),
        });
        self.edit_repo(id, name, private, settings, now).map(|()| id)
    }

    pub(crate) fn edit_repo(
        &mut self,
        id: Id,
        name: &str,
        private: bool,
        settings: Settings,
        now: Timestamp,
    ) -> Result<(), Violation> {
        let name = Repo::tidy_name(name);
        self.claim_name(id, &name)?;
        settings.check()?;
        let repo = &mut self.repos[id];
        if (&repo.name, repo.private, &repo.settings) != (&name, private, &settings) {
            (repo.name, repo.private, repo.settings, repo.updated_at) = (name, private, settings, now);
        }
        Ok(())
    }

    fn claim_name(&mut self, id: Id, name: &str) -> Result<(), Violation> {
        Violation::check_length("Repository", "name", name, 100)?;
        match name {
            "" => return Err(Violation::missing("Repository", "name")),
            "." | ".." => return Err(Violation::custom("Repository", "name", "name is reserved")),
            _ => {}
        }
        let key = (self.repos[id].owner, name.to_ascii_lowercase());
        let holder = self.repo_names.get(&key).and_then(|holder| self.repos.get(*holder));
        if holder.is_some_and(|holder| holder.id != id && holder.name.eq_ignore_ascii_case(name)) {
            return Err(Violation::custom("Repository", "name", "name already exists on this account"));
        }
        self.repo_names.insert(key, id);
        Ok(())
    }

    /// Removes a repository and all that is in it.
    pub(crate) fn remove_repo(&mut self, id: Id) {
        let repo = self.repos[id].clone();
        for &issue in repo.issues.values() {
            self.issues[issue].comments.iter().for_each(|comment| self.comments.remove(*comment));
            self.issues.remove(issue);
        }
        repo.labels.values().for_each(|label| self.labels.remove(*label));
        self.repos.remove(id);
    }
}
