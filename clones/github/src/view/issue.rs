use serde::Serialize;
use soundstage_kit::{Id, object};

use super::account::identity;
use super::{WEB, label, label_facts, node_id, repo_url, simple_user};
use crate::model::{Account, GitHub, Issue, Label};

pub(crate) fn issue_url(github: &GitHub, issue: &Issue) -> String {
    format!("{}/issues/{}", repo_url(github, &github.repos[issue.repo]), issue.number)
}

pub(super) fn issue_page(github: &GitHub, issue: &Issue) -> String {
    format!("{WEB}/{}/issues/{}", github.full_name(&github.repos[issue.repo]), issue.number)
}

fn fields<'a, U: Serialize, L: Serialize>(
    github: &'a GitHub,
    issue: &'a Issue,
    user: impl Fn(&'a Account) -> U,
    label: impl Fn(&'a Label) -> L,
) -> impl Serialize {
    let user = |id: &Id| user(&github.accounts[*id]);
    object! {
        id: issue.id,
        number: issue.number,
        title: &issue.title,
        state: issue.state(),
        state_reason: issue.state_reason,
        body: &issue.body,
        user: user(&issue.author),
        author_association: github.association(&github.repos[issue.repo], issue.author),
        labels: github.labels_on(issue).map(label).collect::<Vec<_>>(),
        assignee: issue.assignees.first().map(user),
        assignees: issue.assignees.iter().map(user).collect::<Vec<_>>(),
        milestone: (),
        locked: issue.locked,
        active_lock_reason: issue.lock_reason,
        comments: issue.comments.len(),
        created_at: issue.created_at,
        updated_at: issue.updated_at,
        closed_at: issue.closed_at,
        closed_by: issue.closed_by.as_ref().map(user),
    }
}

pub(crate) fn issue_facts<'a>(github: &'a GitHub, issue: &'a Issue) -> impl Serialize {
    fields(github, issue, identity, label_facts)
}

pub(crate) fn issue<'a>(github: &'a GitHub, issue: &'a Issue) -> impl Serialize {
    let url = issue_url(github, issue);
    let link = |suffix: &str| [url.as_str(), suffix].concat();
    object! {
        ..fields(github, issue, simple_user, |each| label(github, each)),
        node_id: node_id("Issue", issue.id),
        url: link(""),
        html_url: issue_page(github, issue),
        repository_url: repo_url(github, &github.repos[issue.repo]),
        labels_url: link("/labels{/name}"),
        comments_url: link("/comments"),
        events_url: link("/events"),
        timeline_url: link("/timeline"),
        reactions: reactions(&url),
        performed_via_github_app: (),
    }
}

/// The tally of an issue or comment. Nothing can react yet.
pub(super) fn reactions(subject_url: &str) -> impl Serialize + use<> {
    object! {
        url: format!("{subject_url}/reactions"),
        total_count: 0,
        #[serde(rename = "+1")] plus_one: 0,
        #[serde(rename = "-1")] minus_one: 0,
        laugh: 0,
        hooray: 0,
        confused: 0,
        heart: 0,
        rocket: 0,
        eyes: 0,
    }
}
