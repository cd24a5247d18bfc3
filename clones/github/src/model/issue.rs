use std::collections::BTreeSet;

use imbl::OrdSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use soundstage_kit::Id;

use super::{GitHub, Repo};
use crate::error::Violation;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Issue {
    pub(crate) id: Id,
    pub(crate) repo: Id,
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) body: Option<String>,
    pub(crate) author: Id,
    pub(crate) labels: BTreeSet<Id>,
    pub(crate) assignees: Vec<Id>,
    pub(crate) comments: OrdSet<Id>,
    pub(crate) state_reason: Option<StateReason>,
    pub(crate) closed_at: Option<Timestamp>,
    pub(crate) closed_by: Option<Id>,
    pub(crate) locked: bool,
    pub(crate) lock_reason: Option<LockReason>,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Open,
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StateReason {
    Completed,
    NotPlanned,
    Duplicate,
    Reopened,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LockReason {
    OffTopic,
    #[serde(rename = "too heated")]
    TooHeated,
    Resolved,
    Spam,
}

impl Issue {
    const MAX_ASSIGNEES: usize = 10;
    pub(crate) const MAX_LABELS: usize = 100;
    pub(crate) const MAX_BODY: usize = 65_536;

    pub(crate) fn state(&self) -> State {
        if self.closed_at.is_some() { State::Closed } else { State::Open }
    }

    /// Closing a closed issue can only change the reason.
    pub(crate) fn close(&mut self, reason: Option<StateReason>, by: Id, now: Timestamp) {
        let reason = reason.filter(|reason| *reason != StateReason::Reopened);
        if self.state() == State::Open {
            (self.closed_at, self.closed_by, self.state_reason) = (Some(now), Some(by), Some(StateReason::Completed));
        }
        self.state_reason = reason.or(self.state_reason);
    }

    pub(crate) fn reopen(&mut self) {
        if self.state() == State::Closed {
            (self.closed_at, self.closed_by, self.state_reason) = (None, None, Some(StateReason::Reopened));
        }
    }

    pub(crate) fn assign(&mut self, user: Id) {
        if !self.assignees.contains(&user) {
            self.assignees.push(user);
        }
    }

    fn check(&self) -> Result<(), Violation> {
        if self.title.trim().is_empty() {
            return Err(Violation::missing("Issue", "title"));
        }
        Violation::check_length("Issue", "title", &self.title, 256)?;
        Violation::check_length("Issue", "body", self.body.as_deref().unwrap_or_default(), Self::MAX_BODY)?;
        Violation::check_count("Issue", "assignees", self.assignees.len(), Self::MAX_ASSIGNEES)?;
        Violation::check_count("Issue", "labels", self.labels.len(), Self::MAX_LABELS)
    }
}

impl GitHub {
    pub(crate) fn issue(&self, repo: &Repo, number: u64) -> Option<&Issue> {
        repo.issues.get(&number).map(|id| &self.issues[*id])
    }

    pub(crate) fn issues_of<'a>(&'a self, repo: &'a Repo) -> impl Iterator<Item = &'a Issue> {
        repo.issues.values().map(|id| &self.issues[*id])
    }

    /// `number` is the repository's [`Repo::next_number`], or above it.
    pub(crate) fn add_issue(
        &mut self,
        repo: Id,
        number: u64,
        title: String,
        author: Id,
        now: Timestamp,
    ) -> Result<Id, Violation> {
        let id = self.issues.insert(|id| Issue {
            id,
            repo,
            number,
            title,
            body: None,
            author,
            labels: BTreeSet::new(),
            assignees: Vec::new(),
            comments: OrdSet::new(),
            state_reason: None,
            closed_at: None,
            closed_by: None,
            locked: false,
            lock_reason: None,
            created_at: now,
            updated_at: now,
        });
        let repo = &mut self.repos[repo];
        repo.issues.insert(number, id);
        repo.open.insert((now, id));
        repo.all.insert((now, id));
        self.issues[id].check().map(|()| id)
    }

    /// The way to change an issue: it checks the result, and dates and refiles an issue that now differs.
    pub(crate) fn edit_issue(
        &mut self,
        id: Id,
        now: Timestamp,
        edit: impl FnOnce(&mut Issue),
    ) -> Result<(), Violation> {
        let mut issue = self.issues[id].clone();
        edit(&mut issue);
        issue.check()?;
        if issue.state() != self.issues[id].state() {
            let Repo { open, closed, .. } = &mut self.repos[issue.repo];
            let (from, to) = if issue.state() == State::Open { (closed, open) } else { (open, closed) };
            from.remove(&(issue.created_at, id));
            to.insert((issue.created_at, id));
        }
        if issue != self.issues[id] {
            self.issues[id] = issue;
            self.touch_issue(id, now);
        }
        Ok(())
    }

    pub(crate) fn touch_issue(&mut self, id: Id, now: Timestamp) {
        let issue = &mut self.issues[id];
        issue.updated_at = issue.updated_at.max(now);
    }

    pub(crate) fn took_part(&self, issue: &Issue, user: Id) -> bool {
        issue.author == user || self.comments_on(issue).any(|comment| comment.author == user)
    }

    /// Whether the issue's body or one of its comments says `@login`.
    pub(crate) fn mentions(&self, issue: &Issue, user: Id) -> bool {
        let login = &self.accounts[user].login;
        let mut texts = issue.body.iter().chain(self.comments_on(issue).map(|comment| &comment.body));
        texts.any(|text| mentioned_in(text).any(|name| name.eq_ignore_ascii_case(login)))
    }
}

fn mentioned_in(text: &str) -> impl Iterator<Item = &str> {
    let in_email = |at: usize| text[..at].ends_with(char::is_alphanumeric);
    text.match_indices('@').filter(move |(at, _)| !in_email(*at)).filter_map(|(at, _)| {
        text[at + 1..].split(|character: char| !character.is_ascii_alphanumeric() && character != '-').next()
    })
}
